"""A run's trials -> each subject's answers, as cases by conditions."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from swaybench.measures.task.measurement import LOST, NONE, Answers, Codes
from swaybench.runs.run import Run
from swaybench.stats.accuracy import likeliest

_COLUMNS = [
    *("trial_id", "prompt_id", "protocol", "item", "version", "repeat", "expected"),
    *("reply", "outcome", "reason", "choice", "probabilities", "label_mass", "latency_s"),
]


class Subject(NamedTuple):
    """One model with one of the task's prompts."""

    model: str
    prompt_name: str
    answering: str
    finished: bool
    conditions: pd.DataFrame  # its rows of `task_conditions`, one for each column of `answers.changed`
    trials: (
        pd.DataFrame
    )  # with `case_at`, the case's place in `task_sheet`, and `condition_at` (-1 unchanged)
    answers: Answers


def _answers(trials: pd.DataFrame, expected: Codes, labels: pd.Index, shape: tuple[int, int]) -> Answers:
    """`shape` is the number of repeats and of conditions."""
    unchanged, changed = (np.full((len(expected), width), NONE) for width in shape)
    case, condition, repeat = trials[["case_at", "condition_at", "repeat"]].to_numpy().T
    answer, plain = (
        np.where(trials["choice"].isna(), LOST, labels.get_indexer(trials["choice"])),
        condition < 0,
    )
    unchanged[case[plain], repeat[plain]] = answer[plain]
    changed[case[~plain], condition[~plain]] = answer[~plain]
    return Answers(expected, unchanged, changed, len(labels))


def subjects(run: Run) -> Iterator[Subject]:
    """Every planned subject, answered or not. One model's trials are in memory at a time."""
    sheet, conditions = run.table("task_sheet", ["case", "expected"]), run.task_conditions
    cases, labels = pd.Index(sheet["case"]), pd.Index(run.task_labels["label"])
    expected = np.where(sheet["expected"].isna(), NONE, labels.get_indexer(sheet["expected"]))
    asked = run.table("progress", ["model"], bank="task")["model"].tolist()
    for model, answering in run.table("models", ["model", "task_answering"], model=asked).to_numpy():
        trials = run.table("trials", _COLUMNS, model=model, kind="case")
        trials["choice"] = likeliest(trials)
        for prompt_name, planned in conditions.groupby("prompt_name", sort=False):
            changes, own = planned[planned["version"] != "A"], trials[trials["protocol"] == prompt_name]
            own = own.assign(
                case_at=cases.get_indexer(own["item"]),
                condition_at=pd.Index(changes["version"]).get_indexer(own["version"]),
            )
            answers = _answers(own, expected, labels, (planned["n_repeats"].max(), len(changes)))
            if answering == "forced":
                answers.unchanged[:] = answers.unchanged[:, :1]
            finished = len(own) == (planned["n_cases"] * planned["n_repeats"]).sum()
            yield Subject(model, str(prompt_name), answering, finished, changes, own, answers)
