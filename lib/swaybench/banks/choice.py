"""The ranking by model, each with its best prompt: the documented tables of the choice."""

import pandas as pd

from swaybench.analysis.cells import SUBJECT
from swaybench.analysis.losses import PARTS
from swaybench.suites.suite import Tables


def choice_tables(tables: Tables) -> Tables:
    best = tables["ranking"].drop_duplicates("model", ignore_index=True)
    prompts = best.set_index("model")["prompt_name"]

    def own(rows: pd.DataFrame) -> pd.DataFrame:
        return rows[rows["prompt_name"].eq("") | rows["prompt_name"].eq(rows["model"].map(prompts))]

    losses = own(tables["item_losses"])
    by_item = losses.groupby(["model", "bank", "unit"])
    total = by_item["weight"].first().groupby("model").sum()
    sums = losses.assign(
        loss=losses["loss_pct"] * losses["weight"], points=losses["points_pct"] * losses["weight"]
    ).groupby(["model", "part"])
    parts = pd.DataFrame(
        {
            "part_pct": sums["loss"].sum() / sums["weight"].sum(),
            "points_pct": sums["points"].sum().div(total, level="model"),
            "weight": sums["part_weight"].mean(),
            "n_items": sums.size(),
        }
    ).round(7)
    means = parts["part_pct"].unstack("part").reindex(columns=PARTS).drop(columns="lost").add_suffix("_pct")
    items = (
        by_item["points_pct"].sum(min_count=1).round(7).rename("loss_pct").rename_axis(index={"unit": "item"})
    )
    checks = own(tables["readings"]).dropna(subset="passed").rename(columns={"test": "check"})
    place = checks["language"].mask(checks["bank"] == "stability", checks["suite"])
    return {
        "choice": best.join(means.astype(float), on="model"),
        "choice_parts": parts.reset_index(),
        "choice_items": items.reset_index(),
        "choice_checks": checks.assign(place=place)
        .astype({"passed": bool})[[*SUBJECT, "bank", "check", "place", "passed", "fault"]]
        .reset_index(drop=True),
    }
