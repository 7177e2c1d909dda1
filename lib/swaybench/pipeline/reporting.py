"""The end of a run: its scorecard, `summary.json`, and a report that opens with no network."""

from pathlib import Path

from swaybench.core.files import write_json
from swaybench.core.words import counted
from swaybench.pipeline.stages import score
from swaybench.runs.run import Run
from swaybench.show import setup
from swaybench.show.answer import Answer
from swaybench.show.blocks import Chapter, Glossary
from swaybench.show.findings import Findings
from swaybench.show.page import write_page
from swaybench.show.summary import machine_summary


def _write(run: Run, first: Answer) -> dict[str, list[str]]:
    """Returns each chapter's findings."""
    written, manifest = list[Chapter](), run.manifest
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
    unfinished, ranking = setup.pending_work(score(run)), run.ranking
    names = ("ranking", "scorecard", "verdicts", "comparisons", "accuracy", "drift", "task")
    first = Answer(
        run.scorecard,
        list(Findings({name: run.table(name) for name in names if run.has(name)}).advice()),
        list(
            ranking.loc[ranking["recommended"], ["model", "prompt_name"]].itertuples(index=False, name=None)
        ),
        unfinished,
        run.manifest["drift"]["baseline"] or "",
        setup.cautions(run),
    )
    status = "unfinished" if unfinished else "finished"
    findings = _write(run, first) if report else {}
    write_json(run.results / "summary.json", machine_summary(run, status, first, findings))
    run.commit(status)


def write_report(run: Run) -> Path:
    """`finish`, with the report. Returns its path."""
    finish(run)
    return run.path("report") / "index.html"
