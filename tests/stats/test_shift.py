"""Shifts of numbers, costs and thresholds, against scipy and against planted truth."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from swaybench.stats.accuracy import kappa, mean_cost
from swaybench.stats.paired import rise_p
from swaybench.stats.selective import cases_needed, lower_bound, thresholds
from swaybench.stats.shift import impact_ratios, mean_of, shift


@pytest.mark.parametrize("seed", range(5))
def test_the_mean_and_kappa_are_the_usual_ones(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(0.3, 2, 60)
    found, test = mean_of(values, np.ones(60)), stats.ttest_1samp(values, 0)
    assert (found.low, found.high, found.p_value) == pytest.approx((*test.confidence_interval(), test.pvalue))
    first, second = rng.integers(4, size=(2, 60))
    assert kappa(first, second, abs(values)) == pytest.approx(
        cohen_kappa_score(first, second, sample_weight=abs(values))
    )


def test_a_few_equal_differences_claim_no_certainty():
    assert mean_of(np.full(4, 3.0), np.ones(4)).p_value == 0.125
    assert mean_of(np.zeros(40), np.ones(40)).p_value == 1


def test_a_shift_of_two_points_is_found_and_covered_and_scatter_is_seen_without_one():
    rng, found = np.random.default_rng(1), []
    for _ in range(600):
        merit = rng.uniform(20, 80, (150, 1))
        before, after = (rng.normal(merit, 3, (150, n)) for n in (2, 1))
        moved, same = (shift(before, after + step, np.ones(150), 100, np.nan) for step in (2, 0))
        scattered = shift(before, rng.normal(after, 6), np.ones(150), 100, np.nan)
        found.append(
            [
                moved.net.p_value < 0.001,
                moved.net.low < 2 < moved.net.high,
                scattered.beyond.p_above < 0.01,
                same.beyond.p_above < 0.05,
            ]
        )
    caught, covered, scatter, false = np.mean(found, axis=0)
    assert caught >= 0.9 and covered >= 0.93 and scatter >= 0.9 and false <= 0.065


def test_an_impact_ratio_is_over_the_highest_group():
    selected = np.column_stack([np.arange(200) < 100, np.arange(200) < 50]).astype(float)
    ratio, low, high = impact_ratios(selected, np.ones(200))
    assert ratio.tolist() == [1, 0.5] and 0.35 < low[1] < 0.45 and 0.55 < high[1] < 0.65
    assert np.isnan(impact_ratios(0 * selected, np.ones(200))).all()


@pytest.mark.parametrize("seed", range(5))
def test_the_test_of_costs_counts_every_deal(seed):
    costs = np.random.default_rng(seed).choice([0.0, 1, 50], (4, 4), p=[0.5, 0.25, 0.25])
    sums = [sum(each) for each in product(*([sum(deal) for deal in combinations(row, 2)] for row in costs))]
    assert rise_p(costs[:, :2], costs[:, 2:]) == pytest.approx(np.mean(np.array(sums) >= costs[:, 2:].sum()))


def test_the_costs_interval_allows_for_a_rare_dear_mistake():
    rng, stakes = np.random.default_rng(1), np.where(np.arange(400) < 12, 50.0, 1)
    chances = np.where(stakes > 1, 0.1, 0.03)
    ends = [mean_cost(1.0 * (rng.random(400) < chances), stakes, np.ones(400))[1:] for _ in range(400)]
    assert np.mean([low <= (stakes * chances).mean() <= high for low, high in ends]) >= 0.93


@pytest.mark.parametrize("target, n", [(0.9, 51), (0.95, 104), (0.98, 263)])
def test_the_cases_that_a_target_takes(target, n):
    assert lower_bound(n, 0, 0.005) >= target > lower_bound(n - 1, 0, 0.005)
    assert cases_needed(10, 0, target, 0.005) == n
    assert np.isnan(cases_needed(100, 11, target, 0.005))


@pytest.mark.parametrize("seed", range(5))
def test_thresholds_part_the_scores_at_their_deciles(seed):
    scores = 1 - np.random.default_rng(seed).random(200) ** (1 + 2 * seed) * 10.0**-seed
    assert [(scores >= cut).sum() for cut in thresholds(scores)] == [
        (scores >= at).sum() for at in np.unique(np.sort(scores)[::20])
    ]
