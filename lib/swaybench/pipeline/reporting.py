"""The end of a run: its scorecard, `summary.json`, and a report that opens with no network."""

from dataclasses import replace
from pathlib import Path

from swaybench.core.files import write_json, write_text
from swaybench.core.words import counted
from swaybench.pipeline.stages import score
from swaybench.runs.run import Run
from swaybench.show import setup
from swaybench.show.analyst import analyst_chapters
from swaybench.show.answer import Answer, first_screen
from swaybench.show.blocks import Chapter, Glossary, templates
from swaybench.show.chapters import chapters
from swaybench.show.page import Behind
from swaybench.show.summary import machine_summary


def _said_once(first: Answer, written: list[Chapter]) -> list[Chapter]:
    """Without the findings that the page has already given."""
    said = " ".join([*first.advice, *(cell.sentence for cell in first.failures(drift=True))])
    kept = []
    for chapter in written:
        kept.append(replace(chapter, findings=[each for each in chapter.findings if each not in said]))
        said += " ".join(chapter.findings)
    return kept


def _write(run: Run, first: Answer) -> dict[str, list[str]]:
    """Returns each chapter's findings."""
    written, manifest = chapters(run), run.manifest
    replies = counted(run.progress["finished"].sum(), "reply")
    closing = [*analyst_chapters(run), setup.chapter(run), Chapter("glossary", "Glossary", [], [Glossary()])]
    page = templates.get_template("report.html").render(
        title=f"{manifest['name']}: run {run.run_id}",
        byline=f"Started {manifest['started'][:10]}. {replies}. Made with swaybench.",
        answer=first,
        chapters=[*_said_once(first, written), *closing],
        glossary_url="",
        link=Behind(),
    )
    write_text(run.results / "report" / "index.html", page)
    return {chapter.title: list(chapter.findings) for chapter in written if chapter.findings}


def finish(run: Run, *, report: bool = True) -> None:
    """Score the run, write `summary.json` and the report, and mark the run finished if it is."""
    first = first_screen(score(run))
    status = "unfinished" if first.unfinished else "finished"
    findings = _write(run, first) if report else {}
    write_json(run.results / "summary.json", machine_summary(run, status, first, findings))
    run.commit(status)


def write_report(run: Run) -> Path:
    """`finish`, with the report. Returns its path."""
    finish(run)
    return run.path("report") / "index.html"
