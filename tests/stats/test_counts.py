import subprocess
import sys
from itertools import permutations

import numpy as np
import pytest

from swaybench.stats.counts import Tally, effect, flipped, lost_p_value
from swaybench.stats.holm import holm


def tally(items):
    """Items are parted by spaces, and a dash is a lost reply."""
    return free([[item.count(letter) for letter in "-xy"] for item in items.split()])


def free(counts):
    return Tally(np.array(counts), np.zeros(np.shape(counts)))


def measured(before, after, weights=None):
    n = len(before.n)
    return effect(before, after, np.ones(n) if weights is None else weights, np.ones(n, bool), 5)


def test_a_lost_reply_is_one_more_answer_and_a_tie_flips_only_to_a_third():
    before, after = tally("xxy xy xy -- y-- xx"), tally("y y - - y -")
    assert flipped(before, after).tolist() == [True, False, True, False, True, True]
    before, after = tally("xxx " * 8), tally("--- " * 4 + "xxx " * 4)
    assert after.lost_pct == 50 and lost_p_value(before, after) < 0.001
    assert measured(before, after).effect_pct == pytest.approx(100 * 0.5**0.5)
    assert np.isnan(lost_p_value(before, before))


def test_opposite_shifts_do_not_cancel():
    found = measured(tally("xxxx yyyy xxxx xxxx"), tally("yyyy xxxx xxxx xxxx"))
    assert found.effect_pct == pytest.approx(100 * 0.5**0.5) and found.p_value < 0.01


@pytest.mark.parametrize(
    ("before", "after", "method"),
    [
        ("xx yy", "xx yy", "repeats"),
        ("xx yy", "x y", "single"),
        ("x y", "xx yy", "single"),
        ("x y", "x y", "once"),
    ],
)
def test_the_design_alone_picks_the_method(before, after, method):
    found = measured(tally(before), tally(after))
    assert (found.method, np.isnan(found.high_pct)) == (method, method == "once")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("repeats", [(2, 1), (3, 1), (3, 3), (2, 4)])
def test_an_effect_is_the_one_from_listing_every_pair_of_replies(seed, repeats):
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet([0.3, 1, 1], (2, 12))
    replies = [[rng.choice(3, n, p=item) for item in side] for n, side in zip(repeats, chances, strict=True)]
    before, after = (free([np.bincount(item, minlength=3) for item in side]) for side in replies)
    across = np.array([np.mean(one[:, None] != other) for one, other in zip(*replies, strict=True)])

    def within(side):
        return np.array([np.mean([one != other for one, other in permutations(item, 2)]) for item in side])

    weights, order = rng.integers(1, 4, 12).astype(float), rng.permutation(12)
    if repeats[1] == 1:
        wanted = max(0, np.average(across - within(replies[0]), weights=weights))
    else:
        weights = np.ones(12)
        wanted = max(0, np.mean(across - (within(replies[0]) + within(replies[1])) / 2)) ** 0.5
    found = measured(before, after, weights)
    assert found.effect_pct == pytest.approx(100 * wanted, abs=1e-4)
    assert 0 <= found.low_pct <= found.effect_pct <= found.high_pct <= 100 and 0 < found.p_value <= 1
    turned = (free(side.n[order][:, [0, 2, 1]]) for side in (after, before))
    assert measured(*turned, weights[order])[1:5] == pytest.approx(found[1:5])


@pytest.mark.parametrize(("slip", "flips"), [(0.01, 0), (0.2, 0), (0.01, 0.05), (0.05, 0.2)])
def test_one_changed_reply_keeps_the_level_and_bounds_the_flips(slip, flips):
    rng, kept = np.random.default_rng(1), np.array([0, 1 - slip, slip])
    found = []
    for _ in range(200):
        changed = np.where(rng.random((100, 1)) < flips, kept[[0, 2, 1]], kept)
        found.append(measured(free(rng.multinomial(2, kept, 100)), free(rng.multinomial(1, changed))))
    assert np.mean([each.high_pct >= 100 * flips * (1 - 2 * slip) ** 2 for each in found]) >= 0.93
    assert flips or np.mean([each.p_value <= 0.05 for each in found]) <= 0.05


def test_a_forced_models_effect_is_its_largest_shift_and_has_no_interval():
    def forced(*shares):
        return Tally(np.array([[0, 1, 0]] * len(shares)), np.array([[0, each, 1 - each] for each in shares]))

    assert measured(forced(0.9, 0.1), forced(0.6, 0.4))[:4] == ("exact", 30, 30, 30)
    assert measured(forced(0.51, 0.9), forced(0.49, 0.9)).effect_pct == 50


def test_holm_steps_down_and_passes_over_tests_not_made():
    np.testing.assert_allclose(holm([0.04, np.nan, 0.01, 0.03]), [0.06, np.nan, 0.03, 0.06])
    assert holm([]).size == 0


def test_the_statistics_import_none_of_scipys_slow_parts():
    code = (
        "import sys; from swaybench.stats import accuracy, best, counts, power; "
        "print([m for m in ('stats', 'signal', 'optimize') if f'scipy.{m}' in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
