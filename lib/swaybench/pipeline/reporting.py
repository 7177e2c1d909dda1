"""A run's report: one page, with its pictures inside it, that opens with no network."""

from pathlib import Path

from swaybench.core.files import write_json, write_text
from swaybench.measures.registry import MEASURES
from swaybench.pipeline.stages import stages_not_run
from swaybench.report import setup
from swaybench.report.blocks import Notice, inline_png, templates
from swaybench.report.summary import machine_summary
from swaybench.runs.run import Run


def _skipped_work(run: Run) -> list[Notice]:
    """A kernel that was interrupted, or a notebook left out by hand, must not pass for a finished run."""
    missing = stages_not_run(run)
    with run.store() as store:
        if store.count_replies() != run.manifest.get("replies_tabulated"):
            missing.insert(0, "03_parse (new replies have arrived)")
    return [Notice(f"This run is unfinished: still to run: {', '.join(missing)}.")] if missing else []


def write_report(run: Run) -> Path:
    """Write the report and `summary.json`, and mark the run finished if nothing is left to do."""
    skipped = _skipped_work(run)
    written = [*filter(None, (measure.chapter(run) for measure in MEASURES)), setup.chapter(run)]
    manifest, path = run.manifest, run.results / "report" / "index.html"
    replies = run.progress["finished"].sum()
    page = templates.get_template("report.html").render(
        title=f"{manifest['name']}: run {run.run_id}",
        byline=f"Started {manifest['started'][:10]}. {replies:,} replies. Made with swaybench.",
        notices=skipped + setup.notices(run),
        chapters=written,
        image_url=inline_png,
    )
    write_text(path, page)
    status = "unfinished" if skipped or run.progress["pending"].any() else "finished"
    findings = {chapter.title: list(chapter.findings) for chapter in written if chapter.findings}
    write_json(run.results / "summary.json", machine_summary(run, status, findings))
    run.commit(status)
    return run.path("report") / "index.html"
