"""One model on one protocol: from counts to every figure, the flags and the verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from swaybench.core.prompt import role_of
from swaybench.measures.faults import BACKWARD
from swaybench.measures.stability.design import VERSIONS
from swaybench.measures.stability.pooled import (
    Exact,
    Pooled,
    gap_pct,
    lost_pcts,
    pooled_figures,
    raised_flags,
)
from swaybench.measures.stability.reading import Control, Reading, lead_pct, lead_reading
from swaybench.measures.stability.shifts import Shift, when
from swaybench.measures.stability.verdict import FLAG_WORDS, Circumstances, Findings
from swaybench.stats.counts import NONE, Tally, contrast
from swaybench.stats.paired import item_gaps
from swaybench.stats.verdict import Verdict, sentence

Sides = Mapping[str, Tally]  # by version: at least those of VERSIONS, with places shared by all scenarios

_UNANSWERED = {
    "A": "version A has no valid reply, so nothing is compared",
    "A_prime": "version A′ has no valid reply, so surface noise is not checked",
    "B": "version B has no valid reply, so the rewording is not measured",
    "C": "version C has no valid reply, so reading is not checked",
}
_RAGGED = "some scenarios were not asked in every version"
# Only the bank's control has one direction, so any other passes such a model. The reader should know.
_AWAY = " Note that version C moves it away from option B."


class Panel(NamedTuple):
    """What is known of a protocol's prompts."""

    directed: bool = False  # option B dominates in version C, and option A in any version D
    imported: bool = False  # judged just as an analyst's questions are, whatever form the replies had
    names: Mapping[str, str] = MappingProxyType({})  # the analyst's, by version
    expected: Mapping[str, str] = MappingProxyType({})  # in an imported control, by scenario

    def when(self, version: str) -> str:
        name = self.names.get(version, "")
        return when(role_of(version), "" if name in (version, "A'", "A′") else name)


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """A row of the `stability` table. columns.yaml defines each figure; NaN is one not available."""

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
    sway_pct: float = np.nan
    sway_low_pct: float = np.nan
    sway_high_pct: float = np.nan
    p_value: float = np.nan
    p_value_null: float = np.nan
    surface_swayed: bool | None = None
    label_mass: float = np.nan
    exact_stability_pct: float = np.nan
    exact_gap_pct: float = np.nan
    exact_gap_null_pct: float = np.nan
    exact_gap_positive_pct: float = np.nan
    exact_sway_pct: float = np.nan
    exact_surface_sway_pct: float = np.nan
    exact_verdict: Verdict | None
    exact_reason: str | None
    exact_reads: bool | None
    reads: bool | None
    fault: str
    condition: str = ""
    n_moved: int = 0
    surface_n_moved: int = 0
    gaining_option: str | None = None
    lost_p_value: float = np.nan
    upper_pct: float
    surface_upper_pct: float = np.nan


def measure(sides: Sides, panel: Panel, known: Circumstances) -> Measurement:
    """The measurement from counts by scenario."""
    a, a_prime, b, c = (sides[version] for version in VERSIONS)
    gaps = dict(zip(a.items.tolist(), map(gap_pct, a.valid.tolist(), b.valid.tolist()), strict=True))
    pooled = _pooled(sides, gaps)
    gap_high = np.nan if panel.imported else 100 - _float(pooled.ci_low_pct)
    change = Shift(contrast(a, b), panel.when("B"), "scenario", gap_high_pct=gap_high)
    surface = Shift(contrast(a, a_prime), panel.when("A_prime"), "scenario")
    control = Control(contrast(a, c), a_prime if a_prime.asked.any() else b, panel.expected)
    forced = any(side.forced for side in sides.values())
    asked = np.stack([side.asked for side in sides.values()])
    ragged = [_RAGGED] * (not known.pending and not asked[asked.any(axis=1)].all())
    found = Findings(
        changes=[change],
        asides=[surface],
        sides=[(panel.when(version), side) for version, side in sides.items()],
        control=partial(_bank_reading, sides) if panel.directed else control.reading,
        known=known,
        doubts=[] if panel.imported else ragged,
    )
    sway = change.found.sway
    figures = {
        "sway_pct": sway.sway_pct,
        "sway_low_pct": sway.low_pct,
        "sway_high_pct": sway.high_pct,
        "p_value": change.found.p_value,
        "lost_p_value": change.found.lost_p_value,
        "n_moved": change.n_moved(forced),
        "gaining_option": change.gaining(forced)[0],
        "p_value_null": surface.found.p_value,
        "surface_swayed": surface.swayed,
        "surface_n_moved": surface.n_moved(forced),
        "surface_upper_pct": surface.upper_pct,
        "condition": panel.names.get("B", ""),
    }
    exact = _exact_figures(sides, change, surface) if forced else {}
    return _measurement(sides, panel, pooled, gaps, found, ragged, figures | exact)


def measure_pooled(sides: Sides, gaps: Mapping[str, Exact], known: Circumstances) -> Measurement:
    """The measurement from counts by version and option alone, which cannot be called swayed or stable."""
    pooled, panel = _pooled(sides, gaps), Panel(directed="D" in sides)
    moves = lead_reading(pooled.gap_positive_pct, pooled.drop_bound_pct_ac)
    found = Findings(
        changes=[],
        asides=[],
        sides=[(panel.when(version), side) for version, side in sides.items()],
        control=partial(_bank_reading, sides) if panel.directed else lambda exact: moves,
        known=known,
        doubts=["only pooled counts are given, so the test by scenario is not made"],
    )
    no_gaps = "no gaps by scenario are given, so their concentration is not checked"
    return _measurement(
        sides, panel, pooled, gaps, found, [no_gaps] * all(g is None for g in gaps.values()), {}
    )


def _float(figure: Fraction | float | None) -> float:
    return np.nan if figure is None else float(figure)


def _losses(sides: Sides, *versions: str) -> list[Exact]:
    return lost_pcts([sides[version] for version in versions])


def _pooled(sides: Sides, gaps: Mapping[str, Exact]) -> Pooled:
    totals = np.stack([sides[version].valid.sum(axis=0) for version in VERSIONS])
    return pooled_figures(totals, _losses(sides, *VERSIONS), gaps.values())


def _option_b_lead(sides: Sides, other: str, exact: bool) -> Exact:
    """How many points more often it takes option B in version C than in the other."""
    worse, better = (
        (s.expected if exact else s.valid).sum(axis=0).tolist() for s in (sides[other], sides["C"])
    )
    options = sides["C"].options
    return lead_pct(worse, better, options.get_loc("B") if "B" in options else NONE)


def _bank_reading(sides: Sides, exact: bool) -> Reading:
    """Version C against D, in which option A dominates; in a bank with no D, against the baseline."""
    other = "D" if "D" in sides else "A"
    first, second = _losses(sides, other, "C")
    bound = None if first is None or second is None else first + second
    return lead_reading(_option_b_lead(sides, other, exact), bound)


def _exact_figures(sides: Sides, change: Shift, surface: Shift) -> dict[str, float]:
    """A forced model's figures from its probabilities, free of sampling noise."""
    totals = np.stack([sides[version].expected.sum(axis=0) for version in VERSIONS])
    _, null, gap, positive = (100 * item_gaps(totals[0], totals)).tolist()
    return {
        "exact_stability_pct": 100 - gap,
        "exact_gap_pct": gap,
        "exact_gap_null_pct": null,
        "exact_gap_positive_pct": positive,
        "exact_sway_pct": change.found.exact_sway_pct,
        "exact_surface_sway_pct": surface.found.exact_sway_pct,
    }


def _measurement(
    sides: Sides,
    panel: Panel,
    pooled: Pooled,
    gaps: Mapping[str, Exact],
    found: Findings,
    incomplete: list[str],
    figures: dict[str, Any],
) -> Measurement:
    known, judged = found.known, found.columns()
    if judged["reads"] and not panel.directed and sides["A"].options.tolist() == ["A", "B"]:
        lead = lead_reading(_option_b_lead(sides, "A", exact=False), Fraction(0))
        judged["reason"] += _AWAY * (lead.fault == BACKWARD)
    flags = raised_flags(pooled, _losses(sides, *VERSIONS), known.suspect)
    off_curve = [
        *(FLAG_WORDS[flag] for flag in flags),
        *(words for version, words in _UNANSWERED.items() if not sides[version].valid.any()),
        *[f"the protocol is unfinished ({known.pending:,} of its trials pending)"] * bool(known.pending),
        *incomplete,
    ]
    n_trials = sum(int(side.asked.sum()) for side in sides.values())
    columns: dict[str, Any] = {name: _float(value) for name, value in pooled._asdict().items()}
    columns |= figures | judged | {"at_noise_floor": pooled.at_noise_floor}
    return Measurement(
        **columns,
        flags=flags,
        on_curve=not off_curve,
        off_curve_reason=sentence(off_curve),
        n_scenarios=len(gaps),
        n_trials=n_trials,
        lost_pct=100 * sum(int(side.lost.sum()) for side in sides.values()) / (n_trials or np.nan),
        scenario_gaps_pct={name: gap if gap is None else float(gap) for name, gap in gaps.items()},
        label_mass=known.label_mass,
    )
