"""Answers against the known right ones. A case counts once, however often it is asked."""

from collections.abc import Sequence

import pandas as pd

from swaybench.analysis.cells import PLACE, questions, usual
from swaybench.analysis.fields import is_joint
from swaybench.stats.accuracy import share_interval


def labelled(cells: pd.DataFrame, answers: pd.DataFrame | None = None) -> pd.DataFrame:
    """`usual`, for the questions that have a right answer. `answers` saves making it again."""
    rows = questions(cells if answers is None else answers)
    rows = rows[rows["expected"].ne("") & rows["role"].ne("control")]
    return usual(rows) if answers is None else rows


def share_right(answers: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """For each group of `usual`'s rows: `n_labelled` cases, and their weighted accuracy with its interval."""
    known = answers[answers["right_pct"].notna() & answers["weight"].gt(0)]
    cases = known.groupby([*by, "item"], sort=False)[["right_pct", "weight"]].mean()
    sums = cases.assign(right=cases["right_pct"] * cases["weight"], squared=cases["weight"] ** 2, n=1)
    sums = sums.groupby(list(by), sort=False).sum()
    share, n = sums["right"] / sums["weight"], (sums["weight"] ** 2 / sums["squared"]).round(9)
    low, high = share_interval(share / 100, n)
    figures = {"accuracy_pct": share.round(9), "accuracy_low_pct": low, "accuracy_high_pct": high}
    return pd.DataFrame({"n_labelled": sums["n"], "n_effective": n, "weight": sums["weight"], **figures})


def _classes(rows: pd.DataFrame) -> pd.Series:
    return rows["label"].mask(rows["label"] == "", rows["expected"])


def confusion(cells: pd.DataFrame) -> pd.DataFrame:
    """`n_replies` for each `expected` and `answer` of the unchanged cases. A lost reply has no answer."""
    rows = questions(cells).query("main and expected != '' and votes > 0")
    rows = rows.assign(answer=rows["said"], expected=_classes(rows))
    pairs = rows.assign(n_replies=rows["votes"], weight=rows["votes"] * rows["weight"])
    return pairs.groupby([*PLACE, "expected", "answer"], dropna=False, as_index=False)[
        ["n_replies", "weight"]
    ].sum()


def recall(cells: pd.DataFrame, answers: pd.DataFrame | None = None) -> pd.DataFrame:
    """For each label that is expected or given. Questions with options of their own share the label ""."""
    key = [*PLACE, "label"]
    table = share_right(labelled(cells, answers).query("main"), key)
    table.columns = table.columns.str.replace("accuracy", "recall").str.replace("labelled", "expected")
    rows = questions(
        cells[cells["main"] & cells["label"].ne("") & cells["votes"].gt(0) & cells["right"].notna()]
    )
    share = rows["votes"] / rows.groupby([*PLACE, "item"], sort=False)["votes"].transform("sum")
    weight = share * rows["weight"]
    given = rows.assign(
        label=rows["said"], given=weight, hits=weight * rows["right"], squared=weight * rows["weight"]
    )
    table = table.join(given.groupby(key)[["given", "hits", "squared"]].sum(), how="outer")
    n_given, hits = (table["given"] ** 2 / table["squared"]).round(9), table["hits"].fillna(0)
    # F1 follows from the share of the cases that expect or get the label which do both.
    either = table["weight"].fillna(0) + table["given"].fillna(0) - hits
    both = hits / either
    n_either = n_given.fillna(0) + table["n_expected"].fillna(0) * (1 - table["recall_pct"].fillna(0) / 100)
    precision = [100 * hits / table["given"], *share_interval(hits / table["given"], n_given)]
    f1 = [
        200 * each / (100 + each)
        for each in (100 * both, *share_interval(both, n_either.where(n_either > 0)))
    ]
    figures = {
        f"{name}{end}_pct": values.round(9)
        for name, each in (("precision", precision), ("f1", f1))
        for end, values in zip(("", "_low", "_high"), each, strict=True)
    }
    table = (
        table.filter(regex="recall|n_expected").assign(n_given=n_given, **figures).fillna({"n_expected": 0})
    )
    table = table.astype({"n_expected": int}).reset_index()
    return table.assign(**table.filter(like="f1").where(table["label"] != ""))


def accuracy(cells: pd.DataFrame, answers: pd.DataFrame | None = None) -> pd.DataFrame:
    """For each subject, suite and language with right answers: on the unchanged cases, and its weakest label.

    `mean_recall_pct` weighs the labels equally, and is as precise as a share of `n_balanced` cases.
    `chance_pct` is what a guesser gets of it, where the answers are few. An answer that may be anything, but
    is mostly one thing, such as absent, has two classes in that mean. The rest then count as the weakest.
    """
    answers = labelled(cells, answers)
    unchanged = answers[answers["main"]]
    table = share_right(unchanged, PLACE)
    worst = answers.groupby([*PLACE, "item"], sort=False)["right_pct"].transform("min")
    always = answers.assign(right_pct=(100.0 * worst.eq(100)).where(worst.notna()))
    constant = unchanged.assign(expected=_classes(unchanged).mask(is_joint(unchanged), "")).dropna(
        subset="right_pct"
    )
    constant = constant.drop_duplicates([*PLACE, "item"]).groupby([*PLACE, "expected"])[["weight"]].sum()
    constant = constant.reset_index("expected").round(9)
    constant = constant.sort_values(["weight", "expected"], ascending=[False, True]).groupby(PLACE).first()
    constant_pct = (100 * constant["weight"] / table["weight"]).round(9)
    mostly = unchanged[PLACE].join(constant["expected"].where(constant_pct > 50), on=PLACE)["expected"]
    free = unchanged["n_options"].eq(0) & ~unchanged["graded"] & unchanged["label"].eq("")
    classed = unchanged.assign(usual=free & unchanged["expected"].eq(mostly))
    labels = share_right(classed, [*PLACE, "label", "usual"]).reset_index(["label", "usual"])
    by_place = labels.assign(rarity=1 / labels["n_labelled"]).groupby(PLACE)
    weakest = (
        labels.sort_values(["usual", "accuracy_pct", "accuracy_high_pct", "label"]).groupby(PLACE).first()
    )
    facts = unchanged.assign(chance=100 / unchanged["n_options"].where(lambda n: n > 0)).groupby(PLACE)
    guessed = facts["chance"].mean()
    n_labels = by_place["label"].nunique()
    return (
        table.assign(
            always_right_pct=share_right(always, PLACE)["accuracy_pct"].reindex(table.index),
            constant_answer=constant["expected"],
            constant_pct=constant_pct,
            n_labels=n_labels,
            mean_recall_pct=by_place["accuracy_pct"].mean().round(9),
            n_balanced=(by_place.size() ** 2 / by_place["rarity"].sum()).round(9),
            chance_pct=(100 / n_labels).where(weakest["label"] != "", guessed).round(9),
            weakest_label=weakest["label"],
            weakest_pct=weakest["accuracy_pct"],
            n_weakest=weakest["n_labelled"],
            graded=facts["graded"].any(),
            exact_only=facts["exact_only"].any(),
        )
        .drop(columns="weight")
        .reset_index()
    )
