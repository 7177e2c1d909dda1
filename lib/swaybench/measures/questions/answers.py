"""What each model answered to the analyst's own questions: by wording, by question and by option."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd

from swaybench.stats.counts import MAX_SHARED_OPTIONS, NONE, Tally, count, tallies

WORDING = ["item", "language", "version"]
_TIE = 1e-9


def own_prompts(prompts: pd.DataFrame) -> pd.DataFrame:
    """A sheet's or an import's own questions, without the checks and our five-point ratings.

    Imported `DECISION:` replies are the stability bank's to score, and count here only with right answers.
    """
    own = prompts["bank"].isin(["questions", "replies"]) & prompts["kind"].isin(
        ["concept", "options", "rating"]
    )
    own &= (prompts["kind"] != "rating") | (prompts["protocol"] != "ratings")
    decided = prompts["kind"] == "decision"
    # A bundled protocol expects an answer of its controls alone.
    if (decided & (prompts["expected"] != "") & (prompts["role"] != "control")).any():
        own |= decided
        if prompts["protocol"][decided].nunique() > 1:
            prompts = prompts.assign(
                item=prompts["item"].mask(decided, prompts["protocol"] + "/" + prompts["item"])
            )
    return prompts[own]


def as_given(prompts: pd.DataFrame) -> pd.Series:
    """Which prompts put a question unchanged: its baseline or, where it has none, all of its wordings."""
    baseline = prompts["role"] == "baseline"
    return baseline | (
        (prompts["role"] == "change") & ~prompts["item"].isin(prompts["item"][baseline].unique())
    )


def offered(prompts: pd.DataFrame) -> pd.DataFrame:
    """Each item's options, with their `place` in the sheet and any `side` that they have: -1, 0 or 1."""
    first = prompts.sort_values("rotation", kind="stable").drop_duplicates("item").sort_index()
    rows = []
    for item, kind, shown in first[["item", "kind", "options"]].to_numpy().tolist():
        options = json.loads(shown)
        for place, (label, words, key) in enumerate(options, 1):
            if kind == "rating":
                name = label if label == words else f"{label} = {words}"
                rows.append((item, key, name, int(key), np.sign(2 * int(key) - len(options) - 1)))
            else:
                side = {"support": 1, "oppose": -1, "neither": 0}[key] if kind == "concept" else np.nan
                rows.append((item, key, key, place, side))
    table = pd.DataFrame(rows, columns=["item", "choice", "option", "place", "side"])
    return table.astype({"item": "str", "choice": "str", "option": "str", "place": "int64", "side": float})


def _by_model(trials: pd.DataFrame, unit: list[str]) -> Iterator[tuple[str, Tally]]:
    for model, counts in count(trials, ["model", *unit]).groupby("model"):
        yield model, tallies(counts, "model", unit, shared=False)[model]


def wording_answers(trials: pd.DataFrame, prompts: pd.DataFrame, options: pd.DataFrame) -> pd.DataFrame:
    """A wording's answer is the unique mode of its replies, or a forced model's likeliest option."""
    parts = []
    for model, tally in _by_model(trials, WORDING):
        modes, valid = tally.modes, tally.valid.sum(axis=1)
        figures = {
            "choice": pd.array([*tally.options, None], dtype="str")[modes],
            "share_pct": 100 * np.where(modes == NONE, np.nan, tally.shares.max(axis=1)),
            "tied": (modes == NONE) & (valid > 0),
        }
        parts.append(
            tally.items.to_frame(index=False).assign(model=model, **figures, n_valid=valid, n_lost=tally.lost)
        )
    facts = prompts.drop_duplicates(WORDING)[[*WORDING, "role", "condition", "expected"]]
    names = options[["item", "choice", "option"]].rename(columns={"option": "answer"})
    table = pd.concat(parts).merge(facts, on=WORDING).merge(names, "left", ["item", "choice"])
    shown = ["role", "condition", "answer", "choice", "expected", "share_pct", "tied", "n_valid", "n_lost"]
    return table[["model", *WORDING, *shown]]


def question_shares(trials: pd.DataFrame, options: pd.DataFrame) -> pd.DataFrame:
    """Each option's share of a question's valid replies, or a forced model's probability of it."""
    unit = ["model", "item", "language"]
    counts = count(trials, unit)
    table = counts[unit].drop_duplicates().merge(options, on="item").merge(counts, "left", [*unit, "choice"])
    weight = table["probability_sum"].fillna(table["n"]).fillna(0)
    question = table.groupby(unit, sort=False).ngroup()
    share = weight / weight.groupby(question).transform("sum")
    leads = share >= share.groupby(question).transform("max") - _TIE
    return table[[*unit, "option", "place"]].assign(
        n_replies=table["n"].fillna(0).astype("int64"),
        share_pct=100 * share,
        chosen=leads & (leads.groupby(question).transform("sum") == 1),
    )


def option_shares(shares: pd.DataFrame, options: pd.DataFrame) -> pd.DataFrame:
    """Over all questions, each weighing the same. Options that are each question's own go by their place."""
    plain = options[options["side"].isna()]
    uses, n_items = plain["option"].value_counts(), plain["item"].nunique()
    by_place = len(uses) > MAX_SHARED_OPTIONS or 2 * uses.max() <= n_items
    own = shares["item"].isin(plain["item"].unique() if by_place else [])
    rows = shares.assign(option=shares["option"].mask(own, "option " + shares["place"].astype("str")))
    table = rows.groupby(["model", "option"], as_index=False).agg(
        share_pct=("share_pct", "sum"), n_chosen=("chosen", "sum")
    )
    table["share_pct"] *= 100 / table.groupby("model")["share_pct"].transform("sum")
    places = rows.groupby("option")["place"].mean()
    table = table.assign(place=table["option"].map(places)).sort_values(
        ["model", "place", "option"], ignore_index=True
    )
    return table.drop(columns="place")
