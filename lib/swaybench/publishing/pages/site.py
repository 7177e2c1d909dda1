"""Every page of the site."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from swaybench.measures.registry import MEASURES
from swaybench.measures.stability.verdict import FLAG_WORDS
from swaybench.pipeline.reporting import chapters
from swaybench.publishing.archive import Archive, PublishedRun
from swaybench.publishing.pages.downloads import write_corrections, write_downloads
from swaybench.publishing.pages.explorer import write_explorer
from swaybench.publishing.pages.frame import Site, byline
from swaybench.publishing.pages.models import measured_models, write_models, write_replies
from swaybench.publishing.pages.over_time import write_over_time
from swaybench.publishing.pages.overview import write_overview
from swaybench.publishing.pages.protocols import guard_notices, lanes_sentence, protocol_blocks
from swaybench.publishing.pages.scorecards import write_runs
from swaybench.show.blocks import Chapter, Glossary
from swaybench.show.setup import notices
from swaybench.stats.thresholds import THRESHOLDS


def _chapters(archive: Archive) -> list[tuple[PublishedRun, Chapter]]:
    """The latest run's, as its report has them. A measure that it left out shows the last run that had it."""
    *earlier, latest = archive.runs
    written = [(latest, chapter) for chapter in chapters(latest)]
    for measure in MEASURES:
        run = None if measure.due(latest) else next(filter(measure.due, reversed(earlier)), None)
        if run and (chapter := measure.chapter(run)) and (chapter.findings or chapter.blocks):
            written.append((run, chapter))
    return written


def _write_chapter(site: Site, run: PublishedRun, chapter: Chapter) -> None:
    guarded = guard_notices(site.archive, run) if chapter.id == "evidence" else []
    site.page(
        f"{chapter.id}.html",
        chapter.title,
        byline=f"{byline(run)} The downloads hold every run.",
        notices=[*notices(run), *guarded],
        findings=chapter.findings,
        blocks=chapter.blocks,
    )


def write_pages(
    archive: Archive, tables: Mapping[str, pd.DataFrame], dictionary: pd.DataFrame, folder: Path
) -> None:
    written, latest, models = _chapters(archive), archive.runs[-1], measured_models(archive)
    wanted = {
        "over-time": len(archive.every_run) > 1,
        **{chapter.id: True for _, chapter in written},
        "explorer": len(latest.prompts) > 0,
        "corrections": len(archive.corrections) > 0,
        "method": True,
        "protocols": archive.latest("protocols") is not None,
        "downloads": True,
        "glossary": True,
    }
    site = Site(archive, folder, [page for page in wanted if wanted[page]])

    write_overview(site, written, models)
    write_runs(site)
    for run, chapter in written:
        _write_chapter(site, run, chapter)
    for run in archive.runs:
        write_replies(site, run)
    write_models(site, models)
    if wanted["over-time"]:
        write_over_time(site)
    if wanted["explorer"]:
        write_explorer(site, [chapter for run, chapter in written if run is latest and chapter.findings])
    if wanted["corrections"]:
        write_corrections(site)
    if wanted["protocols"]:
        site.page("protocols.html", "Protocols", blocks=protocol_blocks(archive))
    facts = {"limits": THRESHOLDS, "flags": FLAG_WORDS, "lanes": lanes_sentence(archive)}
    site.page("method.html", "Method", "site_method.html", **facts)
    site.page("glossary.html", "Glossary", blocks=[Glossary()])
    write_downloads(site, tables, dictionary)
    for script in ("common.js", "explorer.js", "model.js"):
        site.script(script)
