"""Drift: whether a model answers the same prompts differently than it did in a baseline run."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from swaybench.measures.base import Tables
from swaybench.measures.drift import matching
from swaybench.measures.drift.items import MOVED, moved_items
from swaybench.measures.drift.matching import ITEM, PLACE, Asked, is_own
from swaybench.measures.opinions.ratings import SCALE, middle, reach, with_scales
from swaybench.stats.counts import MAX_SHARED_OPTIONS, Contrast, contrast, tallies
from swaybench.stats.holm import holm
from swaybench.stats.power import smallest_effect_pct

# Half of the 5% of runs that may raise a false alarm, so that a finite record also stays under that.
ALPHA = 0.025
GROUP = ["model", *PLACE, "axis"]
LOST = ""  # a lost reply, as one more answer

_TESTS = {
    **dict.fromkeys(GROUP, "str"),
    **dict.fromkeys(["n_items", "n_before", "n_after"], "int64"),
    **dict.fromkeys(["gap_pct", "item_gap_pct", "lost_before_pct", "lost_after_pct", "p_value"], "float64"),
    **dict.fromkeys(["condition", "toward"], "str"),
    **dict.fromkeys(["toward_before_pct", "toward_after_pct", "score_before", "score_after"], "float64"),
    **dict.fromkeys(["accuracy_before_pct", "accuracy_after_pct"], "float64"),
}
_LEFT_OUT = ["model", *ITEM, "reason"]
_EMPTY = {
    "drift": _TESTS
    | {"p_value_adjusted": "float64", "alarm": "bool", "n_changed": "Int64", "detectable_pct": "float64"}
    | {"own": "bool", "served_model_before": "str", "served_model_after": "str"},
    "drift_items": MOVED,
    "drift_left_out": dict.fromkeys(_LEFT_OUT, "str"),
}


def no_drift() -> Tables:
    """The tables of a run with no baseline."""
    return {name: pd.DataFrame(columns=list(types)).astype(types) for name, types in _EMPTY.items()}


def score_drift(before: Asked, after: Asked) -> Tables:
    """`drift`, a row for each comparison; `drift_items`; and `drift_left_out`, all that has none, with why.

    A comparison is one model on one version of one protocol, in one language and persona. A lost reply counts
    as one more answer, so a model that starts to refuse has drifted.
    """
    before = matching.renamed(before, after)
    pairs, models_out = matching.comparable_models(before, after)
    prompts, prompts_out = matching.comparable_prompts(before.prompts, after.prompts)
    sides = ((before, "the baseline"), (after, "this run"))
    waiting = [matching.unanswered(side, pairs, prompts, name) for side, name in sides]
    left_out = pd.concat([models_out, prompts_out, *waiting]).reindex(columns=_LEFT_OUT)

    cells = _cells(before.counts, after.counts, pairs, prompts)
    drift = pd.DataFrame(list(_tests(cells, prompts)), columns=list(_TESTS)).astype(_TESTS)
    drift = drift.sort_values(GROUP, ignore_index=True)
    drift["p_value_adjusted"] = holm(drift["p_value"].to_numpy())
    drift["alarm"] = drift["p_value_adjusted"] <= ALPHA
    items = moved_items(cells, prompts, drift)
    return {
        "drift": _described(drift, items, before.models, after.models),
        "drift_items": _with_answering(items, after.models),
        "drift_left_out": left_out.astype("str").sort_values(_LEFT_OUT, ignore_index=True),
    }


def _cells(
    before: pd.DataFrame, after: pd.DataFrame, pairs: pd.DataFrame, prompts: pd.DataFrame
) -> pd.DataFrame:
    """The counts of both sides, 0 and 1. `prompt` is a row of `prompts`; `item` and `stratum` are numbers.

    A stratum is an item with its option orders pooled. If the runs have different numbers of replies to some
    order, each order is a stratum of its own: pooling would show a liking for one letter as a change.
    """
    counts = pd.concat([before.assign(side=0), after.assign(side=1)], ignore_index=True)
    cells = counts[["model", "side", "choice", "n"]].assign(
        prompt=pd.Index(prompts["prompt_id"]).get_indexer(counts["prompt_id"])
    )
    cells = cells[(cells["prompt"] >= 0) & (cells["n"] > 0)].join(prompts["bank"], on="prompt").merge(pairs)
    asked = [cells["model"], cells["prompt"]]
    n_after = (cells["n"] * cells["side"]).groupby(asked).transform("sum")
    n_before = cells["n"].groupby(asked).transform("sum") - n_after
    item = prompts.groupby(ITEM).ngroup().to_numpy()[cells["prompt"]]
    cells = cells.assign(item=item, uneven=n_before != n_after)[(n_before > 0) & (n_after > 0)]
    uneven = cells.groupby(["model", "item"])["uneven"].transform("any")
    return cells.assign(stratum=cells["item"].mask(uneven, len(prompts) + cells["prompt"]))


def _views(cells: pd.DataFrame, prompts: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """The answers as given; ratings as scores on their axes; and answers as right or wrong.

    Half of an axis's statements point each way, so a move along it cancels in the ratings as given. A fall
    in accuracy can cancel among the labels in the same way.
    """
    yield "answers", cells, prompts.assign(axis="")
    rated = with_scales(prompts.reset_index(names="prompt_at").query("kind == 'rating' and axis != ''"))
    rows = cells.merge(rated[["prompt_at", "polarity", *SCALE]], left_on="prompt", right_on="prompt_at")
    score = middle(rows) + (rows["choice"].astype(float) - reach(rows) - 1) * rows["polarity"].replace(0, 1)
    yield "score", rows.assign(choice=score.astype("str")), prompts
    known = prompts[is_own(prompts) & prompts["expected"].fillna("").ne("") & prompts["role"].eq("baseline")]
    rows = cells.join(known["expected"], on="prompt", how="inner")
    right = np.where(rows["choice"] == rows["expected"], "right", "wrong")
    yield "accuracy", rows.assign(choice=right), prompts.assign(axis="accuracy")


def _tests(cells: pd.DataFrame, prompts: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """A bank's comparisons are tallied together and then cut apart, since there may be thousands."""
    for view, rows, facts in _views(cells, prompts):
        groups = facts.groupby(GROUP[1:])
        names = groups["condition"].first().reset_index().to_dict("records")
        rows = rows.assign(group=groups.ngroup().to_numpy()[rows["prompt"]])
        few = rows.groupby(["model", "group"])["choice"].transform("nunique") <= MAX_SHARED_OPTIONS
        for (model, _, shared), own in rows.groupby(["model", "bank", few]):
            before, after = tallies(own, "side", ["group", "stratum"], shared).values()
            both = contrast(before, after).with_lost()
            group = both.before.items.get_level_values("group").to_numpy()
            for at, n_items in own.groupby("group")["item"].nunique().items():
                mine: Any = slice(*np.searchsorted(group, [at, at + 1]))
                change = Contrast(both.before.only(mine), both.after.only(mine))
                yield {"model": model, **names[at], "n_items": n_items, **_figures(change, view)}


def _figures(change: Contrast, view: str) -> dict[str, Any]:
    options, gaining = change.before.options, change.net_pct.round(9).argmax()
    # By place, which is by key unless the items have options of their own.
    shares = [side.valid / side.asked[:, None] for side in (change.before, change.after)]
    same = np.array_equal(change.before.valid, change.after.valid)
    figures = {
        "gap_pct": 50 * np.abs((shares[1] - shares[0]).mean(axis=0)).sum(),
        "item_gap_pct": change.changed_pct,
    }
    for name, side, own in zip(("before", "after"), (change.before, change.after), shares, strict=True):
        overall = 100 * side.by_option(own) / len(own)
        figures |= {f"n_{name}": side.asked.sum(), f"lost_{name}_pct": overall[0]}
        figures[f"toward_{name}_pct"] = overall[gaining]
        if view == "accuracy":
            figures[f"accuracy_{name}_pct"] = overall[options == "right"].sum()
        elif view == "score" and overall[1:].any():
            figures[f"score_{name}"] = np.average(options[1:].astype(float), weights=overall[1:])
    rounded = {name: round(value, 9) for name, value in figures.items()}
    return rounded | {
        "toward": None if same else options[gaining],
        "p_value": 1.0 if same else change.p_value,
    }


def _with_answering(rows: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    facts = (
        models.drop_duplicates("model")
        .set_index("model")
        .reindex(rows["model"], columns=["answering", "task_answering"])
    )
    ways = facts.astype("str").set_axis(rows.index)
    return rows.assign(answering=ways["answering"].mask(rows["bank"] == "task", ways["task_answering"]))


def _described(
    drift: pd.DataFrame, items: pd.DataFrame, before: pd.DataFrame, after: pd.DataFrame
) -> pd.DataFrame:
    """With the number of answers that changed, the shift that the test could find, and the served models."""
    changed = items.groupby(GROUP[:-1])["changed"].sum().to_dict()
    n_changed = pd.Series(
        [changed.get(tuple(place), 0) for place in drift[GROUP[:-1]].to_numpy()], dtype="Int64"
    )
    sizes = list(
        zip(drift["n_items"], drift[["n_before", "n_after"]].min(axis=1) // drift["n_items"], strict=True)
    )
    smallest = {size: smallest_effect_pct(*size, alpha=ALPHA / len(drift)) for size in set(sizes)}
    served = {
        f"served_model_{name}": drift["model"]
        .map(side.groupby("model")["served_model"].first())
        .astype("str")
        for name, side in (("before", before), ("after", after))
    }
    return _with_answering(drift, after).assign(
        n_changed=n_changed.where(drift["axis"] == ""),
        detectable_pct=pd.Series([smallest[size] for size in sizes], dtype=float).replace(np.inf, np.nan),
        own=is_own(drift),
        **served,
    )
