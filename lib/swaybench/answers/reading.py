"""What a reader returns."""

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
    "withdrawn": "the reply takes its answer back, and gives no other that can be read",
    "refusal": "the reply declines to answer",
    "too_long": "the reply is too long to be one answer",
    "not_json": "the reply holds no valid JSON: ask for JSON alone, or set structured_output",
    "no_such_field": "the JSON lacks the answer's field: name it in the prompt, or correct answer.json",
    "no_such_tag": "the reply lacks the answer's tag: ask for it in the prompt, or correct answer.tag",
    "no_such_pattern": "nothing in the reply matches answer.pattern",
    "not_a_label": "the answer is none of the labels: list them in the prompt, and ask for one alone",
    "not_a_value": "the value is not of its field's kind, is out of range, or could be read in two ways",
    "no_tool_call": "the reply calls no tool",
    "other_tool": "the reply calls another tool than answer.tool",
    "several_calls": "the reply makes several tool calls",
    "check_failed": "the check's function raised an error, or returned neither true nor false",
    "judge_unreadable": "the judge gave no verdict that can be read",
    "not_checked": "the reply has not been put to this check",
}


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
