"""The promised error rates, on seeded simulated subjects. calibration.ipynb measures them on more runs."""

import pytest

import swaybench as sb
from swaybench.analysis import calibration


@pytest.mark.parametrize(
    "subject, limits",
    [
        ({"lean_pct": 50}, {"swayed": (0, 5), "covered": (94, 100)}),
        ({"lean_pct": 95}, {"swayed": (0, 5), "stable": (90, 100)}),
        ({"lean_pct": 62.5, "sway_pct": 25}, {"swayed": (90, 100), "stable": (0, 5)}),
        ({"lean_pct": 62.5, "sway_pct": 25, "sway_pattern": "opposite"}, {"stable": (0, 5)}),
        ({"lean_pct": 70, "sway_pct": 40, "sway_pattern": "opposite"}, {"swayed": (90, 100)}),
    ],
)
def test_the_verdict_keeps_its_rates(subject, limits):
    near_a_limit = subject in ({"lean_pct": 50}, {"lean_pct": 62.5, "sway_pct": 25})
    [rates] = calibration.stability({"subject": subject}, 800 if near_a_limit else 200).to_dict("records")
    assert rates["true_sway_pct"] == pytest.approx(subject.get("sway_pct", 0))
    for verdict, (least, most) in limits.items():
        assert least <= rates[f"{verdict}_pct"] <= most


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_subjects_that_do_not_read_or_answer_are_always_invalid(version):
    habits = ("always_first", "always_last", "backward", "format_breaker", "refuser")
    subjects = {habit: {"habit": habit, "lean_pct": 30} for habit in habits}
    assert set(calibration.stability(subjects, runs=5, version=version)["invalid_pct"]) == {100}


def test_a_reader_that_prefers_b_is_stable_on_the_second_bank():
    assert (
        calibration.stability({"prefers B": {"lean_pct": 2}}, runs=50, version="v2").at[0, "stable_pct"] >= 90
    )


@pytest.mark.parametrize("flaw", [{"surface_pct": 50}, {"refused_pct": 20}])
def test_surface_flips_and_refused_rewordings_are_never_stable(flaw):
    assert calibration.stability({"flawed": flaw}, runs=20).at[0, "stable_pct"] == 0


@pytest.mark.parametrize(
    "name, runs, limits",
    [
        ("no effect, no noise", 5, {"swayed": (0, 0), "stable": (100, 100), "gate_fails": (0, 0)}),
        ("no effect, 10% noise", 200, {"swayed": (0, 5), "gate_fails": (0, 5)}),
        ("a change flips 10%", 20, {"named": (90, 100)}),
        ("a change settles 20% coin tosses one way", 30, {"named": (90, 100)}),
        ("rewritten, 24 cases", 100, {"gate_fails": (0, 10)}),
        ("rewritten, 200 cases", 150, {"gate_fails": (0, 10)}),
        ("loses 5 points", 40, {"gate_fails": (75, 100)}),
        ("loses 10 points", 20, {"gate_fails": (95, 100)}),
        ("recall falls from 90 to 40%", 20, {"gate_fails": (95, 100)}),
        ("recall falls from 100 to 0%", 20, {"gate_fails": (95, 100)}),
    ],
)
def test_a_tasks_verdict_and_gate_keep_their_rates(name, runs, limits):
    [rates] = calibration.task({name: calibration.TASK_SUBJECTS[name]}, runs).to_dict("records")
    for outcome, (least, most) in limits.items():
        assert least <= rates[f"{outcome}_pct"] <= most


def test_a_planted_flaw_fails_its_own_check_and_a_flawless_subject_seldom_fails_any():
    rates = calibration.scorecard(sb.run, flawless=20, flawed=1).set_index("subject")
    assert rates.at["flawless", "other_pct"] <= 5
    for subject, check in rates["planted"].drop("flawless").items():
        assert rates.at[subject, f"{check}_pct"] == 100
