"""The comparison with the best (Hsu): which models can be told from the one with the lowest loss?"""

import numpy as np
import pandas as pd
import scipy

from swaybench.stats.accuracy import Z_POWER
from swaybench.stats.thresholds import THRESHOLDS

MIN_ITEMS = 10
_TIE = 1e-6
_MAX_MORE = 1_000_000
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(64)


def _correlations(losses: np.ndarray) -> np.ndarray:
    """By model: the mean correlation among its differences from the other models, from 0 to 0.5.

    It is 0.5 when all vary alike, and nearer 0 for a model that varies less than the others.
    """
    covariance, others = np.cov(losses), len(losses) - 1
    own = np.diag(covariance)
    variances = own[:, None] + own - 2 * covariance
    scale = np.where(variances > _TIE, variances, np.inf) ** -0.5
    contrast = np.diag(scale.sum(axis=1)) - scale  # each row adds up one model's standardised differences
    total = ((contrast @ covariance) * contrast).sum(axis=1)
    return ((total - others) / max(1, others * (others - 1))).clip(0, 0.5)


def _levels(losses: np.ndarray) -> np.ndarray:
    """By model: the one-sided level at which its comparisons together err with a chance of alpha (Dunnett).

    It is at most alpha / 2, because either of two equal models could be named the winner.
    """
    rho, alpha = _correlations(losses)[:, None], THRESHOLDS["alpha"]
    low, high = np.zeros_like(rho), np.full_like(rho, 8.0)
    for _ in range(36):
        middle = (low + high) / 2
        below = scipy.special.ndtr((middle + np.sqrt(rho) * _NODES) / np.sqrt(1 - rho)) ** (len(losses) - 1)
        enough = np.average(below, axis=1, weights=_WEIGHTS, keepdims=True) >= 1 - alpha
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return np.minimum(scipy.special.ndtr(-high.ravel()), alpha / 2)


def compare_with_best(losses: np.ndarray) -> pd.DataFrame:
    """A row for each row of `losses` (models x items): its `standing` and its distance behind the leader.

    Each interval is a paired t interval, with Dunnett's critical value, so that the best model is called
    `behind` with a chance of about alpha at most. Two guards keep a handful of items from deciding. The
    variance is at least what one item with no difference would give, so equal differences do not claim
    certainty. And enough items must differ for a sign test to be able to reach significance.

    `more_items` would tell a tied model from the leader with 80% power, if the difference seen is real.
    """
    k, n = losses.shape
    table = pd.DataFrame(np.nan, range(k), ["behind_pct", "behind_low_pct", "behind_high_pct", "more_items"])
    if k < 2:
        return table.assign(standing="only_one_left")
    if n < MIN_ITEMS:
        return table.assign(standing="not_compared", more_items=MIN_ITEMS - n)
    leader = losses.mean(axis=1).round(9).argmin()
    differences = losses - losses[leader]
    differences[np.abs(differences) < _TIE] = 0
    mean = differences.mean(axis=1).round(9).clip(min=0)
    variance = np.maximum(differences.var(axis=1, ddof=1), mean**2 / n)
    levels = _levels(losses)
    critical, fewest = -scipy.special.stdtrit(n - 1, levels), np.ceil(-np.log2(levels))
    half = critical * np.sqrt(variance / n)
    discordant = np.count_nonzero(differences, axis=1)
    low = np.where(discordant >= fewest, mean - half, np.minimum(mean - half, 0))
    behind, others = low > 0, np.arange(k) != leader

    with np.errstate(divide="ignore", invalid="ignore"):
        needed = (critical + Z_POWER) ** 2 * variance / mean**2
        more = np.ceil(np.maximum(needed, n * fewest / discordant) - n).clip(min=1)
    standing = np.where(behind, "behind", np.where(behind[others].all(), "ahead", "tied"))
    return table.assign(
        behind_pct=mean,
        behind_low_pct=np.where(others, low, np.nan).round(9),
        behind_high_pct=np.where(others, mean + half, np.nan).round(9),
        more_items=np.where(~behind & (more <= _MAX_MORE), more, np.nan),
        standing=standing,
    )
