"""A result table as the explorer shows it: what tells its rows apart, then its figures, then the rest."""

import pandas as pd

from swaybench.core.words import clipped
from swaybench.exploring.drill import KEYS, TASK_KEYS
from swaybench.show.blocks import shown

_IN_THE_MODELS_LABEL = ("answering", "simulated")
_NAMES = (*KEYS, *TASK_KEYS, "language_a", "language_b", "check", "part", "place", "column", "value")
_LENGTH = 40


def naming_columns(rows: pd.DataFrame) -> list[str]:
    """`model`, and each further column that tells more rows apart: names before words, and numbers last."""

    def distinct(columns: list[str]) -> int:
        return len(rows[columns].map(str).drop_duplicates())

    def turn(column: str) -> tuple[bool, bool, bool]:
        kind = rows[column].dtype.kind
        return kind == "f", kind in "iub", column not in _NAMES

    chosen = ["model"]
    for column in sorted(rows.columns.drop("model"), key=turn):
        if (told := distinct(chosen)) == len(rows):
            break
        if distinct([*chosen, column]) > told:
            chosen.append(column)
    return chosen


def row_labels(rows: pd.DataFrame) -> list[str]:
    """No two are the same: rows that are still alike are numbered."""
    columns, labels = naming_columns(rows), []
    for row in rows[columns].to_dict("records"):
        words = (
            clipped(value, 2 * _LENGTH) if isinstance(value, str) else f"{column} {shown(column, value)}"
            for column, value in row.items()
            if shown(column, value) != "–"
        )
        labels.append(" · ".join(filter(None, words)))
    names = pd.Series(labels, dtype="str")
    numbers = (names.groupby(names).cumcount() + 1).astype("str")
    return names.mask(names.duplicated(keep=False), names + " (" + numbers + ")").tolist()


def figures_first(rows: pd.DataFrame) -> list[str]:
    """The columns to show. A verdict counts as a figure, and one with nothing in it is left out."""
    names = naming_columns(rows)
    rest = [
        column for column in rows.dropna(axis=1, how="all") if column not in (*names, *_IN_THE_MODELS_LABEL)
    ]

    def turn(column: str) -> tuple[bool, bool, bool]:
        long = rows[column].map(str).str.len().max() > _LENGTH
        return column not in ("verdict", "result", "standing"), rows[column].dtype.kind not in "iufb", long

    return [*names, *sorted(rest, key=turn)]
