"""Every run's scorecard: side by side, as a list of changes, and on a page of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import pandas as pd

from swaybench.core.words import counted, listed, out_of
from swaybench.measures.drift import chapter as drift
from swaybench.measures.drift.words import new_name, sentence
from swaybench.measures.scorecard import advice
from swaybench.measures.scorecard.finding import SUBJECT
from swaybench.publishing.archive import Archive, PublishedRun
from swaybench.publishing.format import slug
from swaybench.publishing.pages.frame import Site
from swaybench.show import setup
from swaybench.show.answer import HEADERS, Answer
from swaybench.show.blocks import Block, Chapter
from swaybench.show.labels import model_labels, subject_labels


class Change(NamedTuple):
    run: PublishedRun
    page: str
    sentences: list[str]


class Mark(NamedTuple):
    """All of a subject's checks in one run."""

    result: str
    brief: str


class History(NamedTuple):
    runs: list[tuple[str, str]]  # each one's id and page, newest first
    rows: list[tuple[str, list[Mark | None]]]  # a subject's label, and its mark in each run that asked it


def run_page(run: PublishedRun) -> str:
    return f"runs/{slug(run.run_id)}.html"


def answer(archive: Archive, run: PublishedRun) -> Answer:
    """The report's first screen. Advice made without the study's rules could contradict the report's."""
    first = advice.answer(run)
    return replace(first, advice=(), recommended=()) if "choose" in archive.record.withheld else first


def _mark(cells: list[Any]) -> Mark:
    def named(result: str) -> str:
        return listed(HEADERS[cell.check][0].lower() for cell in cells if cell.result == result)

    if named("fail"):
        return Mark("fail", named("fail"))
    if named("unknown"):
        return Mark("unknown", f"{named('unknown')}; none fails")
    return Mark("pass", out_of(len(cells), len(cells), "check"))


def history(runs: Sequence[PublishedRun]) -> History:
    """Subjects by runs."""
    labels: dict[tuple[str, str], str] = {}
    cells: dict[tuple[tuple[str, str], str], list[Any]] = {}
    for run in reversed(runs):
        for cell in run.scorecard.assign(label=subject_labels).itertuples():
            labels.setdefault(subject := (cell.model, cell.prompt_name), cell.label)
            cells.setdefault((subject, run.run_id), []).append(cell)
    marks = {key: _mark(own) for key, own in cells.items()}
    columns = [(run.run_id, run_page(run)) for run in reversed(runs)]
    rows = [(label, [marks.get((subject, run)) for run, _ in columns]) for subject, label in labels.items()]
    return History(columns, rows)


def _drifted(run: PublishedRun) -> Iterator[str]:
    """The alarms, and then the models that answer as before under a new name."""
    rows = run.drift.sort_values("alarm", ascending=False, kind="stable")
    for name, own in rows.groupby(model_labels(rows), sort=False):
        if own["alarm"].any():
            yield sentence(own, str(name))
        elif served := new_name(own):
            yield f"No change was detected in the answers of {name}.{served}"


def _turned(runs: Sequence[PublishedRun]) -> dict[str, list[str]]:
    """By run, the checks that a subject passes or fails, after the opposite when they were last settled."""
    cards = pd.concat(run.scorecard.assign(run=run.run_id, label=subject_labels) for run in runs)
    settled = cards[(cards["result"] != "unknown") & (cards["check"] != "drift")]
    turned: dict[str, list[str]] = {run.run_id: [] for run in runs}
    for _, cells in settled.groupby([*SUBJECT, "answering", "check"], sort=False, dropna=False):
        for before, cell in pairwise(cells.itertuples()):
            if cell.result != before.result:
                now, then = ("fails", "passed") if cell.result == "fail" else ("passes", "failed")
                check = HEADERS[cell.check][0].lower()
                turned[cell.run].append(
                    f"{cell.label} now {now} the check of {check} ({cell.brief}), "
                    f"which it {then} in run {before.run}."
                )
    return turned


def changes(archive: Archive) -> list[Change]:
    """Every run that found a change, newest first."""
    turned = _turned(archive.runs)
    found = (Change(run, run_page(run), [*_drifted(run), *turned[run.run_id]]) for run in archive.runs[::-1])
    return [change for change in found if change.sentences]


def changes_sentence(archive: Archive, found: Sequence[Change]) -> str:
    if found:
        total = counted(sum(len(change.sentences) for change in found), "change")
        runs = listed((change.run.run_id for change in found), 4)
        return f"{total} found so far, in {'runs' if found[1:] else 'run'} {runs}."
    if compared := sum(not run.drift.empty for run in archive.runs):
        return f"No change was found in the {counted(compared, 'run')} compared with an earlier one."
    return "No run could be compared with an earlier one, so a change is not ruled out."


def _comparison(run: PublishedRun) -> list[Block]:
    summary = run.manifest["drift"]
    if summary["baseline"] is None:
        return []
    title = f"Compared with run {summary['baseline']}"
    return [Chapter("drift", title, drift.findings(run, summary), drift.comparison_blocks(run))]


def write_runs(site: Site) -> None:
    """A site lists the failing questions of its latest run alone. The changed ones it keeps for every run."""
    archive = site.archive
    for run in archive.runs:
        links = {"evidence_url": "../evidence.html"} if run is archive.runs[-1] else {}
        site.page(
            run_page(run),
            f"Run {run.run_id}",
            byline=f"Started {run.entry.started[:10]}.",
            blocks=[answer(archive, run), *_comparison(run), setup.chapter(run)],
            **links,
        )
