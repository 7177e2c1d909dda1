"""Drift, as a measure."""

from swaybench.measures.base import Measure, Section, Tables, settings_of
from swaybench.measures.drift.keys import DriftSection
from swaybench.measures.drift.series import baseline_of, compare_runs, drift_summary, history_until
from swaybench.runs.run import Run


def _score(run: Run) -> Tables:
    baseline = baseline_of(run, settings_of(run, "drift").get("baseline"))
    tables = compare_runs(baseline, run)
    run.record(drift=drift_summary(baseline, run, tables))
    return history_until(run) | tables


DRIFT = Measure(
    "drift",
    "09_drift",
    lambda run: True,
    _score,
    "drift",
    Section("drift", DriftSection, always=True),
    needs=("stability", "opinions", "languages"),
)
