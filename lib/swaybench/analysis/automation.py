"""Which of a task's cases a subject may decide alone, so that those decisions meet a target."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from swaybench.analysis.cells import SUBJECT
from swaybench.analysis.fields import answer_in, grades
from swaybench.analysis.judges import as_marked
from swaybench.answers import confidence
from swaybench.answers.checks import Judged
from swaybench.answers.fields import Answer
from swaybench.core.trial import likeliest
from swaybench.runs.run import Run
from swaybench.stats.accuracy import Z_TWO_SIDED, difference_bound, higher_p
from swaybench.stats.paired import binomial_p
from swaybench.stats.selective import cases_needed, lower_bound, thresholds
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.design import settings_of
from swaybench.suites.suite import Tables

_ASKED = ["prompt_id", "prompt_name", "item", "version", "change", "condition", "group", "main", "expected"]
_READ = ["model", "prompt_id", "repeat", "reply", "reason", "choice", "probabilities"]
_WORD = re.compile(r"\w+(?:[-.,/]\w+)*|[-+$€£%<>=]")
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


def _kin(run: Run, design: pd.DataFrame) -> pd.DataFrame:
    """By unchanged prompt: its `copies` in the sheet, and its `kin`, alike but for ids and stops."""
    cases = design[design["exhaustive"] & design["main"]]
    cases = cases.merge(run.table("prompts", ["prompt_id", "prompt"], bank="task", role="baseline"), "left")
    keys = [
        hash((*(word for word in _WORD.findall(text.lower()) if word != item.lower()), item * (not text)))
        for item, text in cases[["item", "prompt"]].fillna("").to_numpy()
    ]
    cases = cases.assign(kin=keys)
    copies = cases.groupby(["prompt_name", "kin", "sent", "expected"], dropna=False)["item"].transform("size")
    return cases[["prompt_id"]].assign(copies=copies, kin=cases.groupby(["kin", "expected"]).ngroup())


def decisions(run: Run, design: pd.DataFrame) -> pd.DataFrame:
    """Each case's first reply under each condition. One that is lost, or abstains, has no `confidence`.

    Where a judge makes a check, `excess` is by how much `right` is over a person's marks, if there are any.
    """
    answer, how = answer_in(design), confidence_of(run)
    assert answer
    judged = any(isinstance(kind, Judged) for kind in answer.fields.values())
    trials = run.table(
        "trials", _READ + ["logprobs"] * (how == "probability") + ["checked"] * judged, bank="task"
    )
    asked = design.loc[design["exhaustive"] & design["weight"].gt(0), [*_ASKED, "label", "held_out"]]
    rows = trials[trials["repeat"] == trials["repeat"].min()].merge(asked).merge(_kin(run, design), "left")
    value = rows["probabilities"].map(likeliest, "ignore").astype("str").fillna(rows["choice"])
    graded = grades(answer.whole, rows["expected"], value, rows["reason"])
    decided = value.notna() & ~graded["abstained"] & value.map(answer.is_whole, "ignore").eq(True)
    scores = pd.Series(
        _scores(rows, trials[["model", "prompt_id", "choice"]], answer, how), rows.index, float
    )
    # What a check could not judge is not shown to be right.
    right = graded["right"].fillna(0).where(rows["expected"] != "")
    table = rows[["model", *_ASKED[1:-1], "label", "held_out", "kin", "copies"]]
    if judged:
        held = rows[["choice", "checked"]].fillna("").to_numpy()
        marked = pd.Series([as_marked(answer, *each) for each in held], rows.index, "str")
        truly = grades(answer.whole, rows["expected"], marked, rows["reason"])["right"].fillna(0)
        table = table.assign(excess=(right - truly).where(marked.notna()))
    return table.assign(answer=value, right=right, confidence=scores.where(decided))


def with_fallback(rows: pd.DataFrame, fallback: str | None) -> pd.DataFrame:
    """With `otherwise`: whether the fallback is right on the case, under the same prompt."""
    key = ["prompt_name", "item", "version"]
    theirs = rows[rows["model"] == fallback].set_index(key).filter(["right", "excess"])
    rows = rows.join(theirs.rename(columns={"right": "otherwise", "excess": "other_excess"}), on=key)
    unanswered = rows["otherwise"].isna() & rows["main"] & rows["right"].notna() & bool(fallback)
    return rows.assign(otherwise=rows["otherwise"].mask(unanswered, 0))


def _outcome(rows: pd.DataFrame, threshold: float) -> tuple[float, int, int, float, float]:
    """The share that is automated; and of the labelled cases that the promise covers: their number and
    errors, kin being one case; the share of their rows that is right; and how far judges may overstate it.
    """
    alone, right = rows["confidence"].to_numpy() >= threshold, rows["right"].to_numpy()
    covered = np.where(alone | np.isnan(right), right, rows["otherwise"].to_numpy())
    known, kindness = ~np.isnan(covered), 0.0
    n, errors = (rows["kin"][each].nunique() for each in (known, covered == 0))
    if "excess" in rows:
        excess = rows["excess"].where(alone, rows["other_excess"])[known].dropna()
        marks = excess.gt(0).sum(), excess.lt(0).sum(), len(excess)
        kindness = max(0.0, float(difference_bound(*marks, Z_TWO_SIDED))) if len(excess) else 1.0
    by_row = np.average(covered[known], weights=rows["copies"][known]) if n else np.nan
    return 100 * alone.mean(), n, errors, by_row, kindness


def curve_of(rows: pd.DataFrame, target: float, n_subjects: int) -> pd.DataFrame:
    """One subject's thresholds, lowest first, each `certified` or not."""
    cuts = thresholds(rows["confidence"].to_numpy())
    alpha = THRESHOLDS["alpha"] / max(1, len(cuts)) / n_subjects
    columns = ["automated_pct", "n_labelled", "n_errors", "by_row", "kindness"]
    table = pd.DataFrame([_outcome(rows, cut) for cut in cuts], columns=columns)
    by_row, kindness = (table.pop(name).to_numpy(float) for name in columns[3:])
    n, errors = (table[name].to_numpy(int) for name in ("n_labelled", "n_errors"))
    # A case counts once in the test, but production meets it as often as the sheet does.
    low = np.fmin(lower_bound(n, errors, alpha) - kindness, by_row).clip(min=0)
    needed = [
        cases_needed(a, b, min(target + kind, 1), alpha) if share >= target else np.nan
        for a, b, kind, share in zip(n, errors, kindness, by_row, strict=True)
    ]
    return table.assign(
        threshold=cuts,
        accuracy_pct=100 * np.fmin(1 - errors / np.where(n > 0, n, np.nan), by_row),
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
        "alike": 2 * rows["kin"].nunique() < len(rows),
        "inaccurate": True,
    }
    cause = next(name for name, holds in causes.items() if holds)
    more = curve["more_cases"].min() if cause == "few_cases" else np.nan
    return {"automated_pct": 0, "more_cases": more, "n_labelled": rows["right"].count(), "cause": cause}


def _parts(rows: pd.DataFrame, rule: pd.DataFrame, target: float) -> pd.DataFrame:
    """A rule can be right overall, and send one label or one group to the queue."""
    rows = rows.merge(rule.loc[rule["cause"] == "", [*SUBJECT, "threshold"]])
    alone, labelled = rows["confidence"] >= rows["threshold"], rows["right"].notna()
    rows = rows.assign(
        alone=100.0 * alone, right=rows["right"].where(alone, rows["otherwise"]), by="", part=""
    )
    rows["wrong"] = (100.0 * rows["right"].eq(0)).where(labelled)  # a case left to a person is no mistake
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
        wrong_pct=("wrong", "mean"),
    )
    n, hits = table.pop("n"), table.pop("hits")
    p_values = pd.Series(
        [binomial_p(int(a - b), a, 1 - target) for a, b in zip(n, hits, strict=True)], n.index
    )
    under = p_values * n.groupby(SUBJECT).transform("size") <= THRESHOLDS["alpha"]
    return table.assign(accuracy_pct=100 * hits / n, under_target=under).reset_index()


def certify(rows: pd.DataFrame, keys: Mapping[str, Any], doubts: pd.DataFrame) -> Tables:
    """From `decisions`. `keys` is the study's `automate`.

    `doubts` has each subject's `doubt`, which bars a promise; whether it rests on the `held_out` cases; and,
    if not, the `n_discarded` subjects tried before it.
    """
    target, fallback = keys["accuracy_pct"] / 100, keys.get("fallback")
    rows = with_fallback(rows, fallback).join(doubts["held_out"].rename("rests"), on=SUBJECT)
    rows = rows[rows["held_out"] | ~rows.pop("rests").eq(True)]
    subjects, rules, curves = rows[rows["main"]].groupby(SUBJECT, sort=False), [], []
    for key, own in subjects:
        doubt, held_out, n_discarded = doubts.loc[key, ["doubt", "held_out", "n_discarded"]]
        who = dict(zip(SUBJECT, key, strict=True))
        curve = curve_of(own, target, subjects.ngroups + n_discarded)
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
    """An earlier run's `automation`, under today's names, on today's `decisions`: broken, or idle?"""
    for rule in rules[rules["cause"] == ""].itertuples():
        own = with_fallback(rows[rows["main"]], None if pd.isna(rule.fallback) else str(rule.fallback))
        own = own[own["model"].eq(rule.model) & own["prompt_name"].eq(rule.prompt_name)]
        if len(own := own[own["held_out"]] if rule.held_out and own["held_out"].any() else own):
            automated, n, errors, by_row, _ = _outcome(own, float(rule.threshold))
            right, share = 100 * min(1 - errors / n, by_row) if n else np.nan, float(rule.automated_pct)
            broken = binomial_p(
                max(errors, round(n * np.nan_to_num(1 - by_row))), n, 1 - rule.target_pct / 100
            )
            idle = higher_p(share, len(own), automated, len(own))
            shared = {name: getattr(rule, name) for name in (*SUBJECT, "threshold")}
            shared |= {"field": "", "label": "", "n_fixed": 0, "automated_pct": automated}
            for figure, n_cases, n_broken, before, after, p_value in (
                ("promise", n, errors, rule.target_pct, right, broken),
                ("automated", len(own), 0, share, automated, idle),
            ):
                counts = {"figure": figure, "n_cases": n_cases, "n_broken": n_broken, "raw_p_value": p_value}
                yield (
                    shared | counts | {"before_pct": before, "after_pct": after, "change_pct": after - before}
                )
