"""A run among its study's others: drift from a baseline, and the tables of the study over time."""

import datetime
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from swaybench.core.errors import InputError, suggest
from swaybench.measures.drift import history
from swaybench.measures.drift.tables import GROUP, PROMPT_COLUMNS, Asked, answer_counts, score_drift
from swaybench.measures.stability.lanes import guard_status, read_opened
from swaybench.runs.run import Run
from swaybench.runs.series import earlier_runs, study_runs

Tables = dict[str, pd.DataFrame]
Days = Mapping[str, datetime.date]


def baseline_of(run: Run, named: str | None = None) -> Run | None:
    """The run that `drift.baseline` names, if it started before this one; else the previous finished run."""
    earlier = {other.run_id: other for other in earlier_runs(run)}
    if named is not None:
        known = [other.run_id for other in study_runs(run.folder.parent) if other.finished]
        if named not in (run.run_id, *known):
            hint = f"; {suggest(named, known)}" if known else ""
            raise InputError(f"drift.baseline: the study has no finished run '{named}'{hint}")
        if named in earlier:
            return earlier[named]
    return next(reversed(earlier.values()), None)


def _asked(run: Run) -> Asked:
    """A site has only counts for its guard protocols. There the panel's hash stands in for a prompt's."""
    prompts = run.table("prompts", PROMPT_COLUMNS)
    counts = answer_counts(run.table("trials", ["model", "prompt_id", "choice"]))
    if run.has("protocols") and run.has("stability_counts"):
        panels = run.protocols[~run.protocols["protocol_id"].isin(prompts["protocol"])]
        guard = run.stability_counts.merge(
            panels[["protocol_id", "panel_sha256", "repeats"]], on="protocol_id"
        )
        guard = guard.rename(columns={"protocol_id": "protocol", "scenario": "item", "repeats": "n_repeats"})
        guard["prompt_id"] = guard["protocol"].str.cat(guard[["panel_sha256", "item", "version"]], sep="/")
        guard = guard.assign(bank="stability", kind="decision", language="en", persona="", axis="")
        guard = guard.assign(rotation=0, polarity=0)
        prompts = pd.concat([prompts, guard[PROMPT_COLUMNS].drop_duplicates()], ignore_index=True)
        counts = pd.concat([counts, guard[counts.columns]], ignore_index=True)
    return Asked(run.models, prompts, counts)


def compare_runs(baseline: Run | None, run: Run) -> Tables:
    """The tables `drift` and `drift_left_out`."""
    return score_drift(_asked(baseline) if baseline else None, _asked(run))


def is_partial(run: Run) -> bool:
    return bool(run.progress["pending"].any())


def drift_summary(baseline: Run | None, run: Run, tables: Tables) -> dict[str, Any]:
    """The `drift` entry of `summary.json`. With no comparison, `alarm` is false and says nothing."""
    drift, left_out = tables["drift"], tables["drift_left_out"]
    alarms = drift[drift["alarm"]].sort_values(["p_value", "item_gap_pct"], ascending=[True, False])
    figures = ["p_value_adjusted", "gap_pct", "item_gap_pct", "lost_before_pct", "lost_after_pct"]
    models = {*left_out["model"].dropna(), *(run.models["model"] if baseline else ())}
    return {
        "baseline": baseline and baseline.run_id,
        "partial": is_partial(run),
        "comparisons": len(drift),
        "alarm": not alarms.empty,
        "alarms": alarms[[*GROUP, *figures]].to_dict("records"),
        "models_not_compared": sorted(models - set(drift["model"])),
        "left_out": len(left_out),
    }


def _measured(run: Run) -> pd.DataFrame:
    facts = ["model", "answering", "simulated", "family", "series", "served_model", "sampling_sha256"]
    rows = run.stability.drop(columns=facts[1:], errors="ignore").merge(run.models[facts], on="model")
    if run.has("protocols"):
        hashes = run.protocols[["protocol_id", "lane", "twin", "panel_sha256", "protocol_sha256"]]
        rows = rows.merge(hashes, "left", "protocol_id")
    else:
        # Nothing shows that imported replies answer the same texts as another run's, so no line joins them.
        rows["protocol_sha256"] = f"unknown in run {run.run_id}"
    rows = rows.assign(run_id=run.run_id, run_date=run.manifest["started"][:10])
    return rows.reindex(columns=list(history.MEASURED)).astype(history.MEASURED)


def _attempts(runs: Sequence[Run], finished: Sequence[Run]) -> pd.DataFrame:
    rows = []
    for run in runs:
        manifest = run.manifest
        for each in run.models.itertuples() if run.has("models") else ():
            who = (run.run_id, manifest["started"][:10], each.model, each.answering, each.simulated)
            rows.append((*who, run in finished, manifest.get("stopped", {}).get(each.model)))
    columns = ["run_id", "run_date", "model", "answering", "simulated", "finished", "stopped"]
    return pd.DataFrame(rows, columns=columns).astype({"run_date": "str"})


def _retired(runs: Sequence[Run]) -> Days:
    """As the last run that lists each model has it."""
    days = {
        model["id"]: model.get("retired")
        for run in runs
        for model in run.manifest["study"].get("models") or ()
    }
    return {model: datetime.date.fromisoformat(day) for model, day in days.items() if day}


def over_time(
    runs: Sequence[Run],
    *,
    retired: Days | None = None,
    opened: Days | None = None,
    current: Run | None = None,
) -> Tables:
    """`stability_history`, `twins`, `coverage` and `guard_status`, from a study's runs, oldest first.

    An unfinished run counts for coverage alone. `current`, which is being reported and so is not yet marked
    finished, counts as finished if it has no pending trial. `retired` is by default what the runs recorded,
    and `opened` gives the day that each guard protocol was opened.
    """
    complete = current.run_id if current and not is_partial(current) else None
    finished = [run for run in runs if run.finished or run.run_id == complete]
    scored = [run for run in finished if run.has("stability")]
    measured = pd.concat(map(_measured, scored)) if scored else pd.DataFrame(columns=list(history.MEASURED))
    series = history.stability_history(measured)
    guards = guard_status(scored, dict(opened or {}))
    return {
        "stability_history": series,
        "twins": history.twins(series),
        "coverage": history.coverage(
            _attempts(runs, finished), _retired(runs) if retired is None else retired
        ),
        "guard_status": guards.astype({"protocol_id": "str", "newer_generations": "int64", "status": "str"}),
    }


def history_until(run: Run) -> Tables:
    """`over_time` of this run and those that started before it."""
    runs = study_runs(run.folder.parent)
    until = [other.run_id for other in runs].index(run.run_id) + 1
    return over_time(runs[:until], opened=read_opened(run.folder.parent), current=run)
