"""Where a site's tables differ from those that its data gives today."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from swaybench.core.tables import write_csv
from swaybench.publishing.format import Unsound
from swaybench.show.labels import telling_apart

CHANGES = ["file", "run", "model", "row", "column", "old", "new"]
_ALWAYS_KEYS = ("run", "model", "bank")
_WORDS = r"\w+([,;|] ?\w+)*"  # a verdict, or a list of flags


def unequal(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Where two tables of one shape differ. Missing equals missing."""
    return first.ne(second) & ~(first.isna() & second.isna())


def read_cells(path: Path) -> pd.DataFrame:
    """A CSV file as the text of its cells."""
    try:
        cells = pd.read_csv(path, dtype="str", keep_default_na=False, index_col=False, compression=None)
    except ValueError:
        raise Unsound(f"{path.name} is not a CSV table") from None
    return cells.fillna("")


def _numbers(cells: np.ndarray | pd.Series) -> np.ndarray:
    return pd.to_numeric(pd.Series(cells), errors="coerce").to_numpy(float)


def _changed_cells(old: pd.DataFrame, new: pd.DataFrame, texts: list[str]) -> Iterator[tuple[str, ...]]:
    """Rows with the same keys are matched by their order. One that a table lacks is blank there."""
    both = pd.concat([old.assign(_table="old"), new.assign(_table="new")])
    _, *keys = telling_apart(both, ["_table", *(key for key in _ALWAYS_KEYS if key in old)], texts)
    blank = (table.assign(_table="") for table in (old, new))
    old, new = (
        each.set_index(["_table", *keys, each.groupby(["_table", *keys]).cumcount()]) for each in blank
    )
    old, new = old.assign(_row="there").align(new.assign(_row="there"), axis=0, fill_value="")
    was, now = old.to_numpy(object), new.to_numpy(object)
    rows, columns = np.nonzero(was != now)
    before, after = was[rows, columns], now[rows, columns]
    # Machines differ in the last bits of a sum, and figures are rounded to nine decimals.
    far = ~np.isclose(_numbers(before), _numbers(after), rtol=1e-9, atol=1e-8)
    names = old.columns.str.replace(r"^_row$", "the row", regex=True)
    for place, *cell in zip(old.index[rows[far]], names[columns[far]], before[far], after[far], strict=True):
        about = dict(zip(keys, place[1:-1], strict=True))
        yield about.pop("run", ""), about.pop("model", ""), ", ".join(filter(None, about.values())), *cell


def changes(site: Path, fresh: Mapping[str, pd.DataFrame], ignoring: tuple[str, ...] = ()) -> pd.DataFrame:
    """Each cell that differs, in the tables and columns that both have. `fresh` is by path."""
    found = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in (name for name in fresh if (site / name).is_file()):
            write_csv(fresh[name], written := Path(scratch, "table.csv"))
            old, new = read_cells(site / name), read_cells(written)
            shared = [column for column in new if column in old and column not in ignoring]
            texts = fresh[name].set_axis(new.columns, axis=1)[shared].select_dtypes(["str", "object"])
            if not old[shared].equals(new[shared]):
                found += [(name, *cell) for cell in _changed_cells(old[shared], new[shared], list(texts))]
    return pd.DataFrame(found, columns=CHANGES, dtype="str")


def figures(cells: pd.DataFrame) -> pd.DataFrame:
    """The changes of a number or a verdict. Any release may word a sentence otherwise."""
    sides = [cells["old"], cells["new"]]
    number = np.all([(side == "") | ~np.isnan(_numbers(side)) for side in sides], axis=0)
    return cells[number | np.all([side.str.fullmatch(_WORDS) for side in sides], axis=0)]
