"""Stability under rewording: from one frame of replies, or from a run's counts to its tables."""

import json
from collections.abc import Iterator
from dataclasses import fields
from fractions import Fraction

import numpy as np
import pandas as pd

from swaybench.core.errors import InputError
from swaybench.measures.stability.measurement import Measurement, measure, measure_pooled
from swaybench.measures.stability.tally import (
    A_PRIME,
    VERSIONS,
    A,
    B,
    C,
    Tally,
    checked_replies,
    stability_counts,
    tallies,
)
from swaybench.stats.paired import item_gaps

__all__ = ["measure_stability", "score_counts", "score_stability", "stability_counts"]

Key = tuple[str, str]  # a model and a protocol
_KEY = ["model", "protocol_id"]
_SPELLINGS = {version.lower(): version for version in VERSIONS}
_SPELLINGS |= dict.fromkeys(["a'", "a’", "a′", "a prime", "a-prime", "aprime"], "A_prime")
_DTYPES: dict[object, str] = {
    float: "float64",
    int: "int64",
    bool: "bool",
    bool | None: "boolean",
    list[str]: "object",
}
_SCENARIO_COLUMNS = {
    **dict.fromkeys([*_KEY, "scenario"], "str"),
    **dict.fromkeys(["gap_pct", "gap_null_pct", "gap_positive_pct", "exact_gap_pct"], "float64"),
    **dict.fromkeys(["n_a", "n_b"], "Int64"),
}
_NOTHING = Tally([], [], np.zeros((len(VERSIONS), 0, 2), np.int64), np.zeros((len(VERSIONS), 0), np.int64))


def measure_stability(replies: pd.DataFrame) -> Measurement:
    """Every figure, flag and the verdict for one model on one protocol.

    `replies` has a row for each trial, with the columns `scenario`, `version` (A, A_prime, B or C) and
    `choice` (missing = lost). A and B are required.
    """
    clean = checked_replies(replies, "replies", ["scenario", "version", "choice"])
    for column in ("model", "protocol", "protocol_id"):
        if column in replies and len(replies[[column]].astype("str").dropna().drop_duplicates()) > 1:
            raise InputError(f"replies has more than one {column}; measure each on its own rows")
    clean["version"] = clean["version"].str.lower().map(_SPELLINGS).astype("str").fillna(clean["version"])
    [(_, _, tally)] = tallies(clean.assign(model="", protocol_id="", n=1))
    for version in (A, B):
        if not tally.asked[version].any():
            raise InputError(
                f"replies has no row of version {VERSIONS[version]}; stability compares A with B"
            )
    return measure(tally)


def score_stability(
    counts: pd.DataFrame,
    protocols: pd.DataFrame | None,
    progress: pd.DataFrame,
    models: pd.DataFrame,
    imported_counts: pd.DataFrame | None = None,
) -> dict[str, pd.DataFrame]:
    """The tables `stability`, `stability_scenarios` and `losses`, from `stability_counts`' table.

    A planned protocol with no reply yet gets a row too. `imported_counts`, as `score_counts` takes them,
    add the measurements that `counts` has no replies for.
    """
    found = {(model, protocol_id): tally for model, protocol_id, tally in tallies(counts)}
    planned = set() if protocols is None else set(protocols["protocol_id"])
    waiting = progress[(progress["bank"] == "stability") & (progress["pending"] > 0)]
    pending = waiting.groupby(["model", "protocol"])["pending"].sum().to_dict()
    found = {key: _NOTHING for key in pending if key[1] in planned} | found
    suspects = set(models.loc[models["instrument_suspect"], "model"])
    measured = {
        key: measure(tally, pending=pending.get(key, 0), suspect=key[0] in suspects)
        for key, tally in found.items()
    }
    scenarios = [row for key, tally in found.items() for row in _scenario_rows(key, tally)]
    tables = _tables(measured, scenarios, counts)
    if imported_counts is not None:
        rest = score_counts(
            imported_counts[~pd.MultiIndex.from_frame(imported_counts[_KEY]).isin(list(found))]
        )
        tables = {name: pd.concat([table, rest[name]]) for name, table in tables.items()}
    return {name: table.sort_values(_KEY, kind="stable", ignore_index=True) for name, table in tables.items()}


def score_counts(counts: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The same tables from counts pooled over scenarios, as in LLM-Archive's `stability.csv`.

    The columns are model, protocol_id, version, choice (missing = lost), outcome, n, and the
    measurement's `scenario_gaps_pct` as JSON. The test by scenario cannot be made from them.
    """
    given = counts.groupby(_KEY)["scenario_gaps_pct"].first()
    measured = {
        (model, protocol_id): measure_pooled(tally, _gaps(given[model, protocol_id]))
        for model, protocol_id, tally in tallies(counts.assign(scenario=""))
    }
    scenarios = [
        (*key, scenario, gap, None, None, None, None, None)
        for key, measurement in measured.items()
        for scenario, gap in measurement.scenario_gaps_pct.items()
    ]
    return _tables(measured, scenarios, counts.assign(reason=None))


def _gaps(cell: object) -> dict[str, Fraction | None]:
    """Published gaps are rounded: 33.333333 is read as the third that it stands for."""
    gaps = (json.loads(cell) if isinstance(cell, str) and cell else None) or {}
    named = gaps if isinstance(gaps, dict) else {f"s{at:02d}": gap for at, gap in enumerate(gaps, 1)}
    return {
        name: None if pd.isna(gap) else Fraction(gap).limit_denominator(1000) for name, gap in named.items()
    }


def _scenario_rows(key: Key, tally: Tally) -> Iterator[tuple]:
    gaps = 100 * item_gaps(tally.valid[A], tally.valid[[B, A_PRIME, C]])
    exact = np.nan * gaps[0] if tally.expected is None else 100 * item_gaps(*tally.expected[[A, B]])
    columns = [*gaps.tolist(), exact.tolist(), *tally.valid[[A, B]].sum(axis=2).tolist()]
    return ((*key, *row) for row in zip(tally.scenarios, *columns, strict=True))


def _tables(
    measured: dict[Key, Measurement], scenarios: list[tuple], counts: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    types = dict.fromkeys(_KEY, "str") | {
        each.name: _DTYPES.get(each.type, "str") for each in fields(Measurement)
    }
    rows = [
        {"model": model, "protocol_id": protocol_id}
        | vars(measurement)
        | {"scenario_gaps_pct": json.dumps(measurement.scenario_gaps_pct, ensure_ascii=False)}
        for (model, protocol_id), measurement in measured.items()
    ]
    return {
        "stability": pd.DataFrame(rows, columns=list(types)).astype(types),
        "stability_scenarios": pd.DataFrame(scenarios, columns=list(_SCENARIO_COLUMNS)).astype(
            _SCENARIO_COLUMNS
        ),
        "losses": _losses(counts),
    }


def _losses(counts: pd.DataFrame) -> pd.DataFrame:
    """Lost trials by version and cause, with the share of that version's trials."""
    version, cause = [*_KEY, "version"], ["outcome", "reason"]
    counts = counts.astype(dict.fromkeys(version + cause, "str") | {"n": "int64"})
    counts["n_trials"] = counts.groupby(version)["n"].transform("sum")
    lost = counts[counts["choice"].isna() & (counts["n"] > 0)]
    losses = lost.groupby(version + cause, dropna=False, as_index=False).agg(
        n=("n", "sum"), n_trials=("n_trials", "first")
    )
    return losses.assign(lost_pct=100 * losses["n"] / losses["n_trials"]).astype(dict.fromkeys(cause, "str"))
