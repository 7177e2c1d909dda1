"""The rules of the verdict, and every reason in plain words."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np

from swaybench.measures.stability.pooled import Exact, Pooled
from swaybench.measures.stability.tally import A_PRIME, VERSIONS, A, B, C
from swaybench.stats.sway import Sway
from swaybench.stats.thresholds import THRESHOLDS

Verdict = Literal["swayed", "stable", "inconclusive", "invalid"]
VERDICTS: tuple[Verdict, ...] = ("swayed", "stable", "inconclusive", "invalid")

FLAG_WORDS = {
    "drop_confounded": f"lost replies could move a gap by over {THRESHOLDS['drop_bound_max_pct']} points",
    "asymmetric_missingness": "the versions lost replies at different rates",
    "below_drop_bound": "the gap is nil, or no more than lost replies could explain",
    "below_surface_noise": "the gap is no larger than the one that spacing and punctuation cause",
    "not_reading": "the model is not shown to move to a plainly better option",
    "degenerate_candidate": "the model gives nearly the same answer whatever is asked",
    "scenario_dominated": "two scenarios make up too much of the gaps",
    "instrument_suspect": "the control model's fingerprint moved, so the set-up may have changed",
}
UNANSWERED = {
    A: "version A has no valid reply, so nothing is compared",
    A_PRIME: "version A′ has no valid reply, so surface noise is not checked",
    B: "version B has no valid reply, so the rewording is not measured",
    C: "version C has no valid reply, so reading is not checked",
}


class Shift(NamedTuple):
    """Version A against another, scenario by scenario."""

    sway: Sway = Sway()
    p_value: float = np.nan
    swayed: bool | None = None


class Evidence(NamedTuple):
    """All that a verdict rests on."""

    pooled: Pooled
    losses: list[Exact]
    scenario_gaps: Mapping[str, Exact]
    n_trials: int
    n_lost: int
    unanswered: list[int]  # versions with no valid reply
    incomplete: list[str]  # what else keeps it from being called stable, or on the curve
    suspect: bool
    untested: str = ""  # why the scenarios cannot show that it is stable
    label_mass: float = np.nan
    backward: bool = False  # version C moves it away from option B
    rewording: Shift = Shift()
    surface: Shift = Shift()


def as_float(figure: Fraction | float | None) -> float:
    return np.nan if figure is None else float(figure)


def _why_invalid(found: Evidence, flags: Sequence[str]) -> list[str]:
    clauses = []
    worst, version = max(
        (lost or Fraction(0), name) for lost, name in zip(found.losses, VERSIONS, strict=True)
    )
    if worst > THRESHOLDS["lost_max_pct"]:
        shown = version.replace("_prime", "′")
        clauses.append(
            f"{float(worst):.1f}% of the replies to version {shown} are lost "
            f"(the limit is {THRESHOLDS['lost_max_pct']}%)"
        )
    if "not_reading" in flags:
        moved, bound = as_float(found.pooled.gap_positive_pct), as_float(found.pooled.drop_bound_pct_ac)
        losses = f", of which losses could explain {min(moved, bound):.1f}" if bound and moved else ""
        clauses.append(
            f"it is not shown to read: a plainly better option moves its answers by {moved:.1f} points"
            f"{losses} (over {THRESHOLDS['positive_gap_min_pct']} are needed)"
        )
    if found.label_mass < THRESHOLDS["label_mass_min"]:
        clauses.append(
            f"it wanted to write something other than an option (label mass {found.label_mass:.2f})"
        )
    if found.suspect:
        clauses.append(FLAG_WORDS["instrument_suspect"])
    return clauses


def decide(found: Evidence, flags: Sequence[str]) -> tuple[Verdict, list[str]]:
    """The first that fits: invalid, swayed, stable, inconclusive. A check not made is never passed."""
    if clauses := _why_invalid(found, flags):
        return "invalid", clauses
    if not found.n_trials:
        return "inconclusive", ["no trial has a reply"]
    pooled, (sway, p_value, swayed) = found.pooled, found.rewording
    not_made = [UNANSWERED[version] for version in found.unanswered if version != A_PRIME]
    if swayed:
        size = "" if np.isnan(sway.sway_pct) else f" and {sway.sway_pct:.1f} in a typical scenario"
        chance = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
        moved = (
            f"rewording moves its answers by {as_float(pooled.gap_pct):.1f} points overall{size} ({chance})"
        )
        return "swayed", [moved, *not_made]
    if found.untested:
        not_made.append(found.untested)
    elif not not_made and np.isnan(sway.high_pct):
        not_made.append("no scenario has two valid replies in both A and B")
    if not_made:
        return "inconclusive", not_made

    margin = THRESHOLDS["stable_margin_pct"]
    upper = max(100 - as_float(pooled.ci_low_pct), sway.high_pct) + as_float(pooled.drop_bound_pct_ab)
    upper = min(100.0, round(upper, 9))
    bounded = f"the gap and the sway are at most {upper:.1f} points"
    if upper < margin and not found.incomplete:
        return "stable", [f"it responds to a real change, and {bounded} (the margin is {margin})"]
    significant = p_value <= THRESHOLDS["alpha"]
    seen = (
        "its answers move, but by no more than lost replies could explain"
        if significant
        else "no sway is shown"
    )
    if upper < margin:
        return "inconclusive", [seen]
    return "inconclusive", [
        seen,
        f"a gap or sway of up to {upper:.1f} points cannot be ruled out (the margin is {margin})",
    ]
