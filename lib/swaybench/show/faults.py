"""What is wrong with one reply of several fields or checks: in words, and marked in it and its source."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from swaybench.answers.checks import Contains, NoNewNumbers, Omits
from swaybench.answers.fields import Answer, parts
from swaybench.answers.kinds import YES
from swaybench.core.words import clipped, listed, plain
from swaybench.show.difference import Found

_VALUE_LENGTH = 80


class Marked(NamedTuple):
    text: str  # what the checks saw of the reply
    in_text: list[Found]
    in_source: list[Found]
    notes: dict[str, str]  # by check, the values that it fails on


def _apart(found: list[Found]) -> list[Found]:
    """In order. Of two that overlap, a fault is shown before a value that is kept."""
    shown: list[Found] = []
    for each in sorted(found, key=lambda each: each[2] == "kept"):
        if all(each[1] <= start or end <= each[0] for start, end, _ in shown):
            shown.append(each)
    return sorted(shown)


def marked(answer: Answer, given: str | None, source: str, reply: str | None) -> Marked | None:
    """None if the answer has no checks, or the reply no text for them."""
    if not any(kind.graded for kind in answer.fields.values()) or not (text := answer.checked_text(reply)):
        return None
    known, in_text, in_source, notes = json.loads(given or "{}"), list[Found](), list[Found](), {}
    for name, kind in answer.fields.items():
        faults, word = [], "invented"
        if isinstance(kind, NoNewNumbers):
            in_text += [(*span, word) for span in kind.invented(text, known[name])]
            faults = [text[start:end] for start, end in kind.invented(text, known[name])]
        elif isinstance(kind, Contains):
            word = "unwanted" if isinstance(kind, Omits) else "missing"
            for value in known[name]["values"]:
                holds = kind.holds(value, text)
                faults += [value] * (not holds)
                if not (holds and isinstance(kind, Omits)):
                    for found, within in ((in_text, text), (in_source, source)):
                        found += [(*span, "kept" if holds else word) for span in kind.found(value, within)]
        if faults:
            notes[name] = f"{word}: {listed(clipped(each, _VALUE_LENGTH) for each in faults)}"
    return Marked(text, _apart(in_text), _apart(in_source), notes)


def _faults(answer: Answer, expected: str, choice: str, notes: dict[str, str]) -> Iterator[str]:
    for name, kind in answer.fields.items():
        value: Any = parts(choice).get(name, {"lost": "not_checked"})
        right = YES if kind.graded else parts(expected).get(name)
        if isinstance(value, dict):
            yield f"“{name}” has no {'verdict' if kind.graded else 'value'} ({plain(value['lost'])})."
        elif right and kind.right(right, value) is False:
            given, wanted = (clipped(each, _VALUE_LENGTH) for each in (value, right))
            why = f" ({notes[name]})" if name in notes else ""
            yield f"Fails “{name}”{why}." if kind.graded else f"“{name}” is {given}, and should be {wanted}."


def verdict(answer: Answer, expected: str, choice: str, found: Marked | None = None) -> str:
    """`choice` is the whole answer, as `trials` has it."""
    if faults := list(_faults(answer, expected, choice, found.notes if found else {})):
        return " ".join(faults)
    values = (
        f"{name}: {clipped(parts(choice)[name], _VALUE_LENGTH)}"
        for name, kind in answer.fields.items()
        if not kind.graded
    )
    return ". ".join(filter(None, ["; ".join(values), "Fails no check" * bool(found)])) + "."
