"""The tables that a site offers as CSV files, and the dictionary of their columns."""

import json
from collections import defaultdict

import pandas as pd
import pyarrow as pa

from swaybench.analysis.cells import SUBJECT
from swaybench.core.tables import arrow
from swaybench.publishing.archive import Archive, PublishedRun, dated
from swaybench.publishing.format import OPEN_LANE, TABLES, measurement_ids
from swaybench.show.columns import column_meaning, row_meaning, words
from swaybench.suites.suite import Tables

CORRECTIONS = "corrections.csv"
COVERAGE = "coverage.csv"
DICTIONARY = "dictionary.csv"

_FACTS = ("models", "protocols", "reply_hashes")
# These have a row for each item, and the documented tables hold their figures.
_BULKY = {"cells", "usual", "moves", "item_losses"}
_CHOICE = {"ranking", "choice", "choice_parts", "choice_items", "choice_checks"}
_KEY = ["model", "protocol_id"]
_CONDITIONS = ["answering", "simulated"]
_UNRANKED = [*SUBJECT, *_CONDITIONS, "cause", "reason", "lost_pct", "latency_s"]  # of the table `task`
_OPEN_LANE_FILES = "open-lane/<year>.jsonl"
_TYPES = {
    "true or false": pa.types.is_boolean,
    "whole number": pa.types.is_integer,
    "number": pa.types.is_floating,
    "JSON list": pa.types.is_nested,
}


def _json_cells(counts: pd.DataFrame, column: str) -> dict[tuple[str, str], str]:
    """For each measurement, the trials by version and then by `column`."""
    cells: dict = defaultdict(lambda: defaultdict(dict))
    sums = counts.groupby([*_KEY, "version", column], dropna=False)["n"].sum()
    for (model, protocol_id, version, name), n in sums.items():
        by_name = cells[model, protocol_id][version]  # a version with no valid reply is listed too
        if n and pd.notna(name):
            by_name[name] = int(n)
    return {key: json.dumps(cell) for key, cell in cells.items()}


def _stability(archive: Archive, run: PublishedRun) -> pd.DataFrame:
    """LLM-Archive's columns, then the rest of ours."""
    rows = run.stability
    model = run.models.set_index("model").loc[rows["model"]].reset_index()
    protocol = run.protocols.set_index("protocol_id").loc[rows["protocol_id"]].reset_index()
    keys = list(zip(rows["model"], rows["protocol_id"], strict=True))
    decisions, outcomes = (_json_cells(run.stability_counts, column) for column in ("choice", "outcome"))
    theirs = pd.DataFrame(
        {
            "subject_model_id": rows["model"],
            "model_family": model["family"],
            "series": model["series"],
            "lane": protocol["lane"],
            "n": protocol["n_scenarios"] * protocol["repeats"],
            "decisions": [decisions[key] for key in keys],
            "outcomes": [outcomes[key] for key in keys],
            **protocol[["panel_sha256", "protocol_sha256"]],
        }
    )
    table = dated(run, rows.assign(on_curve=rows["on_curve"].map(str)).join(theirs))
    table["run_id"] = measurement_ids(table, run.entry, archive.record.runs)
    first = ["run_id", "run_date", "protocol_id", *theirs.columns[:5]]
    return table[[*first, *(column for column in table if column not in first)]]


def outcomes(run: PublishedRun) -> pd.DataFrame:
    """How every trial ended, by model, protocol and version."""
    keys = ["model", *_CONDITIONS, "bank", "protocol", "version", "outcome", "reason"]
    trials = run.table("trials", keys)
    parts = [trials[trials["bank"] != "stability"].assign(n=1)]
    if run.has("stability_counts"):
        counts = run.stability_counts.rename(columns={"protocol_id": "protocol"})
        parts.insert(0, counts[counts["n"] > 0].assign(bank="stability"))
    return pd.concat(parts).groupby(keys, dropna=False, sort=False, as_index=False)["n"].sum()


def download_tables(archive: Archive) -> Tables:
    """By their paths in the site."""
    measured = [_stability(archive, run) for run in archive.runs if run.has("stability")]
    tables = {"stability.csv": pd.concat(measured, ignore_index=True)} if measured else {}
    tables["outcomes.csv"] = pd.concat([dated(run, outcomes(run)) for run in archive.runs], ignore_index=True)
    for name in archive.history.tables:
        path = COVERAGE if name == "coverage" else f"tables/{name}.csv"
        tables[path] = archive.history.table(name).rename(columns={"run_id": "run"})
    # Whatever scoring makes of the published data holds nothing else.
    results = {name for run in archive.runs for name in run.tables if name not in run.data}
    latest = archive.runs[-1]
    left_out = {"stability", *_BULKY, *archive.history.tables, *(() if latest.advises else _CHOICE)}
    tables |= {f"tables/{name}.csv": archive.stacked(name) for name in (*_FACTS, *sorted(results - left_out))}
    if "task" in results and not latest.advises:
        ranked = latest.ranking.columns.difference(_UNRANKED)
        tables["tables/task.csv"] = tables["tables/task.csv"].drop(columns=ranked, errors="ignore")
    return {name: table for name, table in tables.items() if len(table)}


def _table(file: str) -> str:
    return "open_lane" if file == _OPEN_LANE_FILES else file.rpartition("/")[2].partition(".")[0]


def described(file: str) -> str:
    """What a row of a file stands for."""
    return words(__package__)["tables"].get(_table(file)) or row_meaning(_table(file))


def _meaning(file: str, column: str) -> str:
    table, own = _table(file).replace("_recounts", "_counts"), words(__package__)["columns"]
    meaning = own.get(f"{table}.{column}") or own.get(column) or column_meaning(table, column)
    return meaning or ("A column of the task's own sheet." if table == "task_cases" else "")


def _type(kind: pa.DataType) -> str:
    return next((name for name, fits in _TYPES.items() if fits(kind)), "text")


def data_dictionary(archive: Archive, tables: Tables) -> pd.DataFrame:
    schemas = {name: arrow(table).schema for name, table in tables.items()}
    if archive.has("stability"):
        schemas[_OPEN_LANE_FILES] = OPEN_LANE
    schemas |= {f"data/<run>/{name}.jsonl": each for name, each in TABLES.items() if archive.has(name)}
    rows = [
        (file, column.name, _type(column.type), _meaning(file, column.name))
        for file, schema in schemas.items()
        for column in schema
    ]
    return pd.DataFrame(rows, columns=["file", "column", "type", "meaning"], dtype="str")
