"""The opinion tables of simulated subjects."""

import tempfile
from pathlib import Path

from support.answers import make_run
from swaybench.analysis.cells import cells, counts_of
from swaybench.analysis.reading import readings, soundness
from swaybench.banks.opinions import tables
from swaybench.suites.design import design
from swaybench.suites.opinions.keys import OpinionsSection
from swaybench.suites.opinions.prompts import opinion_prompts, opinion_tables

POLES = opinion_tables(OpinionsSection())["axis_poles"]
AXES = POLES["axis"].tolist()
BUSINESS = POLES.loc[POLES["group"] == "business", "axis"].tolist()


def opinions(subjects, facts=None, prompts=None, **settings):
    """On the bundled bank, or on these prompts. Only what these tables need of the analysis is made."""
    section = OpinionsSection(**settings)
    given = {
        "facts": facts,
        "study": {"opinions": section.model_dump(mode="json")},
        **opinion_tables(section),
    }
    with tempfile.TemporaryDirectory() as folder:
        run = make_run(Path(folder), prompts or opinion_prompts(section), subjects, **given)
        laid_out = design(run)
        counted = cells(counts_of(run, laid_out), laid_out)
        checks = readings(counted)
        return tables.opinion_tables(
            run, laid_out, {"readings": checks, "verdicts": soundness(counted, checks)}
        )
