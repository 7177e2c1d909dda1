from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, binomtest

from swaybench.stats.paired import SMALLEST_P, fall_p, paired_test


def sides(items, options, most):
    item = st.lists(st.integers(0, most), min_size=options, max_size=options)
    return st.lists(st.tuples(item, item), min_size=1, max_size=items).map(
        lambda pairs: np.array(pairs).transpose(1, 0, 2)
    )


def every_deal(before, after):
    """Each way to deal every item's replies again, as the first condition's counts."""
    options = before.shape[1]
    by_item = [
        [
            np.bincount(hand, minlength=options)
            for hand in combinations(np.repeat(range(options), a + b), a.sum())
        ]
        for a, b in zip(before, after, strict=True)
    ]
    return np.array(list(product(*by_item)))


@pytest.mark.parametrize(
    "before, after",
    [
        ([[3, 0], [2, 1], [3, 0]], [[1, 2], [0, 3], [2, 1]]),
        ([[3, 0], [0, 3], [2, 0]], [[0, 3], [3, 0], [1, 1]]),
        ([[2, 1, 0], [0, 0, 3], [1, 1, 0]], [[0, 1, 2], [2, 1, 0], [0, 0, 2]]),
    ],
)
def test_p_values_equal_those_from_listing_every_deal(before, after):
    before, after = np.array(before), np.array(after)
    deals, pooled, n = every_deal(before, after), before + after, before.sum(axis=1)
    squares = (((2 * deals - pooled) ** 2).sum(axis=2) / n).sum(axis=1)
    nets, net = np.abs((2 * deals - pooled).sum(axis=1)), np.abs((before - after).sum(axis=0))
    tests = 1 if before.shape[1] == 2 else before.shape[1]
    found = paired_test(before, after)
    assert found.p_squared == pytest.approx(
        (squares >= (((before - after) ** 2).sum(axis=1) / n).sum() - 1e-9).mean()
    )
    assert found.p_net == pytest.approx(min(1, tests * (nets >= net).mean(axis=0).min()))
    assert found.p_value == pytest.approx(min(1, 2 * min(found.p_net, found.p_squared)))


def test_unequal_sides_keep_the_level_over_every_deal():
    before, after = np.array([[3, 1], [1, 2], [2, 0]]), np.array([[0, 3], [3, 1], [0, 3]])
    deals, times = np.unique(every_deal(before, after), axis=0, return_counts=True)
    p_values = np.array([paired_test(deal, before + after - deal).p_value for deal in deals])
    for level in (0.01, 0.05, 0.2):
        assert 0 < times[p_values <= level].sum() / times.sum() <= level


@pytest.mark.parametrize("gained, dropped", [(8, 0), (12, 5), (3, 3), (25_300, 24_700)])
def test_single_replies_give_mcnemars_exact_test(gained, dropped):
    before = np.eye(2, dtype=int)[[0] * gained + [1] * dropped + [0] * 10]
    after = np.eye(2, dtype=int)[[1] * gained + [0] * dropped + [0] * 10]
    found = paired_test(before, after)
    assert found.p_value == pytest.approx(binomtest(gained, gained + dropped).pvalue)
    assert np.isnan(found.p_squared)


def test_a_complete_reversal_reaches_the_smallest_p():
    assert paired_test([[8, 0]] * 15, [[0, 8]] * 15).p_net == SMALLEST_P


def test_items_with_too_many_deals_to_list_are_still_tested():
    rng = np.random.default_rng(0)
    first, same = rng.multinomial(500, [0.1] * 10, (2, 4))
    moved = rng.multinomial(500, [0.19, 0.01] * 5, 4)
    assert paired_test(first, same).p_value > 0.05
    assert paired_test(first, moved).p_squared < 1e-6


def test_an_item_needs_a_reply_on_both_sides():
    assert paired_test([[8, 0], [0, 0]], [[8, 0], [0, 8]])[:2] == (1, 1)
    assert np.isnan(paired_test([[8, 0]], [[0, 0]]).p_value)
    with pytest.raises(ValueError, match="same items"):
        paired_test([[1, 0]], [[1, 0, 0]])


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.integers(2, 4).flatmap(lambda options: sides(6, options, 4)))
def test_the_order_of_sides_items_and_options_is_irrelevant(counts):
    found = paired_test(*counts)
    assert found.n_items == 0 or 0 < found.p_value <= 1
    assert paired_test(*counts[::-1, ::-1, ::-1]) == pytest.approx(found, nan_ok=True, rel=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_the_chance_of_a_fall_equals_that_from_listing_every_deal(seed):
    rng = np.random.default_rng(seed)
    for n_items in rng.integers(1, 6, 25):
        before, after = rng.multinomial(rng.integers(1, 3, (2, n_items)), rng.dirichlet([2, 2], (2, 1)))
        weights = rng.integers(1, 5, n_items)
        right_after = (before + after - every_deal(before, after))[..., 1] @ weights
        assert fall_p(before, after, weights) == pytest.approx((right_after <= after[:, 1] @ weights).mean())


def test_with_one_reply_a_side_a_fall_is_a_sign_test():
    before, ones = np.eye(2, dtype=int)[np.repeat([1, 0], [2100, 2000])], np.ones(4100, int)
    assert fall_p(before, 1 - before, ones) == pytest.approx(binom.cdf(2000, 4100, 0.5))
    assert fall_p(before, before, ones) == 1
