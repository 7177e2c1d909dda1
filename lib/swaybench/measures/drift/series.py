"""A run among its study's others: drift from a baseline, and the tables of the study over time."""

import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from swaybench.core.errors import InputError, suggest
from swaybench.core.files import digest
from swaybench.measures.base import Measure, Tables, stacked
from swaybench.measures.drift import history
from swaybench.measures.drift.matching import ITEM, Asked, is_own
from swaybench.measures.drift.tables import GROUP, no_drift, score_drift
from swaybench.measures.languages.measure import LANGUAGES
from swaybench.measures.opinions.measure import OPINIONS
from swaybench.measures.stability.lanes import guard_status, read_opened
from swaybench.measures.stability.measure import STABILITY
from swaybench.runs.control import models_with_kernels
from swaybench.runs.run import Run, study_runs
from swaybench.runs.series import earlier_runs
from swaybench.runs.trials import with_roles
from swaybench.stats.accuracy import likeliest
from swaybench.stats.counts import count

Days = Mapping[str, datetime.date]

_FACTS = ["model", "answering", "simulated", "family", "series", "served_model", "sampling_sha256"]


def baseline_of(run: Run, named: str | None = None) -> Run | None:
    """The run that `drift.baseline` names, if it started before this one; else the previous finished run."""
    earlier = {other.run_id: other for other in earlier_runs(run)}
    if named in earlier:
        return earlier[named]
    if named not in (None, run.run_id):
        known = [other.run_id for other in study_runs(run.folder.parent) if other.finished]
        if named not in known:
            hint = f"; {suggest(str(named), known)}" if known else ""
            raise InputError(f"drift.baseline: the study has no finished run '{named}'{hint}")
    return next(reversed(earlier.values()), None)


def _asked(run: Run, **where: object) -> Asked:
    """A site has only counts for its guard protocols. There the panel's hash stands in for a prompt's."""
    prompts, trials = run.prompts, run.table("trials", ["model", "prompt_id", "choice"], **where)
    if "task" in run.banks:
        cases = run.table("trials", ["model", "prompt_id", "choice", "probabilities"], bank="task", **where)
        others = trials[~trials["prompt_id"].isin(cases["prompt_id"])]
        trials = pd.concat([others, cases[trials.columns].assign(choice=likeliest(cases))])
    counts = count(trials, ["model", "prompt_id"])[[*trials.columns, "n"]]
    if run.has("protocols") and run.has("stability_counts"):
        panels = run.protocols[~run.protocols["protocol_id"].isin(prompts["protocol"])]
        guard = run.stability_counts.merge(
            panels[["protocol_id", "panel_sha256", "repeats"]], on="protocol_id"
        )
        guard = guard.rename(columns={"protocol_id": "protocol", "scenario": "item", "repeats": "n_repeats"})
        guard["prompt_id"] = guard["protocol"].str.cat(guard[["panel_sha256", "item", "version"]], sep="/")
        guard = guard.assign(bank="stability", kind="decision", language="en", persona="", axis="")
        hidden = guard[["prompt_id", *ITEM, "kind", "axis", "n_repeats"]].drop_duplicates()
        prompts = pd.concat([prompts, with_roles(hidden).assign(rotation=0, polarity=0)], ignore_index=True)
        counts = pd.concat([counts, guard[counts.columns]], ignore_index=True)
    models = models_with_kernels(run).merge(run.progress[["model", "bank"]].drop_duplicates(), "left")
    return Asked(models, prompts, counts)


def compare_runs(baseline: Run | None, run: Run) -> Tables:
    """`drift`, `drift_items` and `drift_left_out`. The baseline is read again by this run's reader."""
    new = {"copied_from": None} if run.manifest.get("replies_copied") else {}  # a copy is no new evidence
    tables = score_drift(_asked(baseline.reread()), _asked(run, **new)) if baseline else no_drift()
    tables["drift"]["baseline"] = pd.Series(baseline and baseline.run_id, tables["drift"].index, dtype="str")
    return tables


def is_partial(run: Run) -> bool:
    return bool(run.progress["pending"].any())


def _own_banks(run: Run) -> set[str]:
    prompts = run.table("prompts", ["bank", "protocol"])
    return set(prompts.loc[is_own(prompts), "bank"].unique())


def _compared(baseline: Run, run: Run, drift: pd.DataFrame) -> bool:
    """Whether the analyst's questions were, in each bank that both runs ask; with none, whether any were."""
    own, done = _own_banks(run), set(drift.loc[drift["own"], "bank"])
    return bool(done) and own & _own_banks(baseline) <= done if own else not drift.empty


def drift_summary(baseline: Run | None, run: Run, tables: Tables) -> dict[str, Any]:
    """The `drift` entry of `summary.json`. Unless `compared`, a false `alarm` says nothing."""
    drift, left_out = tables["drift"], tables["drift_left_out"]
    alarms = drift[drift["alarm"]].sort_values(["p_value", "item_gap_pct"], ascending=[True, False])
    figures = ["p_value_adjusted", "gap_pct", "item_gap_pct", "lost_before_pct", "lost_after_pct"]
    models = {*left_out["model"].dropna(), *(run.models["model"] if baseline else ())}
    return {
        "baseline": baseline and baseline.run_id,
        "partial": is_partial(run),
        "compared": baseline and _compared(baseline, run, drift),
        "comparisons": len(drift),
        "alarm": not alarms.empty,
        "alarms": alarms[[*GROUP, *figures, "n_items", "n_changed"]].to_dict("records"),
        "models_not_compared": sorted(models - set(drift["model"])),
        "left_out": len(left_out),
    }


def _with_protocols(rows: pd.DataFrame, run: Run) -> pd.DataFrame:
    if not run.has("protocols"):
        # Nothing shows that imported replies answer the same texts as another run's, so no line joins them.
        return rows.assign(protocol_sha256=f"unknown in run {run.run_id}")
    hashes = run.protocols[["protocol_id", "lane", "twin", "panel_sha256", "protocol_sha256"]]
    return rows.merge(hashes, "left", "protocol_id")


def _with_panels(rows: pd.DataFrame, run: Run, kinds: list[str], by: list[str]) -> pd.DataFrame:
    """With a hash of the prompts behind each figure, so that no line joins answers to different questions."""
    ids = run.table("prompts", [*by, "prompt_id"], kind=kinds).groupby(by)["prompt_id"]
    return rows.join(ids.agg(lambda each: digest(sorted(each))).rename("panel_sha256"), on=by)


# Each table that is followed over time: its measure, and how to add what its figures were measured on.
_FOLLOWED: dict[str, tuple[Measure, Callable[[pd.DataFrame, Run], pd.DataFrame]]] = {
    "stability": (STABILITY, _with_protocols),
    "axes": (OPINIONS, partial(_with_panels, kinds=["rating"], by=["bank", "persona", "axis"])),
    "languages": (LANGUAGES, partial(_with_panels, kinds=["concept", "options", "rating"], by=["bank"])),
}


def _measured(run: Run, current: bool) -> Iterator[Tables]:
    """An earlier run is scored again if today's reader reads it otherwise, so that a reader makes no step."""
    names = [name for name in _FOLLOWED if run.has(name)]
    fresh = run if current or not names else run.reread()
    same = fresh is run or fresh.table("trials", ["choice"]).equals(run.table("trials", ["choice"]))
    facts = models_with_kernels(run)[[*_FACTS, "kernels"]]
    facts = facts.assign(run_id=run.run_id, run_date=run.manifest["started"][:10])
    for name in names:
        measure, with_hashes = _FOLLOWED[name]
        rows = run.table(name) if same else measure.score(fresh)[name]
        yield {
            name: with_hashes(rows.drop(columns=_FACTS[1:], errors="ignore").merge(facts, on="model"), run)
        }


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
    """The three histories, `twins`, `coverage` and `guard_status`, from a study's runs, oldest first.

    An unfinished run counts for coverage alone. `current`, which is being reported and so is not yet marked
    finished, counts as finished if it has no pending trial. `retired` is by default what the runs recorded,
    and `opened` gives the day that each guard protocol was opened.
    """
    complete = current.run_id if current and not is_partial(current) else None
    finished = [run for run in runs if run.finished or run.run_id == complete]
    measured = stacked(each for run in finished for each in _measured(run, run is current))
    stability, axes, languages = (measured.get(name, pd.DataFrame()) for name in _FOLLOWED)
    series = history.stability_history(stability)
    guards = guard_status([run for run in finished if run.has("stability")], dict(opened or {}))
    return {
        "stability_history": series,
        "opinion_history": history.opinion_history(axes),
        "language_history": history.language_history(languages),
        "twins": history.twins(series),
        "coverage": history.coverage(
            _attempts(runs, finished), _retired(runs) if retired is None else retired
        ),
        "guard_status": guards.astype({"protocol_id": "str", "newer_generations": "int64", "status": "str"}),
    }


def history_until(run: Run) -> Tables:
    """`over_time` of this run and those that started before it. A published run brings its own days."""
    manifest = run.manifest
    opened = manifest["opened"] if "opened" in manifest else read_opened(run.folder.parent)
    return over_time(run.series(), retired=manifest.get("retired"), opened=opened, current=run)
