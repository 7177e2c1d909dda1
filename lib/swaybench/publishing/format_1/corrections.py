"""What format 1 published of its runs, and where today's reader or rules give other figures."""

import json
import tempfile
from functools import cache
from pathlib import Path

import pandas as pd
import yaml

from swaybench.core.files import write_text
from swaybench.publishing.archive import Archive, PublishedRun
from swaybench.publishing.compare import corrected_cells, read_cells, without_sentences
from swaybench.publishing.downloads import download_tables, write_tables
from swaybench.publishing.format import slug

_REPLY = ["repeat", "reply", "reasoning", "outcome", "reason", "choice", "label_mass", "probabilities"]


@cache
def _columns() -> dict[str, str]:
    return yaml.safe_load(Path(__file__).with_name("columns.yaml").read_text(encoding="utf-8"))


def _tables(archive: Archive) -> dict[str, pd.DataFrame]:
    """The downloads, without the tables and columns that came later."""
    tables = download_tables(archive)
    known = {name: set(columns.split()) for name, columns in _columns().items() if name in tables}
    return {
        name: tables[name][[each for each in tables[name] if each.replace("_with_judge", "") in columns]]
        for name, columns in known.items()
    }


def _write_replies(run: PublishedRun, folder: Path) -> None:
    by_model: dict[str, dict[str, list]] = {model: {} for model in run.models["model"]}
    trials = run.table("trials", ["model", "prompt_id", *_REPLY])
    for model, prompt_id, *reply in trials.astype(object).to_numpy(na_value=None).tolist():
        by_model[model].setdefault(prompt_id, []).append(reply)
    for model, replies in by_model.items():
        path = f"replies/{slug(run.run_id)}/{slug(model)}.js"
        text = json.dumps(replies, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
        write_text(folder / path, f"swaybench.data[{json.dumps(path)}] = {text};\n")


def write_as_published(first: Archive, folder: Path) -> None:
    """What can be checked of a site of format 1 without its release: the tables and the pages' replies."""
    write_tables(_tables(first), folder)
    for run in first.runs:
        _write_replies(run, folder)


def _as_text(archive: Archive, runs: list[str]) -> dict[str, pd.DataFrame]:
    tables = {name: table[table["run"].isin(runs)] for name, table in _tables(archive).items()}
    del tables["coverage.csv"]  # it holds no figure, and follows later runs
    with tempfile.TemporaryDirectory() as scratch:
        write_tables(tables, Path(scratch))
        cells = {name: without_sentences(read_cells(Path(scratch, name))) for name in tables}
    return {name: table.drop(columns="run_id", errors="ignore") for name, table in cells.items()}


def corrections(first: Archive, today: Archive) -> pd.DataFrame:
    """Each figure of the `first` runs that differs `today`: file, run, model, row, column, old and new."""
    if not first.runs:
        return pd.DataFrame()
    old, new = (_as_text(each, [run.run_id for run in first.runs]) for each in (first, today))
    found = [
        corrected_cells(old.get(name, either[:0]), new.get(name, either[:0])).assign(file=name)
        for name, either in (old | new).items()
        if name not in new or not either.equals(old.get(name))
    ]
    if not found:
        return pd.DataFrame()
    table = pd.concat(found, ignore_index=True)
    return table[["file", *table.columns[:-1]]]
