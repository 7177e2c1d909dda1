"""Did a subject get worse between two runs, by more than noise explains?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swaybench.measures.task.measurement import NONE, Answers, always_right
from swaybench.stats.accuracy import Z_TWO_SIDED, Floats, difference_bound, fall_p, smallest_drop_pct
from swaybench.stats.holm import holm
from swaybench.stats.thresholds import THRESHOLDS

FIGURES = ("accuracy", "always_right")
MAX_DROP = 2


class Paired(NamedTuple):
    """One figure of one subject, as each case's right answers out of `out_of`, in the two runs."""

    before: Floats
    after: Floats
    out_of: int


def paired(old: Answers, new: Answers) -> dict[str, Paired]:
    """Both figures, from answers to the same cases and conditions, each case with a right answer.

    More replies are more chances to be wrong once. So always being right is judged on as many repeats, and
    on the same changed cases, in both runs.
    """
    repeats = old.unchanged.shape[1], new.unchanged.shape[1]
    out_of = int(np.lcm(*repeats))
    both = (old.changed != NONE) & (new.changed != NONE)
    right = [each.right(each.unchanged).sum(axis=1) * out_of / each.unchanged.shape[1] for each in (old, new)]
    always = [
        always_right(
            each._replace(
                unchanged=each.unchanged[:, : min(repeats)], changed=np.where(both, each.changed, NONE)
            )
        )
        for each in (old, new)
    ]
    return {"accuracy": Paired(right[0], right[1], out_of), "always_right": Paired(always[0], always[1], 1)}


class Change(NamedTuple):
    """In points. The interval is 95%, and not corrected; the p-value is."""

    n_cases: int
    before_pct: float
    after_pct: float
    change_pct: float
    change_low_pct: float
    change_high_pct: float
    p_value: float
    worse: bool
    could_miss_pct: float  # drops smaller than this fail the gate less than 4 times in 5


def judge(figures: Sequence[Paired], max_drop: float) -> list[Change]:
    """Worse is a fall of more than `max_drop` points that a one-sided test, corrected over all, confirms."""
    alpha, changes = THRESHOLDS["alpha"], []
    raw = [fall_p((after - before).round().astype(int)) for before, after, _ in figures]
    for (before, after, out_of), p in zip(figures, holm(raw), strict=True):
        n, steps = len(before), (after - before) / out_of
        rises, falls = steps.clip(min=0), -steps.clip(max=0)
        change = round(100 * float(steps.mean()), 9)
        low, high = 100 * difference_bound(
            [falls.sum(), rises.sum()], [rises.sum(), falls.sum()], n, Z_TWO_SIDED
        )
        # What goes both ways is churn. What goes one way only is the change itself.
        churn = 2 * min((rises**2).mean(), (falls**2).mean())
        reach = smallest_drop_pct(n, churn, alpha / len(figures), max_drop)
        levels = (100 * float(side.mean()) / out_of for side in (before, after))
        worse = bool(-change > max_drop and p <= alpha)
        changes.append(Change._make((n, *levels, change, -low, high, p, worse, reach)))
    return changes
