"""Excel workbooks as rows of text."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any

from swaybench.core.errors import InputError
from swaybench.inputs.sheets.cells import Rows, as_text

MAX_UNPACKED_MB = 300
MAX_CELLS = 20_000_000  # empty ones too: a small file can name very many
MAX_CELL_LENGTH = 32_767  # Excel's own limit

UNSAVED = "\x00formula:"  # before the address of a formula that has no saved value

# XML cannot hold these, so Excel writes them as _x001B_.
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|FFF[EF])_")
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _as_shown(cell: Any, truths: tuple[str, str]) -> str:
    """A cell as a person reads it: 7, 007 and 50%, not 7.0, 7 and 0.5."""
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value) if "_x" in value else value
    if isinstance(value, bool):
        return truths[value]
    if not isinstance(value, int | float):
        return as_text(value)
    shape = cell.number_format or ""
    if shape.endswith("%"):
        return f"{100 * value:.12g}%"
    return f"{value:.15g}".zfill(len(shape) if set(shape) == {"0"} else 0)


def _cells(path: Path, sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some programs declare a wrong extent
    cells = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        if (cells := cells + len(row) + 1) > MAX_CELLS or number > 2**20:
            raise InputError(f"{path}: past the limit of {MAX_CELLS:,} cells; copy the table to a new file")
        yield row


def _rows(path: Path, values: Any, formulas: Any, blanks: tuple[Any, ...], truths: tuple[str, str]) -> Rows:
    """`formulas` is the same worksheet with its formulas, if it has any. `blanks` stand for no value."""
    written = _cells(path, formulas) if formulas else repeat(())
    for number, (row, sources) in enumerate(zip(_cells(path, values), written, strict=False), 1):
        shown = [_as_shown(cell, truths) for cell in row]
        for place, (cell, source) in enumerate(zip(row, sources, strict=False)):
            # A formula that gives empty text is saved with the type "str".
            if source.data_type == "f" and cell.value in blanks and cell.data_type == "n":
                shown[place] = UNSAVED + source.coordinate
        yield number, shown


def _count(archive: zipfile.ZipFile, name: str, *marks: bytes) -> int:
    """About how often the marks occur in a part's bytes: parsing them takes far longer."""
    with archive.open(name) as part:
        return sum(block.count(mark) for block in iter(lambda: part.read(2**20), b"") for mark in marks)


def _survey(path: Path, max_rows: int, margin: int) -> tuple[Any, ...]:
    """Refuses a workbook that is too large. Returns what stands for no value in its formulas, if any."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MB * 1_000_000:
            raise InputError(f"{path}: unpacks to more than the limit of {MAX_UNPACKED_MB} MB")
        sheets = [name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")]
        if any(_count(archive, name, b"</c></row>") > max_rows + margin for name in sheets):
            raise InputError(f"{path}: a worksheet is past the limit of {max_rows:,} rows; split it")
        if not any(_count(archive, name, b"</f>", b":f>") for name in sheets):
            return ()
        # XlsxWriter stores 0 for every formula, and asks for them all to be calculated on opening.
        return (None, 0) if _count(archive, "xl/workbook.xml", b'fullCalcOnLoad="1"') else (None,)


@contextmanager
def worksheets(path: Path, max_rows: int, margin: int, truths: tuple[str, str]) -> Iterator[dict[str, Rows]]:
    """The visible worksheets by name. A formula gives the value that was last saved with it.

    `margin` is the number of rows that a title and a header may add to `max_rows`.
    """
    import openpyxl  # slow to import, and most sheets are text

    try:
        blanks = _survey(path, max_rows, margin)
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and drop-down lists
            load = partial(openpyxl.load_workbook, file, read_only=True, keep_links=False)
            formulas = {each.title: each for each in load().worksheets} if blanks else {}
            yield {
                each.title: _rows(path, each, formulas.get(each.title), blanks, truths)
                for each in load(data_only=True).worksheets
                if each.sheet_state == "visible"
            }
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        LookupError,
        SyntaxError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"{path}: not a readable workbook; save it again as .xlsx or CSV") from error


def write_workbook(rows: Iterable[Sequence[str]], path: Path) -> None:
    """Every cell is typed as text, so `=1+1` is no formula and `007` no number."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment

    book = Workbook()
    sheet = book.active
    wrapped = Alignment(wrap_text=True, vertical="top")
    widths: dict[str, int] = {}
    for number, row in enumerate(rows, 1):
        for column, text in enumerate(row, 1):
            cell = sheet.cell(number, column, _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
            cell.data_type, cell.number_format, cell.alignment = "s", "@", wrapped
            widths[cell.column_letter] = max(widths.get(cell.column_letter, 0), len(text))
    for letter, width in widths.items():
        sheet.column_dimensions[letter].width = min(width + 3, 60)
    sheet.freeze_panes = "A2"
    book.save(path)
