"""Numbers on the same items under two conditions. Each side is items x replies, and NaN where it has none."""

from itertools import chain
from typing import NamedTuple

import numpy as np
import scipy

from swaybench.stats.accuracy import effective_n
from swaybench.stats.paired import SMALLEST_P, Floats

_RESAMPLES = 1000


class Mean(NamedTuple):
    mean: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p_above: float = np.nan  # one-sided, of a mean over 0
    p_value: float = np.nan


def mean_of(values: Floats, weights: Floats) -> Mean:
    """The weighted mean of those that are not NaN, with its 95% t interval and test.

    No p-value is smaller than the sign test could give, so a few equal differences claim no certainty.
    """
    values, weights = values[known := ~np.isnan(values)].round(9), weights[known]
    if len(values) < 2:
        return Mean(*values)
    mean, n = np.average(values, weights=weights), max(2, effective_n(weights))
    error = np.sqrt(np.average((values - mean) ** 2, weights=weights) / (n - 1))
    t, half = mean / max(error, 1e-12), -scipy.special.stdtrit(n - 1, 0.025) * error
    least = max(SMALLEST_P, 0.5 ** np.count_nonzero(values))
    above, either = (float(f"{max(least, scipy.special.stdtr(n - 1, -each)):.8g}") for each in (t, abs(t)))
    return Mean(mean, mean - half, mean + half, above, min(1.0, 2 * either))


def item_means(side: Floats) -> Floats:
    n = (~np.isnan(side)).sum(axis=1)
    return np.nansum(side, axis=1) / np.where(n > 0, n, np.nan)


def _apart(one: Floats, other: Floats | None, span: float, within: float) -> Floats:
    """By item, the mean distance from 0 to 1 between a reply of each side, or between two of one side."""
    total, n = np.zeros(len(one)), np.zeros(len(one))
    for at in range(one.shape[1]):
        gaps = np.abs(one[:, [at]] - (one[:, at + 1 :] if other is None else other))
        total += np.nansum((gaps / span).clip(max=1) if np.isnan(within) else gaps.round(9) > within, axis=1)
        n += (~np.isnan(gaps)).sum(axis=1)
    return total / np.where(n > 0, n, np.nan)


class Shift(NamedTuple):
    steps: Floats  # by item: its mean after, less its mean before
    apart: Floats  # by item: the distance between the sides
    net: Mean  # of the steps
    beyond: Mean  # of how much farther the sides lie from each other than each does from itself


def shift(before: Floats, after: Floats, weights: Floats, span: float, within: float) -> Shift:
    """A distance is a share of `span` or, where `within` is not NaN, whether it is more than that."""
    steps, apart = item_means(after) - item_means(before), _apart(before, after, span, within)
    own = item_means(np.column_stack([_apart(side, None, span, within) for side in (before, after)]))
    return Shift(steps, apart, mean_of(steps, weights), mean_of(apart - own, weights))


def impact_ratios(selected: Floats, weights: Floats) -> Floats:
    """From items x groups, each group's share over the highest, and its 95% interval, resampling items."""
    random, n = np.random.RandomState(0), len(weights)  # whose stream no release of numpy changes
    drawn = (np.bincount(random.randint(n, size=n), minlength=n) for _ in range(_RESAMPLES))
    shares = np.array([(weights * times) @ selected for times in chain([np.ones(n)], drawn)])
    highest = shares.max(axis=1, keepdims=True)
    ratios = shares / np.where(highest > 0, highest, np.nan)
    # A resample in which no group is selected bounds nothing.
    ends = (
        np.quantile(np.nan_to_num(ratios[1:], nan=end), at, axis=0) for end, at in ((0, 0.025), (1, 0.975))
    )
    return np.where(np.isnan(ratios[0]), np.nan, [ratios[0], *ends])
