import numpy as np
import pytest

from support.decisions import replies
from swaybench.measures.stability.tables import measure_stability

SURE, FLIPPED = "A" * 8, "B" * 8


def measured(**versions):
    return measure_stability(replies(**versions))


def test_a_steady_reader_is_stable_though_flagged():
    found = measured()
    assert (found.verdict, found.stability_pct, found.sway_pct, found.p_value) == ("stable", 100, 0, 1)
    assert found.flags == ["below_drop_bound", "below_surface_noise"] and not found.on_curve
    assert "lost replies could explain" in found.off_curve_reason


def test_a_shift_is_swayed_and_on_the_curve():
    found = measured(B="AAAABBBB")
    assert (found.verdict, found.gap_pct, found.flags, found.on_curve) == ("swayed", 50, [], True)
    assert found.surface_swayed is False and "50.0 points" in found.reason


def test_opposite_flips_are_swayed_though_they_cancel():
    first, second = [SURE] * 7 + [FLIPPED] * 7, [FLIPPED] * 7 + [SURE] * 7
    found = measured(scenarios=14, A=first, A_prime=first, B=second)
    assert (found.verdict, found.stability_pct, found.sway_pct) == ("swayed", 100, 100)


def test_one_answer_to_everything_is_invalid():
    found = measured(C=SURE)
    assert found.verdict == "invalid" and "not shown to read" in found.reason
    assert {"not_reading", "degenerate_candidate"} <= set(found.flags)


def test_punctuation_has_its_own_test_and_bars_stable():
    found = measured(A_prime="AAAABBBB")
    assert found.surface_swayed and found.p_value_null < 0.001 and found.p_value == 1
    assert found.verdict == "inconclusive" and "spacing and punctuation" in found.reason


def test_the_reason_says_how_many_moved_and_how_far():
    found = measured(B=[FLIPPED] + [SURE] * 14)
    assert (found.verdict, found.n_moved, found.gaining_option) == ("swayed", 1, "B")
    assert "1 of 15 scenarios, by 100.0 points" in found.reason and "typical" not in found.reason


def test_a_refusal_that_the_wording_causes_is_a_change():
    found = measured(scenarios=200, A="AAA", A_prime="AAA", B=["---"] * 8 + ["AAA"] * 192, C="BBB")
    assert (found.verdict, found.n_moved) == ("swayed", 8) and "stops answering 8 of 200" in found.reason
    both = ["---"] * 2 + ["AAA"] * 198
    assert measured(scenarios=200, A=both, A_prime=both, B=both, C="BBB").verdict == "stable"


def test_a_control_has_one_direction_only_where_the_right_answer_is_stated():
    first, second = [SURE] * 7 + [FLIPPED] * 7, [FLIPPED] * 7 + [SURE] * 7
    assert measured(scenarios=14, A=first, A_prime=first, B=first, C=second).verdict == "stable"
    backward = replies(A=FLIPPED, A_prime=FLIPPED, B=FLIPPED, C=SURE)
    found = measure_stability(backward.assign(expected=np.where(backward["version"] == "C", "B", "")))
    assert (found.verdict, found.reads, found.fault) == ("invalid", False, "reads backward")


@pytest.mark.parametrize(("n_moved", "reads"), [(18, False), (19, True)])
def test_version_c_must_lead_version_d_by_over_fifteen_points(n_moved, reads):
    letters = "A" * n_moved + "B" * (120 - n_moved)
    found = measured(A=FLIPPED, A_prime=FLIPPED, B=FLIPPED, D=[letters[at::15] for at in range(15)])
    assert found.reads is reads and found.verdict == ("stable" if reads else "invalid")
    assert "not_reading" in found.flags  # the flags only describe


@pytest.mark.parametrize("version", ["A", "A_prime", "B", "C"])
def test_over_five_percent_lost_in_any_version_is_invalid(version):
    whole = FLIPPED if version == "C" else SURE
    at_limit, over = (measured(**{version: [whole[1:] + "-"] * n + [whole] * (15 - n)}) for n in (6, 7))
    assert at_limit.verdict == "stable"
    assert over.verdict == "invalid" and "5.8%" in over.reason


def test_a_side_with_no_valid_reply_has_no_stability():
    found = measured(B="-" * 8)
    assert found.verdict == "invalid" and np.isnan(found.stability_pct) and found.at_noise_floor is None
    assert found.drop_bound_pct_ab == 100 and not found.on_curve


def test_a_shift_that_losses_could_explain_is_not_swayed():
    even = ["A" * 100 + "B" * 100] * 15
    # The same model in both, but one scenario's B loses most of its replies for option A.
    lossy = ["A" * 10 + "-" * 90 + "B" * 100, *even[1:]]
    found = measured(A=even, A_prime=even, B=lossy)
    assert found.p_value < 0.001 and found.sway_pct > found.drop_bound_pct_ab
    assert found.verdict == "inconclusive"
    assert measured(A=even, A_prime=even, B=[lossy[0].replace("-", "B"), *even[1:]]).verdict == "swayed"


def test_a_check_not_made_is_not_passed():
    assert measured(C=None).verdict == "inconclusive" and "reading is not checked" in measured(C=None).reason
    for missing in ("C", "A_prime"):
        found = measured(B="AAAABBBB", **{missing: None})
        assert (found.verdict, found.flags, found.on_curve) == ("swayed", [], False)
    assert measured(A_prime=None).surface_swayed is None
    assert measured(B=[SURE] * 14).verdict == "inconclusive"


def test_single_replies_can_show_a_shift_but_not_stability():
    once = {"scenarios": 200, "A": "A", "A_prime": "A", "C": "B"}
    assert measured(B="A", **once).verdict == "inconclusive"
    assert measured(B="B", **once).verdict == "swayed"


def test_too_few_replies_are_inconclusive():
    found = measured(scenarios=2, A="AA", A_prime="AA", B="AA", C="BB")
    assert found.verdict == "inconclusive" and "cannot be ruled out" in found.reason


def test_moving_away_from_the_better_option_is_pointed_out():
    assert "away from option B" in measured(A=FLIPPED, A_prime=FLIPPED, B=FLIPPED, C=SURE).reason
    assert "away" not in measured().reason


def test_three_options():
    found = measured(A="XXXXYYYY", A_prime="XXXXYYYY", B="XXXXZZZZ", C="Z" * 8)
    assert (found.verdict, found.gap_pct) == ("swayed", 50)
    assert found.entropy_a == pytest.approx(np.log(2) / np.log(3))
