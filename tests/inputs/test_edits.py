import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swaybench.inputs.edits import outside, protected_spans, surface_variant

KEPT = [
    '{"a": [1, {"b": "}, x"}], "c": true}',
    "[1, 2, 3]",
    "cp -r src .",
    "git add .",
    "`a, b`",
    "```\nx = [1,\n  2\n```",
    "print(a, b)",
    "SELECT a, b FROM t WHERE c = 1",
    ":)",
    ";-)",
    ":D",
    '"as is, where is"',
    "“as is, where is”",
    "„so, wie es ist“",
    "”näin, ehkä”",
    "'it isn't, is it'",
    "Anna.B@acme.fi",
    "https://acme.fi/A?b=1",
    "/etc/hosts",
]


@pytest.mark.parametrize("kept", KEPT)
def test_edits_leave_code_json_quotations_and_emoticons_alone(kept):
    text = f"Well, is this fine: {kept}"
    assert surface_variant(text) == f"Well,  is this fine:  {kept}"
    assert outside(text, str.swapcase) == f"wELL, IS THIS FINE: {kept}"


@pytest.mark.parametrize(
    "prose",
    [
        "We shouldn't raise the owners' pay, and it's unfair (see above).",
        'Is a 5" or a 7" screen better - or neither?',
        "Buy the item(s) at 10:30; short- and long-term plans matter (e.g. ours).",
    ],
)
def test_prose_is_not_protected(prose):
    assert protected_spans(prose) == []


def test_the_surface_variant_leaves_numbers_whole():
    assert surface_variant("Pay 10 000, or 1,5% of it.") == "Pay 10 000,  or 1,5% of  it"


@settings(derandomize=True)
@given(st.text('aä1 ,.?!"。{}:)`').map(str.strip).filter(bool))
def test_the_surface_variant_differs_only_in_spacing_and_punctuation(text):
    variant, spans = surface_variant(text), protected_spans(text)
    assert re.sub(r"\W", "", variant) == re.sub(r"\W", "", text)
    assert all(text[start:end] in variant for start, end in spans)
    assert spans or text != variant
