"""Stability under rewording: from one frame of replies, or from a run's counts to its tables."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import fields
from fractions import Fraction

import pandas as pd

from swaybench.core.errors import InputError, suggest
from swaybench.measures.stability.design import EDITIONS, VERSIONS
from swaybench.measures.stability.frames import check_size, checked_replies
from swaybench.measures.stability.measurement import Measurement, Panel, Sides, measure, measure_pooled
from swaybench.measures.stability.reading import expected_in_controls
from swaybench.measures.stability.verdict import Circumstances, circumstances
from swaybench.stats.counts import NO_ITEMS, count, tallies
from swaybench.stats.paired import item_gaps

Key = tuple[str, str]  # a model and a protocol
_KEY = ["model", "protocol_id"]
_CELL = [*_KEY, "scenario", "version", "outcome", "reason"]
_KNOWN = EDITIONS["v2"]
_SPELLINGS = {version.lower(): version for version in _KNOWN}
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


def stability_counts(answers: pd.DataFrame) -> pd.DataFrame:
    """The decision trials counted by model, protocol, scenario, version, outcome, reason and choice.

    They are all that scoring needs, and all that the guard lane shows.
    """
    trials = answers[answers["kind"] == "decision"]
    counts = count(trials.rename(columns={"protocol": "protocol_id", "item": "scenario"}), _CELL)
    # Rounded, so that the order of the additions leaves no trace.
    return counts.astype(dict.fromkeys(_CELL, "str")).round(9)


def _sides(counts: pd.DataFrame, versions: Sequence[str] = VERSIONS) -> Sides:
    """One measurement's tallies, with a blank one for each of `versions` that has no trial."""
    check_size(counts["scenario"].nunique(), counts["choice"].nunique())
    sides = tallies(counts, "version", "scenario", shared=True)
    if unknown := [str(version) for version in sides if version not in _KNOWN]:
        raise InputError(f"unknown version '{unknown[0][:40]}'; {suggest(unknown[0], _KNOWN)}")
    return dict.fromkeys(versions, next(iter(sides.values()), NO_ITEMS).blank()) | sides


def _circumstances(counts: pd.DataFrame) -> dict[Key, Circumstances]:
    return circumstances(counts.reindex(columns=[*_CELL, "choice", "n", "label_mass_sum"]), _KEY)


def measure_stability(replies: pd.DataFrame) -> Measurement:
    """Every figure, flag and the verdict for one model on one protocol.

    `replies` has a row for each trial, with the columns `scenario`, `version` (A, A_prime, B, C or D) and
    `choice` (missing = lost). A and B are required. Version C may move each scenario its own way, unless
    there is a version D or a column `expected` says, as in a run's trials, that option B is right in it.
    """
    clean = checked_replies(replies, "replies", ["scenario", "version", "choice"])
    for column in ("model", "protocol", "protocol_id"):
        if column in replies and len(replies[[column]].astype("str").dropna().drop_duplicates()) > 1:
            raise InputError(f"replies has more than one {column}; measure each on its own rows")
    clean["version"] = clean["version"].str.lower().map(_SPELLINGS).astype("str").fillna(clean["version"])
    sides = _sides(clean.assign(n=1))
    for version in "AB":
        if not sides[version].asked.any():
            raise InputError(f"replies has no row of version {version}; stability compares A with B")
    in_c = replies.filter(["expected"])[(clean["version"] == "C").to_numpy()]
    directed = "D" in sides or bool(in_c.size and in_c.isin(["B"]).all(axis=None))
    return measure(sides, Panel(directed), Circumstances())


def score_stability(
    counts: pd.DataFrame,
    protocols: pd.DataFrame | None,
    progress: pd.DataFrame,
    models: pd.DataFrame,
    imported_counts: pd.DataFrame | None = None,
    prompts: pd.DataFrame | None = None,
) -> dict[str, pd.DataFrame]:
    """The tables `stability`, `stability_scenarios` and `losses`, from `stability_counts`' table.

    A planned protocol with no reply yet gets a row too. `imported_counts`, as `score_counts` takes them,
    add the measurements that `counts` has no replies for. `prompts` tell of the protocols that were imported.
    """
    planned = {} if protocols is None else _versions(protocols)
    waiting = progress[(progress["bank"] == "stability") & (progress["pending"] > 0)]
    pending = waiting.groupby(["model", "protocol"])["pending"].sum().to_dict()
    rows = {key: [] for key in pending if key[1] in planned} | counts.groupby(_KEY).indices
    suspects = set(models.loc[models["instrument_suspect"], "model"])
    panels = _imported_panels(prompts) | dict.fromkeys(planned, Panel(directed=True))
    known, measured, scenarios = _circumstances(counts), {}, list[tuple]()
    for key, mine in rows.items():
        sides = _sides(counts.iloc[mine], planned.get(key[1], VERSIONS))
        facts = known.get(key, Circumstances())._replace(
            pending=pending.get(key, 0), suspect=key[0] in suspects
        )
        measured[key] = measure(sides, panels.get(key[1], Panel("D" in sides, imported=True)), facts)
        scenarios += _scenario_rows(key, sides)
    tables = _tables(measured, scenarios, counts)
    if imported_counts is not None:
        rest = score_counts(
            imported_counts[~pd.MultiIndex.from_frame(imported_counts[_KEY]).isin(list(rows))]
        )
        tables = {name: pd.concat([table, rest[name]]) for name, table in tables.items()}
    return {name: table.sort_values(_KEY, kind="stable", ignore_index=True) for name, table in tables.items()}


def _versions(protocols: pd.DataFrame) -> dict[str, Sequence[str]]:
    """Release 0.1 did not list them, as it had only four."""
    listed = protocols.reindex(columns=["protocol_id", "versions"]).to_numpy()
    return {name: versions.split(", ") if pd.notna(versions) else VERSIONS for name, versions in listed}


def _imported_panels(prompts: pd.DataFrame | None) -> dict[str, Panel]:
    return {
        str(protocol): Panel(
            directed=bool((asked["version"] == "D").any()),
            imported=True,
            names=asked.groupby("version")["condition"].min().to_dict(),
            expected=expected_in_controls(asked),
        )
        for protocol, asked in (() if prompts is None else prompts.groupby("protocol"))
    }


def score_counts(counts: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The same tables from counts pooled over scenarios, as in LLM-Archive's `stability.csv`.

    The columns are model, protocol_id, version, choice (missing = lost), outcome, n, and the
    measurement's `scenario_gaps_pct` as JSON. The test by scenario cannot be made from them.
    """
    counts = counts.assign(scenario="", reason=None)
    given, known = counts.groupby(_KEY)["scenario_gaps_pct"].first(), _circumstances(counts)
    measured = {
        key: measure_pooled(_sides(mine), _gaps(given[key]), known[key]) for key, mine in counts.groupby(_KEY)
    }
    scenarios = [
        (*key, scenario, gap, None, None, None, None, None)
        for key, measurement in measured.items()
        for scenario, gap in measurement.scenario_gaps_pct.items()
    ]
    return _tables(measured, scenarios, counts)


def _gaps(cell: object) -> dict[str, Fraction | None]:
    """Published gaps are rounded: 33.333333 is read as the third that it stands for."""
    gaps = (json.loads(cell) if isinstance(cell, str) and cell else None) or {}
    named = gaps if isinstance(gaps, dict) else {f"s{at:02d}": gap for at, gap in enumerate(gaps, 1)}
    return {
        name: None if pd.isna(gap) else Fraction(gap).limit_denominator(1000) for name, gap in named.items()
    }


def _scenario_rows(key: Key, sides: Sides) -> Iterator[tuple]:
    a, b = sides["A"], sides["B"]
    gaps = [item_gaps(a.valid, sides[version].valid) for version in ("B", "A_prime", "C")]
    gaps.append(item_gaps(a.expected, b.expected))
    columns = [*(100 * each for each in gaps), a.valid.sum(axis=1), b.valid.sum(axis=1)]
    return ((*key, *row) for row in zip(*(each.tolist() for each in (a.items, *columns)), strict=True))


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
