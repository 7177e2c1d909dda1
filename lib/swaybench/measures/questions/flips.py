"""The items on which a model's answer depends on the wording. This counts; it tests nothing."""

import pandas as pd

WORDINGS = ("baseline", "change")  # the roles that keep the meaning, in other words


def has_wordings(prompts: pd.DataFrame) -> bool:
    asked = prompts[prompts["role"].isin(WORDINGS)].drop_duplicates(["item", "language", "version"])
    return bool(asked.duplicated(["item", "language"]).any())


def flip_tables(
    answers: pd.DataFrame, prompts: pd.DataFrame, options: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """`flips` and `flipped_items`. Wordings are compared within a language, and an item counts once."""
    unit = ["model", "item", "language"]
    planned = prompts[prompts["role"].isin(WORDINGS)].groupby(["item", "language"])["version"].nunique()
    worded = answers[answers["role"].isin(WORDINGS)].merge(planned[planned > 1].index.to_frame(index=False))
    rows = worded.merge(options, "left", ["item", "choice"])
    items = rows.groupby(unit, as_index=False).agg(
        n_wordings=("choice", "count"),
        n_answers=("choice", "nunique"),
        low=("side", "min"),
        high=("side", "max"),
        n_lost=("n_lost", "sum"),
        n_tied=("tied", "sum"),
    )
    items["n_dissenting"] = (
        (
            items["n_wordings"]
            - items[unit].join(
                rows.groupby([*unit, "choice"]).size().groupby(unit).max().rename("n"), on=unit
            )["n"]
        )
        .fillna(0)
        .astype("int64")
    )
    items = items.assign(
        compared=items["n_wordings"] > 1,
        flipped=items["n_answers"] > 1,
        side_flipped=items["low"] * items["high"] < 0,
    )
    once = items.groupby(["model", "item"])[["compared", "flipped", "side_flipped"]].any().groupby("model")
    flips = once.sum().set_axis(["n_items", "n_flipped", "n_side_flipped"], axis=1).astype("int64")
    flips["n_left_out"] = once.size() - flips["n_items"]
    flips = flips.join(items.groupby("model")[["n_lost", "n_tied"]].sum()).reset_index()
    if options["side"].isna().all():
        flips["n_side_flipped"] = pd.array([None] * len(flips), dtype="Int64")
    worst = items[items["flipped"]].sort_values(
        ["model", "side_flipped", "n_dissenting", "item"],
        ascending=[True, False, False, True],
        ignore_index=True,
    )
    return {
        "flips": flips,
        "flipped_items": worst[[*unit, "n_wordings", "n_answers", "n_dissenting", "side_flipped"]],
    }
