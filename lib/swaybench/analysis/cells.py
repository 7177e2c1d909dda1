"""Replies, counted: the table that all of the analysis starts from."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd

from swaybench.analysis.fields import TRAITS, answer_in, asked_of, given_in, grades, kinds_of
from swaybench.answers.fields import Answer
from swaybench.core.texts import among
from swaybench.core.trial import likeliest
from swaybench.runs.run import Run
from swaybench.stats.counts import TIE
from swaybench.suites.design import counts_without_replies, has_counts, options_of, part_of

SUBJECT = ["model", "prompt_name"]
SUITE = [*SUBJECT, "bank", "suite"]
FIELD = [*SUITE, "field"]
PLACE = [*FIELD, "language"]  # what one verdict is given on
TRIAL_COLUMNS = ["model", "prompt_id", "repeat", "outcome", "reason", "choice", "label_mass", "probabilities"]
CONDITION = ["version", "condition", "change", "role", "factor"]

_CELL = ["model", "prompt_id", "outcome", "reason", "value"]
_SUMS = ["n", "votes", "early", "pending", "probability", "label_mass"]
_ITEM = [
    "unit",
    "kind",
    "main",
    "exhaustive",
    "decides",
    "weight",
    "expected",
    "label",
    "n_options",
    "graded",
]
_PROMPT = [
    "item",
    *CONDITION,
    "reordered",
    *_ITEM,
    "axis",
    "polarity",
    "topic",
    "group",
    "favourable",
    "held_out",
    "imported",
]
_GRADES = ["said", "right", "cost", "stake", "abstained", "place", "score", "target"]

_ASKED = ["prompt_id", "at", *PLACE[1:], *_PROMPT, *TRAITS]
_APART = 10**9  # in the order of the design, between one field and the next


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
        (text, key, share, key == top)
        for text in rows.loc[forced, "probabilities"].unique()
        for top in [likeliest(text)]
        for key, share in json.loads(text).items()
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


def _of_banks(rows: pd.DataFrame, design: pd.DataFrame) -> pd.DataFrame:
    rows = rows.merge(design.assign(field="", graded=False, **TRAITS)[[*_ASKED, "options"]])
    right = rows["value"].eq(rows["expected"]).astype(float).where(rows["expected"] != "")
    rows = rows.assign(
        said=rows["value"], right=right, cost=1 - right, stake=1.0, abstained=False, target=np.nan
    )
    return rows.merge(options_of(design), "left", ["kind", "options", "value"])


def _of_task(rows: pd.DataFrame, design: pd.DataFrame, answer: Answer) -> Iterator[pd.DataFrame]:
    kinds = kinds_of(answer)
    for at, (field, given) in enumerate(given_in(rows, "value", answer).items()):
        if field:
            given = given.groupby([*_CELL, "suspect"], dropna=False, sort=False, as_index=False).sum(
                min_count=1
            )
        own = given.merge(asked_of(design.assign(at=design["at"] + at * _APART), field, kinds[field])[_ASKED])
        places = {label: place for place, label in enumerate(kinds[field].labels)}
        found = grades(kinds[field], own["expected"], own["value"], own["reason"])
        yield own.join(found).assign(place=found["said"].map(places).astype(float))


def cells(counts: pd.DataFrame, design: pd.DataFrame) -> pd.DataFrame:
    """`count`'s table, or trials, with what the design says of each prompt and answer."""
    counts = count(counts) if "repeat" in counts else counts
    rows = counts.reindex(columns=[*_CELL, *_SUMS, "suspect"])
    rows = rows.fillna({"votes": rows["n"], "early": 0, "pending": 0}).assign(
        suspect=rows["suspect"].eq(True)
    )
    rows = rows.astype(dict.fromkeys(_CELL, "str") | dict.fromkeys(_SUMS[:4], int))
    design = design.reset_index(names="at")
    if answer := answer_in(design):
        task, rest = (design[design["exhaustive"] == side] for side in (True, False))
        parts = list(_of_task(rows[among(rows["prompt_id"], task["prompt_id"])], task, answer))
        rows = pd.concat([*parts, _of_banks(rows, rest)] if len(rest) else parts)
    else:
        rows = _of_banks(rows, design)
    rows = rows.sort_values(["model", "at", "value"], kind="stable", ignore_index=True)
    # Rounded, so that the order of the additions leaves no trace.
    return rows[[*PLACE, *_PROMPT, *TRAITS, *_CELL[1:], *_GRADES, *_SUMS, "suspect"]].round(9)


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
    if has_counts(run) and len(more := counts_without_replies(run)):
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
    reply as wrong, and is missing where no right answer is known. `cost` is the mean for a reply.
    """
    rows = cells[cells["role"].ne("check") & cells["outcome"].ne("pending")].reset_index(drop=True)
    group = rows.groupby([*PLACE, "item", "version"], sort=False).ngroup().to_numpy()
    table = rows.loc[np.unique(group, return_index=True)[1], [*PLACE, "item", *CONDITION, *_ITEM, "stake"]]
    # A number of which nothing says how near is right.
    table["exact_only"] = rows["span"].notna() & rows["within"].isna() & rows["threshold"].isna()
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
    n, n_valid = (np.bincount(group, each, len(table)) for each in (rows["n"], rows["n"] * valid))
    known = rows["votes"].where(rows["role"] != "control", 0)
    right, cost = (
        pd.Series(np.bincount(group, known * rows[name].fillna(0), len(table)))
        / np.bincount(group, known * rows[name].notna(), len(table))
        for name in ("right", "cost")
    )
    table = table.reset_index(drop=True)
    return table.assign(
        answer=modes["value"].astype("str"),
        score=modes["score"],
        share_pct=(100 * modes["share"]).round(9),
        tied=modes["value"].isna() & (n_valid > 0),
        n_valid=n_valid.astype(int),
        n_lost=(n - n_valid).astype(int),
        right_pct=100 * right,
        cost=cost,
    )
