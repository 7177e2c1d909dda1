"""Commands that set up, plan and run a study."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from swaybench.cli.common import DRIFT, OUT, UNFINISHED, EarlierRun, NextRun, Out, StudyFile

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
    print(f"\nReport: {run.path('report') / 'index.html'}")
    if not run.finished:
        raise typer.Exit(UNFINISHED)
    drift = summary["drift"] or {}
    if fail_on_drift and (drift.get("alarm") or (drift.get("baseline") and drift.get("compared") is False)):
        raise typer.Exit(DRIFT)


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a workspace: notebooks, studies, banks and example sheets."""
    from swaybench.pipeline.workspace import init_workspace

    written, kept = init_workspace(folder)
    print(f"Wrote {written} files in {folder}" + (f", and left {kept} as they were." if kept else "."))
    print("Next, in that folder: swaybench run params/smoke.yaml")


@app.command()
def plan(study: StudyFile, run_id: NextRun = None, out: Out = OUT) -> None:
    """Show what will be asked, its cost and time, and the smallest detectable effect. Calls nothing."""
    from swaybench.measures.study import load_study
    from swaybench.pipeline.estimate import plan_blocks
    from swaybench.pipeline.planning import Plan
    from swaybench.pipeline.stages import run_of
    from swaybench.report.blocks import Paragraph

    checked = load_study(study)
    for block in plan_blocks(Plan(checked, run_of(checked, run_id, out))):
        if isinstance(block, Paragraph):
            _say(block.text)
        else:
            print(f"\n{block.as_text()}\n")


@app.command()
def run(
    study: StudyFile,
    run_id: NextRun = None,
    out: Out = OUT,
    fail_on_drift: Annotated[
        bool,
        typer.Option(
            "--fail-on-drift", help="Exit with 3 on a drift alarm, or if nothing could be compared."
        ),
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread local models' trials over a Dask cluster.")
    ] = None,
) -> None:
    """Run a study through the notebooks, to its report."""
    from swaybench.pipeline.kernel import own_kernel

    with own_kernel(scheduler) as kernel:  # first, so that it starts while this process imports
        from swaybench.pipeline.notebooks import run_study

        done = run_study(kernel, study, run_id, out)
    _conclude(done, fail_on_drift)


@app.command()
def report(study: StudyFile, run_id: EarlierRun = None, out: Out = OUT) -> None:
    """Parse, score and report a run again from its stored replies. Calls no model."""
    from swaybench.pipeline.kernel import own_kernel

    with own_kernel() as kernel:
        from swaybench.pipeline.notebooks import rebuild_report

        done = rebuild_report(kernel, study, run_id, out)
    if changed := done.manifest.get("readings_changed"):
        _say(f"Today's reader reads {changed:,} of the stored replies differently. None was asked again.")
    _conclude(done)


@app.command()
def accept_fingerprint(study: StudyFile, run_id: EarlierRun = None, out: Out = OUT) -> None:
    """Make a run's control fingerprint the new baseline, and report the run again."""
    from swaybench.pipeline.stages import open_stage
    from swaybench.runs import control

    _, accepted = open_stage(str(study), run_id or "", str(out))
    control.accept_fingerprint(accepted)
    report(study, accepted.run_id, out)
