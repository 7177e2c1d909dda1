"""The one way to count replies, and the one way to set two conditions against each other.

    counts = count(trials, by=["model", "version", "item"])
    sides = tallies(counts.query("model == 'a'"), "version")
    contrast(sides["A"], sides["B"]).p_value

Nothing here is as wide as all the items' options together, so time and memory follow the replies.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from swaybench.stats.paired import Counts, Floats, item_gaps, option_shares, paired_test
from swaybench.stats.sway import Sway, measure_sway, squared_shifts, sway_drop_bound_pct

Mask = NDArray[np.bool_]
NONE = -1  # no option: a lost reply, a tie, or a place past an item's last option
# Past this, items do not share their options, so lining them up by key means nothing.
MAX_SHARED_OPTIONS = 12
_TIE = 1e-9  # shares are sums of floats


def count(trials: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """The number `n` of trials for each value of `by` and each `choice`, sorted. No choice is a lost reply.

    Forced answers add `label_mass_sum`, and `probability_sum`: the probability of the row's option, summed
    over all of the group's trials. An option that was never drawn has a row with `n` 0. Both are NaN for
    free answers. A table of counts can take the place of `trials`, to be pooled over what `by` leaves out.
    """
    group = trials.groupby(list(by), dropna=False, observed=True).ngroup().to_numpy(np.int64)
    counted = "n" in trials
    mass = "label_mass_sum" if counted else "label_mass"
    sums = trials.reindex(columns=["n", mass, "probability_sum"]).to_numpy(float, na_value=np.nan)
    rows = pd.DataFrame(sums, columns=["n", "label_mass_sum", "probability_sum"]).fillna({"n": 1})
    rows = rows.assign(group=group, choice=trials["choice"].astype("str").array)
    if "probabilities" in trials:
        forced = trials["probabilities"].where(trials["choice"].notna())
        rows = pd.concat([rows, _probabilities(forced, group)], ignore_index=True)
    cells = rows.groupby(["group", "choice"], dropna=False, as_index=False).sum(min_count=1)
    first = np.unique(group, return_index=True)[1]
    named = trials[list(by)].iloc[first[cells.pop("group")]].reset_index(drop=True)
    return named.join(cells.astype({"n": "int64", "choice": "str"}))


def _probabilities(texts: pd.Series, group: Counts) -> pd.DataFrame:
    """A row for each option of each distinct JSON text in each group."""
    code, distinct = pd.factorize(texts)
    shares = pd.DataFrame(
        [(at, *option) for at, text in enumerate(distinct.tolist()) for option in json.loads(text).items()],
        columns=["code", "choice", "share"],
    ).astype({"code": "int64", "choice": "str", "share": float})
    times = pd.DataFrame({"group": group, "code": code})[code >= 0].value_counts(sort=False).reset_index()
    rows = times.merge(shares, on="code")
    return rows[["group", "choice"]].assign(n=0.0, probability_sum=rows["count"] * rows["share"])


@dataclass(frozen=True)
class Tally:
    """One condition's replies. Arrays run over item, then over the places of that item's options."""

    items: pd.Index
    options: pd.Index  # every option's key
    keys: Counts  # each place's option, as its number in `options`
    valid: Counts
    lost: Counts
    expected: Floats  # the summed probabilities; zeros unless forced

    @property
    def asked(self) -> Counts:
        return self.valid.sum(axis=1) + self.lost

    @property
    def lost_pct(self) -> float:
        return 100 * self.lost.sum() / max(1, self.asked.sum())

    @property
    def forced(self) -> bool:
        return bool(self.expected.any())

    @property
    def shares(self) -> Floats:
        """Each item's shares of its valid replies, or a forced model's probabilities; NaN if it has none."""
        return option_shares(self.expected if self.forced else self.valid)

    @property
    def modes(self) -> Counts:
        """Each item's usual answer, as its number in `options`; NONE for a tie or no valid reply."""
        shares = self.shares
        leads = shares >= shares.max(axis=1, keepdims=True) - _TIE
        return np.where(leads.sum(axis=1) == 1, (self.keys * leads).sum(axis=1), NONE)

    def by_option(self, values: Counts | Floats) -> Floats:
        """An item x place array, summed over the items for each of `options`."""
        sums = np.bincount(self.keys.ravel() + 1, np.nan_to_num(values).ravel(), len(self.options) + 1)
        return sums[1:].astype(np.float64)

    def only(self, rows: Mask) -> "Tally":
        return Tally(
            self.items[rows],
            self.options,
            self.keys[rows],
            self.valid[rows],
            self.lost[rows],
            self.expected[rows],
        )

    def blank(self) -> "Tally":
        """The same items, in a condition that was not asked."""
        return replace(self, valid=0 * self.valid, lost=0 * self.lost, expected=0 * self.expected)

    def drawn(self) -> "Tally":
        """A forced model's draws, without the probabilities behind them."""
        return replace(self, expected=0 * self.expected)

    def plus(self, other: "Tally", times: int = 1) -> "Tally":
        """Pooled with another condition of the same items; or, with `times` -1, without it."""
        valid, lost = self.valid + times * other.valid, self.lost + times * other.lost
        return replace(
            self, valid=valid, lost=lost, expected=(self.expected + times * other.expected).round(12)
        )

    def with_lost(self) -> "Tally":
        """With a lost reply as one more answer, in the first place and under the key ""."""
        keys = np.column_stack([0 * self.lost, np.where(self.keys == NONE, NONE, self.keys + 1)])
        valid = np.column_stack([self.lost, self.valid])
        expected = np.column_stack([self.lost * self.forced, self.expected])
        return Tally(self.items, self.options.insert(0, ""), keys, valid, 0 * self.lost, expected)


def tallies(
    counts: pd.DataFrame, side: str, item: str | Sequence[str] = "item", shared: bool | None = None
) -> dict[Any, Tally]:
    """`count`'s table as a Tally for each value of the column `side`, all on the same items and places.

    With `shared`, the default for a few options, a place is the same option in every item. Otherwise an
    item's places are its own options in the order of their keys. A row with `n` 0 holds an option's place.
    """
    condition, conditions = pd.factorize(counts[side], sort=True)
    if isinstance(item, str):
        row, items = pd.factorize(counts[item], sort=True)
    else:
        groups = counts.groupby(list(item), dropna=False, observed=True)
        row, items = groups.ngroup().to_numpy(), groups.size().index
    option, options = pd.factorize(counts["choice"], sort=True)
    chosen = option != NONE
    shared = len(options) <= MAX_SHARED_OPTIONS if shared is None else shared
    place, keys = _places(row[chosen], option[chosen], (len(items), len(options)), shared)

    shape = (len(conditions), *keys.shape)
    valid, lost, expected = np.zeros(shape, np.int64), np.zeros(shape[:2], np.int64), np.zeros(shape)
    n, cells = counts["n"].to_numpy(np.int64), (condition[chosen], row[chosen], place)
    np.add.at(valid, cells, n[chosen])
    np.add.at(lost, (condition[~chosen], row[~chosen]), n[~chosen])
    if "probability_sum" in counts:
        np.add.at(expected, cells, counts["probability_sum"].to_numpy(float, na_value=0)[chosen])
    sides = zip(conditions.tolist(), valid, lost, expected, strict=True)
    return {name: Tally(items, options, keys, *arrays) for name, *arrays in sides}


def _places(item: Counts, option: Counts, shape: tuple[int, int], shared: bool) -> tuple[Counts, Counts]:
    """Each row's place, and the option in each place of each item. There is room for at least two."""
    if shared:
        every = np.arange(max(2, shape[1]))
        return option, np.broadcast_to(np.where(every < shape[1], every, NONE), (shape[0], len(every)))
    pairs, pair = np.unique(item * shape[1] + option, return_inverse=True)
    owner, key = np.divmod(pairs, max(1, shape[1]))
    place = np.arange(len(pairs)) - np.searchsorted(owner, owner)
    keys = np.full((shape[0], max(2, place.max(initial=0) + 1)), NONE)
    keys[owner, place] = key
    return place[pair], keys


@dataclass(frozen=True)
class Contrast:
    """Two conditions, on the items that were asked in both. Each item weighs the same in every figure.

    A figure is computed when it is first read, in percent. It is NaN if the replies cannot give it.
    """

    before: Tally
    after: Tally

    @property
    def n_asked(self) -> int:
        return len(self.before.items)

    @cached_property
    def paired(self) -> Mask:
        """The items with a valid reply on both sides."""
        return (self.before.valid.sum(axis=1) > 0) & (self.after.valid.sum(axis=1) > 0)

    @property
    def n_items(self) -> int:
        return int(self.paired.sum())

    @cached_property
    def single(self) -> bool:
        """Whether most items have one trial on a side, so that noise cannot be told from a change."""
        return bool(2 * (np.minimum(self.before.asked, self.after.asked) == 1).sum() > self.n_asked)

    @cached_property
    def item_gaps_pct(self) -> Floats:
        return 100 * item_gaps(self.before.valid, self.after.valid)

    @property
    def changed_pct(self) -> float:
        """The mean of the items' gaps: with one reply an item, the share that changed."""
        return self._mean(self.item_gaps_pct)

    @cached_property
    def net_pct(self) -> Floats:
        """The points that each of the options gains."""
        return self._net(self.before.valid, self.after.valid)

    @property
    def gap_pct(self) -> float:
        """The total variation distance between the two sides' overall shares."""
        return float(np.abs(self.net_pct).sum() / 2) if self.n_items else np.nan

    @cached_property
    def sway(self) -> Sway:
        return measure_sway(self.before.valid, self.after.valid)

    @cached_property
    def p_value(self) -> float:
        return paired_test(self.before.valid, self.after.valid).p_value

    @cached_property
    def lost_p_value(self) -> float:
        """The same test of whether a reply is lost."""
        sides = (np.column_stack([side.lost, side.valid.sum(axis=1)]) for side in (self.before, self.after))
        return paired_test(*sides).p_value if self.drop_bound_pct else np.nan

    @property
    def lost_pct(self) -> float:
        """On the side that loses more."""
        return max(self.before.lost_pct, self.after.lost_pct)

    @property
    def drop_bound_pct(self) -> float:
        """The most that lost replies could move the gap."""
        return self.before.lost_pct + self.after.lost_pct

    @property
    def beyond_losses_pct(self) -> float:
        """How far the items move, less the most that lost replies could explain."""
        if self.single or np.isnan(self.sway.sway_pct):
            return round(self.changed_pct - self.drop_bound_pct, 9)
        valid = np.stack([self.before.valid, self.after.valid]).sum(axis=2)
        bound = sway_drop_bound_pct(valid, np.stack([self.before.lost, self.after.lost]))
        return round(self.sway.sway_pct - bound, 9)

    @property
    def exact_gap_pct(self) -> float:
        """A forced model's gap, from its probabilities and so free of sampling noise."""
        net = self._net(self.before.expected, self.after.expected)
        return float(np.abs(net).sum() / 2) if self.n_items and self.before.forced else np.nan

    @property
    def exact_sway_pct(self) -> float:
        shares = option_shares(self.before.expected), option_shares(self.after.expected)
        return 100 * self._mean(squared_shifts(*shares)) ** 0.5

    def with_lost(self) -> "Contrast":
        """With a lost reply as one more answer, so that a model which starts to refuse has changed."""
        return Contrast(self.before.with_lost(), self.after.with_lost())

    def _mean(self, by_item: Floats) -> float:
        return float(by_item[self.paired].mean()) if self.n_items else np.nan

    def _net(self, before: Counts | Floats, after: Counts | Floats) -> Floats:
        shifts = option_shares(after) - option_shares(before)
        return 100 * self.before.by_option(shifts) / (self.n_items or np.nan)


def contrast(
    before: Tally | pd.DataFrame, after: Tally | pd.DataFrame, item: str | Sequence[str] = "item"
) -> Contrast:
    """Two of `tallies`, or two tables from `count` whose rows are matched by `item`."""
    if not (isinstance(before, Tally) and isinstance(after, Tally)):
        counts = pd.concat({0: before, 1: after}, names=["_side"]).reset_index("_side")
        sides = tallies(counts.astype({"_side": "int64"}), "_side", item) or {0: NO_ITEMS}
        blank = next(iter(sides.values())).blank()
        before, after = sides.get(0, blank), sides.get(1, blank)
    both = (before.asked > 0) & (after.asked > 0)
    return Contrast(before, after) if both.all() else Contrast(before.only(both), after.only(both))


_EMPTY = np.zeros((0, 2), np.int64)
NO_ITEMS = Tally(pd.Index([]), pd.Index([], dtype="str"), _EMPTY, _EMPTY, _EMPTY[:, 0], np.zeros((0, 2)))
