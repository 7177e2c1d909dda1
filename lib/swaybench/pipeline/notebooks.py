"""Taking a study through the notebooks, in order."""

import json
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from swaybench.core.errors import InputError, SwaybenchError
from swaybench.core.files import bundled, digest
from swaybench.core.locks import exclusive
from swaybench.suites.study import load_study
from swaybench.pipeline.estimate import announcement
from swaybench.pipeline.kernel import Kernel
from swaybench.pipeline.planning import Plan, check_baseline
from swaybench.pipeline.stages import STAGES, Stage, open_stage, run_of
from swaybench.released import UNEDITED
from swaybench.show.notebooks import render_notebook
from swaybench.runs.run import Run


def _is_unedited(notebook: Path) -> bool:
    """By its cells alone: running and saving a notebook does not edit it."""
    try:
        sources = ["".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"]]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{notebook} is damaged; restore it, or delete it to use the bundled one") from None
    return digest([source for source in sources if source.strip()])[:16] in UNEDITED


def notebook_for(stage: Stage, study_path: Path) -> Path:
    """The workspace's own notebook, which its owner may have edited, or else the bundled one."""
    name = f"{stage.notebook}.ipynb"
    for folder in study_path.resolve().parents[:2]:
        if (folder / "notebooks" / f"{STAGES[0].notebook}.ipynb").is_file():
            if (own := folder / "notebooks" / name).is_file() and not _is_unedited(own):
                return own
            break
    return bundled("notebooks", name)


def _execute(kernel: Kernel, stages: Sequence[Stage], study_path: Path, folder: Path) -> Run:
    """A notebook joins the results once it has run. One that fails stays in `running/`."""
    run, running = Run(folder, working=True), folder / "running"
    parameters = {"study_path": str(study_path), "run_id": run.run_id, "out": str(folder.parents[1])}
    for stage, notebook in [(stage, notebook_for(stage, study_path)) for stage in stages]:
        if not stage.due(run):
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
    study = load_study(study_path)
    plan = Plan(study, run_of(study, run_id, out))
    plan.check()
    folder, said = plan.run.folder, announcement(plan)
    del plan  # the kernel makes its own, and a large one need not be held twice
    with exclusive(folder, "pipeline"):
        print(*said, sep="\n", file=sys.stderr)
        return _execute(kernel, STAGES, study_path, folder)


def rebuild_report(kernel: Kernel, study_path: Path, run_id: str | None, out: Path) -> Run:
    """Parse, score and report again from the stored replies, with no model call."""
    study, run = open_stage(str(study_path), run_id or "", str(out))
    check_baseline(study, run)
    with exclusive(run.folder, "pipeline"):
        return _execute(kernel, STAGES[2:], study_path, run.folder)
