"""One condition's replies as counts, and the one way to set two conditions against each other."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from swaybench.stats.accuracy import Z_ONE_SIDED, cases_for_stable, difference_bound, effective_n
from swaybench.stats.paired import Counts, Floats, item_gaps, option_shares, paired_test
from swaybench.stats.sway import measure_sway, squared_shifts

Mask = NDArray[np.bool_]
Method = Literal["exact", "repeats", "single", "once"]
TIE = 1e-9  # shares are sums of floats
_GROWTH = 1.05 ** np.arange(1, 200)  # the numbers of cases that `more_cases` tries, as multiples


@dataclass(frozen=True)
class Tally:
    """Arrays run over item, then over the places of its answers. The first place holds the lost replies."""

    n: Counts
    probability: Floats  # summed over the replies; zeros unless forced

    @property
    def valid(self) -> Counts:
        return self.n[:, 1:]

    @property
    def asked(self) -> Counts:
        return self.n.sum(axis=1)

    @property
    def lost_pct(self) -> float:
        return 100 * self.n[:, 0].sum() / max(1, self.n.sum())

    @property
    def forced(self) -> bool:
        return bool(self.probability.any())

    @property
    def shares(self) -> Floats:
        """Each place's share of an item's replies, or a forced model's probability of it."""
        if not self.forced:
            return option_shares(self.n)
        return option_shares(np.column_stack([self.n[:, 0], self.probability[:, 1:]]))

    @property
    def valid_shares(self) -> Floats:
        """The same among the options alone; NaN for an item with no valid reply."""
        return option_shares(self.probability[:, 1:] if self.forced else self.valid)

    @property
    def usual(self) -> Mask:
        """The places that lead, which are several in a tie."""
        shares = self.shares
        return shares >= shares.max(axis=1, keepdims=True) - TIE

    def only(self, rows: Mask) -> "Tally":
        return Tally(self.n[rows], self.probability[rows])


def flipped(before: Tally, after: Tally) -> Mask:
    """The items on which no usual answer is also a usual one on the other side."""
    return (before.usual & after.usual).sum(axis=1) == 0


def noise(side: Tally) -> Floats:
    """By item, the chance that two of its replies differ; NaN with only one."""
    pairs = side.asked * (side.asked - 1)
    return 1 - (side.n * (side.n - 1)).sum(axis=1) / np.where(pairs > 0, pairs, np.nan)


def method_of(before: Tally, after: Tally) -> Method:
    """The design alone picks it: probabilities, or on how many sides most items have repeats."""
    if before.forced or after.forced:
        return "exact"
    sides = np.sort([before.asked, after.asked], axis=0)
    fewer, more = 2 * (sides > 1).sum(axis=1) >= sides.shape[1]
    return "repeats" if fewer else "single" if more else "once"


class Effect(NamedTuple):
    """How far a change moves the answers beyond their own noise, in points. NaN where it cannot be told."""

    method: Method
    effect_pct: float = np.nan
    low_pct: float = np.nan
    high_pct: float = np.nan
    p_value: float = np.nan
    more_cases: float = np.nan


def lost_p_value(before: Tally, after: Tally) -> float:
    """The paired test of whether a reply is lost; NaN if none is."""
    sides = [np.column_stack([side.n[:, 0], side.valid.sum(axis=1)]) for side in (before, after)]
    return paired_test(*sides).p_value if before.lost_pct or after.lost_pct else np.nan


def exact_shift(before: Tally, after: Tally, weights: Floats) -> tuple[float, float]:
    """A forced model's gap and sway, from its probabilities. The weights add up to at most 1."""
    shares = before.valid_shares, after.valid_shares
    gap = np.abs(weights @ np.nan_to_num(shares[1] - shares[0])).sum() / 2
    return 100 * float(gap), 100 * float(weights @ np.nan_to_num(squared_shifts(*shares))) ** 0.5


def effect(
    before: Tally, after: Tally, weights: Floats, labelled: Mask, margin_pct: float, n_changes: int = 1
) -> Effect:
    """Both sides hold the same items, and a lost reply is one more answer.

    `weights` has those items first, and then any that the change is known to leave as they were.

    exact    The largest of the gap, the sway, and the share of `labelled` items whose likeliest answer flips.
    repeats  The sway, which is the root mean square shift without the sampling noise.
    single   The flips beyond noise. The upper bound also covers each answer's net shift.
    once     With one reply a side, only a net shift can be tested, and nothing can be bounded.
    """
    method, shares = method_of(before, after), (weights / weights.sum())[: len(labelled)]
    if method == "exact":
        flips = 100 * float(shares @ (flipped(before, after) & labelled))
        size = round(max(*exact_shift(before, after, shares), flips), 9)
        return Effect(method, size, size, size, lost_p_value(before, after))
    p_value = paired_test(before.n, after.n).p_value
    if method == "once":
        return Effect(method, p_value=p_value)
    if method == "repeats":
        sway = measure_sway(before.n, after.n)
        gap = 100 * float(item_gaps(shares @ before.shares, shares @ after.shares))
        return Effect(method, sway.sway_pct, sway.low_pct, max(sway.high_pct, gap), p_value)

    own = noise(before if before.asked.sum() >= after.asked.sum() else after)
    beyond = 1 - (before.shares * after.shares).sum(axis=1) - np.nan_to_num(own)
    steps, n = np.column_stack([beyond, after.shares - before.shares]), effective_n(weights)
    ups, downs = shares @ steps.clip(min=0), shares @ -steps.clip(max=0)
    ups[1:], downs[1:] = np.maximum(ups, downs)[1:], np.minimum(ups, downs)[1:]
    low = -float(difference_bound(n * downs[0], n * ups[0], n))
    high = 100 * float(difference_bound(n * ups, n * downs, n).max())
    fewest = cases_for_stable(float(np.nanmean(own)), n_changes, margin_pct)
    more = _more_cases(ups, downs, n, fewest, margin_pct) if high >= margin_pct else np.nan
    return Effect(method, 100 * max(0.0, ups[0] - downs[0]), 100 * max(0.0, low), high, p_value, more)


def _more_cases(ups: Floats, downs: Floats, n: float, fewest: float, margin_pct: float) -> float:
    """How many would show a sway, or bound it under the margin, if the rates stayed as seen.

    Luck moves the rates, so it is at least the `fewest` with which a flawless subject passes every change.
    """
    worst, sizes = (ups - downs).argmax(), n * _GROWTH
    bounded = 100 * difference_bound(sizes * ups[worst], sizes * downs[worst], sizes) < margin_pct
    shown = difference_bound(sizes * downs[worst], sizes * ups[worst], sizes, 1.5 * Z_ONE_SIDED) < 0
    enough = sizes[(bounded | shown) & (sizes >= fewest)]
    return float(np.ceil(enough[0] - n)) if len(enough) else np.nan
