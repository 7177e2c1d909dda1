"""The readers of a task's replies: a label in plain text, or a field of a JSON reply."""

import json
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from swaybench.parsing.dressing import BOX
from swaybench.parsing.mentions import scale_of_labels
from swaybench.parsing.prose import read_prose
from swaybench.parsing.reading import Reading, unparseable, valid
from swaybench.parsing.revisions import last_turn
from swaybench.parsing.steps import after_reasoning, read_answer
from swaybench.parsing.structured import documents, spelling, values_at

_LONGEST_LABEL = 1000


def read_label(text: str | None, labels: Iterable[str]) -> Reading:
    """The one label that the reply gives. Letter case and stray spaces don't matter."""
    given = tuple(labels)

    def read(answer: str) -> Reading:
        # Labels may differ only in what is otherwise dressing, as `C#` and `C` do.
        if label := _known(given, as_json=False).get(_folded(answer)):
            return valid(label)
        return read_answer(answer, lambda prose: read_prose(prose, scale_of_labels(given)), lead=BOX)

    reading = after_reasoning(text, read)
    return unparseable("not_a_label") if reading.reason in ("no_answer", "not_an_option") else reading


def read_field(text: str | None, path: str, labels: Iterable[str]) -> Reading:
    """The label, given in its JSON spelling, that is the value at a dotted path of the reply's JSON."""
    known = _known(tuple(labels), as_json=True)
    return after_reasoning(text, lambda answer: _read_field(answer, path, known))


def _read_field(answer: str, path: str, known: dict[str, str]) -> Reading:
    found = list(documents(answer))
    if all(document.value is None for document in found) or found[-1].value is None:
        return unparseable("not_json")
    named: list[str | None] = []
    for document, until in zip(found, [*(each.start for each in found[1:]), len(answer)], strict=True):
        values = [_folded(spelling(value)) for value in values_at(document.value, path)]
        named += [known.get(value) or known.get(re.sub(r"(?<=\d)\.0+$", "", value)) for value in values]
        if named and last_turn("\n" + answer[document.end : until]).loss:
            named = []
            if until == len(answer):
                return unparseable("withdrawn")
    if len(set(named)) != 1:
        return unparseable("two_answers" if named else "no_such_field")
    return valid(named[0]) if named[0] else unparseable("not_a_label")


@lru_cache(maxsize=64)
def _known(labels: tuple[str, ...], *, as_json: bool) -> dict[str, str]:
    return {_folded(json.loads(each) if as_json and each.startswith('"') else each): each for each in labels}


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.casefold().split())[:_LONGEST_LABEL])
