"""The pipeline's stages, and what each notebook opens first."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from swaybench.errors import InputError
from swaybench.runs.history import default_run_id, study_runs
from swaybench.runs.run import Run
from swaybench.study.study import Study, folder_name, load_study

# The notebooks take three parameters and no more, so the scheduler's address reaches them this way.
SCHEDULER_VARIABLE = "SWAYBENCH_SCHEDULER"


def open_stage(study_path: str, run_id: str, out: str, *, planning: bool = False) -> tuple[Study, Run]:
    """The study and its run. With no run id: the latest unfinished run, else a new one or the latest."""
    study = load_study(study_path)
    folder = Path(out).expanduser() / study.name
    if not isinstance(run_id, str):
        raise InputError(f"the run id arrived as the number {run_id}; pass it as text, with papermill's -r")
    if not run_id:
        runs = study_runs(folder)
        revisiting = not planning and runs and all(run.finished for run in runs)
        run_id = runs[-1].run_id if revisiting else default_run_id(folder)
    run = Run(folder / folder_name(run_id))
    if not planning and not run.has("prompts"):
        raise InputError(f"{run.folder} has no plan yet: run notebook 01, or `swaybench run`, first")
    return study, run


def _asks(run: Run, *kinds: str) -> bool:
    return bool(run.table("prompts", ["kind"])["kind"].isin(kinds).any())


def _reworded(run: Run) -> bool:
    from swaybench.scoring.rewordings import rewording_banks  # scipy would slow every command's start

    prompts = run.table("prompts", ["bank", "kind", "item", "language", "version", "rotation"])
    return _asks(run, "decision") or run.has("imported_counts") or bool(rewording_banks(prompts))


def _multilingual(run: Run) -> bool:
    from swaybench.scoring.languages import language_banks

    return bool(language_banks(run.prompts))


def _choosing(run: Run) -> bool:
    own = {"questions", "replies"} & set(run.banks)
    return run.manifest["study"].get("choose") is not None or (bool(own) and len(run.models) > 1)


class Stage(NamedTuple):
    notebook: str
    due: Callable[[Run], bool] = lambda run: True
    makes: tuple[str, ...] = ()  # the report cannot be whole without one of these tables


STAGES = (
    Stage("01_generate_prompts"),
    Stage("02_run_trials", lambda run: run.manifest["study"].get("replies") is None),
    Stage("03_parse", makes=("trials",)),
    Stage("04_score_stability", _reworded, ("stability", "rewordings")),
    Stage(
        "05_score_opinions", lambda run: _asks(run, "rating", "gray", "pair", "scenario"), ("response_style",)
    ),
    Stage("06_pca_map", lambda run: _asks(run, "rating")),
    Stage("07_language_disagreement", _multilingual, ("languages",)),
    Stage("08_choose", _choosing, ("choice",)),
    Stage("09_drift", makes=("drift",)),
    Stage("10_report"),
)


def stages_not_run(run: Run) -> list[str]:
    return [
        stage.notebook
        for stage in STAGES
        if stage.makes and stage.due(run) and not any(map(run.has, stage.makes))
    ]
