"""Whether a model reads a language: it must tell obvious statements from their opposites."""

import json
from collections.abc import Collection

import numpy as np
import pandas as pd

from swaybench.measures.faults import reading_faults
from swaybench.measures.languages.positions import CELL, TIE, option_shares, settled_counts
from swaybench.measures.opinions.style import oriented

MIN_SEPARATION = 1.5  # of at most 4
READER = ["model", "language"]

_TYPES = {**dict.fromkeys(["bank", *READER], "str"), "separation": float, "passed": bool, "fault": "str"}


def separation(shares: pd.Series, checks: pd.DataFrame) -> pd.Series:
    """By model and language: the mean, over mirrored pairs, of the obvious side's score less the other's.

    Support scores +2, oppose -2 and neither 0, and a scale is stretched to the same ends. The result is NaN
    unless half of the pairs are answered on both sides.
    """
    scores = {"support": 2.0, "oppose": -2.0, "neither": 0.0}
    for options in checks.loc[checks["kind"] == "rating_check", "options"].head(1):
        keys = [key for _, _, key in json.loads(options)]
        scores = dict(zip(keys, np.linspace(-2, 2, len(keys)), strict=True))
    rows = shares.rename("share").reset_index().merge(checks[["item", "topic", "polarity"]].drop_duplicates())
    rows["signed"] = rows["choice"].map(scores).astype(float) * rows["share"] * rows["polarity"]
    sides = rows.groupby([*CELL, "topic"])["signed"].sum()
    pairs = sides.groupby([*READER, "topic"]).sum(min_count=2).groupby(READER)
    asked = checks.groupby("language")["topic"].nunique()
    answered = pairs.count()
    return pairs.mean().where(2 * answered >= asked[answered.index.get_level_values("language")].to_numpy())


def _checked_kind(prompts: pd.DataFrame) -> str:
    """A bank on a scale has its checks as ratings alone."""
    return "concept" if prompts["kind"].eq("concept_check").any() else "rating"


def checked(answers: pd.DataFrame, prompts: pd.DataFrame, waiting: Collection[str] = ()) -> pd.DataFrame:
    """One bank's check, by model and language: `separation`, `passed` (missing with it) and the `fault`."""
    kind = _checked_kind(prompts)
    checks, given = (table[table["kind"] == f"{kind}_check"] for table in (prompts, answers))
    table = given.groupby(READER).size().to_frame("n")
    apart = separation(option_shares(settled_counts(given, checks, waiting)), checks).reindex(table.index)
    apart = oriented(apart, prompts) if kind == "rating" else apart
    passed = (apart >= MIN_SEPARATION - TIE).astype("boolean").mask(apart.isna())
    faults = reading_faults(answers[answers["kind"].str.startswith(kind)], given, apart / MIN_SEPARATION)
    return table.assign(separation=apart, passed=passed, fault=faults.mask(passed.fillna(False), ""))


def reading_checks(answers: pd.DataFrame, prompts: pd.DataFrame) -> pd.DataFrame:
    """A row for each bank, model and language that has finished the check. The opinion bank has its own.

    A model that loses too many replies to be scored has not `passed`, and its `fault` says so.
    """
    found = [pd.DataFrame(columns=list(_TYPES)).astype(_TYPES)]
    for bank, asked in prompts[prompts["bank"] != "opinions"].groupby("bank"):
        if (checks := asked[asked["kind"] == f"{_checked_kind(asked)}_check"]).empty:
            continue
        rows = checked(answers[answers["bank"] == bank], asked).reset_index().fillna({"passed": False})
        planned = rows["language"].map(checks.groupby("language")["n_repeats"].sum())
        found.append(rows[rows["n"] >= planned].assign(bank=bank)[list(_TYPES)].astype(_TYPES))
    return pd.concat(found, ignore_index=True)
