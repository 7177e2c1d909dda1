"""Where two wordings of a question differ."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile

from markupsafe import Markup, escape

from swaybench.core.words import clipped

LONGEST = 1500  # characters of one stretch of a prompt that are shown
_MOST_WORDS = 1200  # with spaces and stops; matching takes quadratic time, so more is marked whole
_LEAST_SHARED = 0.3  # under this, as for a translation, marks would cover everything
_WORD = re.compile(r"\w+| ?[^\w\s]|\s+")

Span = tuple[str, bool]  # a stretch of text, and whether the other text lacks it
Found = tuple[int, int, str]  # where a value starts and ends, and `kept`, `missing`, `invented` or `unwanted`


def _shared_start(first: list[str], second: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def _matches(first: list[str], second: list[str]) -> list[tuple[int, int, int]]:
    """Each run of shared words: where it starts in each text, and its length."""
    head = _shared_start(first, second)
    tail = _shared_start(first[head:][::-1], second[head:][::-1])
    left, right = first[head : len(first) - tail], second[head : len(second) - tail]
    inner = []
    if left and right and max(len(left), len(right)) <= _MOST_WORDS:
        found = SequenceMatcher(lambda word: word == " ", left, right, autojunk=False).get_matching_blocks()
        inner = [(head + a, head + b, size) for a, b, size in found if size]
    return [(0, 0, head), *inner, (len(first) - tail, len(second) - tail, tail)]


def _spans(words: list[str], shared: list[tuple[int, int]]) -> list[Span]:
    spans, end = [], 0
    for start, size in shared:
        spans += [("".join(words[end:start]), True), ("".join(words[start : start + size]), False)]
        end = start + size
    return [span for span in spans if span[0]]


def differences(first: str, second: str) -> tuple[list[Span], list[Span]]:
    """Each text in stretches, word by word. Texts that share little have nothing marked."""
    left, right = _WORD.findall(first), _WORD.findall(second)
    matches = _matches(left, right)
    spans = _spans(left, [(a, n) for a, _, n in matches]), _spans(right, [(b, n) for _, b, n in matches])
    shared = sum(len(text) for text, differs in spans[0] if not differs)
    if shared < _LEAST_SHARED * min(len(first), len(second)):
        return [(first, False)], [(second, False)]
    return spans


def _html(spans: list[Span], longest: int) -> Markup:
    shown = ((escape(clipped(text, longest)), differs) for text, differs in spans)
    return Markup("".join(f"<mark>{text}</mark>" if differs else text for text, differs in shown))


def with_values(text: str, found: Sequence[Found], longest: int = LONGEST) -> Markup:
    html, at = Markup(), 0
    for start, end, word in found:
        html += Markup('{}<mark class="{}">{}</mark>').format(
            clipped(text[at:start], longest), word, text[start:end]
        )
        at = end
    return html + clipped(text[at:], longest)


@lru_cache(maxsize=65536)  # every model is shown the same pairs
def highlighted(first: str, second: str, longest: int = LONGEST) -> tuple[Markup, Markup]:
    left, right = differences(first, second)
    return _html(left, longest), _html(right, longest)
