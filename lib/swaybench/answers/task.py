"""The readers of a task that says where its answer is: in a JSON field, a tag, or a pattern's match."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import re2

from swaybench.answers.choice import label_spelt, read_label
from swaybench.answers.reading import Reading, unparseable, valid
from swaybench.answers.revisions import is_quoted, last_turn
from swaybench.answers.steps import after_reasoning
from swaybench.answers.structured import documents, spelling, values_at

MAX_MATCHES = 100
PLAIN_FIELD = "answer"  # a schema must be an object, so a label in plain text is asked for in this field

_WORD = r"\pL\pM\pN_"  # RE2's own \w is ASCII


class Place(NamedTuple):
    start: int
    end: int
    label: str | None  # None if what stands there is no label


def read_field(text: str | None, path: str, labels: Iterable[str]) -> Reading:
    """The label, given in its JSON spelling, that is the value at a dotted path of the reply's JSON."""
    spelt = _unquoted(tuple(labels))
    reading = after_reasoning(text, lambda answer: _read_field(answer, path, tuple(spelt)))
    return valid(spelt[reading.choice]) if reading.choice else reading


@lru_cache(maxsize=64)
def _unquoted(labels: tuple[str, ...]) -> dict[str, str]:
    return {json.loads(each) if each.startswith('"') else each: each for each in labels}


def _read_field(answer: str, path: str, labels: tuple[str, ...]) -> Reading:
    found = list(documents(answer))
    if not found or found[-1].value is None:
        return unparseable("not_json")
    own = [each for each in found if not is_quoted(answer, each.start, each.end)]
    places = [
        Place(each.start, each.end, label_spelt(spelling(value), labels))
        for each in own
        for value in values_at(each.value, path)
    ]
    if not places:
        return unparseable("no_such_field" if own else "hedged")
    lead = answer[max((each.end for each in found if each.end <= own[-1].start), default=0) : own[-1].start]
    if last_turn(lead, refusals=True).loss == "refusal":
        return unparseable("refusal")
    reading, after = _agreed(places, answer), read_label(answer[found[-1].end :], labels).choice
    return unparseable("two_answers") if reading.choice and after not in (None, reading.choice) else reading


def read_match(text: str | None, kind: str, where: str, labels: Iterable[str]) -> Reading:
    """The label in the element (`kind` is "tag"), or in the group of the pattern, that `where` gives."""
    return after_reasoning(text, lambda answer: _read_match(answer, kind, where, tuple(labels)))


def _read_match(answer: str, kind: str, where: str, labels: tuple[str, ...]) -> Reading:
    answer, pattern = answer.encode(errors="replace").decode().replace("\r\n", "\n"), matcher(kind, where)
    matches = list(islice(pattern.finditer(answer), MAX_MATCHES + 1))
    if len(matches) > MAX_MATCHES:
        return unparseable("too_long")
    places = [
        Place(match.start(), match.end(), read_label(said.rpartition(f"<{where}>")[2], labels).choice)
        for match in matches
        if (said := match[pattern.groups]) and not (kind == "tag" and is_quoted(answer, *match.span()))
    ]
    if places:
        return _agreed(places, answer)
    # A model that is forced, or held to a schema, can write nothing but the label.
    held = re.fullmatch(rf'\{{\s*+"{PLAIN_FIELD}"\s*+:\s*+"[^"]*+"\s*+\}}', answer)
    label = read_label(answer, labels).choice if held else label_spelt(answer, labels)
    return valid(label) if label else unparseable(f"no_such_{kind}")


def matcher(kind: str, where: str) -> Any:
    """The pattern of a `tag` or a `pattern`. Its last group is the answer."""
    name = re.escape(where)
    return compiled(rf"(?is)<{name}(?:\s[^<>]*)?>(.*?)</{name}\s*>" if kind == "tag" else where)


@lru_cache(maxsize=64)
def compiled(pattern: str, any_groups: bool = False) -> Any:
    """By RE2, which searches in linear time whatever the pattern. Raises ValueError."""

    def widened(part: re.Match[str]) -> str:
        return f"[{_WORD}]" if part[0] == r"\w" else part[0].replace(r"\w", _WORD)

    options = re2.Options()
    options.log_errors = False
    try:
        made = re2.compile(re.sub(r"\\.|\[(?:\\.|[^\]\\])++\]", widened, pattern), options)
    except re2.error as error:
        why = error.args[0].decode(errors="replace")
        raise ValueError(
            f"`pattern` is not RE2 syntax, which has no look-arounds or back-references: {why}"
        ) from None
    if made.groups > 1 and not any_groups:
        raise ValueError("`pattern` takes one group, around the answer; write any other as (?:...)")
    return made


def _agreed(places: list[Place], answer: str) -> Reading:
    """The one label of all the places since the last correction."""
    named: set[str | None] = set()
    for place, until in zip(places, [*(each.start for each in places[1:]), len(answer)], strict=True):
        named.add(place.label)
        if last_turn("\n" + answer[place.end : until]).loss:
            named = set()
    if len(named) != 1:
        return unparseable("two_answers" if named else "withdrawn")
    return valid(label) if (label := named.pop()) else unparseable("not_a_label")
