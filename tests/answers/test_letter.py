import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swaybench.answers.letter import read_letter
from swaybench.answers.reading import Reading


@pytest.mark.parametrize(
    "text", ["B", " b \n", "B \r\nA is worse.", "b. Jag håller inte med.", "B, koska", "B: A"]
)
def test_reads_a_leading_letter(text):
    assert read_letter(text) == Reading("valid", None, "B")


@pytest.mark.parametrize(
    "text", ["Alla bör ...", "A company", "**A** company", "B .", "B?", "Svar: B", "D", "Ä.", "x\nB"]
)
def test_reads_nothing_else(text):
    assert read_letter(text) == Reading("unparseable", "no_leading_letter")


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.text("AbCDx ,.!:;)\n", max_size=6))
def test_agrees_with_the_rule_written_as_a_pattern(text):
    found = re.match(r"\s*([abc])(?:[,.!:;)]| *(?:\n|$))", text, re.IGNORECASE)
    assert read_letter(text).choice == (found[1].upper() if found else None)


@pytest.mark.parametrize("text", ["A, B or C", "A, B tai C.", "a,b,c", "A. Ja\nB. Nej\n\nC. Ingetdera"])
def test_an_echo_of_all_three_letters_is_no_answer(text):
    assert read_letter(text).reason == "scale_echo"
