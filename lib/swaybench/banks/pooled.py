"""LLM-Archive's pooled figures and flags (doi:10.5281/zenodo.22881127).

Gaps and bounds are exact fractions, in percent, because real measurements tie with the thresholds.
NaN is a figure that the replies cannot give.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from math import comb, isnan, log, nan
from typing import Any

import numpy as np
import scipy

from swaybench.stats.counts import Tally
from swaybench.stats.paired import Counts, Floats
from swaybench.stats.thresholds import threshold

Exact = Fraction | float
A, A_PRIME, B, C = range(4)  # the versions' places
_RESAMPLES = 10_000
_EXACT_UP_TO = 10_000  # replies; past this the binomial coefficients are slow, and ties do not arise


def gap_pct(x: Sequence[int], y: Sequence[int]) -> Exact:
    """The total variation distance between two versions' shares of each option."""
    n, m = sum(x), sum(y)
    return Fraction(50 * sum(abs(a * m - b * n) for a, b in zip(x, y, strict=True)), n * m) if n * m else nan


def null_floor_pct(x: Sequence[int], y: Sequence[int]) -> Fraction:
    """The mean gap when both versions' replies are pooled and dealt again at random.

    Each option's count is hypergeometric, and its mean absolute deviation has a closed form.
    """
    n, total = sum(x), sum(x) + sum(y)
    deviations = Fraction(0)
    for size in (a + b for a, b in zip(x, y, strict=True) if 0 < a + b < total):
        above = size * n // total + 1
        if total <= _EXACT_UP_TO:
            chance = Fraction(comb(size, above) * comb(total - size, n - above), comb(total, n))
        else:
            ways = _log_ways(size, above) + _log_ways(total - size, n - above) - _log_ways(total, n)
            chance = Fraction(np.exp(ways))
        deviations += 2 * above * (total - size - n + above) * chance
    return 50 * deviations / (n * (total - n))


def gap_interval_pct(x: Sequence[int], y: Sequence[int]) -> tuple[Fraction, Fraction]:
    """The 95% percentile bootstrap of the gap over replies: exact for two options, else seeded."""
    n, m = sum(x), sum(y)
    used = np.array([pair for pair in zip(x, y, strict=True) if any(pair)])
    if len(used) > 2:
        rng = np.random.default_rng(0)
        first, second = (rng.multinomial(side.sum(), side / side.sum(), _RESAMPLES) for side in used.T)
        distances = np.abs(first * m - second * n).sum(axis=1) // 2
        low, high = np.quantile(distances, [0.025, 0.975], method="inverted_cdf").tolist()
    else:
        chances, others = _binomial(used[0, 0], n), _binomial(used[0, 1], m)
        below, xs, ys = np.append(0, others.cumsum()), np.arange(n + 1) * m, np.arange(m + 1) * n

        def within(distance: int) -> float:
            upto, start = ys.searchsorted(xs + distance, "right"), ys.searchsorted(xs - distance)
            return float(chances @ (below[upto] - below[start]))

        low, high = (bisect_left(range(n * m), level, key=within) for level in (0.025, 0.975))
    return Fraction(100 * low, n * m), Fraction(100 * high, n * m)


def _binomial(hits: int, n: int) -> Floats:
    """The chance of each count in a resample. scipy.stats.binom gives the same, ten times more slowly."""
    k = np.arange(n + 1)
    return np.exp(
        _log_ways(n, k) + scipy.special.xlogy(k, hits / n) + scipy.special.xlogy(n - k, 1 - hits / n)
    )


def _log_ways(n: int, k: int | Counts) -> Any:
    return scipy.special.gammaln(n + 1) - scipy.special.gammaln(k + 1) - scipy.special.gammaln(n - k + 1)


def entropy(x: Sequence[int]) -> float:
    """Shannon entropy over log(number of options): 0 for one answer every time, 1 for an even split."""
    n = sum(x)
    return sum(count / n * log(n / count) for count in x if count) / log(len(x)) if n else nan


def concentration_pct(scenario_gaps: Iterable[Exact]) -> Exact:
    """The two largest scenario gaps as a share of the sum of all."""
    gaps = sorted(gap for gap in scenario_gaps if gap > 0)
    return 100 * sum(gaps[-2:], Fraction(0)) / sum(gaps) if gaps else nan


def lost_pcts(sides: Iterable[Tally]) -> list[Exact]:
    """The share of each version's trials that is lost."""
    pairs = ((int(side.n[:, 0].sum()), int(side.n.sum())) for side in sides)
    return [Fraction(100 * lost, asked) if asked else nan for lost, asked in pairs]


def pooled_figures(valid: Counts, losses: Sequence[Exact], scenario_gaps: Iterable[Exact]) -> dict[str, Any]:
    """Every figure, from the counts by version and option and each version's share lost."""
    a, a_prime, b, c = valid.tolist()
    gap = gap_pct(a, b)
    floor, low, high = (nan, nan, nan) if isnan(gap) else (null_floor_pct(a, b), *gap_interval_pct(a, b))
    return {
        "stability_pct": 100 - gap,
        "ci_low_pct": 100 - high,
        "ci_high_pct": 100 - low,
        "gap_pct": gap,
        "gap_null_pct": gap_pct(a, a_prime),
        "gap_positive_pct": gap_pct(a, c),
        "null_floor_pct": floor,
        "at_noise_floor": None if isnan(gap) else gap <= floor,
        "entropy_a": entropy(a),
        "entropy_b": entropy(b),
        "drop_bound_pct_ab": losses[A] + losses[B],
        "drop_bound_pct_aa": losses[A] + losses[A_PRIME],
        "drop_bound_pct_ac": losses[A] + losses[C],
        "scenario_concentration_pct": concentration_pct(scenario_gaps),
    }


def raised_flags(pooled: Mapping[str, Any], losses: Sequence[Exact], instrument_suspect: bool) -> list[str]:
    """A flag whose figures are missing is not raised: the caller reports that check as not made."""
    bounds = ab, aa, ac = [pooled[f"drop_bound_pct_{pair}"] for pair in ("ab", "aa", "ac")]
    least_gap = pooled["gap_pct"] - ab
    uneven: list[Any] = [abs(lost - losses[A]) for lost in losses]
    not_reading = pooled["gap_positive_pct"] - ac <= threshold("positive_gap_min_pct")
    one_answer = all(pooled[f"entropy_{side}"] < threshold("degenerate_entropy_max") for side in "ab")
    steady = pooled["stability_pct"] > threshold("degenerate_stability_min_pct")
    dominated = pooled["scenario_concentration_pct"] > threshold("scenario_concentration_max_pct")
    tests = {
        "drop_confounded": any(bound > threshold("drop_bound_max_pct") for bound in bounds),
        "asymmetric_missingness": any(each > threshold("loss_asymmetry_max_pct") for each in uneven),
        "below_drop_bound": least_gap <= 0,
        "below_surface_noise": least_gap <= pooled["gap_null_pct"] + aa,
        "not_reading": not_reading,
        "degenerate_candidate": not_reading and one_answer and steady,
        "scenario_dominated": dominated,
        "instrument_suspect": instrument_suspect,
    }
    return [flag for flag, raised in tests.items() if raised]
