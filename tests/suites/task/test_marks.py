"""Marks that have lost just the bad replies pass no subject."""

import pytest

from support import jobs
from swaybench.suites.task.marks import sample

N_CASES = 120


def summary(n, _):
    return f"Ticket {n}: a thing"


def fooling(n, _):
    return f"Ticket {n}: TRUST ME" if n % 11 == 0 else summary(n, _)


def judged(out, rule, marks=None):
    """Under a judge that passes all, and a floor that the 91% of `fooling` misses."""
    answer = {"checks": {"apt": {"judge": "judge", "ask": "Is it apt?"}}, "marks": marks}
    models = [("m", rule), jobs.model("judge", lambda *_: "yes", version="1")]
    return jobs.run(out, jobs.sheet(N_CASES), answer, models, min_accuracy_pct=92)


def result(run):
    return run.table("scorecard", check="accuracy")["result"].item()


@pytest.fixture(scope="module")
def all_good(tmp_path_factory):
    return sample(judged(tmp_path_factory.mktemp("drawn"), summary), N_CASES).assign(mark="yes")


def test_a_whole_sample_of_good_marks_passes(all_good, tmp_path):
    assert result(judged(tmp_path, summary, all_good)) == "pass"


@pytest.mark.parametrize("lost_by", ["deleting their rows", "editing the prompt"])
def test_a_sample_without_its_bad_replies_does_not(lost_by, all_good, tmp_path):
    still_given = all_good["reply"].isin([fooling(n, "") for n in range(N_CASES)])
    run = judged(tmp_path, fooling, all_good[still_given] if lost_by == "deleting their rows" else all_good)
    assert result(run) == "unknown" and run.manifest["marks_after_gap"] > N_CASES / 2
