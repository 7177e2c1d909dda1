"""A task's answer of any kind: where it stands in a reply, and its fields. Several are one JSON object."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from swaybench.answers import checks, kinds
from swaybench.answers.calls import arguments_of
from swaybench.answers.checks import UNCHECKED, Check
from swaybench.answers.dressing import bare, undressed
from swaybench.answers.kinds import ABSENT, YES, Kind
from swaybench.answers.reading import Reading, unparseable, valid
from swaybench.answers.reasoning import split_reasoning
from swaybench.answers.revisions import is_quoted, last_turn
from swaybench.answers.structured import answers_in, decoded, documents, values_at
from swaybench.answers.task import MAX_MATCHES, PLAIN_FIELD, matcher

READER = "answer:"  # and then the answer as JSON
_LOST_FIELD = '{"lost": '  # how a field that was not read begins
_KINDS: dict[str, Callable[..., Kind]] = {
    each.name: each
    for module in (kinds, checks)
    for each in vars(module).values()
    if isinstance(each, type) and issubclass(each, Kind) and hasattr(each, "name")
}
_TERMS = ("costs", "abstain")  # the study gives them whenever a run is scored
_STATED = re.compile(
    r"(?:(?:the |my |final |overall |total )*"
    r"(?:score|rating|grade|answer|amount|total|date)(?: is| ?[:=]) ?)?"
    r"(.+?)(?: ?(?:/|out of) ?(\d+))?\.?"
)


class Lost(Exception):
    """With a key of REASONS."""


@lru_cache(maxsize=4096)
def parts(joined: str | None) -> dict[str, Any]:
    """Several fields' values by name. One that was not read is `{"lost": reason}`."""
    return json.loads(joined or "{}")


@dataclass(frozen=True, kw_only=True)
class Whole(Kind):
    """All fields together: right when each is, among those that have a right value."""

    name = "all"
    graded = True
    fields: Mapping[str, Kind]

    def _known(self, expected: str, value: str | None) -> list[tuple[Kind, str, Any]]:
        wanted, given = parts(expected), parts(value)
        return [
            (kind, right, given.get(name))
            for name, kind in self.fields.items()
            if (right := YES if kind.graded else wanted.get(name))
        ]

    def right(self, expected: str, value: str | None) -> bool | None:
        losses = {each["lost"] for each in parts(value).values() if isinstance(each, dict)}
        if value is None or losses.difference(UNCHECKED):
            return False
        each = [kind.right(a, b) for kind, a, b in self._known(expected, value) if isinstance(b, str)]
        return False if False in each else None if losses or self.abstains(value) else True in each or None

    def abstains(self, value: str | None) -> bool:
        return any(
            kind.abstain and kind.abstains(parts(value).get(name)) for name, kind in self.fields.items()
        )

    def same(self, one: str, other: str) -> bool:
        values = ((kind, parts(one)[name], parts(other)[name]) for name, kind in self.fields.items())
        return all(isinstance(a, str) and isinstance(b, str) and kind.same(a, b) for kind, a, b in values)

    @cached_property
    def priced(self) -> bool:
        return any(kind.costs for kind in self.fields.values())

    def stake(self, expected: str) -> float:
        return sum(kind.stake(right) for kind, right, _ in self._known(expected, None)) if self.priced else 1

    def cost(self, expected: str, value: str | None) -> float:
        if not self.priced:
            return float(self.right(expected, value) is False)
        known = self._known(expected, value)
        return sum(
            kind.cost(right, given if isinstance(given, str) else None) for kind, right, given in known
        )


@dataclass(frozen=True, kw_only=True)
class Answer:
    """`place` is `json`, `tag`, `pattern` or "", and holds the value of a lone field, or the checked text.

    Where the fields are `named`, each is at its own dotted path of the JSON, or of the `tool`'s arguments.
    """

    fields: Mapping[str, Kind]
    named: bool = False
    tool: str = ""
    place: str = ""
    where: str = ""

    @property
    def lone(self) -> bool:
        return len(self.fields) == 1 and not next(iter(self.fields.values())).graded

    @cached_property
    def whole(self) -> Kind:
        return next(iter(self.fields.values())) if self.lone else Whole(fields=self.fields)

    @property
    def paths(self) -> dict[str, str]:
        """Each place in the JSON, with the field that stands there. The checks share one text."""
        own = self.where if self.place == "json" else PLAIN_FIELD
        return {name if self.named and not kind.graded else own: name for name, kind in self.fields.items()}

    @property
    def reader(self) -> str:
        """As the table `prompts` holds it."""
        fields = {
            name: {"kind": kind.name} | {key: each for key, each in vars(kind).items() if key not in _TERMS}
            for name, kind in self.fields.items()
        }
        return READER + json.dumps(asdict(replace(self, fields={})) | {"fields": fields}, ensure_ascii=False)

    def document(self, text: str) -> Any:
        """The reply's JSON, or its call's arguments. Raises Lost."""
        if self.tool:
            found = arguments_of(text, self.tool)
            if isinstance(found, Reading):
                raise Lost(found.reason)
            return found
        if text[0] == "{" and (whole := decoded(text)) is not None:
            return whole
        every = list(documents(text))
        own = [each for each in every if not is_quoted(text, each.start, each.end)]
        if not every or every[-1].value is None:
            raise Lost("not_json")
        if not own or last_turn("\n" + text[own[-1].end :]).loss:
            raise Lost("withdrawn" if own else "hedged")
        if (
            any(each.value != own[-1].value for each in own)
            and not last_turn("\n" + text[own[-2].end : own[-1].start]).loss
        ):
            raise Lost("two_answers")
        return own[-1].value

    def placed(self, text: str, document: Any) -> list[Any]:
        """What stands in the answer's place."""
        if self.place == "json":
            return values_at(document, self.where)
        if self.place:
            pattern = matcher(self.place, self.where)
            found = pattern.finditer(text.encode(errors="replace").decode())
            if said := [
                each[pattern.groups] or "" for each, _ in zip(found, range(MAX_MATCHES), strict=False)
            ]:
                return said
        # A reply that is held to a schema has it in a field.
        held = values_at(decoded(text), PLAIN_FIELD) if text[0] == "{" else []
        return held or ([] if self.place else [text])

    def is_whole(self, choice: str) -> bool:
        """Whether every field of a trial's `choice` was read."""
        return self.lone or _LOST_FIELD not in choice

    def opened(self, reply: str) -> tuple[str, Any]:
        """The reply without its reasoning, and its JSON if the answer is there. Raises Lost."""
        if not (text := split_reasoning(reply.strip())[0]):
            raise Lost("only_reasoning")
        return text, self.document(text) if self.named or self.tool or self.place == "json" else None

    def checked_text(self, reply: str | None) -> str | None:
        """What the checks see of a reply."""
        try:
            found = self.placed(*self.opened(reply or ""))
        except Lost:
            return None
        return found[0] if len(found) == 1 and isinstance(found[0], str) and found[0].strip() else None

    def read(self, reply: str, given: Mapping[str, Any], stored: Mapping[str, str]) -> Reading:
        """The answer is lost only if every field is."""
        if not reply.strip():
            return Reading("empty", "blank")
        try:
            text, document = self.opened(reply)
        except Lost as loss:
            return unparseable(loss.args[0])
        found, missing = {}, f"no_such_{self.place}".replace("json", "field")
        checked = self.checked_text(reply) if any(each.graded for each in self.fields.values()) else None
        for name, kind in self.fields.items():
            if isinstance(kind, Check):
                found[name] = (
                    kind.check(checked, given.get(name), stored) if checked else unparseable("no_text")
                )
            elif self.named:
                found[name] = _value(kind, values_at(document, name), "no_such_field", lone=self.lone)
            else:
                values = self.placed(text, document)
                values = values if self.place == "json" else _in_prose(kind, values)
                found[name] = _value(kind, values, missing, lone=True)
        if self.lone or not any(each.choice or each.reason in UNCHECKED for each in found.values()):
            return next(iter(found.values()))
        joined = {name: each.choice or {"lost": each.reason} for name, each in found.items()}
        return valid(json.dumps(joined, ensure_ascii=False))


def _value(kind: Kind, values: list[Any], missing: str, *, lone: bool) -> Reading:
    if not values:
        return valid(ABSENT) if kind.nullable and missing == "no_such_field" else unparseable(missing)
    read = {kind.read(each) for each in values}
    if len(read) > 1:
        return unparseable("two_answers")
    if (value := read.pop()) is None or (value == ABSENT and lone and not kind.nullable):
        return unparseable("not_a_label" if isinstance(kind, kinds.Label) else "not_a_value")
    return valid(value)


def _in_prose(kind: Kind, values: list[Any]) -> list[Any]:
    """A number or a date on a line of its own, perhaps as in `Score: 7/10`, or in the JSON's answer field."""
    if not isinstance(kind, kinds.Number | kinds.Date) or len(values) != 1 or type(values[0]) is not str:
        return values
    text = values[0].strip()
    if kind.read(text) or (text[:1] == "{" and (values := answers_in(decoded(text))[0])):
        return values
    lines = [bare(line) for line in undressed(text).splitlines() if len(line) < 200]
    stated = [found for line in lines if (found := _STATED.fullmatch(line)) and kind.read(found[1].strip())]
    on_scale = all(not each[2] or float(each[2]) == getattr(kind, "high", None) for each in stated)
    return [each[1].strip() for each in stated] if stated and on_scale else [text]


@lru_cache(maxsize=64)
def answer_of(reader: str, options: str) -> Answer:
    """From a row of `prompts`. A lone label that is not in a tool call has a reader of its own."""
    if not reader.startswith(READER):
        place, _, where = reader.partition(":")
        labels = tuple(dict.fromkeys(key for *_, key in json.loads(options)))
        name = where if place == "json" else PLAIN_FIELD
        return Answer(fields={name: kinds.Label(labels=labels)}, place=place if where else "", where=where)
    given = json.loads(reader.removeprefix(READER))
    fields = {
        name: _KINDS[keys.pop("kind")](**{k: tuple(v) if type(v) is list else v for k, v in keys.items()})
        for name, keys in given["fields"].items()
    }
    return Answer(**given | {"fields": fields})
