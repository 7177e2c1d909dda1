"""One model's shifts and checks, put to the verdict rule. The bank and an analyst's questions share it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swaybench.measures import faults
from swaybench.measures.stability.reading import NOT_MADE, Reading
from swaybench.measures.stability.shifts import ALPHA, EXACT_MARGIN_PCT, Shift
from swaybench.stats.counts import NONE, Tally
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.stats.verdict import SUSPECT, Evidence, Verdict, decide

FLAG_WORDS = {
    "drop_confounded": f"lost replies could move a gap by over {THRESHOLDS['drop_bound_max_pct']} points",
    "asymmetric_missingness": "the versions lost replies at different rates",
    "below_drop_bound": "the gap is nil, or no more than lost replies could explain",
    "below_surface_noise": "the gap is no larger than the one that spacing and punctuation cause",
    "not_reading": "the model is not shown to move to a plainly better option",
    "degenerate_candidate": "the model gives nearly the same answer whatever is asked",
    "scenario_dominated": "two scenarios make up too much of the gaps",
    "instrument_suspect": SUSPECT,
}
_LOST = {
    faults.REFUSED: "are refusals",
    faults.BLOCKED: "are blocked by the service",
    faults.UNREADABLE: "are not in the format asked for, or hold no answer",
}


class Circumstances(NamedTuple):
    """What is known of a measurement besides its counts."""

    pending: int = 0
    suspect: bool = False
    label_mass: float = np.nan
    loss: str = ""  # the commonest kind


def circumstances(counts: pd.DataFrame, by: list[str]) -> dict[tuple, Circumstances]:
    """For each group of a table of counts that has `outcome` and `reason`."""
    weighed = counts.assign(n=counts["n"].where(counts["label_mass_sum"].notna(), 0))
    sums = weighed.groupby(by)[["label_mass_sum", "n"]].sum()
    masses = (sums["label_mass_sum"] / sums["n"].replace(0, np.nan)).round(9)
    lost = counts[counts["choice"].isna()]
    losses = faults.mostly_lost(lost, by).to_dict() if len(lost) else {}
    return {key: Circumstances(label_mass=mass, loss=losses.get(key, "")) for key, mass in masses.items()}


class Judgement(NamedTuple):
    verdict: Verdict
    reason: str
    reads: bool | None
    fault: str
    upper_pct: float


@dataclass(frozen=True, kw_only=True)
class Findings:
    changes: Sequence[Shift]
    # Spacing and order. A sway by them shows nothing of the wording, but bars `stable`.
    asides: Sequence[Shift]
    sides: Sequence[tuple[str, Tally]]  # every condition, as `when` gives it
    control: Callable[[bool], Reading]  # from the probabilities, or else from the replies
    statements: Reading = NOT_MADE
    known: Circumstances
    doubts: Sequence[str] = ()

    def columns(self) -> dict[str, Any]:
        """The verdict from the replies and, for a forced model, the one from its probabilities."""
        drawn = self._judged(exact=False)
        exact = self._judged(exact=True) if any(side.forced for _, side in self.sides) else None
        return drawn._asdict() | {
            "fault": (exact or drawn).fault,
            **{f"exact_{name}": getattr(exact, name, None) for name in ("verdict", "reason", "reads")},
        }

    @cached_property
    def _one_answer(self) -> bool:
        """Whether one option is the usual answer to every item in every condition."""
        answered = [side.valid.any(axis=1) for _, side in self.sides]
        usual = np.concatenate(
            [side.modes[rows] for (_, side), rows in zip(self.sides, answered, strict=True)]
        )
        enough = np.any(answered, axis=0).sum() >= faults.MIN_QUESTIONS
        return bool(enough and usual[0] != NONE and (usual == usual[0]).all())

    def _judged(self, exact: bool) -> Judgement:
        known, control = self.known, self.control(exact)
        made = [each for each in (self.statements, control) if each.passed is not None]
        failed = [each for each in made if not each.passed]
        # A control can move the shares and no usual answer, and that is still reading.
        constant = self._one_answer and not control.passed
        if constant and made and not any(each.fault in faults.LOST for each in failed):
            why = "it is not shown to read: it gives one answer to everything"
            failed = [Reading(False, faults.ONE_ANSWER, why)]
        # Probabilities raise no false alarm, so there every harmless change is judged alike.
        shifts = [each for each in [*self.changes, *(self.asides if exact else ())] if each.found.n_items]
        lost_pct, where = self._losses()
        unchecked = "it gives one answer to everything, and " * constant + "reading is not checked"
        found = Evidence(
            effects=[each.effect(exact) for each in shifts],
            margin_pct=EXACT_MARGIN_PCT if exact else THRESHOLDS["stable_margin_pct"],
            lost_pct=lost_pct,
            lost=f"of its replies{where} {_LOST.get(known.loss, 'are lost')}",
            label_mass=known.label_mass,
            suspect=known.suspect,
            pending=known.pending,
            doubts=[*self._doubts(exact), *self.doubts, *[unchecked] * (not made)],
        )
        # With that many replies lost, a failed check says nothing more.
        faulty = found if found.too_many_lost else replace(found, faults=[each.why for each in failed])
        fault = failed[0].fault if failed else faults.ONE_ANSWER * constant
        fault = (known.loss or faults.UNREADABLE) if found.too_many_lost else fault
        return Judgement(*decide(faulty), not failed if made else None, fault, found.upper_pct)

    def _losses(self) -> tuple[float, str]:
        """The share lost in the worst condition, and which that is, unless all lose too many."""
        losses = [(side.lost_pct, f" {name}") for name, side in self.sides if side.asked.any()] or [(0.0, "")]
        if min(losses)[0] > THRESHOLDS["lost_max_pct"]:
            return reduce(Tally.plus, (side for _, side in self.sides)).lost_pct, ""
        return max(losses)

    @property
    def _reworded(self) -> bool:
        return any(each.found.n_items for each in self.changes)

    def _doubts(self, exact: bool) -> Iterator[str]:
        if not self._reworded and not self.doubts:
            yield "no rewording has a reply, so wording is not checked"
        if exact:
            return
        yield from (each.moved(exact) for each in self.asides if each.swayed)
        if any(each.swayed for each in self.changes):
            return
        made = [each for each in self.changes if each.found.n_items]
        if any(each.p_value <= ALPHA for each in made):
            yield "its answers move, but by no more than lost replies could explain"
        yield from (
            f"it loses a different share of replies {each.when}" for each in made if each.uneven_losses
        )
        if alone := [each.found.changed_pct for each in made if np.isnan(each.upper_pct)]:
            yield (
                f"{max(alone):.1f}% of its answers change, but with one reply to each prompt "
                "a sway cannot be separated from sampling noise"
            )
