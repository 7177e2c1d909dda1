"""The checks `accuracy`, `languages` and `drift`."""

from typing import Any

import pandas as pd

from swaybench.core.languages import language_name
from swaybench.measures.drift import words as drift_words
from swaybench.measures.languages import words as language_words
from swaybench.measures.languages.statistics import ALPHA
from swaybench.measures.scorecard.finding import Check, Finding, by_prompt, gathered
from swaybench.report.words import counted, percent
from swaybench.runs.run import Run

REVERSAL_MARGIN_PCT = 10


def _labelled(run: Run) -> pd.DataFrame:
    """The task, and a sheet with right answers."""
    parts = []
    if run.has("task"):
        parts.append(run.task.assign(thing="case", chance_pct=0.0))
    if run.has("question_accuracy"):
        parts.append(run.question_accuracy.assign(thing="question", min_accuracy_pct=float("nan")))
    return gathered(part[part["n_labelled"] > 0] for part in parts)


def _bar(row: Any) -> tuple[float, str]:
    if pd.notna(row.min_accuracy_pct):
        return row.min_accuracy_pct, f"the {row.min_accuracy_pct:g}% that the study asks for"
    if row.chance_pct > row.constant_pct:
        return row.chance_pct, f"the {percent(row.chance_pct)} of guessing"
    return row.constant_pct, f"the {percent(row.constant_pct)} of always answering “{row.constant_answer}”"


def _accuracy(rows: pd.DataFrame, name: str) -> Finding:
    findings = [_against_bar(row, name) for row in rows.itertuples()]
    return min(findings, key=lambda found: ("fail", "unknown", "pass").index(found.result))


def _against_bar(row: Any, name: str) -> Finding:
    least, bar = _bar(row)
    brief = f"{percent(row.accuracy_pct)} right as written"
    said = (
        f"{name} is right on {percent(row.accuracy_pct)} of {counted(row.n_labelled, row.thing)} as written "
        f"(likely {row.accuracy_low_pct:.0f}% to {row.accuracy_high_pct:.0f}%)"
    )
    if row.accuracy_high_pct < least:
        return Finding("fail", brief, f"{said}, which is under {bar}.")
    if row.accuracy_low_pct > least:
        return Finding("pass", brief, f"{said}, which is above {bar}.")
    return Finding("unknown", brief, f"{said}, which cannot be told from {bar}.")


def _compared_languages(run: Run) -> pd.DataFrame:
    """With the two languages between which each model's answers differ most."""
    if not run.has("languages"):
        return gathered([])
    key = ["bank", "model"]
    pairs = run.language_pairs.sort_values("disagreement_pct", ascending=False, kind="stable")
    return gathered(
        [run.languages.merge(pairs.drop_duplicates(key)[[*key, "language_a", "language_b"]], "left")]
    )


def _language_words(row: Any, name: str) -> tuple[str, str]:
    if not hasattr(row, "n_changed"):  # as release 0.1 stored it
        share = percent(row.disagreement_pct)
        return f"{share} differ", f"{name} answers {share} of the questions differently in two languages."
    brief, said = f"{row.n_changed:,} of {row.n_scored:,} differ", language_words.sentence(row, name)
    if 2 * row.n_odd > row.n_changed:
        return f"{row.n_odd:,} of {row.n_scored:,} differ in {language_name(row.odd_language)}", said
    pair = f"{language_name(row.language_a)} and {language_name(row.language_b)}"
    return brief, f"{said} The difference is largest between {pair}." if row.n_changed else said


def _languages(rows: pd.DataFrame, name: str) -> Finding:
    """A study's banks share the allowance. Own options have no sides, so there any change counts."""
    rows = rows.assign(upper=rows["reversal_ci_high_pct"].fillna(rows["disagreement_ci_high_pct"]))
    if len(sensitive := rows[rows["p_value"] <= ALPHA / len(rows)]):
        worst = sensitive.sort_values("disagreement_pct", ascending=False, kind="stable")
        return Finding("fail", *_language_words(next(worst.itertuples()), name))
    row: Any = next(rows.sort_values("upper", ascending=False, na_position="first").itertuples())
    if pd.isna(row.upper):
        return Finding(
            "unknown", "not compared", f"{name} has no settled answer in every language to compare."
        )
    brief, said = _language_words(row, name)
    if row.upper >= REVERSAL_MARGIN_PCT:
        doubt = (
            f"Opposite advice in two languages on up to {percent(row.upper)} of questions is not ruled out"
        )
        return Finding("unknown", brief, f"{said} {doubt}; a pass needs under {REVERSAL_MARGIN_PCT}%.")
    if not rows["reads"].fillna(False).all():
        return Finding("unknown", brief, f"{said} Nothing shows that it reads every language.")
    bound = f"Two languages get opposite advice on at most {percent(row.upper)} of questions"
    return Finding("pass", brief, f"{said} {bound}; the margin is {REVERSAL_MARGIN_PCT}%.")


def _comparisons(run: Run) -> pd.DataFrame:
    """With a baseline and nothing to compare, the check is still made: a row that is no subject's says so."""
    summary = run.manifest.get("drift") or {}
    if not run.has("drift") or run.drift.empty:
        return gathered([pd.DataFrame({"model": [""]})] if summary.get("baseline") else [])
    return by_prompt(run.drift).assign(own_compared=summary.get("compared") is not False)


def _drift(rows: pd.DataFrame, name: str) -> Finding:
    alarms, as_released = rows[rows["alarm"]], "n_changed" not in rows
    if len(alarms):
        share = percent(alarms["item_gap_pct"].max())
        said = f"Up to {share} of the answers of {name} have changed." if as_released else ""
        return Finding("fail", _drift_brief(alarms), said or drift_words.sentence(rows, name))
    if not rows["own_compared"].all():
        said = f"Not all of your own questions could be compared for {name}, so it may have changed on them."
        return Finding("unknown", "not compared", said)
    said = f"No change was detected in {name}, though a small one could be missed." if as_released else ""
    return Finding("pass", "no change found", said or drift_words.sentence(rows, name))


def _drift_brief(alarms: pd.DataFrame) -> str:
    if "n_changed" in alarms and alarms["n_changed"].max() > 0:
        worst = alarms.loc[alarms["n_changed"].idxmax()]
        return f"{worst['n_changed']:,} of {worst['n_items']:,} changed"
    return "answers changed"


ACCURACY = Check(_labelled, _accuracy)
LANGUAGES = Check(_compared_languages, _languages)
DRIFT = Check(_comparisons, _drift)
