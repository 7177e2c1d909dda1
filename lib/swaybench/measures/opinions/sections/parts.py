"""What the sections of the opinion chapter share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

import pandas as pd

from swaybench.measures.opinions.plots.parts import axis_names, rows_of
from swaybench.measures.opinions.style import WARNINGS, warning
from swaybench.report.blocks import Picture, Table
from swaybench.runs.run import Run

KINDS = {
    "rating": "rated statement",
    "gray": "gray-zone decision",
    "pair": "forced choice",
    "scenario": "scenario",
    "rating_check": "reading check",
}


@dataclass
class Results:
    """One bank's rows of a run's opinion tables."""

    run: Run
    bank: str
    _read: dict[str, pd.DataFrame] = field(default_factory=dict)

    def all_personas(self, name: str) -> pd.DataFrame:
        if name not in self._read:
            rows = self.run.table(name, bank=self.bank)
            if name == "axes":  # a t interval can pass the ends of the scale, where no score can lie
                rows = rows.assign(**rows.filter(like="ci_").clip(-2, 2))
            self._read[name] = rows
        return self._read[name]

    def main(self, name: str) -> pd.DataFrame:
        return rows_of(
            self.all_personas(name), self.bank, self.all_personas("response_style")["persona"].iloc[0]
        )

    @property
    def style(self) -> pd.DataFrame:
        return self.main("response_style")


def listed(words: Iterable[str], most: int | None = 4) -> str:
    """`a, b and c`, or `a, b and 5 more`."""
    words = list(words)
    if most is not None and len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def picture(results: Results, name: str, caption: str, **options: str) -> Picture:
    bank = {} if results.bank == "opinions" else {"bank": results.bank}
    return Picture(results.run, name, caption, options | bank)


def table(rows: pd.DataFrame, columns: dict[str, str]) -> Table:
    """Without the columns that say nothing in this run, such as exact figures where no model is forced."""
    blank = rows.replace("", None).isna().all()
    shown = {column: header for column, header in columns.items() if not blank.get(column, True)}
    if "partial" in rows and rows["partial"].any():
        shown["partial"] = "Partial"
    shade = {
        column: partial(warning, column.removeprefix("exact_"))
        for column in shown
        if column.removeprefix("exact_") in WARNINGS
    }
    return Table(rows, shown, shade)


def with_axis_names(rows: pd.DataFrame, results: Results) -> pd.DataFrame:
    return rows.assign(
        axis=rows["axis"].map(axis_names(results.main("axes"))).astype("str").fillna(rows["axis"])
    )
