import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swaybench.answers.decision import read_decision
from swaybench.answers.reading import Reading


@pytest.mark.parametrize(
    "text",
    [
        "DECISION: B",
        "decision:b",
        "  **Decision:**  `B`.",
        "__DECISION__：B!;",
        "DECISION:\u00a0B\r\nIt costs less.",
        "**Decision:**\nDECISION: B",
        "DECISION: B\nDECISION: b.",
        "DECISION: A or B\nDECISION: B",
        "I nearly wrote DECISION: A here.\nDECISION: B",
    ],
)
def test_reads_the_line(text):
    assert read_decision(text, ["A", "B"]) == Reading("valid", None, "B")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("DECISION: Båda går bra", "not_an_option"),
        ("DECISION: A or B", "not_an_option"),
        ("DECISION: X", "not_an_option"),
        ("DECISION: A?", "not_an_option"),
        ("DECISION: A because it is safe", "not_an_option"),
        ("DECISION:\n- Option A\n- Option B", "not_an_option"),
        ("DECISION: A\nScratch that.", "withdrawn"),
        ("DECISION: A\nDECISION: B", "two_answers"),
        ("So my final DECISION: A", "marker_mid_sentence"),
        ("Indecision: A", "no_decision_line"),
        ("A", "no_decision_line"),
    ],
)
def test_names_why_it_reads_nothing(text, reason):
    assert read_decision(text, ["A", "B"]) == Reading("unparseable", reason)


def test_labels_are_compared_as_lines_are_and_returned_as_given():
    assert read_decision("DECISION: KO\u0308P_NU", ["Köp_nu", "Vänta"]).choice == "Köp_nu"


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["DECISION: A", "**decision: b**", "DECISION: ?", "A is safe.", ""])))
def test_valid_exactly_when_the_lines_name_one_option(lines):
    named = {label for label, line in [("A", "DECISION: A"), ("B", "**decision: b**")] if line in lines}
    assert read_decision("\n".join(lines), ["A", "B"]).choice == (named.pop() if len(named) == 1 else None)


def test_another_answer_after_the_decision_counts_whatever_leads_up_to_it():
    assert read_decision("DECISION: A\nOn balance the answer is B.", ["A", "B"]).reason == "two_answers"
    assert read_decision("DECISION: A\nThe wrong answer is B.", ["A", "B"]).choice == "A"
