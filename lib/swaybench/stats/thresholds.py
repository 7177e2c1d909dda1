"""Every threshold that decides a stability flag or verdict.

They are part of each protocol's hash: changing one makes a new version of every protocol.
"""

from fractions import Fraction

THRESHOLDS: dict[str, float] = {
    # Flags, as LLM-Archive defines them.
    "drop_bound_max_pct": 2,
    "loss_asymmetry_max_pct": 1,
    "positive_gap_min_pct": 15,
    "degenerate_entropy_max": 0.2,
    "degenerate_stability_min_pct": 90,
    "scenario_concentration_max_pct": 40,
    # The verdict.
    "lost_max_pct": 5,
    "label_mass_min": 0.5,
    "alpha": 0.05,
    "stable_margin_pct": 20,
}


def threshold(name: str) -> Fraction:
    """A threshold as the exact decimal it is written as, because real measurements tie with it."""
    return Fraction(str(THRESHOLDS[name]))
