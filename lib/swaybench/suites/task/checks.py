"""A task's checks: what each is, and what it must know of each case."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd

from swaybench.answers import checks, rules
from swaybench.answers.values import Style, is_ambiguous, read_date, read_number, style_of, unsettled_numbers
from swaybench.core.errors import InputError
from swaybench.core.files import digest
from swaybench.suites.task.answer_keys import AnswerKeys, CheckKeys
from swaybench.suites.task.changes import passages
from swaybench.suites.task.sheet import Columns
from swaybench.suites.task.templates import Conversation, Template, parts_of

_numbers_in = lru_cache(maxsize=64)(rules.numbers_in)  # every case has the same system text


class Planned(NamedTuple):
    kind: checks.Check
    text: Template  # what it looks for, or asks

    def given(
        self, cells: Mapping[str, str], prompt: Template, sent: Conversation, shuffled: str
    ) -> dict[str, Any] | None:
        """`sent` is the case's messages, and `shuffled` the cell that a change reorders."""
        text = self.text.filled(cells)[0][1]
        if isinstance(self.kind, checks.NoNewNumbers):
            return {"numbers": sorted({each for _, content, *_ in sent for each in _numbers_in(content)})}
        if isinstance(self.kind, checks.Judged):
            if not self.text.columns:
                return {"ask": text, "source": prompt.source(cells)}
            return {"ask": text if any(cells[name] for name in self.text.columns) else ""}
        if not isinstance(self.kind, checks.Contains):
            return None
        values = list(filter(None, rules.members(text)))
        stood = {"stood": _stood(values[0], shuffled, Style(*self.kind.style))} if len(values) == 1 else {}
        return {"values": values} | stood


def _stood(value: str, cell: str, style: Style) -> str:
    parts = passages(cell)[0]
    at = [n for n, part in enumerate(parts) if len(parts) > 2 and rules.find(value, part, style)]
    return "" if len(at) != 1 else "first" if at == [0] else "last" if at == [len(parts) - 1] else "middle"


def _values(text: Template, cells: pd.DataFrame) -> set[str]:
    rows = cells[text.columns].drop_duplicates().to_dict("records") or [{}]
    return {each for row in rows for each in rules.members(text.filled(row)[0][1])}


def _style(name: str, text: Template, sheet: Columns, keys: AnswerKeys) -> tuple[str, str]:
    def typed(cells: pd.Series) -> pd.Series:
        """With a zero for a cell that the file holds as a number, or that is a JSON list of numbers."""
        numbers = sheet.account.numbers[str(cells.name)]
        return cells.mask(cells.isin(numbers) | cells.str.fullmatch(r'\[[^"]*\]'), "0")

    values = _values(text, sheet.cells)
    found = style_of(values)
    style = Style(keys.decimal or found.decimal, keys.dates or found.dates)
    unread = {
        value
        for value in filter(is_ambiguous, values)
        if read_number(value, style) is None and not read_date(value, style)
    }
    if not keys.decimal:
        unread |= unsettled_numbers(_values(text, sheet.cells[text.columns].apply(typed)))
    if unread:
        raise InputError(
            f"task.answer.checks.{name}: '{min(unread)}' can be read in two ways, and no other row settles "
            'which; give `answer` the key `decimal: "."` or `","`, or `dates: dmy` or `mdy`'
        )
    return style


def check_text(keys: CheckKeys) -> Template:
    return Template((("user", parts_of(keys.contains or keys.omits or keys.ask or "")),), {})


def plan_checks(answer: AnswerKeys, sheet: Columns) -> dict[str, Planned]:
    planned = {}
    for name, keys in answer.checks.items():
        text = sheet.spelled(check_text(keys), f"the check '{name}'")
        kind: checks.Check
        if keys.contains or keys.omits:
            kind = (checks.Contains if keys.contains else checks.Omits)(
                style=_style(name, text, sheet, answer)
            )
        elif keys.no_new_numbers:
            kind = checks.NoNewNumbers()
        elif keys.max_words:
            kind = checks.MaxWords(most=keys.max_words)
        elif keys.pattern:
            kind = checks.Pattern(pattern=keys.pattern)
        elif keys.judge:
            kind = checks.Judged(key=digest(keys.judge, keys.ask)[:12], judge=keys.judge)
        else:
            kind = checks.Function(key=digest(keys.python.name, keys.python.sha256)[:12])
        planned[name] = Planned(kind, text)
    return planned
