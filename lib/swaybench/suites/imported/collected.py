"""Replies collected elsewhere, as rows of one shape, from a table."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from itertools import repeat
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
_RATED = by_word(KEYING | {"statement": "statement proposition"})  # read only with a scale, or by `columns`
_NAMES = ("model", "item", "condition", "protocol", "run", "group")  # several columns may make up each
FINISHES = by_word(
    {
        "stop": "stop end_turn stop_sequence eos completed complete ok",
        "length": "length max_tokens max_output_tokens truncated incomplete model_context_window_exceeded",
        "refusal": "refusal refused content_filter safety",
        "blocked": "blocked blocked_upstream error",
    }
)
_NO_FINISH = "is not stop, length, refusal or blocked"
_TRUTHS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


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


def reply_columns(section: RepliesSection) -> dict[str, str]:
    """What each plain header holds. A group and the fields' right values are read only with an `answer`."""
    own = ["group", *answer_headers(section)[1:]] if section.answer else []
    return by_word(_HEADERS) | {plain(name): name for name in own}


def _layout(table: pd.DataFrame, section: RepliesSection, account: Account) -> dict[str, list[str]]:
    """The headers of each column that we read."""
    every = reply_columns(section) | _RATED
    mapped, problems = mapped_headers(
        table.columns, section.columns, lambda name: every.get(plain(name)), dict.fromkeys(every.values())
    )
    present: dict[str, list[str]] = defaultdict(list)
    for header in table.columns.difference(list(mapped), sort=False):
        present[plain(header)].append(header)
    roles = every if section.scale else reply_columns(section)
    layout = {role: present[name] for name, role in reversed(roles.items()) if name in present}
    for role in filter(None, mapped.values()):
        layout[role] = [header for header, each in mapped.items() if each == role]
    problems += [
        f"both '{headers[0]}' and '{headers[1]}' stand for '{role}'; keep one, or map one to `ignore`"
        for role, headers in layout.items()
        if len(headers) > 1 and role not in (*_NAMES, "options")
    ]
    needed = ["item", "reply"]
    if not (section.answer or section.scale or {"language", "expected"} & layout.keys()):
        needed.append("condition")
    if "model" not in layout:
        # A file may stand for one model, unless its rows could as well be those of several.
        place = [header for role in (*_NAMES, "language", "repeat") for header in layout.get(role, ())]
        if not (place and Path(account.name).suffix) or table.duplicated(place).any():
            needed.append("model")
    problems += [
        f"no column '{role}'; add one, or map your header with `columns: {{Your header: {role}}}`"
        for role in needed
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
        cells[role] = column if role in ("reply", "prompt", "finish") else column.map(cache(tidy_cell))
    for role in ("model", "item", "protocol", "expected"):
        cells[role] = _one_spelling(cells[role])
    cells["expected"] = cells["expected"].mask(cells["expected"].isin(FAILED_FORMULAS), "")
    if "model" not in layout:
        cells["model"] = pd.Series(model := Path(account.name).stem, table.index)
        account.note("assumed", f"no column names the model, so it is the file's name, '{model}'", "columns")
    for role in ("model", "item", "protocol", "axis", "group"):
        account.check_names(role, cells[role])
    account.check_names("condition", cells["condition"].map(cache(condition_key)))
    return cells


def _keyed(cells: Mapping[str, pd.Series], flags: bool, problems: list[Problem]) -> pd.DataFrame:
    """Each row's axis and polarity. With `flags`, a column says whether a statement is reversed."""
    signs = cells["reversed" if flags else "polarity"]
    keying, keys = Keying(signs.unique(), flags, scaled=True), []
    for row, *given in zip(signs.index, cells["item"], cells["statement"], cells["axis"], signs, strict=True):
        try:
            keys.append(keying.of(*given))
        except KeyingError as error:
            problems.append((row, f"row {row}: {error}"))
            keys.append(("", 0))
    return pd.DataFrame(keys, columns=["axis", "polarity"])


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

    def read(role: str, meaning: Callable[[str], object], blank: object, advice: str) -> list:
        meanings = {cell: meaning(cell) if cell else blank for cell in cells[role].unique()}
        wrong = [cell for cell in meanings if cell and meanings[cell] is None]
        for row, cell in cells[role][cells[role].isin(wrong)].items():
            problems.append((row, f"row {row}, column '{layout[role][0]}': '{cell[:40]}' {advice}"))
        return [meanings[cell] for cell in cells[role].tolist()]

    right = [cells[name].tolist() for name in answer_headers(section)[1:]] if section.answer else []
    columns = {role: column.tolist() for role, column in cells.items()} | {
        "file": [account] * len(table),
        "row": table.index.tolist(),
        "detail": cells["finish"].tolist(),
        "finish": read("finish", lambda cell: FINISHES.get(plain(cell)), "stop", _NO_FINISH),
        "repeat": read("repeat", _repeat, None, "is no whole number"),
        "language": read("language", language_code, "", "is no known language; write its code, such as fi"),
        "simulated": read(
            "simulated", lambda cell: _TRUTHS.get(cell.lower()), False, "is neither yes nor no"
        ),
        "fields": list(zip(*right, strict=True)),
    }
    if section.scale:
        columns |= _keyed(cells, "reversed" in layout, problems).to_dict("list")
    bad = account.bad_rows(problems, section.skip_bad_rows)
    fields = [columns.get(name) or repeat(Collected._field_defaults[name]) for name in Collected._fields]
    return [each for each in map(Collected, *fields) if each.row not in bad]
