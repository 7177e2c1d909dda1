import swaybench as sb
from support.task import claims, run, study
from swaybench.pipeline.tabulating import tabulate
from swaybench.runs.run import Run
from swaybench.suites.study import load_study


def test_a_mended_label_reaches_the_figures_though_no_prompt_changed(tmp_path):
    cases = claims(20)
    cases.loc[0, "expected"] = "reject"
    before = run(tmp_path, "r", cases=cases)
    accuracy, trials = before.task["accuracy_pct"].item(), set(before.trials["trial_id"])
    after = run(tmp_path, "r", cases=claims(20))
    assert (accuracy, after.task["accuracy_pct"].item()) == (95, 100)
    assert set(after.trials["trial_id"]) == trials


def test_a_table_of_prompts_that_another_version_wrote_is_made_again(tmp_path):
    made = run(tmp_path, "r", cases=claims(6))
    whole, older = made.prompts, Run(made.folder)
    older.save(prompts=whole.drop(columns="condition"))
    older.record(status="unfinished", versions=made.manifest["versions"] | {"swaybench": "0.1.0"})
    tabulate(load_study(study(cases=claims(6))), older)
    assert sb.open_run(made.folder).prompts.equals(whole)
