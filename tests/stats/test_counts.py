import json
import subprocess
import sys
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from swaybench.stats.counts import NONE, contrast, count, tallies
from swaybench.stats.holm import holm


def replies(**sides):
    """Each side's items are parted by spaces, and a dash is a lost reply."""
    rows = [
        (side, f"q{at}", None if choice == "-" else choice)
        for side, items in sides.items()
        for at, item in enumerate(items.split())
        for choice in item
    ]
    return pd.DataFrame(rows, columns=["side", "item", "choice"])


def sides_of(**sides):
    return tallies(count(replies(**sides), ["side", "item"]), "side").values()


@pytest.mark.parametrize("seed", range(5))
def test_counts_are_those_of_a_plain_counter_in_any_order_and_can_be_pooled(seed):
    rng = np.random.default_rng(seed)
    trials = pd.DataFrame({name: rng.choice(["a", "b", "c", None], 200) for name in ("x", "y", "choice")})
    counts = count(trials, ["x", "y"])
    found = {tuple(row[:3]): row[3] for row in counts.fillna({"x": "", "y": "", "choice": ""}).to_numpy()}
    assert found == Counter(map(tuple, trials.fillna("").to_numpy()))
    pd.testing.assert_frame_equal(counts, count(trials.sample(frac=1, random_state=seed), ["x", "y"]))
    pd.testing.assert_frame_equal(count(counts, ["y"]), count(trials, ["y"]))


def test_an_option_that_a_forced_model_never_drew_keeps_its_probability():
    trials = replies(a="xx-").assign(probabilities='{"x": 0.75, "y": 0.25, "z": 0}', label_mass=0.9)
    counts = count(trials, ["side", "item"])
    assert counts["n"].tolist() == [2, 0, 0, 1]
    assert counts["probability_sum"].tolist()[:3] == [1.5, 0.5, 0]
    assert counts["label_mass_sum"].sum() == pytest.approx(2.7)
    assert tallies(counts, "side")["a"].shares.tolist() == [[0.75, 0.25, 0]]


def test_a_tie_and_a_lost_item_have_no_usual_answer():
    [side] = sides_of(a="xxy xy -- y--")
    assert side.modes.tolist() == [0, NONE, NONE, 1]
    assert side.with_lost().modes.tolist() == [1, NONE, 0, 0]


def test_opposite_shifts_cancel_in_the_gap_and_not_in_the_sway():
    found = contrast(*sides_of(a="xxxx yyyy xxxx xxxx xxxx", b="yyyy xxxx xxxx xxxx"))
    assert (found.n_asked, found.gap_pct, found.changed_pct) == (4, 0, 50)
    assert found.sway.sway_pct == pytest.approx(100 * 0.5**0.5)
    assert found.p_value < 0.01
    assert np.isnan([found.exact_gap_pct, found.exact_sway_pct, found.lost_p_value]).all()


def test_lost_replies_are_counted_and_can_be_taken_as_an_answer():
    found = contrast(*sides_of(a="xxx " * 8, b="--- " * 4 + "xxx " * 4))
    assert (found.n_items, found.changed_pct, found.lost_pct) == (4, 0, 50)
    assert found.lost_p_value < 0.001
    assert found.with_lost().changed_pct == 50


def test_two_tables_are_matched_by_item_and_either_may_be_empty():
    counts = count(replies(a="x x y", b="y x"), ["side", "item"])
    before, after, nothing = (counts[counts["side"] == side] for side in "abc")
    assert contrast(before, after).net_pct.tolist() == [-50, 50]
    for pair in ((before, nothing), (nothing, nothing)):
        found = contrast(*pair)
        assert found.n_items == 0
        assert np.isnan([found.gap_pct, found.p_value, found.sway.high_pct, found.beyond_losses_pct]).all()


def test_items_with_their_own_options_take_memory_in_line_with_their_number():
    rows = [
        (side, f"q{at}", f"{at}x", json.dumps({f"{at}x": share, f"{at}y": 1 - share}))
        for at in range(5_000)
        for side, share in (("a", 0.9), ("b", 0.6))
    ]
    trials = pd.DataFrame(rows, columns=["side", "item", "choice", "probabilities"])
    tracemalloc.start()
    found = contrast(*tallies(count(trials, ["side", "item"]), "side").values())
    figures = found.exact_gap_pct, found.exact_sway_pct, found.p_value
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert figures == pytest.approx((30, 30, 1))
    assert peak < 30e6  # one array of items x options would take 400 MB


def test_holm_steps_down_and_passes_over_tests_not_made():
    np.testing.assert_allclose(holm([0.04, np.nan, 0.01, 0.03]), [0.06, np.nan, 0.03, 0.06])
    assert holm([]).size == 0


def test_the_statistics_import_none_of_scipys_slow_parts():
    code = (
        "import sys; from swaybench.stats import best, counts, power, verdict; "
        "print([m for m in ('stats', 'signal', 'optimize') if f'scipy.{m}' in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
