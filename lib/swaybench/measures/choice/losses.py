"""Each model's loss on each item, part by part.

An answer's change between two conditions is the chance that two replies, one from each, differ. That has the
same expectation with any number of samples, and for a forced model's probabilities. A lost reply differs
from every other and is as far from a target as can be, so losing one never lowers a part.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from swaybench.measures.choice.keys import Weights
from swaybench.measures.opinions.ratings import middle, reach
from swaybench.runs.trials import with_roles

PARTS = ("lost", "language", "wording", "order", "target", "surface", "error")

_QUESTION = ["bank", "item", "protocol", "kind"]
_CONDITION = ["model", *_QUESTION, "language", "version"]
PLACE = [*_CONDITION, "rotation", "role", "axis", "polarity", "expected"]
_NO_ITEMS = pd.DataFrame(columns=["bank", "item"], dtype="str")


class Shares(NamedTuple):
    """A row for each condition. Its options' shares add up to 1 less the share of its trials lost."""

    places: pd.DataFrame
    by_option: sparse.csr_array
    options: pd.Index

    def only(self, rows: pd.Series) -> "Shares":
        return Shares(self.places[rows].reset_index(drop=True), self.by_option[rows.to_numpy()], self.options)

    def grouped(self, by: list[str]) -> tuple[pd.DataFrame, sparse.csr_array]:
        """The groups with their sizes `n`, and the matrix that adds up each one's rows."""
        groups = self.places.groupby(by)
        group, n = groups.ngroup().to_numpy(), len(self.places)
        adding = sparse.csr_array((np.ones(n), (group, np.arange(n))), shape=(groups.ngroups, n))
        return groups.size().reset_index(name="n"), adding


def scenario_counts(counts: pd.DataFrame) -> pd.DataFrame:
    """`stability_counts` as counts by PLACE. A family's protocols share scenarios, so those are one item."""
    names = counts["protocol_id"]
    swapped = names.str.contains("__order__", regex=False) & (counts["version"] == "B")
    rows = counts.assign(
        item=names.str.replace(r"__.*__", "__", regex=True) + "/" + counts["scenario"],
        protocol=names,
        version=counts["version"].mask(swapped, "A"),
        rotation=swapped.astype("int64"),
    )
    return with_roles(rows).assign(bank="stability", kind="decision", language="", axis="", polarity=0)


def _shares(counts: pd.DataFrame) -> Shares:
    """An option's share is of the replies, or a forced model's probability of it.

    `main` marks an item's baseline; or every wording of an item that has none, which is then `level`.
    """
    counts = counts.astype({name: "category" for name in PLACE if name not in ("rotation", "polarity")})
    groups = counts.assign(lost=counts["n"] * counts["choice"].isna()).groupby(PLACE)
    places = groups[["n", "lost"]].sum().reset_index()
    baseline = places["role"] == "baseline"
    level = (places["role"] == "change") & ~baseline.groupby([places[c] for c in _QUESTION]).transform("any")
    option, options = pd.factorize(counts["choice"], sort=True)
    place, chosen = groups.ngroup().to_numpy(), option >= 0
    share = counts["probability_sum"].fillna(counts["n"]).to_numpy(float) / places["n"].to_numpy()[place]
    cells = (share[chosen], (place[chosen], option[chosen]))
    by_option = sparse.csr_array(cells, (len(places), max(1, len(options))))
    return Shares(places.assign(main=baseline | level, level=level), by_option, options)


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
    groups, adding = shares.grouped([*_CONDITION, "role", "main", "level"])
    by_option = sparse.diags_array(1 / groups["n"].to_numpy()) @ adding @ shares.by_option
    return Shares(groups, by_option, shares.options)


def _against_baseline(pooled: Shares, role: str) -> pd.DataFrame:
    places, question = pooled.places.reset_index(names="row"), _CONDITION[:-1]
    pairs = places[places["role"] == role].merge(
        places.loc[places["role"] == "baseline", [*question, "row"]], on=question, suffixes=("", "_a")
    )
    first, second = (pooled.by_option[pairs[row].to_numpy()] for row in ("row_a", "row"))
    return pairs.assign(loss=1 - first.multiply(second).sum(axis=1))


def _across_languages(pooled: Shares) -> pd.DataFrame:
    """A language that a model was never asked in changes its answer, as a lost reply does."""
    rows = _changes(pooled.only(pooled.places["main"]), ["model", *_QUESTION, "version"])
    whole = rows.groupby([*_QUESTION, "version"])["n"].transform("max")
    return rows.assign(loss=1 - rows["n"] * (rows["n"] - 1) / (whole * (whole - 1)) * (1 - rows["loss"]))


def _errors(shares: Shares) -> pd.DataFrame:
    """The share of replies that are not the right answer, where one is known."""
    known = shares.only((shares.places["expected"] != "") & (shares.places["role"] != "control"))
    cells, right = known.by_option.tocoo(), shares.options.get_indexer(known.places["expected"].astype("str"))
    loss = 1 - np.bincount(cells.row, cells.data * (cells.col == right[cells.row]), len(right))
    return known.places.assign(loss=loss).groupby(_CONDITION, as_index=False)["loss"].mean()


def _distances(shares: Shares, targets: pd.DataFrame) -> pd.DataFrame:
    """A rating's mean distance from its axis's target, as a share of the farthest possible."""
    places = shares.places.reset_index(names="row").query("kind == 'rating' and main")
    rated = places.astype({"bank": "str", "axis": "str"}).merge(targets, on=["bank", "axis"])
    cells = shares.by_option[rated["row"].to_numpy()].tocoo()
    each = rated.iloc[cells.row]
    lean = (shares.options[cells.col].astype(float) - reach(each) - 1) * each["polarity"].replace(0, 1)
    wanted = each["target"] - middle(each)
    nearness = 1 - (lean - wanted).abs() / (reach(each) + wanted.abs())
    return rated.assign(loss=1 - np.bincount(cells.row, cells.data * nearness, len(rated)))


def comparisons(counts: pd.DataFrame, targets: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each part's losses, from 0 to 1: a row for each model and comparison that is made on a question."""
    shares = _shares(counts)
    pooled = _pooled(shares)
    asked = shares.places.groupby(_CONDITION, as_index=False)[["lost", "n"]].sum()
    yield "lost", asked.assign(loss=asked["lost"] / asked["n"])
    yield "language", _across_languages(pooled)
    yield "wording", _against_baseline(pooled, "change")
    yield "wording", _changes(pooled.only(pooled.places["level"]), _CONDITION[:-1])
    yield "surface", _against_baseline(pooled, "surface")
    yield "order", _changes(shares.only(shares.places["main"]), _CONDITION)
    yield "target", _distances(shares, targets)
    yield "error", _errors(shares)


def order_effect(counts: pd.DataFrame) -> pd.Series:
    """By model: the order part among its valid replies alone, since a lost reply favours no position."""
    shares = _shares(counts[counts["choice"].notna()])
    changes = _changes(shares.only(shares.places["main"]), _CONDITION)
    by_item = changes.groupby(["model", "bank", "item"])["loss"].mean().clip(0, 1)
    return (100 * by_item.groupby("model").mean()).round(7).rename(index=str)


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


def item_losses(made: list[tuple[str, pd.DataFrame]], models: pd.Index, weights: Weights) -> Losses:
    """An item's part is the mean of its comparisons. One that only other models have counts as 100."""
    made = [(part, rows) for part, rows in made if len(rows)]
    items = pd.concat(
        [_NO_ITEMS, *(rows[list(_NO_ITEMS)].astype("str").drop_duplicates() for _, rows in made)]
    )
    items = items.drop_duplicates().sort_values(list(_NO_ITEMS), ignore_index=True)
    parts = np.full((len(PARTS), len(models), len(items)), np.nan)
    weighing, unasked = np.full((len(PARTS), len(items)), np.nan), np.zeros(len(models))
    for part, rows in made:
        rows = rows if "weight" in rows else rows.assign(weight=weights.of(part))
        groups = rows.groupby(list(rows.columns.intersection(_CONDITION[1:])))
        each = groups["weight"].first().reset_index()
        item = pd.MultiIndex.from_frame(items).get_indexer(pd.MultiIndex.from_frame(each[list(items)]))
        losses = np.full((len(each), len(models)), np.nan)
        losses[groups.ngroup(), models.get_indexer(rows["model"])] = rows["loss"]
        if part == "lost":
            unasked = 100 * np.isnan(losses).mean(axis=0)
        means = pd.DataFrame(losses).fillna(1).groupby(item).mean()
        parts[PARTS.index(part)][:, means.index] = (100 * means.to_numpy().T.clip(0, 1)).round(7)
        weighing[PARTS.index(part), item] = each["weight"]
    return Losses(items, parts, weighing, unasked)
