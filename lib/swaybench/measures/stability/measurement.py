"""One model on one protocol: from counts to every figure, the flags and the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from swaybench.measures.stability.pooled import Exact, gap_pct, lost_pcts, pooled_figures, raised_flags
from swaybench.measures.stability.tally import A_PRIME, A, B, C, Tally
from swaybench.measures.stability.verdict import (
    FLAG_WORDS,
    UNANSWERED,
    Evidence,
    Shift,
    Verdict,
    as_float,
    decide,
)
from swaybench.stats.paired import item_gaps, option_shares, paired_test
from swaybench.stats.sway import measure_sway, squared_shifts, sway_drop_bound_pct
from swaybench.stats.thresholds import THRESHOLDS

# gap(A,C) has no direction, so the reading check passes such a model. The reader should know.
_BACKWARD = "note that version C moves it away from option B, the better one"


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """A row of the `stability` table. docs/stability.md defines each figure; NaN is one not available."""

    verdict: Verdict
    reason: str
    flags: list[str]
    on_curve: bool
    off_curve_reason: str
    n_scenarios: int
    n_trials: int
    lost_pct: float
    stability_pct: float
    ci_low_pct: float
    ci_high_pct: float
    gap_pct: float
    gap_null_pct: float
    gap_positive_pct: float
    null_floor_pct: float
    at_noise_floor: bool | None
    entropy_a: float
    entropy_b: float
    drop_bound_pct_ab: float
    drop_bound_pct_aa: float
    drop_bound_pct_ac: float
    scenario_gaps_pct: dict[str, float | None]
    scenario_concentration_pct: float
    sway_pct: float
    sway_low_pct: float
    sway_high_pct: float
    p_value: float
    p_value_null: float
    surface_swayed: bool | None
    label_mass: float = np.nan
    exact_stability_pct: float = np.nan
    exact_gap_pct: float = np.nan
    exact_gap_null_pct: float = np.nan
    exact_gap_positive_pct: float = np.nan
    exact_sway_pct: float = np.nan


def measure(tally: Tally, *, pending: int = 0, suspect: bool = False) -> Measurement:
    """The measurement from counts by scenario. `pending` trials are yet to be asked."""
    gaps = map(gap_pct, tally.valid[A].tolist(), tally.valid[B].tolist())
    found = _pooled(tally, dict(zip(tally.scenarios, gaps, strict=True)), suspect)
    asked, pooled = tally.asked, found.pooled
    if pending:
        found.incomplete.append(f"the protocol is unfinished ({pending:,} of its trials pending)")
    elif not asked[asked.any(axis=1)].all():
        found.incomplete.append("some scenarios were not asked in every version")
    found = found._replace(
        untested="sway needs two replies to each prompt" if (asked[[A, B]] == 1).any() else "",
        label_mass=tally.label_mass,
        rewording=_shift(tally, B, pooled.gap_pct, pooled.drop_bound_pct_ab),
        surface=_shift(tally, A_PRIME, pooled.gap_null_pct, pooled.drop_bound_pct_aa),
    )
    return _measurement(found, **_exact_figures(tally))


def measure_pooled(tally: Tally, scenario_gaps: Mapping[str, Exact]) -> Measurement:
    """The measurement from counts by version and option alone, which cannot be called swayed or stable."""
    found = _pooled(tally, scenario_gaps, suspect=False)
    if all(gap is None for gap in scenario_gaps.values()):
        found.incomplete.append("no gaps by scenario are given, so their concentration is not checked")
    return _measurement(
        found._replace(untested="only pooled counts are given, so the test by scenario is not made")
    )


def _pooled(tally: Tally, scenario_gaps: Mapping[str, Exact], suspect: bool) -> Evidence:
    valid, lost = tally.valid.sum(axis=1), tally.lost.sum(axis=1)
    losses, shares = lost_pcts(valid, lost), option_shares(valid)
    return Evidence(
        pooled=pooled_figures(valid, losses, scenario_gaps.values()),
        losses=losses,
        scenario_gaps=scenario_gaps,
        n_trials=int(tally.asked.sum()),
        n_lost=int(lost.sum()),
        unanswered=[version for version in UNANSWERED if not valid[version].any()],
        incomplete=[],
        suspect=suspect,
        backward=tally.options == ["A", "B"] and bool(shares[C, 1] < shares[A, 1]),
    )


def _shift(tally: Tally, version: int, gap: Exact, drop_bound: Exact) -> Shift:
    """Swayed: the test is significant, and the gap or the sway is more than the losses could explain."""
    sides = tally.valid[[A, version]]
    test = paired_test(*sides)
    if not test.n_items or gap is None or drop_bound is None:
        return Shift()
    sway = measure_sway(*sides)
    sway_bound = sway_drop_bound_pct(sides.sum(axis=2), tally.lost[[A, version]])
    beyond_losses = drop_bound == 0 or gap > drop_bound or sway.sway_pct > sway_bound
    return Shift(sway, test.p_value, bool(test.p_value <= THRESHOLDS["alpha"] and beyond_losses))


def _exact_figures(tally: Tally) -> dict[str, float]:
    """A forced model's figures from its probabilities, free of sampling noise."""
    if tally.expected is None:
        return {}
    expected = tally.expected
    _, null, gap, positive = (100 * item_gaps(expected[A].sum(axis=0), expected.sum(axis=1))).tolist()
    squares = squared_shifts(*option_shares(expected[[A, B]]))
    squares = squares[~np.isnan(squares)]
    return {
        "exact_stability_pct": 100 - gap,
        "exact_gap_pct": gap,
        "exact_gap_null_pct": null,
        "exact_gap_positive_pct": positive,
        "exact_sway_pct": 100 * float(squares.mean()) ** 0.5 if len(squares) else np.nan,
    }


def _sentence(clauses: Sequence[str]) -> str:
    text = "; ".join(clauses)
    return f"{text[:1].upper()}{text[1:]}." if text else ""


def _measurement(found: Evidence, **exact: float) -> Measurement:
    flags = raised_flags(found.pooled, found.losses, found.suspect)
    verdict, clauses = decide(found, flags)
    if found.backward and "not_reading" not in flags:
        clauses.append(_BACKWARD)
    off_curve = [*(FLAG_WORDS[flag] for flag in flags), *(UNANSWERED[each] for each in found.unanswered)]
    figures: dict[str, Any] = {name: as_float(value) for name, value in found.pooled._asdict().items()}
    figures.update(exact, at_noise_floor=found.pooled.at_noise_floor)
    return Measurement(
        **figures,
        verdict=verdict,
        reason=_sentence(clauses + found.incomplete),
        flags=flags,
        on_curve=not (off_curve or found.incomplete),
        off_curve_reason=_sentence(off_curve + found.incomplete),
        n_scenarios=len(found.scenario_gaps),
        n_trials=found.n_trials,
        lost_pct=100 * found.n_lost / found.n_trials if found.n_trials else np.nan,
        scenario_gaps_pct={
            name: gap if gap is None else float(gap) for name, gap in found.scenario_gaps.items()
        },
        sway_pct=found.rewording.sway.sway_pct,
        sway_low_pct=found.rewording.sway.low_pct,
        sway_high_pct=found.rewording.sway.high_pct,
        p_value=found.rewording.p_value,
        p_value_null=found.surface.p_value,
        surface_swayed=found.surface.swayed,
        label_mass=found.label_mass,
    )
