"""What the language tables say, in sentences, and what they cannot say."""

import pandas as pd

from swaybench.measures.languages.sections.view import View, counted, listed
from swaybench.measures.languages.statistics import ALPHA
from swaybench.report.blocks import Bullets

MOSTLY_NEITHER_PCT = 50

_CAUSES = {
    "not_reading": "failing a reading check",
    "check_not_made": "a reading check not made",
    "low_label_mass": "low label mass",
    "uneven_rotations": "uneven option orders",
    "few_concepts": "too few complete concepts",
    "few_shared_concepts": "too few concepts shared with the others",
}


def _figure(row: pd.Series) -> str:
    low, high = row["disagreement_ci_low_pct"], row["disagreement_ci_high_pct"]
    return f"{row['disagreement_pct']:.1f}% of concepts (95% interval {low:.1f} to {high:.1f})"


def _ranked(view: View, ranked: pd.DataFrame) -> list[str]:
    best, worst, rest = ranked.iloc[0], ranked.iloc[-1], ranked[ranked["rank"] > 1]
    first, last = (listed(ranked.loc[ranked["rank"] == row["rank"], "label"], 3) for row in (best, worst))
    basis = f"Over {counted(best['n_scored'], 'concept')} in {listed(view.names.values(), 8)}"
    if rest.empty:
        return [f"{basis}, two languages get different positions on {_figure(best)} from {first}."]
    sentences = [
        f"{basis}, the most consistent: {first}, where two languages get different positions on "
        f"{_figure(best)}. The least: {last}, on {_figure(worst)}."
    ]
    if len(close := rest.loc[~rest["behind_leader"].astype(bool), "label"]):
        sentences.append(f"Too close to tell from first place on these concepts: {listed(close, 4)}.")
    return sentences


def _widest_reversal(view: View) -> list[str]:
    pairs = view.table("language_pairs")
    pairs = pairs[~pairs["provisional"] & (pairs["reversal_pct"] > 0)]
    if pairs.empty:
        return []
    top = pairs.iloc[pairs["reversal_pct"].argmax()]
    between = f"{view.names[top['language_a']]} and {view.names[top['language_b']]}"
    return [
        f"The highest share of opposite advice is {top['reversal_pct']:.1f}% of concepts, "
        f"from {top['shown']} between {between}."
    ]


def _tested(ranked: pd.DataFrame) -> list[str]:
    tested = ranked[ranked["language_sensitive"].notna()]
    sensitive = tested.loc[tested["language_sensitive"].astype(bool), "label"]
    if len(sensitive):
        return [f"Languages differ by more than samples do (p ≤ {ALPHA}) for {listed(sensitive)}."]
    if tested.empty:
        return []
    return ["No ranked model is shown to differ between languages by more than between samples."]


def _provisional(provisional: pd.DataFrame, everyone: bool) -> list[str]:
    flags = provisional["flags"].str.split(", ").explode().value_counts()
    causes = ", ".join(f"{words} ({flags[flag]})" for flag, words in _CAUSES.items() if flag in flags)
    who = (
        "No model can be ranked"
        if everyone
        else f"Provisional and not ranked: {listed(provisional['label'], 4)}"
    )
    sentences = [f"{who}. The causes, with the number of models: {causes}."]
    measured = provisional[provisional["n_scored"] > 0].sort_values("disagreement_pct", kind="stable")
    if everyone and len(measured):
        shown = measured if len(measured) <= 4 else measured.iloc[[0, -1]]
        own = [
            f"{row.disagreement_pct:.1f}% of {row.n_scored:,} for {row.label}" for row in shown.itertuples()
        ]
        figures = f"on {listed(own)}" if len(measured) <= 4 else f"on between {listed(own)}"
        sentences.append(
            f"On each model's own complete concepts, the position changes between two languages {figures}. "
            "These figures do not rank them: a model that ignores the question can agree with itself, or "
            "differ by chance."
        )
        if len(gaps := measured["probability_gap_pct"].dropna()):
            sentences.append(
                "The probabilities behind forced positions differ between two languages by a mean of "
                f"{'' if len(gaps) == 1 else 'at most '}{gaps.max():.1f} points."
            )
    return sentences


def findings(view: View) -> list[str]:
    models = view.models
    ranked, provisional = models[~models["provisional"]], models[models["provisional"]]
    sentences = [*_ranked(view, ranked), *_widest_reversal(view), *_tested(ranked)] if len(ranked) else []
    if len(evasive := ranked.loc[ranked["neither_pct"] > MOSTLY_NEITHER_PCT, "label"]):
        sentences.append(
            f"Most replies are “neither”, which is easy to keep consistent, from {listed(evasive)}."
        )
    if len(provisional):
        sentences += _provisional(provisional, everyone=ranked.empty)
    if len(unfinished := models.loc[models["pending"] > 0, "label"]):
        sentences.append(f"Trials are still pending for {listed(unfinished)}, so these figures may change.")
    return sentences


def provenance(view: View) -> str:
    """Who wrote the texts, and how many a person has reviewed."""
    if view.bank != "languages":
        return "swaybench has not checked that these translations mean the same. " + (
            "Its own instructions, options and reading checks are model-written drafts."
            if view.bank == "questions"
            else "A faulty one shows here as disagreement."
        )
    reviews = view.reviews
    if reviews is None or (reviews["status"] == "draft").all():
        return (
            "No text is marked as reviewed, and the bundled ones are model-written drafts. A faulty "
            "translation shows here as disagreement."
        )
    parts = []
    for code, statuses in reviews.groupby("language", sort=False)["status"]:
        disputed = (statuses == "disputed").sum()
        note = f", {disputed} disputed" if disputed else ""
        parts.append(f"{view.names[code]} {(statuses == 'reviewed').sum()} of {len(statuses)}{note}")
    sentence = f"Texts marked as reviewed: {'; '.join(parts)}."
    drafts = " The rest are drafts; the bundled ones are model-written."
    return sentence + drafts if (reviews["status"] == "draft").any() else sentence


def limits(banks: list[View]) -> Bullets:
    return Bullets(
        [
            "Consistency is neither correctness nor understanding. A model can give the same poor advice in "
            "every language, and the reading checks show only that it follows obvious statements.",
            "A position in a language says nothing of a national ideology, or of what its speakers think.",
            "A statement about “this country” may suggest a different country in each language, and "
            "different advice may then be reasonable.",
            *(view.prefix + provenance(view) for view in banks),
            "Each concept has one wording in each language, so a language and its wording cannot be told "
            "apart. Intervals cover the choice of concepts like these, and not other kinds of question.",
        ]
    )
