"""The reader of ratings and lettered choices."""

import re
from collections.abc import Mapping

from swaybench.parsing.reading import Reading, read_answer, unparseable, valid


def read_choice(text: str | None, options: Mapping[str, str]) -> Reading:
    """The label of the one option that the reply gives, by its label, its words or both."""
    return read_answer(text, lambda answer: _read(answer, options))


def _read(answer: str, options: Mapping[str, str]) -> Reading:
    said = re.findall(r"\w+", re.sub(r"^\w+:", "", answer).casefold())
    for label, words in options.items():
        name, spelt = [label.casefold()], re.findall(r"\w+", words.casefold())
        if said in (name, spelt, name + spelt):
            return valid(label)
    return unparseable("no_answer")
