"""Commands that set up, plan and run a study."""

import os
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from swaybench.cli.common import DRIFT, OUT, UNFINISHED, WAITING, EarlierRun, NextRun, Out, StudyFile
from swaybench.core.errors import printable

if TYPE_CHECKING:
    from swaybench.runs.run import Run

app = typer.Typer()


def _conclude(run: "Run", fail_on_drift: bool = False) -> None:
    from swaybench.show.summary import read_summary

    summary = read_summary(run)
    print(f"\n{printable(summary['text'])}")
    print(f"\nReport: {run.path('report') / 'index.html'}")
    if not run.finished:
        raise typer.Exit(WAITING if summary["status"] == "waiting" else UNFINISHED)
    drift = summary["drift"] or {}
    if fail_on_drift and (drift.get("alarm") or (drift.get("baseline") and drift.get("compared") is False)):
        raise typer.Exit(DRIFT)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path(),
    update: Annotated[
        bool, typer.Option("--update", help="Refresh the notebooks, and keep the old ones beside them.")
    ] = False,
) -> None:
    """Make a workspace: notebooks, studies, banks and example sheets."""
    from swaybench.pipeline.workspace import init_workspace, set_notebooks_aside

    if update:
        old = set_notebooks_aside(folder)
        print(f"Wrote {init_workspace(folder, ['notebooks'])[0]} notebooks in {folder / 'notebooks'}.")
        for path in old:
            print(f"Kept {path}: copy any cells of your own from it.")
        return
    written, kept = init_workspace(folder)
    print(f"Wrote {written} files in {folder}" + (f", and left {kept} as they were." if kept else "."))
    print("Next, in that folder: swaybench run params/smoke.yaml")
    print("To test a prompt of your own on your own cases, start from params/task.yaml.")


@app.command()
def plan(study: StudyFile, run_id: NextRun = None, out: Out = OUT) -> None:
    """Show what will be asked, its cost and time, and the smallest detectable effect. Calls nothing."""
    from swaybench.pipeline.estimate import plan_blocks
    from swaybench.pipeline.planning import Plan
    from swaybench.pipeline.stages import run_of
    from swaybench.show.blocks import Paragraph
    from swaybench.suites.study import load_study

    checked = load_study(study)
    for block in plan_blocks(Plan(checked, run_of(checked, run_id, out))):
        if isinstance(block, Paragraph):
            print(textwrap.fill(printable(block.text), 100))
        else:
            print(f"\n{printable(block.as_text())}\n")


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
    wait: Annotated[
        float | None,
        typer.Option(metavar="MINUTES", min=0, help="Leave batches after this long, and exit with 4."),
    ] = None,
    abandon: Annotated[
        str | None, typer.Option(metavar="BATCH", help="Pay again for a batch that cannot be collected.")
    ] = None,
) -> None:
    """Run a study through the notebooks, to its report."""
    from swaybench.pipeline import ABANDON_VARIABLE, WAIT_VARIABLE
    from swaybench.pipeline.kernel import own_kernel

    given = {WAIT_VARIABLE: wait, ABANDON_VARIABLE: abandon}
    os.environ.update({name: str(value) for name, value in given.items() if value is not None})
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
    _conclude(done)


@app.command()
def accept_fingerprint(study: StudyFile, run_id: EarlierRun = None, out: Out = OUT) -> None:
    """Make a run's control fingerprint the new baseline, and report the run again."""
    from swaybench.pipeline.stages import open_stage
    from swaybench.runs import control

    _, accepted = open_stage(str(study), run_id or "", str(out))
    control.accept_fingerprint(accepted)
    report(study, accepted.run_id, out)
