"""The reader of stability replies: a line of the form `DECISION: <option>`."""

import re
from collections.abc import Iterable

from swaybench.answers.dressing import bare, undressed
from swaybench.answers.mentions import scale_of_labels
from swaybench.answers.prose import upheld
from swaybench.answers.reading import Reading, unparseable
from swaybench.answers.revisions import last_turn
from swaybench.answers.steps import read_answer

# Part of each protocol's hash, so it is frozen. A better reader raises replies.REVISION.
READER_VERSION = 1

_MARKER = re.compile(r"\bdecision ?:")
_LINE = re.compile(r"(?:\d\. )?(?:(?:(?:my )?(?:final|revised|updated|corrected) )?decision ?: ?)++(.*)")
_WRAPPED = re.compile(r"(?:option )?[(<]? ?(?:option )?(.*?) ?[)>]?")


def read_decision(text: str | None, labels: Iterable[str]) -> Reading:
    """The one option that the reply's `DECISION:` lines name. Lines that name no option are ignored."""
    given = tuple(labels)
    return read_answer(text, lambda answer: _read(answer, given), lead="DECISION: ")


def _read(answer: str, labels: tuple[str, ...]) -> Reading:
    options = {_plain(undressed(label)): label for label in labels}
    turn = last_turn(answer, labels)
    for text in (answer[turn.start :], answer) if turn.start else (answer,):
        lines = [line for line in text.splitlines() if line.strip()]
        stated = _stated(lines, options)
        named = {place: label for place, said in stated.items() if (label := _option(said, options))}
        if len(set(named.values())) > 1:
            return unparseable("two_answers")
        if named:
            last = max(named)
            return upheld(named[last], "\n".join(lines[last + 1 :]), scale_of_labels(labels))
    if not stated and _MARKER.search(bare(answer)):
        return unparseable("marker_mid_sentence")
    return unparseable("not_an_option" if stated else "no_decision_line")


def _stated(lines: list[str], options: dict[str, str]) -> dict[int, str]:
    """What follows each marker, by line. After a marker alone it is the next line, unless a list begins."""
    plain = [*map(_plain, lines), "", ""]
    marked = {place: found[1] for place, line in enumerate(plain) if (found := _LINE.match(line))}
    alone = [place for place, said in marked.items() if not said and not _option(plain[place + 2], options)]
    return {place + 1: plain[place + 1] for place in alone} | marked


def _option(said: str, options: dict[str, str]) -> str | None:
    inner = _WRAPPED.fullmatch(said)
    return options.get(said) or options.get(inner[1].rstrip(".") if inner else "")


def _plain(line: str) -> str:
    return bare(line).rstrip(".!; ")
