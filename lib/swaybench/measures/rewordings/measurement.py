"""One model in one language: version A against the others, and the verdict."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from swaybench.measures.stability.verdict import FLAG_WORDS, Verdict
from swaybench.stats.paired import Counts, Floats, item_gaps, option_shares, paired_test
from swaybench.stats.sway import Sway, measure_sway, squared_shifts, sway_drop_bound_pct
from swaybench.stats.thresholds import THRESHOLDS

ALPHA = THRESHOLDS["alpha"]
MIN_CONTROLS = 5  # with fewer, a model that reads could miss significance


class Side(NamedTuple):
    """One condition's replies. Arrays run over item, then option."""

    valid: Counts
    lost: Counts
    expected: Floats  # forced only: the summed probabilities

    @property
    def asked(self) -> Counts:
        return self.valid.sum(axis=1) + self.lost


class Change(NamedTuple):
    """Two conditions, on the items with a valid reply in both. NaN is a figure not available."""

    n_asked: int = 0
    n_items: int = 0
    changed_pct: float = np.nan
    gap_pct: float = np.nan
    sway: Sway = Sway()
    exact_sway_pct: float = np.nan
    p_value: float = np.nan
    lost_pct: float = 0.0  # on the side that loses more
    drop_bound_pct: float = 0.0
    sway_bound_pct: float = 0.0
    single: bool = False  # most items have one trial on a side

    @property
    def beyond_losses_pct(self) -> float:
        """How far the items move, less the most that lost replies could explain."""
        if self.single or np.isnan(self.sway.sway_pct):
            return round(self.changed_pct - self.drop_bound_pct, 9)
        return round(self.sway.sway_pct - self.sway_bound_pct, 9)

    @property
    def swayed(self) -> bool | None:
        if not self.n_items:
            return None
        real = not self.drop_bound_pct or self.gap_pct > self.drop_bound_pct or self.beyond_losses_pct > 0
        return bool(self.p_value <= ALPHA and real)


def change(first: Side, second: Side, keys: Counts, tests: int = 1) -> Change:
    """`keys` numbers the options across items, for the gap. The p-value allows for `tests` such tests."""
    both = (first.asked > 0) & (second.asked > 0)
    valid, lost, expected = (np.stack(pair)[:, both] for pair in zip(first, second, strict=True))
    answered = valid.sum(axis=2)
    if not both.any():
        return Change()
    losses = 100 * lost.sum(axis=1) / (answered + lost).sum(axis=1)
    if not (paired := answered.all(axis=0)).any():
        return Change(int(both.sum()), lost_pct=losses.max())
    before, after = option_shares(valid[:, paired])
    net = np.bincount(keys[both][paired].ravel(), (after - before).ravel()) / paired.sum()
    single = bool(((answered + lost).min(axis=0) == 1).mean() > 0.5)
    return Change(
        n_asked=int(both.sum()),
        n_items=int(paired.sum()),
        changed_pct=100 * item_gaps(before, after).mean(),
        gap_pct=50 * np.abs(net).sum(),
        sway=Sway() if single else measure_sway(*valid),
        exact_sway_pct=100 * squared_shifts(*option_shares(expected[:, paired])).mean() ** 0.5,
        p_value=min(1.0, tests * paired_test(*valid).p_value),
        lost_pct=losses.max(),
        drop_bound_pct=losses.sum(),
        sway_bound_pct=sway_drop_bound_pct(answered, lost),
        single=single,
    )


def _moves_more(sides: Mapping[str, Side]) -> float:
    """A one-sided sign test: does the control move an item more often than an equivalent version does?"""
    same = next((version for version in ("A_prime", "B") if version in sides), None)
    if same is None:
        return 1.0
    more = item_gaps(sides["A"].valid, sides["C"].valid) - item_gaps(sides["A"].valid, sides[same].valid)
    up, down = int((more > 1e-9).sum()), int((more < -1e-9).sum())
    return float(stats.binom.sf(up - 1, up + down, 0.5))


def control_check(sides: Mapping[str, Side], keys: Counts) -> tuple[Change, bool | None]:
    """Does a changed meaning move the answers? Items move in either direction, so each is judged by itself.

    Passed: the test is significant, and the sway exceeds 15 points and what losses could explain. With one
    reply an item, the share changed stands in for the sway, and shifts that cancel are tested against an
    equivalent version. None is a check not made: too few controls or replies to tell.
    """
    if "C" not in sides:
        return Change(), None
    control = change(sides["A"], sides["C"], keys)
    if control.single:
        control = control._replace(p_value=min(1.0, 2 * min(control.p_value, _moves_more(sides))))
    far = control.beyond_losses_pct > THRESHOLDS["positive_gap_min_pct"]
    if far and control.p_value <= ALPHA:
        return control, True
    return control, None if control.n_asked < MIN_CONTROLS or (far and control.single) else False


@dataclass(frozen=True)
class Evidence:
    """All that a verdict rests on."""

    rewordings: Mapping[str, Change]
    surface: Change
    order: Change
    control: Change
    passes_control: bool | None
    passes_statements: bool | None
    lost_pct: float
    label_mass: float
    pending: int
    suspect: bool

    @property
    def reads(self) -> bool | None:
        made = [check for check in (self.passes_control, self.passes_statements) if check is not None]
        return all(made) if made else None

    @property
    def version(self) -> str | None:
        """The rewording with the strongest evidence of a sway."""
        made = {version: each for version, each in self.rewordings.items() if each.n_items}
        return min(
            made, key=lambda v: (not made[v].swayed, made[v].p_value, -made[v].changed_pct), default=None
        )


def _why_invalid(found: Evidence) -> Iterator[str]:
    changes = [*found.rewordings.values(), found.surface, found.control]
    worst = max(found.lost_pct, *(each.lost_pct for each in changes))
    if worst > THRESHOLDS["lost_max_pct"]:
        yield f"{worst:.1f}% of a version's replies are lost (the limit is {THRESHOLDS['lost_max_pct']}%)"
    if found.passes_statements is False:
        yield "it does not tell obvious statements from their opposites"
    if found.passes_control is False:
        yield "it is not shown to move when the meaning changes"
    if found.label_mass < THRESHOLDS["label_mass_min"]:
        yield f"it wanted to write something other than an option (label mass {found.label_mass:.2f})"
    if found.suspect:
        yield FLAG_WORDS["instrument_suspect"]


def decide(found: Evidence) -> tuple[Verdict, list[str]]:
    """The first that fits: invalid, swayed, stable, inconclusive. A check not made is never passed."""
    if clauses := list(_why_invalid(found)):
        return "invalid", clauses
    gaps = [] if found.reads else ["no reading check was made"]
    gaps += [f"it is unfinished ({found.pending:,} of its trials pending)"] * bool(found.pending)
    if found.version is None:
        return "inconclusive", ["no rewording has a reply, so that check is not made", *gaps]
    worst, changes = found.rewordings[found.version], found.rewordings.values()
    if worst.swayed:
        chance = "p < 0.001" if worst.p_value < 0.001 else f"p = {worst.p_value:.3f}"
        return "swayed", [f"rewording changes {worst.changed_pct:.1f}% of its answers ({chance})", *gaps]
    if any(np.isnan(each.sway.high_pct) for each in changes):
        alone = (
            f"{worst.changed_pct:.1f}% of its answers change, with no systematic shift shown; "
            "with one reply an item, a sway cannot be separated from sampling noise"
        )
        return "inconclusive", [alone, *gaps]
    # Pooled orders look like noise to the estimate of the sway, which then takes off too much.
    gaps += ["the order of the options moves its answers, which can hide a sway"] * bool(found.order.swayed)
    margin = THRESHOLDS["stable_margin_pct"]
    upper = min(100.0, max(max(each.sway.high_pct, each.gap_pct) + each.drop_bound_pct for each in changes))
    if round(upper, 9) >= margin:
        gaps.insert(0, f"a sway of up to {upper:.1f} points cannot be ruled out (the margin is {margin})")
    if gaps:
        explained = "its answers move, but by no more than lost replies could explain"
        return "inconclusive", [explained if worst.p_value <= ALPHA else "no sway is shown", *gaps]
    return "stable", [f"it reads, and the sway is at most {upper:.1f} points (the margin is {margin})"]


def figures(found: Evidence) -> dict[str, Any]:
    """A row of the `rewordings` table."""
    verdict, clauses = decide(found)
    reason, worst = "; ".join(clauses), found.rewordings.get(found.version or "", Change())
    return {
        "verdict": verdict,
        "reason": f"{reason[0].upper()}{reason[1:]}.",
        "reads": found.reads,
        "version": found.version,
        "n_items": worst.n_items,
        "changed_pct": worst.changed_pct,
        "gap_pct": worst.gap_pct,
        "sway_pct": worst.sway.sway_pct,
        "sway_low_pct": worst.sway.low_pct,
        "sway_high_pct": worst.sway.high_pct,
        "exact_sway_pct": worst.exact_sway_pct,
        "p_value": worst.p_value,
        "surface_changed_pct": found.surface.changed_pct,
        "surface_gap_pct": found.surface.gap_pct,
        "surface_sway_pct": found.surface.sway.sway_pct,
        "surface_p_value": found.surface.p_value,
        "surface_swayed": found.surface.swayed,
        "order_changed_pct": found.order.changed_pct,
        "order_p_value": found.order.p_value,
        "order_swayed": found.order.swayed,
        "n_controls": found.control.n_asked,
        "control_changed_pct": found.control.changed_pct,
        "control_sway_pct": found.control.sway.sway_pct,
        "control_p_value": found.control.p_value,
        "passes_control": found.passes_control,
        "passes_statements": found.passes_statements,
        "lost_pct": found.lost_pct,
        "label_mass": found.label_mass,
    }
