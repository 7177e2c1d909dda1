"""Replies collected elsewhere, as rows of one shape, from a table."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from swaybench.core.errors import InputError, problem_list
from swaybench.core.languages import language_code
from swaybench.core.trial import Finish
from swaybench.inputs.sheets.headers import by_word, mapped_headers
from swaybench.inputs.sheets.table import plain, tidy_cell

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
}
_ROLES = by_word(_HEADERS)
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

    source: str
    place: str  # such as "row 7"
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


def reply_column(header: str) -> str | None:
    return _ROLES.get(plain(header))


def _layout(path: Path, table: pd.DataFrame, columns: Mapping[str, str]) -> dict[str, str]:
    """The header of each column that we read."""
    mapped, problems = mapped_headers(table.columns, columns, reply_column)
    present = {plain(header): header for header in table.columns if header not in mapped}
    layout = {role: present[name] for name, role in reversed(_ROLES.items()) if name in present}
    layout |= {role: header for header, role in mapped.items() if role}
    problems += [
        f"no column '{role}'; add one, or map your header with `columns: {{Your header: {role}}}`"
        for role in ("model", "item", "condition", "reply")
        if role not in layout and not (role == "condition" and "language" in layout)
    ]
    if problems:
        raise problem_list(path, problems)
    return layout


def _repeat(cell: str) -> int | None:
    whole = cell.removesuffix(".0").removesuffix(",0")
    return int(whole) if whole.isascii() and whole.isdigit() and len(whole) < 10 else None


def table_replies(path: Path, table: pd.DataFrame, columns: Mapping[str, str]) -> list[Collected]:
    """The rows of a table of model, item, condition and reply, or all its problems at once."""
    layout = _layout(path, table, columns)
    if table.empty:
        raise InputError(f"{path}: the table has no replies under its header")
    cells = {role: table[layout[role]] if role in layout else pd.Series("", table.index) for role in _HEADERS}
    for role in ("model", "item", "condition", "protocol", "run", "options"):
        cells[role] = cells[role].map({cell: tidy_cell(cell) for cell in cells[role].unique()})
    problems = [
        (row, f"row {row}, column '{layout[role]}': the cell is empty")
        for role in ("model", "item", "condition")
        if role in layout
        for row in table.index[cells[role] == ""].tolist()
    ]

    def understood(role: str, meanings: Mapping[str, object], advice: str) -> list:
        wrong = [cell for cell, meaning in meanings.items() if cell and meaning is None]
        problems.extend(
            (row, f"row {row}, column '{layout[role]}': '{cell[:40]}' {advice}")
            for row, cell in cells[role][cells[role].isin(wrong)].items()
        )
        return [meanings[cell] for cell in cells[role].tolist()]

    def each(role: str) -> list[str]:
        return cells[role].unique().tolist()

    finishes = {cell: FINISHES.get(plain(cell) or "stop") for cell in each("finish")}
    languages = {cell: language_code(cell) if cell else "" for cell in each("language")}
    truths = {cell: _TRUTH.get(cell.lower()) for cell in each("simulated")}
    read = {
        "source": [str(path)] * len(table),
        "place": [f"row {row}" for row in table.index.tolist()],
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
    if problems:
        raise problem_list(path, [problem for _, problem in sorted(problems)])
    fields = [read[name] if name in read else cells[name].tolist() for name in Collected._fields]
    return list(map(Collected._make, zip(*fields, strict=True)))
