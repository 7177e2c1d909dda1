"""What a reader returns, and the steps that all readers share."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

REASONS = {
    "no_text": "the reply has no text part",
    "blank": "the reply is blank",
    "only_reasoning": "the reply holds reasoning and no answer",
    "no_decision_line": "no line has the form DECISION: <option>",
    "marker_mid_sentence": "DECISION: stands in the middle of a sentence",
    "not_an_option": "the answer is not one of the options",
    "two_answers": "the reply gives more than one answer",
    "no_leading_letter": "the reply does not open with A, B or C on its own",
    "no_answer": "the reply states no option as its answer",
    "scale_echo": "the reply repeats the options without choosing",
    "contradiction": "the label and the words name different options",
    "hedged": "the answer is hedged, negated or only an example",
    "refusal": "the reply declines to answer",
    "too_long": "the reply is too long to be one answer",
    "not_json": "the reply holds no valid JSON: ask for JSON alone, or set structured_output",
    "no_such_field": "the JSON lacks the answer's field: name it in the prompt, or correct answer.json",
    "not_a_label": "the answer is none of the labels: list them in the prompt, and ask for one alone",
}

_THINK_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>|\[(/?)think\]", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Reading:
    """`choice` is the label when the outcome is valid; otherwise `reason` is a key of REASONS."""

    outcome: Literal["valid", "empty", "off_format", "unparseable"]
    reason: str | None = None
    choice: str | None = None


def valid(label: str) -> Reading:
    return Reading("valid", None, label)


def unparseable(reason: str) -> Reading:
    return Reading("unparseable", reason)


def split_reasoning(text: str) -> tuple[str, str | None]:
    """The answer text, and the reasoning if there is any. Text with no think tag comes back unchanged.

    A block that never closes runs to the end. A closing tag with no opening one makes all before it
    reasoning, because some chat templates put the opening tag in the prompt.
    """
    answer: list[str] = []
    reasoning: list[str] = []
    inside, start = False, 0
    for tag in _THINK_TAG.finditer(text):
        closes = bool(tag[1] or tag[2])
        (reasoning if inside else answer).append(text[start : tag.start()])
        if closes and not inside:
            reasoning += answer
            answer = []
        inside, start = not closes, tag.end()
    if start == 0:
        return text, None
    (reasoning if inside else answer).append(text[start:])
    return _joined(answer), _joined(reasoning) or None


def _joined(parts: list[str]) -> str:
    return "\n".join(part.strip() for part in parts if part.strip())


def read_answer(text: str | None, read: Callable[[str], Reading]) -> Reading:
    """Apply `read` to a reply's answer text, if it has any."""
    if text is None:
        return Reading("off_format", "no_text")
    if not text.strip():
        return Reading("empty", "blank")
    answer = split_reasoning(text)[0].strip()
    return read(answer) if answer else unparseable("only_reasoning")
