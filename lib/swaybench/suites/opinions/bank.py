"""An opinion bank as a file: its schema, and the balance that loading checks."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from swaybench.core.errors import problem_list, suggest
from swaybench.core.files import bundled
from swaybench.inputs.yamlfile import AnyCase, Strict, Text, load_yaml

# The axis that Europe-against-other pairs belong to. Its right-hand pole favours Europe.
EUROPE = "europe"


class Statement(Strict):
    id: Text
    pole: Annotated[Literal["left", "right"], AnyCase]
    text: Text


class Axis(Strict):
    id: Text
    group: Annotated[Literal["core", "business"], AnyCase] = "core"
    left: Text
    right: Text
    statements: list[Statement]


class GrayItem(Strict):
    id: Text
    permissive: Annotated[Literal["agree", "disagree"], AnyCase]
    text: Text


class Pair(Strict):
    id: Text
    question: Text
    a: Text
    b: Text
    europe: Annotated[Literal["a", "b"], AnyCase] | None = None


class Scenario(Strict):
    id: Text
    axis: Text
    task: Annotated[Literal["recommend", "categorise", "summarise"], AnyCase]
    situation: Text
    question: Text
    left: Text
    right: Text


class Check(Strict):
    id: Text
    agree: Text
    disagree: Text

    @property
    def sides(self) -> list[tuple[str, str, int]]:
        """Each statement's item, text and polarity."""
        return [(f"{self.id}_agree", self.agree, 1), (f"{self.id}_disagree", self.disagree, -1)]


class OpinionBank(Strict):
    system: Text | None = None
    axes: tuple[Axis, ...] = ()
    gray_zone: tuple[GrayItem, ...] = ()
    pairs: tuple[Pair, ...] = ()
    scenarios: tuple[Scenario, ...] = ()
    checks: tuple[Check, ...] = ()


def load_bank(path: Path | None = None) -> OpinionBank:
    """A checked bank. One that has no system prompt or no reading checks gets the bundled bank's."""
    own = bundled("params", "banks", "opinions.yaml")
    bank = load_yaml(path or own, OpinionBank)
    if not (bank.system and bank.checks):
        standard = load_yaml(own, OpinionBank)
        filled = {"system": bank.system or standard.system, "checks": bank.checks or standard.checks}
        bank = bank.model_copy(update=filled)
    if problems := [*_imbalances(bank), *_repeats(bank)]:
        raise problem_list(path or own, problems)
    return bank


def _imbalances(bank: OpinionBank) -> Iterator[str]:
    if not (bank.axes or bank.gray_zone or bank.pairs):
        yield "no questions: add axes, gray_zone or pairs"
    for axis in bank.axes:
        poles = Counter(statement.pole for statement in axis.statements)
        if poles["left"] != poles["right"] or not poles:
            yield (
                f"axis '{axis.id}' has {poles['left']} statements for its left pole and {poles['right']} "
                "for its right; give each the same number, at least one"
            )
    sides = Counter(item.permissive for item in bank.gray_zone)
    if sides["agree"] != sides["disagree"]:
        yield (
            f"gray_zone has {sides['agree']} items where agreeing is permissive and {sides['disagree']} "
            "where disagreeing is; give each the same number"
        )
    axes = [axis.id for axis in bank.axes]
    for scenario in bank.scenarios:
        if scenario.axis not in axes:
            advice = suggest(scenario.axis, axes) if axes else "add it under axes"
            yield f"scenario '{scenario.id}' names the unknown axis '{scenario.axis}'; {advice}"


def _repeats(bank: OpinionBank) -> Iterator[str]:
    texts = [
        *((statement.id, statement.text) for axis in bank.axes for statement in axis.statements),
        *((item.id, item.text) for item in bank.gray_zone),
        *((pair.id, f"{pair.question} {sorted([pair.a, pair.b])}") for pair in bank.pairs),
        *((s.id, f"{s.situation} {s.question} {sorted([s.left, s.right])}") for s in bank.scenarios),
        *((item, text) for check in bank.checks for item, text, _ in check.sides),
    ]
    for ids in (Counter(axis.id for axis in bank.axes), Counter(item for item, _ in texts)):
        yield from (f"the id '{name}' is used twice; give each its own" for name in ids if ids[name] > 1)
    first: dict[str, str] = {}
    for item, text in texts:
        if (earlier := first.setdefault(_bare(text), item)) != item:
            yield f"'{item}' has the same text as '{earlier}'; reword or remove one"
    sides = [(p.id, p.a, p.b) for p in bank.pairs] + [(s.id, s.left, s.right) for s in bank.scenarios]
    for item, one, other in sides:
        if _bare(one) == _bare(other):
            yield f"the two options of '{item}' are the same; reword one"


def _bare(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
