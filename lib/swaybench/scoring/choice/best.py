"""The comparison with the best (Hsu): which models can be told from the one with the lowest loss?"""

from math import ceil, log2

import numpy as np
import pandas as pd
from scipy import stats

from swaybench.scoring.thresholds import THRESHOLDS

MIN_ITEMS = 10
POWER = 0.8
_TIE = 1e-6
_MAX_MORE = 1_000_000


def compare_with_best(losses: np.ndarray) -> pd.DataFrame:
    """A row for each row of `losses` (models x items): its `standing` and its distance behind the leader.

    Each interval is a paired t interval, one-sided at alpha / max(k - 1, 2), so that the best model is called
    `behind` with a chance of at most alpha whichever one leads. Two guards keep a handful of items from
    deciding. The standard error is taken about zero, so equal differences do not claim certainty. And enough
    items must differ that all favouring the leader would be significant in a sign test.

    `more_items` would tell a tied model from the leader with 80% power, if the difference seen is the true one.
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
    mean, squares = differences.mean(axis=1).round(9).clip(min=0), (differences**2).mean(axis=1)
    alpha = THRESHOLDS["alpha"] / max(k - 1, 2)
    critical, fewest = stats.t.isf(alpha, n - 1), ceil(-log2(alpha))
    half = critical * np.sqrt(np.maximum(squares, differences.var(axis=1, ddof=1)) / n)
    discordant = np.count_nonzero(differences, axis=1)
    low = np.where(discordant >= fewest, mean - half, np.minimum(mean - half, 0))
    behind, others = low > 0, np.arange(k) != leader

    with np.errstate(divide="ignore", invalid="ignore"):
        needed = (critical + stats.norm.ppf(POWER)) ** 2 * squares / mean**2
        more = np.ceil(np.maximum(needed, n * fewest / discordant) - n).clip(min=1)
    standing = np.where(behind, "behind", np.where(behind[others].all(), "ahead", "tied"))
    return table.assign(
        behind_pct=mean,
        behind_low_pct=np.where(others, low, np.nan).round(9),
        behind_high_pct=np.where(others, mean + half, np.nan).round(9),
        more_items=np.where(~behind & (more <= _MAX_MORE), more, np.nan),
        standing=standing,
    )
