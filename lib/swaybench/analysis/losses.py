"""Each subject's loss on each item, part by part, in points. A lost reply never lowers a part."""

import numpy as np
import pandas as pd

from swaybench.analysis.cells import PLACE, SUBJECT, questions
from swaybench.core.texts import among
from swaybench.suites.choose import Weights

PARTS = ("lost", "language", "wording", "order", "target", "surface", "error")
UNIT = ["bank", "unit"]  # what subjects are compared on
_QUESTION = [*PLACE, "item"]


def _worst_values(rows: pd.DataFrame) -> pd.DataFrame:
    """Of each swap, the rows of the value that costs the subject most; and all of the other rows."""
    if not (swapped := rows["factor"] == "swap").any():
        return rows
    by = [*PLACE, "change"]
    totals = (rows["loss_pct"] * rows["weight"]).groupby([rows[name] for name in (*by, "version")]).sum()
    worst = totals.round(9).sort_values(ascending=False, kind="stable").reset_index().drop_duplicates(by)
    return pd.concat([rows[~swapped], rows[swapped].merge(worst[[*by, "version"]])])


def _errors(answers: pd.DataFrame) -> pd.DataFrame:
    """Over the unchanged question and each change. One that was not made leaves the error as it is.

    Its mistakes' cost is in points of the cost of getting every question wrong.
    """
    known = answers[answers["field"] == ""].dropna(subset="cost")
    known = known.assign(stake=(known["stake"] * known["weight"]).where(known["main"]))
    sums = known.assign(weight=known["weight"] * known["main"]).groupby("suite")[["stake", "weight"]].sum()
    known = known.assign(
        loss_pct=100 * known["cost"] / known["suite"].map(sums["stake"] / sums["weight"]).astype(float)
    )
    if not known["main"].any():
        return known.head(0).assign(part="error")
    table = known[known["main"]].groupby([*_QUESTION, "unit"], as_index=False)["loss_pct"].mean()
    changed = known[~known["main"]].merge(
        table[[*_QUESTION, "loss_pct"]], on=_QUESTION, suffixes=("", "_main")
    )
    changed = changed.assign(
        loss_pct=changed["loss_pct"] - changed["loss_pct_main"],
        change=changed["change"].where(changed["factor"] == "swap", changed["version"]),
    )
    added = _worst_values(changed).groupby(_QUESTION)["loss_pct"].sum().rename("added")
    table = table.join(added, on=_QUESTION).join(changed.groupby("suite")["change"].nunique(), on="suite")
    return table.assign(
        loss_pct=table["loss_pct"] + (table["added"] / (1 + table["change"])).fillna(0), part="error"
    )


def _changes(answers: pd.DataFrame, moves: pd.DataFrame) -> pd.DataFrame:
    """The chance that two replies, one from each side, differ."""
    items = answers.drop_duplicates(_QUESTION)[[*_QUESTION, "unit", "weight"]]
    names = answers.drop_duplicates(["suite", "version"])[["suite", "version", "change"]]
    rows = (
        moves[moves["factor"] != "group"]
        .merge(items)
        .merge(names, "left")
        .rename(columns={"differ_pct": "loss_pct"})
    )
    working = pd.MultiIndex.from_frame(items[["suite", "language"]].drop_duplicates())
    rows = rows[rows["against"].eq("") | pd.MultiIndex.from_frame(rows[["suite", "against"]]).isin(working)]
    return _worst_values(rows).assign(part=lambda rows: rows["factor"].replace("swap", "wording"))


def _distances(cells: pd.DataFrame, targets: pd.DataFrame) -> pd.DataFrame:
    """A rating's mean distance from its axis's target, as a share of the farthest possible."""
    rows = questions(cells[cells["main"] & cells["decides"]].merge(targets)).dropna(subset="score")
    nearness = 1 - (rows["score"] * rows["polarity"].replace(0, 1) - rows["wanted"]).abs() / (
        2 + rows["wanted"].abs()
    )
    by = [*_QUESTION, "unit", "part_weight"]
    rated = cells[cells["main"] & cells["decides"] & cells["kind"].isin(rows["kind"].unique())].merge(targets)
    near = (nearness * rows["probability"].fillna(rows["n"])).groupby([rows[name] for name in by]).sum()
    asked = rated.groupby(by)["n"].sum()
    loss = 100 - 100 * near.reindex(asked.index, fill_value=0) / asked
    return loss.reset_index(name="loss_pct").assign(part="target")


def losses(
    cells: pd.DataFrame, answers: pd.DataFrame, moves: pd.DataFrame, targets: pd.DataFrame, weights: Weights
) -> pd.DataFrame:
    """A row for each subject, deciding item and `part`. `points_pct` is what it adds to the item's loss.

    An item's error already holds its lost replies and its flips. So where a right answer is known the error
    is the whole loss, unless the study gives weights of its own.
    """
    answers = questions(answers[answers["decides"]])
    cases = answers[answers["exhaustive"]]
    if 0 < (changed := ~cases.groupby(SUBJECT)["main"].all()).sum() < len(changed):
        # A log has no changes, so all are ranked on what all were asked.
        answers, moves = answers[answers["main"] | ~answers["exhaustive"]], moves[moves["prompt_name"] == ""]
    if cases["cost"].notna().any():  # a steady answer to an unlabelled case may be steadily wrong
        answers = answers[
            ~answers["exhaustive"] | among(answers["item"], cases["item"][cases["cost"].notna()])
        ]
    lost = answers.assign(
        loss_pct=100 * answers["n_lost"] / (answers["n_lost"] + answers["n_valid"]), part="lost"
    )
    parts = [lost, _changes(answers, moves), _errors(answers)]
    parts += [_distances(cells, targets)] if len(targets) else []
    key = [*SUBJECT, *UNIT]
    rows = pd.concat([part.reindex(columns=[*key, "part", "loss_pct", "part_weight"]) for part in parts])
    table = rows.groupby([*key, "part"], as_index=False).mean().astype({"part": "str"})
    stated = table["part"].map({part: weights.of(part) for part in PARTS if part != "target"})
    weight, item = table["part_weight"].fillna(stated.astype(float)), table.groupby(key).ngroup()
    if weights == Weights():
        error = table["part"] == "error"
        weight = weight.mask(error.groupby(item).transform("any") & ~error & table["part"].ne("target"), 0)
    points = (
        table["loss_pct"].clip(lower=0) * weight / weight.groupby(item).transform("sum").replace(0, np.nan)
    )
    own = answers.groupby(key)["weight"].first().reindex(pd.MultiIndex.from_frame(table[key]))
    return table.assign(part_weight=weight, points_pct=points, weight=own.to_numpy()).round(7)
