"""The correction for making many tests."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's adjusted p-values: the chance that any true null is at or under alpha is at most alpha.

    NaN is a test not made. It stays NaN, and the others are not corrected for it.
    """
    given = np.asarray(p_values, dtype=float)
    made = np.argsort(given, kind="stable")[: np.count_nonzero(~np.isnan(given))]
    adjusted = np.full(len(given), np.nan)
    adjusted[made] = np.maximum.accumulate(given[made] * np.arange(len(made), 0, -1))
    return adjusted.clip(max=1)
