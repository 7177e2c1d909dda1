"""Every page of the site."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from swaybench.measures.drift import over_time as history
from swaybench.measures.languages import chapter as languages
from swaybench.measures.opinions import chapter as opinions
from swaybench.measures.stability import chapter as stability
from swaybench.measures.stability.verdict import FLAG_WORDS
from swaybench.publishing import citation
from swaybench.publishing.archive import Archive, PublishedRun
from swaybench.publishing.dictionary import described
from swaybench.publishing.format import TABLES, notebook_path, table_path
from swaybench.publishing.open_lane import lane_path
from swaybench.publishing.pages.explorer import write_explorer
from swaybench.publishing.pages.frame import Site
from swaybench.publishing.pages.models import measured_models, write_models, write_replies
from swaybench.publishing.pages.over_time import write_over_time
from swaybench.publishing.pages.overview import worked_example
from swaybench.publishing.pages.protocols import lanes_sentence, protocol_blocks
from swaybench.report.blocks import Chapter, Folded, Table
from swaybench.report.setup import notices
from swaybench.runs.run import Run
from swaybench.stats.thresholds import THRESHOLDS

# Each chapter's page, by the table that it needs. It shows the latest run that has that table.
_CHAPTERS: dict[str, tuple[str, Callable[[Run], Chapter | None]]] = {
    "stability": ("stability", partial(stability.chapter, public=True)),
    "opinions": ("response_style", opinions.chapter),
    "languages": ("languages", languages.chapter),
}
_LAST_PAGES = ("explorer", "method", "protocols", "downloads", "glossary")


def _chapters(archive: Archive) -> list[tuple[PublishedRun, Chapter]]:
    return [
        (run, chapter)
        for table, write in _CHAPTERS.values()
        if (run := archive.latest(table)) and (chapter := write(run))
    ]


def _write_downloads(site: Site, tables: Mapping[str, pd.DataFrame], dictionary: pd.DataFrame) -> None:
    archive = site.archive
    years = {lane_path(run.entry) for run in archive.runs if (run.prompts["bank"] == "stability").any()}
    with_rows = {
        run.run_id: [name for name in TABLES if run.has(name) and len(run.table(name))]
        for run in archive.runs
    }
    for run in archive.runs:
        if (run.prompts["bank"] == "stability").all() and "replies" in with_rows[run.run_id]:
            with_rows[run.run_id].remove("replies")  # they are all in the open lane
    columns = {"column": "Column", "type": "Type", "meaning": "Meaning"}
    site.page(
        "downloads.html",
        "Downloads",
        "site_downloads.html",
        tables=[(name, described(name), len(table)) for name, table in tables.items()],
        years=sorted(years),
        runs=[
            (
                run.run_id,
                {name: table_path(run.run_id, name) for name in with_rows[run.run_id]},
                {name: notebook_path(run.run_id, name) for name in run.entry.notebooks},
            )
            for run in reversed(archive.runs)
        ],
        dictionary=[
            Folded(file, [Table(rows, columns)]) for file, rows in dictionary.groupby("file", sort=False)
        ],
        bibtex=citation.bibtex(archive),
    )


def write_pages(
    archive: Archive, tables: Mapping[str, pd.DataFrame], dictionary: pd.DataFrame, folder: Path
) -> None:
    written, latest, models = _chapters(archive), archive.runs[-1], measured_models(archive)
    names = [*(chapter.id for _, chapter in written), *_LAST_PAGES]
    menu = {"index.html": "Overview", "over-time.html": "Over time"}
    site = Site(archive, folder, menu | {f"{name}.html": name.capitalize() for name in names})

    coverage = history.coverage_blocks(archive.history)
    write_over_time(site, coverage)
    for run in archive.runs:
        write_replies(site, run)
    write_models(site, models)
    for run, chapter in written:
        site.page(
            f"{chapter.id}.html",
            chapter.title,
            byline=f"Run {run.run_id}, started {run.entry.started[:10]}. The downloads hold every run.",
            notices=notices(run),
            findings=chapter.findings,
            blocks=chapter.blocks,
        )
    site.page(
        "index.html",
        archive.title,
        "site_overview.html",
        notices=notices(latest),
        lanes=lanes_sentence(archive),
        written=written,
        moves=history.biggest_moves(archive.history.stability_history),
        example=worked_example(latest),
        coverage=coverage,
        models=models.drop_duplicates("model", keep="last").sort_values("model").to_dict("records"),
    )
    write_explorer(site, [chapter for run, chapter in written if run is latest])
    site.page("protocols.html", "Protocols", blocks=protocol_blocks(archive))
    site.page("method.html", "Method", "site_method.html", limits=THRESHOLDS, lanes=lanes_sentence(archive))
    site.page("glossary.html", "Glossary", "site_glossary.html", limits=THRESHOLDS, flags=FLAG_WORDS)
    _write_downloads(site, tables, dictionary)
    for script in ("common.js", "explorer.js", "model.js"):
        site.script(script)
