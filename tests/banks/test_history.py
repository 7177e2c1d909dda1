import datetime
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from support.archive import TWIN, history_of, measurement
from swaybench.banks.history import LINE, coverage, twins, valid_steps


def cells(column):
    return column.astype(object).where(column.notna(), None).tolist()


@pytest.mark.parametrize(
    ("now", "drop", "label"),
    [(85, 0, "improved"), (75, 0, "regressed"), (84.9, 0, "flat"), (85, 5, "flat"), (np.nan, 0, None)],
)
def test_a_change_must_reach_the_noise_and_exceed_the_drop_bounds(now, drop, label):
    history = history_of(measurement(1, 80, half=3), measurement(2, now, half=4, drop_bound_pct_ab=drop))
    assert cells(history["change"]) == [None, label]


def test_no_change_with_no_noise_is_flat():
    assert history_of(measurement(1, 100, 0), measurement(2, 100, 0))["change"].iloc[1] == "flat"


@pytest.mark.parametrize("column", LINE)
def test_nothing_is_compared_across_lines(column):
    history = history_of(measurement(1), measurement(2, 20, **{column: column != "simulated" and "other"}))
    assert history[["previous_run_id", "change_pct", "change"]].isna().all(axis=None)


def test_a_successor_follows_its_family_once_and_then_itself():
    asked = [(1, "old"), (2, "old"), (2, "new"), (3, "old"), (3, "new"), (4, "newest")]
    history = history_of(*(measurement(month, model=model, family="f") for month, model in asked))
    assert history["model"].tolist() == ["old", "new", "old", "new", "old", "newest"]
    assert cells(history["previous_model"]) == [None, "old", "old", "new", "old", "new"]
    assert history["served_model_changed"].tolist() == [False, True, False, False, False, True]


def test_a_served_model_change_is_marked_across_a_silent_run_and_a_new_line():
    history = history_of(
        measurement(1, served_model="a"),
        measurement(2, served_model=None),
        measurement(3, served_model="b", sampling_sha256="other"),
    )
    assert history["served_model_changed"].tolist() == [False, False, True]


def test_a_model_that_stops_reading_makes_no_step():
    first = [measurement(1, 20, model="blind"), measurement(1, 80)]
    second = [measurement(2, 100, model="blind", verdict="invalid"), measurement(2, 60)]
    assert valid_steps(history_of(*first, *second))[["model", "change_pct"]].to_numpy().tolist() == [
        ["m", -20]
    ]
    assert valid_steps(history_of(*first, second[0])).empty


def pair(month, open_pct, twin_pct, **facts):
    guard = {"protocol_id": TWIN, "lane": "guard", "twin": None}
    return measurement(month, open_pct, 3, **facts), measurement(month, twin_pct, 4, **guard, **facts)


def test_the_twins_difference_grows_with_contamination_and_not_with_a_real_change():
    table = twins(history_of(*pair(1, 60, 70), *pair(2, 80, 90), *pair(3, 95, 70, model="next", family="m")))
    assert table.filter(like="difference").to_numpy().tolist() == [
        [-10, -15, -5],
        [-10, -15, -5],
        [25, 20, 30],
    ]
    assert cells(table["growth_pct"]) == [None, 0, 35]
    assert table["growth_low_pct"].iloc[2] == pytest.approx(35 - 50**0.5)
    assert cells(table["since_model"]) == [None, "m", "m"]


def test_growth_starts_from_a_valid_pair_and_each_first_model_is_its_own_start():
    siblings = [
        row
        for month in (2, 3)
        for model, figure in (("large", 90), ("small", 50))
        for row in pair(month, figure, 70, model=model, family="m")
    ]
    table = twins(history_of(*pair(1, 100, 10, verdict="invalid"), *siblings))
    assert cells(table["growth_pct"]) == [None, None, None, 0, 0]


def attempt(day, stopped):
    """As much of a run as coverage reads. `stopped` has each model, with why it stopped or None."""
    models = pd.DataFrame({"model": list(stopped), "answering": "free", "simulated": False})
    manifest = {"started": day, "stopped": stopped}
    return SimpleNamespace(run_id=day, manifest=manifest, models=models, has=lambda name: True)


def test_coverage_gives_each_gap_its_cause():
    finished = [attempt("2025-11-03", {"old": None}), attempt("2026-03-03", {"new": None})]
    runs = [
        finished[0],
        attempt("2025-12-03", {"old": "no credit: account 42 is empty", "new": None}),
        attempt("2026-02-03", {"new": "outage"}),
        finished[1],
        attempt("2026-03-09", {"new": "budget: spent"}),
    ]
    table = coverage(runs, finished, {"old": datetime.date(2026, 2, 1)})
    assert table["month"].unique().tolist() == ["2025-11", "2025-12", "2026-01", "2026-02", "2026-03"]
    assert {model: cells(rows["cause"]) for model, rows in table.groupby("model")} == {
        "old": [None, "budget", "not run", "model retired", "model retired"],
        "new": ["before the start", "run unfinished", "not run", "outage", None],
    }
    assert table.loc[table["measured"], "run_id"].tolist() == ["2025-11-03", "2026-03-03"]
