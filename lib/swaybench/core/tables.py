"""Tables on disk: Parquet, which keeps every value as it is, and CSV, which a spreadsheet opens safely."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from swaybench.core.errors import InputError
from swaybench.core.files import replacing

MAX_CELL_LENGTH = 32_767  # Excel's own limit

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FORMULA = r"^(\s*[=+@-]|[\t\r])"
_NUMBER = r"^[+-]?\d+([.,]\d+)?$"


def _inert(text: pa.Array) -> pa.Array:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    if not pc.any(pc.match_substring_regex(text, _FORMULA)).as_py():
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
        is_text = pa.types.is_string(column.type) or pa.types.is_large_string(column.type)
        columns.append(_inert(column) if is_text else column)
    return pa.table(columns, names=_inert(pa.array(table.column_names, pa.string())).to_pylist())


def arrow(frame: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(frame, preserve_index=False)


@contextmanager
def _csv_writer(path: Path, schema: pa.Schema, separator: str = ",") -> Iterator[pyarrow.csv.CSVWriter]:
    options = pyarrow.csv.WriteOptions(delimiter=separator)
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # without it, Excel takes the file for the local code page
        with pyarrow.csv.CSVWriter(file, _for_csv(schema.empty_table()).schema, write_options=options) as csv:
            yield csv


def write_csv(frame: pd.DataFrame, path: Path, separator: str = ",") -> None:
    table = arrow(frame)
    with _csv_writer(path, table.schema, separator) as csv:
        csv.write_table(_for_csv(table))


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


def write_parts(stem: Path, schema: pa.Schema, parts: Iterable[pa.Table]) -> None:
    """One table as `stem`.parquet and `stem`.csv, a part at a time, so that it need not fit in memory."""
    with (
        replacing(stem.with_suffix(".parquet")) as parquet_path,
        pq.ParquetWriter(parquet_path, schema, compression="zstd") as parquet,
        _csv_writer(stem.with_suffix(".csv"), schema) as csv,
    ):
        for part in parts:
            parquet.write_table(part)
            csv.write_table(_for_csv(part))
