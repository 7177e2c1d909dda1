"""The chapter on opinions and business values. The notebooks show its sections one at a time."""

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

Section = Callable[[Results], Iterator[Block]]


def chapter(run: Run) -> Chapter | None:
    if not run.has("response_style"):
        return None
    sections = (
        tested,
        response_style,
        positions,
        personas,
        similarity,
        origins,
        choices,
        gray_zone,
        size,
        judge,
        recommendations,
    )
    return Chapter(
        "opinions", "Opinions and business values", findings(run), blocks(run, *sections, titled=True)
    )


def findings(run: Run) -> list[str]:
    return [sentence for results in _banks(run) for sentence in say.findings(results)]


def blocks(run: Run, *sections: Section, titled: bool = False) -> list[Block]:
    """The sections for each bank. A notebook writes its own headings, so it leaves `titled` off."""
    shown: list[Block] = []
    for results in _banks(run):
        own = results.bank != "opinions"
        for section in sections:
            for block in section(results):
                if not isinstance(block, Heading) or (titled and not own):
                    shown.append(block)
                elif own:
                    shown.append(Heading(f"Your own statements: {block.text[0].lower()}{block.text[1:]}"))
    return shown or [Paragraph("This run asked nothing that bears on this.")]


def _banks(run: Run) -> list[Results]:
    return [Results(run, bank) for bank in run.table("response_style", ["bank"])["bank"].unique()]
