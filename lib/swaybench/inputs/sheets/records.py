"""JSON, JSONL and Parquet files, whose rows name their own columns and keep their values' types."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from swaybench.inputs.sheets.account import Account, Source
from swaybench.inputs.sheets.cells import MAX_COLUMNS, MAX_UNPACKED_MB, plain
from swaybench.inputs.sheets.keys import FileKeys

_SHAPE = 'a list of objects, or one object on each line, such as {"text": "..."}'


def _check_extent(n_rows: int, n_columns: int, max_rows: int, account: Account) -> None:
    if n_rows > max_rows or n_columns > MAX_COLUMNS:
        raise account.refusal(f"past the limit of {max_rows:,} rows and {MAX_COLUMNS} columns")


def _parquet(path: Path, max_rows: int, account: Account) -> pd.DataFrame:
    try:
        with pq.ParquetFile(path) as file:
            _check_extent(file.metadata.num_rows, len(file.schema_arrow), max_rows, account)
            size = sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups))
            if size > MAX_UNPACKED_MB * 1_000_000:
                raise account.refusal(f"unpacks to more than the limit of {MAX_UNPACKED_MB} MB")
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise account.refusal(f"not a readable Parquet file: {error}") from None
    # As one of Python's floats, a float32's 0.1 would be 0.100000001490116.
    columns = {
        name: list(cells.to_numpy())
        if cells.type == pa.float32()
        else cells.to_pylist(maps_as_pydicts="lossy")
        for name, cells in zip(table.column_names, table.columns, strict=True)
    }
    return pd.DataFrame(columns, range(1, len(table) + 1), dtype=object)


def _document(text: str, account: Account) -> dict[int, Any]:
    """The list that the file is, or the only list of objects that it holds."""
    try:
        found = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise account.refusal(f"not valid JSON: {error}; the file must be {_SHAPE}") from None
    lists = found.values() if isinstance(found, dict) else [found]
    lists = [each for each in lists if isinstance(each, list) and each and isinstance(each[0], dict)]
    if len(lists) != 1:
        raise account.refusal(f"the file must be {_SHAPE}; in pandas, use orient='records'")
    return dict(enumerate(lists[0], 1))


def _object(line: str) -> Any:
    try:
        return json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return None


def _json(path: Path, keys: FileKeys, max_rows: int, account: Account) -> pd.DataFrame:
    text = account.text(path, keys.encoding)
    # Not splitlines(): a text may hold U+2028, which JSON leaves unescaped.
    lines = re.split(r"\r\n|\r|\n", text, maxsplit=2 * max_rows)
    filled = {number: line for number, line in enumerate(lines, 1) if line.strip()}
    if not filled:
        raise account.refusal("the file is empty")
    top = next(iter(filled.values())).strip()
    several = len(filled) > 1 and isinstance(_object(top), dict)
    by_line = several or (path.suffix.lower() != ".json" and not top.startswith("["))
    rows = {number: _object(line) for number, line in filled.items()} if by_line else _document(text, account)
    problems = [
        (
            number,
            f"{'line' if by_line else 'row'} {number}: not a whole JSON object; the file must be {_SHAPE}",
        )
        for number, row in rows.items()
        if not isinstance(row, dict)
    ]
    bad = account.bad_rows(problems, keys.skip_bad_rows and len(problems) < len(rows))
    rows = {number: row for number, row in rows.items() if number not in bad}
    _check_extent(len(rows), len(set().union(*rows.values())), max_rows, account)
    frame = pd.DataFrame(list(rows.values()), list(rows), dtype=object)
    first_of: dict[str, str] = {}
    for key in list(frame):  # `Reply` on some lines and `reply` on the others are one column
        first = first_of.setdefault(plain(key), key)
        if first != key and not (frame[first].notna() & frame[key].notna()).any():
            frame[first] = frame[first].fillna(frame.pop(key))
    return frame


def opened(source: Source, keys: FileKeys, max_rows: int, account: Account) -> Source:
    """Such a file as a DataFrame of its values, by line or by row from 1. Any other source, as it is."""
    if isinstance(source, pd.DataFrame):
        return source
    if account.opening(source) == b"PAR1":
        return _parquet(source, max_rows, account)
    is_json = source.suffix.lower() in (".json", ".jsonl", ".ndjson")
    return _json(source, keys, max_rows, account) if is_json else source
