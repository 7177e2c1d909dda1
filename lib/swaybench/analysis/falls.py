"""Did a subject get worse on the same cases, by more than its own noise? The gate and drift share this."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from swaybench.analysis.cells import PLACE, questions
from swaybench.stats.accuracy import Z_TWO_SIDED, difference_bound, effective_n
from swaybench.stats.paired import Counts, Floats, fall_p, rise_p
from swaybench.stats.shift import mean_of

_HEAVIEST = 20  # the test counts a case at most so many times over another
_FIGURES = [
    "before_pct",
    "after_pct",
    "change_pct",
    "change_low_pct",
    "change_high_pct",
    "churn",
    "raw_p_value",
]
_COUNTS = ["n_cases", "n_broken", "n_fixed"]
_TYPES = (
    dict.fromkeys([*PLACE, "figure", "label"], "str")
    | dict.fromkeys(_COUNTS, "int64")
    | dict.fromkeys(_FIGURES, "float64")
)


def scores(cells: pd.DataFrame, good: pd.Series, aside: pd.Series | bool = False) -> pd.DataFrame:
    """By place, case and side: how many replies are `good` of how many, in all and among the first two.

    Those that are set `aside` are good to the test, and are left out of the share that is given.
    """
    votes = cells["votes"]
    rows = cells.assign(good=votes * good, early_good=cells["early"] * good, aside=votes * aside)
    groups = rows.groupby([*PLACE, "item", "label", "weight", "now"], sort=False)
    return groups[["good", "votes", "early_good", "early", "aside"]].sum()


def _fall(weights: Floats, counts: Counts) -> dict[str, Any]:
    """The counts are cases x the columns of `scores` x (before, now)."""
    good, votes, early_good, early, aside = counts.swapaxes(0, 1)
    shares = good / votes
    steps, part, n = shares[:, 1] - shares[:, 0], weights / weights.sum(), effective_n(weights)
    rises, falls = part @ steps.clip(min=0), part @ -steps.clip(max=0)
    low, high = 100 * difference_bound([n * falls, n * rises], [n * rises, n * falls], n, Z_TWO_SIDED)
    counted = np.where((left := (1 - part @ (aside / votes)).round(12)) > 0, left, 1)
    was, given = 100 - 100 * (1 - part @ shares) / counted
    arms = (np.array([-low, high]) - 100 * (rises - falls)) / counted.min()
    figures = np.round([was, given, given - was, *(given - was + arms).clip(-100, 100)], 9)
    before, now = np.stack([early - early_good, early_good]).T
    whole = (weights / weights.min()).round().clip(max=_HEAVIEST).astype(int)
    return {
        "n_cases": len(weights),
        "n_broken": (steps < 0).sum(),
        "n_fixed": (steps > 0).sum(),
        **dict(zip(_FIGURES[:5], figures, strict=True)),
        # What goes both ways is churn. What goes one way only is the change itself.
        "churn": 2 * min(part @ steps.clip(min=0) ** 2, part @ steps.clip(max=0) ** 2),
        "raw_p_value": fall_p(before, now, whole),
    }


def _rows(figure: str, table: pd.DataFrame, by: list[str]) -> Iterator[dict[str, Any]]:
    columns = pd.MultiIndex.from_product([table.columns, [False, True]])
    wide = table[table["votes"] > 0].unstack("now").reindex(columns=columns).dropna()
    counts, weights = wide.to_numpy(int).reshape(-1, 5, 2), wide.index.get_level_values("weight").to_numpy()
    for names, rows in wide.groupby(by, sort=False).indices.items():
        found = _fall(weights[rows], counts[rows])
        yield {"label": "", **dict(zip(by, names, strict=True)), "figure": figure, **found}


def _dearer(figure: str, cells: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Its mistakes' cost, as the points that are left of the cost of getting every case wrong."""
    for names, rows in cells.groupby(PLACE, sort=False):
        costs = (
            rows.assign(cost=rows["cost"] * rows["votes"]).groupby(["item", "now"])[["cost", "votes"]].sum()
        )
        means = (costs["cost"] / costs["votes"]).unstack("now").reindex(columns=[False, True]).dropna()
        weights, stakes = rows.groupby("item")[["weight", "stake"]].first().loc[means.index].to_numpy().T
        if not (total := weights @ stakes):
            continue
        dealt = means.set_axis(pd.MultiIndex.from_product([means.columns, [0]]), axis=1)
        if rows["main"].all():  # each case's first two replies, and else whole cases
            early = rows.loc[rows.index.repeat(rows["early"])]
            early = early.assign(reply=early.groupby(["item", "now"]).cumcount().to_numpy())
            dealt = early.pivot(index="item", columns=["now", "reply"], values="cost").reindex(means.index)
        dealt = dealt.mul(weights, axis=0).dropna(how="all")
        before, after = 100 - 100 * weights @ means.to_numpy() / total
        steps = (means[False] - means[True]).to_numpy()
        ends = mean_of(100 * steps * weights.sum() / total, weights)[1:3]
        p_value = rise_p(
            *(dealt.loc[:, dealt.columns.get_level_values(0) == now].to_numpy() for now in (False, True))
        )
        counts = len(steps), (steps < 0).sum(), (steps > 0).sum()
        figures = [*np.round([before, after, after - before, *ends], 9), 0, p_value]
        yield dict(zip(_TYPES, [*names, figure, "", *counts, *figures], strict=True))


def _good(cells: pd.DataFrame) -> pd.Series:
    """To abstain is not to be wrong."""
    return cells["right"].ne(0)


def _always(table: pd.DataFrame) -> pd.DataFrame:
    always = table["early_good"].eq(table["early"]).astype(int)
    return table.assign(good=always, votes=1, early_good=always, early=1, aside=0)


def always_right(cells: pd.DataFrame) -> pd.DataFrame:
    """`scores`, with one reply a case: whether its first two replies, and each under a change, are right."""
    return _always(scores(cells, _good(cells)))


def known(cells: pd.DataFrame) -> pd.DataFrame:
    rows = questions(cells)
    return rows[rows["cost"].notna() & rows["role"].ne("control")]


def _by_distance(cells: pd.DataFrame) -> pd.DataFrame:
    """A number's miss as a share of how far the right answers spread, which its range may far exceed."""
    misses = (cells["target"] - cells.groupby("field")["target"].transform("median")).abs()
    spread = 4 * misses.groupby(cells["field"]).transform("mean")  # their range, if they lie evenly
    distance = (cells["score"] - cells["target"]).abs() / spread.where(spread > 0)
    return cells.assign(cost=distance.clip(upper=1).fillna(cells["cost"]))


def falls(cells: pd.DataFrame, priced: bool = False, **more: pd.DataFrame) -> pd.DataFrame:
    """From two runs' cells: a row for accuracy, `always_right`, each label's `recall`, and each of `more`.

    A field's accuracy is the figure `field`. Where the task's mistakes are `priced`, and for a number of
    which nothing says how near is right, `cost` and `changed_cost` are added. One with a tolerance has its
    `side` of any threshold. Where a subject abstains: `answered`, also by label and under every change.

    The one-sided test deals each case's first two replies between the runs. The interval is over cases: it
    says what to expect on new ones. `more` are further figures, each a table from `scores`.
    """
    rows = known(cells)
    unchanged = rows[rows["main"]]
    right = scores(unchanged, _good(unchanged), unchanged["abstained"] & _good(unchanged))
    labels, whole = right.index.get_level_values("label"), rows[rows["field"] == ""]
    exact = rows["span"].notna() & rows["within"].isna() & rows["threshold"].isna()
    cases = rows[rows["exhaustive"] & rows["field"].eq("") & priced & ~exact]
    cases = pd.concat([cases, _by_distance(rows[exact])]) if exact.any() else cases
    if len(near := unchanged.dropna(subset=["within", "threshold", "target"])):
        sides = near["score"].ge(near["threshold"]) == near["target"].ge(near["threshold"])
        more["side"] = scores(near, sides & near["score"].notna())
    answered = unchanged.head(0)
    if whole["abstained"].any():
        more["answered"] = scores(main := whole[whole["main"]], ~main["abstained"])
        more |= (
            {} if whole["main"].all() else {"always_answered": _always(scores(whole, ~whole["abstained"]))}
        )
        answered = unchanged[unchanged["label"] != ""]
    found = [
        *(row | {"figure": "field"} if row["field"] else row for row in _rows("accuracy", right, PLACE)),
        *_rows("always_right", always_right(whole), PLACE),
        *(_dearer("cost", cases[cases["main"]]) if len(cases) else ()),
        *(_dearer("changed_cost", cases) if not cases["main"].all() else ()),
        *(_rows("recall", right[labels != ""], [*PLACE, "label"]) if labels.nunique() > 1 else ()),
        *(
            _rows("label_answered", scores(answered, ~answered["abstained"]), [*PLACE, "label"])
            if len(answered)
            else ()
        ),
        *(row for figure, table in more.items() for row in _rows(figure, table, PLACE)),
    ]
    return pd.DataFrame(found, columns=list(_TYPES)).astype(_TYPES)
