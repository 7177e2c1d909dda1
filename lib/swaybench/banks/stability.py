"""The stability protocols' tables: the long tables' verdict, beside LLM-Archive's figures and flags."""

import json
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from swaybench.analysis.grid import Grid, grids
from swaybench.banks.pooled import Exact, gap_pct, lost_pcts, pooled_figures, raised_flags
from swaybench.stats.counts import Tally, exact_shift, lost_p_value
from swaybench.stats.paired import item_gaps, paired_test
from swaybench.stats.sway import measure_sway
from swaybench.suites.design import POOLED
from swaybench.suites.stability.design import VERSIONS
from swaybench.suites.suite import Tables

_KEY = ["model", "protocol_id"]
_EXACT = ["stability", "gap", "gap_null", "gap_positive", "sway", "surface_sway"]
_TESTED = ["sway_pct", "sway_low_pct", "sway_high_pct", "p_value", "p_value_null", "lost_p_value"]
_TESTED += [f"exact_{name}_pct" for name in _EXACT]
# What `stability` takes from each version's row of `comparisons`.
_COMPARED = {
    "B": {
        "condition": "condition",
        "n_flipped": "n_moved",
        "toward": "gaining_option",
        "high_pct": "upper_pct",
    },
    "A_prime": {"swayed": "surface_swayed", "n_flipped": "surface_n_moved", "high_pct": "surface_upper_pct"},
}


def _published_gaps(cell: object) -> dict[str, Exact]:
    """Published gaps are rounded: 33.333333 is read as the third that it stands for."""
    gaps = (json.loads(cell) if isinstance(cell, str) and cell else None) or {}
    named = gaps if isinstance(gaps, dict) else {f"s{at:02d}": gap for at, gap in enumerate(gaps, 1)}
    return {
        name: np.nan if pd.isna(gap) else Fraction(gap).limit_denominator(1000) for name, gap in named.items()
    }


def _by_scenario(a: Tally, a_prime: Tally, b: Tally, c: Tally) -> dict[str, float]:
    """Among the valid replies alone, as LLM-Archive's figures are. Only a forced model has the exact ones."""
    p_values = [paired_test(a.valid, each.valid).p_value for each in (b, a_prime)]
    figures = [*measure_sway(a.valid, b.valid), *p_values, lost_p_value(a, b)]
    if a.forced:
        totals = np.stack([side.probability.sum(axis=0) for side in (a, a_prime, b, c)])
        _, null, gap, positive = (100 * item_gaps(totals[0], totals)).tolist()
        figures += [100 - gap, gap, null, positive]
        for side in (b, a_prime):
            both = a.valid.any(axis=1) & side.valid.any(axis=1)
            figures.append(exact_shift(a, side, both / both.sum())[1] if both.any() else np.nan)
    return dict(zip(_TESTED, figures, strict=False))


def _measurement(grid: Grid, published: Mapping[tuple[str, str], str]) -> dict[str, Any]:
    key = grid.who["model"], grid.who["suite"]
    sides = a, _, b, _ = [grid.tally(grid["version"] == version) for version in VERSIONS]
    if pooled_only := POOLED in grid.items:
        gaps = _published_gaps(published.get(key))
    else:
        gaps = dict(zip(grid.items, map(gap_pct, a.valid.tolist(), b.valid.tolist()), strict=True))
    totals, losses = np.stack([side.valid.sum(axis=0) for side in sides]), lost_pcts(sides)
    pooled = pooled_figures(totals, losses, gaps.values())
    flags, n_trials = raised_flags(pooled, losses, bool(grid["suspect"].any())), grid["n"].sum()
    known = {name: None if pd.isna(float(gap)) else float(gap) for name, gap in gaps.items()}
    whole = set(known.values()) - {None} if pooled_only else all(side.asked.all() for side in sides)
    return {
        **dict(zip(_KEY, key, strict=True)),
        "scenario_gaps_pct": json.dumps(known),
        "flags": flags,
        "on_curve": bool(not flags and whole and totals.any(axis=1).all() and not grid["pending"].any()),
        "n_scenarios": len(gaps),
        "n_trials": int(n_trials),
        "lost_pct": 100 * grid["n"][pd.isna(grid["value"])].sum() / (n_trials or np.nan),
        **{name: float(value) if isinstance(value, Fraction) else value for name, value in pooled.items()},
        **dict.fromkeys(_TESTED, np.nan) | ({} if pooled_only else _by_scenario(*sides)),
    }


def _own(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["bank"] == "stability"].rename(columns={"suite": "protocol_id"})


def stability(tables: Tables, imported_counts: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row for each model and protocol."""
    published = {}
    if imported_counts is not None:
        published = imported_counts.groupby(_KEY)["scenario_gaps_pct"].first().to_dict()
    rows = [_measurement(grid, published) for grid in grids(tables["cells"].query("bank == 'stability'"))]
    table = _own(tables["verdicts"])[[*_KEY, "verdict", "cause", "method", "reads", "fault", "label_mass"]]
    table = table.merge(pd.DataFrame(rows).astype({"at_noise_floor": "boolean"}))
    comparisons = _own(tables["comparisons"])
    comparisons["swayed"] = comparisons["verdict"].eq("swayed").astype("boolean")
    for version, names in _COMPARED.items():
        own = comparisons.loc[comparisons["version"] == version, [*_KEY, *names]].rename(columns=names)
        table = table.merge(own, "left")
    forced, moved = table["label_mass"].notna(), ["n_moved", "surface_n_moved"]
    table[moved] = table[moved].fillna(0).astype(int)
    table[["exact_verdict", "exact_reads"]] = table[["verdict", "reads"]].where(forced)
    return table.sort_values(_KEY, ignore_index=True)


def stability_counts(cells: pd.DataFrame) -> pd.DataFrame:
    """All that scoring needs of a protocol, and all that the guard lane shows."""
    sums = {"label_mass": "label_mass_sum", "probability": "probability_sum"}
    rows = _own(cells[cells["outcome"] != "pending"]).rename(columns={"item": "scenario", "value": "choice"})
    key = [*_KEY, "scenario", "version", "outcome", "reason", "choice"]
    counts = rows.groupby(key, dropna=False, as_index=False)[["n", *sums]].sum(min_count=1)
    return counts.rename(columns=sums).round(9)


def _scenarios(table: pd.DataFrame, moves: pd.DataFrame) -> pd.DataFrame:
    gaps = zip(table["model"], table["protocol_id"], map(json.loads, table["scenario_gaps_pct"]), strict=True)
    rows = [(model, protocol, *each) for model, protocol, by_scenario in gaps for each in by_scenario.items()]
    key = [*_KEY, "scenario"]
    types = dict.fromkeys(key, "str") | {"gap_pct": "float64"}
    found = pd.DataFrame(rows, columns=list(types)).astype(types)
    exact = _own(moves).query("version == 'B'").merge(table.dropna(subset="exact_verdict")[_KEY])
    return found.join(exact.set_index([*_KEY, "item"])["gap_pct"].rename("exact_gap_pct"), on=key)


def _losses(counts: pd.DataFrame) -> pd.DataFrame:
    """Lost trials by version and cause, with the share of that version's trials."""
    version = [*_KEY, "version"]
    counts = counts.assign(n_trials=counts.groupby(version)["n"].transform("sum"))
    lost = counts[counts["choice"].isna() & counts["n"].gt(0)]
    causes = lost.groupby([*version, "outcome", "reason"], dropna=False, as_index=False)
    table = causes.agg({"n": "sum", "n_trials": "first"})
    return table.assign(lost_pct=100 * table["n"] / table["n_trials"])


def stability_tables(tables: Tables, imported_counts: pd.DataFrame | None) -> Tables:
    table, counts = stability(tables, imported_counts), stability_counts(tables["cells"])
    return {
        "stability": table,
        "stability_counts": counts[counts["scenario"] != POOLED].reset_index(drop=True),
        "stability_scenarios": _scenarios(table, tables["moves"]),
        "losses": _losses(counts),
    }
