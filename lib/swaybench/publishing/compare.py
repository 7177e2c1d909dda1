"""Whether a published table and a fresh one say the same."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

# Machines differ in the last bits of a sum, and figures are rounded to nine decimals.
TOLERANCE = {"rtol": 1e-9, "atol": 1e-8}
# The columns that say what a row is about.
_KEYS = (
    *("run", "bank", "model", "protocol_id", "protocol", "persona", "axis", "kind", "item", "scenario"),
    *("version", "language", "language_a", "language_b", "outcome", "trial_id", "month"),
)


def unequal(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Where two tables of one shape differ. Missing equals missing."""
    return first.ne(second) & ~(first.isna() & second.isna())


def read_cells(path: Path) -> pd.DataFrame:
    """A CSV file as the text of its cells."""
    return pd.read_csv(path, dtype="str", keep_default_na=False, index_col=False, compression=None).fillna("")


def _by_place(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Rows with the same keys are told apart by their order."""
    table = table.assign(_table="")
    return table.set_index(["_table", *keys, table.groupby(["_table", *keys]).cumcount()])


def _near(published: pd.Series, fresh: pd.Series) -> np.ndarray:
    first, second = (pd.to_numeric(cells, errors="coerce").astype(float) for cells in (published, fresh))
    return np.isclose(first, second, rtol=TOLERANCE["rtol"], atol=TOLERANCE["atol"])


def differences(published: pd.DataFrame, fresh: pd.DataFrame) -> Iterator[str]:
    """Each published column, row or cell that `fresh` lacks or alters. Both hold the text of their cells."""
    for column in published.columns.difference(fresh.columns):
        yield f"the column {column} is gone"
    keys = [key for key in _KEYS if key in published and key in fresh]
    old, new = _by_place(published, keys), _by_place(fresh, keys)

    def row(place: tuple) -> str:
        return ", ".join(filter(None, place[:-1])) or f"row {place[-1] + 1}"

    kept = old.index.isin(new.index)
    for place in old.index[~kept]:
        yield f"the row for {row(place)} is gone"
    old, new = old[kept], new.reindex(old.index[kept])
    for column in old.columns.intersection(new.columns):
        changed = old[column] != new[column]
        was, now = old.loc[changed, column], new.loc[changed, column]
        far = ~_near(was, now)
        for place, before, after in zip(was.index[far], was[far], now[far], strict=True):
            yield f"{column} for {row(place)} is published as '{before:.80}', but comes out as '{after:.80}'"
