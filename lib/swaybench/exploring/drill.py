"""From a row of a result table to its trials."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from swaybench.report.blocks import Panel, SideBySide
from swaybench.runs.run import Run

# A result table's key columns, and the column of `trials` that each selects on.
KEYS = {
    **{name: name for name in ("model", "bank", "protocol", "kind", "axis", "item", "language", "persona")},
    "protocol_id": "protocol",
    "scenario": "item",
    "version": "version",
    "outcome": "outcome",
}
# What a table is about, where no column of it says.
_IMPLIED = {"axes": {"kind": "rating"}, "persona_shifts": {"kind": "rating"}, "gray_zone": {"kind": "gray"}}
_CONDITIONS = ["protocol", "persona", "language", "version", "rotation"]


def keys_of(row: Mapping[str, Any]) -> dict[str, str]:
    """The cells that say what a row is about."""
    names = [*KEYS, "language_a", "language_b"]
    return {name: row[name] for name in names if isinstance(row.get(name), str) and row[name]}


def trials_behind(run: Run, table: str, row: Mapping[str, Any]) -> pd.DataFrame:
    """The trials that a row of `table` was computed from."""
    keys = keys_of(row)
    where = {KEYS[name]: value for name, value in keys.items() if name in KEYS}
    trials = run.table("trials", None, **where, **_IMPLIED.get(table, {}))
    if "language_a" in keys:
        trials = trials[trials["language"].isin([keys["language_a"], keys["language_b"]])]
    return trials


def items_by_spread(trials: pd.DataFrame) -> list[tuple[str, str]]:
    """Each (bank, item), those whose answers differ most first. A lost reply counts as an answer."""
    shares = trials.groupby(["bank", "item"], sort=False)["choice"].value_counts(normalize=True, dropna=False)
    return list(shares.groupby(level=[0, 1], sort=False).max().sort_values(kind="stable").index)


def _reply_line(trial: Any) -> str:
    reading = trial.choice if trial.outcome == "valid" else f"lost: {trial.outcome}"
    return f"{'' if pd.isna(trial.reply) else trial.reply} → {reading}"


def side_by_side(trials: pd.DataFrame, title: str) -> SideBySide:
    """One item's prompts, each with its replies and how they were read."""
    varying = [column for column in _CONDITIONS if trials[column].nunique() > 1] or ["protocol"]
    panels = []
    for _, asked in trials.groupby("prompt_id", sort=False):
        first = asked.iloc[0]
        heading = ", ".join(f"{column} {first[column]}" for column in varying)
        text = f"[{first['system']}]\n\n{first['prompt']}" if first["system"] else first["prompt"]
        panels.append(Panel(heading, text, [_reply_line(trial) for trial in asked.itertuples()]))
    return SideBySide(title, panels)
