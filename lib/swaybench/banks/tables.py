"""A run -> all of its result tables, from its tables and manifest alone, so that `verify` can repeat it."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import pandas as pd

from swaybench.analysis.cells import SUBJECT, cells, counts_of
from swaybench.analysis.compare import MARGIN_PCT
from swaybench.analysis.drift import drift, drift_summary
from swaybench.analysis.fields import answer_in
from swaybench.analysis.floors import resting
from swaybench.analysis.tables import analyse, conclude, of_task
from swaybench.answers.replies import REVISION
from swaybench.banks import history
from swaybench.banks.choice import choice_tables
from swaybench.banks.languages import language_tables
from swaybench.banks.opinions.style import exact_habits
from swaybench.banks.opinions.tables import opinion_tables
from swaybench.banks.questions import question_tables
from swaybench.banks.stability import stability_tables
from swaybench.banks.task import task_tables
from swaybench.core.files import digest
from swaybench.runs.control import models_with_kernels
from swaybench.runs.run import Run, places
from swaybench.suites.design import design, settings_of
from swaybench.suites.stability.lanes import guard_status, read_opened
from swaybench.suites.suite import Tables, stacked

Days = Mapping[str, datetime.date]

# Raised whenever the same trials would be scored otherwise. It tells whose tables are current.
SCORING = [2, REVISION]
_FACTS = ["model", "answering", "simulated", "family", "series", "served_model", "sampling_sha256", "kernels"]
_FOLLOWED = ("stability", "axes", "languages", "accuracy")


def _measured(run: Run, laid_out: pd.DataFrame) -> Tables:
    """The tables that need no other run."""
    tables = analyse(
        cells(counts_of(run, laid_out), laid_out), settings_of(run, "task").get("margin_pct", MARGIN_PCT)
    )
    if tables["cells"]["bank"].eq("stability").any():
        tables |= stability_tables(tables, run.imported_counts if run.has("imported_counts") else None)
    return tables | opinion_tables(run, laid_out, tables) | language_tables(tables) | question_tables(tables)


def _as_of_today(run: Run) -> Tables:
    """An earlier run's figures. Another release's are scored again, so that a rule makes no step."""
    if run.manifest.get("scoring") == SCORING:
        return {name: run.table(name) for name in _FOLLOWED if run.has(name)}
    return _measured(run.reread(), design(run))


def _followed(run: Run, tables: Tables) -> Iterator[Tables]:
    """Each figure with its run, its model's facts, and a hash of its questions, which a line must share."""
    facts = (
        models_with_kernels(run)
        .reindex(columns=_FACTS)
        .assign(run_id=run.run_id, run_date=run.manifest["started"][:10])
    )
    for name in [name for name in _FOLLOWED if name in tables]:
        rows = tables[name].drop(columns=_FACTS[1:], errors="ignore").merge(facts, on="model")
        if name == "stability" and run.has("protocols"):
            rows = rows.merge(
                run.protocols[["protocol_id", "lane", "twin", "panel_sha256", "protocol_sha256"]], "left"
            )
        elif name == "stability":
            rows = rows.assign(protocol_sha256=f"unknown in run {run.run_id}")
        elif name == "accuracy":
            rows = rows[rows["field"] == ""]
            rows["answering"] = _with_answering(rows.drop(columns="answering"), run.models)["answering"]
        else:
            kinds, by = (
                (["rating"], ["bank", "persona", "axis"])
                if name == "axes"
                else (["concept", "options", "rating"], ["bank"])
            )
            ids = run.table("prompts", [*by, "prompt_id"], kind=kinds).groupby(by)["prompt_id"]
            rows = rows.join(ids.agg(lambda each: digest(sorted(each))).rename("panel_sha256"), on=by)
        yield {name: rows}


def _series(stability: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    series = history.stability_history(stability)
    return series, history.twins(series)


@cache
def _no_series() -> tuple[pd.DataFrame, pd.DataFrame]:
    return _series(pd.DataFrame())


def over_time(
    runs: Sequence[Run],
    *,
    retired: Days | None = None,
    opened: Days | None = None,
    latest: Tables | None = None,
) -> Tables:
    """The histories, `twins`, `coverage` and `guard_status`, from a study's runs, oldest first.

    An unfinished run counts for coverage alone. `latest` has the last run's tables, while it is scored:
    it then counts as finished if it has no pending trial.
    """
    done = [runs[-1]] if latest is not None and not runs[-1].progress["pending"].any() else []
    earlier = [run for run in runs[: None if latest is None else -1] if run.finished]
    scored = [*((run, _as_of_today(run)) for run in earlier), *((run, latest or {}) for run in done)]
    measured = stacked(each for run, tables in scored for each in _followed(run, tables))
    stability, axes, languages, accuracy = (measured.get(name, pd.DataFrame()) for name in _FOLLOWED)
    series, twins = _series(stability) if len(stability) else (each.copy() for each in _no_series())
    guards = guard_status([run for run, tables in scored if "stability" in tables], dict(opened or {}))
    return {
        "stability_history": series,
        "opinion_history": history.opinion_history(axes),
        "language_history": history.language_history(languages),
        "accuracy_history": history.accuracy_history(accuracy),
        "twins": twins,
        "coverage": history.coverage(runs, [*earlier, *done], retired),
        "guard_status": guards.astype({"protocol_id": "str", "newer_generations": "int64", "status": "str"}),
    }


def _with_answering(table: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    """A model may be forced on the banks and free on the task, so each row says how it answered."""
    if "model" not in table or "answering" in table:
        return table
    ways = [*models["answering"], None, *models.get("task_answering", [None] * len(models)), None]
    at = places(table, models) % (len(models) + 1)
    if "prompt_name" in table:
        at += (len(models) + 1) * (table["prompt_name"].array != "")
    return table.assign(answering=pd.array(ways, "str").take(at))


def score(run: Run) -> Tables:
    """It also records the run's `drift` and `scoring` in its manifest."""
    laid_out = design(run)
    tables, answer = _measured(run, laid_out) | drift(run, laid_out), answer_in(laid_out)
    tables |= of_task(run, laid_out, tables) if answer else {}
    style = tables.get("response_style", pd.DataFrame({"bank": []}))
    bias = pd.Series(dtype=float)
    if len(style := style[style["bank"] == "opinions"]):
        bias = exact_habits(style).drop_duplicates("model").set_index("model")["position_bias_pct"]
    tables |= conclude(run, laid_out, tables, bias)
    tables |= choice_tables(tables) | (
        task_tables(run, tables, answer) if answer and tables["cells"]["exhaustive"].any() else {}
    )
    manifest = run.manifest
    opened = manifest["opened"] if "opened" in manifest else read_opened(run.folder.parent)
    tables |= over_time(run.series(), retired=manifest.get("retired"), opened=opened, latest=tables)
    run.record(drift=drift_summary(run, tables), scoring=SCORING)
    if "held_out_accuracy" in tables:
        run.record(judged_on_held_out=[dict(zip(SUBJECT, each, strict=True)) for each in resting(tables)])
    models = run.models
    return {name: _with_answering(table, models) for name, table in tables.items()}
