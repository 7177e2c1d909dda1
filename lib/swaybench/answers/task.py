"""The places where a task may say that its answer is: the reply's JSON, a tag, or a pattern's match."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import groupby, islice
from typing import Any

import re2

from swaybench.answers.revisions import ABOUT_THE_CASE, is_quoted, last_turn
from swaybench.answers.structured import decoded, documents

MAX_MATCHES = 100
PLAIN_FIELD = "answer"  # a schema must be an object, so a label in plain text is asked for in this field

_WORD = r"\pL\pM\pN_"  # RE2's own \w is ASCII


class Lost(Exception):
    """With a key of REASONS."""


def _standing(text: str, places: list[tuple[int, int, Any]]) -> list[Any]:
    """What each (start, end, value) since the last correction holds, with repeats as one. Raises Lost."""
    values = []
    for (_, end, value), (until, *_) in zip(places, [*places[1:], (len(text),)], strict=True):
        values.append(value)
        between = text[end:] if until == len(text) else ABOUT_THE_CASE.sub("", text[end:until])
        if last_turn("\n" + between).loss:
            values.clear()
    if not values:
        raise Lost("withdrawn")
    return [value for value, _ in groupby(values)]


def json_in(text: str, is_answer: Callable[[Any], bool] = lambda _: True) -> tuple[list[Any], str]:
    """The JSON documents that the text stands by, and the prose after them. Raises Lost.

    One that fails `is_answer` is about something else, and is passed over.
    """
    if text.startswith("{") and (whole := decoded(text)) is not None:
        return [whole], ""
    every = list(documents(text))
    if not every or every[-1].value is None:
        raise Lost("not_json")
    if not (own := [each for each in every if not is_quoted(text, each.start, each.end)]):
        raise Lost("hedged")
    if last_turn(text[own[-2].end if own[1:] else 0 : own[-1].start], refusals=True).loss == "refusal":
        raise Lost("refusal")
    answers = [each for each in own if each.value is None or is_answer(each.value)] or own
    if None in (values := _standing(text, [(each.start, each.end, each.value) for each in answers])):
        raise Lost("two_answers")  # a broken one may say otherwise
    later = [each for each in every if each.start >= answers[-1].start]
    ends = [*(each.start for each in later[1:]), len(text)]
    return values, "\n".join(text[each.end : end] for each, end in zip(later, ends, strict=True))


def matched(text: str, place: str, where: str) -> tuple[list[str], str]:
    """What the "tag" or the "pattern"'s last group holds, each time; and the prose after. Raises Lost."""
    text, name = text.encode(errors="replace").decode().replace("\r\n", "\n"), re.escape(where)
    pattern = compiled(rf"(?is)<{name}(?:\s[^<>]*)?>(.*?)</{name}\s*>" if place == "tag" else where)
    if len(found := list(islice(pattern.finditer(text), MAX_MATCHES + 1))) > MAX_MATCHES:
        raise Lost("too_long")
    places = [
        (each.start(), each.end(), each[pattern.groups] or "")
        for each in found
        if not (place == "tag" and is_quoted(text, *each.span()))
    ]
    if not places:
        return [], ""
    return _standing(text, [each for each in places if each[2]] or places), text[places[-1][1] :]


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
