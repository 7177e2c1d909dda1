"""One subject's cells in one suite, as arrays that the statistics take."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from swaybench.analysis.cells import FIELD, questions
from swaybench.analysis.fields import is_joint
from swaybench.stats.counts import Mask, Tally
from swaybench.stats.paired import Counts, Floats

LOST = "(no answer)"  # a lost reply, where it is named among the answers
# Past this, items that have options of their own are lined up by the options' places.
_MOST_SHARED = 12


class Grid:
    """`grid["role"]` is a column of its cells, and `tally` counts some of them by item and answer."""

    def __init__(self, columns: "_Columns", rows: Counts) -> None:
        self._columns, self._rows = columns, rows
        self._taken: dict[str, np.ndarray] = {}
        self.item, self.items = pd.factorize(self["item"], sort=True)
        self.who = {name: columns[name][rows[0]] for name in FIELD}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._taken:
            self._taken[name] = self._columns[name][self._rows]
        return self._taken[name]

    def first(self, name: str, rows: Mask) -> Any:
        return self[name][rows.argmax()]

    def by_item(self, name: str, rows: Mask) -> np.ndarray:
        """Each item's value in these cells, and a zero where it has none."""
        values = np.zeros(len(self.items), self[name].dtype)
        values[self.item[rows]] = self[name][rows]
        return values

    def split(self, name: str, rows: Mask) -> dict[str, Mask]:
        """These cells by each value of a column, in the design's order."""
        return {value: rows & (self[name] == value) for value in pd.unique(self[name][rows])}

    @cached_property
    def n_changes(self) -> int:
        return len(set(self["version"][self["role"] == "change"]))

    @cached_property
    def by_place(self) -> Counts:
        """Each cell's answer as its place in the item's first order, from 1. A lost reply is 0."""
        places = np.where(np.isnan(self["place"]), self["n_options"], self["place"]) + 1
        if not self["n_options"].any():  # it may be anything: the right answer first, and then the others
            codes = pd.Series(pd.factorize(self["said"], sort=True)[0] + 1)
            places = (
                codes.mask(self["said"] == self["expected"], 0).groupby(self.item).rank("dense").to_numpy()
            )
        return np.where(pd.isna(self["value"]), 0, places).astype(int)

    @cached_property
    def by_value(self) -> Counts:
        """The same, with one place for one answer in every item, where the items share their answers."""
        codes, values = pd.factorize(self["said"], sort=True)
        return codes + 1 if len(values) <= max(_MOST_SHARED, self["n_options"].max()) else self.by_place

    def tally(self, rows: Mask, places: Counts | None = None) -> Tally:
        places = self.by_value if places is None else places
        shape = len(self.items), max(3, places.max() + 1)
        at = self.item[rows] * shape[1] + places[rows]
        n, probability = (
            np.bincount(at, np.nan_to_num(self[name][rows]), shape[0] * shape[1]).reshape(shape)
            for name in ("n", "probability")
        )
        return Tally(n.astype(np.int64), probability)

    def means(self, rows: Mask, values: Floats, by: str = "") -> Floats:
        """By item, the mean of a value of its cells, over the replies or a forced model's probabilities."""
        held = self[by] if by else np.where(np.isnan(self["probability"]), self["n"], self["probability"])
        rows = rows & ~np.isnan(values)
        total, n = (
            np.bincount(self.item[rows], each[rows], len(self.items)) for each in (held * values, held)
        )
        return total / np.where(n > 0, n, np.nan)

    def numbers(self, rows: Mask) -> Floats:
        """Items x replies: each reply's `score`."""
        at = np.repeat(np.flatnonzero(rows), self["n"][rows])
        order = pd.Series(at).groupby(self.item[at]).cumcount().to_numpy()
        table = np.full((len(self.items), order.max(initial=0) + 1), np.nan)
        table[self.item[at], order] = self["score"][at]
        return table

    def answers(self, places: Counts) -> np.ndarray:
        """The answer in each place of each item, as `tally` lays them out."""
        names = np.full((len(self.items), max(3, places.max() + 1)), None)
        names[self.item, places] = self["said"]
        names[:, 0] = LOST
        return names


class _Columns(dict[str, np.ndarray]):
    """A table's columns as arrays, each made when it is first used. Equal texts are one object."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._table = table

    def __missing__(self, name: str) -> np.ndarray:
        column = self._table[name]
        if column.dtype == "str":
            codes, texts = pd.factorize(column)
            self[name] = np.append(texts.to_numpy(object), [None])[codes]
        else:
            self[name] = column.to_numpy()
        return self[name]


def grids(cells: pd.DataFrame) -> Iterator[Grid]:
    table = questions(cells[~is_joint(cells)])
    columns = _Columns(table)
    for rows in table.groupby(FIELD, sort=False).indices.values():
        yield Grid(columns, rows)
