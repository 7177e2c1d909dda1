"""The pipeline's stages, and what each notebook opens first."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from swaybench.core.errors import InputError
from swaybench.core.files import folder_name
from swaybench.measures.base import Measure
from swaybench.measures.registry import MEASURES
from swaybench.suites.study import Study, load_study
from swaybench.pipeline.results import Results
from swaybench.runs.run import Run, study_runs
from swaybench.runs.series import default_run_id, resumable

REPORT = "10_report"


def run_of(study: Study, run_id: object, out: str | PathLike[str], *, planning: bool = True) -> Results:
    """With no run id: this week's latest unfinished run, else a new one if `planning`, else the latest."""
    folder = Path(out).expanduser() / study.name
    if not isinstance(run_id, str | None):
        raise InputError(f"the run id arrived as the number {run_id}; pass it as text (papermill: with -r)")
    if not run_id:
        runs = study_runs(folder)
        revisiting = not planning and runs and not resumable(folder)
        run_id = runs[-1].run_id if revisiting else default_run_id(folder)
    return Results(folder / folder_name(run_id), working=True)


def open_stage(study_path: str, run_id: str, out: str, *, planning: bool = False) -> tuple[Study, Results]:
    study = load_study(study_path)
    run = run_of(study, run_id, out, planning=planning)
    if not planning and not run.has("prompts"):
        raise InputError(f"{run.folder} has no plan yet: run notebook 01, or `swaybench run`, first")
    return study, run


class Stage(NamedTuple):
    notebook: str
    due: Callable[[Run], bool] = lambda run: True


def _scoring(notebook: str) -> Stage:
    return Stage(notebook, lambda run: any(each.notebook == notebook and each.due(run) for each in MEASURES))


STAGES = (
    Stage("01_generate_prompts"),
    Stage("02_run_trials", lambda run: run.manifest["study"].get("replies") is None),
    Stage("03_parse"),
    *map(_scoring, sorted({measure.notebook for measure in MEASURES} - {REPORT})),
    Stage(REPORT),
)


def score(run: Run, notebook: str | None = None) -> bool:
    """Save the tables of every measure that is due, or of one notebook's. Returns whether any was."""
    due = False
    for measure in MEASURES:
        if measure.notebook != REPORT and notebook in (None, measure.notebook) and measure.due(run):
            run.save(**measure.score(run))
            due = True
    return due


def check_earlier(run: Run, notebook: str) -> None:
    """A notebook that is run by hand says which must come before it."""
    if not run.is_read:
        raise InputError(f"the replies of run {run.run_id} are not read yet: run notebook 03 first")
    for measure in MEASURES:
        if measure.notebook == notebook and measure.due(run):
            missing = [m.notebook for m in MEASURES if m.name in measure.needs and _is_missing(m, run)]
            if missing:
                raise InputError(
                    f"this notebook builds on others: run {', '.join(sorted(set(missing)))} first"
                )


def _is_missing(measure: Measure, run: Run) -> bool:
    return measure.makes is not None and not run.has(measure.makes) and measure.due(run)


def stages_not_run(run: Run) -> list[str]:
    if not run.has("trials"):
        return ["03_parse"]
    return sorted({m.notebook for m in MEASURES if m.notebook != REPORT and _is_missing(m, run)})
