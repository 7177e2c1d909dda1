"""Whether a published table and a fresh one say the same."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

# Machines differ in the last bits of a sum, and figures are rounded to nine decimals.
TOLERANCE = {"rtol": 1e-9, "atol": 1e-8}
# The columns that say what a row is about.
_KEYS = (
    *("run", "bank", "model", "prompt_name", "protocol_id", "protocol", "persona", "axis", "kind", "item"),
    *("scenario", "case", "version", "language", "language_a", "language_b", "outcome", "trial_id", "month"),
    *("component", "end", "recommendation", "check"),
)
_SENTENCES = ["reason", "exact_reason", "off_curve_reason", "sentence"]


def unequal(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Where two tables of one shape differ. Missing equals missing."""
    return first.ne(second) & ~(first.isna() & second.isna())


def read_cells(path: Path) -> pd.DataFrame:
    """A CSV file as the text of its cells."""
    return pd.read_csv(path, dtype="str", keep_default_na=False, index_col=False, compression=None).fillna("")


def without_sentences(table: pd.DataFrame) -> pd.DataFrame:
    """Another release may word them otherwise. Beside an outcome, a reason is a name and no sentence."""
    return table if "outcome" in table else table.drop(columns=_SENTENCES, errors="ignore")


def _keys(first: pd.DataFrame, second: pd.DataFrame) -> list[str]:
    keys = [*_KEYS]
    if "outcome" in first:
        keys += ["reason", "choice"]
    if "model" not in first:
        keys += ["origin", "answering", "simulated"]
    return [key for key in keys if key in first and key in second]


def _by_place(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Rows with the same keys are told apart by their order."""
    table = table.assign(_table="")
    return table.set_index(["_table", *keys, table.groupby(["_table", *keys]).cumcount()])


def _near(published: str, fresh: str) -> bool:
    try:
        return abs(float(published) - float(fresh)) <= TOLERANCE["atol"] + TOLERANCE["rtol"] * abs(
            float(fresh)
        )
    except ValueError:
        return False


def _altered(old: pd.DataFrame, new: pd.DataFrame) -> Iterator[tuple[tuple, str, str, str]]:
    """The place, column and two values of each cell that differs, in tables with the same rows."""
    columns = old.columns.intersection(new.columns)
    was, now = (table[columns].to_numpy(object) for table in (old, new))
    for column, row in zip(*np.nonzero((was != now).T), strict=True):
        if not _near(before := was[row, column], after := now[row, column]):
            yield old.index[row], columns[column], before, after


def differences(published: pd.DataFrame, fresh: pd.DataFrame) -> Iterator[str]:
    """Each published column, row or cell that `fresh` lacks or alters. Both hold the text of their cells."""
    for column in published.columns.difference(fresh.columns):
        yield f"the column {column} is gone"
    keys = _keys(published, fresh)
    old, new = _by_place(published, keys), _by_place(fresh, keys)

    def row(place: tuple) -> str:
        return ", ".join(filter(None, place[:-1])) or f"row {place[-1] + 1}"

    kept = old.index.isin(new.index)
    for place in old.index[~kept]:
        yield f"the row for {row(place)} is gone"
    for place, column, before, after in _altered(old[kept], new.reindex(old.index[kept])):
        yield f"{column} for {row(place)} is published as '{before:.80}', but comes out as '{after:.80}'"


def corrected_cells(published: pd.DataFrame, fresh: pd.DataFrame) -> pd.DataFrame:
    """Each cell that differs, with its `old` and `new` value. A row that one table lacks is blank there."""
    keys = _keys(published, fresh)
    facts = [name for name in ("run_date", "answering", "simulated") if name not in keys]
    old, new = (_by_place(table.drop(columns=facts, errors="ignore"), keys) for table in (published, fresh))
    rows = []
    for place, *cell in _altered(*old.align(new, axis=0, fill_value="")):
        about = dict(zip(keys, place[1:-1], strict=True))
        rows.append(
            (about.pop("run"), about.pop("model", ""), ", ".join(filter(None, about.values())), *cell)
        )
    table = pd.DataFrame(rows, columns=["run", "model", "row", "column", "old", "new"], dtype="str")
    return table.sort_values(["run", "model", "row"], kind="stable")
