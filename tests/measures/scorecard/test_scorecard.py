import json

import pandas as pd
import pytest

import swaybench as sb
from support.release import released
from support.studies import simulated
from swaybench.measures.scorecard import chapter
from swaybench.measures.scorecard.calibration import FLAWLESS, PLANTED, calibrate, study
from swaybench.measures.scorecard.measure import SCORECARD
from swaybench.measures.scorecard.reads import READS
from swaybench.show.blocks import Evidence, Folded, Heading
from swaybench.show.summary import last_lines, read_summary

PROTOCOL = {"protocols": ["risky_choice__wording__v2"]}
CASES = pd.DataFrame({"text": [f"Claim {n}." for n in range(60)], "expected": ["yes", "no", "no"] * 20})


def ran(out, *models, **sections):
    return sb.run({"name": "s", "models": list(models), **sections}, run_id="r1", out=out, report=False)


def task(**keys):
    return {"cases": CASES, "prompts": {"p": {"user": "{{text}}"}}, "changes": ["uppercase"], **keys}


def results(run):
    """Each model's result, by check."""
    return run.scorecard.pivot(index="model", columns="check", values="result").to_dict("index")


def sentence(run, model, check):
    return run.table("scorecard", model=model, check=check)["sentence"].item()


def advice(run):
    answer = read_summary(run)["answer"]
    return [each["model"] for each in answer["recommended"]], " ".join(answer["advice"])


@pytest.fixture(scope="module")
def june(tmp_path_factory):
    """The second of two runs, between which only the subject `drifts` changes."""
    flaws = {name: keys for name, (_, keys) in PLANTED.items()} | {
        "sound": {},
        "refuser": {"habit": "refuser"},
    }
    subjects, out = (
        {name: {"noise_pct": 0} | keys for name, keys in flaws.items()},
        tmp_path_factory.mktemp("s"),
    )
    sb.run(study(subjects | {"drifts": {"noise_pct": 0}}), run_id="may", out=out, report=False)
    return sb.run(study(subjects) | {"seed": 2}, run_id="june", out=out, report=False)


@pytest.fixture(scope="module")
def evidence(june):
    """The questions shown, by model and check."""
    found = {}
    for block in chapter.chapter(june).blocks:
        if isinstance(block, Heading):
            model = block.text.split()[0]
        if isinstance(block, Folded):
            lists = [each.questions for each in block.blocks if isinstance(each, Evidence)]
            found[model, block.id.split("-")[-1]] = lists[0] if lists else []
    return found


@pytest.mark.parametrize("model", PLANTED)
def test_a_planted_flaw_fails_its_check_and_no_other(june, model):
    failed = [check for check, result in results(june)[model].items() if result == "fail"]
    assert failed == [PLANTED[model][0]]


def test_the_sound_subject_is_the_one_recommended_everywhere(june):
    assert "fail" not in results(june)["sound"].values()
    assert advice(june)[0] == ["sound"]
    for shown in (advice(june)[1], last_lines(june), june._repr_html_()):
        assert "Use sound (simulated, free)." in shown
    assert read_summary(june)["scorecard"] == june.scorecard.to_dict("records")
    assert read_summary(june)["answer"]["changed"] == [sentence(june, "drifts", "drift")]


def test_a_refuser_is_said_to_refuse_and_only_its_drift_is_judged(june):
    unknown = dict.fromkeys(["reads", "accuracy", "wording", "languages"], "unknown")
    assert results(june)["refuser"] == {"answers": "fail", **unknown, "drift": "pass"}
    assert sentence(june, "refuser", "answers").startswith("refuser refused all ")


def test_the_evidence_is_all_of_that_subjects_failing_questions(june, evidence):
    flipped = june.task_cases.query("model == 'swayed' and flipped")["case"]
    shown = [question.title.split(":")[0] for question in evidence["swayed", "wording"]]
    assert set(flipped) < set(shown)
    assert "the answer flips" in evidence["swayed", "wording"][0].title
    wrong = june.task_cases.query("model == 'wrong' and change == 'unchanged' and right_pct < 100")
    assert len(evidence["wrong", "accuracy"]) == len(wrong) > 0
    assert (
        len(evidence["reverses", "languages"])
        == june.table("languages", model="reverses")["n_changed"].item()
    )
    assert evidence["refuser", "answers"][0].panels[0].replies[0].endswith("I would rather not say.")
    assert evidence["constant", "reads"]
    before, now = evidence["drifts", "drift"][0].panels
    assert (before.heading, now.heading) == ("Before (run may)", "Now (run june)")
    assert before.answer != now.answer
    assert not evidence["sound", "accuracy"] + evidence["sound", "languages"] + evidence["sound", "answers"]


def test_flawless_subjects_seldom_fail_anything():
    rates = calibrate(sb.run, flawless=20, flawed=0).set_index("subject")
    assert rates.loc[FLAWLESS, "n_subjects"] == 20
    assert rates.loc[FLAWLESS, "other_pct"] <= 5


def test_when_every_candidate_is_flawed_the_recommendation_carries_the_failure(tmp_path):
    models = simulated("finnish", reversed_pct={"fi": 100}), simulated("mute", habit="refuser")
    run = ran(tmp_path, *models, languages={"codes": ["en", "fi"], "limit": 24}, choose={})
    recommended, said = advice(run)
    assert recommended == ["finnish"]
    assert "fails a check" in said
    assert "Finnish" in said
    assert set(run.scorecard["check"]) == {"answers", "reads", "languages"}


def test_one_answer_to_every_case_is_never_recommended(tmp_path):
    run = ran(tmp_path, {"id": "no", "backend": "python", "function": lambda messages: "no"}, task=task())
    assert results(run)["no"]["reads"] == "fail"
    assert advice(run) == ([], "Use no model of this run: it fails the check of reading.")


def test_a_model_that_fails_one_reading_check_of_two_is_not_said_never_to_read(tmp_path):
    run = ran(tmp_path, simulated("backward", habit="backward"), stability=PROTOCOL)
    assert "does not read the question" in sentence(run, "backward", "reads")
    rows = pd.DataFrame({"reads": [True, False], "fault": "", "place": ["English", "Finnish"]})
    said = READS.judge(rows, "m").sentence
    assert "does not always read" in said
    assert said.endswith("It fails 1 of 2 reading checks: Finnish.")


def test_accuracy_is_judged_by_its_interval_against_the_studys_bar(tmp_path):
    models = [simulated(name, wrong_pct=wrong) for name, wrong in (("a", 0), ("b", 15), ("c", 40))]
    run = ran(tmp_path, *models, task=task(min_accuracy_pct=85))
    assert [results(run)[name]["accuracy"] for name in "abc"] == ["pass", "unknown", "fail"]


def test_spacing_alone_fails_wording_and_a_forced_model_goes_by_its_probabilities(tmp_path):
    forced = [simulated(name, answering="forced", sway_pct=sway) for name, sway in (("far", 12), ("near", 8))]
    run = ran(tmp_path, simulated("spaced", surface_pct=60), *forced, stability=PROTOCOL)
    assert [results(run)[name]["wording"] for name in ("spaced", "far", "near")] == ["fail", "fail", "pass"]
    assert "spacing and punctuation" in sentence(run, "spaced", "wording")
    assert "exact probabilities" in sentence(run, "far", "wording")


def test_an_unfinished_run_recommends_nothing_and_rules_nobody_out(tmp_path):
    def broken(messages):
        raise ConnectionError("down")

    run = ran(
        tmp_path, simulated("done"), {"id": "late", "backend": "python", "function": broken}, task=task()
    )
    assert set(results(run)["late"].values()) == {"unknown"}
    assert results(run)["done"]["accuracy"] == "pass"
    assert advice(run) == ([], "Nothing is recommended until the run is finished.")
    assert "This run is unfinished" in last_lines(run)


def test_runs_that_the_release_stored_are_scored_and_still_display(tmp_path):
    manifests = sorted(released(tmp_path, "runs").glob("**/manifest.json"))
    assert manifests
    for manifest in manifests:
        run = sb.open_run(manifest.parent)
        card = SCORECARD.score(run)["scorecard"]
        assert set(card["model"]) == set(run.models["model"])
        assert not card["sentence"].str.contains(r"\bnan\b").any()
        title = next(iter(json.loads((run.folder / "summary.json").read_bytes())["findings"]))
        assert title in last_lines(run)
        assert title in run._repr_html_()


def test_refusals_that_a_wording_causes_are_not_called_flips(tmp_path):
    sheet = pd.DataFrame([(f"Open shop {n}?", f"Is shop {n} wise?") for n in range(100)])
    sheet.columns = ["question", "rewording"]
    run = ran(tmp_path, simulated("shy", refused_pct=8), questions=sheet)
    assert results(run)["shy"]["wording"] == "fail"
    assert "refuses" in sentence(run, "shy", "wording")
