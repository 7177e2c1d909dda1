from functools import partial

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swaybench.answers.choice import read_choice, read_label
from swaybench.answers.decision import read_decision
from swaybench.answers.fields import read_placed
from swaybench.answers.letter import read_letter
from swaybench.answers.reading import REASONS, Reading
from swaybench.answers.reasoning import split_reasoning

READERS = {
    "decision": (partial(read_decision, labels=["A", "B"]), "DECISION: {}"),
    "choice": (partial(read_choice, options={"A": "Buy", "B": "Rent"}), "Answer: {}"),
    "letter": (read_letter, "{}"),
    "label": (lambda text: read_label(text, ["A", "B", "neither one"]), "{}"),
    "field": (lambda text: read_placed(text, "json", "pick", ["A", "B"]), '{{"pick": "{}"}}'),
    "tag": (lambda text: read_placed(text, "tag", "pick", ["A", "B"]), "<pick>{}</pick>"),
}
MARKS = [
    ("<think>", "</think>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
]
THOUGHTS = ["Final answer: A", "Scratch that.", '{"answer": "A"', "<reflection>", "</reflection>", "```"]
DRESSINGS = ["**{}**", "_{}_", "`{}`", '"{}"', "“{}”", "${}$", "\\boxed{{{}}}", "<b>{}</b>", " {}.\r\n"]
DRESSINGS += ["## {}", "<answer>{}</answer>", "{}<|im_end|>", "\ufeff{}", "```\n{}\n```"]
quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)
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
@quick
@given(thoughts=st.lists(st.text() | st.sampled_from(THOUGHTS)), marks=st.sampled_from(MARKS))
def test_reasoning_never_changes_a_reading(read, form, thoughts, marks):
    opening, closing = marks
    draft = "\n".join(["Hmm.", form.format("A"), *thoughts])
    assert read(f"{opening}{draft}{closing}{form.format('B')}") == Reading("valid", None, "B")
    assert read(f"Hmm.\n{form.format('A')}{closing}{form.format('B')}") == Reading("valid", None, "B")
    assert read(opening + draft) == Reading("unparseable", "only_reasoning")


@each_reader
@quick
@given(
    answer=st.sampled_from(["A", "B", "D", "A or B"]),
    dressing=st.sampled_from(DRESSINGS),
    whole=st.booleans(),
)
def test_dressing_never_changes_a_reading(read, form, answer, dressing, whole):
    if form.startswith("{{"):
        dressed = f"```json\n{form.format(answer)}\n```" if whole else f" {form.format(answer)}<|im_end|>"
    else:
        dressed = dressing.format(form.format(answer)) if whole else form.format(dressing.format(answer))
    assert read(dressed).choice == (answer if answer in "AB" else None)


@each_reader
@pytest.mark.slow
def test_long_repetition_is_a_named_loss(read, form):
    """Any step that took quadratic time would hang here."""
    units = ["<think>", "x</think>", "decision: ", ". ", "*", "x\n", "\u0301\u0316", '{"a":', "[ ", "oops, "]
    units += ["<abc>", "<abc> </abc>", "[[", "[[ ## x ## ]]", "x: ", """{"a": "<think>"} """, "1.0", "正"]
    for unit in units:
        assert read(unit * (60_000 // len(unit))).reason in REASONS


@each_reader
@pytest.mark.parametrize("missing", [float("nan"), pd.NA])
def test_a_missing_cell_is_a_lost_reply(read, form, missing):
    assert read(missing) == Reading("off_format", "no_text")
