"""JSON, JSONL and Parquet files, whose rows name their own columns and keep their values' types."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from swaybench.inputs.sheets.account import Account, Source
from swaybench.inputs.sheets.cells import MAX_COLUMNS, MAX_UNPACKED_MB
from swaybench.inputs.sheets.keys import FileKeys

_SHAPE = 'a list of objects, or one object on each line, such as {"text": "..."}'


def _parquet(path: Path, max_rows: int, account: Account) -> dict[int, Any]:
    try:
        with pq.ParquetFile(path) as file:
            size = sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups))
            if file.metadata.num_rows > max_rows or size > MAX_UNPACKED_MB * 1_000_000:
                raise account.refusal(
                    f"past the limit of {max_rows:,} rows, or {MAX_UNPACKED_MB} MB unpacked"
                )
            return dict(enumerate(file.read().to_pylist(maps_as_pydicts="lossy"), 1))
    except (pa.ArrowException, OSError) as error:
        raise account.refusal(f"not a readable Parquet file: {error}") from None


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


def _json(path: Path, keys: FileKeys, max_rows: int, account: Account) -> dict[int, Any]:
    text = account.text(path, keys.encoding)
    # Not splitlines(): a text may hold U+2028, which JSON leaves unescaped.
    lines = re.split(r"\r\n|\r|\n", text, maxsplit=2 * max_rows)
    filled = {number: line for number, line in enumerate(lines, 1) if line.strip()}
    if not filled:
        raise account.refusal("the file is empty")
    first = next(iter(filled.values())).strip()
    several = len(filled) > 1 and isinstance(_object(first), dict)
    by_line = several or (path.suffix.lower() != ".json" and not first.startswith("["))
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
    return {number: row for number, row in rows.items() if number not in bad}


def opened(source: Source, keys: FileKeys, max_rows: int, account: Account) -> Source:
    """Such a file as a DataFrame of its values, by line or by row from 1. Any other source, as it is."""
    if isinstance(source, pd.DataFrame):
        return source
    if account.opening(source) == b"PAR1":
        rows = _parquet(source, max_rows, account)
    elif source.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        rows = _json(source, keys, max_rows, account)
    else:
        return source
    if len(rows) > max_rows or len(set().union(*rows.values())) > MAX_COLUMNS:
        raise account.refusal(f"past the limit of {max_rows:,} rows and {MAX_COLUMNS} columns")
    return pd.DataFrame(list(rows.values()), list(rows), dtype=object)
