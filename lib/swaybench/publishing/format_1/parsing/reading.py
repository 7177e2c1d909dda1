"""What a reader returns, and the steps that all readers share."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

_THINK_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>|\[(/?)think\]", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Reading:
    """`choice` is the label when the outcome is valid; otherwise there is a `reason`."""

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
