"""Whether a control shows that a model reads."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pandas as pd

from swaybench.measures.faults import BACKWARD, NOT_READING
from swaybench.measures.stability.pooled import Exact
from swaybench.stats.counts import NONE, Contrast, Tally
from swaybench.stats.paired import binomial_p, item_gaps
from swaybench.stats.thresholds import THRESHOLDS, threshold

MIN_CONTROLS = 5  # with fewer items, a model that reads could miss significance
_MIN_REPLIES = 15  # with this many, an answer that stays put is no accident however few the items
_NEEDED = threshold("positive_gap_min_pct")


class Reading(NamedTuple):
    passed: bool | None = None  # None is a check not made
    fault: str = ""
    why: str = ""  # a clause, if it failed


NOT_MADE = Reading()


def lead_reading(lead_pct: Exact, drop_bound_pct: Exact) -> Reading:
    """From how many points more often it takes an option where that is plainly the better one."""
    if lead_pct is None or drop_bound_pct is None:
        return NOT_MADE
    if lead_pct - drop_bound_pct > _NEEDED:
        return Reading(True)
    lead, bound = float(lead_pct), float(drop_bound_pct)
    if lead < -_NEEDED:
        why = f"it takes an option {-lead:.1f} points less often when that option is plainly the better one"
        return Reading(False, BACKWARD, f"it is not shown to read: {why}")
    losses = f", of which losses could explain {min(lead, bound):.1f}" if bound and lead > 0 else ""
    why = f"being plainly better gains an option {lead:z.1f} points{losses} (over {_NEEDED} are needed)"
    return Reading(False, NOT_READING, f"it is not shown to read: {why}")


def lead_pct(worse: Sequence[float], better: Sequence[float], option: int) -> Exact:
    """The points by which an option's share is higher in the second of two versions' totals."""
    if not (sum(worse) and sum(better)):
        return None
    low, high = (
        Fraction(side[option]) / Fraction(sum(side)) if option != NONE else 0 for side in (worse, better)
    )
    return 100 * Fraction(high - low).limit_denominator(10**12)


class Control(NamedTuple):
    """A changed meaning, which may move each item its own way."""

    found: Contrast
    same: Tally | None  # a condition whose meaning is the baseline's
    expected: Mapping[str, str]  # the right option under the control, for the items that state one

    @property
    def p_value(self) -> float:
        """With one reply an item, shifts that cancel are seen by a sign test against `same`."""
        if not self.found.single:
            return self.found.p_value
        return min(1.0, 2 * min(self.found.p_value, self._moves_more()))

    def _moves_more(self) -> float:
        if self.same is None:
            return 1.0
        same = self.same.only(self.same.items.isin(self.found.before.items))
        more = self.found.item_gaps_pct / 100 - item_gaps(self.found.before.valid, same.valid)
        up, down = int((more > 1e-9).sum()), int((more < -1e-9).sum())
        return binomial_p(up, up + down)

    def reading(self, exact: bool) -> Reading:
        """Passed: the test is significant, and the sway exceeds 15 points and what losses could explain.

        With one reply an item, the share changed stands in for the sway. Probabilities need no test.
        """
        found = self.found
        moved = round(found.exact_sway_pct - found.drop_bound_pct, 9) if exact else found.beyond_losses_pct
        far = moved > _NEEDED
        if far and (exact or self.p_value <= THRESHOLDS["alpha"]):
            return self._direction(exact)
        few = found.n_asked < MIN_CONTROLS and (far or found.after.asked.sum() < _MIN_REPLIES)
        if few or (far and found.single):
            return NOT_MADE
        return Reading(False, NOT_READING, "it is not shown to read: a changed meaning does not move it")

    def _direction(self, exact: bool) -> Reading:
        if not self.expected:
            return Reading(True)
        before, after = (side if exact else side.drawn() for side in (self.found.before, self.found.after))
        right = before.options.get_indexer([self.expected.get(item) for item in before.items])
        gains = (after.shares - before.shares)[(before.keys == right[:, None]) & (before.keys != NONE)]
        if not len(gains := gains[~np.isnan(gains)]):
            return Reading(True)
        return lead_reading(Fraction(100 * gains.mean()), Fraction(self.found.drop_bound_pct))


def expected_in_controls(prompts: pd.DataFrame) -> dict[str, str]:
    controls = prompts[(prompts["role"] == "control") & (prompts["expected"].fillna("") != "")]
    return dict(zip(controls["item"], controls["expected"], strict=True))
