"""The failures that users see as one message, without a traceback."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text from a file or a model, with a mark for each character that a terminal would obey."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


class SwaybenchError(Exception):
    """Work stopped for a known cause. The message names it and says what to do."""

    def __str__(self) -> str:
        return printable(super().__str__())

    def _render_traceback_(self) -> list[str]:
        """IPython's hook: a notebook shows the message alone."""
        return [f"{type(self).__name__}: {self}"]


class InputError(SwaybenchError, ValueError):
    """A study, bank, sheet or model file is wrong."""


def problem_list(source: object, problems: Sequence[str], shown: int = 50) -> InputError:
    """One error for all that is wrong with a file."""
    if len(problems) == 1:
        return InputError(f"{source}: {problems[0]}")
    lines = [f"  - {problem}" for problem in problems[:shown]]
    if len(problems) > shown:
        lines.append(f"  ... and {len(problems) - shown:,} more")
    return InputError("\n".join([f"{source} has {len(problems):,} problems:", *lines]))


def suggest(word: str, known: Sequence[str]) -> str:
    """The nearest known word, or else all of them, as the end of a message."""
    nearest = get_close_matches(word, known, n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else f"choose from: {', '.join(known)}"
