import random
import subprocess
import sys

import pandas as pd
import pytest

from swaybench.core import words
from swaybench.show import glossary
from swaybench.show.blocks import Table, Verbatim, breakable
from swaybench.show.difference import differences, highlighted


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (words.counted(1, "reply"), "1 reply"),
        (words.counted(1200, "reply"), "1,200 replies"),
        (words.counted(2, "day"), "2 days"),
        (words.out_of(3, 40, "case"), "3 of 40 cases"),
        (words.out_of(40, 40, "case"), "all 40 cases"),
        (words.out_of(0, 40, "case"), "none of 40 cases"),
        (words.listed("abc"), "a, b and c"),
        (words.listed("abcde", 3), "a, b and 3 more"),
        (words.listed([]), ""),
        (words.percent(99.6), "99.6%"),
        (words.percent(99.99), "over 99.9%"),
        (words.percent(0.01), "under 0.1%"),
        (words.interval(-0.01, 2), "0.0 to 2.0"),
    ],
)
def test_words(said, expected):
    assert said == expected


def test_only_the_edit_is_highlighted_and_markup_stays_text():
    before, after = highlighted("Pay <b> 40 euros today.", "Pay <b> 40 euors today.")
    assert before == "Pay &lt;b&gt; 40 <mark>euros</mark> today."
    assert after == "Pay &lt;b&gt; 40 <mark>euors</mark> today."
    assert "<mark>" not in "".join(highlighted("Should we build it?", "Pitäisikö se rakentaa!"))


def test_highlighting_keeps_every_character_and_marks_all_that_differs():
    rng, pieces = random.Random(0), ["tax", "ä", " ", "  ", "\n", ".", "<", "7", "水"]
    for _ in range(300):
        first = rng.choices(pieces, k=rng.randrange(40))
        second = [rng.choice(pieces) if rng.random() < 0.1 else piece for piece in first]
        texts = "".join(first), "".join(second)
        spans = differences(*texts)
        assert tuple("".join(text for text, _ in side) for side in spans) == texts
        if any(differs for side in spans for _, differs in side):
            left, right = ("".join(text for text, differs in side if not differs) for side in spans)
            assert left == right


def test_the_terminal_keeps_a_messages_lines():
    assert Verbatim("a\n\n  b", "user").as_text() == "user\n| a\n| \n|   b"


def test_a_long_name_breaks_between_its_words_and_stays_text():
    assert breakable("short_name.v1") == "short_name.v1"
    assert breakable("<b>/a_rather_long_name.of_a_model").split("<wbr>")[:2] == ["&lt;b&gt;/", "a_"]
    assert max(map(len, breakable("x" * 100).split("<wbr>"))) <= 28


def test_each_term_has_its_own_anchor():
    assert len({term.anchor for term in glossary.terms()}) == len(glossary.terms()) > 40


def test_a_header_finds_its_term():
    names = [
        getattr(glossary.term_in(header), "name", None) for header in ("Noise floor", "Sway, exact", "Model")
    ]
    assert names == ["Noise floor", "Sway", None]
    assert '<abbr title="How far' in Table(pd.DataFrame({"gap_pct": [1.0]}), {"gap_pct": "Gap"})._repr_html_()


def test_blocks_import_nothing_that_draws():
    code = "import sys, swaybench.show.blocks; assert not {'matplotlib', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
