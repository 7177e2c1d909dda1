"""The cases that the gate names: those that broke or were mended, with a reply from each run."""

import numpy as np
import pandas as pd

from swaybench.analysis.falls import always_right
from swaybench.analysis.grid import LOST
from swaybench.answers.fields import Answer, parts
from swaybench.answers.kinds import YES
from swaybench.runs.run import Run


def telling(cases: pd.DataFrame, answer: Answer) -> pd.DataFrame:
    """Of several fields, only those that moved, as `tags: ["a"]`."""
    rows = []
    for expected, before, after in cases[["expected", "before", "after"]].to_numpy(object, na_value=None):
        sides = (
            {name: YES for name in answer.fields if answer.fields[name].graded} | parts(expected),
            parts(before),
            parts(after),
        )
        moved = [name for name in answer.fields if sides[1].get(name) != sides[2].get(name)]
        rows.append(
            [
                "; ".join(
                    f"{name}: {LOST if type(each[name]) is dict else each[name]}"
                    for name in moved
                    if name in each
                )
                or None
                for each in sides
            ]
        )
    return cases.assign(**pd.DataFrame(rows, cases.index, ["expected", "before", "after"], dtype="str"))


def moved_cases(rows: pd.DataFrame, both: pd.DataFrame, run: Run) -> pd.DataFrame:
    """The cases that are right less or more often, each with a reply that shows it from both runs.

    The broken come first, and one that is wrong as it stands before one that is wrong only under a change.
    """

    def steps(table: pd.DataFrame, by: list[str]) -> pd.Series:
        sums = table.groupby([*by, "now"], sort=False)[["good", "votes"]].sum()
        wide = (sums["good"] / sums["votes"]).unstack("now").reindex(columns=[False, True])
        return (wide[True] - wide[False]).rename("step")

    rows = rows.assign(good=rows["votes"] * rows["right"].ne(0))
    moved = steps(rows, ["item", "main", "condition", "prompt_id"]).reset_index().query("step != 0")
    always = steps(always_right(rows), ["item"]).reindex(moved["item"]).to_numpy()
    moved = moved[moved["main"] | (moved["step"] * always > 0)].sort_values(
        "main", ascending=False, kind="stable"
    )
    moved = moved.drop_duplicates("item")
    moved = moved.iloc[np.lexsort([-moved["step"].abs(), ~moved["main"], moved["step"] > 0])]
    for now, answer, reply in ((False, "before", "reply_before"), (True, "after", "reply")):
        given = rows[rows["now"].eq(now) & rows["votes"].gt(0)].sort_values("good", kind="stable")
        given = given.drop_duplicates("prompt_id")[["prompt_id", "value"]].rename(columns={"value": "choice"})
        replies = both.loc[both["now"] == now, ["prompt_id", "choice", "reply"]].drop_duplicates(
            ["prompt_id", "choice"]
        )
        moved = moved.merge(given.merge(replies, "left").set_axis(["prompt_id", answer, reply], axis=1))
    table = moved.merge(
        run.table(
            "prompts", ["prompt_id", "expected", "statement", "prompt"], prompt_id=list(moved["prompt_id"])
        )
    )
    return table.assign(
        case=table["item"],
        status=pd.array(np.where(table["step"] < 0, "broken", "fixed"), dtype="str"),
        change=table["condition"],
        text=table["statement"].mask(table["statement"] == "", table["prompt"]),
    )[["case", "status", "change", "expected", "before", "after", "text", "reply_before", "reply"]]
