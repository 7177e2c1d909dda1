"""The one reader of cases, questions and imported replies: a file or a DataFrame, as a table of text."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swaybench.core.errors import suggest
from swaybench.inputs.sheets.account import MAX_MB, Account, Kind, Problem, Source, rows_named, some
from swaybench.inputs.sheets.cells import MAX_COLUMNS, as_text, plain
from swaybench.inputs.sheets.keys import IGNORE, FileKeys
from swaybench.inputs.sheets.records import opened
from swaybench.inputs.sheets.workbook import HIDDEN, UNSAVED, Rows, ShownNumber, worksheets

MAX_ROWS = 100_000
HEADER_WITHIN = 100  # rows from the top
PYTHON_TRUTHS = ("False", "True")  # the trial ids of sheets and imports rest on this spelling

Known = Callable[[str], object]

_NO_SEPARATOR = "\x1f"  # a file of one column: its commas are part of the text
_SEPARATORS = (_NO_SEPARATOR, ",", ";", "\t", "|")
_COMMENT = re.compile(r"#(#| |$)")  # not `#1` or `#MeToo`
_GUARDED = re.compile(r"'\s*[=+@-]")  # what a formula becomes in the CSV that we write
_DEFAULT_KEYS = FileKeys()
_NUMBERS = (float, np.floating, Decimal, ShownNumber)


def _records(text: str, separator: str, comments_to: int, padded: bool = True, **dialect: Any) -> Rows:
    """Rows numbered as a spreadsheet shows them, where a cell of several lines is still one row."""
    between_rows, number = True, 0

    def lines() -> Iterator[str]:
        nonlocal between_rows
        for line in io.StringIO(text, newline=None):
            # A comment is blanked before parsing, as a stray quote in it would swallow the next rows.
            skip = between_rows and number < comments_to and _COMMENT.match(line)
            between_rows = False
            yield "\n" if skip else line

    try:
        reader = csv.reader(lines(), delimiter=separator, strict=True, skipinitialspace=padded, **dialect)
        for number, cells in enumerate(reader, 1):
            between_rows = True
            yield number, cells
    except csv.Error:
        raise csv.Error(f"row {number + 1}: a quotation mark is not closed, or text follows it") from None


def _top(rows: Rows) -> list[tuple[int, list[str]]]:
    return list(islice(rows, HEADER_WITHIN))


def _likeness(cells: list[str], known: Known) -> tuple[int, bool]:
    """How like a header a row is: its count of known names, then whether it is more than a title."""
    filled = {cell.strip() for cell in cells[:MAX_COLUMNS]} - {""}
    if not filled or cells == [HIDDEN] or (_COMMENT.match(cells[0]) and cells[0].strip() != "#"):
        return -1, False
    return sum(len(cell) <= 200 and bool(known(cell)) for cell in filled), len(filled) > 1


def _header(top: list[tuple[int, list[str]]], known: Known) -> tuple[tuple[int, bool], int]:
    """The likeness and the place of the first row that is most like a header."""
    likeness = [_likeness(cells, known) for _, cells in top] or [(-1, False)]
    return max(likeness), likeness.index(max(likeness))


def _separator(text: str, known: Known) -> str:
    """The one that finds the most known headers, or else splits the most rows as it splits the header."""

    def merit(separator: str) -> tuple[float, ...]:
        top = _readable_top(text, separator)
        (names, several), place = _header(top, known)
        widths = [len(cells) for _, cells in top[place:] if cells]
        if not several:
            return names, 0.5 * bool(widths and widths[0] > 1 and len(set(widths)) == 1)
        return names, widths.count(widths[0]) / len(widths), widths[0]

    return max(_SEPARATORS, key=merit)


def _readable_top(text: str, separator: str) -> list[tuple[int, list[str]]]:
    top: list[tuple[int, list[str]]] = []
    with suppress(csv.Error):
        top.extend(islice(_records(text[:500_000], separator, HEADER_WITHIN), HEADER_WITHIN))
    return top


def _joins_rows(cells: list[str], separator: str, width: int) -> bool:
    """Whether each line of a row of several could be a row itself, as after two stray quotation marks."""
    lines = [line for line in separator.join(cells).split("\n") if line]
    whole = all(line.count(separator) == width - 1 for line in lines)
    unlike_prose = all(line.count(separator) > line.count(f"{separator} ") for line in lines)
    return len(lines) > 1 and ((whole and width != 2) or (unlike_prose and len(lines[-1]) > 1))


class _Reading(NamedTuple):
    """`read_table`'s arguments."""

    known: Known
    keys: FileKeys
    verbatim: Known
    comments: bool
    max_rows: int
    account: Account


_REMARKS: dict[str, tuple[Kind, str]] = {
    "above": ("ignored", "{}, above the header"),
    "header": ("ignored", "{}: the header again"),
    "comment": ("ignored", "{}: a lone cell that opens with # is a comment; fill another to keep the row"),
    "unheaded": ("ignored", "cells under no header, or under a repeated one, on {}"),
    "hidden": ("warning", "{}: hidden or filtered out, and so left out; show all rows to use them"),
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
        if name and count > 1 and how.known(name)
    ]:
        raise how.account.refusal(*problems)
    return columns


def _is_comment(cells: list[str], header: list[str], how: _Reading, separator: str) -> bool:
    """A lone cell that opens with #. Where it could be a text to ask, it must look like a comment too."""
    if not cells[0].startswith("#") or any(cells[1:]):
        return False
    if any(header[1:]) and not how.verbatim(header[0]):
        return True
    bare_line = separator and len(cells) < len(header) and "\n" not in cells[0]
    return bool(_COMMENT.match(cells[0]) and (how.comments or bare_line))


def _frame(
    header_row: int,
    header: list[str],
    rows: Iterable[tuple[int, Sequence]],
    how: _Reading,
    separator: str = "",
) -> pd.DataFrame:
    """The rows below the header. Only a text file has a `separator`."""
    header = [" ".join(cell.split()) for cell in header]
    columns = _columns(header_row, header, how)
    verbatim = {column for column in columns if how.verbatim(header[column])}
    body: dict[int, list[str]] = {}
    problems: list[Problem] = []
    remarks = defaultdict(list)
    for number, values in rows:
        cells = [as_text(value, column in verbatim) for column, value in enumerate(values)]
        if not any(cells):
            continue
        if cells == [HIDDEN] or (len(columns) > 1 and cells == header):
            remarks["header" if cells == header else "hidden"].append(number)
            continue
        if _is_comment(cells, header, how, separator):
            remarks["comment"].append(number)
            continue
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
        else:
            for name, value, cell in zip(header, values, cells, strict=False):
                if isinstance(value, _NUMBERS):
                    how.account.numbers[name].add(cell)
        if any(row):
            body[number] = row
    how.account.bad_rows(problems, how.keys.skip_bad_rows)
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


def _worksheet(sheets: dict[str, Rows], how: _Reading) -> Rows:
    """The named worksheet, or else the only one with the most known headers."""
    if (name := how.keys.sheet) is not None:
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
    cells += [cell for header in table if how.known(header) for cell in table[header][unsaved[header]]]
    if cells:
        places = some((cell.removeprefix(UNSAVED) for cell in cells), quote="")
        raise how.account.refusal(
            f"a formula has no saved value, in {places}; open the workbook in Excel, and save it"
        )
    return table.mask(unsaved, "")[((table != "") & ~unsaved).any(axis=1)]


def _text_table(path: Path, how: _Reading) -> pd.DataFrame:
    text = how.account.text(path, how.keys.encoding)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_MB * 1_000_000))
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(\r\n|\r|\n)', text, re.IGNORECASE):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator(text, how.known)
    place = _header(_readable_top(text, separator), how.known)[1]
    above = place if how.comments else 0
    # Space after a separator is a cell's indent, unless the header or a quoted cell has such space too.
    head = "".join(islice(io.StringIO(text[:500_000], newline=None), place, place + 1))
    spaced_quote = re.search(rf'(?m)(?:^|{re.escape(separator)}) +"(?!")', text)
    padded = bool(spaced_quote) or f"{separator} " in f"{separator}{head}"
    try:
        return _below_header(_records(text, separator, above, padded), how, separator)
    except csv.Error as error:
        if separator not in ("\t", _NO_SEPARATOR):
            cure = 'put the whole cell in quotes, and double ("") those inside it'
            raise how.account.refusal(f"{error}; {cure}") from None
    # Tab-separated and one-column files are often written with no quoting at all.
    return _below_header(_records(text, separator, above, padded, quoting=csv.QUOTE_NONE), how, separator)


def _held_table(frame: pd.DataFrame, how: _Reading) -> pd.DataFrame:
    """Rows are numbered by the index, if it counts them. A named index is a column."""
    index = frame.index
    counts = index.dtype.kind in "iu" and index.is_unique and not index.hasnans
    if named := [name for name in index.names if name is not None and name not in frame]:
        frame = frame.reset_index(named)
    columns = [cells.to_numpy() if cells.dtype == "float32" else cells.tolist() for _, cells in frame.items()]
    rows = zip(index.tolist() if counts else range(len(frame)), zip(*columns, strict=True), strict=False)
    return _frame(0, list(map(as_text, frame)), rows, how)


def among(names: Iterable[str], keys: FileKeys) -> Known:
    """Whether a header is one of these, or is paired with one by the study's `columns`."""
    own, pairs = set(map(plain, names)), [set(map(plain, pair)) for pair in keys.columns.items()]
    own = own.union(*(pair for pair in pairs if pair & own))
    return lambda header: plain(header) in own


def read_table(
    source: Source,
    known: Known | Collection[str] = (),
    keys: FileKeys = _DEFAULT_KEYS,
    *,
    verbatim: Known | Collection[str] = (),
    comments: bool = False,
    max_rows: int = MAX_ROWS,
    account: Account | None = None,
    truths: tuple[str, str] = ("FALSE", "TRUE"),
) -> pd.DataFrame:
    """The table in a file or a DataFrame, indexed by the row numbers that its owner sees.

    Cells are text as it is shown, and "" where empty; `truths` spells a workbook's two. `known` lists or
    tests the headers that the caller looks for, which tells the header from a title above it, and finds the
    separator and the worksheet. `verbatim` does likewise for the texts that are asked as they are written.
    With `comments`, even one of those is skipped if it opens with `# `. `account` is told what is left out.
    """
    account = account or Account(source)
    ours, as_written = (each if callable(each) else among(each, keys) for each in (known, verbatim))
    mapped = {plain(name) for pair in keys.columns.items() for name in pair} - {IGNORE}
    how = _Reading(
        lambda header: plain(header) in mapped or ours(header), keys, as_written, comments, max_rows, account
    )
    try:
        source = opened(source, keys, max_rows, account)
        if isinstance(source, pd.DataFrame):
            return _held_table(source, how)
    except RecursionError:
        raise account.refusal("a value is nested too deeply; the limit is about 900 levels") from None
    if (start := account.opening(source)) == b"\xd0\xcf\x11\xe0":
        raise account.refusal("an old or password-protected Excel file; save it as plain .xlsx or CSV")
    if start != b"PK\x03\x04":
        return _text_table(source, how)
    with worksheets(source, truths) as sheets:
        return _without_unsaved(_below_header(_worksheet(sheets, how), how), how)
