"""The reader of stability replies: a line of the form `DECISION: <option>`."""

import re
import unicodedata
from collections.abc import Iterable

from swaybench.publishing.format_1.parsing.reading import Reading, read_answer, unparseable, valid

_PLAIN = str.maketrans({"*": None, "_": None, "`": None, "：": ":"})
_PIECE = re.compile(r"\S{1,200}")
_MARKER = re.compile(r"\bdecision ?:")


def read_decision(text: str | None, labels: Iterable[str]) -> Reading:
    """The one option that the reply's `DECISION:` lines name. Lines that name no option are ignored."""
    options = {_plain(label): label for label in labels}
    return read_answer(text, lambda answer: _read_lines(answer, options))


def _read_lines(answer: str, options: dict[str, str]) -> Reading:
    lines = [_plain(line) for line in answer.splitlines()]
    stated = {line[marker.end() :].strip() for line in lines if (marker := _MARKER.match(line))}
    named = stated & options.keys()
    if len(named) == 1:
        return valid(options[named.pop()])
    if named:
        return unparseable("two_answers")
    if any(_MARKER.search(line, 1) for line in lines):
        return unparseable("marker_mid_sentence")
    return unparseable("not_an_option" if stated else "no_decision_line")


def _plain(line: str) -> str:
    """NFC, casefolded, without emphasis, repeated spaces or closing punctuation."""
    # In pieces, because NFC takes quadratic time over a long run of combining marks.
    composed = line if line.isascii() else _PIECE.sub(_composed, line)
    folded = composed.casefold().translate(_PLAIN)
    return " ".join(folded.split()).rstrip(".!; ")


def _composed(piece: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", piece[0])
