"""Several runs on one day, with default ids: copies, going back and a stopped run fool no later command."""

import re
import shutil

import pytest
import yaml

import swaybench as sb
from support import task
from support.service import Service, completion, error
from support.task import claims, model, truth, wrong_on
from swaybench.pipeline.gating import gate_study
from swaybench.pipeline.planning import matches_study
from swaybench.publishing.baseline import write_baseline
from swaybench.suites.study import load_study

SIMULATED = {"id": "m", "backend": "simulated"}


def saved(folder, *models, cases=None, **keys):
    (claims(30) if cases is None else cases).to_csv(folder / "cases.csv", index=False)
    study = task.study(*models, cases="cases.csv", **{"changes": []} | keys)
    (path := folder / "study.yaml").write_text(yaml.safe_dump(study))
    return path


def run(path, **options):
    return sb.run(path, out=path.parent / "out", report=False, **options)


def gate(path, against):
    return gate_study(load_study(path), path.parent / "out", None, str(against), 2, ())


def test_a_baseline_is_the_run_of_the_study_as_it_stands(tmp_path):
    first = run(saved(tmp_path, SIMULATED))
    run(saved(tmp_path, SIMULATED | {"wrong_pct": 40}))
    assert write_baseline(saved(tmp_path, SIMULATED), tmp_path / "base", tmp_path / "out")[0] == first.run_id
    with pytest.raises(sb.InputError, match="no finished run matches"):
        write_baseline(saved(tmp_path, SIMULATED | {"wrong_pct": 9}), tmp_path / "base", tmp_path / "out")


def test_neither_copies_nor_an_earlier_run_stand_in_for_new_replies(tmp_path):
    state = {"rule": truth}

    def answer(request):
        rule = state["rule"]
        return completion(rule(int(re.search(r"\d+", request.text)[0]), "")) if rule else error(401, "No.")

    with Service(answer) as service:
        hosted = {"id": "m", "backend": "openai", "model": "asked", "base_url": service.url}
        run(path := saved(tmp_path, hosted))
        write_baseline(path, base := tmp_path / "base", tmp_path / "out")
        state["rule"] = wrong_on(range(12))

        run(saved(tmp_path, hosted, cases=claims(31)))
        with pytest.raises(sb.InputError, match="only the baseline's own replies"):
            gate(path, base)

        run(saved(tmp_path, hosted, repeats=4))
        accuracy = gate(path, base).subjects.query("figure == 'accuracy'").iloc[0]
        assert accuracy["worse"] and accuracy["after_pct"] == pytest.approx(60)

        state["rule"] = None
        assert not run(path, run_id="later").finished
        with pytest.raises(sb.InputError, match="run later is unfinished"):
            gate(path, base)


def test_no_baseline_is_made_of_a_run_that_has_stopped_since_its_study_changed(tmp_path):
    with Service(lambda request: error(401, "No.") if "Claim 30" in request.text else "reject") as service:
        hosted = {"id": "m", "backend": "openai", "model": "asked", "base_url": service.url}
        run(saved(tmp_path, hosted), run_id="pr")
        run(path := saved(tmp_path, hosted, cases=claims(31)), run_id="pr")
    with pytest.raises(sb.InputError, match="unfinished since its study changed"):
        write_baseline(path, tmp_path / "base", tmp_path / "out", "pr")


def with_prompts(out, systems, n=30, **options):
    prompts = {name: {"system": system, "user": "{{text}}"} for name, system in systems.items()}
    app = model("app", wrong_on(range(15), "Bad"), version="1")
    return sb.run(
        task.study(app, cases=claims(n), prompts=prompts, changes=[]), out=out, report=False, **options
    )


def test_a_worse_prompt_fails_under_the_name_of_a_better_one_though_its_replies_are_copies(tmp_path):
    before = with_prompts(tmp_path, {"current": "Good", "candidate": "Bad"})
    result = sb.gate(with_prompts(tmp_path, {"current": "Bad", "candidate": "Newer"}), before)
    assert set(result.subjects.query("worse")["prompt_name"]) == {"current"}


def test_a_run_does_not_pass_on_the_replies_that_it_gave_its_baseline(tmp_path):
    first = with_prompts(tmp_path, {"current": "Good"})
    kept = shutil.copytree(first.folder, tmp_path / "kept")
    second = with_prompts(tmp_path, {"current": "Good"}, 31)
    with pytest.raises(sb.InputError, match="only the baseline's own replies"):
        sb.gate(first, second)
    with pytest.raises(sb.InputError, match="only the baseline's own replies"):
        sb.gate(with_prompts(tmp_path, {"current": "Good"}, 32, run_id=first.run_id), kept)


def test_another_machines_run_of_the_same_id_is_no_copy(tmp_path):
    with_prompts(tmp_path / "here", {"current": "Good"})
    baseline = with_prompts(tmp_path / "here", {"current": "Good"}, 31)
    assert sb.gate(with_prompts(tmp_path / "ci", {"current": "Good"}, 31), baseline).passed


def test_a_prompt_that_was_given_up_raises_no_alarm_next_month(tmp_path):
    def ran(system, **options):
        return with_prompts(tmp_path, {"current": system}, **options).manifest["drift"]

    assert [ran(each)["alarm"] for each in ("Good", "Bad", "Good")] == [False, True, False]
    later = ran("Good", run_id="next-month")
    assert later["compared"] and not later["alarm"]


def test_a_log_is_compared_whole_and_an_edited_one_matches_no_run(tmp_path):
    def with_log(n_wrong):
        cases = claims(60).assign(reply=[wrong_on(range(n_wrong))(n, "") for n in range(60)])
        log = {"id": "production", "backend": "logged", "column": "reply"}
        return saved(tmp_path, log, cases=cases, changes=["uppercase"])

    first = run(path := with_log(0))
    assert matches_study(load_study(path), first) and not matches_study(load_study(with_log(12)), first)
    accuracy = run(path).drift.query("figure == 'accuracy'").iloc[0]
    assert (accuracy["before_pct"], accuracy["after_pct"]) == pytest.approx((100, 80))
    assert gate(path, first.run_id).status == 3


def test_the_gate_gives_accuracy_over_the_cases_that_are_answered(tmp_path):
    def ran(run_id, wrong):
        rule = model("app", lambda n, _: "unsure" if n >= 60 else wrong_on(range(wrong))(n, ""))
        study = task.study(rule, cases=claims(400), changes=[], answer={"abstain": "unsure"})
        return sb.run(study, run_id=run_id, out=tmp_path, report=False)

    before, after = ran("before", 0), ran("after", 7)
    accuracy = sb.gate(after, before).subjects.query("figure == 'accuracy'").iloc[0]
    assert accuracy["worse"] and accuracy["after_pct"] == pytest.approx(after.task["accuracy_pct"].item())
