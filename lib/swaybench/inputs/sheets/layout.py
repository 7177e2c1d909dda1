"""The layout of a question sheet: the role and the language of each column."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

import pandas as pd

from swaybench.core.languages import code_of, language_code, language_name
from swaybench.inputs.sheets.account import Account
from swaybench.inputs.sheets.cells import plain
from swaybench.inputs.sheets.headers import (
    KEYING,
    ROLES,
    Column,
    instrument_column,
    mapped_headers,
    meant_header,
    question_column,
)
from swaybench.inputs.sheets.keying import is_sign

Layout = dict[Column, str]  # to the sheet's own header

_AN_ID = r"([A-Za-z._# -]{0,12}[0-9][\w.-]*)?"


def _any_code(text: str) -> str | None:
    """A study can map a column to a language that we have no name for."""
    with suppress(ValueError):
        return code_of(text)
    return None


def _mapped(table: pd.DataFrame, columns: Mapping[str, str]) -> tuple[dict[str, Column | None], list[str]]:
    """Several headers that the study maps to `options`, `rewording` or `context` are taken in its order."""
    meaning = partial(question_column, language_of=_any_code, mapped=True)
    mapped, problems = mapped_headers(table.columns, columns, meaning, ROLES)
    for column, n in Counter(mapped.values()).items():
        if column and n > 1 and column.role in ("options", "rewording", "context"):
            headers = [header for header, each in mapped.items() if each == column]
            mapped |= {header: column._replace(number=at) for at, header in enumerate(headers, -n)}
    return mapped, problems


def _numbers_the_rows(header: str, cells: pd.Series) -> bool:
    """`No.` and `Question no` head ids as often as Norwegian, and `Question` may hold Q1, Q2, ..."""
    doubtful = {"no", "question"} & set(plain(header).split("_"))
    return bool(doubtful) and bool(cells.str.fullmatch(_AN_ID).all())


def _recognised(
    table: pd.DataFrame, headers: list[str], languages: Sequence[str]
) -> dict[str, Column | None]:
    found = {}
    for header in headers:
        column = question_column(header, lambda text: text if text in languages else language_code(text))
        is_id = column and column.role == "text" and _numbers_the_rows(header, table[header])
        found[header] = Column("id") if is_id else column
    return found


def _as_instrument(
    table: pd.DataFrame, found: dict[str, Column | None], taken: set[Column], scaled: bool
) -> None:
    """Finds among the headers what a published instrument would hold, where no column of ours does."""
    for header, column in sorted(found.items(), key=lambda each: plain(each[0]) == "context"):
        cells = table[header][table[header] != ""]
        if column == Column("id") and plain(header) == "key" and cells.duplicated().any():
            column = found[header] = None
        meant = (
            Column("polarity")
            if plain(header) == "key" and all(map(is_sign, cells))
            else instrument_column(header)
        )
        if meant is None or column not in (None, Column("id")) or (meant.role in KEYING and not scaled):
            continue
        rivals = {"polarity", "reversed"} if meant.role in ("polarity", "reversed") else {meant.role}
        others = taken | {each for each in found.values() if each}
        if not any(each.role in rivals for each in (taken if meant.number else others)):
            is_prose = meant.role != "text" or not cells.str.fullmatch(_AN_ID).all()
            found[header] = meant if is_prose else column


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


def _with_languages(layout: Layout, languages: Sequence[str], account: Account) -> tuple[Layout, list[str]]:
    """Gives a language to each text whose header names none. Options or context without one serve all."""
    named = [column.language for column in layout if column.role == "text" and column.language]
    if Column("text") in layout:
        default = next((code for code in languages if code not in named), "en")
        account.note("assumed", f"'{layout[Column('text')]}' is in {language_name(default)}", "languages")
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


def _contradictions(table: pd.DataFrame, layout: Layout) -> list[str]:
    """A column that names each row's language is at odds with questions that are headed with another."""
    texts = {column.language or "en": header for column, header in layout.items() if column.role == "text"}
    header = layout[Column("language")]
    others = {code for cell in table[header].unique() if (code := language_code(cell))} - texts.keys()
    if len(texts) > 1 or not others:
        return []
    ((code, text),) = texts.items()
    return [
        f"column '{text}' is taken for {code}, but '{header}' gives {', '.join(sorted(others))}; set "
        f"`columns: {{{text}: text}}` to go by the rows, or `columns: {{{header}: ignore}}`"
    ]


def _warn_of_languages(table: pd.DataFrame, layout: Layout, account: Account) -> None:
    asked = {column.language for column in layout}
    for header in table.columns.difference(list(layout.values())):
        codes = {language_code(cell) for cell in table[header].head(200).unique() if cell.lower() != "no"}
        if None not in codes and codes - asked:
            account.note(
                "warning",
                f"'{header}' seems to name each row's language, and is ignored; map it to `language`",
                "columns",
            )


def roles_of(layout: Layout) -> dict[str, str]:
    """Each header's part, in words."""
    roles, counts = {}, Counter[tuple[str, str]]()
    for column, header in sorted(layout.items(), key=lambda each: each[0].number):
        counts[column[:2]] += 1
        role = f"{column.role.removesuffix('s')} {counts[column[:2]]}" if column.number else column.role
        several = len({each.language for each in layout} - {""}) > 1
        roles[header] = role + f" in {language_name(column.language)}" * bool(several and column.language)
    return {header: roles[header] for header in layout.values()}


def find_layout(
    table: pd.DataFrame, columns: Mapping[str, str], languages: Sequence[str], scaled: bool, account: Account
) -> tuple[Layout, list[str]]:
    """The columns to read, in the sheet's order, and what is wrong with the headers."""
    mapped, problems = _mapped(table, columns)
    filled = [header for header in table.columns if header not in mapped and (table[header] != "").any()]
    found = _recognised(table, filled, languages)
    taken = {column for column in mapped.values() if column}
    roles = {column.role for column in (*taken, *found.values()) if column}
    if scaled or "text" not in roles or "context" in roles or any(column.listed for column in taken):
        _as_instrument(table, found, taken, scaled)
    problems += _doubts([header for header in filled if found[header] is None])
    layout: Layout = {}
    for header in table.columns:
        column = mapped.get(header) or found.get(header)
        if column is None or (header not in mapped and column in mapped.values()):
            continue
        if column not in layout or plain(header) == "id":
            layout[column] = header
        elif column.role not in ("id", "expected"):
            problems.append(
                f"columns '{layout[column]}' and '{header}' hold the same thing; rename one, or set "
                f"`columns: {{{header}: ignore}}`"
            )
    if Column("context") in layout and not any(column.role == "text" for column in layout):
        layout[Column("text")] = layout.pop(Column("context"))  # a dilemma that leaves its question unsaid
    if not any(column.role == "text" for column in layout):
        headers = ", ".join(f"'{header[:40]}'" for header in table.columns[:10])
        missing = (
            f"no filled column of questions among {headers}; head it `text` or with its language "
            "(`fi`, `Swedish`), or map your header with `columns: {Your header: fi}`"
        )
        return layout, [*problems, missing]
    if Column("language") in layout:
        if not any(column.language for column in layout):
            return layout, problems
        problems += _contradictions(table, layout)
        del layout[Column("language")]
    layout, more = _with_languages(layout, languages, account)
    _warn_of_languages(table, layout, account)
    return layout, problems + more
