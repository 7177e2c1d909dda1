"""A table as people save it (CSV, TSV, XLSX or Excel's .txt) or hold it in pandas, as text."""

import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from swaybench.core.errors import InputError, suggest
from swaybench.core.files import check_size, read_text, replacing
from swaybench.core.tables import inert
from swaybench.inputs.sheets.account import Account, Kind, Problem, Source, rows_named, some
from swaybench.inputs.sheets.cells import Rows, frame_rows
from swaybench.inputs.sheets.workbook import MAX_CELL_LENGTH, UNSAVED, worksheets, write_workbook

MAX_ROWS = 100_000
MAX_COLUMNS = 500
MAX_MB = 200
HEADER_WITHIN = 100  # rows from the top
PYTHON_TRUTHS = ("False", "True")  # the trial ids of sheets and imports rest on this spelling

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


def _records(path: Path, text: str, separator: str, comments_to: int, quoted: bool = True) -> Rows:
    """Rows numbered as a spreadsheet shows them, where a cell of several lines is still one row."""
    between_rows, number = True, 0

    def lines() -> Iterator[str]:
        nonlocal between_rows
        for line in io.StringIO(text, newline=None):
            # A comment is blanked before parsing, as a stray quote in it would swallow the next rows.
            skip = between_rows and number < comments_to and _COMMENT.match(line)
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
        top = _readable_top(path, text, separator)
        (names, several), place = _header(top, known)
        widths = [len(cells) for _, cells in top[place:] if cells]
        if not several:
            return names, 0.5 * bool(widths and widths[0] > 1 and len(set(widths)) == 1)
        return names, widths.count(widths[0]) / len(widths), widths[0]

    return max(_SEPARATORS, key=merit)


def _readable_top(path: Path, text: str, separator: str) -> list[tuple[int, list[str]]]:
    top: list[tuple[int, list[str]]] = []
    with suppress(_Quoting):
        top.extend(islice(_records(path, text[:500_000], separator, HEADER_WITHIN), HEADER_WITHIN))
    return top


def _joins_rows(cells: list[str], separator: str, width: int) -> bool:
    """Whether each line of a row of several could be a row itself, as after two stray quotation marks."""
    lines = [line for line in separator.join(cells).split("\n") if line]
    whole = all(line.count(separator) == width - 1 for line in lines)
    unlike_prose = all(line.count(separator) > line.count(f"{separator} ") for line in lines)
    return len(lines) > 1 and ((whole and width != 2) or (unlike_prose and len(lines[-1]) > 1))


class _Reading(NamedTuple):
    """`read_table`'s arguments."""

    known: Known | None
    comments: bool
    max_rows: int
    account: Account
    skip_bad_rows: bool

    def wanted(self, header: str) -> bool:
        return self.known is None or bool(self.known(header))


_REMARKS: dict[str, tuple[Kind, str]] = {
    "above": ("ignored", "{}, above the header"),
    "header": ("ignored", "{}: the header again"),
    "comment": (
        "ignored",
        "{}: a lone cell that opens with # is a comment; fill another cell to keep the row",
    ),
    "unheaded": ("ignored", "cells under no header, or under a repeated one, on {}"),
    "hash": ("changed", "{}: a row that opens with # and has other cells is data, and is no longer skipped"),
    "joined": (
        "warning",
        "{}: a quoted cell spans lines that look like rows of their own; if they are, remove the stray "
        "quotation marks",
    ),
}


def _columns(number: int, header: list[str], how: _Reading) -> list[int]:
    """The places of the columns that have a header; of two with the same, the first."""
    columns = sorted({name: column for column, name in reversed(list(enumerate(header))) if name}.values())
    if len(columns) > MAX_COLUMNS:
        raise how.account.refusal(f"past the limit of {MAX_COLUMNS} columns")
    if problems := [
        f"row {number}: {count} columns are headed '{name}'; give each its own header"
        for name, count in Counter(header).items()
        if name and count > 1 and how.wanted(name)
    ]:
        raise how.account.refusal(*problems)
    return columns


def _frame(
    header_row: int, header: list[str], rows: Rows, how: _Reading, separator: str = ""
) -> pd.DataFrame:
    """The rows below the header. Only a text file has a `separator`."""
    header = [" ".join(cell.split()) for cell in header]
    columns = _columns(header_row, header, how)
    body: dict[int, list[str]] = {}
    problems: list[Problem] = []
    remarks = defaultdict(list)
    for number, cells in rows:
        cells = [cell.strip() for cell in cells]
        if not any(cells):
            continue
        if len(columns) > 1 and cells == header:
            remarks["header"].append(number)
            continue
        if cells[0].startswith("#"):
            comment = how.comments and _COMMENT.match(cells[0])
            if not any(cells[1:]) and (comment or len(columns) > 1):
                remarks["comment"].append(number)
                continue
            if comment and cells[0] != "#":
                remarks["hash"].append(number)
        if len(body) == how.max_rows:
            raise how.account.refusal(f"past the limit of {how.max_rows:,} rows; split the sheet")
        row = [cells[column] if column < len(cells) else "" for column in columns]
        if separator and any(cells[len(header) :]):
            cure = "put quotes around a cell that holds the separator"
            problems.append((number, f"row {number}: {len(cells)} cells under {len(header)} headers; {cure}"))
            continue
        if len(cells) > len(row) and len(cells) - cells.count("") > len(row) - row.count(""):
            remarks["unheaded"].append(number)
        if separator:
            row = [cell[1:] if cell[:1] == "'" and _GUARDED.match(cell) else cell for cell in row]
            if "\n" in "".join(cells) and _joins_rows(cells, separator, len(header)):
                remarks["joined"].append(number)
        if any(row):
            body[number] = row
    how.account.bad_rows(problems, how.skip_bad_rows)
    for remark, numbers in remarks.items():
        _remark(how.account, remark, numbers)
    index = pd.Index(list(body), name="row", dtype="int64")
    return pd.DataFrame(list(body.values()), index, [header[column] for column in columns], dtype="str")


def _remark(account: Account, remark: str, rows: list[int]) -> None:
    kind, text = _REMARKS[remark]
    account.note(kind, text.format(rows_named(rows)))


def _below_header(rows: Rows, how: _Reading, separator: str = "") -> pd.DataFrame:
    top = _top(rows)
    (names, _), place = _header(top, how.known)
    if names < 0:
        raise how.account.refusal("the sheet is empty")
    if above := [number for number, cells in top[:place] if any(cells)]:
        _remark(how.account, "above", above)
    return _frame(*top[place], chain(top[place + 1 :], rows), how, separator)


def _worksheet(sheets: dict[str, Rows], name: str | None, how: _Reading) -> Rows:
    """The named worksheet, or else the only one with the most known headers."""
    if name is not None:
        named = [title for title in sheets if title.casefold() == name.casefold()]
        if not named:
            raise how.account.refusal(f"no worksheet is named '{name}'; {suggest(name, list(sheets))}")
        return sheets[named[0]]
    tops = {title: _top(rows) for title, rows in sheets.items()}
    likeness = {title: _header(top, how.known)[0] for title, top in tops.items()}
    best = [title for title in tops if likeness[title] == max(likeness.values())]
    if len(best) > 1 and likeness[best[0]][0] > 0:
        raise how.account.refusal(
            f"the worksheets {', '.join(best)} could each be meant; name one as `sheet:`"
        )
    if others := [title for title in tops if title != best[0] and likeness[title][0] >= 0]:
        how.account.note("assumed", f"the worksheet is '{best[0]}', and not {some(others)}", "sheet")
    return chain(tops[best[0]], sheets[best[0]]) if best else iter(())


def _without_unsaved(table: pd.DataFrame, how: _Reading) -> pd.DataFrame:
    """A formula with no saved value would read as an empty cell. That matters in a column that is read."""
    unsaved = table.apply(lambda cells: cells.str.startswith(UNSAVED)).astype(bool)
    cells = [header for header in table if header.startswith(UNSAVED)]
    cells += [cell for header in table if how.wanted(header) for cell in table[header][unsaved[header]]]
    if cells:
        places = some((cell.removeprefix(UNSAVED) for cell in cells), quote="")
        raise how.account.refusal(
            f"a formula has no saved value, in {places}; open the workbook in Excel, and save it"
        )
    return table.mask(unsaved, "")[((table != "") & ~unsaved).any(axis=1)]


def _text_table(path: Path, how: _Reading) -> pd.DataFrame:
    text = read_text(path, MAX_MB).rstrip("\x1a")
    if text.startswith("```") and text.rstrip().endswith("```"):  # copied from a chat, with its fence
        text = text.rstrip().removesuffix("```")
        text = text[text.find("\n") :]
    csv.field_size_limit(max(csv.field_size_limit(), MAX_MB * 1_000_000))
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(\r\n|\r|\n)', text, re.IGNORECASE):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator(path, text, how.known)
    above = _header(_readable_top(path, text, separator), how.known)[1] if how.comments else 0
    try:
        return _below_header(_records(path, text, separator, above), how, separator)
    except _Quoting:
        if separator not in ("\t", _NO_SEPARATOR):
            raise
    # Tab-separated and one-column files are often written with no quoting at all.
    return _below_header(_records(path, text, separator, above, quoted=False), how, separator)


def read_table(
    source: Source | str,
    known: Known | Collection[str] | None = None,
    *,
    sheet: str | None = None,
    comments: bool = False,
    max_rows: int = MAX_ROWS,
    account: Account | None = None,
    skip_bad_rows: bool = False,
    truths: tuple[str, str] = ("FALSE", "TRUE"),
) -> pd.DataFrame:
    """The table in a file or a DataFrame, indexed by the row numbers that its owner sees.

    Cells are text as it is shown, without surrounding space, and "" where empty; `truths` spells a workbook's
    two. `known` lists or tests the headers that the caller looks for, which tells the header from a title
    above it, and finds the separator and the worksheet. A row whose only cell opens with `#` is skipped (in a
    sheet of one column, only with `comments`, and if it opens with `# `). `account` is told of all such.
    """
    if known is not None and not callable(known):
        names = {plain(name) for name in known}
        known = lambda header: plain(header) in names  # noqa: E731
    how = _Reading(known, comments, max_rows, account or Account(source), skip_bad_rows)
    if isinstance(source, pd.DataFrame):
        if len(source) > max_rows or source.shape[1] > MAX_COLUMNS:
            raise how.account.refusal(f"past the limit of {max_rows:,} rows and {MAX_COLUMNS} columns")
        return _frame(0, *frame_rows(source), how)
    path = Path(source)
    check_size(path, MAX_MB)
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path}: an old or password-protected Excel file; save it as plain .xlsx or CSV")
    if start != b"PK\x03\x04":
        return _text_table(path, how)
    with worksheets(path, max_rows, HEADER_WITHIN, truths) as sheets:
        return _without_unsaved(_below_header(_worksheet(sheets, sheet, how), how), how)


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
