"""The readers of a task's replies: a label in plain text, or a field of a JSON reply."""

import json
import re
from collections.abc import Iterable

from swaybench.parsing.reading import Reading, read_answer, unparseable, valid
from swaybench.parsing.structured import documents, spelling, values_at


def read_label(text: str | None, labels: Iterable[str]) -> Reading:
    """The one label that stands alone on a line, or after a lead-in such as `Answer:`."""
    known = {_folded(label): label for label in labels}

    def read(answer: str) -> Reading:
        lines = [_folded(line) for line in answer.splitlines()]
        said = {line if line in known else line.rpartition(":")[2].strip(" .!*`\"'") for line in lines}
        return _only({known[each] for each in said if each in known} or {None})

    return read_answer(text, read)


def read_field(text: str | None, path: str, labels: Iterable[str]) -> Reading:
    """The label, given in its JSON spelling, that is the value at a dotted path of the reply's JSON."""
    known = {_folded(_unquoted(label)): label for label in labels}

    def read(answer: str) -> Reading:
        found = [document.value for document in documents(answer) if document.value is not None]
        values = [_folded(spelling(value)) for each in found for value in values_at(each, path)]
        if not values:
            return unparseable("no_such_field" if found else "not_json")
        return _only({known.get(value) or known.get(re.sub(r"(?<=\d)\.0+$", "", value)) for value in values})

    return read_answer(text, read)


def _only(named: set[str | None]) -> Reading:
    if len(named) > 1:
        return unparseable("two_answers")
    label = named.pop()
    return unparseable("not_a_label") if label is None else valid(label)


def _unquoted(label: str) -> str:
    return json.loads(label) if label.startswith('"') else label


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
