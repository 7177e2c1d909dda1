"""A random sample of a task's unlabelled cases, for a person to give their right answers."""

from collections.abc import Sequence

import pandas as pd

from swaybench.core.errors import InputError
from swaybench.core.files import digest
from swaybench.inputs.model import Model
from swaybench.inputs.sheets.cells import plain
from swaybench.suites.task.cases import load_task
from swaybench.suites.task.fields import stated
from swaybench.suites.task.keys import TaskSection
from swaybench.suites.task.logs import LAST_TURN


def unlabelled(
    keys: TaskSection, models: Sequence[Model], n: int, seed: int
) -> tuple[pd.DataFrame, list[str]]:
    """The cases' ids and texts, with no logged reply, and the headers for their right answers.

    It is drawn from the sheet of cases alone, so a larger sample holds a smaller that is already labelled.
    """
    if not (fields := stated(keys.answer)):
        raise InputError("this task has only checks, and so needs no right answers")
    task = load_task(keys.model_copy(update={"right_answers": None, "limit": None}), models)
    if (ids := task.ids[task.expected.isin(["", "{}"])]).empty:
        raise InputError("every case has its right answer already")
    cases = task.cells.loc[ids.map(lambda case: digest(seed, "labels", case)).sort_values().index[:n]]
    if logged := next((each for each in task.templates.values() if each.log), None):
        cases[logged.log] = [logged.source(cells) for cells in cases.to_dict("records")]
    shown = [name for name in task.named if plain(name) != "id" and not (logged and name == LAST_TURN)]
    headers = [f"expected_{name}" for name in fields] if keys.answer.fields else ["expected"]
    return cases[shown].assign(id=ids[cases.index])[["id", *shown]], headers
