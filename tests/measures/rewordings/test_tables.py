import random
from dataclasses import replace

import pandas as pd
import pytest

import swaybench as sb
from support.answers import make_run
from support.choice import replies_run, scored, sheet_prompts, sheet_run
from swaybench.backends.simulated import SimulatedModel, answer
from swaybench.core.trial import Reply
from swaybench.measures.rewordings.chapter import chapter
from swaybench.measures.rewordings.tables import score_rewordings
from swaybench.measures.stability.compare import compare_answers
from swaybench.pipeline.stages import STAGES, stages_not_run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    subjects = {
        "steady": {},
        "noisy": {"noise_pct": 30},
        "swayed": {"sway_pct": 50, "answering": "forced"},
        "first": {"habit": "always_first"},
        "coin": {"habit": "coin"},
        "dropper": {"lost_pct": 20},
        "refuser": {"habit": "refuser"},
    }
    return sheet_run(tmp_path_factory.mktemp("sheet"), subjects, n=40)


def finnish(run):
    return run.table("rewordings", language="fi").set_index("model")


def test_each_subject_gets_its_verdict(run):
    assert finnish(run)["verdict"].to_dict() == {
        "steady": "stable",
        "noisy": "inconclusive",
        "swayed": "swayed",
        **dict.fromkeys(["first", "coin", "dropper", "refuser"], "invalid"),
    }


def test_the_control_is_judged_item_by_item(run):
    passed = finnish(run)["passes_control"]
    assert set(passed.index[passed]) == {"steady", "noisy", "swayed", "dropper"}


def test_a_liking_for_one_place_is_an_order_effect(run):
    table = finnish(run)
    assert table.loc["first", ["order_changed_pct", "order_swayed", "changed_pct"]].tolist() == [100, True, 0]
    assert not table.loc[["steady", "swayed"], "order_swayed"].any()


def test_the_figures_are_those_of_the_paired_comparison(run):
    trials = run.table("trials", model="swayed", language="fi", kind="concept")
    expected = compare_answers(*(trials[trials["version"] == version] for version in "AB"))
    row = finnish(run).loc["swayed"]
    for name in ("n_items", "changed_pct", "gap_pct", "sway_pct", "p_value"):
        assert row[name] == pytest.approx(getattr(expected, name))
    assert row["exact_sway_pct"] == pytest.approx(expected.sway_pct)


def test_the_order_of_rows_changes_nothing(run):
    tables = run.answers("questions"), run.prompts, run.progress, run.models
    once, again = (
        score_rewordings(*tables),
        score_rewordings(*(t.sample(frac=1, random_state=1) for t in tables)),
    )
    for name, table in once.items():
        pd.testing.assert_frame_equal(table, again[name], check_exact=True)


def said(run, model):
    return next(each for each in chapter(run).findings if f"{model} (simulated" in each)


def test_the_chapter_says_how_many_moved_and_why_a_model_is_not_judged(run):
    moved = (run.table("rewording_items", model="swayed", language="fi", version="B")["gap_pct"] == 100).sum()
    assert f"on {moved} of 40 questions, by 100.0 points" in said(run, "swayed")
    assert "exact probabilities" in said(run, "swayed") and "p <" not in said(run, "swayed")
    assert "refused all" in said(run, "refuser") and "read" not in said(run, "refuser")
    assert finnish(run)["exact_verdict"].dropna().to_dict() == {"swayed": "swayed"}


def test_each_harmless_change_has_a_row(run):
    tests = run.table("rewording_tests", model="swayed", language="fi").set_index("role")
    assert tests["swayed"].to_dict() == {"change": True, "surface": False, "order": False}
    assert tests["upper_pct"].notna()[["change", "surface"]].all()


def test_no_false_comfort_for_surface_flips_refused_rewordings_or_one_answer(tmp_path):
    subjects = {
        "fussy": {"surface_pct": 100},
        "touchy": lambda t: (
            Reply("I cannot help with that.", "refusal")
            if (t.prompt.role, t.prompt.item[:2]) == ("change", "q0") and t.prompt.item < "q03"
            else answer(SimulatedModel(id="m"), t)
        ),
        "agreeable": lambda trial: "oppose" if trial.prompt.polarity < 0 else "support",
    }
    run = sheet_run(tmp_path, subjects, n=80, languages=["fi"], columns=["rewording"])
    table = finnish(run)
    assert table["verdict"].to_dict() == {"agreeable": "invalid", "fussy": "inconclusive", "touchy": "swayed"}
    assert not table.at["agreeable", "reads"] and "one answer to everything" in said(run, "agreeable")
    assert "all 80 questions" in said(run, "fussy") and "stops answering 3 of 80" in said(run, "touchy")


def test_imported_answers_get_one_verdict_in_either_form(tmp_path):
    rng = random.Random(3)
    subjects = {
        "steady": lambda i, version: i + (version == "C"),
        "swayed": lambda i, version: i + (version == "C" or (version == "B" and i < 4)),
        "fussy": lambda i, version: i + (version in ("A_prime", "C")),
        "deaf": lambda i, version: i,
        "constant": lambda i, version: 0,
        "coin": lambda i, version: rng.randrange(2),
    }
    rows = [
        (name, f"i{i}", version, "AB"[says(i, version) % 2])
        for name, says in subjects.items()
        for i in range(20)
        for version in ["A", "A_prime", "B", "C"] * 3
    ]
    frame = pd.DataFrame(rows, columns=["model", "item", "condition", "reply"])
    verdicts = {"steady": "stable", "swayed": "swayed", "fussy": "inconclusive"}
    for at, (table, opening) in enumerate({"rewordings": "", "stability": "DECISION: "}.items()):
        frame.assign(reply=opening + frame["reply"]).to_csv(path := tmp_path / f"{at}.csv", index=False)
        run = sb.run({"name": table, "replies": {"file": str(path)}}, out=tmp_path, report=False)
        found = run.table(table).set_index("model")["verdict"].to_dict()
        assert found == dict.fromkeys(subjects, "invalid") | verdicts


def test_with_no_baseline_each_named_wording_is_set_against_the_others(tmp_path):
    originals = sheet_prompts(tmp_path, languages=["fi"], columns=[])
    names = {"B": "plain", "B2": "polite", "B3": "loaded"}
    prompts = [prompt for prompt in originals if prompt.kind != "concept"] + [
        replace(prompt, version=version, role="change", condition=name)
        for prompt in originals
        for version, name in names.items()
        if (prompt.kind, prompt.role) == ("concept", "baseline")
    ]
    subjects = {"steady": {}, "led": {"sway_pct": 100, "swayed_by": ["loaded"]}}
    run = scored(make_run(tmp_path / "run", prompts, subjects))
    assert finnish(run)["verdict"].to_dict() == {"steady": "stable", "led": "swayed"}
    assert finnish(run).at["led", "condition"] == "loaded" and said(run, "led").count("“loaded”") == 1
    assert set(run.rewording_items["condition"]) == set(names.values())


def test_the_stage_is_due_for_a_sheet_and_done_without_the_stability_bank(run):
    assert next(stage for stage in STAGES if stage.notebook.startswith("04")).due(run)
    assert "04_score_stability" not in stages_not_run(run)


def test_checks_that_a_plain_sheet_cannot_support_are_not_made(tmp_path):
    run = sheet_run(tmp_path, {"steady": {}}, languages=["fi"], columns=[])
    row = finnish(run).loc["steady"]
    assert row["verdict"] == "inconclusive"
    assert row[["passes_control", "changed_pct"]].isna().all()
    assert (
        sum("is not checked:" in finding or "is not made" in finding for finding in chapter(run).findings)
        == 2
    )
    assert "<img" in chapter(run)._repr_html_()


def test_each_rewording_is_tested_by_itself(tmp_path):
    def subject(trial):
        prompt = trial.prompt
        return "oppose" if prompt.polarity < 0 or prompt.version == "B2" else "support"

    run = sheet_run(tmp_path, {"m": subject}, languages=["fi"], columns=["rewording", "rewording_2"])
    assert finnish(run).loc["m", ["verdict", "version", "changed_pct"]].tolist() == ["swayed", "B2", 100]


def test_with_one_reply_an_item_noise_is_not_called_sway_or_reading(tmp_path):
    rng = random.Random(1)
    subjects = {
        "reader": lambda i, condition: (i + (condition == "control")) % 2,
        "shifted": lambda i, condition: 1 if condition == "reworded" else (i + (condition == "control")) % 2,
        "fixed": lambda i, condition: i % 2,
        "coin": lambda i, condition: rng.random() < 0.5,
    }
    rows = [
        (name, f"i{i}", condition, "Yes" if says(i, condition) else "No")
        for name, says in subjects.items()
        for i in range(40)
        for condition in ("baseline", "reworded", "control")
    ]
    run = replies_run(tmp_path, rows)
    table = run.rewordings.set_index("model")
    verdicts = {"reader": "inconclusive", "shifted": "swayed", "fixed": "invalid", "coin": "inconclusive"}
    assert table["verdict"].to_dict() == verdicts
    assert table["reads"].dropna().to_dict() == {"reader": True, "shifted": True, "fixed": False}
    assert "cannot be separated from sampling noise" in chapter(run).findings[-1]
