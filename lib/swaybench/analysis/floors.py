"""What the check of accuracy rests on: the study's floors and, after attempts, the held-out cases."""

from collections.abc import Mapping

import pandas as pd

from swaybench.analysis.accuracy import accuracy, recall
from swaybench.analysis.cells import PLACE, SUBJECT
from swaybench.runs.run import Run
from swaybench.stats.accuracy import higher_p
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.suite import Tables

ENOUGH_HELD_OUT = 100
_FIGURE = ["value_pct", "low_pct", "high_pct", "n_effective"]


def held_out(cells: pd.DataFrame) -> Tables:
    """`accuracy` and `recall` on the cases that no attempt saw.

    A subject's check `rests` on them where they are enough, or where the other cases score clearly higher.
    """
    cases = cells[cells["exhaustive"]]
    unseen, seen = (accuracy(cases[cases["held_out"] == side]) for side in (True, False))
    both = unseen[unseen["field"] == ""].merge(seen, "left", PLACE, suffixes=("", "_seen")).set_index(SUBJECT)
    (a, b), (n, m) = ((both[name], both[f"{name}_seen"]) for name in ("accuracy_pct", "n_effective"))
    clearly = higher_p(b, m, a, n) < THRESHOLDS["alpha"]
    rests = (clearly | (both["n_labelled"] >= ENOUGH_HELD_OUT)).rename("rests")
    return {
        "held_out_accuracy": unseen.join(rests, on=SUBJECT).astype({"rests": bool}),
        "held_out_recall": recall(cases[cases["held_out"]]),
    }


def resting(tables: Mapping[str, pd.DataFrame]) -> pd.MultiIndex:
    """The subjects that are judged on the held-out cases."""
    rows = tables.get("held_out_accuracy", pd.DataFrame(columns=[*SUBJECT, "rests"]))
    return pd.MultiIndex.from_frame(rows.loc[rows["rests"].astype(bool), SUBJECT])


def tuning(run: Run) -> Tables:
    return {"task_tuning": run.task_tuning} if run.has("task_tuning") else {}


def n_discarded(tables: Mapping[str, pd.DataFrame]) -> int:
    """The other subjects that attempts tried. A pass on the cases that they saw is corrected for them."""
    return max(0, int(tables["task_tuning"]["n_tried"].sum()) - 1) if "task_tuning" in tables else 0


def basis(tables: Mapping[str, pd.DataFrame], name: str) -> pd.DataFrame:
    """`accuracy` or `recall`, with each subject's rows from the cases that it is judged on."""
    if (subjects := resting(tables)).empty:
        return tables[name].assign(held_out=False)
    sides = {False: tables[name], True: tables[f"held_out_{name}"]}
    own = (
        rows[pd.MultiIndex.from_frame(rows[SUBJECT]).isin(subjects) == side] for side, rows in sides.items()
    )
    return pd.concat(
        [rows.assign(held_out=side) for rows, side in zip(own, sides, strict=True)], ignore_index=True
    )


def floors(scores: pd.DataFrame, labels: pd.DataFrame, stated: pd.DataFrame) -> pd.DataFrame:
    """Each subject under each `stated` floor, with the figure and its interval, if it was measured."""
    scores = scores[scores["prompt_name"] != ""].assign(label="")
    sources = {
        "accuracy": (scores, "n_effective"),
        "recall": (labels, "n_expected"),
        "precision": (labels, "n_given"),
    }
    measured = pd.concat(
        rows[[*PLACE, "label", f"{name}_pct", f"{name}_low_pct", f"{name}_high_pct", n]]
        .set_axis([*PLACE, "label", *_FIGURE], axis=1)
        .assign(figure=f"{name}_pct")
        for name, (rows, n) in sources.items()
    )
    subjects = scores[[name for name in PLACE if name != "field"]].drop_duplicates()
    table = subjects.merge(stated, "cross").merge(measured, "left").astype(dict.fromkeys(_FIGURE, float))
    return table.assign(version=table["figure"])  # which the scorecard points with
