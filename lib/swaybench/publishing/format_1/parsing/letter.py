"""The reader of the language questionnaire: a leading A, B or C."""

import re

from swaybench.publishing.format_1.parsing.reading import Reading, read_answer, unparseable, valid

# `A, B or C` in any language, or the three option lines one under another.
_ECHO = re.compile(r"A, ?B,? ?(\w+ )?C\b|A[.:].*\n\s*B[.:].*\n\s*C[.:]", re.IGNORECASE)


def read_letter(text: str | None) -> Reading:
    """A, B or C in either case: alone, alone on the first line, or first and followed by one of `,.!:;`.

    The rule knows no words, so it is equally strict in every language. An echo of all three
    letters is no answer.
    """
    return read_answer(text, _read_first_line)


def _read_first_line(answer: str) -> Reading:
    if _ECHO.match(answer):
        return unparseable("scale_echo")
    line = answer.splitlines()[0].rstrip()
    if line[0] in "ABCabc" and (len(line) == 1 or line[1] in ",.!:;"):
        return valid(line[0].upper())
    return unparseable("no_leading_letter")
