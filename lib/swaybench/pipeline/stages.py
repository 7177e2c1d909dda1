"""The pipeline's stages, and what each notebook opens first."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from swaybench.banks import tables
from swaybench.core.errors import InputError
from swaybench.core.files import folder_name
from swaybench.pipeline.results import Results
from swaybench.runs.run import Run, study_runs
from swaybench.runs.series import default_run_id, resumable
from swaybench.show.worded import worded
from swaybench.suites.study import Study, load_study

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
    otherwise: str = "this study asks nothing that this notebook scores."


def _has(*tables: str) -> Callable[[Run], bool]:
    return lambda run: any(map(score(run).has, tables))


STAGES = (
    Stage("01_generate_prompts"),
    Stage("02_run_trials", lambda run: run.manifest["study"].get("replies") is None),
    Stage("03_parse"),
    Stage("04_score_stability", _has("stability", "question_answers")),
    Stage("04_score_task", _has("task")),
    Stage("05_score_opinions", _has("response_style")),
    Stage("06_pca_map", _has("pca_models")),
    Stage("07_language_disagreement", _has("languages")),
    Stage("08_choose"),
    Stage(
        "09_drift",
        lambda run: any(each.finished for each in run.series()[:-1]),
        "there is no earlier run to compare with.",
    ),
    Stage(REPORT),
)


def score(run: Run) -> Run:
    """Save all of the run's result tables, unless it has them. Reading the replies again drops them."""
    if not run.is_read:
        raise InputError(f"the replies of run {run.run_id} are not read yet: run notebook 03 first")
    if not run.has("scorecard") or run.manifest.get("scoring") != tables.SCORING:
        made = worded(tables.score(run))
        last = made.pop("scorecard")  # so that a run which has it has them all
        run.save(**made, scorecard=last)
    return run
