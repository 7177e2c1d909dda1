"""The column `checked` of `trials`: the verdicts of functions, judges and people."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial

import pandas as pd

from swaybench.core.store import Store
from swaybench.suites.task.functions import calls_for, stored_verdicts
from swaybench.suites.task.judge import questions, verdicts_of
from swaybench.suites.task.texts import Checked, Text

_PLACE = ["trial_id", "prompt_id"]


def from_store(texts: Sequence[Text], store: Store, seed: int) -> Checked:
    checked: Checked = defaultdict(dict)
    made, judged = stored_verdicts(store), cache(partial(verdicts_of, store=store))
    for text in texts:
        checked[text.place] |= {key: made[call] for _, key, call in calls_for(text) if call in made}
    for judge, prompt, key, about in questions(texts, seed):
        for text in about if (verdict := judged(judge).get(prompt.prompt_id)) else ():
            checked[text.place][key] = str(verdict)
    return checked


def from_table(trials: pd.DataFrame) -> Checked:
    """Without the marks, which are read afresh."""
    rows = trials[[*_PLACE, "checked"]].dropna().to_numpy()
    return {
        (trial, prompt): {key: each for key, each in json.loads(held).items() if not key.startswith("mark:")}
        for trial, prompt, held in rows
    }


def with_checked(replies: pd.DataFrame, checked: Checked) -> pd.DataFrame:
    if not checked:
        return replies
    found = (checked.get((trial, prompt)) for trial, prompt in replies[_PLACE].to_numpy())
    cells = [json.dumps(each, sort_keys=True) if each else None for each in found]
    return replies.assign(checked=pd.array(cells, "str"))
