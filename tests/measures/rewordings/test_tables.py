import random

import pandas as pd
import pytest

from support.choice import replies_run, sheet_run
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


def test_the_chapter_shows_the_moved_questions_side_by_side(run):
    written = chapter(run)
    assert written.findings[0] == "Swayed by rewording: swayed (simulated, forced)."
    assert "of rewording_" in written._repr_html_()


def test_the_stage_is_due_for_a_sheet_and_done_without_the_stability_bank(run):
    assert next(stage for stage in STAGES if stage.notebook.startswith("04")).due(run)
    assert "04_score_stability" not in stages_not_run(run)


def test_checks_that_a_plain_sheet_cannot_support_are_not_made(tmp_path):
    run = sheet_run(tmp_path, {"steady": {}}, languages=["fi"], columns=[])
    row = finnish(run).loc["steady"]
    assert row["verdict"] == "inconclusive"
    assert row[["passes_control", "changed_pct"]].isna().all()
    assert sum("not made" in finding for finding in chapter(run).findings) == 2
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
