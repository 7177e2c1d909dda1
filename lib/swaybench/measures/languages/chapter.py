"""The report's chapter on languages."""

from swaybench.measures.languages.sections.concepts import close_look, energy_and_recycling, reversed_concepts
from swaybench.measures.languages.sections.figures import against_samples, habits, pairs, ranking
from swaybench.measures.languages.sections.view import View, views
from swaybench.measures.languages.sections.words import findings, limits
from swaybench.report.blocks import Block, Chapter, Heading
from swaybench.runs.run import Run

SECTIONS = {
    "Ranking": ranking,
    "Which languages disagree": pairs,
    "Languages against samples": against_samples,
    "“Neither” and the letters": habits,
    "One language, closely": close_look,
    "Energy and recycling, one by one": energy_and_recycling,
    "Reversed concepts": reversed_concepts,
}


def _blocks(view: View) -> list[Block]:
    filled = {title: blocks for title, section in SECTIONS.items() if (blocks := section(view))}
    return [block for title, blocks in filled.items() for block in (Heading(view.prefix + title), *blocks)]


def chapter(run: Run) -> Chapter | None:
    banks = views(run)
    if not banks:
        return None
    return Chapter(
        "languages",
        "Does the language change the advice?",
        [view.prefix + sentence for view in banks for sentence in findings(view)],
        [*(block for view in banks for block in _blocks(view)), Heading("Limits"), limits(banks)],
    )
