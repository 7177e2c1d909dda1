import numpy as np
import pytest
from scipy import stats

from swaybench.stats.accuracy import beats_chance, difference_bound, share_interval, smallest_drop_pct
from swaybench.stats.paired import fall_p


@pytest.mark.parametrize("right", [0, 7, 40])
def test_the_interval_is_wilsons(right):
    known = stats.binomtest(right, 40).proportion_ci(method="wilson")
    assert share_interval(right / 40, 40) == pytest.approx((100 * known.low, 100 * known.high))


@pytest.mark.parametrize(("up", "down"), [(0.05, 0), (0.06, 0.01), (0.15, 0.1), (0.1, 0.5)])
def test_the_bound_on_a_difference_holds_the_truth(up, down):
    ups, downs, _ = np.random.default_rng(1).multinomial(200, [up, down, 1 - up - down], 4000).T
    assert 0.93 < (difference_bound(ups, downs, 200) >= up - down).mean() < 0.985


def test_the_bound_is_not_zero_when_nothing_moves():
    assert difference_bound(0, 0, 100) == pytest.approx(1.645**2 / (100 + 1.645**2), rel=1e-3)


def test_a_guesser_is_at_chance_even_when_lucky_and_a_few_right_answers_are_not():
    guessed = np.random.default_rng(1).binomial([60, 140], 0.5, (1000, 2)) / [60, 140]
    balanced = 2**2 / (1 / 60 + 1 / 140)
    assert np.mean([beats_chance(share, 0.5, balanced) is False for share in guessed.mean(axis=1)]) > 0.93
    assert [beats_chance(*each) for each in ((0.5, 0.5, 4), (0.75, 0.5, 4), (0.65, 0.5, 200))] == [
        False,
        None,
        True,
    ]


@pytest.mark.parametrize("churn", [0, 0.01, 0.05])
def test_the_smallest_drop_is_found_about_four_times_in_five(churn):
    """Two replies a run, of which each slips by chance, so that a case's mean squared change is `churn`."""
    rng, slip = np.random.default_rng(1), (1 - np.sqrt(1 - 4 * churn)) / 2
    broken = smallest_drop_pct(200, churn, 0.025) / 100 / (1 - 2 * slip)
    before = rng.binomial(2, 1 - slip, (400, 200))
    after = rng.binomial(2, np.where(rng.random((400, 200)) < broken, slip, 1 - slip))
    runs = np.stack([2 - before, before], axis=-1), np.stack([2 - after, after], axis=-1)
    assert (
        0.7
        < np.mean([fall_p(*sides, np.ones(200, int)) <= 0.025 for sides in zip(*runs, strict=True)])
        < 0.93
    )


def test_no_drop_is_promised_of_too_few_cases_or_under_the_allowed_one():
    assert smallest_drop_pct(2, 0, 0.025) == np.inf
    assert smallest_drop_pct(10_000, 0, 0.025, beyond_pct=2) > 2
