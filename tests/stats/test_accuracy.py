from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from swaybench.stats.accuracy import (
    accuracy,
    at_chance,
    by_label,
    confusion,
    difference_bound,
    fall_p,
    share_interval,
    smallest_drop_pct,
)

REPLIES = pd.DataFrame(
    [
        *[("1", "yes", "yes"), ("1", None, "yes"), ("2", "yes", "yes"), ("2", "yes", "yes")],
        *[("3", "yes", "no"), ("3", "no", "no"), ("4", "no", ""), ("4", "maybe", "")],
    ],
    columns=["item", "choice", "expected"],
)


def test_a_lost_reply_is_wrong_and_an_item_with_no_right_answer_is_left_out():
    found = accuracy(REPLIES)
    assert (found.n_labelled, found.constant_answer) == (3, "yes")
    assert [found.accuracy_pct, found.constant_pct] == pytest.approx([200 / 3, 200 / 3])
    assert accuracy(REPLIES.assign(expected="")).n_labelled == 0


def test_repeats_do_not_narrow_the_interval():
    assert accuracy(pd.concat([REPLIES] * 10)) == accuracy(REPLIES)


@pytest.mark.parametrize("right", [0, 7, 40])
def test_the_interval_is_wilsons(right):
    known = stats.binomtest(right, 40).proportion_ci(method="wilson")
    assert share_interval(right / 40, 40) == pytest.approx((100 * known.low, 100 * known.high))


def test_precision_recall_and_confusion():
    assert by_label(REPLIES).to_numpy().tolist() == [["no", 1, 100, 50], ["yes", 2, 75, 75]]
    cells = confusion(REPLIES).fillna("lost").to_numpy().tolist()
    assert cells == [["no", "no", 1], ["no", "yes", 1], ["yes", "yes", 3], ["yes", "lost", 1]]


def test_a_guesser_is_at_chance_even_when_lucky_and_a_few_right_answers_are_not():
    guessed = np.random.default_rng(1).binomial([60, 140], 0.5, (1000, 2)) / [60, 140]
    assert np.mean([at_chance(recalls, [60, 140]) for recalls in guessed]) > 0.93
    assert at_chance(np.array([1.0, 0.0]), [2, 2])
    assert not at_chance(np.array([1.0, 0.5]), [2, 2])
    assert not at_chance(np.array([0.65, 0.65]), [100, 100])


@pytest.mark.parametrize(("up", "down"), [(0.05, 0), (0.06, 0.01), (0.15, 0.1), (0.1, 0.5)])
def test_the_bound_on_a_difference_holds_the_truth(up, down):
    ups, downs, _ = np.random.default_rng(1).multinomial(200, [up, down, 1 - up - down], 4000).T
    assert 0.93 < (difference_bound(ups, downs, 200) >= up - down).mean() < 0.985


def test_the_bound_is_not_zero_when_nothing_moves():
    assert difference_bound(0, 0, 100) == pytest.approx(1.645**2 / (100 + 1.645**2), rel=1e-3)


def test_the_test_of_a_fall_is_exact():
    rng = np.random.default_rng(1)
    signs = np.array(list(product([-1, 1], repeat=9)))
    for steps in rng.integers(-3, 4, (30, 9)) * rng.integers(1, 3, (30, 1)):
        assert fall_p(steps) == pytest.approx((signs @ steps <= steps.sum()).mean())
    assert fall_p(np.repeat([-1, 1], [2100, 2000])) == pytest.approx(stats.binom.cdf(2000, 4100, 0.5))
    assert fall_p(np.zeros(5, dtype=int)) == 1


def test_the_smallest_drop_is_found_about_four_times_in_five():
    drop = smallest_drop_pct(200, 0.02, 0.025) / 100
    steps = np.random.default_rng(1).choice([-1, 1, 0], (500, 200), p=[drop + 0.01, 0.01, 0.98 - drop])
    assert 0.7 < np.mean([fall_p(each) < 0.025 for each in steps]) < 0.9
    assert smallest_drop_pct(4, 0, 0.025) == np.inf
    assert smallest_drop_pct(10_000, 0, 0.025, beyond_pct=2) > 2
