"""Commands that set up, plan and run a study."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from swaybench.cli.common import DRIFT, OUT, UNFINISHED, EarlierRun, Out, StudyFile

if TYPE_CHECKING:
    from swaybench.runs.run import Run

app = typer.Typer()
_FINDINGS_SHOWN = 8


def _say(text: str, bullet: str = "") -> None:
    print(textwrap.fill(text, 100, initial_indent=bullet, subsequent_indent=" " * len(bullet)))


def _conclude(run: "Run", fail_on_drift: bool = False) -> None:
    from swaybench.report.setup import notices
    from swaybench.report.summary import read_summary

    summary = read_summary(run)
    for title, findings in summary.get("findings", {}).items():
        print(f"\n{title}")
        for finding in findings[:_FINDINGS_SHOWN]:
            _say(finding, "  - ")
        if len(findings) > _FINDINGS_SHOWN:
            print(f"  ... and {len(findings) - _FINDINGS_SHOWN} more in the report")
    for notice in notices(run):
        print()
        _say(notice.text)
    print(f"\nReport: {run.folder / 'report' / 'index.html'}")
    if not run.finished:
        raise typer.Exit(UNFINISHED)
    if fail_on_drift and (summary["drift"] or {}).get("alarm"):
        raise typer.Exit(DRIFT)


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a workspace: notebooks, studies, banks and example sheets."""
    from swaybench.pipeline.workspace import init_workspace

    written, kept = init_workspace(folder)
    print(f"Wrote {written} files in {folder}" + (f", and left {kept} as they were." if kept else "."))
    print("Next, in that folder: swaybench run params/smoke.yaml")


@app.command()
def plan(study: StudyFile) -> None:
    """Show trials, tokens, cost, time and the smallest detectable effect. Calls nothing."""
    from swaybench.measures.study import load_study
    from swaybench.pipeline.estimate import plan_blocks
    from swaybench.report.blocks import Paragraph

    for block in plan_blocks(load_study(study)):
        if isinstance(block, Paragraph):
            _say(block.text)
        else:
            print(block.as_text(), end="\n\n")


@app.command()
def run(
    study: StudyFile,
    run_id: Annotated[
        str | None,
        typer.Option(help="The same id resumes. By default the latest unfinished run, else today's date."),
    ] = None,
    out: Out = OUT,
    fail_on_drift: Annotated[
        bool, typer.Option("--fail-on-drift", help="Exit with 3 on a drift alarm.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread local models' trials over a Dask cluster.")
    ] = None,
) -> None:
    """Run a study through the notebooks, to its report."""
    from swaybench.pipeline.notebooks import run_study

    _conclude(run_study(study, run_id, out, scheduler), fail_on_drift)


@app.command()
def report(study: StudyFile, run_id: EarlierRun = None, out: Out = OUT) -> None:
    """Parse, score and report a run again from its stored replies. Calls no model."""
    from swaybench.pipeline.notebooks import rebuild_report

    _conclude(rebuild_report(study, run_id, out))


@app.command()
def accept_fingerprint(study: StudyFile, run_id: EarlierRun = None, out: Out = OUT) -> None:
    """Make a run's control fingerprint the new baseline, and report the run again."""
    from swaybench.pipeline.stages import open_stage
    from swaybench.runs import control

    _, accepted = open_stage(str(study), run_id or "", str(out))
    control.accept_fingerprint(accepted)
    report(study, accepted.run_id, out)
