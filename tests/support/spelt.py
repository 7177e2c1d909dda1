"""A task's cells from replies that are spelt out, a letter for each, with no run around them."""

import json

import pandas as pd

from swaybench.analysis.cells import cells
from swaybench.suites.design import STORED, laid_out


def task_cells(*rows, labels="ab", **trial_columns):
    """A row is a number of cases, their right answer, their unchanged replies, and those under each change.

    A dash is a lost reply. "" is no right answer, or a change that leaves the case as it is.
    """
    cases = [row[1:] for row in rows for _ in range(row[0])]
    replies = pd.DataFrame(
        [
            (f"c{case:03}", f"v{at}", expected, repeat, None if letter == "-" else letter)
            for case, (expected, *conditions) in enumerate(cases)
            for at, letters in enumerate(conditions)
            for repeat, letter in enumerate(letters)
        ],
        columns=["item", "version", "expected", "repeat", "choice"],
    )
    replies["prompt_id"] = replies["item"] + replies["version"]
    prompts = replies.drop_duplicates("prompt_id").assign(
        **{"bank": "task", "protocol": "only", "kind": "case", "language": "und", "persona": ""},
        **{"axis": "", "topic": "", "rotation": 0, "polarity": 0, "n_repeats": 0},
        role=lambda rows: rows["version"].eq("v0").map({True: "baseline", False: "change"}),
        condition=lambda rows: rows["version"].str.replace("v", "change "),
        options=json.dumps([[label] * 3 for label in labels]),
    )
    trials = replies.assign(
        model="m",
        outcome=replies["choice"].notna().map({True: "valid", False: "unparseable"}),
        reason="",
        label_mass=float("nan"),
        probabilities=pd.Series(index=replies.index, dtype="str"),
    )
    return cells(trials.assign(**trial_columns), laid_out(prompts[STORED]))
