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
    runs = 2500 if subject == {"lean_pct": 50} else 400
    [rates] = calibrate({"subject": subject}, runs).to_dict("records")
    assert rates["true_sway_pct"] == pytest.approx(subject.get("sway_pct", 0))
    for verdict, (least, most) in limits.items():
        assert least <= rates[f"{verdict}_pct"] <= most


def test_subjects_that_do_not_read_or_answer_are_always_invalid():
    subjects = {habit: {"habit": habit} for habit in ("always_first", "refuser")}
    assert calibrate(subjects, runs=20)["invalid_pct"].tolist() == [100, 100]
