"""A stored reply -> its outcome, by the reader that its prompt names."""

import json
from functools import lru_cache

from swaybench.answers.choice import read_choice, read_label
from swaybench.answers.decision import read_decision
from swaybench.answers.fields import READER, answer_of, read_placed
from swaybench.answers.letter import read_letter

# Raised whenever any reply would be read differently. Runs and sites record it, outside every hash.
REVISION = 4

OUTCOMES = ("valid", "blocked_upstream", "refused", "truncated", "off_format", "empty", "unparseable")


_ENDED_BY = {"blocked": "blocked_upstream", "refusal": "refused", "length": "truncated"}


@lru_cache(maxsize=4096)
def options_of(options: str) -> tuple[dict[str, str], dict[str, str]]:
    """The words and the key of each label."""
    shown = json.loads(options)
    return {label: words for label, words, _ in shown}, {label: key for label, _, key in shown}


@lru_cache(maxsize=50_000)
def read_reply(
    text: str | None, finish: str, reader: str, options: str, given: str | None = "", checked: str | None = ""
) -> tuple[str | None, ...]:
    """A reply's outcome, reason, label and choice. The other arguments are as in `prompts` and `trials`."""
    if finish in _ENDED_BY:
        return _ENDED_BY[finish], None, None, None
    if text is None:
        return "off_format", "function_failed" if finish == "error" else None, None, None
    if reader.startswith(READER):
        reading = answer_of(reader, options).read(
            text, json.loads(given or "{}"), json.loads(checked or "{}")
        )
        return reading.outcome, reading.reason, None, reading.choice
    words, keys = options_of(options)
    place, _, where = reader.partition(":")
    if where:
        reading = read_placed(text, place, where, words)
    elif reader == "decision":
        reading = read_decision(text, list(words))
    elif reader == "label":
        reading = read_label(text, words)
    else:
        reading = read_letter(text) if reader == "letter" else read_choice(text, words)
    if reading.choice is not None and reading.choice not in keys:
        return "unparseable", "not_an_option", None, None
    return reading.outcome, reading.reason, reading.choice, keys.get(reading.choice or "")
