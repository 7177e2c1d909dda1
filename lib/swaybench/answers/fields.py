"""A task's answer of any kind: where it stands in a reply, and its fields. Several are one JSON object."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from swaybench.answers import checks, kinds
from swaybench.answers.calls import arguments_of
from swaybench.answers.checks import UNCHECKED, Check
from swaybench.answers.kinds import ABSENT, YES, Kind
from swaybench.answers.reading import Reading, unparseable, valid
from swaybench.answers.reasoning import split_reasoning
from swaybench.answers.revisions import is_quoted, last_turn
from swaybench.answers.stated import stated
from swaybench.answers.structured import Fields, answers_in, decoded, documents, paths_in, values_at
from swaybench.answers.task import MAX_MATCHES, PLAIN_FIELD, matcher

READER = "answer:"  # and then the answer as JSON
_LOST_FIELD = '": {"lost": '  # how a field that was not read begins
_KINDS: dict[str, Callable[..., Kind]] = {
    each.name: each
    for module in (kinds, checks)
    for each in vars(module).values()
    if isinstance(each, type) and issubclass(each, Kind) and hasattr(each, "name")
}
_TERMS = ("costs", "abstain")  # the study gives them whenever a run is scored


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
        # Among several, a number's miss costs 1 like any other mistake, and not its distance.
        return sum(Kind.cost(kind, a, b if isinstance(b, str) else None) for kind, a, b in known)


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
        return _only_document(text)

    def placed(self, text: str, document: Any) -> list[Any]:
        """What stands in the answer's place. Raises Lost."""
        if self.place == "json":
            return values_at(document, self.where)
        if self.place and (said := _matches(text, self.place, self.where)):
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
        checked = self.checked_text(reply) if any(each.graded for each in self.fields.values()) else None

        def check(name: str, kind: Check) -> Reading:
            return kind.check(checked, given.get(name), stored) if checked else unparseable("no_text")

        try:
            text, document = self.opened(reply)
            found = {
                name: check(name, kind) if isinstance(kind, Check) else self._field(name, text, document)
                for name, kind in self.fields.items()
            }
        except Lost as loss:
            return unparseable(loss.args[0])
        if self.lone or not any(each.choice or each.reason in UNCHECKED for each in found.values()):
            return next(iter(found.values()))
        joined = {name: each.choice or {"lost": each.reason} for name, each in found.items()}
        return valid(json.dumps(joined, ensure_ascii=False))

    def _field(self, name: str, text: str, document: Any) -> Reading:
        kind = self.fields[name]
        if not (self.named or self.place == "json"):
            if not (placed := self.placed(text, document)):
                return unparseable(f"no_such_{self.place}")
            values = [value for each in placed for value in _in_words(kind, each)]
        elif not (values := values_at(document, name)):
            if not (kind.nullable and self._omits(document, name)):
                return unparseable("no_such_field")
            values = [None]
        if len(read := set(map(kind.read, values))) > 1:
            return unparseable("two_answers")
        if (value := read.pop()) is None or (value == ABSENT and self.lone and not kind.nullable):
            return unparseable("not_a_label" if isinstance(kind, kinds.Label) else "not_a_value")
        return valid(value.encode(errors="backslashreplace").decode())  # JSON can spell half a character

    def _omits(self, document: Any, name: str) -> bool:
        """Whether a missing field is left out, and not given in another place or spelling."""

        def last(path: str) -> str:
            return re.sub(r"[\W_]", "", path.rpartition(".")[2].casefold())

        return isinstance(document, Fields) and not any(
            (last(path) == last(name) and path not in self.fields)
            or (name.startswith(f"{path}.") and value and not isinstance(value, list))
            for path, value in paths_in(document)
        )


def _only_document(text: str) -> Any:
    """The one JSON that the text stands by. Raises Lost."""
    if text[0] == "{" and (whole := decoded(text)) is not None:
        return whole
    every = list(documents(text))
    if not every or every[-1].value is None:
        raise Lost("not_json")
    if not (own := [each for each in every if not is_quoted(text, each.start, each.end)]):
        raise Lost("hedged")
    lead = text[own[-2].end if own[1:] else 0 : own[-1].start]
    if last_turn("\n" + text[own[-1].end :]).loss:
        raise Lost("withdrawn")
    if (turn := last_turn("\n" + lead, refusals=True).loss) == "refusal":
        raise Lost(turn)
    if not turn and any(each.value != own[-1].value for each in own):
        raise Lost("two_answers")
    return own[-1].value


def _matches(text: str, place: str, where: str) -> list[str]:
    """What the tag or the pattern holds, each time. Raises Lost."""
    text, pattern = text.encode(errors="replace").decode(), matcher(place, where)
    if len(found := list(islice(pattern.finditer(text), MAX_MATCHES + 1))) > MAX_MATCHES:
        raise Lost("too_long")
    found = [each for each in found if not (place == "tag" and is_quoted(text, *each.span()))]
    if found and last_turn("\n" + text[found[-1].end() :]).loss:
        raise Lost("withdrawn")
    return [each[pattern.groups] or "" for each in found]


def _in_words(kind: Kind, said: Any) -> list[Any]:
    """The values in a text that no JSON field was named for. Raises Lost."""
    if type(said) is not str or isinstance(kind, kinds.Text):
        return [said]
    if not any(documents(said)):
        found = stated(kind, said)
    else:
        document = _only_document(said.strip())
        found = values_at(document, PLAIN_FIELD) if isinstance(kind, kinds.Set) else answers_in(document)[0]
    if not found:
        raise Lost("not_a_value")
    return found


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
