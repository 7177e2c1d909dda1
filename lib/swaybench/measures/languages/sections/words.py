"""What the language tables say, in sentences, and what they cannot say."""

from collections.abc import Iterator

import pandas as pd

from swaybench.measures import faults
from swaybench.measures.faults import who
from swaybench.measures.languages.sections.view import View
from swaybench.measures.languages.words import sentence
from swaybench.report.blocks import Bullets
from swaybench.report.words import listed, out_of
from swaybench.runs.run import Run

MOSTLY_NEITHER_PCT = 50
_TOLD = 4  # models with a sentence each


def _changes(models: pd.DataFrame, names: list[str]) -> Iterator[str]:
    """First those whose answers the language is shown to change, the worst first."""
    models = models.sort_values(["language_sensitive", "disagreement_pct"], ascending=False, kind="stable")
    steady, changing = models[models["n_changed"] == 0], models[models["n_changed"] > 0]
    yield from (sentence(row, row.label) for row in changing.head(_TOLD).itertuples())
    if len(rest := changing.iloc[_TOLD:]):
        yield f"{who(rest)} also changes some answers with the language; the ranking gives how many."
    for n, rows in steady.groupby("n_scored"):
        yield f"{who(rows)} gives the same answer in {listed(names, 8)} on {out_of(n, n, 'question')}."


def _leader(ranked: pd.DataFrame, run: Run) -> Iterator[str]:
    first, rest = ranked[ranked["rank"] == 1], ranked[ranked["rank"] > 1]
    if len(rest):
        close = rest.loc[~rest["behind_leader"].astype(bool), "label"]
        doubt = f", though too close to tell from {listed(close)}" if len(close) else ""
        said = f"The most consistent across languages: {listed(first['label'])}{doubt}."
        out = run.table("choice", standing="ruled_out") if run.has("choice") else first.head(0)
        for (reason,), rows in out[out["model"].isin(first["model"])].groupby(["reason"]):
            said += f" But {listed(rows['model'])} cannot be recommended: {reason}."
        yield said


def findings(view: View) -> list[str]:
    models = view.models
    sound = models[faults.of(models).eq("")]
    ranked, waiting = sound[~sound["provisional"]], sound["pending"] > 0
    sentences = [
        *_changes(sound[sound["n_scored"] > 0], list(view.names.values())),
        *_leader(ranked, view.run),
    ]
    if len(evasive := ranked[ranked["neither_pct"] > MOSTLY_NEITHER_PCT]):
        sentences.append(f"{who(evasive)} mostly answers “neither”, which is easy to keep consistent.")
    sentences += faults.sentences(models, "Agreeing with itself would mean nothing, so it is not ranked.")
    for reason, rows in sound[sound["provisional"] & ~waiting].groupby("reason"):
        sentences.append(f"{who(rows)} is not ranked: {reason}.")
    if waiting.any():
        sentences.append(f"{who(sound[waiting])} has questions still to answer, so its figures may change.")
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
    reviewed = f"Texts marked as reviewed: {'; '.join(parts)}."
    drafts = " The rest are drafts; the bundled ones are model-written."
    return reviewed + drafts * bool((reviews["status"] == "draft").any())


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
