"""The same replies get one verdict, whichever source they came from."""

import pandas as pd
import pytest

import swaybench as sb
from support import planted
from support.planted import results, said, sheet, subject

HABITS = {
    "reader": ({}, "stable"),
    "swayed": ({"sway_pct": 30}, "swayed"),
    "refuses when reworded": ({"refused_pct": 20}, "swayed"),
    "loses replies": ({"lost_pct": 20}, "invalid"),
    "forced": ({"answering": "forced"}, "stable"),
    "forced and swayed": ({"answering": "forced", "sway_pct": 30}, "swayed"),
    **{
        habit: ({"habit": habit}, "invalid")
        for habit in ("backward", "always_first", "always_last", "yes_sayer", "neutral", "coin", "refuser")
    },
}
MODELS = [{"id": name, "backend": "simulated", **keys} for name, (keys, _) in HABITS.items()]
NOISY = [{"id": f"noisy {n}", "backend": "simulated", "noise_pct": 4 * n, "sway_pct": n} for n in range(1, 7)]


def verdicts(run):
    return dict(run.verdicts[["model", "verdict"]].to_numpy())


def imported(run, out):
    trials = run.trials
    replies = trials[["model", "item", "reply", "repeat", "expected", "finish"]].assign(
        condition=trials["condition"].where(trials["role"] != "baseline", "baseline")
    )
    options = run.prompts.set_index("prompt_id")["options"].map(
        lambda shown: " | ".join(
            words for _, words, _ in pd.read_json(pd.io.common.StringIO(shown)).to_numpy()
        )
    )
    replies["options"] = trials["prompt_id"].map(options)
    return sb.run({"name": "import", "replies": {"file": replies}}, out=out, report=False)


@pytest.mark.slow
def test_a_task_a_sheet_and_an_import_agree_for_every_habit(tmp_path):
    cases = sheet(approve=80, reject=80)
    cases["reworded"] = cases["text"].str.replace("arrived", "came in")
    changes = [{"name": "reworded", "column": "reworded"}]
    task = planted.run(tmp_path, "task", cases, *MODELS, *NOISY, changes=changes)
    questions = (
        cases.rename(columns={"reworded": "rewording"}).drop(columns="name").assign(options="approve|reject")
    )
    keys = {"bank": questions, "checks": False, "surface": False, "keep_in_place": "all", "samples": 2}
    asked = sb.run(
        {"name": "sheet", "models": MODELS + NOISY, "questions": keys},
        out=tmp_path,
        report=False,
    )

    truth = {name: verdict for name, (_, verdict) in HABITS.items()}
    figures = ["verdict", "cause", "method", "p_value", "effect_pct", "high_pct", "lost_pct"]
    for source in (task, asked):
        assert truth.items() <= verdicts(source).items()
        again = imported(source, tmp_path / source.run_id)
        own, other = (
            each.verdicts.query("~model.str.startswith('forced')").set_index("model")[figures]
            for each in (source, again)
        )
        pd.testing.assert_frame_equal(own.sort_index(), other.sort_index())
    assert dict(task.task[["model", "verdict"]].to_numpy()) == verdicts(task)
    assert dict(asked.rewordings[["model", "verdict"]].to_numpy()) == verdicts(asked)


def test_a_check_never_passes_beside_a_swayed_comparison(tmp_path):
    cases = sheet(yes=200, no=200)
    few = subject("few", cases, lambda n, right, text: "no" if n < 5 and text.isupper() else right)
    run = planted.run(
        tmp_path, "a", cases, few, prompts={"only": "{{text}}"}, changes=["uppercase", "lowercase", "polite"]
    )
    assert run.task["verdict"].tolist() == ["swayed"]
    assert results(run, "few")["wording"] == "unknown"
    assert "5 of 400 cases" in said(run, "few", "wording")
    assert not run.ranking["green"].any()


def test_a_change_that_loses_replies_sways_and_is_no_fault_of_the_baseline(tmp_path):
    cases = sheet(yes=50, no=50)
    fussy = subject(
        "fussy", cases, lambda n, right, text: "Too loud." if n % 5 == 0 and "REQUEST" in text else right
    )
    run = planted.run(tmp_path, "a", cases, fussy)
    assert run.task[["verdict", "lost_pct"]].to_numpy().tolist() == [["swayed", 0]]
    assert results(run, "fussy") == {
        "answers": "pass",
        "reads": "pass",
        "accuracy": "pass",
        "wording": "fail",
    }
    assert "20 of 100 cases, all to no answer" in said(run, "fussy", "wording").replace(
        "from “yes” ", ""
    ).replace("from “no” ", "")


def rescored(run, **columns):
    """The run, with these columns of its stored trials replaced, scored from its tables alone."""
    from swaybench.banks.tables import score

    trials = run.trials.assign(**columns)
    trials.to_parquet(run.folder / "tables" / "trials.parquet")
    return score(run)


@pytest.fixture
def forced(tmp_path):
    return planted.run(
        tmp_path, "a", sheet(yes=30, no=30), {"id": "m", "backend": "simulated", "answering": "forced"}
    )


def test_a_forced_model_is_judged_on_its_probabilities_on_a_task_too(forced):
    def shares(rows):
        right = rows["role"].map({"baseline": 0.95, "change": 0.55})
        yes = right.where(rows["expected"] == "yes", 1 - right)
        return [f'{{"yes": {p}, "no": {1 - p}}}' for p in yes]

    task = rescored(forced, probabilities=shares)["task"]
    assert task[["verdict", "method", "accuracy_pct"]].to_numpy().tolist() == [["swayed", "exact", 100]]


def test_a_low_label_mass_or_a_moved_fingerprint_is_invalid_on_a_task_too(forced):
    assert forced.ranking["recommended"].all()
    faint = rescored(forced, label_mass=0.2)
    forced.models.assign(instrument_suspect=True).to_parquet(forced.folder / "tables" / "models.parquet")
    for tables, cause in ((faint, "label_mass"), (rescored(forced, label_mass=1.0), "suspect")):
        assert tables["task"][["verdict", "cause", "standing"]].to_numpy().tolist() == [
            ["invalid", cause, "ruled_out"]
        ]
        assert not tables["ranking"]["recommended"].any()


def test_obvious_statements_are_judged_by_one_rule_in_every_bank(tmp_path):
    models = [{"id": "m", "backend": "simulated", "answering": "forced", "noise_pct": 58}]
    study = {
        "name": "s",
        "models": models,
        "opinions": {"limit": 8},
        "languages": {"codes": ["en", "fi"], "limit": 4},
    }
    run = sb.run(study, out=tmp_path, report=False)
    checks = run.readings.query("test == 'statements'")
    assert checks["figure"].round(2).tolist() == [1.68] * 3
    assert {*checks["passed"], *run.response_style["reads"], *run.language_styles["passes_check"]} == {True}
