"""A reply's text in pieces, each with the logarithm of the probability that the model gave it."""

import codecs
import json
from collections.abc import Iterable

from swaybench.answers.calls import as_stored

Piece = tuple[str, float]


def decoded(tokens: Iterable[tuple[bytes, float]]) -> list[Piece]:
    """A token that holds only the start of a character joins the next."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    pieces, held = [], 0.0
    for data, logprob in tokens:
        held += logprob
        if text := decoder.decode(data):
            pieces.append((text, held))
            held = 0.0
    return [*pieces, (decoder.decode(b"", final=True), held)]


def as_call(tool: str, arguments: list[Piece]) -> list[Piece]:
    """The pieces of the stored call, in which the arguments are a quoted string."""
    before, _, after = as_stored(None, [(tool, "")]).rpartition('""')
    quoted = [(json.dumps(text, ensure_ascii=False)[1:-1], logprob) for text, logprob in arguments]
    return [(f'{before}"', 0), *quoted, (f'"{after}', 0)]


def stored(pieces: list[Piece]) -> str:
    return json.dumps([[len(text.encode()), round(logprob, 6)] for text, logprob in pieces if text])
