"""Excel workbooks as the rows of text that their owner sees."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any

from swaybench.core.errors import InputError
from swaybench.inputs.sheets.cells import MAX_UNPACKED_MB, as_text

MAX_CELLS = 20_000_000  # empty ones too: a small file can name very many
UNSAVED = "\x00formula:"  # before the address of a formula that has no saved value
HIDDEN = "\x00hidden"  # stands for the cells of a hidden row

Rows = Iterator[tuple[int, list[str]]]  # each with its number

# XML cannot hold these, so Excel writes them as _x001B_.
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|FFF[EF])_")
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row (?=[^<>]*hidden="(?:1|true)")[^<>]*?\br="(\d+)"')
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+):[A-Z]+(\d+)"')
# In a number format: quoted or escaped text, a currency, and what shows nothing (a colour, or padding).
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^]-]*)[^]]*\]|\[[A-Za-z][^]]*\]|[_*].')
_DIGITS = re.compile(r"([#?,]*[#?0][#?0,]*(?<!,))(?:\.(0*)([#?]*))?")


class ShownNumber(str):
    """A numeric cell's text, as against one that was typed."""


def _formatted(value: float, shape: str) -> str:
    """A number under Excel's format. One in fractions, powers or thousands, or with conditions, is plain."""
    sections = shape.split(";")
    own_sign = value < 0 and len(sections) > 1
    shape = sections[own_sign]
    bare = _LITERAL.sub(lambda found: " " * len(found[0]), shape)
    digits = _DIGITS.search(bare)
    if not digits or re.search(r"[#?0,/E\[]", bare[: digits.start()] + bare[digits.end() :]):
        return f"{value:.15g}"
    whole, fixed, optional = digits.groups("")
    with localcontext(rounding=ROUND_HALF_UP):
        size = abs(Decimal(f"{value:.15g}")) * (100 if "%" in bare else 1)
        units, _, decimals = f"{size:{',' * (',' in whole)}.{len(fixed + optional)}f}".partition(".")
    number = f"{units.zfill(whole.count('0'))}.{decimals.rstrip('0').ljust(len(fixed), '0')}".rstrip(".")
    before, after = (
        _LITERAL.sub(r"\1\2\3", part) for part in (shape[: digits.start()], shape[digits.end() :])
    )
    return "-" * (value < 0 and not own_sign) + f"{before}{number}{after}".strip()


def _as_shown(cell: Any, truths: tuple[str, str]) -> str:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value) if "_x" in value else value
    if isinstance(value, bool):
        return truths[value]
    if isinstance(value, int | float):
        return ShownNumber(_formatted(value, cell.number_format or ""))
    return as_text(value)


def _cells(path: Path, sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some programs declare a wrong extent
    cells = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        if (cells := cells + len(row) + 1) > MAX_CELLS or number > 2**20:
            raise InputError(f"{path}: past the limit of {MAX_CELLS:,} cells; copy the table to a new file")
        yield row


def _rows(path: Path, archive: zipfile.ZipFile, sheet: Any, load: Any, truths: tuple[str, str]) -> Rows:
    """Cells that are merged down a column each show the first one's value."""
    from openpyxl.utils.cell import coordinate_to_tuple

    # openpyxl tells of merged cells and hidden rows only if it holds every cell in memory.
    xml = archive.read(sheet._worksheet_path)
    hidden = set(map(int, _HIDDEN_ROW.findall(xml)))
    merged = {coordinate_to_tuple(first.decode()): int(last) for first, last in _MERGED.findall(xml)}
    written = _cells(path, load()[sheet.title]) if b"</f>" in xml or b":f>" in xml else repeat(())
    del xml
    # XlsxWriter stores 0 for every formula, and asks for them all to be calculated on opening.
    blanks = (None, 0) if b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml") else (None,)
    above: dict[int, tuple[int, str]] = {}  # by column: the last row of its merged cell, and the text
    for number, (row, sources) in enumerate(zip(_cells(path, sheet), written, strict=False), 1):
        shown = [_as_shown(cell, truths) for cell in row]
        for place, (cell, source) in enumerate(zip(row, sources, strict=False)):
            # A formula that gives empty text is saved with the type "str".
            if source.data_type == "f" and cell.value in blanks and cell.data_type == "n":
                shown[place] = UNSAVED + source.coordinate
        if merged and any(shown):
            above = {at: each for at, each in above.items() if each[0] >= number}
            above |= {
                at: (last, text) for at, text in enumerate(shown) if (last := merged.get((number, at + 1)))
            }
            shown += [""] * (max(above, default=0) + 1 - len(shown))
            shown = [above[at][1] if at in above else text for at, text in enumerate(shown)]
        yield number, [HIDDEN] if number in hidden and any(shown) else shown


@contextmanager
def worksheets(path: Path, truths: tuple[str, str]) -> Iterator[dict[str, Rows]]:
    """The visible worksheets by name. A formula gives the value that was last saved with it."""
    import openpyxl  # slow to import, and most sheets are text

    try:
        with zipfile.ZipFile(path) as archive, path.open("rb") as file, warnings.catch_warnings():
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MB * 1_000_000:
                raise InputError(f"{path}: unpacks to more than the limit of {MAX_UNPACKED_MB} MB")
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and drop-down lists
            load = partial(openpyxl.load_workbook, file, read_only=True, keep_links=False)
            yield {
                each.title: _rows(path, archive, each, load, truths)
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
