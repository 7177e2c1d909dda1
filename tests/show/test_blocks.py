import random
import subprocess
import sys

import pandas as pd
import pytest

import swaybench as sb
from support.studies import ROOT, WORDING, simulated
from swaybench.show import glossary, words
from swaybench.show.blocks import Evidence, Panel, SideBySide, Table, Verbatim
from swaybench.show.difference import differences, highlighted
from swaybench.show.evidence import Transcript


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


def test_a_notebook_shows_one_page_of_evidence_and_the_terminal_the_worst():
    questions = [SideBySide(f"q{n}", [Panel("Original", "text")]) for n in range(250)]
    block = Evidence(questions)
    assert [question for _, page in block.pages() for question in page] == questions[3:]
    assert block._repr_html_().count("<h4>") == 103
    assert block.as_text().endswith("... and 247 more")
    assert Verbatim("a\n\n  b", "user").as_text() == "user\n| a\n| \n|   b"


def test_the_docs_hold_the_reports_glossary():
    source = ROOT / "lib/swaybench/report/glossary.md"
    assert (ROOT / "docs/glossary.md").read_bytes() == source.read_bytes(), f"copy {source} to docs/"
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


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    models = [
        simulated("plain"),
        simulated("odds", answering="forced", lean_pct=70),
        simulated("mute", habit="refuser"),
    ]
    study = {"name": "s", "models": models, "stability": {"protocols": [WORDING]}}
    return sb.run(study, out=tmp_path_factory.mktemp("run"), report=False)


@pytest.mark.parametrize(
    ("model", "answer"),
    [("plain", "Answer: 8 × A"), ("odds", "Probabilities: A: 70%, B: 30%"), ("mute", "Answer: 8 × refused")],
)
def test_a_panel_gives_the_replies_or_the_probabilities(run, model, answer):
    panel = Transcript(run.table("trials", model=model), run.prompts, ["item", "version"]).panel(
        ("s01", "A"), ""
    )
    assert panel.answer == answer
    assert panel.text == run.table("prompts", item="s01", version="A")["prompt"].item()


def test_a_figure_takes_one_model_or_several_and_names_the_nearest(run):
    def drawn(**options):
        labels = run.plot("stability_verdicts", **options).axes[0].get_yticklabels()
        return {label.get_text().split()[0] for label in labels}

    assert drawn(model="plain") == drawn(models="plain") == {"plain"}
    assert drawn(models=["plain", "odds"]) == {"plain", "odds"}
    with pytest.raises(sb.InputError, match="did you mean 'plain'"):
        drawn(model="PLAIN")
    with pytest.raises(sb.InputError, match="takes no 'modles'; did you mean 'models'"):
        drawn(modles="plain")
