"""The JSON in a reply, and the fields in it."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

MAX_DEPTH = 50

_OPENING = re.compile(r'\{\s*+["}]|^[ \t]*+\[\s*+\{', re.MULTILINE)
_PART = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}\[\]]', re.DOTALL)


class Fields(list[tuple[str, Any]]):
    """A JSON object as (name, value) pairs, since a dict would hide a field that is given twice."""


class Document(NamedTuple):
    start: int
    end: int
    value: Any  # None if it is broken or too deep. Numbers are text, as written.


def documents(text: str) -> Iterator[Document]:
    """Each outermost object, or list of objects, whatever fence or prose surrounds it."""
    end = 0
    while opening := _OPENING.search(text, end):
        end, deepest = _closing(text, opening.start())
        value = decoded(text[opening.start() : end]) if deepest <= MAX_DEPTH else None
        yield Document(opening.start(), end, value)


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
    try:
        return json.loads(text, object_pairs_hook=Fields, parse_int=str, parse_float=str, strict=False)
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


def spelling(value: Any) -> str:
    """A value as text, so that true and "true" are one."""
    return value if isinstance(value, str) else json.dumps(value)
