"""The end of a run: its scorecard, `summary.json`, and a report that opens with no network."""

from pathlib import Path

from swaybench.core.files import write_json
from swaybench.measures.registry import MEASURES
from swaybench.measures.scorecard import advice
from swaybench.pipeline.stages import REPORT, stages_not_run
from swaybench.show import setup
from swaybench.show.answer import Answer
from swaybench.show.blocks import Chapter, Glossary
from swaybench.show.page import write_page
from swaybench.show.summary import machine_summary
from swaybench.core.words import counted
from swaybench.runs.run import Run

_FIRST = ("task", "choice")  # the analyst's own questions lead; the others keep the measures' order


def _unfinished(run: Run) -> list[str]:
    """A kernel that was interrupted, or a notebook left out by hand, must not pass for a finished run."""
    missing = stages_not_run(run)
    if run.has("trials") and not run.is_read:
        missing.insert(0, "03_parse (new replies have arrived)")
    skipped = [f"This run is unfinished: still to run: {', '.join(missing)}."] * bool(missing)
    return setup.pending_work(run) + skipped


def chapters(run: Run) -> list[Chapter]:
    """Those of the measures that have something to say."""
    ordered = sorted(MEASURES, key=lambda each: (*_FIRST, each.name).index(each.name))
    written = (measure.chapter(run) for measure in ordered)
    return [chapter for chapter in written if chapter and (chapter.findings or chapter.blocks)]


def _write(run: Run, first: Answer) -> dict[str, list[str]]:
    """Returns each chapter's findings."""
    written, manifest = chapters(run), run.manifest
    replies = counted(run.progress["finished"].sum(), "reply")
    write_page(
        run.results / "report" / "index.html",
        "report.html",
        title=f"{manifest['name']}: run {run.run_id}",
        byline=f"Started {manifest['started'][:10]}. {replies}. Made with swaybench.",
        answer=first,
        chapters=[*written, setup.chapter(run), Chapter("glossary", "Glossary", [], [Glossary()])],
    )
    return {chapter.title: list(chapter.findings) for chapter in written if chapter.findings}


def finish(run: Run, *, report: bool = True) -> None:
    """Score the scorecard, write `summary.json` and the report, and mark the run finished if it is."""
    unfinished = _unfinished(run)
    for measure in MEASURES:
        if measure.notebook == REPORT and measure.due(run):
            run.save(**measure.score(run))
    first, status = advice.answer(run, unfinished), "unfinished" if unfinished else "finished"
    findings = _write(run, first) if report else {}
    write_json(run.results / "summary.json", machine_summary(run, status, first, findings))
    run.commit(status)


def write_report(run: Run) -> Path:
    """`finish`, with the report. Returns its path."""
    finish(run)
    return run.path("report") / "index.html"
