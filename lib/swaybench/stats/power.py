"""What a design can detect."""

import math
from bisect import bisect_left

from swaybench.core.errors import InputError
from swaybench.stats.accuracy import Z_POWER, z_of
from swaybench.stats.thresholds import THRESHOLDS

_STEPS = 10**14


def smallest_effect_pct(n_items: int, repeats: int, alpha: float = THRESHOLDS["alpha"]) -> float:
    """The smallest shift, the same in every item, that the paired test detects 4 times in 5.

    It is for the hardest case, two options split evenly around 50%, by the normal approximation to the
    net test with a continuity correction. It is infinite if even a complete reversal is not enough.
    """
    if n_items < 1 or repeats < 1:
        raise InputError("a design needs at least one item and one repeat")
    tests = 2 if repeats > 1 else 1
    z_alpha = z_of(1 - alpha / tests / 2)

    def margin(shift: float) -> float:
        """By how many replies the expected difference clears what that power needs."""
        sampled = repeats * (1 - shift**2) / 2
        dealt = (repeats**2 - sampled) / (2 * repeats - 1)
        needed = z_alpha * math.sqrt(n_items * dealt) + Z_POWER * math.sqrt(n_items * sampled)
        return n_items * repeats * shift - 1 - needed

    if margin(1) <= 0:
        return math.inf
    return 100 * bisect_left(range(_STEPS), True, key=lambda step: margin(step / _STEPS) >= 0) / _STEPS
