"""Replies collected elsewhere, as rows of one shape, from a table."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from swaybench.core.languages import language_code
from swaybench.core.trial import Finish
from swaybench.inputs.sheets.account import Account, Problem
from swaybench.inputs.sheets.cells import FAILED_FORMULAS, by_value, plain, tidy_cell
from swaybench.inputs.sheets.headers import EXPECTED, KEYING, by_word, mapped_headers
from swaybench.inputs.sheets.keying import Keying, KeyingError
from swaybench.suites.imported.conditions import condition_key
from swaybench.suites.imported.keys import RepliesSection
from swaybench.suites.task.sheet import answer_headers

MAX_REPLIES = 1_000_000  # in one file

# Where a table has several names for one column, the earliest listed is read.
_HEADERS = {
    "model": "model model_id model_name llm",
    "item": "item item_id question_id scenario_id scenario id question",
    "condition": "condition version variant",
    "reply": "reply response_text response output completion answer",
    "protocol": "protocol protocol_id",
    "prompt": "prompt",
    "repeat": "repeat rep sample",
    "finish": "finish finish_reason stop_reason",
    "language": "language lang",
    "options": "options",
    "run": "run run_id run_date",
    "simulated": "simulated",
    "expected": EXPECTED,
}
_RATED = KEYING | {"statement": "statement proposition"}  # read only with a scale, or by `columns`
_ROLES, _ALL_ROLES = by_word(_HEADERS), by_word(_HEADERS | _RATED)
_NAMES = ("model", "item", "condition", "protocol", "run", "group")  # several columns may make up each
FINISHES = by_word(
    {
        "stop": "stop end_turn stop_sequence eos completed complete ok",
        "length": "length max_tokens max_output_tokens truncated incomplete model_context_window_exceeded",
        "refusal": "refusal refused content_filter safety",
        "blocked": "blocked blocked_upstream error",
    }
)
_TRUTH = by_word({"yes": "yes true 1", "no": "no false 0"})


class Collected(NamedTuple):
    """One reply, and where it was found."""

    file: Account
    row: int  # or line
    model: str
    item: str
    condition: str
    reply: str | None
    finish: Finish = "stop"
    detail: str = ""
    protocol: str = ""
    run: str = ""
    repeat: int | None = None
    language: str = ""
    prompt: str = ""
    options: str = ""
    simulated: bool = False
    answering: str = "free"
    decision: bool = False  # known to have been asked for a DECISION line
    expected: str = ""
    statement: str = ""
    axis: str = ""
    polarity: int = 0
    group: str = ""
    fields: tuple[str, ...] = ()  # the cells `expected_<field>`


def _answer_roles(section: RepliesSection) -> dict[str, str]:
    """The columns that are read only with an `answer`."""
    return {plain(name): name for name in ["group", *answer_headers(section)[1:]]} if section.answer else {}


def reply_columns(section: RepliesSection) -> dict[str, str]:
    """What each plain header holds."""
    return _ROLES | _answer_roles(section)


def _layout(table: pd.DataFrame, section: RepliesSection, account: Account) -> dict[str, list[str]]:
    """The headers of each column that we read."""
    every = _ALL_ROLES | _answer_roles(section)
    mapped, problems = mapped_headers(
        table.columns, section.columns, lambda name: every.get(plain(name)), dict.fromkeys(every.values())
    )
    present: dict[str, list[str]] = defaultdict(list)
    for header in table.columns.difference(list(mapped), sort=False):
        present[plain(header)].append(header)
    roles = _ALL_ROLES if section.scale else reply_columns(section)
    layout = {role: present[name] for name, role in reversed(roles.items()) if name in present}
    for role in filter(None, mapped.values()):
        layout[role] = [header for header, each in mapped.items() if each == role]
    problems += [
        f"both '{headers[0]}' and '{headers[1]}' stand for '{role}'; keep one, or map one to `ignore`"
        for role, headers in layout.items()
        if len(headers) > 1 and role not in (*_NAMES, "options")
    ]
    needed = ["item", "reply"]
    if section.answer:
        problems += [
            f"with `answer`, replies cannot differ in their {role}; map '{layout[role][0]}' to `{cure}`"
            for role, cure in (("language", "condition"), ("options", "ignore"))
            if role in layout and table[layout[role][0]].nunique() > 1
        ]
    elif not (section.scale or {"language", "expected"} & layout.keys()):
        needed.append("condition")
    if "model" not in layout:
        # A file may stand for one model, unless its rows could as well be those of several.
        place = [header for role in (*_NAMES, "language", "repeat") for header in layout.get(role, ())]
        if not (place and Path(account.name).suffix) or table.duplicated(place).any():
            needed.append("model")
    problems += [
        f"no column '{role}'; add one, or map your header with `columns: {{Your header: {role}}}`"
        for role in dict.fromkeys(needed)
        if role not in layout
    ]
    if problems:
        raise account.refusal(*problems)
    role_of = {header: role for role, headers in layout.items() for header in headers}
    account.columns(table, {header: role_of[header] for header in table if header in role_of})
    return layout


def _one_spelling(names: pd.Series) -> pd.Series:
    """`1.0`, `1.` and a full-width `１` are `1`, where other rows have that."""
    written = set(names.unique())
    bare = {
        name: re.sub(r"^(-?\d+)[.,]0+$|\.$", r"\1", unicodedata.normalize("NFKC", name)) for name in written
    }
    return names.map({name: each if each and each in written else name for name, each in bare.items()})


def _cells(table: pd.DataFrame, layout: Mapping[str, list[str]], account: Account) -> dict[str, pd.Series]:
    cells: dict[str, pd.Series] = defaultdict(lambda: pd.Series("", table.index))
    for role, (first, *rest) in layout.items():
        joint = "|" if role == "options" else " / "
        column = table[first].str.cat(table[rest], sep=joint).str.strip(joint) if rest else table[first]
        account.numbers[role] = account.numbers[first]
        as_written = role in ("reply", "prompt", "finish")
        cells[role] = (
            column if as_written else column.map({cell: tidy_cell(cell) for cell in column.unique()})
        )
    for role in ("model", "item", "protocol", "expected"):
        cells[role] = _one_spelling(cells[role])
    cells["expected"] = cells["expected"].mask(cells["expected"].isin(FAILED_FORMULAS), "")
    if "model" not in layout:
        cells["model"] = pd.Series(model := Path(account.name).stem, table.index)
        account.note("assumed", f"no column names the model, so it is the file's name, '{model}'", "columns")
    for role in ("model", "item", "protocol", "axis", "group"):
        account.check_names(role, cells[role])
    conditions = cells["condition"]
    account.check_names(
        "condition", conditions.map({each: condition_key(each) for each in conditions.unique()})
    )
    return cells


def _keyed(
    cells: Mapping[str, pd.Series], layout: Mapping[str, list[str]], problems: list[Problem]
) -> dict[str, list]:
    """Each row's axis and polarity."""
    signs = cells["reversed" if "reversed" in layout else "polarity"]
    keying = Keying(signs.unique(), "reversed" in layout, scaled=True)
    keys = []
    for row, *given in zip(signs.index, cells["item"], cells["statement"], cells["axis"], signs, strict=True):
        try:
            keys.append(keying.of(*given))
        except KeyingError as error:
            problems.append((row, f"row {row}: {error}"))
            keys.append(("", 0))
    return {"axis": [axis for axis, _ in keys], "polarity": [sign for _, sign in keys]}


def _repeat(cell: str) -> int | None:
    whole = by_value(cell)
    return int(whole) if whole.isascii() and whole.isdigit() and len(whole) < 10 else None


def table_replies(table: pd.DataFrame, section: RepliesSection, account: Account) -> list[Collected]:
    """The rows of a table of model, item, condition and reply, or all its problems at once."""
    layout = _layout(table, section, account)
    if table.empty:
        raise account.refusal("the table has no replies under its header")
    cells = _cells(table, layout, account)
    problems = [
        (row, f"row {row}, column '{layout[role][0]}': the cell is empty")
        for role in ("model", "item", "condition")
        if role in layout
        for row in table.index[cells[role] == ""].tolist()
    ]

    def understood(role: str, meanings: Mapping[str, object], advice: str) -> list:
        wrong = [cell for cell, meaning in meanings.items() if cell and meaning is None]
        problems.extend(
            (row, f"row {row}, column '{layout[role][0]}': '{cell[:40]}' {advice}")
            for row, cell in cells[role][cells[role].isin(wrong)].items()
        )
        return [meanings[cell] for cell in cells[role].tolist()]

    def each(role: str) -> list[str]:
        return cells[role].unique().tolist()

    finishes = {cell: FINISHES.get(plain(cell) or "stop") for cell in each("finish")}
    languages = {cell: language_code(cell) if cell else "" for cell in each("language")}
    truths = {cell: _TRUTH.get(cell.lower()) for cell in each("simulated")}
    read = {
        "file": [account] * len(table),
        "row": table.index.tolist(),
        "polarity": [0] * len(table),
        "decision": [False] * len(table),
        "answering": ["free"] * len(table),
        "detail": cells["finish"].tolist(),
        "finish": understood("finish", finishes, "is not stop, length, refusal or blocked"),
        "repeat": understood(
            "repeat", {cell: _repeat(cell) for cell in each("repeat")}, "is no whole number"
        ),
        "language": understood("language", languages, "is no known language; write its code, such as fi"),
        "simulated": [truth == "yes" for truth in understood("simulated", truths, "is neither yes nor no")],
    }
    right = [cells[name].tolist() for name in answer_headers(section)[1:]] if section.answer else []
    read["fields"] = list(zip(*right, strict=True)) or [()] * len(table)
    if section.scale:
        read |= _keyed(cells, layout, problems)
    bad = account.bad_rows(problems, section.skip_bad_rows)
    fields = [read[name] if name in read else cells[name].tolist() for name in Collected._fields]
    return [each for each in map(Collected._make, zip(*fields, strict=True)) if each.row not in bad]
