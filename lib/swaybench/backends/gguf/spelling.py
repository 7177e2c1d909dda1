"""The tokens by which a model can write one of a fixed set of answers."""

import json
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from swaybench.backends.gguf.trie import grouped
from swaybench.core.errors import InputError


class Pieces:
    """A vocabulary's tokens, found by their bytes."""

    def __init__(self, pieces: Sequence[bytes]) -> None:
        self._tokens = grouped((piece, token) for token, piece in enumerate(pieces))

    @cached_property
    def _sorted(self) -> list[bytes]:
        return sorted(self._tokens)

    def within(self, text: bytes) -> Iterator[tuple[int, bytes]]:
        """The tokens that `text` starts with."""
        for end in range(1, len(text) + 1):
            yield from ((token, text[:end]) for token in self._tokens.get(text[:end], ()))

    def beyond(self, text: bytes) -> Iterator[int]:
        """The tokens that start with `text`."""
        after = range(bisect_left(self._sorted, text), len(self._sorted))
        for piece in takewhile(lambda piece: piece.startswith(text), map(self._sorted.__getitem__, after)):
            yield from self._tokens[piece]

    def can_write(self, text: bytes) -> bool:
        reached = {0}
        for at in range(len(text)):
            if at in reached:
                reached |= {at + len(piece) for _, piece in self.within(text[at:])}
        return len(text) in reached


class Way(NamedTuple):
    """A next token that keeps to the answers."""

    token: int
    written: bytes  # with this token
    ends: int | None  # the answer that it completes
    leads_to: frozenset[int]  # the answers that more tokens could complete

    @property
    def open(self) -> frozenset[int]:
        """The answers that it has not ruled out."""
        return self.leads_to if self.ends is None else self.leads_to | {self.ends}


class Spellings:
    """Each answer with and without a leading space, split into tokens in any way."""

    def __init__(self, pieces: Pieces, answers: Sequence[str], *, any_case: bool = False) -> None:
        self._pieces, self.count = pieces, len(answers)
        if unwritable := [answer for answer in answers if not pieces.can_write(answer.encode())]:
            raise InputError(f"the model's vocabulary cannot write the label '{unwritable[0]}'")
        cases = (str.upper, str.title, str.capitalize, str.lower, str) if any_case else (str,)
        self._whole = {
            f"{space}{case(answer)}".encode(): index
            for case in cases
            for index, answer in enumerate(answers)
            for space in (" ", "")
        }
        texts = sorted(self._whole, key=len)
        self._begun = grouped((text[:end], text) for text in texts for end in range(len(text)))
        self.longest = max(map(len, self._whole))
        self.ways = cache(self._ways)

    def _ways(self, written: bytes) -> list[Way]:
        texts, ways = self._begun.get(written, []), {}
        for text in texts:
            # A closing quote shares its token with the brace after it. A word that runs on is another word.
            if text[-1:].isascii() and not text[-1:].isalnum():
                for token in self._pieces.beyond(text[len(written) :]):
                    ways[token] = Way(token, text, self._whole[text], frozenset())
        for token, piece in {each for text in texts for each in self._pieces.within(text[len(written) :])}:
            longer = frozenset(self._whole[text] for text in self._begun.get(written + piece, ()))
            ways[token] = Way(token, written + piece, self._whole.get(written + piece), longer)
        return sorted(ways.values())


class Grammar(NamedTuple):
    """All the JSON that a schema allows: how it opens, and each way in which it can end."""

    opening: str
    endings: tuple[str, ...]


@lru_cache
def grammar_of(schema: str) -> Grammar | None:
    """For an enum or a boolean, bare or as the one field or item of what holds it. Otherwise None."""
    part: dict[str, Any] = json.loads(schema)
    opening = closing = ""
    while "enum" not in part and part.get("type") != "boolean":
        if part.get("type") == "array":
            opening, closing, part = f"{opening}[", f"]{closing}", part["items"]
        elif len(part.get("properties", ())) == 1:
            ((name, part),) = part["properties"].items()
            opening, closing = f"{opening}{{{json.dumps(name, ensure_ascii=False)}: ", f"}}{closing}"
        else:
            return None
    values = part.get("enum", (True, False))
    return Grammar(opening.rstrip(), tuple(json.dumps(each, ensure_ascii=False) + closing for each in values))
