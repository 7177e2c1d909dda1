"""Taking a study through the notebooks, in order."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from swaybench.core.errors import InputError, SwaybenchError
from swaybench.core.files import bundled
from swaybench.core.locks import exclusive
from swaybench.pipeline.estimate import announcement
from swaybench.pipeline.kernel import Kernel
from swaybench.pipeline.planning import Plan, check_baseline, matches_study
from swaybench.pipeline.stages import STAGES, Stage, open_stage, run_of
from swaybench.pipeline.workspace import cells, check_imports, workspace_of
from swaybench.runs.run import Run
from swaybench.show.notebooks import render_notebook
from swaybench.suites.study import load_study


def _notebooks(stages: Sequence[Stage], study_path: Path) -> dict[Stage, Path]:
    """The workspace's own notebooks, which their owner may have edited, or else the bundled ones."""
    workspace, notebooks = workspace_of(study_path.resolve().parents[:2]) or bundled(), {}
    for stage in stages:
        own = workspace / "notebooks" / f"{stage.notebook}.ipynb"
        notebooks[stage] = own if own.is_file() else bundled("notebooks", own.name)
        if _is_edited(notebooks[stage]):
            check_imports(own)
    return notebooks


def _is_edited(notebook: Path) -> bool:
    return cells(notebook, "code") != cells(bundled("notebooks", notebook.name), "code")


def _execute(kernel: Kernel, notebooks: dict[Stage, Path], study_path: Path, folder: Path) -> Run:
    """A notebook joins the results once it has run. One that fails stays in `running/`."""
    run, running = Run(folder, working=True), folder / "running"
    parameters = {"study_path": str(study_path), "run_id": run.run_id, "out": str(folder.parents[1])}
    for stage, notebook in notebooks.items():
        if not (stage.due(run) or _is_edited(notebook)):
            for stale in run.results.glob(f"notebooks/{stage.notebook}.*"):
                stale.unlink()
            continue
        print(f"{stage.notebook} ...", file=sys.stderr)
        try:
            kernel.run(notebook, running / notebook.name, parameters)
        except InputError as error:
            if stage is STAGES[0]:
                raise
            raise SwaybenchError(str(error)) from None  # an InputError would promise that nothing was spent
        render_notebook(running / notebook.name)
        run.path("notebooks").mkdir(exist_ok=True)
        for executed in running.glob(f"{stage.notebook}.*"):
            executed.replace(run.path("notebooks") / executed.name)
    shutil.rmtree(running)
    return run


def run_study(kernel: Kernel, study_path: Path, run_id: str | None, out: Path) -> Run:
    """Plan, ask what is pending, score and report. The run may come back unfinished."""
    study, notebooks = load_study(study_path), _notebooks(STAGES, study_path)
    plan = Plan(study, run_of(study, run_id, out))
    plan.check()
    folder, said = plan.run.folder, announcement(plan)
    del plan  # the kernel makes its own, and a large one need not be held twice
    with exclusive(folder, "pipeline"):
        print(*said, sep="\n", file=sys.stderr)
        return _execute(kernel, notebooks, study_path, folder)


def rebuild_report(kernel: Kernel, study_path: Path, run_id: str | None, out: Path) -> Run:
    """Parse, score and report again from the stored replies, with no model call."""
    study, run = open_stage(str(study_path), run_id or "", str(out))
    notebooks = _notebooks(STAGES[2:], study_path)
    check_baseline(study, run)
    if not run_id and not matches_study(study, run):
        raise InputError(
            f"the study changed after run {run.run_id} was planned. `swaybench run` applies the edit; "
            f"to report that run as it was asked, give --run-id {run.run_id}"
        )
    with exclusive(run.folder, "pipeline"):
        return _execute(kernel, notebooks, study_path, run.folder)
