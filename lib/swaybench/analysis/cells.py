"""Replies, counted: the table that all of the analysis starts from."""

import json

import numpy as np
import pandas as pd

from swaybench.runs.run import Run
from swaybench.stats.counts import TIE
from swaybench.suites.design import counts_without_replies, options_of, part_of

SUBJECT = ["model", "prompt_name"]
SUITE = [*SUBJECT, "bank", "suite"]
PLACE = [*SUITE, "language"]  # what one verdict is given on
TRIAL_COLUMNS = ["model", "prompt_id", "repeat", "outcome", "reason", "choice", "label_mass", "probabilities"]
CONDITION = ["version", "condition", "change", "role", "factor"]

_CELL = ["model", "prompt_id", "outcome", "reason", "value"]
_SUMS = ["n", "votes", "early", "pending", "probability", "label_mass"]
_ITEM = ["unit", "kind", "main", "exhaustive", "decides", "weight", "expected", "label", "n_options"]
_PROMPT = ["item", *CONDITION, "reordered", *_ITEM, "axis", "polarity", "topic"]


def count(trials: pd.DataFrame) -> pd.DataFrame:
    """`n` replies for each model, prompt, outcome and `value`. A lost reply has no value.

    `votes` counts a forced reply for its likeliest option, in place of the one that was drawn, and `early` is
    the votes of the first two repeats. `probability` and `label_mass` are sums over the forced replies.
    """
    rows = trials.assign(
        value=trials["choice"],
        n=1,
        early=trials["repeat"] < trials["repeat"].min() + 2,
        probabilities=trials["probabilities"].where(trials["choice"].notna()),
    )
    alike = rows.groupby([*_CELL, "probabilities"], dropna=False, sort=False, as_index=False)
    rows = alike[["n", "early", "label_mass"]].sum(min_count=1)
    forced = rows["probabilities"].notna()
    shares = [
        (text, key, share, key == max(each, key=each.get))
        for text in rows.loc[forced, "probabilities"].unique()
        for each in [json.loads(text)]
        for key, share in each.items()
    ]
    types = {"probabilities": "str", "value": "str", "share": float, "likeliest": bool}
    options = pd.DataFrame(shares, columns=list(types)).astype(types)
    weighed = rows.loc[forced].drop(columns=["value", "label_mass"]).merge(options)
    parts = [
        rows.assign(votes=rows["n"] * ~forced, early=rows["early"] * ~forced),
        weighed.assign(
            n=0,
            votes=weighed["n"] * weighed["likeliest"],
            early=weighed["early"] * weighed["likeliest"],
            probability=weighed["n"] * weighed["share"],
        ),
    ]
    return (
        pd.concat(parts)
        .groupby(_CELL, dropna=False, as_index=False)[[*_SUMS[:3], *_SUMS[4:]]]
        .sum(min_count=1)
    )


def cells(counts: pd.DataFrame, design: pd.DataFrame) -> pd.DataFrame:
    """`count`'s table, or trials, with what the design says of each prompt and answer."""
    counts = count(counts) if "repeat" in counts else counts
    rows = counts.reindex(columns=[*_CELL, *_SUMS, "suspect"])
    rows = rows.fillna({"votes": rows["n"], "early": 0, "pending": 0}).assign(
        suspect=rows["suspect"].eq(True)
    )
    rows = rows.astype(dict.fromkeys(_CELL, "str") | dict.fromkeys(_SUMS[:4], int))
    rows = rows.merge(design[["prompt_id", *PLACE[1:], *_PROMPT, "options"]].reset_index(names="at"))
    rows = rows.merge(options_of(design), "left", ["kind", "options", "value"])
    rows = rows.sort_values(["model", "at", "value"], kind="stable", ignore_index=True)
    # Rounded, so that the order of the additions leaves no trace.
    return rows[[*PLACE, *_PROMPT, *_CELL[1:], "place", "score", *_SUMS, "suspect"]].round(9)


def _pending(counts: pd.DataFrame, design: pd.DataFrame, progress: pd.DataFrame) -> pd.DataFrame:
    """A row for each prompt that a model has yet to answer as often as planned."""
    waiting = progress[progress["pending"] > 0]
    planned = waiting.assign(part=part_of(waiting))[["model", "bank", "part"]].drop_duplicates().merge(design)
    done = counts.groupby(["model", "prompt_id"])["n"].sum()
    left = planned["n_repeats"] - planned.join(done, on=["model", "prompt_id"])["n"].fillna(0)
    return planned[["model", "prompt_id"]].assign(outcome="pending", n=0, pending=left)[left > 0]


def counts_of(run: Run, design: pd.DataFrame, trials: pd.DataFrame | None = None) -> pd.DataFrame:
    """Of the run's trials or these, with what is pending and what it holds only as counts."""
    counts = count(run.table("trials", TRIAL_COLUMNS) if trials is None else trials)
    if len(more := counts_without_replies(run)):
        counts = pd.concat([counts, more[more.columns.intersection(counts.columns)]], ignore_index=True)
    if trials is None and (progress := run.progress)["pending"].any():
        counts = pd.concat([counts, _pending(counts, design, progress)], ignore_index=True)
    suspects = run.models.query("instrument_suspect")["model"]
    return counts.assign(suspect=counts["model"].isin(suspects))


def questions(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells that are scored: without the reading checks, and without copies of a case."""
    return cells[cells["role"].ne("check") & cells["weight"].gt(0)]


def usual(cells: pd.DataFrame) -> pd.DataFrame:
    """A row for each subject, question and condition, over all orders of the options.

    `answer` is the unique commonest valid answer, or a forced model's likeliest. `right_pct` counts a lost
    reply as wrong, and is missing where no right answer is known.
    """
    rows = cells[cells["role"].ne("check") & cells["outcome"].ne("pending")].reset_index(drop=True)
    group = rows.groupby([*PLACE, "item", "version"], sort=False).ngroup().to_numpy()
    table = rows.loc[np.unique(group, return_index=True)[1], [*PLACE, "item", *CONDITION, *_ITEM]]
    valid = rows["value"].notna()
    values = rows[valid].assign(group=group[valid], held=rows["probability"].fillna(rows["n"]))
    values = values.groupby(["group", "value"], sort=False).agg(
        held=("held", "sum"), score=("score", "first")
    )
    shares = values["held"] / values["held"].groupby("group").transform("sum")
    leading = values.assign(share=shares)[shares >= shares.groupby("group").transform("max") - TIE]
    modes = (
        leading.reset_index()
        .drop_duplicates("group", keep=False)
        .set_index("group")
        .reindex(range(len(table)))
    )
    n, n_valid, n_right = (
        np.bincount(group, each, len(table))
        for each in (rows["n"], rows["n"] * valid, rows["votes"] * rows["value"].eq(rows["expected"]))
    )
    table = table.reset_index(drop=True)
    return table.assign(
        answer=modes["value"].astype("str"),
        score=modes["score"],
        share_pct=(100 * modes["share"]).round(9),
        tied=modes["value"].isna() & (n_valid > 0),
        n_valid=n_valid.astype(int),
        n_lost=(n - n_valid).astype(int),
        right_pct=pd.Series(100 * n_right / n).where(table["expected"].ne("") & table["role"].ne("control")),
    )
