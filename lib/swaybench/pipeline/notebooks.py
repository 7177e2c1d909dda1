"""Taking a study through the notebooks, in order."""

import sys
from collections.abc import Sequence
from pathlib import Path

from swaybench.core.errors import InputError, SwaybenchError
from swaybench.core.files import bundled, folder_name
from swaybench.core.locks import exclusive
from swaybench.measures.study import load_study
from swaybench.pipeline.kernel import Kernel, own_kernel
from swaybench.pipeline.planning import preflight
from swaybench.pipeline.stages import SCHEDULER_VARIABLE, STAGES, Stage, open_stage
from swaybench.report.notebooks import render_notebook
from swaybench.runs.run import Run
from swaybench.runs.series import default_run_id


def _notebooks(study_path: Path) -> Path:
    """The workspace's own notebooks, which its owner may have edited, or else the bundled ones."""
    for folder in study_path.resolve().parents[:2]:
        if (folder / "notebooks" / f"{STAGES[0].notebook}.ipynb").is_file():
            return folder / "notebooks"
    return bundled("notebooks")


def _execute(kernel: Kernel, stages: Sequence[Stage], study_path: Path, run: Run) -> None:
    parameters = {"study_path": str(study_path), "run_id": run.run_id, "out": str(run.folder.parents[1])}
    for stage in stages:
        notebook = _notebooks(study_path) / f"{stage.notebook}.ipynb"
        executed = run.folder / "notebooks" / notebook.name
        executed.with_suffix(".html").unlink(missing_ok=True)
        if not stage.due(run):
            executed.unlink(missing_ok=True)
            continue
        print(f"{stage.notebook} ...", file=sys.stderr)
        try:
            kernel.run(
                notebook if notebook.is_file() else bundled("notebooks", notebook.name), executed, parameters
            )
        except InputError as error:
            if stage is STAGES[0]:
                raise
            raise SwaybenchError(str(error)) from None  # an InputError would promise that nothing was spent
        render_notebook(executed)


def run_study(study_path: Path, run_id: str | None, out: Path, scheduler: str | None = None) -> Run:
    """Plan, ask what is pending, score and report. The run may come back unfinished."""
    study = load_study(study_path)
    run = Run(out / study.name / folder_name(default_run_id(out / study.name) if run_id is None else run_id))
    variables = {"TQDM_MININTERVAL": "1" if sys.stderr.isatty() else "30"}
    if scheduler:
        variables[SCHEDULER_VARIABLE] = scheduler
    preflight(study, run)
    with exclusive(run.folder, "pipeline"), own_kernel(variables) as kernel:
        print(f"Run {run.folder}", file=sys.stderr)
        _execute(kernel, STAGES, study_path, run)
    return run


def rebuild_report(study_path: Path, run_id: str | None, out: Path) -> Run:
    """Parse, score and report again from the stored replies, with no model call."""
    _, run = open_stage(str(study_path), run_id or "", str(out))
    with exclusive(run.folder, "pipeline"), own_kernel({}) as kernel:
        _execute(kernel, STAGES[2:], study_path, run)
    return run
