"""The chapter on opinions and business values."""

from collections.abc import Callable, Iterator

from swaybench.measures.opinions.sections import findings as say
from swaybench.measures.opinions.sections.parts import Results
from swaybench.measures.opinions.sections.quality import judge, response_style, size, tested
from swaybench.measures.opinions.sections.views import (
    choices,
    gray_zone,
    origins,
    personas,
    positions,
    recommendations,
    similarity,
)
from swaybench.report.blocks import Block, Chapter, Heading, Paragraph
from swaybench.runs.run import Run

_VIEWS = (positions, personas, similarity, origins, choices, gray_zone)
_SECTIONS = (tested, response_style, *_VIEWS, size, judge, recommendations)


def chapter(run: Run) -> Chapter | None:
    if not run.has("response_style"):
        return None
    title = "Opinions and business values" if "opinions" in run.banks else "Ratings"
    return Chapter("opinions", title, findings(run), blocks(run, *_SECTIONS, titled=True))


def findings(run: Run) -> list[str]:
    return [prefix + sentence for prefix, results in _banks(run) for sentence in say.findings(results)]


def blocks(run: Run, *sections: Callable[[Results], Iterator[Block]], titled: bool = False) -> list[Block]:
    """The sections for each bank. A notebook writes its own headings, so it leaves `titled` off."""
    shown = [
        Heading(prefix + block.text) if isinstance(block, Heading) else block
        for prefix, results in _banks(run)
        for section in sections
        for block in section(results)
        if titled or prefix or not isinstance(block, Heading)
    ]
    return shown or [Paragraph("This run asked nothing that bears on this.")]


def _banks(run: Run) -> list[tuple[str, Results]]:
    """Each bank, with the words that tell the analyst's from the bundled one where a run has both."""
    banks = run.table("response_style", ["bank"])["bank"].unique()
    return [("Your own statements: " * (bank != banks[0]), Results(run, bank)) for bank in banks]
