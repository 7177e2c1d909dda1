"""Each model's loss on each item, part by part.

An answer's change between two conditions is the chance that two replies, one from each, differ. That has the
same expectation with any number of samples, and for a forced model's probabilities. A lost reply differs
from every other and is as far from a target as can be, so losing one never lowers a part.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from swaybench.measures.choice.keys import ChooseSection, Target
from swaybench.stats.shares import probabilities

PARTS = ("lost", "language", "wording", "order", "target")

_QUESTION = ["bank", "item", "protocol", "kind"]
_PLACE = ["model", *_QUESTION, "language", "version", "rotation"]
_COLUMNS = [*_PLACE, "axis", "polarity", "choice", "n", "weight"]


class Shares(NamedTuple):
    """A row for each condition. Its options' shares add up to 1 less the share of its trials lost."""

    places: pd.DataFrame
    by_option: sparse.csr_array

    def only(self, rows: pd.Series) -> "Shares":
        return Shares(self.places[rows].reset_index(drop=True), self.by_option[rows.to_numpy()])

    def grouped(self, by: list[str]) -> tuple[pd.DataFrame, sparse.csr_array]:
        """The groups with their sizes `n`, and the matrix that adds up each one's rows."""
        groups = self.places.groupby(by)
        group, n = groups.ngroup().to_numpy(), len(self.places)
        adding = sparse.csr_array((np.ones(n), (group, np.arange(n))), shape=(groups.ngroups, n))
        return groups.size().reset_index(name="n"), adding


def answer_counts(answers: pd.DataFrame) -> pd.DataFrame:
    """Trials as counts. An option's `weight` is its count, or a forced model's probability of it."""
    answers = answers.reset_index(drop=True)
    valid = answers["outcome"] == "valid"
    forced = valid & answers["probabilities"].notna()
    drawn = answers.assign(choice=answers["choice"].where(valid), n=1, weight=1.0 * (valid & ~forced))
    shares = probabilities(answers[forced])
    row, option = np.nonzero(shares.to_numpy() > 0)
    weighed = drawn.loc[shares.index[row], _COLUMNS].assign(
        choice=shares.columns.astype("str")[option], n=0, weight=shares.to_numpy()[row, option]
    )
    return pd.concat([drawn[_COLUMNS], weighed], ignore_index=True)


def scenario_counts(counts: pd.DataFrame) -> pd.DataFrame:
    """`stability_counts` in the same form. A family's protocols share scenarios, so those are one item."""
    names = counts["protocol_id"]
    swapped = names.str.contains("__order__", regex=False) & (counts["version"] == "B")
    forced = counts["probability_sum"].notna().groupby([counts["model"], names]).transform("any")
    return counts.assign(
        bank="stability",
        item=names.str.replace(r"__.*__", "__", regex=True) + "/" + counts["scenario"],
        protocol=names,
        kind="decision",
        language="",
        version=counts["version"].mask(swapped, "A"),
        rotation=swapped.astype("int64"),
        axis="",
        polarity=0,
        weight=counts["probability_sum"].fillna(0).where(forced, counts["n"] * counts["choice"].notna()),
    )[_COLUMNS]


def _shares(counts: pd.DataFrame) -> tuple[Shares, pd.Index]:
    names = [*_PLACE[:-1], "axis"]
    counts = counts.astype(dict.fromkeys(names, "category"))
    groups = counts.assign(lost=counts["n"] * counts["choice"].isna()).groupby(_PLACE)
    places = groups.agg({"n": "sum", "lost": "sum", "axis": "first", "polarity": "first"}).reset_index()
    option, options = pd.factorize(counts["choice"], sort=True)
    place, chosen = groups.ngroup().to_numpy(), option >= 0
    share = counts["weight"].to_numpy(float) / places["n"].to_numpy()[place]
    shape = (len(places), max(1, len(options)))
    return Shares(places, sparse.csr_array((share[chosen], (place[chosen], option[chosen])), shape)), options


def _squares(shares: sparse.csr_array) -> np.ndarray:
    return shares.multiply(shares).sum(axis=1)


def _changes(shares: Shares, by: list[str]) -> pd.DataFrame:
    """In each group of two or more conditions: the mean, over their pairs, of the chance of a change."""
    groups, adding = shares.grouped(by)
    same = _squares(adding @ shares.by_option) - adding @ _squares(shares.by_option)
    groups["loss"] = 1 - same / (groups["n"] * (groups["n"] - 1)).replace(0, np.nan)
    return groups[groups["n"] > 1]


def _pooled(shares: Shares) -> Shares:
    """The mean over the option orders, by option key."""
    groups, adding = shares.grouped(_PLACE[:-1])
    return Shares(groups, sparse.diags_array(1 / groups["n"].to_numpy()) @ adding @ shares.by_option)


def _reworded(pooled: Shares) -> pd.DataFrame:
    places, condition = pooled.places.reset_index(names="row"), _PLACE[:-2]
    pairs = places[places["version"].str.startswith("B")].merge(
        places.loc[places["version"] == "A", [*condition, "row"]], on=condition, suffixes=("", "_a")
    )
    first, second = (pooled.by_option[pairs[row].to_numpy()] for row in ("row_a", "row"))
    return pairs.assign(loss=1 - first.multiply(second).sum(axis=1))


def _distances(shares: Shares, options: pd.Index, targets: Mapping[str, Target]) -> pd.DataFrame:
    """A rating's mean distance from its axis's target, as a share of the farthest possible."""
    places = shares.places
    rated, by_option = shares.only((places["kind"] == "rating") & places["axis"].isin(targets))
    axes, polarity = rated["axis"].astype("str"), rated["polarity"].replace(0, 1).to_numpy()
    target = np.array([targets[axis].target for axis in axes])
    loss = np.ones(len(rated))
    for rating in options.intersection(list("12345")):
        nearness = 1 - np.abs((int(rating) - 3) * polarity - target) / (2 + np.abs(target))
        loss -= nearness * by_option[:, [options.get_loc(rating)]].toarray().ravel()
    return rated.assign(loss=loss, weight=[targets[axis].weight for axis in axes])


def _comparisons(
    counts: pd.DataFrame, settings: ChooseSection
) -> Iterator[tuple[str, pd.DataFrame, list[str]]]:
    """Each part's losses, with the columns that tell one of a question's comparisons from another."""
    shares, options = _shares(counts)
    pooled, weights = _pooled(shares), settings.weights
    asked = shares.places.groupby(_PLACE[:-1], as_index=False)[["lost", "n"]].sum()
    yield "lost", asked.assign(loss=asked["lost"] / asked["n"], weight=weights.lost), ["language", "version"]
    languages = _changes(pooled.only(pooled.places["version"] == "A"), ["model", *_QUESTION])
    # A language that a model was never asked in changes its answer, as a lost reply does.
    whole = languages.groupby(_QUESTION)["n"].transform("max")
    kept = languages["n"] * (languages["n"] - 1) / (whole * (whole - 1))
    yield "language", languages.assign(loss=1 - kept * (1 - languages["loss"]), weight=weights.language), []
    yield "wording", _reworded(pooled).assign(weight=weights.wording), ["language", "version"]
    orders = _changes(shares.only(shares.places["version"] == "A"), _PLACE[:-2])
    yield "order", orders.assign(weight=weights.order), ["language"]
    yield "target", _distances(shares, options, settings.targets), ["language"]


class Losses(NamedTuple):
    """Which parts an item has depends on the study, never on a model's replies."""

    items: pd.DataFrame  # bank, item
    parts: np.ndarray  # part x model x item, from 0 to 100; NaN where the study did not measure it
    weights: np.ndarray  # part x item; NaN likewise
    unasked_pct: np.ndarray  # by model: the conditions that others have replies to, and it has none

    @property
    def points(self) -> np.ndarray:
        """What each part adds to each item's loss. NaN on an item whose parts all weigh nothing."""
        weights = np.nan_to_num(self.weights)
        total = weights.sum(axis=0)
        return np.nan_to_num(self.parts) * (weights / np.where(total > 0, total, np.nan))[:, None]


def item_losses(counts: pd.DataFrame, models: pd.Index, settings: ChooseSection) -> Losses:
    """An item's part is the mean of its comparisons. One that only other models have counts as 100."""
    items = counts[["bank", "item"]].drop_duplicates().sort_values(["bank", "item"], ignore_index=True)
    parts = np.full((len(PARTS), len(models), len(items)), np.nan)
    weights, unasked = np.full((len(PARTS), len(items)), np.nan), np.zeros(len(models))
    for part, rows, within in _comparisons(counts, settings) if len(counts) else ():
        if rows.empty:
            continue
        groups = rows.groupby([*_QUESTION, *within])
        made = groups["weight"].first().reset_index()
        item = pd.MultiIndex.from_frame(items).get_indexer(pd.MultiIndex.from_frame(made[list(items)]))
        losses = np.full((len(made), len(models)), np.nan)
        losses[groups.ngroup(), models.get_indexer(rows["model"])] = rows["loss"]
        if part == "lost":
            unasked = 100 * np.isnan(losses).mean(axis=0)
        means = pd.DataFrame(losses).fillna(1).groupby(item).mean()
        parts[PARTS.index(part)][:, means.index] = (100 * means.to_numpy().T.clip(0, 1)).round(7)
        weights[PARTS.index(part), item] = made["weight"]
    return Losses(items, parts, weights, unasked)
