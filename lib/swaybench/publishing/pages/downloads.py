"""The pages of downloads and of corrections."""

from collections.abc import Mapping

import pandas as pd

from swaybench.core.words import counted
from swaybench.publishing import citation
from swaybench.publishing.checksums import ZIP
from swaybench.publishing.dictionary import described
from swaybench.publishing.downloads import CORRECTIONS
from swaybench.publishing.format import TABLES, notebook_path, table_path
from swaybench.publishing.open_lane import lane_path
from swaybench.publishing.pages.frame import Site
from swaybench.show.blocks import Folded, Table

_CORRECTED = {"model": "Model", "column": "Figure", "old": "Old value", "new": "New value", "row": "Row"}


def write_downloads(site: Site, tables: Mapping[str, pd.DataFrame], dictionary: pd.DataFrame) -> None:
    archive = site.archive
    years = {lane_path(run.entry) for run in archive.runs if (run.prompts["bank"] == "stability").any()}
    with_rows = {run.run_id: [name for name in TABLES if len(run.data.get(name, ()))] for run in archive.runs}
    for run in archive.runs:
        if (run.prompts["bank"] == "stability").all() and "replies" in with_rows[run.run_id]:
            with_rows[run.run_id].remove("replies")  # they are all in the open lane
    columns = {"column": "Column", "type": "Type", "meaning": "Meaning"}
    site.page(
        "downloads.html",
        "Downloads",
        "site_downloads.html",
        zip=ZIP,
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


def write_corrections(site: Site) -> None:
    groups = site.archive.corrections.groupby(["run", "file"], sort=False, dropna=False)
    site.page(
        "corrections.html",
        "Corrections",
        "site_corrections.html",
        file=CORRECTIONS,
        corrected=[
            (
                f"Run {run}, {file}: {counted(len(rows), 'value')}",
                Table(rows.fillna({"model": "–"}), _CORRECTED),
            )
            for (run, file), rows in groups
        ],
    )
