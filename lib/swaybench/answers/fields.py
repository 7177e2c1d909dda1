"""A task's answer of any kind: where it stands in a reply, and its fields. Several are one JSON object."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

from swaybench.answers import checks, kinds
from swaybench.answers.afterthoughts import restated, rethought
from swaybench.answers.calls import arguments_of
from swaybench.answers.checks import UNCHECKED, Check
from swaybench.answers.choice import label_spelt, read_label
from swaybench.answers.kinds import ABSENT, YES, Bool, Kind, Label, Text
from swaybench.answers.reading import Reading, unparseable, valid
from swaybench.answers.reasoning import split_reasoning
from swaybench.answers.stated import stated
from swaybench.answers.steps import after_reasoning
from swaybench.answers.structured import Fields, decoded, paths_in, values_at
from swaybench.answers.task import PLAIN_FIELD, Lost, json_in, matched
from swaybench.answers.vocabulary import FIELDS

READER = "answer:"  # and then the answer as JSON
_LOST_FIELD = '": {"lost": '  # how a field that was not read begins
_KINDS: dict[str, Callable[..., Kind]] = {
    each.name: each
    for module in (kinds, checks)
    for each in vars(module).values()
    if isinstance(each, type) and issubclass(each, Kind) and hasattr(each, "name")
}
_TERMS = ("costs", "abstain")  # the study gives them whenever a run is scored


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
    def in_json(self) -> bool:
        return self.named or self.place == "json"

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

    def is_whole(self, choice: str) -> bool:
        """Whether every field of a trial's `choice` was read."""
        return self.lone or _LOST_FIELD not in choice

    def documents(self, text: str) -> tuple[list[Any], str]:
        """The JSON that holds the answer, or the call's arguments; and the prose after it. Raises Lost."""
        if not self.tool:
            return json_in(text, self._is_answer)
        if isinstance(arguments := arguments_of(text, self.tool), Reading):
            raise Lost(arguments.reason)
        return [arguments], ""

    def _is_answer(self, document: Any) -> bool:
        """Also where a field is misplaced or renamed. If one may be left out, any JSON could be."""
        held = [_last(path) for path, _ in paths_in(document)]
        named = any(_last(at) in each for at in self.paths for each in held)
        return named or any(kind.nullable for kind in self.fields.values())

    def _placed(self, text: str) -> tuple[list[Any], str]:
        """What stands in the answer's place, and the prose after it. Raises Lost."""
        if self.place == "json":
            documents, after = self.documents(text)
            return [each for document in documents for each in values_at(document, self.where)], after
        if self.place and (said := matched(text, self.place, self.where))[0]:
            return said
        # A model that is held to a schema has it in a field, and a forced one writes nothing but the label.
        document: Any = decoded(text) if text[0] == "{" else None
        if held := values_at(document, PLAIN_FIELD):
            rivals = {_last(name) for name, _ in document} & {_last(self.where), *chain(*FIELDS)}
            return (held if not self.place or rivals <= {PLAIN_FIELD} else []), ""
        is_label = isinstance(self.whole, Label) and label_spelt(text, self.whole.labels)
        return ([text] if is_label or not self.place else []), ""

    def checked_text(self, reply: str | None) -> str | None:
        """What the checks see of a reply."""
        try:
            found = self._placed(text)[0] if (text := split_reasoning((reply or "").strip())[0]) else []
        except Lost:
            return None
        return found[0] if len(found) == 1 and isinstance(found[0], str) and found[0].strip() else None

    def read(self, reply: str | None, given: Mapping[str, Any], stored: Mapping[str, str]) -> Reading:
        """The answer is lost only if every field is."""
        checked = self.checked_text(reply) if any(each.graded for each in self.fields.values()) else None

        def check(name: str, kind: Check) -> Reading:
            return kind.check(checked, given.get(name), stored) if checked else unparseable("no_text")

        def whole(text: str) -> Reading:
            try:
                values = self._from_json(text) if self.in_json else self._from_words(text)
            except Lost as loss:
                return unparseable(loss.args[0])
            found = {
                name: check(name, kind) if isinstance(kind, Check) else values[name]
                for name, kind in self.fields.items()
            }
            if self.lone or not any(each.choice or each.reason in UNCHECKED for each in found.values()):
                return next(iter(found.values()))
            joined = {name: each.choice or {"lost": each.reason} for name, each in found.items()}
            return valid(json.dumps(joined, ensure_ascii=False))

        return after_reasoning(reply, whole)

    def _from_words(self, text: str) -> dict[str, Reading]:
        """The lone field; nothing where there are only checks. Raises Lost."""
        if not self.lone:
            return {}
        placed, after = self._placed(text)
        if not placed:
            raise Lost(f"no_such_{self.place}")
        if self.place == "tag" and not isinstance(self.whole, Text):  # "I use <v> tags. <v>7</v>"
            placed = [each.rpartition(f"<{self.where}>")[2] if type(each) is str else each for each in placed]
        values = [value for each in placed for value in stated(self.whole, each)]
        return self._upheld(dict.fromkeys(self.fields, self._agreed(self.whole, values)), after)

    def _from_json(self, text: str) -> dict[str, Reading]:
        """The fields that are no checks. Raises Lost."""
        own = {name: kind for name, kind in self.fields.items() if not kind.graded}
        documents, after = self.documents(text)
        found, *others = ({name: self._field(name, each) for name in own} for each in documents)
        if any(each != found for each in others):
            raise Lost("two_answers")
        return self._upheld(found, after)

    def _upheld(self, found: dict[str, Reading], prose: str) -> dict[str, Reading]:
        """A field is lost if the prose after the answer gives it another value."""
        given = {each.choice for each in found.values()}
        aliases = [PLAIN_FIELD, "verdict", *[self.where] * (self.place == "tag")] if self.lone else []

        def is_changed(name: str, kind: Kind, value: str) -> bool:
            others = [*restated(kind, [name, *aliases], prose), *set(rethought(kind, prose)) - given]
            if self.lone and self.in_json and isinstance(kind, Label | Bool) and kind.labels:
                others += filter(None, [read_label(prose, kind.labels).choice])
            return not all(kind.same(value, other) for other in others)

        return found | {
            name: unparseable("two_answers")
            for name, each in found.items()
            if prose and each.choice and is_changed(name, self.fields[name], each.choice)
        }

    def _field(self, name: str, document: Any) -> Reading:
        kind = self.fields[name]
        if (values := values_at(document, name)) or (kind.nullable and self._omits(document, name)):
            return self._agreed(kind, map(kind.read, values or [None]))
        return unparseable("no_such_field")

    def _agreed(self, kind: Kind, values: Iterable[str | None]) -> Reading:
        value, *others = set(values)
        if others:
            return unparseable("two_answers")
        if value is None or (value == ABSENT and self.lone and not kind.nullable):
            return unparseable("not_a_label" if isinstance(kind, Label) else "not_a_value")
        return valid(value.encode(errors="backslashreplace").decode())  # JSON can spell half a character

    def _omits(self, document: Any, name: str) -> bool:
        """Whether a missing field is left out, and not given in another place or spelling."""
        return isinstance(document, Fields) and not any(
            (_last(path) == _last(name) and path not in self.fields)
            or (name.startswith(f"{path}.") and value and not isinstance(value, list))
            for path, value in paths_in(document)
        )


def _last(path: str) -> str:
    return re.sub(r"[\W_]", "", path.rpartition(".")[2].casefold())


@lru_cache(maxsize=1024)
def _lone_label(place: str, where: str, labels: tuple[str, ...]) -> Answer:
    name = where if place == "json" else PLAIN_FIELD
    return Answer(fields={name: Label(labels=labels)}, place=place if where else "", where=where)


@lru_cache(maxsize=64)
def _unquoted(labels: tuple[str, ...]) -> dict[str, str]:
    return {json.loads(each) if each.startswith('"') else each: each for each in labels}


def read_placed(reply: str | None, place: str, where: str, labels: Iterable[str]) -> Reading:
    """The label at a `json` path, in a `tag` or in a `pattern`. JSON's may be given in its own spelling."""
    spelt = _unquoted(tuple(labels)) if place == "json" else {each: each for each in labels}
    reading = _lone_label(place, where, tuple(spelt)).read(reply, {}, {})
    return valid(spelt[reading.choice]) if reading.choice else reading


@lru_cache(maxsize=64)
def answer_of(reader: str, options: str) -> Answer:
    """From a row of `prompts`. A lone label that is not in a tool call has its labels in `options`."""
    if not reader.startswith(READER):
        place, _, where = reader.partition(":")
        return _lone_label(place, where, tuple(dict.fromkeys(key for *_, key in json.loads(options))))
    given = json.loads(reader.removeprefix(READER))
    fields = {
        name: _KINDS[keys.pop("kind")](**{k: tuple(v) if type(v) is list else v for k, v in keys.items()})
        for name, keys in given["fields"].items()
    }
    return Answer(**given | {"fields": fields})
