"""Sway: the root mean square, over items, of the true shift between two conditions.

An item's squared shift is half the sum, over options, of the squared change in share. With two
options that is the square of the item's gap.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from swaybench.stats.paired import Counts, Floats, option_shares

_Z = 1.959964
# Half a coin's toss is added to each side's spread, so that 8 equal replies do not claim certainty.
_SMOOTHING = 0.5
# A shift that sits in one or two items is noisier than the mean item, and these two allow for it. They
# were set by simulation, to hold such a shift 94 times in 100 at 15 items x 8 replies.
_FLIP_SMOOTHING = 4  # for the lower limit: 8 of 8 against 0 of 8 is often a smaller shift and some luck
_LEAST_SPREAD, _LEAST_NOISE = 0.075, 0.02  # for the upper: an item that moved may have moved further


class Sway(NamedTuple):
    """In percent, with a 95% interval for these items; NaN when no item has two valid replies a side."""

    sway_pct: float = np.nan
    low_pct: float = np.nan
    high_pct: float = np.nan


def squared_shifts(before: Floats, after: Floats) -> Floats:
    """Each item's squared shift, from its shares."""
    return ((after - before) ** 2).sum(axis=-1) / 2


def measure_sway(before: Counts, after: Counts) -> Sway:
    """The mean squared shift, less what sampling adds to it (p(1-p)/(n-1) for each side), and its root.

    The interval holds every mean squared shift t that the estimate is within 1.96 standard errors of,
    where the variance is `base + slope * t` and 1.96 is corrected for skew (Cornish-Fisher).
    """
    enough = (before.sum(axis=1) > 1) & (after.sum(axis=1) > 1)
    if not (items := int(enough.sum())):
        return Sway()
    counts = np.stack([before[enough], after[enough]])
    shares, n = option_shares(counts), counts.sum(axis=2)
    spread = (1 - (shares**2).sum(axis=2)) / 2 * n / (n - 1)  # p(1-p), without bias
    seen = squared_shifts(*shares)
    # Luck can take the estimate below zero. Building on that would shrink the interval to nothing.
    estimate = max(0.0, float((seen - (spread / n).sum(axis=0)).mean()))

    sides = (n * spread + _SMOOTHING / 4) / (n + _SMOOTHING) / n
    noise = sides.sum(axis=0)  # the variance of each item's shift
    unshifted = (2 * sides**2 * n / (n - 1)).sum(axis=0) + 4 * sides.prod(axis=0)
    wary = ((n * spread + _FLIP_SMOOTHING / 4) / (n + _FLIP_SMOOTHING) / n).sum(axis=0)
    least = min(_LEAST_NOISE, _LEAST_SPREAD * (1 / n).sum(axis=0).mean()) * seen.any()

    def limit(z: float, item_noise: Floats, mean_noise: float) -> float:
        # Shifts that sit in the noisiest items vary more than the mean noise implies.
        uneven = max(0.0, (seen * (item_noise - noise.mean())).mean())
        base, slope = (unshifted.mean() + 4 * uneven) / items, 4 * mean_noise / items
        t = _reach(estimate, z, base, slope)
        skew = (8 * (noise**3).mean() + 24 * t * (noise**2).mean()) / items**2 / (base + slope * t) ** 1.5
        return _reach(estimate, z - min(skew, 1.0) * (z * z - 1) / 6, base, slope)

    squares = estimate, limit(-_Z, wary, noise.mean()), limit(_Z, noise, max(noise.mean(), least))
    return Sway(*(100 * sqrt(round(square, 12)) for square in squares))


def _reach(estimate: float, z: float, base: float, slope: float) -> float:
    """The t, from 0 to 1, that lies z standard errors from the estimate."""
    half = z * z * slope / 2
    return min(1.0, max(0.0, estimate + half + z * sqrt(base + slope * estimate + half * slope / 2)))


def sway_drop_bound_pct(valid: Counts, lost: Counts) -> float:
    """The most that lost replies could move the sway: the root mean square of the items' drop bounds.

    Both arrays are sides x items. It exceeds the pooled drop bound when the losses crowd into few items.
    """
    paired = (valid > 0).all(axis=0)
    bounds = (lost[:, paired] / (valid + lost)[:, paired]).sum(axis=0)
    return 100 * sqrt((bounds**2).mean()) if paired.any() else np.nan
