"""How often a task's verdicts and its gate are right, on simulated subjects whose truth is known."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swaybench.core.files import digest
from swaybench.measures.task.measurement import Answers, measure
from swaybench.measures.task.worse import MAX_DROP, judge, paired
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.stats.verdict import VERDICTS


class Planted(NamedTuple):
    """A simulated subject on a task of two labels. Its flaws under a change are all under the first."""

    cases: int = 200
    changes: int = 5
    accuracy_pct: float = 90  # the cases on which it leans to the right answer
    noise_pct: float = 0  # the chance that two replies to one case differ
    flip_pct: float = 0  # cases on which the change reverses its lean
    toss_pct: float = 0  # cases that it answers by the toss of a coin
    pushed: bool = False  # the change settles all those for one label
    drop_pct: float = 0  # the points of accuracy that it loses before its second run


def _draw(subject: Planted, ranks: np.ndarray, rng: np.random.Generator, drop_pct: float = 0) -> Answers:
    """One run. `ranks` holds each case's fixed chances, from 0 to 100: of being right, flipped and tossed."""
    expected, (right, flipped, tossed) = np.arange(subject.cases) % 2, ranks
    slip = (1 - np.sqrt(1 - subject.noise_pct / 50)) / 2  # two replies differ with a chance of 2 s (1 - s)
    leaning = subject.accuracy_pct - drop_pct / (1 - 2 * slip)
    lean = np.repeat(np.where(right < leaning, expected, 1 - expected)[:, None], 2 + subject.changes, axis=1)
    lean[:, 2] ^= flipped < subject.flip_pct
    coins = tossed < subject.toss_pct
    replies = lean ^ (rng.random(lean.shape) < np.where(coins, 0.5, slip)[:, None])
    replies[coins & subject.pushed, 2] = 0
    return Answers(expected, replies[:, :2], replies[:, 2:], 2)


def _outcomes(subject: Planted, rng: np.random.Generator) -> dict[str, bool]:
    ranks = np.array([rng.permutation(subject.cases) for _ in range(3)]) * 100 / subject.cases
    first, second = _draw(subject, ranks, rng), _draw(subject, ranks, rng, subject.drop_pct)
    found = measure(first, margin_pct=5)
    return {
        **{f"{verdict}_pct": found.verdict == verdict for verdict in VERDICTS},
        "named_pct": found.p[0] <= THRESHOLDS["alpha"],
        "gate_fails_pct": any(each.worse for each in judge(list(paired(first, second).values()), MAX_DROP)),
    }


SUBJECTS: dict[str, dict[str, Any]] = {
    "no effect, no noise": {},
    "no effect, 2% noise": {"noise_pct": 2},
    "no effect, 10% noise": {"noise_pct": 10},
    "no effect, 20% coin tosses": {"noise_pct": 2, "toss_pct": 20},
    "a change flips 10%": {"noise_pct": 2, "flip_pct": 10},
    "a change settles 20% coin tosses one way": {"noise_pct": 2, "toss_pct": 20, "pushed": True},
    "loses 10 points": {"noise_pct": 2, "drop_pct": 10},
}


def calibrate(
    subjects: Mapping[str, Mapping[str, Any]] = SUBJECTS, runs: int = 1000, seed: int = 1
) -> pd.DataFrame:
    """Measure each subject, given as the fields of `Planted`, `runs` times, each with a second run to gate.

    A row has the share of runs given each verdict, in which the first change is named as swaying it
    (`named_pct`), and in which the gate fails (`gate_fails_pct`).
    """
    rows = []
    for name, keys in subjects.items():
        rng = np.random.default_rng(int(digest(seed, name)[:16], 16))
        found = pd.DataFrame(_outcomes(Planted(**keys), rng) for _ in range(runs))
        rows.append({"subject": name, "simulated": True, **100 * found.mean()})
    return pd.DataFrame(rows)
