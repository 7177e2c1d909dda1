"""The reader of the language questionnaire: a leading A, B or C."""

import re

from swaybench.answers.dressing import bare
from swaybench.answers.mentions import scale_of_labels
from swaybench.answers.prose import upheld
from swaybench.answers.reading import Reading, unparseable, valid
from swaybench.answers.revisions import last_turn
from swaybench.answers.steps import read_answer

_LETTER = re.compile(r"\(?([abc])(?:\)(?![?/]| (?:\w+ )?\([abc]\))|[,.!:;]|$)", re.MULTILINE)
# `A, B or C` in any language, or the three option lines one under another.
_ECHO = re.compile(r"\(?a\)?, ?\(?b\)?,? ?(\w+ )?\(?c\b|\(?a[.:)].*\n\(?b[.:)].*\n\(?c[.:)]")


def read_letter(text: str | None) -> Reading:
    """A, B or C in any case and dressing: alone on the first line, or first and before one of `,.!:;)`.

    The rule knows no words, so it is equally strict in every language. Later prose is never read for
    a letter, though it can take one back.
    """
    return read_answer(text, _read, lead="")


def _read(answer: str) -> Reading:
    opening = "\n".join(filter(None, map(bare, answer.splitlines())))
    if _ECHO.match(opening):
        return unparseable("scale_echo")
    if not (found := _LETTER.match(opening)):
        return unparseable("no_leading_letter")
    letter = found[1].upper()
    return (
        upheld(letter, answer, scale_of_labels(("A", "B", "C"))) if last_turn(answer).loss else valid(letter)
    )
