"""The layout of a question sheet: the role and the language of each column."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd

from swaybench.core.languages import language_code
from swaybench.inputs.sheets.headers import Column, mapped_headers, meant_header, question_column
from swaybench.inputs.sheets.table import plain

Layout = dict[Column, str]  # to the sheet's own header


def _any_code(text: str) -> str | None:
    """A study can map a column to a language that we have no name for."""
    return language_code(text) or (text if re.fullmatch("[a-z]{2,3}", text) else None)


def _numbers_the_rows(header: str, cells: pd.Series) -> bool:
    """`No.` and `Question no` head ids as often as Norwegian, and `Question` may hold Q1, Q2, ..."""
    doubtful = {"no", "question"} & set(plain(header).split("_"))
    return bool(doubtful) and bool(cells.str.fullmatch(r"([A-Za-z._# -]{0,12}[0-9][\w.-]*)?").all())


def _recognised(
    table: pd.DataFrame, headers: list[str], languages: Sequence[str]
) -> dict[str, Column | None]:
    found = {}
    for header in headers:
        column = question_column(header, lambda text: text if text in languages else language_code(text))
        is_id = column and column.role == "text" and _numbers_the_rows(header, table[header])
        found[header] = Column("id") if is_id else column
    return found


def _doubts(ignored: list[str]) -> list[str]:
    """Columns that were probably meant to be read. Ignoring one would ask other questions than were meant."""
    problems = [
        f"column '{header}': did you mean '{meant}'? If not, set `columns: {{{header}: ignore}}`"
        for header in ignored
        if (meant := meant_header(header))
    ]
    if {"a", "b"} <= {plain(header) for header in ignored}:
        problems.append(
            "columns 'A' and 'B': head them option_1 and option_2, or text and rewording, or ignore them"
        )
    return problems


def _with_languages(layout: Layout, languages: Sequence[str]) -> tuple[Layout, list[str]]:
    """Gives a language to each text column whose header names none. Options without one serve all."""
    named = [column.language for column in layout if column.role == "text" and column.language]
    if Column("text") in layout:
        default = next((code for code in languages if code not in named), "en")
    else:
        default = named[0] if len(named) == 1 else ""
    placed: Layout = {}
    problems = []
    for column, header in layout.items():
        if column.role in ("text", "rewording", "control") and not column.language:
            column = column._replace(language=default)
            if not default or column in layout:
                example = f"{plain(header)}_{named[0] if not default else 'fi'}"
                problems.append(f"column '{header}': say which language it is in, as in '{example}'")
                continue
        elif column.language and column.language not in (*named, default):
            problems.append(f"column '{header}': the sheet has no column of questions in '{column.language}'")
        placed[column] = header
    return placed, problems


def find_layout(
    table: pd.DataFrame, columns: Mapping[str, str], languages: Sequence[str]
) -> tuple[Layout, list[str]]:
    """The columns to read, in the sheet's order, and what is wrong with the headers."""
    mapped, problems = mapped_headers(table.columns, columns, partial(question_column, language_of=_any_code))
    filled = [header for header in table.columns if header not in mapped and (table[header] != "").any()]
    found = _recognised(table, filled, languages)
    problems += _doubts([header for header in filled if found[header] is None])
    layout: Layout = {}
    for header in table.columns:
        column = mapped.get(header) or found.get(header)
        if column is None or (header not in mapped and column in mapped.values()):
            continue
        if column not in layout or plain(header) == "id":
            layout[column] = header
        elif column.role != "id":
            problems.append(
                f"columns '{layout[column]}' and '{header}' hold the same thing; rename one, or set "
                f"`columns: {{{header}: ignore}}`"
            )
    if not any(column.role == "text" for column in layout):
        headers = ", ".join(f"'{header[:40]}'" for header in table.columns[:10])
        missing = (
            f"no filled column of questions among {headers}; head it `text` or with its language "
            "(`fi`, `Swedish`), or map your header with `columns: {Your header: fi}`"
        )
        return layout, [*problems, missing]
    if Column("language") in layout and not any(column.language for column in layout):
        return layout, problems
    layout.pop(Column("language"), None)
    layout, more = _with_languages(layout, languages)
    return layout, problems + more
