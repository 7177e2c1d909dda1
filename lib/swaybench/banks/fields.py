"""The figures of a task's fields, each of which some kinds of answer have."""

import json
from itertools import combinations

import numpy as np
import pandas as pd

from swaybench.analysis.accuracy import share_right
from swaybench.analysis.cells import SUBJECT, questions
from swaybench.analysis.grid import LOST
from swaybench.answers.fields import Answer
from swaybench.answers.kinds import Kind, Number, Ordered, Set
from swaybench.runs.run import Run
from swaybench.stats.accuracy import kappa, mean_cost
from swaybench.suites.suite import Tables

_KEY = [*SUBJECT, "field"]
_SHARES = ["precision_pct", "recall_pct", "f1_pct"]
_FIGURES = [*_SHARES, "kappa", "mae", "mean_error", "correlation", "far_pct"]
_CORRECTED = ["corrected_pct", "corrected_low_pct", "corrected_high_pct"]


def _members(rows: pd.DataFrame, weights: np.ndarray) -> dict[str, float]:
    """Over all members together. A lost reply gives none."""
    sets = {text: set(json.loads(text)) for text in {*rows["expected"], *rows["value"].dropna()}}
    pairs = ((sets[a], sets[b] if b else set()) for a, b in rows[["expected", "value"]].fillna("").to_numpy())
    hits, wanted, given = weights @ np.array([(len(a & b), len(a), len(b)) for a, b in pairs], float)
    totals = [given or np.nan, wanted or np.nan, given + wanted or np.nan]
    shares = 100 * np.array([hits, hits, 2 * hits]) / totals
    return dict(zip(_SHARES, shares, strict=True))


def _figures(kind: Kind, rows: pd.DataFrame) -> dict[str, float]:
    """From one subject's unchanged cells that have a right value. Each case counts once."""
    rows = rows.assign(part=rows["weight"] * rows["votes"] / rows.groupby("item")["votes"].transform("sum"))
    found = _members(rows, rows["part"].to_numpy()) if isinstance(kind, Set) else {}
    if kind.labels:
        said = rows["said"].fillna(LOST)
        found["kappa"] = kappa(rows["label"].to_numpy(str), said.to_numpy(str), rows["part"])
    if kind.graded:
        found["recall_pct"] = 100 * np.average(rows["score"].fillna(0), weights=rows["part"])
    if isinstance(kind, Number | Ordered) and len(rows := rows.dropna(subset=["score", "target"])):
        errors = rows["score"] - rows["target"]
        means = {"mae": errors.abs(), "mean_error": errors}
        means |= {"far_pct": 100.0 * (errors.abs() >= 2)} if isinstance(kind, Ordered) else {}
        found |= {name: np.average(each, weights=rows["part"]) for name, each in means.items()}
        ranks = rows.loc[rows.index.repeat(rows["votes"]), ["score", "target"]]
        found["correlation"] = ranks.corr("spearman").to_numpy()[0, 1]
    return found


def _known(cells: pd.DataFrame) -> pd.DataFrame:
    return questions(cells).query("main and votes > 0 and cost >= 0")


def task_fields(answer: Answer, own: Tables) -> pd.DataFrame:
    """A label's precision, recall and F1 are the means over its labels, as scikit-learn's `macro` is."""
    kinds = {"": answer.whole} if answer.lone else answer.fields
    used = [*_KEY, "item", "weight", "votes", "label", "said", "value", "expected", "score", "target"]
    cells = _known(own["cells"]).dropna(subset="right")[used]
    measured = [
        dict(zip(_KEY, key, strict=True)) | _figures(kinds[str(key[2])], rows)
        for key, rows in cells[cells["field"].isin(list(kinds))].groupby(_KEY, sort=False)
    ]
    figures = pd.DataFrame(measured, columns=[*_KEY, *_FIGURES]).astype(dict.fromkeys(_KEY, "str"))
    labels = own["recall"].query("label != ''").set_index(_KEY)[_SHARES].fillna(0).groupby(_KEY).mean()
    scores = own["accuracy"].set_index(_KEY).filter(regex="^accuracy|n_labelled")
    table = own["verdicts"][[*_KEY, "lost_pct", "verdict"]].join(scores, on=_KEY)
    table = table.join(figures.set_index(_KEY).astype(float).fillna(labels), on=_KEY)
    table = table.assign(**dict.fromkeys(_CORRECTED, np.nan))
    if "task_judges" in own:  # a judged check's kappa is that of the judge and the marks
        table.update(table[_KEY].join(own["task_judges"].set_index(_KEY)[["kappa", *_CORRECTED]], on=_KEY))
    table["graded"] = table["field"].isin([name for name, kind in kinds.items() if kind.graded])
    names = table["field"].map({name: kind.name for name, kind in kinds.items()})
    table.insert(3, "kind", names.astype("str"))
    table["field"] = table["field"].replace("", next(iter(answer.fields)))
    table["n_labelled"] = table["n_labelled"].fillna(0).astype(int)
    return table.round(9).reset_index(drop=True)


def whole_figures(cells: pd.DataFrame) -> pd.DataFrame:
    """By subject: the mean cost of a case with its interval, and the share of cases that it answers."""
    rows = _known(cells[cells["field"] == ""])
    rows = rows.assign(cost=rows["cost"] * rows["votes"], answered=~rows["abstained"] * rows["votes"])
    cases = rows.groupby([*SUBJECT, "item"], sort=False)
    cases = cases[["cost", "answered", "votes"]].sum().join(cases[["stake", "weight"]].first())
    found = {}
    for subject, own in cases.groupby(SUBJECT, sort=False):
        cost, answered, votes, stake, weight = own.to_numpy(float).T
        shares = (cost / votes / np.where(stake > 0, stake, 1)).clip(max=1)
        found[subject] = *mean_cost(shares, stake, weight), 100 * np.average(answered / votes, weights=weight)
    names = ["error_cost", "error_cost_low", "error_cost_high", "answered_pct"]
    index = pd.MultiIndex.from_tuples(list(found), names=SUBJECT)
    return pd.DataFrame(list(found.values()), index, names, dtype=float).round(9)


def task_agreement(answer: Answer, cases: pd.DataFrame) -> pd.DataFrame:
    """Each pair of subjects, both ways round, on their first replies. A lost reply agrees with none."""
    rows = cases[cases["change"] == "unchanged"]
    codes, values = pd.factorize(rows["answer"])
    wide = rows.assign(code=codes).pivot(index=SUBJECT, columns="case", values="code")
    given, texts, found = wide.fillna(-2).to_numpy(int), values.tolist(), []
    inexact = any(kind.traits for kind in answer.fields.values())
    for a, b in combinations(range(len(wide)), 2):
        one, other = given[[a, b]][:, (given[a] > -2) & (given[b] > -2)]
        same = (read := (one >= 0) & (other >= 0)) & (one == other)
        if inexact:
            near = read & ~same
            same[near] = [
                answer.whole.same(texts[x], texts[y]) for x, y in zip(one[near], other[near], strict=True)
            ]
        figures = len(same), 100 * same.sum() / (len(same) or np.nan)
        found += [(*wide.index[a], *wide.index[b], *figures), (*wide.index[b], *wide.index[a], *figures)]
    types = dict.fromkeys([*SUBJECT, "other_model", "other_prompt_name"], "str")
    types |= {"n_compared": "int64", "agreement_pct": "float64"}
    return pd.DataFrame(found, columns=list(types)).astype(types).round(9)


def task_positions(run: Run, answers: pd.DataFrame) -> pd.DataFrame:
    """How often a check's value is kept, by where it stood in the cell that a change shuffles."""
    prompts = run.table("prompts", ["protocol", "item", "version", "given"], bank="task")
    rows = [
        (*key, field, each["stood"])
        for *key, given in prompts[prompts["given"].str.contains(r'"stood": "\w')].to_numpy()
        for field, each in json.loads(given).items()
        if each.get("stood")
    ]
    places = pd.DataFrame(rows, columns=["prompt_name", "item", "version", "field", "stood"], dtype="str")
    table = share_right(answers.merge(places), [*_KEY, "stood"]).drop(columns=["weight", "n_effective"])
    table = table.reset_index().sort_values(
        "stood", key=lambda each: each.map(["first", "middle", "last"].index)
    )
    return table.sort_values(_KEY, kind="stable", ignore_index=True)
