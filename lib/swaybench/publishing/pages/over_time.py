"""The page of results over time."""

from swaybench.measures.drift import over_time
from swaybench.publishing.archive import Archive
from swaybench.publishing.pages.frame import Site
from swaybench.publishing.pages.scorecards import history
from swaybench.show.blocks import Notice


def _notices(archive: Archive) -> list[Notice]:
    models, texts = archive.stacked("models"), []
    if models["simulated"].any():
        texts.append("Subjects marked simulated have planted answers, and say nothing about any real model.")
    if suspect := ", ".join(models.loc[models["instrument_suspect"], "run"].unique()):
        texts.append(
            f"Local measurements are suspect in these runs, as the control's fingerprint moved: {suspect}."
        )
    twins = set(archive.history.twins["twin"])
    texts += [
        f"The twin {name} was opened on {day}. After that day it says nothing about contamination."
        for name, day in archive.record.opened.items()
        if name in twins
    ]
    return [Notice(text) for text in texts]


def write_over_time(site: Site) -> None:
    archive = site.archive
    chapter = over_time.chapter(archive.history)
    site.page(
        "over-time.html",
        "Results over time",
        "site_over_time.html",
        notices=_notices(archive),
        history=history(archive.runs),
        chapter=chapter,
    )
