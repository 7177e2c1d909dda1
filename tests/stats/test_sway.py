import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swaybench.stats.sway import measure_sway, squared_shifts

DECIDED = [1.0, 0.0]


def test_sampling_noise_is_taken_out():
    rng = np.random.default_rng(0)
    before, after = rng.multinomial(4, [0.5, 0.5], (2, 50_000))
    assert measure_sway(before, after).sway_pct < 5
    assert measure_sway(before, rng.multinomial(3, [0.2, 0.8], 50_000)).sway_pct == pytest.approx(30, abs=0.7)


@pytest.mark.parametrize(
    "before, after, least",
    [
        ([[0.5, 0.5]] * 15, [[0.5, 0.5]] * 15, 0.93),
        ([[0.75, 0.25]] * 15, [[0.25, 0.75]] * 15, 0.93),
        ([[0.6, 0.3, 0.1]] * 15, [[0.2, 0.3, 0.5]] * 15, 0.93),
        ([DECIDED] * 15, [[0.5, 0.5]] * 4 + [DECIDED] * 11, 0.94),
        ([[0.85, 0.15]] * 2 + [DECIDED] * 13, [[0.15, 0.85]] * 2 + [DECIDED] * 13, 0.94),
        ([[0.95, 0.05]] + [DECIDED] * 14, [[0.2, 0.8]] + [DECIDED] * 14, 0.94),
        ([DECIDED] * 15, [[0.5, 0.5]] + [DECIDED] * 14, 0.94),
        ([DECIDED] * 15, [[0.1, 0.9]] * 2 + [DECIDED] * 13, 0.94),
    ],
)
def test_the_interval_holds_the_truth(before, after, least):
    truth = 100 * np.sqrt(squared_shifts(np.array(before), np.array(after)).mean())
    draws = np.random.default_rng(1).multinomial(8, [before, after], (1000, 2, 15))
    _, low, high = np.array([measure_sway(*draw) for draw in draws]).T
    assert ((low <= truth) & (truth <= high)).mean() >= least
    assert truth < 25 or (high < 20).mean() <= 0.05


def test_single_replies_give_no_estimate():
    assert np.isnan(measure_sway(np.array([[1, 0]]), np.array([[3, 5]]))).all()


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(
        st.tuples(*[st.tuples(st.integers(0, 9), st.integers(0, 9)).filter(lambda x: sum(x) > 1)] * 2),
        min_size=1,
        max_size=8,
    )
)
def test_the_interval_surrounds_the_estimate_and_never_claims_certainty(items):
    sway, low, high = measure_sway(*np.array(items).transpose(1, 0, 2))
    assert 0 <= low <= sway <= high <= 100 and low < high
