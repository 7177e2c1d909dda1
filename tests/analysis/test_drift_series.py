"""A study over several months: its baselines, its summary and its histories."""

import re
import shutil

import pandas as pd
import pytest

import swaybench as sb
from support.archive import NOISY, TWIN, WORDING, asked, monthly_run
from support.planted import results, said
from support.scoring import row
from swaybench.analysis.drift import drift, drift_summary
from swaybench.banks.tables import over_time
from swaybench.runs.run import Run
from swaybench.suites.opinions.keys import OpinionsSection
from swaybench.suites.opinions.prompts import opinion_prompts

CLAIMS = [f"Approve claim number {n}?" for n in range(20)]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A first run, an unchanged one, an unfinished one, and after a month's gap a drifting one."""
    folder, steady = tmp_path_factory.mktemp("study"), {"a": NOISY | {"lost_pct": 5}, "b": NOISY}
    months = {
        "2026-01": steady,
        "2026-02": steady,
        "2026-03": steady | {"b": lambda trial: None},
        "2026-05": {"a": NOISY | {"sway_pct": 60}, "c": NOISY},
    }
    study = {"models": [{"id": "b", "retired": "2026-05-01"}]}
    stopped = {"2026-03": {"b": "outage: secret address"}}
    return [
        monthly_run(
            folder, month, subjects, protocols=(WORDING, TWIN), stopped=stopped.get(month, {}), study=study
        )
        for month, subjects in months.items()
    ]


def summaries(runs, key):
    return [run.manifest["drift"][key] for run in runs]


def test_the_baseline_is_the_previous_finished_run_and_the_first(runs):
    assert summaries(runs, "baseline") == [None, "2026-01", "2026-02", "2026-02"]
    assert dict(runs[3].drift[["since", "against"]].to_numpy()) == {"last": "2026-02", "first": "2026-01"}


@pytest.mark.parametrize(("at", "named"), [(3, "2026-01"), (1, "2026-05")])
def test_a_named_baseline_counts_if_it_is_earlier(runs, tmp_path, at, named):
    run = [Run(shutil.copytree(each.folder, tmp_path / each.run_id)) for each in runs][at]
    run.record(study={"drift": {"baseline": named}})
    tables = {name: run.table(name) for name in ("drift", "drift_left_out")}
    assert drift_summary(run, tables)["baseline"] == "2026-01"


def test_the_summary_locates_the_alarms_and_names_who_was_not_compared(runs):
    assert summaries(runs, "alarm") == [False, False, False, True]
    found = {(each["model"], each["protocol"], each["version"]) for each in summaries(runs, "alarms")[3]}
    assert found == {("a", WORDING, "B"), ("a", TWIN, "B")}
    assert summaries(runs, "comparisons")[1] == 2 * 2 * 4
    assert summaries(runs, "models_not_compared") == [[], [], ["b"], ["b", "c"]]


def test_what_was_not_tested_is_never_called_no_drift(runs):
    assert "drift" not in results(runs[0], "a")
    assert summaries(runs, "compared") == [None, True, True, True]
    assert summaries(runs, "partial") == [False, False, True, False]
    assert [results(runs[at], model)["drift"] for at, model in [(1, "b"), (2, "b"), (3, "c"), (3, "a")]] == [
        *("pass", "unknown", "unknown", "fail")
    ]
    assert re.search(r"run 2026-02, a .* \d+ of 15 scenarios.* risky choice", said(runs[3], "a", "drift"))


def test_an_unfinished_run_counts_for_coverage_alone(runs):
    assert runs[2].stability_history["run_id"].unique().tolist() == ["2026-01", "2026-02"]
    last = runs[3]
    assert last.stability_history["run_id"].unique().tolist() == ["2026-01", "2026-02", "2026-05"]
    causes = last.coverage.query("model == 'b'")["cause"].fillna("measured").tolist()
    assert causes == ["measured", "measured", "outage", "not run", "model retired"]
    assert last.guard_status["protocol_id"].tolist() == [TWIN]


def test_the_history_of_an_earlier_run_ignores_later_ones(runs):
    assert over_time(runs[0].series())["coverage"]["month"].unique().tolist() == ["2026-01"]


def test_with_nothing_in_common_drift_is_not_tested(tmp_path):
    asked(tmp_path, "2026-01", {"a": NOISY})
    run = monthly_run(tmp_path, "2026-02", {"a": NOISY}, protocols=(TWIN,))
    assert run.drift.empty and run.drift_items.empty
    assert (run.manifest["drift"]["compared"], results(run, "a")["drift"]) == (False, "unknown")


def test_a_better_reader_makes_no_alarm_and_no_step(tmp_path):
    extra = opinion_prompts(OpinionsSection(limit=1))
    old = monthly_run(tmp_path, "2026-01", {"a": NOISY}, extra=extra)
    right = old.stability["stability_pct"].item(), old.axes["score"].item()
    misread = old.trials.assign(choice=lambda rows: rows["choice"].mask(rows["version"] == "B", "B"))
    old.save(
        trials=misread, stability=old.stability.assign(stability_pct=0.0), axes=old.axes.assign(score=2.0)
    )
    old.record(reader_revision=0, scoring=[1, 0])
    run = monthly_run(tmp_path, "2026-02", {"a": NOISY}, extra=extra)
    assert len(run.drift) and not run.drift["alarm"].any()
    assert (run.stability_history.at[0, "stability_pct"], run.opinion_history.at[0, "score"]) == right
    assert run.stability_history.at[1, "change"] == "flat"


def test_guard_counts_alone_give_the_same_result(runs, tmp_path):
    runs = [Run(shutil.copytree(run.folder, tmp_path / run.run_id)) for run in runs[:2]]
    for run in runs:
        run.save(guard_counts=run.table("stability_counts", protocol_id=TWIN))
        run.save(**{name: run.table(name, protocol=WORDING) for name in ("prompts", "trials")})
    again, whole = (
        each.sort_values(["protocol", "version"], ignore_index=True)
        for each in (drift(runs[1])["drift"], runs[1].drift)
    )
    pd.testing.assert_frame_equal(again, whole[again.columns], check_exact=True)


def month(out, run_id, below, texts, **sections):
    """The analyst's own questions, put to a function that approves the claims numbered under `below`."""

    def ask(messages):
        found = re.search(r"number\s+(\d+)", messages[-1]["content"])
        return "Approve" if not found or int(found[1]) < below else "Reject"

    model = {"id": "app", "backend": "python", "function": ask, "version": run_id}
    rows = pd.DataFrame({"id": range(len(texts)), "text": texts, "options": "Approve|Reject"})
    study = {"name": "own", "models": [model], "questions": {"bank": rows, "samples": 2}, **sections}
    return sb.run(study, run_id=run_id, out=out, report=False)


@pytest.fixture(scope="module")
def renumbered(tmp_path_factory):
    out = tmp_path_factory.mktemp("own")
    month(out, "jan", 16, CLAIMS)
    return month(out, "feb", 4, ["Approve claim number 99?", *CLAIMS[:-1]])


def test_unchanged_text_is_compared_under_its_new_id(renumbered):
    found = row(renumbered.drift, protocol="questions", version="A")
    assert found[["alarm", "n_items", "n_changed", "toward"]].tolist() == [True, 19, 12, "Reject"]
    assert dict(renumbered.drift_left_out[["cause", "n_items"]].to_numpy()) == {"added": 1, "removed": 1}


def test_the_sentence_says_how_many_moved_and_which_way_and_names_the_served_model(renumbered):
    assert re.search("12 of 19 questions.* to “Reject”.*“.* feb”.*“.* jan”", said(renumbered, "app", "drift"))
    items = renumbered.table("drift_items", version="A")
    assert set(items["statement"]) == set(CLAIMS[4:16])
    assert set(items["replies_before"] + " → " + items["replies_after"]) == {"Approve ×2 → Reject ×2"}


def test_it_does_not_pass_when_all_of_the_analysts_questions_were_edited(renumbered):
    run = month(renumbered.folder.parents[1], "mar", 4, [text.replace("Approve", "Pay") for text in CLAIMS])
    assert (run.manifest["drift"]["compared"], run.manifest["drift"]["alarm"]) == (False, False)
    assert results(run, "app")["drift"] == "unknown"
    assert run.stability_history.empty and run.coverage["measured"].all()


def test_a_baseline_that_is_no_finished_run_is_refused(renumbered):
    with pytest.raises(sb.InputError, match="no finished run 'jam'"):
        month(renumbered.folder.parents[1], "apr", 4, CLAIMS, drift={"baseline": "jam"})
