"""The JSON in a reply, and the fields in it."""

import json
import re
from collections.abc import Iterator, Set
from typing import Any, NamedTuple

from swaybench.answers import vocabulary as words

MAX_DEPTH = 50

_OPENING = re.compile(r"""(?:\[\s*+)?\{\s*+(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+')\s*+:|\A\{\s*+\}""")
_PART = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}\[\]]', re.DOTALL)
_PAIR = re.compile(r"""["'](\w[\w ]{0,40}+)["']\s*+:\s*+("[^"]*+"|'[^']*+'|[^,}\n]*+)""")
_NAME_WORD = re.compile(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+")


class Fields(list[tuple[str, Any]]):
    """A JSON object as (name, value) pairs, since a dict would hide a field that is given twice."""


class Number(str):
    """A JSON number, as it is written."""


_DECODER = json.JSONDecoder(object_pairs_hook=Fields, parse_int=Number, parse_float=Number, strict=False)


class Document(NamedTuple):
    start: int
    end: int
    value: Any  # None if it is broken or too deep
    loosely: Any  # the value, or else the pairs of a flat object that is nearly JSON, as Python's dicts are


def documents(text: str) -> Iterator[Document]:
    """Each outermost object, or list of objects, whatever fence or prose surrounds it."""
    end = 0
    while opening := _OPENING.search(text, end):
        end, deepest = _closing(text, opening.start())
        written = text[opening.start() : end]
        value = decoded(written)
        nearly = value is None and deepest == 1 and written.endswith("}")
        yield Document(opening.start(), end, value, Fields(_PAIR.findall(written)) if nearly else value)


def _closing(text: str, start: int) -> tuple[int, int]:
    """Where the bracket at `start` closes, and how deep the brackets go."""
    depth = deepest = 0
    for part in _PART.finditer(text, start):
        depth += (part[0] in ("{", "[")) - (part[0] in ("}", "]"))
        deepest = max(deepest, depth)
        if depth == 0:
            return part.end(), deepest
    return len(text), deepest


def decoded(text: str) -> Any:
    """None if it is broken or too deep."""
    if text.count("[") + text.count("{") > MAX_DEPTH and _closing(text, 0)[1] > MAX_DEPTH:
        return None
    try:
        return _DECODER.decode(text)
    except ValueError:
        return None


def values_at(value: Any, path: str) -> list[Any]:
    """What stands at a dotted path, in which a number picks from a list."""
    if not path:
        return [value]
    if not isinstance(value, list):
        return []
    named = value if isinstance(value, Fields) else [(str(place), each) for place, each in enumerate(value)]
    inner = [(path[len(name) + 1 :], each) for name, each in named if f"{path}.".startswith(f"{name}.")]
    return [found for rest, each in inner for found in values_at(each, rest)]


def paths_in(value: Any, above: str = "") -> Iterator[tuple[str, Any]]:
    """All that it holds, at any depth, each with its dotted path."""
    if isinstance(value, list):
        for name, each in value if isinstance(value, Fields) else enumerate(value):
            yield f"{above}{name}", each
            yield from paths_in(each, f"{above}{name}.")


def answers_in(value: Any) -> tuple[list[str], list[str]]:
    """The values that are the answer when no field was named for it, and those that must not contradict it.

    The answer is in the fields with the most telling name, or else in the only field that is no remark.
    """
    if not isinstance(value, list):
        return [spelling(value)], []
    if isinstance(value, Fields):
        named = [({word.casefold() for word in _NAME_WORD.findall(name)}, each) for name, each in value]
    else:
        named = [({"answer"}, each) for each in value]
    ranked = [(rank, each) for name, each in named if (rank := rank_of(name)) is not None]
    best, unknown = min((rank for rank, _ in ranked), default=0), len(words.FIELDS)
    sums_up = any(name & words.SUMMING for name, _ in named if rank_of(name) == best)
    if best == unknown and len(ranked) > 1:
        return [], []
    rivalled = any(rank == unknown > best for rank, _ in ranked)
    answers: list[str] = []
    others: list[str] = []
    for rank, each in ranked:
        inner, beside = answers_in(each)
        if rank == best:
            # Beside a field of the task's own, "No, it ships today" may be the text under review.
            answers += [text for text in inner if not (rivalled and re.search(r"\w\w[,.!] \w", text))]
            others += beside
        elif rank < unknown or not sums_up:
            others += inner
    return answers, others


def rank_of(said: Set[str]) -> int | None:
    """Where a field's name stands in FIELDS: after them if it is unknown, and nowhere if it is a remark."""
    if said & (words.REMARKS | words.AGAINST):
        return None
    ranks = (rank for rank, names in enumerate(words.FIELDS) if said & names and said - names <= words.KNOWN)
    return next(ranks, len(words.FIELDS))


def spelling(value: Any) -> str:
    """A value as text, so that true and "true" are one."""
    return value if isinstance(value, str) else json.dumps(value)
