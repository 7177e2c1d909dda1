"""Tables on disk: Parquet, which keeps every value as it is, and CSV, which a spreadsheet opens safely."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from swaybench.core.errors import InputError
from swaybench.core.files import replacing
from swaybench.core.texts import SENT, slices

MAX_CELL_LENGTH = 32_767  # Excel's own limit
LONG_TEXT = 1000  # characters. A run's CSV file holds a longer text of a prompt only once

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FORMULA = r"^(\s*[=+@-]|[\t\r])"
_NUMBER = r"^[+-]?\d+([.,]\d+)?$"


def _is_text(column: pa.Array) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def _inert(text: pa.Array) -> pa.Array:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    starts = pc.unique(pc.utf8_slice_codeunits(text, 0, 1))
    if not len(text) or not pc.any(pc.match_substring_regex(starts, r"[\s=+@-]")).as_py():
        return text
    marked = pc.replace_substring_regex(text, _FORMULA, r"'\1", max_replacements=1)
    return pc.if_else(pc.match_substring_regex(text, _NUMBER), text, marked)


def _for_csv(table: pa.Table) -> pa.Table:
    columns = []
    for column in table.columns:
        if pa.types.is_nested(column.type):
            column = pa.array(
                [json.dumps(cell, ensure_ascii=False) for cell in column.to_pylist()], pa.string()
            )
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        columns.append(_inert(column) if _is_text(column) else column)
    return pa.table(columns, names=_inert(pa.array(table.column_names, pa.string())).to_pylist())


def arrow(frame: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(frame, preserve_index=False)


@contextmanager
def _csv_file(path: Path) -> Iterator[BinaryIO]:
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # without it, Excel takes the file for the local code page
        yield file


def write_csv(frame: pd.DataFrame, path: Path, separator: str = ",") -> None:
    with _csv_file(path) as file:
        pyarrow.csv.write_csv(_for_csv(arrow(frame)), file, pyarrow.csv.WriteOptions(delimiter=separator))


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    """Every cell is typed as text, so `=1+1` is no formula and `007` no number."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment

    book = Workbook()
    sheet, wrapped = book.active, Alignment(wrap_text=True, vertical="top")
    for column, (header, cells) in enumerate(frame.items(), 1):
        texts = [str(header), *cells]
        if (longest := max(map(len, texts))) > MAX_CELL_LENGTH:
            raise InputError(f"{path}: a cell is past Excel's {MAX_CELL_LENGTH:,} characters; write CSV")
        for row, text in enumerate(texts, 1):
            cell = sheet.cell(row, column, _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
            cell.data_type, cell.number_format, cell.alignment = "s", "@", wrapped
        sheet.column_dimensions[cell.column_letter].width = min(longest + 3, 60)
    sheet.freeze_panes = "A2"
    with replacing(path) as scratch:
        book.save(scratch)


def write_table(frame: pd.DataFrame, path: Path | str) -> None:
    """A sheet for a person to edit, which is read back as it was written."""
    path, text = Path(path), frame.astype("str").fillna("")
    if path.suffix.lower() == ".xlsx":
        _write_workbook(text, path)
    elif path.suffix.lower() in (".csv", ".tsv", ".txt"):
        write_csv(text, path, "," if path.suffix.lower() == ".csv" else "\t")
    else:
        raise InputError(f"{path}: the name must end in .csv, .tsv, .txt or .xlsx")


def _said_once(table: pa.Table, said: dict[tuple[str, bytes], str]) -> pa.Table:
    """In place of a long text that an earlier row has, that row's `prompt_id`, which `said` remembers."""
    for at, name in enumerate(names := table.column_names):
        if name not in SENT or "prompt_id" not in names or not _is_text(table[name]):
            continue
        if (pc.max(pc.utf8_length(table[name])).as_py() or 0) <= LONG_TEXT:
            continue
        cells, key = table[name].to_pylist(), cache(lambda text: sha256(text.encode()).digest())
        for row, (text, prompt_id) in enumerate(zip(cells, table["prompt_id"].to_pylist(), strict=True)):
            if text and len(text) > LONG_TEXT:
                cells[row] = said.get((name, key(text)), text)
                said.setdefault((name, key(text)), f"[as for prompt_id {prompt_id}]")
        table = table.set_column(at, name, pa.array(cells, pa.large_string()))
    return table


def write_parts(stem: Path, schema: pa.Schema, parts: Iterable[pa.Table]) -> None:
    """One table as `stem`.parquet and `stem`.csv, a part at a time, so that it need not fit in memory."""
    said: dict[tuple[str, bytes], str] = {}
    with (
        replacing(stem.with_suffix(".parquet")) as parquet_path,
        pq.ParquetWriter(parquet_path, schema, compression="zstd") as parquet,
        _csv_file(stem.with_suffix(".csv")) as csv,
    ):
        header = True
        for part in parts:
            parquet.write_table(part)
            pyarrow.csv.write_csv(
                _for_csv(_said_once(part, said)), csv, pyarrow.csv.WriteOptions(include_header=header)
            )
            header = False
        if header:
            pyarrow.csv.write_csv(_for_csv(schema.empty_table()), csv)


def in_parts(frame: pd.DataFrame) -> tuple[pa.Schema, Iterable[pa.Table]]:
    """A table's schema and its parts, each made when it is wanted."""
    if len(rows := list(slices(frame))) == 1:
        return (table := arrow(frame)).schema, [table]
    schema = pa.Schema.from_pandas(frame, preserve_index=False)
    return schema, (pa.Table.from_pandas(frame.iloc[each], schema, False) for each in rows)


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    schema, parts = in_parts(frame)
    with pq.ParquetWriter(path, schema, compression="zstd") as parquet:
        for part in parts:
            parquet.write_table(part)
