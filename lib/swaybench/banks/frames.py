"""A caller's own frame of replies, checked."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from swaybench.core.errors import InputError

MAX_OPTIONS = 1_000
MAX_CELLS = 10_000_000  # items x options


def check_size(n_items: int, n_options: int) -> None:
    if n_options > MAX_OPTIONS or n_items * n_options > MAX_CELLS:
        raise InputError(
            f"{n_items:,} items x {n_options:,} different choices is past the limit "
            f"({MAX_OPTIONS:,} choices, {MAX_CELLS:,} in all); "
            "`choice` should hold the option picked, not the reply's text"
        )


def checked_replies(replies: object, name: str, columns: Sequence[str]) -> pd.DataFrame:
    """A caller's frame as text, so that 1, 1.0 and "1" are one label. Only `choice` may be missing."""
    if not isinstance(replies, pd.DataFrame):
        raise InputError(f"{name} must be a DataFrame with the columns {', '.join(columns)}")
    headers = list(map(str, replies.columns))
    for column in columns:
        if headers.count(column) != 1:
            fault = "more than one" if column in headers else "no"
            raise InputError(
                f"{name} has {fault} column '{column}'; it needs {', '.join(columns)} "
                f"and has {', '.join(headers[:20]) or 'none'}"
            )
    if replies.empty:
        raise InputError(f"{name} has no rows")
    clean = pd.DataFrame({column: _labels(replies[column], f"{name}['{column}']") for column in columns})
    for column in columns:
        if column != "choice" and len(blank := replies.index[clean[column].isna()]):
            raise InputError(f"{name} has no {column} in row {blank[0]}; only `choice` may be missing")
    return clean


def _labels(cells: pd.Series, where: str) -> pd.Series:
    try:
        codes, distinct = pd.factorize(cells)
    except (TypeError, NotImplementedError):
        raise InputError(f"{where} holds lists or mappings; give one label in each cell") from None
    whole = (
        int(each) if isinstance(each, float) and each.is_integer() else each for each in distinct.tolist()
    )
    texts = np.array([*(str(each).strip() or None for each in whole), None], dtype=object)
    return pd.Series(texts[codes], dtype="str")
