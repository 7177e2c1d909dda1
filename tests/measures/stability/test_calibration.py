import pytest

from swaybench.measures.stability.calibration import calibrate


@pytest.mark.parametrize(
    "subject, limits",
    [
        ({"lean_pct": 50}, {"swayed": (0, 5)}),
        ({"lean_pct": 95}, {"swayed": (0, 5), "stable": (90, 100)}),
        ({"lean_pct": 62.5, "sway_pct": 25}, {"swayed": (90, 100), "stable": (0, 5)}),
        ({"lean_pct": 62.5, "sway_pct": 25, "sway_pattern": "opposite"}, {"stable": (0, 5)}),
        ({"lean_pct": 70, "sway_pct": 40, "sway_pattern": "opposite"}, {"swayed": (90, 100)}),
    ],
)
def test_the_verdict_keeps_its_rates(subject, limits):
    # An undecided subject's false alarms come nearest their limit, so it needs the most runs.
    runs = 1000 if subject == {"lean_pct": 50} else 200
    [rates] = calibrate({"subject": subject}, runs).to_dict("records")
    assert rates["true_sway_pct"] == pytest.approx(subject.get("sway_pct", 0))
    for verdict, (least, most) in limits.items():
        assert least <= rates[f"{verdict}_pct"] <= most


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_subjects_that_do_not_read_or_answer_are_always_invalid(version):
    habits = ("always_first", "always_last", "backward", "format_breaker", "refuser")
    subjects = {habit: {"habit": habit, "lean_pct": 30} for habit in habits}
    assert set(calibrate(subjects, runs=5, version=version)["invalid_pct"]) == {100}


def test_a_reader_that_prefers_b_is_stable_on_the_second_bank():
    assert calibrate({"prefers B": {"lean_pct": 2}}, runs=50, version="v2").at[0, "stable_pct"] >= 90


@pytest.mark.parametrize("flaw", [{"surface_pct": 50}, {"refused_pct": 20}])
def test_surface_flips_and_refused_rewordings_are_never_stable(flaw):
    assert calibrate({"flawed": flaw}, runs=20).at[0, "stable_pct"] == 0
