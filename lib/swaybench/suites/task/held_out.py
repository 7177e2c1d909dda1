"""The cases that attempts never see, so that a run can judge a tuned prompt on fresh ones."""

from collections.abc import Set

import pandas as pd

from swaybench.answers.choice import folded
from swaybench.core.files import digest
from swaybench.suites.task.cases import Task

SHARE = 0.3
FEWEST_CASES = 50


def known_by(task: Task) -> pd.DataFrame:
    """By case, the hashes of its `id` and of its `text`, which its copies share.

    The text is the varied cell, or all that the prompts name where that cell does little to tell cases apart.
    """
    inputs = task.cells[sorted(task.named)].map(folded)
    telling = task.vary and 2 * inputs[task.vary].nunique() >= len(inputs.drop_duplicates())
    texts = [[row[task.vary]] if telling and row[task.vary] else row for row in inputs.to_dict("records")]
    hashes = {"id": [digest("id", each) for each in task.ids], "text": [digest(each) for each in texts]}
    return pd.DataFrame(hashes, task.ids).map(lambda each: each[:16])


def held_out(task: Task) -> set[str]:
    """Chosen by id, so that adding a case moves no other, unless it is that one's copy."""
    # The rows count, so that making a case into a prompt's example does not lay the others open.
    if len(task.whole.drop_duplicates(task.id_column or task.named)) < FEWEST_CASES:
        return set()
    cases = known_by(task)
    chosen = [int(each, 16) < SHARE * 16 ** len(each) for each in cases["id"]]
    return set(cases.index[cases["text"].isin(cases.loc[chosen, "text"])])


def unseen(task: Task, seen: Set[str]) -> pd.DataFrame:
    """The table `task_held_out`: the cases of which no attempt has had the id or the text."""
    cases = known_by(task)
    return pd.DataFrame({"case": cases.index[~cases.isin(seen).any(axis=1)]}, dtype="str")
