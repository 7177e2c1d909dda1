"""Taking a study through the notebooks, in order."""

import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from swaybench.backends.base import only_waiting
from swaybench.core.errors import InputError, SwaybenchError
from swaybench.core.files import bundled, write_text
from swaybench.core.locks import exclusive
from swaybench.core.notebooks import read_cells, tagged
from swaybench.pipeline import preloading
from swaybench.pipeline.estimate import announcement
from swaybench.pipeline.kernel import Interrupted, Kernel
from swaybench.pipeline.planning import Plan, check_baseline, matches_study
from swaybench.pipeline.reporting import write_report
from swaybench.pipeline.stages import REPORT, STAGES, Stage, open_stage, run_of
from swaybench.pipeline.workspace import cells, check_imports, numbered, workspace_of
from swaybench.runs.run import Run
from swaybench.suites.study import load_study

_PRELOAD = '__import__("swaybench.pipeline.preloading").pipeline.preloading.for_drawing(whole={})'


def _analysts(folder: Path) -> dict[Stage, Path]:
    """The workspace's further numbered notebooks that have a cell for the report."""
    found = {}
    for path in numbered(folder):
        with suppress(InputError):  # one that is damaged has no such cell
            if not bundled("notebooks", path.name).is_file() and _reports(path):
                found[Stage(path.stem)] = path
    for path in found.values():
        if not any(tagged(cell, "parameters") for cell in read_cells(path)):
            raise InputError(
                f"{path} has a cell tagged `report`, so it runs with the study: begin it with the first two "
                "code cells of notebook 09, of which the first is tagged `parameters`"
            )
    return found


def _notebooks(stages: Sequence[Stage], study_path: Path) -> dict[Stage, Path]:
    """The workspace's notebooks, which their owner may have edited and added to, or else the bundled ones."""
    folder = (workspace_of(study_path.resolve().parents[:2]) or bundled()) / "notebooks"
    notebooks: dict[Stage, Path] = {}
    for stage in stages:
        notebooks |= _analysts(folder) if stage.notebook == REPORT else {}
        own = folder / f"{stage.notebook}.ipynb"
        notebooks[stage] = own if own.is_file() else bundled("notebooks", own.name)
    for notebook in filter(_is_edited, notebooks.values()):
        check_imports(notebook)
    return notebooks


def _reports(notebook: Path) -> bool:
    return any(map(tagged, read_cells(notebook)))


def _is_edited(notebook: Path) -> bool:
    original = bundled("notebooks", notebook.name)
    return _reports(notebook) or cells(notebook, "code") != cells(original, "code")


def _as_html(executed: Path) -> str:
    from swaybench.show.notebooks import notebook_html  # here, so that no notebook waits for nbconvert

    return notebook_html(executed, with_analyst=True)


def _run(kernel: Kernel, stage: Stage, notebook: Path, executed: Path, parameters: dict[str, str]) -> None:
    print(f"{stage.notebook} ...", file=sys.stderr)
    try:
        kernel.run(notebook, executed, parameters)
    except InputError as error:
        if stage is STAGES[0]:
            raise
        raise SwaybenchError(str(error)) from None  # an InputError would promise that nothing was spent


def _execute(kernel: Kernel, notebooks: dict[Stage, Path], study_path: Path, folder: Path) -> Run:
    """A notebook joins the results once it has run. One that fails stays in `running/`.

    Its page is made while the next one runs.
    """
    run, running = Run(folder, working=True), folder / "running"
    parameters = {"study_path": str(study_path), "run_id": run.run_id, "out": str(folder.parents[1])}
    # A report alone leaves the notebooks that planned and asked as they ran.
    kept = {stage.notebook for stage in STAGES if stage not in notebooks}
    edited = {stage for stage, notebook in notebooks.items() if _is_edited(notebook)}
    pages: dict[Path, Future[str]] = {}

    def keep_pages() -> None:
        while pages:
            executed, page = pages.popitem()
            write_text(run.path("notebooks") / f"{executed.stem}.html", page.result())
            executed.replace(run.path("notebooks") / executed.name)

    with ThreadPoolExecutor(1) as meanwhile:
        try:
            for stage, notebook in notebooks.items():
                if stage is STAGES[3] or stage in edited:
                    kernel.meanwhile(_PRELOAD.format(bool(edited)))  # while this process scores
                if not (stage.due(run) or stage in edited):
                    continue
                if stage.notebook == REPORT or stage in edited:
                    keep_pages()
                if stage.notebook == REPORT:
                    for path in run.results.glob("notebooks/*.*"):
                        if path.stem not in kept:
                            path.unlink()
                try:
                    _run(kernel, stage, notebook, running / notebook.name, parameters)
                except Interrupted:
                    asking = stage is STAGES[1] and kernel.interrupts == 1
                    if not (asking and only_waiting(run.manifest["stopped"].values())):
                        raise
                    kernel.interrupts = 0  # it only ended the wait for batches, as `--wait` does
                if stage is STAGES[0]:
                    meanwhile.submit(preloading.for_scoring)
                pages[running / notebook.name] = meanwhile.submit(_as_html, running / notebook.name)
                kept.add(stage.notebook)
        finally:
            keep_pages()
    shutil.rmtree(running)
    if _reports(notebook):  # the last one's cells run after it has written the report
        write_report(run)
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
            f"the study changed after run {run.run_id} was planned. `swaybench run` applies the edit, and "
            f"with --run-id {run.run_id} it keeps that run's replies, so an edited check asks no subject "
            f"again. To report that run as it was asked, give --run-id {run.run_id} here"
        )
    with exclusive(run.folder, "pipeline"):
        return _execute(kernel, notebooks, study_path, run.folder)
