"""A table as people save it (CSV, TSV, XLSX or Excel's .txt), read and written as text."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from swaybench.core.errors import InputError, problem_list, suggest
from swaybench.core.files import check_size, read_text, replacing
from swaybench.core.tables import inert
from swaybench.inputs.sheets.workbook import MAX_CELL_LENGTH, Rows, worksheets, write_workbook

MAX_ROWS = 100_000
MAX_COLUMNS = 500
MAX_MB = 200
HEADER_WITHIN = 100  # rows from the top

Known = Callable[[str], object]

_NO_SEPARATOR = "\x1f"  # a file of one column: its commas are part of the text
_SEPARATORS = (_NO_SEPARATOR, ",", ";", "\t", "|")
_COMMENT = re.compile(r"#(#| |$)")  # not `#1` or `#MeToo`
_UNSEEN = re.compile("[\x00\u200b\ufeff]")
_GUARDED = re.compile(r"'\s*[=+@-]")  # what `inert` makes of a formula


def plain(header: str) -> str:
    """A header without its letter case and punctuation: `Option A:` is `option_a`."""
    return "_".join(re.findall(r"[^\W_]+", header.casefold())) or header.strip()


def tidy_cell(cell: str) -> str:
    """A name or a question without the unseen differences that copying and saving bring."""
    return _UNSEEN.sub("", unicodedata.normalize("NFC", cell).replace("\xa0", " ")).strip()


def _records(path: Path, text: str, separator: str, comments: bool, quoted: bool = True) -> Rows:
    """Rows numbered as a spreadsheet shows them, where a cell of several lines is still one row."""
    between_rows, number = True, 0

    def lines() -> Iterator[str]:
        nonlocal between_rows
        for line in io.StringIO(text, newline=None):
            # A comment is blanked before parsing, as a stray quote in it would swallow the next rows.
            skip = between_rows and comments and _COMMENT.match(line)
            between_rows = False
            yield "\n" if skip else line

    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    try:
        reader = csv.reader(lines(), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
        for number, cells in enumerate(reader, 1):
            between_rows = True
            yield number, cells
    except csv.Error:
        raise _Quoting(
            f"{path}: row {number + 1}: a quotation mark is not closed, or text follows it; put the whole "
            'cell in quotes, and double ("") those inside it'
        ) from None


class _Quoting(InputError):
    pass


def _top(rows: Rows) -> list[tuple[int, list[str]]]:
    return list(islice(rows, HEADER_WITHIN))


def _likeness(cells: list[str], known: Known | None) -> tuple[int, bool]:
    """How like a header a row is: its count of known names, then whether it is more than a title."""
    filled = {cell.strip() for cell in cells[:MAX_COLUMNS]} - {""}
    if not filled or (_COMMENT.match(cells[0]) and cells[0].strip() != "#"):
        return -1, False
    return sum(len(cell) <= 200 and bool(known(cell)) for cell in filled) if known else 0, len(filled) > 1


def _header(top: list[tuple[int, list[str]]], known: Known | None) -> tuple[tuple[int, bool], int]:
    """The likeness and the place of the first row that is most like a header."""
    likeness = [_likeness(cells, known) for _, cells in top] or [(-1, False)]
    return max(likeness), likeness.index(max(likeness))


def _separator(path: Path, text: str, known: Known | None) -> str:
    """The one that finds the most known headers, or else splits the most rows as it splits the header."""

    def merit(separator: str) -> tuple[float, ...]:
        top: list[tuple[int, list[str]]] = []
        with suppress(_Quoting):
            top.extend(islice(_records(path, text, separator, comments=True), HEADER_WITHIN))
        (names, several), place = _header(top, known)
        widths = [len(cells) for _, cells in top[place:] if cells]
        if not several:
            return names, 0.5 * bool(widths and widths[0] > 1 and len(set(widths)) == 1)
        return names, widths.count(widths[0]) / len(widths), widths[0]

    text = text[:500_000]
    return max(_SEPARATORS, key=merit)


def _frame(
    path: Path, rows: Rows, known: Known | None, comments: bool, limit: int, text: bool
) -> pd.DataFrame:
    top = _top(rows)
    (names, _), place = _header(top, known)
    if names < 0:
        raise InputError(f"{path}: the sheet is empty")
    header = [" ".join(cell.split()) for cell in top[place][1]]
    kept = {name: column for column, name in reversed(list(enumerate(header))) if name}
    columns = sorted(kept.values())
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"{path}: past the limit of {MAX_COLUMNS} columns")
    problems = [
        f"row {top[place][0]}: {count} columns are headed '{name}'; give each its own header"
        for name, count in Counter(header).items()
        if name and count > 1 and (known is None or known(name))
    ]
    numbers: list[int] = []
    body: list[list[str]] = []
    for number, cells in chain(top[place + 1 :], rows):
        cells = [cell.strip() for cell in cells]
        if not any(cells) or (len(columns) > 1 and cells == header):
            continue
        if cells[0].startswith("#"):
            alone = len(columns) > 1 and not any(cells[1:])
            if alone or (comments and _COMMENT.match(cells[0]) and (cells[0] != "#" or not any(cells[1:]))):
                continue
        if text and any(cells[len(header) :]):
            problems.append(
                f"row {number}: {len(cells)} cells under {len(header)} headers; put quotes around a cell "
                "that holds the separator"
            )
        if len(body) == limit:
            raise InputError(f"{path}: past the limit of {limit:,} rows; split the sheet")
        row = [cells[column] if column < len(cells) else "" for column in columns]
        if text:
            row = [cell[1:] if cell[:1] == "'" and _GUARDED.match(cell) else cell for cell in row]
        if any(row):
            numbers.append(number)
            body.append(row)
    if problems:
        raise problem_list(path, problems)
    index = pd.Index(numbers, name="row", dtype="int64")
    return pd.DataFrame(body, index=index, columns=[header[column] for column in columns], dtype="str")


def _worksheet(path: Path, sheets: dict[str, Rows], known: Known | None, name: str | None) -> Rows:
    """The named worksheet, or else the only one with the most known headers."""
    if name is not None:
        named = [title for title in sheets if title.casefold() == name.casefold()]
        if not named:
            raise InputError(f"{path}: no worksheet is named '{name}'; {suggest(name, list(sheets))}")
        return sheets[named[0]]
    tops = {title: _top(rows) for title, rows in sheets.items()}
    likeness = {title: _header(top, known)[0] for title, top in tops.items()}
    best = [title for title in tops if likeness[title] == max(likeness.values())]
    if len(best) > 1 and likeness[best[0]][0] > 0:
        raise InputError(
            f"{path}: the worksheets {', '.join(best)} could each be meant; name one as `sheet:`"
        )
    return chain(tops[best[0]], sheets[best[0]]) if best else iter(())


def read_table(
    path: Path | str,
    known: Known | Collection[str] | None = None,
    *,
    sheet: str | None = None,
    comments: bool = False,
    max_rows: int = MAX_ROWS,
) -> pd.DataFrame:
    """The table in a file, indexed by the row numbers that a spreadsheet shows.

    Cells are text without surrounding space, and "" where empty. `known` lists or tests the headers that
    the caller looks for, which tells the header from a title above it, and finds the separator and the
    worksheet. Empty rows and lone cells that start with `#` are skipped; with `comments`, so is any row
    that starts with `# `.
    """
    path = Path(path)
    if known is not None and not callable(known):
        names = {plain(name) for name in known}
        known = lambda header: plain(header) in names  # noqa: E731
    check_size(path, MAX_MB)
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path}: an old or password-protected Excel file; save it as plain .xlsx or CSV")
    if start == b"PK\x03\x04":
        with worksheets(path, max_rows, HEADER_WITHIN) as sheets:
            return _frame(path, _worksheet(path, sheets, known, sheet), known, comments, max_rows, text=False)

    text = read_text(path, MAX_MB).rstrip("\x1a")
    if text.startswith("```") and text.rstrip().endswith("```"):  # copied from a chat, with its fence
        text = text.rstrip().removesuffix("```")
        text = text[text.find("\n") :]
    csv.field_size_limit(max(csv.field_size_limit(), MAX_MB * 1_000_000))
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(\r\n|\r|\n)', text, re.IGNORECASE):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator(path, text, known)
    try:
        return _frame(path, _records(path, text, separator, comments), known, comments, max_rows, text=True)
    except _Quoting:
        if separator not in ("\t", _NO_SEPARATOR):
            raise
    # Tab-separated and one-column files are often written with no quoting at all.
    rows = _records(path, text, separator, comments, quoted=False)
    return _frame(path, rows, known, comments, max_rows, text=True)


def write_table(frame: pd.DataFrame, path: Path | str) -> None:
    """A CSV, TSV or XLSX file that opens in Excel with no live formula, and that `read_table` reads back."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".txt", ".xlsx"):
        raise InputError(f"{path}: the name must end in .csv, .tsv, .txt or .xlsx")
    text = frame.astype("str").fillna("")
    header = frame.columns.to_series().astype("str")
    if suffix != ".xlsx":
        text, header = text.apply(inert) if len(text) else text, inert(header)
    rows = [header.tolist(), *text.to_numpy().tolist()]
    with replacing(path) as scratch:
        if suffix == ".xlsx":
            if any(len(cell) > MAX_CELL_LENGTH for row in rows for cell in row):
                raise InputError(f"{path}: a cell is past Excel's {MAX_CELL_LENGTH:,} characters; write CSV")
            write_workbook(rows, scratch)
            return
        # The byte-order mark tells Excel that the file is UTF-8.
        with scratch.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter="," if suffix == ".csv" else "\t", quoting=csv.QUOTE_ALL).writerows(
                rows
            )
