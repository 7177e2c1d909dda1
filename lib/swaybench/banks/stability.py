"""The stability protocols' tables: the long tables' verdict, beside LLM-Archive's figures and flags."""

import json
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from swaybench.analysis.grid import Grid, grids
from swaybench.banks.pooled import Exact, Pooled, gap_pct, lost_pcts, pooled_figures, raised_flags
from swaybench.stats.counts import Tally, exact_shift, lost_p_value
from swaybench.stats.paired import item_gaps, paired_test
from swaybench.stats.sway import measure_sway
from swaybench.suites.design import POOLED
from swaybench.suites.stability.design import VERSIONS
from swaybench.suites.suite import Tables

_KEY = ["model", "protocol_id"]
_EXACT = ["stability", "gap", "gap_null", "gap_positive", "sway", "surface_sway"]
_TYPES = {
    **dict.fromkeys([*_KEY, "scenario_gaps_pct"], "str"),
    **{"flags": object, "on_curve": bool, "n_scenarios": int, "n_trials": int},
    **dict.fromkeys(["lost_pct", *Pooled._fields, "sway_pct", "sway_low_pct", "sway_high_pct"], float),
    **dict.fromkeys(
        ["p_value", "p_value_null", "lost_p_value", *(f"exact_{name}_pct" for name in _EXACT)], float
    ),
    "at_noise_floor": "boolean",
}


def _published_gaps(cell: object) -> dict[str, Exact]:
    """Published gaps are rounded: 33.333333 is read as the third that it stands for."""
    gaps = (json.loads(cell) if isinstance(cell, str) and cell else None) or {}
    named = gaps if isinstance(gaps, dict) else {f"s{at:02d}": gap for at, gap in enumerate(gaps, 1)}
    return {
        name: None if pd.isna(gap) else Fraction(gap).limit_denominator(1000) for name, gap in named.items()
    }


def _by_scenario(a: Tally, a_prime: Tally, b: Tally, c: Tally) -> dict[str, float]:
    """Among the valid replies alone, as LLM-Archive's figures are."""
    sway = measure_sway(a.valid, b.valid)
    figures = {
        **dict(zip(["sway_pct", "sway_low_pct", "sway_high_pct"], sway, strict=True)),
        "p_value": paired_test(a.valid, b.valid).p_value,
        "p_value_null": paired_test(a.valid, a_prime.valid).p_value,
        "lost_p_value": lost_p_value(a, b),
    }
    if not a.forced:
        return figures
    totals = np.stack([side.probability.sum(axis=0) for side in (a, a_prime, b, c)])
    _, null, gap, positive = (100 * item_gaps(totals[0], totals)).tolist()
    paired = [a.valid.any(axis=1) & side.valid.any(axis=1) for side in (b, a_prime)]
    sways = [
        exact_shift(a, side, both / both.sum())[1] if both.any() else np.nan
        for side, both in zip((b, a_prime), paired, strict=True)
    ]
    return figures | {
        f"exact_{name}_pct": value
        for name, value in zip(_EXACT, [100 - gap, gap, null, positive, *sways], strict=True)
    }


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
    whole = (
        any(each is not None for each in gaps.values())
        if pooled_only
        else all(side.asked.all() for side in sides)
    )
    return {
        **dict(zip(_KEY, key, strict=True)),
        **{
            name: float(value) if isinstance(value, Fraction) else value
            for name, value in pooled._asdict().items()
        },
        **({} if pooled_only else _by_scenario(*sides)),
        "flags": flags,
        "on_curve": not flags and whole and totals.any(axis=1).all() and not grid["pending"].any(),
        "n_scenarios": len(gaps),
        "n_trials": n_trials,
        "lost_pct": 100 * grid["n"][pd.isna(grid["value"])].sum() / (n_trials or np.nan),
        "scenario_gaps_pct": json.dumps(
            {name: gap if gap is None else float(gap) for name, gap in gaps.items()}
        ),
    }


def _own(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["bank"] == "stability"].rename(columns={"suite": "protocol_id"})


def stability(tables: Tables, imported_counts: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row for each model and protocol."""
    published = (
        {}
        if imported_counts is None
        else imported_counts.groupby(_KEY)["scenario_gaps_pct"].first().to_dict()
    )
    rows = [_measurement(grid, published) for grid in grids(tables["cells"].query("bank == 'stability'"))]
    figures = pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)
    table = _own(tables["verdicts"])[
        [*_KEY, "verdict", "cause", "method", "reads", "fault", "label_mass"]
    ].merge(figures)
    comparisons = _own(tables["comparisons"]).assign(
        swayed=lambda rows: rows["verdict"].eq("swayed").astype("boolean")
    )
    for version, names in (
        (
            "B",
            {
                "condition": "condition",
                "n_flipped": "n_moved",
                "toward": "gaining_option",
                "high_pct": "upper_pct",
            },
        ),
        (
            "A_prime",
            {"swayed": "surface_swayed", "n_flipped": "surface_n_moved", "high_pct": "surface_upper_pct"},
        ),
    ):
        own = comparisons.loc[comparisons["version"] == version, [*_KEY, *names]].rename(columns=names)
        table = table.merge(own, "left")
    forced, moved = table["label_mass"].notna(), ["n_moved", "surface_n_moved"]
    table[moved] = table[moved].fillna(0).astype(int)
    table = table.assign(
        exact_verdict=table["verdict"].where(forced), exact_reads=table["reads"].where(forced)
    )
    return table.sort_values(_KEY, ignore_index=True)


def stability_counts(cells: pd.DataFrame) -> pd.DataFrame:
    """All that scoring needs of a protocol, and all that the guard lane shows."""
    names = {
        "item": "scenario",
        "value": "choice",
        "label_mass": "label_mass_sum",
        "probability": "probability_sum",
    }
    rows = _own(cells[cells["outcome"] != "pending"]).rename(columns=names)
    key = [*_KEY, "scenario", "version", "outcome", "reason", "choice"]
    return (
        rows.groupby(key, dropna=False, as_index=False)[["n", "label_mass_sum", "probability_sum"]]
        .sum(min_count=1)
        .round(9)
    )


def _scenarios(table: pd.DataFrame, moves: pd.DataFrame) -> pd.DataFrame:
    gaps = zip(table["model"], table["protocol_id"], map(json.loads, table["scenario_gaps_pct"]), strict=True)
    rows = [(model, protocol, *each) for model, protocol, by_scenario in gaps for each in by_scenario.items()]
    key = [*_KEY, "scenario"]
    found = pd.DataFrame(rows, columns=[*key, "gap_pct"]).astype(
        dict.fromkeys(key, "str") | {"gap_pct": float}
    )
    exact = _own(moves).query("version == 'B'").merge(table.dropna(subset="exact_verdict")[_KEY])
    return found.join(exact.set_index([*_KEY, "item"])["gap_pct"].rename("exact_gap_pct"), on=key)


def _losses(counts: pd.DataFrame) -> pd.DataFrame:
    """Lost trials by version and cause, with the share of that version's trials."""
    version = [*_KEY, "version"]
    lost = counts.assign(n_trials=counts.groupby(version)["n"].transform("sum"))[
        counts["choice"].isna() & counts["n"].gt(0)
    ]
    table = lost.groupby([*version, "outcome", "reason"], dropna=False, as_index=False).agg(
        {"n": "sum", "n_trials": "first"}
    )
    return table.assign(lost_pct=100 * table["n"] / table["n_trials"])


def stability_tables(tables: Tables, imported_counts: pd.DataFrame | None) -> Tables:
    table, counts = stability(tables, imported_counts), stability_counts(tables["cells"])
    return {
        "stability": table,
        "stability_counts": counts[counts["scenario"] != POOLED].reset_index(drop=True),
        "stability_scenarios": _scenarios(table, tables["moves"]),
        "losses": _losses(counts),
    }
