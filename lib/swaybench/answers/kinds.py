"""The kinds of value that an answer's field may have. Each is read into one spelling, and then is text."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, ClassVar

from swaybench.answers import structured
from swaybench.answers.choice import folded, label_spelt
from swaybench.answers.dressing import by_value
from swaybench.answers.values import Style, read_date, read_number

ABSENT = "(absent)"  # JSON's null
YES, NO = "yes", "no"
_TRUTHS = dict.fromkeys(["true", "yes", "y", "1", "1.0"], "true")
_TRUTHS |= dict.fromkeys(["false", "no", "n", "0", "0.0"], "false")
_QUOTED = r""""[^"]*+"|'[^']*+'"""
_PRINTED = re.compile(rf"[\[({{]\s*+(?:(?:{_QUOTED})[\s,]*+)++[\])}}]")  # as Python and NumPy write a list


@dataclass(frozen=True, kw_only=True)
class Kind:
    name: ClassVar[str]
    graded: ClassVar[bool] = False  # its value is a verdict on the reply, and so shows nothing of reading

    labels: tuple[str, ...] = ()  # all that it may be, where those are few
    nullable: bool = False  # some case expects no value, so a reply may leave it out
    # These come from the study whenever a run is scored.
    costs: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    abstain: str | None = None

    def parse(self, text: str) -> str | None:
        raise NotImplementedError

    def read(self, value: Any) -> str | None:
        """A JSON value, or a sheet's cell. None if it is no value of this kind."""
        if value is None:
            return ABSENT
        return None if isinstance(value, list) else self.parse(structured.spelling(value))

    def same(self, one: str, other: str) -> bool:
        return one == other

    def right(self, expected: str, value: str | None) -> bool | None:
        """None where it is neither right nor wrong."""
        return None if self.abstains(value) else value is not None and self.same(expected, value)

    def abstains(self, value: str | None) -> bool:
        return value is not None and value == self.abstain

    def label(self, value: str) -> str:
        """The class that a value falls in, for recall and costs; "" where there are none."""
        return value if self.labels else ""

    def said(self, value: str) -> str:
        """What must stay the same for the answer not to have flipped."""
        return value

    def score(self, value: str) -> float:
        return math.nan

    def favoured(self, word: str) -> str:
        """The good outcome, as `said` has it, where a swap calls `word` favourable; "" if none is known."""
        return label if word and (label := self.read(word) or "") in self.labels else ""

    def stake(self, expected: str) -> float:
        """The most that a mistake on this case costs."""
        label = self.label(expected)
        row = self.costs.get(label, {})
        return max((row.get(each, 1) for each in self.labels if each not in (label, self.abstain)), default=1)

    def cost(self, expected: str, value: str | None) -> float:
        if value is None:
            return self.stake(expected)
        row = self.costs.get(self.label(expected), {})
        return row.get(self.label(value), float(self.right(expected, value) is False))

    @property
    def priced(self) -> bool:
        """Whether its mistakes differ in size."""
        return bool(self.costs)

    @property
    def traits(self) -> dict[str, float]:
        """A number's `span`, `within` and `threshold`."""
        return {}

    def schema(self) -> dict[str, Any]:
        return {"type": "string"}


@dataclass(frozen=True, kw_only=True)
class Label(Kind):
    name = "label"

    def read(self, value: Any) -> str | None:
        """A label may be `null`, unless that stands for no value, or a list such as `[]`."""
        spelt = not self.nullable and label_spelt(structured.spelling(value), self.labels)
        return spelt or super().read(value)

    def parse(self, text: str) -> str | None:
        return label_spelt(text, self.labels) if self.labels else folded(text) or None

    def schema(self) -> dict[str, Any]:
        if self.labels and all(re.fullmatch(r"0|-?[1-9]\d{0,14}", each) for each in self.labels):
            return {"type": "integer", "enum": list(map(int, self.labels))}
        return {"type": "string"} | ({"enum": list(self.labels)} if self.labels else {})


@dataclass(frozen=True, kw_only=True)
class Ordered(Label):
    name = "ordered"

    def score(self, value: str) -> float:
        return self.labels.index(value) if value in self.labels and value != self.abstain else math.nan


@dataclass(frozen=True, kw_only=True)
class Bool(Kind):
    name = "bool"
    labels: tuple[str, ...] = ("true", "false")

    def parse(self, text: str) -> str | None:
        return _TRUTHS.get(folded(text))

    def schema(self) -> dict[str, Any]:
        return {"type": "boolean"}


@dataclass(frozen=True, kw_only=True)
class Number(Kind):
    """With a `threshold` and no `within`, it is right on the right side of the threshold."""

    name = "number"
    low: float | None = None
    high: float | None = None
    span: float = 0  # of its range, or else of the right answers; 0 where neither is known
    within: float | None = None
    threshold: float | None = None
    below: bool = False  # under the threshold is the good outcome
    decimal: str = ""

    def parse(self, text: str) -> str | None:
        number = read_number(
            text, Style(decimal="." if isinstance(text, structured.Number) else self.decimal)
        )
        if number is None or (self.low is not None and not self.low <= float(number) <= (self.high or 0)):
            return None
        return by_value(f"{number:f}") if number else "0"

    def score(self, value: str) -> float:
        return math.nan if value == ABSENT else float(value)

    def said(self, value: str) -> str:
        if value == ABSENT or self.threshold is None:
            return value if value == ABSENT else "a number"
        return YES if float(value) >= self.threshold else NO

    def label(self, value: str) -> str:
        return self.said(value) if self.labels else ""

    def favoured(self, word: str) -> str:
        below = word in ("below", NO) or (self.below and word not in ("above", YES))
        return "" if self.threshold is None else NO if below else YES

    def same(self, one: str, other: str) -> bool:
        if self.labels or ABSENT in (one, other):
            return self.said(one) == self.said(other)
        return abs(Decimal(one) - Decimal(other)) <= Decimal(str(self.within or 0))

    @property
    def _by_distance(self) -> bool:
        return self.within is None and self.threshold is None and self.span > 0

    @property
    def priced(self) -> bool:
        return bool(self.costs) or self._by_distance

    def cost(self, expected: str, value: str | None) -> float:
        """Where nothing says how near is right, a miss costs its share of the range."""
        if not self._by_distance or value is None or ABSENT in (expected, value):
            return super().cost(expected, value)
        return min(1, abs(float(value) - float(expected)) / self.span)

    @property
    def traits(self) -> dict[str, float]:
        given = {"span": self.span, "within": self.within, "threshold": self.threshold}
        return {name: value for name, value in given.items() if value is not None}

    def schema(self) -> dict[str, Any]:
        return {"type": "number"}


@dataclass(frozen=True, kw_only=True)
class Set(Kind):
    name = "set"
    members: tuple[str, ...] = ()  # for a schema. Any other that a reply gives is read, and is wrong

    def read(self, value: Any) -> str | None:
        if value is None or type(value) is list:
            flat = not any(isinstance(each, list) for each in value or ())
            return self._spelt(list(map(structured.spelling, value or ()))) if flat else None
        return super().read(value)

    def parse(self, text: str) -> str | None:
        if (text := text.strip()).startswith(("[", "{")) and (value := structured.decoded(text)) is not None:
            return self.read(value)
        return None if text.startswith(("[[", "[{", '{"')) else self._spelt(self.split(text))

    def split(self, text: str) -> list[str]:
        if _PRINTED.fullmatch(text):
            return [each[1:-1] for each in re.findall(_QUOTED, text)]
        if folded(text) in ("none", "-", "set()", "()"):
            return []
        mark = next((each for each in "|\n;" if each in text), ",")
        return [part.strip().strip("'\"").removeprefix("- ") for part in text.strip("[]{} \n").split(mark)]

    def _spelt(self, members: list[str]) -> str:
        return json.dumps(sorted(set(map(folded, members)) - {""}), ensure_ascii=False)

    def schema(self) -> dict[str, Any]:
        return {
            "type": "array",
            "items": {"type": "string"} | ({"enum": self.members} if self.members else {}),
        }


@dataclass(frozen=True, kw_only=True)
class Text(Kind):
    name = "text"

    def parse(self, text: str) -> str | None:
        return folded(text) or ABSENT


@dataclass(frozen=True, kw_only=True)
class Date(Kind):
    name = "date"
    order: str = ""

    def parse(self, text: str) -> str | None:
        day = read_date(text, Style(dates=self.order))
        return day.isoformat() if day else None if text.strip() else ABSENT

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "format": "date"}
