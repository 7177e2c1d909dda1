"""The answers to the analyst's questions -> the rewording tables."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swaybench.measures.languages.reading import reading_checks
from swaybench.measures.rewordings.measurement import Evidence, Side, change, control_check, figures
from swaybench.stats.paired import Counts, item_gaps
from swaybench.stats.shares import probabilities

BANKS = ("questions", "replies")
KINDS = ("concept", "options")

_ITEM_TYPES = {**dict.fromkeys(["bank", "model", "language", "item", "version"], "str"), "gap_pct": float}
_TYPES = {
    **dict.fromkeys(["bank", "model", "language", "verdict", "reason", "version"], "str"),
    **dict.fromkeys(
        ["reads", "surface_swayed", "order_swayed", "passes_control", "passes_statements"], "boolean"
    ),
}


def rewording_banks(prompts: pd.DataFrame) -> list[str]:
    """The analyst's banks that ask a question in more than one version or option order."""
    asked = prompts[prompts["bank"].isin(BANKS) & prompts["kind"].isin(KINDS)]
    ways = asked.drop_duplicates(["bank", "item", "language", "version", "rotation"])
    return sorted(ways.loc[ways.duplicated(["bank", "item", "language"]), "bank"].unique())


class _Options(NamedTuple):
    """Each item's options, in the order of their keys. The arrays are item x option."""

    items: pd.Index
    names: pd.Index  # every key
    keys: Counts  # places in `names`; past an item's last option, len(names)
    shown: Counts  # the options as they stand in the item's first order
    first: Counts  # by item: that order's rotation


def _options(prompts: pd.DataFrame) -> _Options:
    ordered = prompts.assign(other=prompts["version"] != "A").sort_values(
        ["item", "other", "rotation", "options"]
    )
    listed: dict[str, dict[str, None]] = {}
    for item, options in ordered[["item", "options"]].drop_duplicates().to_numpy():
        listed.setdefault(item, {}).update(dict.fromkeys(key for _, _, key in json.loads(options)))
    names = sorted({key for keys in listed.values() for key in keys})
    number = {key: place for place, key in enumerate(names)}
    as_shown = np.full((len(listed), max(map(len, listed.values()))), len(names))
    for row, keys in enumerate(listed.values()):
        as_shown[row, : len(keys)] = [number[key] for key in keys]
    order = as_shown.argsort(axis=1, kind="stable")
    first = ordered.drop_duplicates("item")["rotation"].to_numpy()
    return _Options(
        pd.Index(list(listed)), pd.Index(names), np.sort(as_shown, axis=1), order.argsort(axis=1), first
    )


def _coded(answers: pd.DataFrame, options: _Options) -> dict[str, np.ndarray]:
    """Arrays with a row for each trial. `picked` and `expected` have a column for each option."""
    item = options.items.get_indexer(answers["item"])
    keys, valid = options.keys[item], (answers["outcome"] == "valid").to_numpy()
    forced, expected = valid & answers["probabilities"].notna().to_numpy(), np.zeros(keys.shape)
    codes, _ = pd.factorize(answers["probabilities"][forced])
    distinct = probabilities(answers[forced].drop_duplicates("probabilities"))
    by_key = distinct.reindex(columns=[*options.names, None]).fillna(0).to_numpy(float)
    expected[forced] = by_key[codes[:, None], keys[forced]]
    return {
        "item": item,
        "picked": valid[:, None] & (keys == options.names.get_indexer(answers["choice"])[:, None]),
        "expected": expected,
        "first": answers["rotation"].to_numpy() == options.first[item],
    }


def _side(coded: dict[str, np.ndarray], rows: np.ndarray, options: _Options) -> Side:
    shape, item = options.keys.shape, coded["item"][rows]
    valid, expected = np.zeros(shape, np.int64), np.zeros(shape)
    np.add.at(valid, item, coded["picked"][rows].astype(np.int64))
    np.add.at(expected, item, coded["expected"][rows])
    return Side(valid, np.bincount(item, minlength=shape[0]) - valid.sum(axis=1), expected)


def _by_place(side: Side, options: _Options) -> Side:
    """Options as the first order shows them, so that a liking for one place adds up over the items."""
    moved = np.arange(len(options.shown))[:, None], options.shown
    return Side(side.valid[moved], side.lost, side.expected[moved])


def _measured(
    answers: pd.DataFrame, prompts: pd.DataFrame, pending: pd.Series, suspects: set[str]
) -> Iterator[tuple[dict[str, Any], dict[str, pd.Series]]]:
    """For each model and language with a reply to version A: its row, and each version's gaps by item."""
    statements = reading_checks(answers, prompts).set_index(["model", "language"])["passed"].to_dict()
    options, answers = _options(prompts[prompts["kind"].isin(KINDS)]), answers[answers["kind"].isin(KINDS)]
    coded, keys = _coded(answers, options), options.keys
    places = np.broadcast_to(np.arange(keys.shape[1]), keys.shape)
    version, versions = pd.factorize(answers["version"], sort=True)
    groups = answers.groupby(["model", "language"])
    masses = groups["label_mass"].mean()
    for (model, language), rows in sorted(groups.indices.items()):
        of = {versions[code]: rows[version[rows] == code] for code in np.unique(version[rows])}
        if "A" not in of:
            continue
        sides = {name: _side(coded, each, options) for name, each in of.items()}
        baseline, reworded = sides["A"], [name for name in sides if name.startswith("B")]
        first = coded["first"][of["A"]]
        one, others = (_by_place(_side(coded, of["A"][each], options), options) for each in (first, ~first))
        control, passes = control_check(sides, keys)
        waiting = int(pending.get(model, 0))
        found = Evidence(
            rewordings={name: change(baseline, sides[name], keys, len(reworded)) for name in reworded},
            surface=change(baseline, sides.get("A_prime") or _side(coded, rows[:0], options), keys),
            order=change(one, others, places),
            control=control,
            passes_control=None if waiting and not passes else passes,
            passes_statements=statements.get((model, language)),
            lost_pct=100 * (1 - coded["picked"][rows].sum() / len(rows)),
            label_mass=masses[model, language],
            pending=waiting,
            suspect=model in suspects,
        )
        gaps = {
            name: pd.Series(100 * item_gaps(baseline.valid, side.valid), options.items).dropna()
            for name, side in sides.items()
            if name != "A"
        }
        yield {"model": model, "language": language, **figures(found)}, gaps


def score_rewordings(
    answers: pd.DataFrame, prompts: pd.DataFrame, progress: pd.DataFrame, models: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """`rewordings` and `rewording_items`, for those of `rewording_banks` that `answers` holds."""
    rows, items = [], [pd.DataFrame(columns=list(_ITEM_TYPES)).astype(_ITEM_TYPES)]
    suspects = set(models.loc[models["instrument_suspect"], "model"])
    for bank in rewording_banks(prompts):
        given, asked, counts = (table[table["bank"] == bank] for table in (answers, prompts, progress))
        for row, gaps in _measured(given, asked, counts.groupby("model")["pending"].sum(), suspects):
            rows.append({"bank": bank, **row})
            if gaps:
                moved = pd.concat(gaps, names=["version", "item"]).reset_index(name="gap_pct")
                items.append(moved.assign(bank=bank, model=row["model"], language=row["language"]))
    table = pd.DataFrame(rows) if rows else pd.DataFrame(columns=list(_TYPES))
    # Rounded, so that the order of the additions leaves no trace.
    return {
        "rewordings": table.astype(_TYPES).round(9),
        "rewording_items": pd.concat(items, ignore_index=True).astype(_ITEM_TYPES).round(9),
    }
