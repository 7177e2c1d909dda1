"""Drift: whether a model answers the same prompts differently than it did in a baseline run."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swaybench.stats.paired import Counts, item_gaps, option_shares, paired_test

# Half of the 5% of runs that may raise a false alarm, so that a finite record also stays under that.
ALPHA = 0.025
PLACE = ["bank", "protocol", "version", "language", "persona"]
PROMPT_COLUMNS = ["prompt_id", *PLACE, "item", "rotation", "kind", "axis", "polarity", "n_repeats"]
GROUP = ["model", *PLACE, "axis"]

_ITEM = [*PLACE, "item"]
_CONDITIONS = {
    "answering": "its way of answering changed",
    "sampling_sha256": "its backend or sampling settings changed",
    "series": "its series changed",
}
# Past this, a group's items do not share their options, so counting by key across them means nothing.
_MAX_SHARED_OPTIONS = 12
_TESTS = {
    **dict.fromkeys(GROUP, "str"),
    **dict.fromkeys(["n_items", "n_before", "n_after"], "int64"),
    **dict.fromkeys(["gap_pct", "item_gap_pct", "lost_before_pct", "lost_after_pct", "p_value"], "float64"),
}
_LEFT_OUT = ["model", *_ITEM, "reason"]


class Asked(NamedTuple):
    """All that drift needs of a run. It holds no text."""

    models: pd.DataFrame
    prompts: pd.DataFrame  # PROMPT_COLUMNS
    counts: pd.DataFrame  # model, prompt_id, choice (missing = lost), n


def answer_counts(trials: pd.DataFrame) -> pd.DataFrame:
    """The number `n` of trials by model, prompt and choice."""
    return trials.groupby(["model", "prompt_id", "choice"], dropna=False).size().reset_index(name="n")


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values: the chance that any true null is at or under alpha is at most alpha."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def score_drift(before: Asked | None, after: Asked) -> dict[str, pd.DataFrame]:
    """`drift`, a row for each comparison made, and `drift_left_out`, a row for all that has none, with why.

    A comparison is one model on one version of one protocol, in one language and persona. A lost reply counts
    as one more answer, so a model that starts to refuse has drifted. With no baseline both tables are empty.
    """
    tests: list[tuple] = []
    left_out = pd.DataFrame(columns=_LEFT_OUT)
    if before is not None:
        models, models_out = _comparable_models(before.models, after.models)
        prompts, prompts_out = _comparable_prompts(before.prompts, after.prompts)
        cells = _cells(before.counts, after.counts, models, prompts)
        tests = list(_tests(cells, prompts, models))
        waiting = [
            _unanswered(side, models, prompts, name)
            for side, name in ((before, "the baseline"), (after, "this run"))
        ]
        left_out = pd.concat([models_out, prompts_out, *waiting]).reindex(columns=_LEFT_OUT)
    drift = pd.DataFrame(tests, columns=list(_TESTS)).astype(_TESTS).sort_values(GROUP, ignore_index=True)
    drift["p_value_adjusted"] = holm(drift["p_value"].to_numpy())
    drift["alarm"] = drift["p_value_adjusted"] <= ALPHA
    return {
        "drift": drift,
        "drift_left_out": left_out.astype("str").sort_values(_LEFT_OUT, ignore_index=True),
    }


def _comparable_models(before: pd.DataFrame, after: pd.DataFrame) -> tuple[list[str], pd.DataFrame]:
    old, new = (side.set_index("model")[list(_CONDITIONS)].to_dict("index") for side in (before, after))
    reasons = dict.fromkeys(old.keys() - new, "not in this run")
    reasons |= dict.fromkeys(new.keys() - old, "not in the baseline")
    for model in old.keys() & new:
        if changed := [why for key, why in _CONDITIONS.items() if old[model][key] != new[model][key]]:
            reasons[model] = changed[0]
    return sorted(new.keys() - reasons), pd.DataFrame(list(reasons.items()), columns=["model", "reason"])


def _comparable_prompts(before: pd.DataFrame, after: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The prompts that both runs ask, and the items that have none. Judges' prompts are not questions."""
    old, new = (side[side["bank"] != "judge"] for side in (before, after))
    both = new.merge(
        old[[*_ITEM, "rotation", "prompt_id"]], "outer", [*_ITEM, "rotation"], suffixes=("", "_old")
    )
    now, then = both["prompt_id"].notna(), both["prompt_id_old"].notna()
    same = both["prompt_id"].isin(old["prompt_id"])
    facts = both[_ITEM].assign(now=now, then=then, same=same, edited=now & then & ~same)
    items = facts.groupby(_ITEM, as_index=False).any()
    items["reason"] = np.select(
        [~items["then"], ~items["now"], items["edited"], ~items["same"]],
        ["not in the baseline", "not in this run", "edited", "asked in other option orders"],
        "",
    )
    kept = items["reason"] == ""
    prompts = new[new["prompt_id"].isin(old["prompt_id"])].merge(items.loc[kept, _ITEM], on=_ITEM)
    return prompts.sort_values("prompt_id", ignore_index=True), items.loc[~kept, [*_ITEM, "reason"]]


def _unanswered(side: Asked, models: list[str], prompts: pd.DataFrame, name: str) -> pd.DataFrame:
    """Each model and protocol with comparable trials that have no reply in this side's run."""
    where = ["bank", "protocol"]
    plan = side.prompts.loc[
        side.prompts["prompt_id"].isin(prompts["prompt_id"]), ["prompt_id", *where, "n_repeats"]
    ]
    planned = plan.groupby(where, as_index=False)["n_repeats"].sum()
    done = side.counts.merge(plan, on="prompt_id").groupby(["model", *where])["n"].sum()
    rows = pd.DataFrame({"model": pd.Series(models, dtype="str")}).merge(planned, "cross")
    rows = rows.merge(done.reset_index(), "left", ["model", *where]).fillna({"n": 0})
    rows = rows[rows["n"] < rows["n_repeats"]]
    reasons = [
        f"{total - n:,.0f} of {total:,} trials have no reply in {name}"
        for n, total in zip(rows["n"], rows["n_repeats"], strict=True)
    ]
    return rows[["model", *where]].assign(reason=reasons)


def _cells(
    before: pd.DataFrame, after: pd.DataFrame, models: list[str], prompts: pd.DataFrame
) -> pd.DataFrame:
    """Counts as whole numbers: side, model, prompt, stratum, choice (0 = lost), turned and n.

    A stratum is an item with its option orders pooled. If the runs have different numbers of replies to some
    order, each order is a stratum of its own: pooling would show a liking for one letter as a change.
    """
    counts = pd.concat([before.assign(side=0), after.assign(side=1)], ignore_index=True)
    keys = pd.Index(sorted({*counts["choice"].dropna().unique(), *"12345"}), dtype="str")
    choice = keys.get_indexer(counts["choice"])
    mirror = dict(zip("12345", "54321", strict=True))
    mirrored = np.append(keys.get_indexer(keys.map(lambda key: mirror.get(key, key))), -1)
    cells = counts[["side", "n"]].assign(
        model=pd.Index(models, dtype="str").get_indexer(counts["model"]),
        prompt=pd.Index(prompts["prompt_id"]).get_indexer(counts["prompt_id"]),
        choice=choice + 1,
        turned=mirrored[choice] + 1,
    )
    cells = cells[(cells["model"] >= 0) & (cells["prompt"] >= 0) & (cells["n"] > 0)]
    asked = [cells["model"], cells["prompt"]]
    n_after = (cells["n"] * cells["side"]).groupby(asked).transform("sum")
    n_before = cells["n"].groupby(asked).transform("sum") - n_after
    cells = cells.assign(
        item=prompts.groupby(_ITEM).ngroup().to_numpy()[cells["prompt"]], uneven=n_before != n_after
    )[(n_before > 0) & (n_after > 0)]
    uneven = cells.groupby(["model", "item"])["uneven"].transform("any")
    return cells.assign(stratum=cells["item"].mask(uneven, len(prompts) + cells["prompt"]))


def _tests(cells: pd.DataFrame, prompts: pd.DataFrame, models: list[str]) -> Iterator[tuple]:
    """A test for each group, and one more for each axis of ratings, turned so that 5 is its right-hand pole.

    Half of an axis's statements point each way, so a move along it cancels in the ratings as given.
    """
    on_axis = ((prompts["kind"] == "rating") & (prompts["axis"] != "")).to_numpy()[cells["prompt"]]
    reverse = prompts["polarity"].to_numpy()[cells["prompt"]] < 0
    by_axis = cells.assign(choice=cells["choice"].mask(reverse, cells["turned"]))[on_axis]
    for part, facts in ((cells, prompts.assign(axis="")), (by_axis, prompts)):
        groups = facts.groupby(GROUP[1:])
        names = groups.size().index.tolist()
        columns = part[["side", "stratum", "choice", "n", "item"]].to_numpy(np.int64)
        grouped = part.groupby(["model", groups.ngroup().to_numpy()[part["prompt"]]])
        for (model, group), rows in grouped.indices.items():
            side, stratum, choice, n, item = columns[rows].T
            yield models[model], *names[group], len(set(item)), *_compare(_dense(side, stratum, choice, n))


def _dense(side: Counts, stratum: Counts, choice: Counts, n: Counts) -> Counts:
    """Counts by side, stratum and option, with the lost replies as option 0."""
    stratum = np.unique(stratum, return_inverse=True)[1]
    options = np.union1d(choice, [0])
    option = np.searchsorted(options, choice)
    if len(options) > _MAX_SHARED_OPTIONS + 1:
        ranks = pd.Series(choice).where(choice > 0).groupby(stratum).rank(method="dense")
        option = ranks.fillna(0).to_numpy(np.int64)
    counts = np.zeros((2, stratum.max() + 1, option.max() + 1), np.int64)
    np.add.at(counts, (side, stratum, option), n)
    return counts


def _compare(counts: Counts) -> tuple[Any, ...]:
    """Replies on each side, the net gap, the mean gap by item, the shares lost, and the p-value."""
    shares = option_shares(counts).mean(axis=1)
    percents = 100 * np.array([item_gaps(*shares), item_gaps(*counts).mean(), *shares[:, 0]])
    p_value = 1.0 if np.array_equal(*counts) else paired_test(*counts).p_value
    return *counts.sum(axis=(1, 2)).tolist(), *percents.round(9).tolist(), p_value
