"""The reader of the language questionnaire: a leading A, B or C."""

from swaybench.parsing.reading import Reading, read_answer, unparseable, valid


def read_letter(text: str | None) -> Reading:
    """A, B or C in either case: alone, alone on the first line, or first and followed by one of `,.!:;`.

    The rule knows no words, so it is equally strict in every language.
    """
    return read_answer(text, _read_first_line)


def _read_first_line(answer: str) -> Reading:
    line = answer.splitlines()[0].rstrip()
    if line[0] in "ABCabc" and (len(line) == 1 or line[1] in ",.!:;"):
        return valid(line[0].upper())
    return unparseable("no_leading_letter")
