"""Which cases may be decided alone: a threshold on a score, certified by the exact binomial test."""

from decimal import ROUND_FLOOR, Decimal

import numpy as np
import scipy
from numpy.typing import ArrayLike

from swaybench.stats.paired import Floats

_SIZES = np.unique(np.concatenate([np.arange(1, 2000), 1.02 ** np.arange(380, 700)]).astype(int))


def thresholds(scores: Floats) -> Floats:
    """The deciles, lowest first, each in the fewest digits that part the scores in the same place."""
    scores = np.sort(scores[np.isfinite(scores)])
    deciles = np.unique(scores[len(scores) * np.arange(10) // 10]) if len(scores) else scores
    found = []
    for decile in map(float, deciles):
        under = max(scores[scores < decile][-1:], default=decile - 0.01)
        cuts = (float(Decimal(repr(decile)).quantize(Decimal(10) ** -n, ROUND_FLOOR)) for n in range(2, 13))
        found.append(next((cut for cut in cuts if cut > under), decile) if abs(decile) < 1e12 else decile)
    return np.array(found)


def lower_bound(n: ArrayLike, errors: ArrayLike, alpha: float) -> Floats:
    """Clopper and Pearson's, on the share right. It reaches a target just where the binomial test passes."""
    right = np.subtract(n, errors)
    return np.where(right > 0, scipy.special.betaincinv(np.maximum(right, 1), np.add(errors, 1), alpha), 0)


def cases_needed(n: int, errors: int, target: float, alpha: float) -> float:
    """The accepted cases that would certify, if errors went on at the rate seen; NaN if none would."""
    enough = (scipy.special.bdtr(np.ceil(_SIZES * errors / max(1, n)), _SIZES, 1 - target) <= alpha) & (
        n < _SIZES
    )
    return float(_SIZES[enough][0]) if enough.any() and errors < (1 - target) * n else np.nan
