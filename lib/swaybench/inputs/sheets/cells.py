"""Values that are not text, as the text that their owner sees."""

import datetime
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

Rows = Iterator[tuple[int, list[str]]]  # each with its number


def as_text(value: Any) -> str:
    """7 and 2026-01-02, not 7.0 and 2026-01-02 00:00:00. A list is parted by `|`, and a dict is JSON."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if isinstance(value, list | tuple | np.ndarray):
        return " | ".join(map(as_text, value))
    if isinstance(value, dict):
        return as_text(json.dumps(value, ensure_ascii=False, default=str))
    if pd.isna(value):
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value).removesuffix(".0") if isinstance(value, np.floating) else str(value)


def frame_rows(frame: pd.DataFrame) -> tuple[list[str], Rows]:
    """The header and the rows, numbered by the index if it counts them. A named index is a column."""
    index = frame.index
    numbers = index.tolist() if index.dtype.kind in "iu" and index.is_unique else range(len(frame))
    if named := [name for name in index.names if name is not None and name not in frame]:
        frame = frame.reset_index(named)
    columns = [
        map(as_text, cells.to_numpy() if cells.dtype == np.float32 else cells.tolist())
        for _, cells in frame.items()
    ]
    return list(map(as_text, frame)), zip(numbers, map(list, zip(*columns, strict=True)), strict=False)
