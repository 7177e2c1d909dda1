import math

import numpy as np
import pytest

from swaybench.core.errors import InputError
from swaybench.stats.paired import paired_test
from swaybench.stats.power import smallest_effect_pct


@pytest.mark.parametrize("n_items, repeats", [(15, 8), (80, 1), (40, 3), (5, 4)])
def test_the_stated_shift_is_detected_four_times_in_five(n_items, repeats):
    high = 0.5 + smallest_effect_pct(n_items, repeats) / 200
    shares = np.array([[[high, 1 - high]], [[1 - high, high]]])
    draws = np.random.default_rng(0).multinomial(repeats, shares, (600, 2, n_items))
    assert np.mean([paired_test(*draw).p_value <= 0.05 for draw in draws]) == pytest.approx(0.8, abs=0.06)


def test_a_design_can_be_too_small_for_any_shift():
    assert smallest_effect_pct(5, 1) == math.inf and paired_test([[1, 0]] * 5, [[0, 1]] * 5).p_value > 0.05
    assert smallest_effect_pct(6, 1) <= 100 and paired_test([[1, 0]] * 6, [[0, 1]] * 6).p_value <= 0.05
    with pytest.raises(InputError):
        smallest_effect_pct(0, 8)
