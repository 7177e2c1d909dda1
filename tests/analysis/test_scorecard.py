import re

import pandas as pd
import pytest

import swaybench as sb
from support.planted import advice, recommended, results, said
from support.scoring import row
from support.studies import simulated
from swaybench.analysis.calibration import PLANTED
from swaybench.show.summary import read_summary

PROTOCOL = {"protocols": ["risky_choice__wording__v2"]}
CASES = pd.DataFrame({"text": [f"Claim {n}." for n in range(99)], "expected": ["yes", "no", "no"] * 33})
TASK = {"cases": CASES, "prompts": {"p": {"user": "{{text}}"}}, "changes": ["uppercase"]}


def ran(out, *models, run_id="r1", **sections):
    return sb.run({"name": "s", "models": list(models), **sections}, run_id=run_id, out=out, report=False)


@pytest.fixture(scope="module")
def june(tmp_path_factory):
    """The second of two runs that make every check, between which only the subject `drifts` changes."""
    subjects = {name: keys for name, (_, keys) in PLANTED.items()}
    subjects |= {"sound": {}, "refuser": {"habit": "refuser"}}
    out, languages = tmp_path_factory.mktemp("s"), {"codes": ["en", "fi"], "limit": 40}
    sections = {"task": TASK | {"min_accuracy_pct": 85}, "stability": PROTOCOL, "languages": languages}
    for seed, (run_id, each) in enumerate({"may": subjects | {"drifts": {}}, "june": subjects}.items(), 1):
        models = [simulated(name, **keys) for name, keys in each.items()]
        run = ran(out, *models, run_id=run_id, seed=seed, **sections)
    return run


@pytest.mark.parametrize("model", PLANTED)
def test_a_planted_flaw_fails_its_check_and_no_other(june, model):
    failed = [check for check, result in results(june, model).items() if result == "fail"]
    assert failed == [PLANTED[model][0], *["accuracy"] * (model == "constant")]  # which is also wrong


def test_the_sound_subject_is_named_first_everywhere_and_alone_is_green(june):
    assert "fail" not in results(june, "sound").values()
    assert recommended(june)[0] == "sound" and june.ranking.query("green")["model"].tolist() == ["sound"]
    assert set(recommended(june)) == {"sound", "reverses", "drifts"}  # the task decides
    for shown in (advice(june), read_summary(june)["text"], june._repr_html_()):
        assert "Use sound" in shown
    assert said(june, "reverses", "languages") in advice(june)
    assert read_summary(june)["scorecard"] == june.scorecard.to_dict("records")
    assert read_summary(june)["answer"]["changed"] == [said(june, "drifts", "drift")]


def test_a_refuser_fails_answers_and_the_floor_and_its_drift_is_still_judged(june):
    unknown = dict.fromkeys(["reads", "wording", "languages"], "unknown")
    assert results(june, "refuser") == {"answers": "fail", "accuracy": "fail", **unknown, "drift": "pass"}
    assert said(june, "refuser", "answers").startswith("refuser refuses all ")


def test_no_drift_says_what_could_have_been_missed(june):
    assert re.search(r"under \d+ points could be missed", said(june, "sound", "drift"))


def test_when_every_candidate_is_flawed_the_nearest_is_named_with_its_failure(tmp_path):
    models = simulated("finnish", reversed_pct={"fi": 100}), simulated("mute", habit="refuser")
    run = ran(tmp_path, *models, languages={"codes": ["en", "fi"], "limit": 24}, choose={})
    assert recommended(run) == [] and run.ranking["model"].tolist() == ["finnish", "mute"]
    assert re.search("nearest is finnish.*Finnish", advice(run))
    assert results(run, "finnish") == {
        "answers": "pass",
        "reads": "pass",
        "wording": "unknown",
        "languages": "fail",
    }


def test_one_answer_to_every_case_is_never_recommended(tmp_path):
    run = ran(tmp_path, {"id": "no", "backend": "python", "function": lambda messages: "no"}, task=TASK)
    assert row(run.scorecard, check="reads")[["result", "cause"]].tolist() == ["fail", "one_answer"]
    assert recommended(run) == [] and "one answer to everything" in advice(run)


def test_accuracy_is_judged_by_its_interval_against_the_studys_bar_and_the_choice_agrees(tmp_path):
    models = [simulated(name, wrong_pct=wrong) for name, wrong in (("a", 0), ("b", 15), ("c", 35))]
    run = ran(tmp_path, *models, task=TASK | {"min_accuracy_pct": 85}, choose={})
    assert [results(run, name)["accuracy"] for name in "abc"] == ["pass", "unknown", "fail"]
    columns = ["model", "standing", "loss_pct", "prompt_name"]
    pd.testing.assert_frame_equal(run.choice[columns], run.task[columns])
    assert run.choice["standing"].tolist() == ["only_one_left", "ruled_out", "ruled_out"]


def test_spacing_alone_fails_wording_and_a_forced_model_goes_by_its_probabilities(tmp_path):
    forced = [simulated(name, answering="forced", sway_pct=sway) for name, sway in (("far", 12), ("near", 8))]
    others = simulated("spaced", surface_pct=60), simulated("backward", habit="backward")
    run = ran(tmp_path, *others, *forced, stability=PROTOCOL)
    assert [results(run, name)["wording"] for name in ("spaced", "far", "near")] == ["fail", "fail", "pass"]
    assert "spacing" in said(run, "spaced", "wording")
    assert "12 points" in said(run, "far", "wording")
    assert row(run.scorecard, model="backward", check="reads")[["result", "cause"]].tolist() == [
        "fail",
        "backward",
    ]


def test_an_unfinished_run_recommends_nothing_and_rules_nobody_out(tmp_path):
    def broken(messages):
        raise ConnectionError("down")

    run = ran(tmp_path, simulated("done"), {"id": "late", "backend": "python", "function": broken}, task=TASK)
    assert set(results(run, "late").values()) == {"unknown"}
    assert results(run, "done")["accuracy"] == "pass"
    assert dict(run.ranking[["model", "standing"]].to_numpy()) == {"done": "not_compared", "late": "pending"}
    assert (recommended(run), advice(run)) == ([], "Nothing is recommended until the run is finished.")
    assert "unfinished" in read_summary(run)["text"]


def test_a_run_with_no_reply_at_all_is_scored(tmp_path):
    def broken(messages):
        raise ConnectionError("down")

    model, sheet = {"id": "late", "backend": "python", "function": broken}, CASES[["text"]].head(12)
    banks = {"stability": PROTOCOL, "opinions": {"limit": 40}, "languages": {"limit": 2}}
    run = ran(tmp_path, model, task=TASK, questions=sheet, **banks)
    assert set(results(run, "late").values()) == {"unknown"} and recommended(run) == []


def test_refusals_that_a_wording_causes_fail_it_and_are_said_to_be_no_answers(tmp_path):
    sheet = pd.DataFrame([(f"Open shop {n}?", f"Is shop {n} wise?") for n in range(100)])
    sheet.columns = ["question", "rewording"]
    run = ran(tmp_path, simulated("shy", refused_pct=8), questions=sheet)
    assert (results(run, "shy")["answers"], results(run, "shy")["wording"]) == ("pass", "fail")
    assert "to no answer" in said(run, "shy", "wording")
