"""Which of a task's cases a subject may decide alone, so that those decisions meet a target."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from swaybench.analysis.cells import SUBJECT
from swaybench.analysis.fields import answer_in, grades
from swaybench.answers import confidence
from swaybench.answers.fields import Answer
from swaybench.runs.run import Run
from swaybench.stats.paired import binomial_p
from swaybench.stats.selective import cases_needed, lower_bound, thresholds
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.design import settings_of
from swaybench.suites.suite import Tables

_ASKED = ["prompt_id", "prompt_name", "item", "version", "change", "condition", "group", "main", "expected"]
_READ = ["model", "prompt_id", "repeat", "reply", "reason", "choice", "probabilities"]
_FIGURES = ["threshold", "automated_pct", "accuracy_pct", "accuracy_low_pct", "more_cases"]


def _scores(rows: pd.DataFrame, trials: pd.DataFrame, answer: Answer, how: str | None) -> Any:
    """Of each first reply. With no `how`, the subject only abstains or answers."""
    if how == "agreement":
        pairs = rows[["model", "prompt_id", "choice"]].reset_index().merge(trials, on=["model", "prompt_id"])
        values = pairs[["choice_x", "choice_y"]].fillna("").to_numpy(object)
        same = pd.Series(
            [bool(a and b) and (a == b or answer.whole.same(a, b)) for a, b in values], dtype=float
        )
        return same.groupby(pairs["index"]).mean().where(rows["main"])
    texts = rows["reply"].fillna("").tolist()
    if how == "probability":
        spans = confidence.spans_of(answer)
        return [
            max(json.loads(shares).values())
            if shares
            else confidence.probability(text, own, spans)
            if own
            else np.nan
            for text, (shares, own) in zip(
                texts, rows[["probabilities", "logprobs"]].fillna("").to_numpy(), strict=True
            )
        ]
    stated = {text: confidence.stated(text, answer, how) if how else 1.0 for text in set(texts)}
    return [stated[text] for text in texts]


def confidence_of(run: Run) -> str | None:
    return (settings_of(run, "task").get("answer") or {}).get("confidence")


def decisions(run: Run, design: pd.DataFrame) -> pd.DataFrame:
    """Each case's first reply under each condition. One that is lost, or abstains, has no `confidence`."""
    answer, how = answer_in(design), confidence_of(run)
    assert answer
    trials = run.table("trials", _READ + ["logprobs"] * (how == "probability"), bank="task")
    asked = design.loc[design["exhaustive"] & design["weight"].gt(0), [*_ASKED, "label", "held_out"]]
    rows = trials[trials["repeat"] == trials["repeat"].min()].merge(asked)
    likeliest = rows["probabilities"].map(lambda text: max(each := json.loads(text), key=each.get), "ignore")
    value = likeliest.astype("str").fillna(rows["choice"])
    graded = grades(answer.whole, rows["expected"], value, rows["reason"])
    decided = value.notna() & ~graded["abstained"] & value.map(answer.is_whole, "ignore").eq(True)
    scores = pd.Series(
        _scores(rows, trials[["model", "prompt_id", "choice"]], answer, how), rows.index, float
    )
    # What a check could not judge is not shown to be right.
    right = graded["right"].fillna(0).where(rows["expected"] != "")
    return rows[["model", *_ASKED[1:-1], "label", "held_out"]].assign(
        answer=value, right=right, confidence=scores.where(decided)
    )


def with_fallback(rows: pd.DataFrame, fallback: str | None) -> pd.DataFrame:
    """With `otherwise`: whether the fallback is right on the case, under the same prompt."""
    key = ["prompt_name", "item", "version"]
    theirs = rows[rows["model"] == fallback].set_index(key)["right"].rename("otherwise")
    rows = rows.join(theirs, on=key)
    unanswered = rows["otherwise"].isna() & rows["main"] & rows["right"].notna() & bool(fallback)
    return rows.assign(otherwise=rows["otherwise"].mask(unanswered, 0))


def _outcome(rows: pd.DataFrame, threshold: float) -> tuple[float, int, int]:
    """The share that is automated; and the labelled cases that the promise covers, and their errors."""
    alone, right = rows["confidence"].to_numpy() >= threshold, rows["right"].to_numpy()
    covered = np.where(alone | np.isnan(right), right, rows["otherwise"].to_numpy())
    return 100 * alone.mean(), int((~np.isnan(covered)).sum()), int((covered == 0).sum())


def curve_of(rows: pd.DataFrame, target: float, n_subjects: int) -> pd.DataFrame:
    """One subject's thresholds, lowest first, each `certified` or not."""
    cuts = thresholds(rows["confidence"].to_numpy())
    alpha = THRESHOLDS["alpha"] / max(1, len(cuts)) / n_subjects
    table = pd.DataFrame(
        [_outcome(rows, cut) for cut in cuts], columns=["automated_pct", "n_labelled", "n_errors"]
    )
    n, errors = (table[name].to_numpy(int) for name in ("n_labelled", "n_errors"))
    low, needed = (
        lower_bound(n, errors, alpha),
        [cases_needed(*each, target, alpha) for each in zip(n, errors, strict=True)],
    )
    return table.assign(
        threshold=cuts,
        accuracy_pct=100 - 100 * errors / np.where(n > 0, n, np.nan),
        accuracy_low_pct=100 * low,
        certified=low >= target,
        more_cases=np.ceil(((np.array(needed) / n.clip(min=1) - 1) * rows["right"].count()).round(6)),
    )


def _rule(curve: pd.DataFrame, rows: pd.DataFrame, doubt: str) -> dict[str, Any]:
    """The lowest threshold that is certified, or why none is."""
    if curve["certified"].any() and not doubt:
        best = curve[curve["certified"]].iloc[0]
        return {**best[[*_FIGURES[:-1], "n_labelled"]], "cause": ""}
    causes = {
        doubt: bool(doubt),
        "no_right_answers": rows["right"].isna().all(),
        "no_scores": curve.empty,
        "few_cases": curve["more_cases"].notna().any(),
        "inaccurate": True,
    }
    cause = next(name for name, holds in causes.items() if holds)
    more = curve["more_cases"].min() if cause == "few_cases" else np.nan
    return {"automated_pct": 0, "more_cases": more, "n_labelled": rows["right"].count(), "cause": cause}


def _parts(rows: pd.DataFrame, rule: pd.DataFrame, target: float) -> pd.DataFrame:
    """A rule can be right overall, and send one label or one group to the queue."""
    rows = rows.merge(rule.loc[rule["cause"] == "", [*SUBJECT, "threshold"]])
    alone = rows["confidence"] >= rows["threshold"]
    rows = rows.assign(
        alone=100.0 * alone, right=rows["right"].where(alone, rows["otherwise"]), by="", part=""
    )
    scored = rows["confidence"].notna().groupby(rows["version"]).transform("any")  # agreement takes repeats
    named = [
        rows[rows["main"] & rows["label"].ne("")].assign(by="label", part=rows["label"]),
        rows[scored & rows["group"].ne("")].assign(by="group", part=rows["change"] + ": " + rows["group"]),
        rows[scored & ~rows["main"] & rows["group"].eq("")].assign(by="change", part=rows["condition"]),
    ]
    groups = pd.concat([each.dropna(subset="model") for each in named]).groupby([*SUBJECT, "by", "part"])
    table = groups.agg(
        n_cases=("item", "nunique"),
        automated_pct=("alone", "mean"),
        n=("right", "count"),
        hits=("right", "sum"),
    )
    n, hits = table.pop("n"), table.pop("hits")
    p_values = pd.Series(
        [binomial_p(int(a - b), a, 1 - target) for a, b in zip(n, hits, strict=True)], n.index
    )
    under = p_values * n.groupby(SUBJECT).transform("size") <= THRESHOLDS["alpha"]
    return table.assign(accuracy_pct=100 * hits / n, under_target=under).reset_index()


def certify(rows: pd.DataFrame, keys: Mapping[str, Any], doubts: pd.DataFrame) -> Tables:
    """From `decisions`. `keys` is the study's `automate`.

    `doubts` has each subject's `doubt`, which bars a promise; `kind_pct`, by which its judge may be too kind;
    whether it rests on the `held_out` cases; and, if not, the `n_discarded` subjects tried before it.
    """
    target, fallback = keys["accuracy_pct"] / 100, keys.get("fallback")
    rows = with_fallback(rows, fallback).join(doubts["held_out"].rename("rests"), on=SUBJECT)
    rows = rows[rows["held_out"] | ~rows.pop("rests").eq(True)]
    subjects, rules, curves = rows[rows["main"]].groupby(SUBJECT, sort=False), [], []
    for key, own in subjects:
        doubt, kind_pct, held_out, n_discarded = doubts.loc[
            key, ["doubt", "kind_pct", "held_out", "n_discarded"]
        ]
        who = dict(zip(SUBJECT, key, strict=True))
        curve = curve_of(own, min(target + kind_pct / 100, 1), subjects.ngroups + n_discarded)
        curves.append(curve.assign(**who))
        rules.append(who | _rule(curve, own, doubt) | {"held_out": held_out})
    types: dict[str, Any] = dict.fromkeys([*SUBJECT, "cause"], "str") | dict.fromkeys(_FIGURES, float)
    types |= {"n_labelled": int, "held_out": bool}
    rule = (
        pd.DataFrame(rules, columns=list(types)).astype(types).assign(target_pct=float(keys["accuracy_pct"]))
    )
    rule = rule.assign(fallback=pd.Series(fallback, rule.index, "str")).round(dict.fromkeys(_FIGURES[1:], 9))
    cases = rows[rows["main"]].merge(rule[[*SUBJECT, "threshold"]])
    return {
        "automation": rule,
        "automation_curve": pd.concat(curves)
        .set_index(SUBJECT)
        .reset_index()
        .assign(target_pct=100 * target),
        "automation_parts": _parts(rows, rule, target),
        "automation_cases": cases[[*SUBJECT, "item", "answer", "right", "confidence"]].assign(
            automated=cases["confidence"] >= cases["threshold"]
        ),
    }


def promises(rules: pd.DataFrame, rows: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """An earlier run's `automation`, under today's names, on today's `decisions`: is a rule broken?"""
    for rule in rules[rules["cause"] == ""].itertuples():
        own = with_fallback(rows[rows["main"]], None if pd.isna(rule.fallback) else str(rule.fallback))
        own = own[own["model"].eq(rule.model) & own["prompt_name"].eq(rule.prompt_name)]
        if len(own := own[own["held_out"]] if rule.held_out and own["held_out"].any() else own):
            automated, n, errors = _outcome(own, float(rule.threshold))
            after = 100 - 100 * errors / n if n else np.nan
            yield {
                **{name: getattr(rule, name) for name in (*SUBJECT, "threshold")},
                **{
                    "figure": "promise",
                    "field": "",
                    "label": "",
                    "n_cases": n,
                    "n_broken": errors,
                    "n_fixed": 0,
                },
                **{"before_pct": rule.target_pct, "after_pct": after, "automated_pct": automated},
                "change_pct": after - rule.target_pct,
                "raw_p_value": binomial_p(errors, n, 1 - rule.target_pct / 100),
            }
