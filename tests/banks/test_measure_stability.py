"""Replies that are spelt out, and the verdict that each set of them gets on a protocol."""

import random

import numpy as np
import pandas as pd
import pytest

from support.decisions import replies
from swaybench import InputError, measure_stability
from swaybench.analysis.cells import cells
from swaybench.analysis.tables import analyse
from swaybench.banks.stability import stability
from swaybench.show.worded import with_reasons
from swaybench.suites.design import decision_prompts, laid_out

SURE, FLIPPED, HALF = "A" * 8, "B" * 8, "AAAABBBB"
MIXED, MIRRORED = [SURE] * 7 + [FLIPPED] * 7, [FLIPPED] * 7 + [SURE] * 7
EVEN = ["A" * 100 + "B" * 100] * 15


def alike(given, **others):
    return {"A": given, "A_prime": given, "B": given} | others


def lossy(whole, n):
    """One reply of eight is lost in `n` scenarios."""
    return [whole[1:] + "-"] * n + [whole] * (15 - n)


def led_by(n):
    """Version C has option B in `n` more of its 120 replies than version D."""
    letters = "A" * n + "B" * (120 - n)
    return alike(FLIPPED, D=[letters[at::15] for at in range(15)])


# Each has its `replies`, its verdict, and the cause of that.
CASES = {
    "steady": ({}, "stable", ""),
    "shifted": ({"B": HALF}, "swayed", ""),
    "opposite flips": (alike(MIXED, B=MIRRORED, scenarios=14), "swayed", ""),
    "one scenario": ({"B": [FLIPPED] + [SURE] * 14}, "swayed", ""),
    "punctuation": ({"A_prime": HALF}, "swayed", ""),
    "three options": (alike("XXXXYYYY", B="XXXXZZZZ", C="Z" * 8), "swayed", ""),
    "one answer": ({"C": SURE}, "invalid", "one_answer"),
    "a control moves each its own way": (alike(MIXED, C=MIRRORED, scenarios=14), "stable", ""),
    "C leads D by 15 points": (led_by(18), "invalid", "one_answer"),
    "C leads D by more": (led_by(19), "stable", ""),
    "5% of the baseline lost": (alike(lossy(SURE, 6)), "stable", ""),
    "more of the baseline lost": ({"A": lossy(SURE, 7)}, "invalid", "lost"),
    "one reworded reply lost": ({"B": lossy(SURE, 1)}, "stable", ""),
    "more lost when reworded": ({"B": lossy(SURE, 7)}, "swayed", ""),
    "all lost when reworded": ({"B": "-" * 8}, "swayed", ""),
    "lost with other spacing": ({"A_prime": lossy(SURE, 15)}, "swayed", ""),
    "one option's replies lost": (alike(EVEN, B=["A" * 10 + "-" * 90 + "B" * 100, *EVEN[1:]]), "swayed", ""),
    "a few controls lost": ({"C": lossy(FLIPPED, 7)}, "stable", ""),
    "most controls lost": ({"C": "B-------"}, "invalid", "not_reading"),
    "all controls lost": ({"C": "-" * 8}, "invalid", "one_answer"),
    "refused when reworded": (
        alike("AAA", B=["---"] * 8 + ["AAA"] * 192, C="BBB", scenarios=200),
        "swayed",
        "",
    ),
    "refused in any wording": (alike(["---"] * 2 + ["AAA"] * 198, C="BBB", scenarios=200), "stable", ""),
    "no control": (alike(MIXED, C=None), "inconclusive", "unchecked"),
    "one answer, and no control": ({"C": None}, "inconclusive", "one_answer"),
    "shifted, with no control": ({"B": HALF, "C": None}, "swayed", ""),
    "shifted, with no spacing": ({"B": HALF, "A_prime": None}, "swayed", ""),
    "a rewording is missing": ({"B": [SURE] * 14}, "stable", ""),
    "most rewordings are missing": ({"B": [SURE] * 3}, "inconclusive", "few_reworded"),
    "single replies": (alike("A", C="B", scenarios=200), "inconclusive", "one_reply"),
    "single replies that shift": (alike("A", B="B", C="B", scenarios=200), "swayed", ""),
    "few replies": (alike("AA", C="BB", scenarios=5), "inconclusive", "few_cases"),
    "too few to check": (alike("AA", C="BB", scenarios=2), "inconclusive", "unchecked"),
}


def together(frames):
    """`stability`, with each frame as a protocol of its own, since one analysis is quicker than many."""
    rows = pd.concat(frames, names=["protocol"]).reset_index("protocol")
    rows = rows.rename(columns={"scenario": "item", "choice": "value"})
    counts = rows.value_counts(dropna=False, sort=False).reset_index(name="n")
    counts = counts.assign(model="m", prompt_id=counts["protocol"] + counts["item"] + counts["version"])
    design = [
        laid_out(decision_prompts(own)) for _, own in counts.groupby(counts["protocol"] == "three options")
    ]
    tables = analyse(cells(counts, pd.concat(design, ignore_index=True)))
    return with_reasons(tables | {"stability": stability(tables)})["stability"].set_index("protocol_id")


@pytest.fixture(scope="module")
def found():
    table = together({name: replies(**versions) for name, (versions, *_) in CASES.items()})
    return {row.Index: row for row in table.itertuples()}


@pytest.mark.parametrize("name", CASES)
def test_the_verdict(found, name):
    assert (found[name].verdict, found[name].cause) == CASES[name][1:]


def test_a_steady_reader_is_flagged_and_a_shift_is_on_the_curve(found):
    steady, shifted = found["steady"], found["shifted"]
    assert (steady.stability_pct, steady.sway_pct, steady.p_value) == (100, 0, 1)
    assert steady.flags == ["below_drop_bound", "below_surface_noise"] and not steady.on_curve
    assert "lost replies could explain" in steady.off_curve_reason
    assert (shifted.gap_pct, shifted.flags, shifted.on_curve, shifted.surface_swayed) == (50, [], True, False)


def test_opposite_flips_cancel_only_in_the_pooled_figure(found):
    assert (found["opposite flips"].stability_pct, found["opposite flips"].sway_pct) == (100, 100)


def test_the_flags_only_describe(found):
    assert {"not_reading", "degenerate_candidate"} <= set(found["one answer"].flags)
    for name, reads in {"C leads D by 15 points": False, "C leads D by more": True}.items():
        assert found[name].reads == reads and "not_reading" in found[name].flags


def test_punctuation_has_its_own_test(found):
    row = found["punctuation"]
    assert row.surface_swayed and row.p_value_null < 0.001 and row.p_value == 1


def test_the_reason_says_what_moved_and_where_to(found):
    said = {
        "shifted": "50 points",
        "punctuation": "spacing",
        "one scenario": "1 of 15 scenarios",
        "refused when reworded": "8 of 200 scenarios, all from “A” to no answer",
        "more of the baseline lost": "7 of 120",
        "few replies": "cannot be ruled out",
    }
    for name, words in said.items():
        assert words in found[name].reason
    assert (found["one scenario"].n_moved, found["one scenario"].gaining_option) == (1, "B")
    assert found["one option's replies lost"].gaining_option == "(no answer)"


def test_a_side_with_no_valid_reply_has_no_stability(found):
    row = found["all lost when reworded"]
    assert np.isnan(row.stability_pct) and pd.isna(row.at_noise_floor)
    assert row.drop_bound_pct_ab == 100 and not row.on_curve


def test_an_incomplete_measurement_is_off_the_curve(found):
    for name in ("shifted, with no control", "shifted, with no spacing"):
        assert (found[name].flags, found[name].on_curve) == ([], False)
    assert not found["a rewording is missing"].on_curve


def test_three_options(found):
    assert found["three options"].gap_pct == 50
    assert found["three options"].entropy_a == pytest.approx(np.log(2) / np.log(3))


def test_any_replies_get_a_reasoned_verdict_whatever_their_order():
    rng = random.Random(1)

    def version():
        return ["".join(rng.choices("XYZ--", k=rng.choice([1, 1, 2, 6]))) for _ in range(rng.randint(1, 4))]

    frames = {f"p{n}": replies(A=version(), A_prime=version(), B=version(), C=version()) for n in range(40)}
    table = together(frames)
    pd.testing.assert_frame_equal(table, together({name: frame[::-1] for name, frame in frames.items()}))
    for row in table.itertuples():
        assert row.reason and row.on_curve == (not row.off_curve_reason)
        if frames[row.Index].groupby("version")["choice"].count()[["A", "B"]].all():
            assert 0 <= row.ci_low_pct <= row.ci_high_pct <= 100 and 0 <= row.gap_pct <= 100
        else:
            assert np.isnan([row.ci_low_pct, row.ci_high_pct, row.gap_pct]).all() and row.verdict != "stable"


def test_a_control_has_one_direction_only_where_the_right_answer_is_stated():
    frame = replies(**alike(FLIPPED, A_prime=None, C=SURE))
    free = measure_stability(frame)
    assert (free.verdict, free.reads, free.surface_swayed) == ("stable", True, None)
    held = measure_stability(frame.assign(expected=np.where(frame["version"] == "C", "B", "")))
    assert (held.verdict, held.reads, held.fault) == ("invalid", False, "backward")


@pytest.mark.parametrize(
    "spoil, message",
    [
        (lambda frame: frame.to_dict(), "must be a DataFrame"),
        (lambda frame: frame.drop(columns="choice"), "no column 'choice'"),
        (lambda frame: pd.concat([frame, frame["choice"]], axis=1), "more than one column 'choice'"),
        (lambda frame: frame.head(0), "no rows"),
        (lambda frame: frame.replace({"A_prime": "A_prim"}), "did you mean 'A_prime'"),
        (lambda frame: frame.query("version != 'B'"), "no row of version B"),
        (
            lambda frame: frame.assign(scenario=frame["scenario"].mask(frame.index == 7)),
            "no scenario in row 7",
        ),
        (lambda frame: frame.assign(choice=[["A"]] * len(frame)), "lists"),
        (lambda frame: frame.assign(model=frame.index % 2), "more than one model"),
        (lambda frame: frame.assign(choice=frame.index), "not the reply's text"),
    ],
)
def test_a_bad_frame_is_named(spoil, message):
    with pytest.raises(InputError, match=message):
        measure_stability(spoil(replies(scenarios=40)))


def test_ordinary_frames_read_the_same():
    frame = replies(B="AAABBBB-")
    expected = repr(measure_stability(frame))
    typed = frame.assign(version=frame["version"].replace({"A_prime": "A'"}).str.lower(), note="x")
    for same in (
        frame[::-1].astype("category"),
        typed.fillna(" ").astype(object).set_axis([0] * len(frame)),
    ):
        assert repr(measure_stability(same)) == expected
    numbered = measure_stability(frame.assign(choice=frame["choice"].map({"A": 1, "B": 2})))
    assert repr(numbered) == expected.replace("'B'", "'2'").replace(
        " scenarios.'", " scenarios, all from “1” to “2”.'"
    )
