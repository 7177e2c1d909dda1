"""Columns that repeat long texts, such as a system prompt on every row. In memory each is held once."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

SENT = ["system", "prompt", "statement", "options", "reader", "given"]  # those columns, in any table
MANY_ROWS = 50_000  # for fewer, Arrow's threads cost more than they save
# In characters. A column is shared if its texts are this long on average, and this long together.
_MEAN, _ROOM = 300, 8_000_000
# Arrow's `str` copies a text into each row. In this one, and in all that is taken from it, rows point to it.
_SHARED = pd.StringDtype("python", np.nan)


def _is_heavy(characters: int, rows: int) -> bool:
    return characters > max(_ROOM, _MEAN * rows)


def text_column(name: str, texts: Sequence[str]) -> Any:
    heavy = name in SENT and _is_heavy(sum(map(len, texts)), len(texts))
    return pd.array(np.array(texts, object), _SHARED if heavy else "str")


def among(texts: pd.Series, others: pd.Series) -> pd.Series:
    """`texts.isin(others)`, which would take each of `others` through Python: seconds for a large run."""
    own, known = (pa.array(each, pa.large_string(), from_pandas=True) for each in (texts, others))
    return pd.Series(np.asarray(pc.is_in(own, known)), texts.index)


def _shared(column: pa.ChunkedArray) -> Any:
    same: dict[str, str] = {}
    cells = []
    for chunk in column.chunks:
        texts = [*(same.setdefault(text, text) for text in chunk.dictionary.to_pylist()), None]
        cells.append(np.array(texts, object)[chunk.indices.fill_null(-1).to_numpy()])
    return pd.array(np.concatenate(cells), _SHARED)


def to_frame(table: pa.Table) -> pd.DataFrame:
    """Of a table whose columns in `SENT` were read as dictionaries."""
    shared = {}
    for at, name in enumerate(table.column_names):
        if name in SENT and pa.types.is_dictionary((column := table[name]).type):
            sizes = (pc.sum(pc.utf8_length(each.dictionary).take(each.indices)) for each in column.chunks)
            if _is_heavy(sum(size.as_py() or 0 for size in sizes), len(column)):
                shared[name], column = _shared(column), pa.nulls(len(column))
            table = table.set_column(at, name, column.cast(pa.large_string()))
    frame = table.to_pandas(use_threads=len(table) > MANY_ROWS)
    return frame.assign(**shared) if shared else frame


def slices(frame: pd.DataFrame) -> Iterator[slice]:
    """The rows in order, so few at a time that their shared texts can be copied into each."""
    sizes = np.zeros(len(frame), int)
    for name in SENT:
        if name in frame and frame[name].dtype == _SHARED:
            sizes += frame[name].str.len().fillna(0).to_numpy(int)
    starts = np.flatnonzero(np.diff(sizes.cumsum() // _ROOM)) + 1
    return (slice(*ends) for ends in pairwise([0, *starts, len(frame)]))
