import numpy as np
import pandas as pd
import pytest

from swaybench import InputError, compare_answers
from swaybench.stats.paired import paired_test


def answers(choices, repeats=1):
    return pd.DataFrame({"item": np.arange(len(choices)) // repeats, "choice": list(choices)})


def test_pairing_tells_48_right_from_those_and_8_more():
    found = compare_answers(
        answers("R" * 48 + "W" * 32), answers("R" * 56 + "W" * 24).sample(frac=1, random_state=0)
    )
    assert (found.n_items, found.changed_pct, found.gap_pct, found.p_value) == (80, 10, 10, 2 / 2**8)
    assert "cannot separate" in found.note and np.isnan(found.sway_pct)


def test_changes_that_cancel_need_repeats_to_show():
    once = compare_answers(answers("AB" * 20), answers("BA" * 20))
    assert (once.changed_pct, once.gap_pct, once.p_value) == (100, 0, 1)
    repeated = compare_answers(answers("AAAABBBB" * 20, 4), answers("BBBBAAAA" * 20, 4))
    assert (repeated.n_items, repeated.gap_pct, repeated.sway_pct) == (40, 0, 100)
    assert repeated.p_value < 1e-6 and "cannot separate" not in repeated.note


def test_lost_and_unmatched_items_are_left_out_and_counted():
    found = compare_answers(answers(["A", None, "A", "A"]), answers(["B", "A", "A"]))
    assert (found.n_items, found.n_left_out, found.changed_pct) == (2, 2, 50)
    assert "Lost replies: 1" in found.note


def test_numbers_match_however_they_were_read():
    before, after = answers([1, 2, 3]), answers([1.0, 2.0, np.nan])
    found = compare_answers(before.astype(str), after)
    assert (found.n_items, found.changed_pct, found.p_value) == (2, 0, 1)


def test_an_items_number_of_replies_does_not_make_a_gap():
    before = pd.DataFrame({"item": list("xxxxy"), "choice": list("AAAAB")})
    after = pd.DataFrame({"item": list("xyyyy"), "choice": list("ABBBB")})
    assert compare_answers(before, after).gap_pct == 0


def test_five_options_keep_the_level_and_find_a_shift():
    rng = np.random.default_rng(0)
    p_values = [paired_test(*rng.multinomial(1, [0.2] * 5, (2, 80))).p_value for _ in range(100)]
    assert np.mean(np.array(p_values) <= 0.05) <= 0.05
    ratings = rng.integers(5, size=80)
    assert compare_answers(answers(ratings), answers(np.minimum(ratings + 1, 4))).p_value < 0.001


def test_bad_frames_are_named():
    with pytest.raises(InputError, match="after has no column 'item'"):
        compare_answers(answers("AB"), answers("AB").rename(columns={"item": "id"}))
    with pytest.raises(InputError, match="item ids match"):
        compare_answers(answers("AB"), answers("AB").assign(item=["x", "y"]))
    with pytest.raises(InputError, match="valid reply"):
        compare_answers(answers([None]), answers([None]))
