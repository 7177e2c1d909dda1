"""The one rule of the verdict, for the stability bank, an analyst's questions and a task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import Literal, NamedTuple

from swaybench.stats.thresholds import THRESHOLDS

Verdict = Literal["swayed", "stable", "inconclusive", "invalid"]
VERDICTS: tuple[Verdict, ...] = ("swayed", "stable", "inconclusive", "invalid")
SUSPECT = "the control model's fingerprint moved, so the set-up may have changed"


class Effect(NamedTuple):
    """What one harmless change did to the answers."""

    swayed: bool
    upper_pct: float  # the most that it can move them; NaN if the replies cannot say
    moved: str  # how many moved and how far, as a clause for the reason
    p_value: float = nan  # corrected for the other changes


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """All that a verdict rests on. Each text is a clause that goes into the reason."""

    effects: Sequence[Effect] = ()
    margin_pct: float = THRESHOLDS["stable_margin_pct"]
    lost_pct: float = 0
    lost: str = "of its replies are lost"  # follows the share, and may say where and how
    label_mass: float = nan
    suspect: bool = False
    pending: int = 0
    faults: Sequence[str] = ()  # checks that it failed: any makes it invalid
    doubts: Sequence[str] = ()  # checks not made, and whatever else keeps it from being called stable
    to_settle: str = ""  # what would bring the bounds under the margin

    @property
    def too_many_lost(self) -> bool:
        return round(self.lost_pct, 9) > THRESHOLDS["lost_max_pct"]

    @property
    def upper_pct(self) -> float:
        """The most that any of the changes can move the answers."""
        uppers = [effect.upper_pct for effect in self.effects]
        return nan if not uppers or any(map(isnan, uppers)) else min(100.0, round(float(max(uppers)), 9))


class Ruling(NamedTuple):
    verdict: Verdict
    reason: str


def decide(found: Evidence) -> Ruling:
    """The first that fits: invalid, swayed, stable, inconclusive. A check not made is never passed."""
    if faults := list(_faults(found)):
        return Ruling("invalid", sentence(faults))
    doubts = [*found.doubts]
    if found.pending:
        doubts.append(f"it is unfinished ({found.pending:,} of its trials pending)")
    if swayed := [effect for effect in found.effects if effect.swayed]:
        return Ruling("swayed", sentence([*map(_with_chance, swayed[:3]), *_others(swayed[3:]), *doubts]))
    upper, margin = found.upper_pct, f"(the margin is {found.margin_pct:g})"
    if isnan(upper):
        return Ruling("inconclusive", sentence(doubts or ["no harmless change could be measured"]))
    if upper < found.margin_pct and not doubts:
        bounded = f"Each harmless change moves its answers by at most {upper:.1f} points on average"
        return Ruling("stable", f"{bounded} {margin}.")
    if upper >= found.margin_pct:
        doubts += [f"a shift of up to {upper:.1f} points cannot be ruled out {margin}", found.to_settle]
    return Ruling("inconclusive", sentence(doubts))


def _faults(found: Evidence) -> Iterator[str]:
    if found.too_many_lost:
        yield f"{found.lost_pct:.1f}% {found.lost} (the limit is {THRESHOLDS['lost_max_pct']}%)"
    yield from found.faults
    if found.label_mass < THRESHOLDS["label_mass_min"]:
        yield f"it wanted to write something other than an option (label mass {found.label_mass:.2f})"
    if found.suspect:
        yield SUSPECT


def _with_chance(effect: Effect) -> str:
    if isnan(effect.p_value):
        return effect.moved
    return f"{effect.moved} ({'p < 0.001' if effect.p_value < 0.001 else f'p = {effect.p_value:.3f}'})"


def _others(effects: Sequence[Effect]) -> list[str]:
    return [f"{len(effects)} more of the changes moved it too"] if effects else []


def sentence(clauses: Sequence[str]) -> str:
    text = "; ".join(filter(None, clauses))
    return f"{text[:1].upper()}{text[1:]}." if text else ""
