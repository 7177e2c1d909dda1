"""The cases that attempts never see, so that a run can judge a tuned prompt on fresh ones."""

from collections.abc import Set

import pandas as pd

from swaybench.answers.choice import folded
from swaybench.core.files import digest
from swaybench.suites.task.cases import Task

SHARE = 0.3
FEWEST_CASES = 50


def text_columns(task: Task) -> list[str]:
    """The varied one, or all that the prompts name where that one does little to tell cases apart."""
    inputs = task.cells[sorted(task.named)].map(folded)
    if task.vary and 2 * inputs[task.vary].nunique() >= len(inputs.drop_duplicates()):
        return [task.vary]
    return sorted(task.named)


def known_by(task: Task) -> pd.DataFrame:
    """By case, the hashes of its `id` and of its `text`, which its copies share."""
    rows = task.cells[sorted(task.named)].map(folded).to_dict("records")
    telling = text_columns(task) == [task.vary]
    texts = [[row[task.vary]] if telling and row[task.vary] else row for row in rows]
    hashes = {"id": [digest("id", each) for each in task.ids], "text": [digest(each) for each in texts]}
    return pd.DataFrame(hashes, task.ids.tolist()).map(lambda each: each[:16])


def held_out(task: Task, seen: Set[str] = frozenset(), held: Set[str] = frozenset()) -> set[str]:
    """Chosen by id, so that adding a case moves no other, unless it is that one's copy.

    Whatever their ids become, the texts that attempts have `held` out stay so, and those `seen` stay open.
    """
    cases = known_by(task)
    # The rows count, so that making a case into a prompt's example does not lay the others open.
    if len(task.whole.drop_duplicates(task.id_column or task.named)) >= FEWEST_CASES:
        fresh = cases[~cases.isin(seen).any(axis=1)].to_numpy()
        held = held | {text for id_, text in fresh if int(id_, 16) < SHARE * 16 ** len(id_)}
    return set(cases.index[cases["text"].isin(held - seen)])


def unseen(task: Task, seen: Set[str], held: Set[str]) -> pd.DataFrame:
    """The table `task_held_out`: the `held` texts, and the cases whose id and text no attempt has had."""
    cases = known_by(task)
    fresh = ~cases.isin(seen).any(axis=1) | cases["text"].isin(held - seen)
    return pd.DataFrame({"case": cases.index[fresh]}, dtype="str")
