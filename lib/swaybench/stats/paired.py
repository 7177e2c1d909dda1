"""Two conditions on the same items: wordings, option orders, personas or months.

Each condition is an array of counts of valid replies, items x options. If the condition does not
matter, an item's replies could be dealt between the two at random. Items are dealt independently, so
a sum over items has for its distribution the convolution of theirs. The p-values are therefore
exact, need no seed, and can be small enough to survive a correction over thousands of tests.
"""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

Counts = NDArray[np.int64]
Floats = NDArray[np.float64]

SMALLEST_P = 1e-9  # far above the error that trimming tails and rounding leave
_NEGLIGIBLE = 1e-14
_MAX_DEALS = 20_000
# Squared shifts are scored in whole steps. 48 rounds nothing at 1, 2, 3, 4, 6, 8 or 12 replies a side,
# and rounding elsewhere costs no exactness: the observed score is rounded as every deal's is.
_STEPS = 48
_COST_STEPS = 200


class PairedTest(NamedTuple):
    """`p_value` is the smaller of the two tests' p-values, doubled; NaN when no item is paired.

    With one reply a side every deal has the same squared shifts. That test is then not made
    (`p_squared` is NaN) and nothing is doubled: with two options this is McNemar's exact test.
    """

    n_items: int
    p_value: float
    p_net: float
    p_squared: float


def paired_test(before: ArrayLike, after: ArrayLike) -> PairedTest:
    """Do the answers differ, in one direction overall (net) or item by item in any (squared)?"""
    first, second = paired_items(before, after)
    if not len(first):
        return PairedTest(0, np.nan, np.nan, np.nan)
    varied = np.count_nonzero(first + second, axis=1) > 1
    net = _net_p(first[varied], second[varied])
    squared = _squared_p(first[varied], second[varied])
    both = net if np.isnan(squared) else min(1.0, 2 * min(net, squared))
    return PairedTest(len(first), both, net, squared)


def fall_p(before: Counts, after: Counts, weights: Counts) -> float:
    """The chance that random deals leave the second side with so few right replies. It is one-sided.

    Each side is items x (wrong, right), and an item counts its whole-number weight. With one reply a side,
    whole items are swapped, which is the sign test.
    """
    pooled = before + after
    varied = pooled.all(axis=1)
    if not varied.any():
        return 1.0
    kinds = np.column_stack([pooled[:, ::-1], after.sum(axis=1), weights])[varied]
    laws = []
    for (right, wrong, n, weight), times in sorted(Counter(map(tuple, kinds.tolist())).items()):
        each = _repeated(_count_law(right, wrong, n), times)
        laws.append(_law(weight * each.values, each.pmf))
    law = _sum(laws)
    return law.chance(law.values <= (weights * after[:, 1])[varied].sum())


def rise_p(before: Floats, after: Floats) -> float:
    """`fall_p` for costs: the chance that random deals leave the second side so dear.

    Each side is items x replies, with NaN for a reply that an item lacks.
    """
    both = np.hstack([before, after])
    varied = np.nanmax(both, axis=1) > np.nanmin(both, axis=1)
    if not varied.any():
        return 1.0
    both = both[varied] - np.nanmin(both[varied], axis=1, keepdims=True)
    steps = np.nan_to_num(np.rint(_COST_STEPS * both / np.nanmax(both)), nan=-1).astype(np.int64)
    given = steps[:, before.shape[1] :]
    kinds = np.column_stack([(given >= 0).sum(axis=1), np.sort(steps, axis=1)])
    laws = []
    for (n, *costs), times in sorted(Counter(map(tuple, kinds.tolist())).items()):
        sums = np.array([sum(deal) for deal in combinations([each for each in costs if each >= 0], n)])
        laws.append(_repeated(_law(sums, np.full(len(sums), 1 / len(sums))), times))
    law = _sum(laws)
    return law.chance(law.values >= given.clip(min=0).sum())


def binomial_p(hits: int, n: int, chance: float = 0.5) -> float:
    """The chance of `hits` or more in `n`: at one half, a one-sided sign test."""
    return float(scipy.special.bdtrc(hits - 1, n, chance)) if hits else 1.0


def paired_items(before: ArrayLike, after: ArrayLike) -> tuple[Counts, Counts]:
    """The counts of the items that have a valid reply in both conditions."""
    first, second = np.asarray(before, dtype=np.int64), np.asarray(after, dtype=np.int64)
    if first.ndim != 2 or first.shape != second.shape or (first < 0).any() or (second < 0).any():
        raise ValueError("both conditions must be counts of the same items and options")
    paired = first.any(axis=1) & second.any(axis=1)
    return first[paired], second[paired]


def option_shares(counts: Counts | Floats) -> Floats:
    """Counts as shares along the last axis; NaN where there is no reply."""
    totals = counts.sum(axis=-1, keepdims=True)
    return counts / np.where(totals > 0, totals, np.nan)


def item_gaps(before: Counts | Floats, after: Counts | Floats) -> Floats:
    """The total variation distance, 0 to 1, on each item; NaN where a side has no valid reply."""
    return np.abs(option_shares(after) - option_shares(before)).sum(axis=-1) / 2


class _Law(NamedTuple):
    """The distribution of a whole number: `pmf[i]` is the chance of `start + i`."""

    start: int
    pmf: Floats

    @property
    def values(self) -> Counts:
        return self.start + np.arange(len(self.pmf))

    def chance(self, where: NDArray[np.bool_]) -> float:
        # Ten digits, so that a p-value which ties with a threshold does so on every machine.
        return float(f"{min(1.0, max(SMALLEST_P, self.pmf[where].sum())):.10g}")


def _net_p(first: Counts, second: Counts) -> float:
    """How far an option's count is from what random deals give, two-sided (an exact Mantel-Haenszel test).

    Two options mirror each other and make one test. More are each tested, with Bonferroni's correction.
    """
    pooled, dealt = first + second, first.sum(axis=1)
    totals = pooled.sum(axis=1)
    options = np.flatnonzero(pooled.any(axis=0))
    options = options[:1] if len(options) == 2 else options
    smallest = 1.0
    for option in options:
        used = pooled[:, option] > 0
        mine, total, n = pooled[used, option], totals[used], dealt[used]
        kinds = Counter(zip(mine.tolist(), (total - mine).tolist(), n.tolist(), strict=True))
        law = _sum(_repeated(_count_law(*kind), times) for kind, times in sorted(kinds.items()))
        expected = (mine * n / total).sum()
        distance = abs(first[:, option].sum() - expected)
        smallest = min(smallest, law.chance(np.abs(law.values - expected) >= distance - 1e-7))
    return min(1.0, smallest * max(1, len(options)))


def _squared_p(first: Counts, second: Counts) -> float:
    """The chance that random deals give as large a sum of squared shifts; NaN if all give the same."""
    order = np.argsort(-(first + second), axis=1, kind="stable")
    width = np.count_nonzero(first + second, axis=1).max(initial=0)
    sides = [np.take_along_axis(side, order[:, :width], axis=1).tolist() for side in (first, second)]
    observed, kinds = 0, Counter[tuple[tuple[int, ...], int]]()
    for item, times in Counter(zip(map(tuple, sides[0]), map(tuple, sides[1]), strict=True)).items():
        score, pooled, n = _item_score(*item)
        observed += score * times
        kinds[pooled, n] += times
    if all(len(_squared_law(*kind).pmf) == 1 for kind in kinds):
        return np.nan
    law = _sum(_repeated(_squared_law(*kind), times) for kind, times in sorted(kinds.items()))
    return law.chance(law.values >= observed)


@lru_cache(maxsize=65_536)
def _item_score(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, tuple[int, ...], int]:
    """One item's score, pooled counts and replies in the first condition. Options come commonest first.

    An item with too many deals to list has its rarest options merged. That depends on the pooled
    counts alone, so the test stays exact.
    """
    sides = np.array([first, second])
    sides = sides[:, sides.any(axis=0)]
    while sides.shape[1] > 2 and prod((sides.sum(axis=0)[1:] + 1).tolist()) > _MAX_DEALS:
        sides = np.column_stack([sides[:, :-2], sides[:, -2:].sum(axis=1)])
    pooled, n = sides.sum(axis=0), sum(first)
    return int(_scores(sides[:1], pooled, n)[0]), tuple(pooled.tolist()), n


def _scores(deals: Counts, pooled: Counts, n: int) -> Counts:
    """Each deal's squared shift, weighted by n m / (n + m) so that an item counts as its replies do."""
    total = float(pooled.sum())
    squares = ((deals * total - pooled * float(n)) ** 2).sum(axis=1)
    return np.rint(_STEPS * squares / (2 * total * n * (total - n))).astype(np.int64)


def _deals(pooled: Counts, n: int) -> tuple[Counts, Floats]:
    """Every way to draw n of the pooled replies, and its multivariate hypergeometric chance."""
    rest = np.indices(tuple(pooled[1:] + 1)).reshape(len(pooled) - 1, -1).T
    deals = np.column_stack([n - rest.sum(axis=1), rest])
    deals = deals[(deals[:, 0] >= 0) & (deals[:, 0] <= pooled[0])]
    log_ways = -(scipy.special.gammaln(deals + 1) + scipy.special.gammaln(pooled - deals + 1)).sum(axis=1)
    ways = np.exp(log_ways - log_ways.max())
    likely = ways > _NEGLIGIBLE
    return deals[likely], ways[likely] / ways.sum()


def _law(values: Counts, chances: Floats) -> _Law:
    return _Law(int(values.min()), np.bincount(values - values.min(), weights=chances).astype(float))


@lru_cache(maxsize=16_384)
def _count_law(mine: int, others: int, n: int) -> _Law:
    deals, chances = _deals(np.array([others, mine]), n)
    return _law(deals[:, 1], chances)


@lru_cache(maxsize=16_384)
def _squared_law(pooled: tuple[int, ...], n: int) -> _Law:
    deals, chances = _deals(np.array(pooled), n)
    return _law(_scores(deals, np.array(pooled), n), chances)


def _add(one: _Law, other: _Law) -> _Law:
    if len(one.pmf) * len(other.pmf) < 1_000_000:
        return _Law(one.start + other.start, np.convolve(one.pmf, other.pmf))
    length = len(one.pmf) + len(other.pmf) - 1
    padded = scipy.fft.next_fast_len(length, real=True)
    pmf = scipy.fft.irfft(scipy.fft.rfft(one.pmf, padded) * scipy.fft.rfft(other.pmf, padded), padded)[
        :length
    ]
    kept = np.flatnonzero(pmf > _NEGLIGIBLE * pmf.max())
    return _Law(one.start + other.start + int(kept[0]), pmf[kept[0] : kept[-1] + 1].clip(min=0))


def _repeated(law: _Law, times: int) -> _Law:
    """The sum of `times` independent copies, by doubling."""
    if times == 1:
        return law
    doubled = _repeated(_add(law, law), times // 2)
    return _add(doubled, law) if times % 2 else doubled


def _sum(laws: Iterable[_Law]) -> _Law:
    """Added in halves, so that the long convolutions are few."""
    parts = list(laws)
    if len(parts) == 1:
        return parts[0]
    return _add(_sum(parts[: len(parts) // 2]), _sum(parts[len(parts) // 2 :]))
