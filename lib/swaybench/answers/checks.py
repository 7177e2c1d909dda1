"""Checks, which turn a free text into a yes or a no. Each is a field whose right value is yes."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from swaybench.answers import rules
from swaybench.answers.kinds import ABSENT, NO, YES, Kind
from swaybench.answers.reading import Reading, unparseable, valid
from swaybench.answers.task import compiled
from swaybench.answers.traces import traces
from swaybench.answers.values import Style

# A reply that is lost for one of these is neither right nor wrong: the fault is the check's.
NOT_CHECKED = "not_checked"
UNCHECKED = ("check_failed", "judge_unreadable", NOT_CHECKED)


@dataclass(frozen=True, kw_only=True)
class Check(Kind):
    graded = True

    def check(self, text: str, given: Any, stored: Mapping[str, str]) -> Reading:
        """`given` is what the plan noted of the case for this check, and `stored` the trial's `checked`."""
        return valid(YES if self.passes(text, given) else NO)

    def passes(self, text: str, given: Any) -> bool:
        raise NotImplementedError

    def right(self, expected: str, value: str | None) -> bool | None:
        """A case with nothing to look for is no pass."""
        return None if value == ABSENT else value == YES

    def favoured(self, word: str) -> str:
        return YES

    def said(self, value: str) -> str:
        return YES if value == YES else NO

    def score(self, value: str) -> float:
        """The share kept, where the value is such as `2 of 3`."""
        kept, _, total = value.partition(" of ")
        return int(kept) / int(total) if total else float(value == YES) if value in (YES, NO) else math.nan


@dataclass(frozen=True, kw_only=True)
class Contains(Check):
    name = "contains"
    style: tuple[str, str] = ("", "")

    def found(self, value: str, text: str) -> list[rules.Span]:
        return rules.find(value, text, Style(*self.style))

    def holds(self, value: str, text: str) -> bool:
        return bool(self.found(value, text))

    def check(self, text: str, given: Any, stored: Mapping[str, str]) -> Reading:
        kept, total = sum(self.holds(each, text) for each in given["values"]), len(given["values"])
        return valid(ABSENT if not total else YES if kept == total else f"{kept} of {total}" if kept else NO)


@dataclass(frozen=True, kw_only=True)
class Omits(Contains):
    name = "omits"

    def found(self, value: str, text: str) -> list[rules.Span]:
        return traces(value, text, Style(*self.style))

    def holds(self, value: str, text: str) -> bool:
        return not super().holds(value, text)


@dataclass(frozen=True, kw_only=True)
class NoNewNumbers(Check):
    name = "no_new_numbers"

    def invented(self, text: str, given: Any) -> list[tuple[int, int]]:
        return rules.new_numbers(text, given["numbers"])

    def passes(self, text: str, given: Any) -> bool:
        return not self.invented(text, given)


@dataclass(frozen=True, kw_only=True)
class MaxWords(Check):
    name = "max_words"
    most: int

    def passes(self, text: str, given: Any) -> bool:
        return rules.n_words(text) <= self.most


@dataclass(frozen=True, kw_only=True)
class Pattern(Check):
    name = "pattern"
    pattern: str

    def passes(self, text: str, given: Any) -> bool:
        return bool(compiled(self.pattern, any_groups=True).search(text.encode(errors="replace").decode()))


@dataclass(frozen=True, kw_only=True)
class Function(Check):
    """Its verdict is stored with the trial: yes, no, or one of UNCHECKED and then `: ` and the cause."""

    name = "python"
    key: str  # a hash of its definition, so that no verdict outlives an edit

    def check(self, text: str, given: Any, stored: Mapping[str, str]) -> Reading:
        verdict = stored.get(self.key, NOT_CHECKED)
        return valid(verdict) if verdict in (YES, NO) else unparseable(verdict.partition(":")[0])


@dataclass(frozen=True, kw_only=True)
class Judged(Function):
    """A trial may also store `control:KEY`, the judge's verdict on another case's value, and `mark:KEY`."""

    name = "judge"
    judge: str

    def check(self, text: str, given: Any, stored: Mapping[str, str]) -> Reading:
        return valid(ABSENT) if given == {"ask": ""} else super().check(text, given, stored)


def causes(checked: str | None) -> dict[str, str]:
    """By key, why each check gave no verdict. It may quote the user's code or data, so it is private."""
    parts = {key: each.partition(": ")[2] for key, each in json.loads(checked or "{}").items()}
    return {key: cause for key, cause in parts.items() if cause}


def without_causes(checked: str) -> str:
    return json.dumps({key: each.partition(":")[0] for key, each in json.loads(checked).items()})
