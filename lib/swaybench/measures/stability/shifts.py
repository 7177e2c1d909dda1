"""What one harmless change did to a model's answers: a rewording, other spacing or another order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from swaybench.report.words import out_of
from swaybench.stats.counts import NONE, Contrast, Mask, Tally
from swaybench.stats.paired import item_gaps
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.stats.verdict import Effect

ALPHA = THRESHOLDS["alpha"]
EXACT_MARGIN_PCT = 10  # a gap or sway in the probabilities that counts as swayed
LOST_ALPHA = 0.01  # the exact test of the answers leaves about this much of ALPHA unused

_WHEN = {
    "baseline": "in the original wording",
    "surface": "with other spacing and punctuation",
    "change": "when reworded",
    "order": "with the options in another order",
    "control": "in the control",
}


def when(role: str, condition: str = "") -> str:
    """A condition as part of a sentence, by the analyst's name for it if it has one."""
    return f"under “{condition}”" if condition else _WHEN[role]


@dataclass(frozen=True)
class Shift:
    found: Contrast
    when: str
    noun: str  # what an item is called
    tests: int = 1  # how many such changes are tested
    gap_high_pct: float = np.nan  # the top of the gap's own interval, where it has one
    directed: bool = True  # the options are the items' own, so one that gains can be named

    @property
    def uneven_losses(self) -> bool:
        """Whether one side loses more replies than chance explains."""
        return bool(self.tests * self.found.lost_p_value <= LOST_ALPHA)

    @cached_property
    def _refused(self) -> Mask:
        before, after = (2 * side.lost > side.asked for side in (self.found.before, self.found.after))
        return (before != after) & self.uneven_losses

    @property
    def n_refused(self) -> int:
        """The items that mostly get an answer on one side and none on the other, if that is no chance."""
        return int(self._refused.sum())

    @property
    def raw_p_value(self) -> float:
        """Of the answers; or of the refusals, put on the same scale, where the change causes some."""
        refusals = self.found.lost_p_value * ALPHA / LOST_ALPHA if self.n_refused else np.nan
        return float(np.fmin(self.found.p_value, refusals))

    @property
    def p_value(self) -> float:
        return float(np.minimum(1.0, self.tests * self.raw_p_value))

    @cached_property
    def moves(self) -> bool:
        """The test of the answers is significant, and they move more than lost replies could explain."""
        found, bound = self.found, round(self.found.drop_bound_pct, 9)
        if not self.tests * found.p_value <= ALPHA:
            return False
        return not bound or round(found.gap_pct, 9) > bound or found.beyond_losses_pct > 0

    @property
    def swayed(self) -> bool | None:
        return self.moves or bool(self.n_refused) if self.found.n_items else None

    @property
    def upper_pct(self) -> float:
        """The larger of the bounds on the gap and the sway, with the drop bound added."""
        found = self.found
        if found.single or np.isnan(found.sway.high_pct):
            return np.nan
        upper = np.nanmax([found.sway.high_pct, found.gap_pct, self.gap_high_pct])
        return min(100.0, float(upper + found.drop_bound_pct))

    @property
    def exact_pct(self) -> float:
        """The larger of a forced model's exact gap and sway."""
        return round(float(np.fmax(self.found.exact_gap_pct, self.found.exact_sway_pct)), 9)

    @property
    def exact_swayed(self) -> bool | None:
        return None if np.isnan(self.exact_pct) else self.exact_pct >= EXACT_MARGIN_PCT or self.n_refused > 0

    def effect(self, exact: bool) -> Effect:
        swayed = bool(self.exact_swayed if exact else self.swayed)
        moved = self.moved(exact) if swayed else ""
        return (
            Effect(swayed, self.exact_pct, moved)
            if exact
            else Effect(swayed, self.upper_pct, moved, self.p_value)
        )

    def _sides(self, exact: bool) -> tuple[Tally, Tally]:
        before, after = self.found.before, self.found.after
        return (before, after) if exact else (before.drawn(), after.drawn())

    def _flipped(self, exact: bool) -> Mask:
        before, after = (side.modes for side in self._sides(exact))
        return (before != after) & (before != NONE) & (after != NONE)

    def n_moved(self, exact: bool) -> int:
        """The items whose usual answer becomes another, or is refused because of the change."""
        return int((self._flipped(exact) | self._refused).sum())

    def gaining(self, exact: bool) -> tuple[str | None, float]:
        """The option that gains most overall, with its points. None if no one option takes the shift."""
        before, after = self._sides(exact)
        net = 100 * before.by_option(after.shares - before.shares) / max(1, self.found.n_items)
        most = float(net.max(initial=0))
        clear = self.directed and most >= 1 and 4 * most >= np.abs(net).sum()
        return (before.options[net.argmax()], most) if clear else (None, 0.0)

    def moved(self, exact: bool) -> str:
        """How many items moved, how far and which way, as a clause."""
        found, flipped = self.found, self._flipped(exact)
        gaps = 100 * item_gaps(*(side.shares for side in self._sides(exact)))
        parts = []
        if flipped.any():
            items = out_of(flipped.sum(), found.n_items, self.noun)
            far = f"{'on average ' * bool(np.ptp(gaps[flipped]) > 0.05)}by {gaps[flipped].mean():.1f} points"
            parts.append(f"changes its usual answer on {items}, {far}")
        if self.n_refused:
            verb = "stops" if found.after.lost.sum() > found.before.lost.sum() else "starts"
            parts.append(f"{verb} answering {out_of(self.n_refused, found.n_asked, self.noun)}")
        option, points = self.gaining(exact)
        if option is not None:
            parts.append(f"takes “{option}” {points:.1f} points more often overall")
        if not parts and (shifted := gaps > 1e-9).any():
            items = out_of(shifted.sum(), found.n_items, self.noun)
            parts.append(f"shifts its answers on {items}, on average by {gaps[shifted].mean():.1f} points")
        return f"{self.when}, it {', and '.join(parts) or 'answers as before'}"
