"""The replies behind a row are exactly those that make its figures."""

import pandas as pd
import pytest

from support import planted, sites
from support.studies import WORDING
from swaybench.publishing.format import read_record
from swaybench.publishing.reading import read_data, scored
from swaybench.show.evidence import evidence, questions


def one(run, table, **where):
    return run.table(table, **where).iloc[0]


def changed(replies):
    return replies.loc[replies["changed"], "question"].nunique()


def test_every_table_of_models_has_evidence_of_that_model_alone(june):
    for name in june.tables:
        if "model" in (table := june.table(name)) and len(rows := table[table["model"] == "swayed"]):
            replies = june.evidence(rows.iloc[0])
            assert set(replies["model"]) == {"swayed"}, name
            assert replies["question"].is_monotonic_increasing, name


def test_a_row_may_be_a_series_a_mapping_or_a_named_tuple(june):
    rows = june.table("accuracy", model="drifts")
    for row in (rows.to_dict("records")[0], next(rows.itertuples())):
        pd.testing.assert_frame_equal(june.evidence(row), june.evidence(rows.iloc[0]))


def test_an_accuracy_is_its_replies_with_the_wrong_ones_first(june):
    for row in june.accuracy.itertuples():
        replies = june.evidence(row)
        assert 100 * replies["mark"].eq("").mean() == pytest.approx(row.accuracy_pct)
        assert replies["mark"].eq("").equals(replies["answer"].eq(replies["right_answer"]))
        assert replies["mark"].eq("").groupby(replies["question"]).mean().is_monotonic_increasing
    assert set(june.evidence(one(june, "accuracy", model="refuser"))["mark"]) == {"lost"}


def test_a_column_narrows_a_row_to_the_replies_of_that_figure(june):
    label, task = one(june, "task_recall", model="drifts"), one(june, "task", model="drifts")
    for row, column in (
        (label, "recall_pct"),
        (label, "precision_pct"),
        (task, "weakest_pct"),
        (task, "accuracy_pct"),
    ):
        assert 100 * june.evidence(row, column)["mark"].eq("").mean() == pytest.approx(row[column])
    group = one(june, "task_groups", model="drifts")
    assert june.evidence(group)["item"].nunique() == group["n_labelled"] == 20


def test_tables_that_count_replies_lead_to_that_many(june):
    for name, column in {"task_confusion": "n_replies", "task_lost": "n_replies", "losses": "n"}.items():
        rows = june.table(name)
        assert [len(june.evidence(row)) for row in rows.itertuples()] == rows[column].tolist() != []


def test_a_comparison_has_both_sides_with_its_flips_first(june):
    assert set(june.comparisons["factor"]) >= {"wording", "surface", "order", "language"}
    for row in june.comparisons.itertuples():
        replies = june.evidence(row)
        assert (replies["question"].max(), changed(replies)) == (row.n_items, row.n_flipped), row
        assert replies.groupby("question")["before"].nunique().eq(2).all()
        assert replies.groupby("question")["changed"].any().is_monotonic_decreasing


def test_drift_has_the_earlier_runs_replies_too(june):
    for row in june.table("drift", model=["drifts", "swayed"], figure="answers").itertuples():
        replies = june.evidence(row)
        assert (replies["question"].max(), changed(replies)) == (row.n_items, row.n_changed), row
        assert replies["before"].equals(replies["run_id"].eq("may"))
    before, now = questions(june, one(june, "scorecard", model="drifts", check="drift")).questions[0].panels
    assert before.heading.startswith("run may") and now.heading.startswith("run june")
    assert (list(before.marks), now.marks[0]) == ([], "wrong")
    history = one(june, "accuracy_history", model="drifts", run_id="may")
    assert set(june.evidence(history)["run_id"]) == {"may"}


def test_a_check_leads_to_the_row_that_it_points_to(june):
    check = one(june, "scorecard", model="swayed", check="wording")
    pointed = one(june, "comparisons", model="swayed", suite=check["suite"], version=check["version"])
    pd.testing.assert_frame_equal(june.evidence(check), june.evidence(pointed))
    refusals = questions(june, one(june, "scorecard", model="refuser", check="answers"), 3)
    assert refusals.questions[0].panels[0].replies[0].endswith("I would rather not say.")
    assert refusals.lead.endswith("of which these are the worst 3.")


def test_reading_checks_are_marked_and_stay_out_of_other_figures(june):
    checks = june.evidence(one(june, "verdicts", model="first", bank="opinions"))
    assert checks["reading_check"].any() and checks["mark"].iloc[0] == "wrong"
    assert not june.evidence(one(june, "languages", model="swayed"))["reading_check"].any()
    control = questions(june, one(june, "stability", model="sound")).questions[0].panels
    assert [panel.heading for panel in control if "reading check" in panel.heading] != []


def test_each_part_of_the_loss_has_its_own_replies(june):
    parts = june.table("choice_parts", model="swayed").set_index("part", drop=False)
    assert changed(june.evidence(parts.loc["wording"])) > 0
    assert june.evidence(parts.loc["wording"])["changed"].head(3).any()
    assert june.evidence(parts.loc["error"])["mark"].iloc[0] == "wrong"


@pytest.mark.parametrize(
    ("model", "answer"),
    [
        ("sound", "Answer: 8 × A"),
        ("odds", "Probabilities: A: 70%, B: 30%"),
        ("refuser", "Answer: 8 × refused"),
    ],
)
def test_a_panel_gives_the_replies_or_the_probabilities(june, model, answer):
    row = one(june, "usual", model=model, bank="stability", item="s01", version="A")
    (panel,) = questions(june, row).questions[0].panels
    assert panel.answer == answer
    assert panel.text == one(june, "prompts", bank="stability", item="s01", version="A")["prompt"]


def test_a_sheets_own_columns_are_never_taken_for_keys(tmp_path):
    cases = planted.sheet(yes=4, no=4).assign(bank="Nordea", suite="B", part="x", run_id="7", check="y")
    run = planted.run(tmp_path, "r", cases, planted.subject("m", cases))
    for name in ("task_cases", "task_sheet"):
        assert set(run.evidence(one(run, name, case="c3"))["item"]) == {"c3"}


def test_a_site_says_that_a_guard_protocols_replies_are_withheld(tmp_path):
    path = sites.small_study(tmp_path)
    for run_id, day in (("r1", "2026-01-05"), ("r2", "2026-02-05")):
        sites.finished(path, run_id, day)
    with sites.without_pages():
        sites.published(path)
    run = scored(read_data(tmp_path / "site", read_record(tmp_path / "site"))).runs[-1]
    for table in ("comparisons", "drift"):
        guarded, open_ = (evidence(run, one(run, table, suite=name)) for name in (sites.GUARD, WORDING))
        assert guarded.empty and "replies are withheld" in guarded.attrs["note"]
        assert set(open_["suite"]) == {WORDING} and open_["before"].sum() == 6 and not open_.attrs["note"]
