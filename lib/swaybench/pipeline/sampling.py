"""The random samples that notebooks/mark.ipynb draws into sheets, for a person to fill in."""

from pathlib import Path

import pandas as pd

from swaybench.core.errors import InputError
from swaybench.core.words import counted
from swaybench.inputs.sheets.filling import add_rows
from swaybench.pipeline.stages import open_stage
from swaybench.suites.study import load_study
from swaybench.suites.task.labelling import unlabelled
from swaybench.suites.task.marks import sample


def _check_size(n: int) -> None:
    if not isinstance(n, int) or n < 1:
        raise InputError(f"a sample's size is a whole number from 1 up, and not {n!r}")


def draw_replies(study_path: str, run_id: str, out: str, n_each: int) -> tuple[pd.DataFrame, Path]:
    """The sample, and the sheet `answer.marks`, which now has its rows."""
    _check_size(n_each)
    study, run = open_stage(study_path, run_id, out)
    if not (study.task and isinstance(path := study.task.answer.marks, Path)):
        raise InputError(
            f"{study_path}: name the sheet to write beside a judged check, as in `marks: marks.xlsx` under "
            "`task.answer`"
        )
    if not run.has("trials"):
        raise InputError(f"run {run.run_id} has no replies yet; `swaybench run` asks for them")
    add_rows(path, drawn := sample(run, n_each), ["mark"])
    return drawn, path


def draw_cases(study_path: str, n: int) -> str:
    """Into `task.right_answers`, or else right_answers.xlsx beside the study. Returns what to do next."""
    _check_size(n)
    if not (task := (study := load_study(study_path)).task):
        raise InputError(f"{study_path} has no `task`, and so no cases")
    named = task.right_answers
    path = named if isinstance(named, Path) else Path(study_path).expanduser().with_name("right_answers.xlsx")
    drawn, headers = unlabelled(task, [each for each in study.models if each.is_asked("task")], n, study.seed)
    add_rows(path, drawn, headers)
    then = f", and add `right_answers: {path.name}` to the study's `task`" * (named is None)
    return f"{path} holds {counted(len(drawn), 'random case')}. Fill in {', '.join(headers)}{then}."
