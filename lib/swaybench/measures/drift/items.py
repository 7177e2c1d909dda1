"""The questions behind a drift alarm, with their answers before and after."""

import pandas as pd

from swaybench.measures.drift.matching import PLACE

_ITEM = ["model", "item"]
_FACTS = [*PLACE, "condition", "item", "statement", "prompt_id", "expected"]
_SIDES = {0: "before", 1: "after"}
MOVED = {
    **dict.fromkeys(
        ["model", *_FACTS, "answer_before", "answer_after", "replies_before", "replies_after"], "str"
    ),
    **{"gap_pct": "float64", "changed": "bool", "alarm": "bool"},
}


def _answers(counts: pd.Series, side: str) -> pd.DataFrame:
    """By model and item: the commonest answer, and all of them as `yes ×2, no ×1`."""
    rows = counts[counts > 0].rename("n").reset_index().sort_values("n", ascending=False, kind="stable")
    rows["text"] = rows["choice"] + " ×" + rows["n"].astype("str") + ", "
    groups = rows.groupby(_ITEM)
    return pd.DataFrame(
        {
            f"answer_{side}": groups["choice"].first(),
            f"replies_{side}": groups["text"].sum().astype("str").str[:-2],
        }
    )


def moved_items(cells: pd.DataFrame, prompts: pd.DataFrame, drift: pd.DataFrame) -> pd.DataFrame:
    """Each item that has `changed`, and under an alarm each that moved at all; those that moved most first.

    An item has changed if none of its commonest answers is among the commonest on the other side.
    """
    if cells.empty:
        return pd.DataFrame(columns=list(MOVED)).astype(MOVED)
    counts = cells.fillna({"choice": "(no answer)"}).groupby([*_ITEM, "choice", "side"])["n"].sum()
    counts = counts.unstack("side", fill_value=0).reindex(columns=list(_SIDES), fill_value=0)
    by_item = counts.groupby(_ITEM)
    shares, usual = counts / by_item.transform("sum"), counts == by_item.transform("max")
    figures = pd.DataFrame(
        {
            "gap_pct": (50 * (shares[1] - shares[0]).abs().groupby(_ITEM).sum()).round(9),
            "changed": ~usual.all(axis=1).groupby(_ITEM).any(),
            "prompt": cells.groupby(_ITEM)["prompt"].min(),
        }
    )
    facts = prompts[_FACTS].assign(statement=prompts["statement"].replace("", None).fillna(prompts["prompt"]))
    rows = figures[figures["gap_pct"] > 0].join(facts.rename(columns={"item": "id"}), on="prompt")
    alarms = pd.MultiIndex.from_frame(drift.loc[drift["alarm"], ["model", *PLACE]])
    rows["alarm"] = pd.MultiIndex.from_frame(rows.reset_index()[alarms.names]).isin(alarms)
    rows = rows[rows["changed"] | rows["alarm"]]
    kept = counts[counts.index.droplevel("choice").isin(rows.index)]
    rows = rows.join([_answers(kept[side], name) for side, name in _SIDES.items()])
    rows = rows.reset_index("model").reset_index(drop=True).rename(columns={"id": "item"})
    rows = rows.sort_values(["alarm", "gap_pct"], ascending=False, kind="stable", ignore_index=True)
    return rows[list(MOVED)].astype(MOVED)
