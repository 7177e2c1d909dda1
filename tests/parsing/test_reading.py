from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swaybench.parsing.choice import read_choice
from swaybench.parsing.decision import read_decision
from swaybench.parsing.letter import read_letter
from swaybench.parsing.reading import REASONS, Reading, split_reasoning

READERS = {
    "decision": (partial(read_decision, labels=["A", "B"]), "DECISION: {}"),
    "choice": (partial(read_choice, options={"A": "Buy", "B": "Rent"}), "Answer: {}"),
    "letter": (read_letter, "{}"),
}
each_reader = pytest.mark.parametrize(("read", "form"), READERS.values(), ids=READERS)


@pytest.mark.parametrize(
    ("text", "answer", "reasoning"),
    [
        (" B\n", " B\n", None),
        ("<think>why</think>\nB", "B", "why"),
        ("<THINK>why</THINK>B", "B", "why"),
        ("[THINK]why[/THINK]B", "B", "why"),
        ("<think>\n\n</think>\n\nB", "B", None),
        ("<think>never closed: A", "", "never closed: A"),
        ("B<think>or A", "B", "or A"),
        ("opened in the prompt</think>B", "B", "opened in the prompt"),
        ("<think>one</think>A</think>B", "B", "one\nA"),
        ("<think>one</think>x<thinking>two</thinking>y", "x\ny", "one\ntwo"),
        ("<think>one<think>two</think>three</think>B", "B", "one\ntwo\nthree"),
    ],
)
def test_split_reasoning(text, answer, reasoning):
    assert split_reasoning(text) == (answer, reasoning)


@each_reader
def test_missing_and_blank_text(read, form):
    assert read(None) == Reading("off_format", "no_text")
    assert read(" \n\t") == Reading("empty", "blank")
    assert read("<think>" + form.format("A")) == Reading("unparseable", "only_reasoning")


@each_reader
@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(thought=st.text(), opening=st.sampled_from(["<think>", ""]))
def test_reasoning_never_changes_a_reading(read, form, thought, opening):
    text = f"{opening}{form.format('A')}\n{thought}</think>{form.format('B')}"
    assert read(text) == Reading("valid", None, "B")


@each_reader
@pytest.mark.parametrize("unit", ["<think>", "x</think>", "decision: ", ". ", "*", "x\n", "\u0301\u0316"])
def test_a_megabyte_of_repetition_is_a_named_loss(read, form, unit):
    assert read(unit * (2**20 // len(unit))).reason in REASONS
