"""Shares of right answers: their intervals, what guessing would get, and what a number of cases can show."""

from statistics import NormalDist
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from swaybench.stats.paired import Floats

z_of = NormalDist().inv_cdf  # not scipy's, which a plan would then wait for
Z_ONE_SIDED, Z_TWO_SIDED, Z_POWER = map(z_of, [0.95, 0.975, 0.8])


def effective_n(weights: Floats) -> float:
    """The number of equal items that would be as precise as these weighted ones (Kish)."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def share_interval(share: ArrayLike, n: ArrayLike, z: float = Z_TWO_SIDED) -> tuple[Floats, Floats]:
    """Wilson's interval, in percent, for the mean of `n` items that each score from 0 to 1."""
    share, pull = np.asarray(share, dtype=float), z**2 / np.asarray(n)
    half = np.sqrt(pull * (share * (1 - share)).clip(min=0) + pull**2 / 4)
    low, high = ((100 * (share + pull / 2 + side) / (1 + pull)).round(9) for side in (-half, half))
    return low.clip(0, 100), high.clip(0, 100)


def higher_p(share_pct: Any, n: Any, other_pct: Any, m: Any) -> Any:
    """The one-sided p-value that a share of `n` items is higher than another of `m` other items."""
    pooled = (share_pct * n + other_pct * m) / (n + m)
    variance = np.fmax(pooled * (100 - pooled), 1e-9) * (1 / n + 1 / m)
    return scipy.special.ndtr((other_pct - share_pct) / np.sqrt(variance))


def beats_chance(share: float, chance: float, n: float) -> bool | None:
    """Whether a share of `n` items lies above a guesser's by more than luck explains (one-sided, 5%).

    A smaller lead is no lead if the items rule out being even halfway from chance to perfect, and else None.
    """
    lead, luck = share - chance, Z_ONE_SIDED * np.sqrt(chance * (1 - chance) / n)
    if lead >= luck:
        return True
    return False if lead <= 1e-12 or lead + luck < (1 - chance) / 2 else None


def difference_bound(ups: ArrayLike, downs: ArrayLike, n: ArrayLike, z: float = Z_ONE_SIDED) -> Floats:
    """The upper bound on (ups - downs) / n, where each of n paired items goes up, down or neither.

    It is Tango's score bound, which stays wide when few items move: z² / (n + z²) when none does.
    """
    up, down = np.broadcast_arrays(np.divide(ups, n), np.divide(downs, n))
    low, high = up - down, np.ones_like(up)
    for _ in range(36):
        middle = (low + high) / 2
        slope = (2 - up + down) * middle - up - down
        fitted_down = (np.sqrt((slope**2 + 8 * down * middle * (1 - middle)).clip(min=0)) - slope) / 4
        within = (middle - up + down) ** 2 * n <= z**2 * (2 * fitted_down + middle * (1 - middle))
        low, high = np.where(within, middle, low), np.where(within, high, middle)
    return high.round(9)


def smallest_drop_pct(n: int, churn: float, alpha: float, beyond_pct: float = 0) -> float:
    """The smallest drop over n items that `fall_p` finds 4 times in 5, with two replies a run (approximate).

    `churn` is the mean squared change of an item when nothing has changed. The drop seen must also exceed
    `beyond_pct`. The result is infinite if even getting every item wrong would not do.
    """
    drops = np.arange(1, 1001) / 1000
    needed = np.maximum(-z_of(alpha) * np.sqrt((churn + drops / 3) / n), beyond_pct / 100)
    found = drops >= needed + Z_POWER * np.sqrt((churn + drops * (1 - drops)) / n)
    return 100 * float(drops[found][0]) if found.any() and (1 / 6) ** n < alpha else np.inf


def cases_for_stable(noise: float, n_conditions: int, margin_pct: float) -> float:
    """The cases with which a flawless subject passes every change about 4 times in 5 (approximate).

    The first term is what the bound needs when nothing flips, and the second what the noise adds.
    """
    margin, z_power = margin_pct / 100, z_of(1 - 0.2 / max(1, n_conditions))
    return float(Z_ONE_SIDED**2 / margin + noise * ((Z_ONE_SIDED + z_power) / margin) ** 2)


def mean_cost(shares: Floats, stakes: Floats, weights: Floats) -> tuple[float, float, float]:
    """The mean cost of an item with its 95% interval, where each loses a share of its stake.

    Items of one stake get Wilson's interval, and the arms add in quadrature. So a rare, dear mistake widens
    the interval even where it was never seen.
    """
    mean, arms = 0.0, np.zeros(2)
    for stake in np.unique(stakes):
        own = weights[at := stakes == stake]
        share, size = np.average(shares[at], weights=own), stake * own.sum() / weights.sum()
        mean += size * share
        arms += (size * (np.array(share_interval(share, effective_n(own))) / 100 - share)) ** 2
    return mean, max(0.0, mean - arms[0] ** 0.5), mean + arms[1] ** 0.5


def corrected_share(share: float, n: int, errors: Floats) -> tuple[float, float, float]:
    """A judge's share of `n` items plus its mean error on a sample, in percent, with a 95% interval.

    Each error is the true mark less the judge's. The arms of the two intervals add in quadrature.
    """
    if not len(errors):
        return np.nan, np.nan, np.nan
    ups, downs, mean = errors.clip(min=0).sum(), -errors.clip(max=0).sum(), errors.mean()
    sample = difference_bound([downs, ups], [ups, downs], len(errors), Z_TWO_SIDED) + np.array([mean, -mean])
    down, up = np.hypot(sample, np.array(share_interval(share, n)) / 100 - share)
    centre, low, high = (100 * (share + mean + np.array([0, -down, up]))).clip(0, 100)
    return centre, low, high


def kappa(first: ArrayLike, second: ArrayLike, weights: ArrayLike | None = None) -> float:
    """Cohen's, unweighted: the agreement beyond chance, as a share of the most that there could be."""
    labels, codes = np.unique(np.concatenate([first, second]), return_inverse=True)
    (a, b), weights = (
        codes.reshape(2, -1),
        np.ones(len(codes) // 2) if weights is None else np.asarray(weights),
    )
    if len(labels) < 2:
        return np.nan
    chance = np.bincount(a, weights, len(labels)) @ np.bincount(b, weights, len(labels)) / weights.sum() ** 2
    return float((np.average(a == b, weights=weights) - chance) / (1 - chance))
