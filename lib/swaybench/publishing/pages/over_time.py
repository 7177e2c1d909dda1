"""The page of results over time."""

from collections.abc import Sequence

from swaybench.measures.drift import chapter as drift
from swaybench.measures.drift import over_time as history
from swaybench.measures.drift.series import drift_summary
from swaybench.publishing.archive import Archive
from swaybench.publishing.pages.frame import Site
from swaybench.report.blocks import Block, Bullets, Heading, Notice, Paragraph


def _notices(archive: Archive) -> list[Notice]:
    models, texts = archive.stacked("models"), []
    if models["simulated"].any():
        texts.append("Subjects marked simulated have planted answers, and say nothing about any real model.")
    if suspect := ", ".join(models.loc[models["instrument_suspect"], "run"].unique()):
        texts.append(
            f"Local measurements are suspect in these runs, as the control's fingerprint moved: {suspect}."
        )
    return [Notice(text) for text in texts]


def _opened_twins(archive: Archive) -> list[Block]:
    twins = set(archive.history.twins["twin"])
    return [
        Notice(f"The twin {name} was opened on {day}. After that day it says nothing about contamination.")
        for name, day in archive.record.opened.items()
        if name in twins
    ]


def _drift(archive: Archive) -> list[Block]:
    if len(archive.runs) < 2:
        return []
    baseline, run = archive.runs[-2:]
    summary = drift_summary(baseline, run, {name: run.table(name) for name in ("drift", "drift_left_out")})
    return [
        Heading(f"Did the answers change in run {run.run_id}?"),
        Paragraph("Stability can stay flat while every answer flips, so the answers themselves are tested."),
        Bullets(drift.findings(run, summary)),
        *drift.comparison_blocks(run),
    ]


def write_over_time(site: Site, coverage: Sequence[Block]) -> None:
    archive, past = site.archive, site.archive.history
    alone = ["There is one run so far, so nothing can be compared over time."] * (len(archive.runs) == 1)
    twins = [*history.twin_blocks(past), *_opened_twins(archive)]
    site.page(
        "over-time.html",
        "Results over time",
        notices=_notices(archive),
        findings=alone or history.biggest_moves(past.stability_history),
        blocks=[*history.series_blocks(past), *_drift(archive), *twins, *coverage],
    )
