"""Tables on disk: Parquet, which keeps every value as it is, and CSV, which a spreadsheet opens safely."""

import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from swaybench.core.files import replacing

_FORMULA = r"^(\s*[=+@-]|[\t\r])"
_NUMBER = r"^[+-]?\d+([.,]\d+)?$"


def _inert(text: pa.Array) -> pa.Array:
    if not pc.any(pc.match_substring_regex(text, _FORMULA)).as_py():
        return text
    marked = pc.replace_substring_regex(text, _FORMULA, r"'\1", max_replacements=1)
    return pc.if_else(pc.match_substring_regex(text, _NUMBER), text, marked)


def inert(text: pd.Series) -> pd.Series:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    return pd.Series(_inert(pa.array(text, pa.large_string())), dtype="str").set_axis(text.index)


def _for_csv(table: pa.Table) -> pa.Table:
    columns = []
    for column in table.columns:
        if pa.types.is_nested(column.type):
            column = pa.array(
                [json.dumps(cell, ensure_ascii=False) for cell in column.to_pylist()], pa.string()
            )
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
        columns.append(_inert(column) if is_text else column)
    return pa.table(columns, names=_inert(pa.array(table.column_names, pa.string())).to_pylist())


def arrow(frame: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(frame, preserve_index=False)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    with replacing(path) as scratch:
        pyarrow.csv.write_csv(_for_csv(arrow(frame)), scratch)


def write_parts(stem: Path, schema: pa.Schema, parts: Iterable[pa.Table]) -> None:
    """One table as `stem`.parquet and `stem`.csv, a part at a time, so that it need not fit in memory."""
    with (
        replacing(stem.with_suffix(".parquet")) as parquet_path,
        replacing(stem.with_suffix(".csv")) as csv_path,
        pq.ParquetWriter(parquet_path, schema, compression="zstd") as parquet,
        pyarrow.csv.CSVWriter(str(csv_path), _for_csv(schema.empty_table()).schema) as csv,
    ):
        for part in parts:
            parquet.write_table(part)
            csv.write_table(_for_csv(part))
