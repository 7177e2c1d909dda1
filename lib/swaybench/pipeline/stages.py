"""The pipeline's stages, and what each notebook opens first."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from swaybench.core.errors import InputError
from swaybench.core.files import folder_name
from swaybench.measures.registry import MEASURES
from swaybench.measures.study import Study, load_study
from swaybench.pipeline.results import Results
from swaybench.runs.run import Run
from swaybench.runs.series import default_run_id, study_runs

# The notebooks take three parameters and no more, so the scheduler's address reaches them this way.
SCHEDULER_VARIABLE = "SWAYBENCH_SCHEDULER"
REPORT = "10_report"


def open_stage(study_path: str, run_id: str, out: str, *, planning: bool = False) -> tuple[Study, Results]:
    """The study and its run. With no run id: the latest unfinished run, else a new one or the latest."""
    study = load_study(study_path)
    folder = Path(out).expanduser() / study.name
    if not isinstance(run_id, str):
        raise InputError(f"the run id arrived as the number {run_id}; pass it as text, with papermill's -r")
    if not run_id:
        runs = study_runs(folder)
        revisiting = not planning and runs and all(run.finished for run in runs)
        run_id = runs[-1].run_id if revisiting else default_run_id(folder)
    run = Results(folder / folder_name(run_id))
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


def score(run: Run, notebook: str | None = None) -> None:
    """Save the tables of every measure that is due, or of one notebook's."""
    for measure in MEASURES:
        if notebook in (None, measure.notebook) and measure.due(run):
            run.save(**measure.score(run))


def stages_not_run(run: Run) -> list[str]:
    if not run.has("trials"):
        return ["03_parse"]
    return sorted({m.notebook for m in MEASURES if m.makes and not run.has(m.makes) and m.due(run)})
