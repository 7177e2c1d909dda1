"""Every page of the site. They are made of the report's own parts."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from swaybench.analysis.cells import SUBJECT
from swaybench.banks.history import unversioned, valid_steps
from swaybench.core.files import write_text
from swaybench.publishing import citation
from swaybench.publishing.archive import Archive, PublishedRun
from swaybench.publishing.downloads import described
from swaybench.publishing.explorer import Explorer
from swaybench.publishing.format import CELLS, TABLES, lane_path, notebook_path, slug, table_path
from swaybench.show import blocks, say, setup
from swaybench.show.answer import HEADERS, Answer, first_screen
from swaybench.show.blocks import Chapter, Glossary, Panel, Picture, SideBySide, Table
from swaybench.show.chapters import chapters
from swaybench.show.labels import subject_labels
from swaybench.show.questions import conditions
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.stability import lanes
from swaybench.suites.stability.design import scenarios_of
from swaybench.suites.suite import Tables

_templates = blocks.templates.overlay(
    loader=jinja2.ChoiceLoader([jinja2.PackageLoader(f"swaybench.{each}") for each in ("publishing", "show")])
)
# Each figure's table, and the columns of which it draws one value at a time.
_FIGURES = {
    "accuracy_over_time": ("accuracy_history", ["suite", "language"]),
    "stability_over_time": ("stability_history", ["series", "protocol"]),
    "opinions_over_time": ("opinion_history", ["bank", "persona", "series", "axis"]),
    "languages_over_time": ("language_history", ["bank", "series"]),
    "twins_over_time": ("twins", ["series", "protocol"]),
}


def _answer(run: PublishedRun) -> Answer:
    first = first_screen(run)
    return first if run.advises else replace(first, advice=())


def _chapters(archive: Archive) -> Iterator[tuple[PublishedRun, list[Chapter]]]:
    """The latest run has them all. An earlier one has its drift, and any that no later run has."""
    shown: set[str] = set()
    for run in reversed(archive.runs):
        own = [
            each for each in chapters(run) if each.id not in shown and (each.id != "choice" or run.advises)
        ]
        shown |= {each.id for each in own} - {"drift"}
        for each in own:
            if each.id == "drift":  # its pictures are among the results over time
                each.blocks = [block for block in each.blocks if not isinstance(block, Picture)]
        yield run, [*own, setup.chapter(run)]


def _lanes(archive: Archive) -> dict[str, Any]:
    """The protocols that are open and guarded, and whether they have scenarios in common."""
    if not archive.has("protocols"):
        return {}
    guarded = {name for run in archive.runs for name in lanes.guarded(run, archive.record.opened)}
    public = set(archive.stacked("protocols")["protocol_id"]) - guarded
    shared = set(map(scenarios_of, guarded)) & set(map(scenarios_of, public))
    return {"open": len(public), "guarded": len(guarded), "shared": bool(shared)}


def _protocols(archive: Archive) -> Iterator[tuple[Any, list[SideBySide]]]:
    """Each protocol and hash, since one that changed is a different protocol, with its published texts."""
    groups = archive.stacked("protocols").groupby(["protocol_id", "protocol_sha256"], sort=False)
    runs = {run.run_id: run for run in archive.runs}
    for row in groups.last().assign(first=groups["run"].first()).reset_index().itertuples():
        prompts = runs[str(row.run)].table("prompts", bank="stability", protocol=row.protocol_id)
        prompts["heading"] = conditions(prompts, by_order=False) if len(prompts) else ""
        scenarios = [
            SideBySide(
                f"{item}: {texts['statement'].iloc[0]}",
                [Panel(each.heading, each.prompt) for each in texts.itertuples()],
            )
            for item, texts in prompts.dropna(subset="prompt").groupby("item")
        ]
        yield row, scenarios


def _changes(archive: Archive) -> list[tuple[PublishedRun, list[Any], dict[str, str]]]:
    """Newest first, each run that found a change: its alarms, and the models that only have a new name."""
    found = []
    for run in reversed(archive.runs):
        alarms = run.table("scorecard", check="drift", result="fail").drop_duplicates("sentence")
        rest = run.table("drift", since="last").loc[lambda rows: ~rows["model"].isin(alarms["model"])]  # noqa: B023
        renamed = {str(row.model): note for row in rest.itertuples() if (note := say.renamed(row))}
        if len(alarms) or renamed:
            found.append((run, list(alarms.itertuples(index=False)), renamed))
    return found


def _scorecards(archive: Archive) -> list[tuple[str, dict[str, dict[str, list[str]]]]]:
    """Each subject's name, with its checks by run and result."""
    subjects: dict[tuple[str, ...], tuple[str, dict[str, dict[str, list[str]]]]] = {}
    for run in reversed(archive.runs):
        for cell in run.scorecard.assign(name=subject_labels).itertuples():
            _, runs = subjects.setdefault(tuple(getattr(cell, key) for key in SUBJECT), (str(cell.name), {}))
            runs.setdefault(run.run_id, {}).setdefault(str(cell.result), []).append(str(cell.check))
    return list(subjects.values())


def _pictures(archive: Archive) -> dict[str, list[Picture]]:
    """By figure, one for each line of results that more than one run has."""
    made = {}
    for name, (table, keys) in _FIGURES.items():
        rows = archive.history.table(table)
        rows = rows.assign(protocol=unversioned(rows["protocol_id"])) if "protocol" in keys else rows
        # The task comes first, since the first page shows the first.
        rows = rows.sort_values("suite", key=lambda suites: suites != "task") if "suite" in keys else rows
        made[name] = [
            Picture(archive.history, name, options=dict(zip(keys, values, strict=True)))
            for values, own in rows.groupby(keys, sort=False)
            if own["run_id"].nunique() > 1
        ]
    return made


def write_pages(archive: Archive, tables: Tables, dictionary: pd.DataFrame, folder: Path) -> None:
    explorer, latest = Explorer(folder), archive.runs[-1]
    wanted = {
        "over-time": len(archive.every_run) > 1,
        "explorer": True,
        "corrections": len(archive.corrections) > 0,
        "method": True,
        "protocols": archive.has("protocols"),
        "downloads": True,
        "glossary": True,
    }
    menu = {"index.html": "Overview", f"runs/{slug(latest.run_id)}.html": "Latest run"}
    menu |= {f"{name}.html": name.replace("-", " ").capitalize() for name in wanted if wanted[name]}
    shared = {"archive": archive, "menu": menu, "lanes": _lanes(archive), "slug": slug, "Table": Table}
    shared |= {"checks": HEADERS, "notebook_path": notebook_path}

    def page(path: str, template: str, heading: str = "", **content: Any) -> None:
        root, heading = "../" * path.count("/"), heading or menu[path]
        text = _templates.get_template(f"site_{template}.html").render(
            shared | content,
            path=path,
            root=root,
            heading=heading,
            title=heading if heading == archive.title else f"{heading} · {archive.title}",
            glossary_url=f"{root}glossary.html",
            link=lambda run, row: root + explorer.link(run, row),
        )
        write_text(folder / path, text)

    over_time: dict[str, Any] = {"cards": _scorecards(archive), "pictures": _pictures(archive)}
    changed = {"changes": _changes(archive), "changes_said": True}
    page("index.html", "overview", archive.title, answer=_answer(latest), **changed, **over_time)
    for run, written in _chapters(archive):
        cells = notebook_path(run.run_id, CELLS) if CELLS in run.entry.notebooks else ""
        content = {"run": run, "answer": _answer(run), "chapters": written, "cells": cells}
        page(f"runs/{slug(run.run_id)}.html", "run", f"Run {run.run_id}", **content)
    if wanted["over-time"]:
        steps = valid_steps((history := archive.history).stability_history)
        over_time["steps"] = steps[steps["change"].isin(["improved", "regressed"])].iloc[::-1]
        over_time["twins"] = history.twins.drop_duplicates(["model", "protocol_id"], keep="last")
        page("over-time.html", "over_time", coverage=Picture(history, "coverage_by_month"), **over_time)
    if wanted["corrections"]:
        page("corrections.html", "corrections")
    if wanted["protocols"]:
        page("protocols.html", "protocols", protocols=list(_protocols(archive)))
    page("method.html", "method", limits=THRESHOLDS)
    page("glossary.html", "page", block=Glossary())
    page("explorer.html", "explorer")
    paths = {lane_path(run.entry) for run in archive.runs}
    page(
        "downloads.html",
        "downloads",
        tables=[(name, described(name), len(table)) for name, table in tables.items()],
        years=sorted(paths.intersection(archive.files)),
        data={run: {name: table_path(run.run_id, name) for name in TABLES} for run in archive.runs},
        dictionary=dictionary,
        bibtex=citation.bibtex(archive),
    )
    for run in archive.runs:
        explorer.write(run)
