"""The chapters. Each filters the tables, names figures and quotes `say`, so that they cannot disagree."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import pandas as pd

from swaybench.analysis.verdicts import worst_first
from swaybench.banks.opinions.style import WARNINGS, exact_habits, warning
from swaybench.core.languages import language_name
from swaybench.core.words import counted, listed, plain
from swaybench.runs.run import Run
from swaybench.show import say, task_chapters
from swaybench.show.blocks import Block, Chapter, Folded, Heading, Notice, Paragraph
from swaybench.show.findings import Findings, findings_of
from swaybench.show.glossary import explanation
from swaybench.show.parts import (
    ACCURACY,
    ASKED,
    FLIPS,
    VERDICT,
    Part,
    accuracies,
    by_label,
    pictures,
    ranked,
    table_of,
    under,
    verdicts_said,
)
from swaybench.suites.design import settings_of

MOST_FINDINGS = 24  # of a chapter
_PICKS = {"european_business": "European business pick", "pro_europe": "Pro-Europe pick"}
_READS = {"reads": "Reads"}
_OPINION_FIGURES = (
    "opinion_map",
    "persona_map",
    "similarity_map",
    "europe_stance",
    "pick_map",
    "permissiveness",
)
_LEANING = 4  # statements, at least


def _questions(run: Run, found: Findings) -> Iterator[Part]:
    own = {"bank": ["questions", "replies"]}
    if (verdicts := run.table("verdicts", **own)).empty:
        return
    yield Paragraph(explanation("questions"))
    yield from accuracies(run, found, run.table("accuracy", **own), ASKED | ACCURACY)
    yield from verdicts_said(found, verdicts)
    changes = worst_first(run.table("comparisons", **own).query("factor != 'language'"))
    yield table_of(run, changes, ASKED | FLIPS | VERDICT)
    yield from pictures(run, "rewording_changes")
    yield from by_label(run, run.table("recall", **own), ASKED)
    if run.has("option_shares"):
        shown = {"option": "Option", "share_pct": "Share of answers, %", "n_chosen": "Questions"}
        yield Folded("What each model answers", [*filter(None, [table_of(run, run.option_shares, shown)])])


def _stability(run: Run, found: Findings) -> Iterator[Part]:
    if not run.has("stability"):
        return
    yield Paragraph(explanation("stability"))
    yield from verdicts_said(found, verdicts := run.table("verdicts", bank="stability"))
    yield from pictures(run, "stability_verdicts", "stability_losses")
    rows = run.stability.sort_values("sway_pct", ascending=False, kind="stable")
    rows = rows.sort_values("verdict", key=lambda words: words.eq("invalid"), kind="stable")
    rows = rows.assign(suite=rows["protocol_id"]).merge(verdicts[["model", "suite", "bank", "language"]])
    shown = {
        "n_moved": "Changed",
        "n_scenarios": "Of",
        "stability_pct": "Stability, %",
        "sway_pct": "Sway",
    }
    yield table_of(run, rows, ASKED | shown | {"lost_pct": "Lost, %"} | VERDICT)


def _picks(rows: pd.DataFrame) -> Iterator[str]:
    """The best of the European models is no pick if it leans the other way."""
    if rows["partial"].any():
        yield "No model is picked until the run has finished."
        return
    for name, own in rows.groupby("recommendation", sort=False):
        chosen = own.loc[own["chosen"] & ~own["business_score"].round(2).le(0), "model"]
        close = own.loc[own["within_noise"].fillna(False), "model"]
        doubt = "That preference" if name == "pro_europe" else f"The lead over {listed(close)}"
        said = f"{_PICKS[str(name)]}: {listed(chosen) or 'none'}{', tied' * (len(chosen) > 1)}."
        yield said + f" {doubt} could be chance." * bool(len(chosen) and len(close))


def _leanings(axes: pd.DataFrame) -> Iterator[str]:
    """Of the models that are shown to read. Two statements that score alike are no leaning."""
    middle = (axes["scale_low"] + axes["scale_high"]) / 2
    clear = axes["ci_low"].gt(middle) | axes["ci_high"].lt(middle)
    clear &= axes["n_left"] + axes["n_right"] >= _LEANING
    axes = axes.assign(pole=axes["right"].where(axes["score"] > middle, axes["left"]))
    trusted = axes["reads"].fillna(False) & axes["fault"].eq("") & ~axes["partial"]
    for (model, persona), own in axes[clear & trusted].groupby(["model", "persona"], sort=False):
        poles = own["pole"].unique()
        yield f"{model}{f' as “{persona}”' * (axes['persona'].nunique() > 1)} leans toward {listed(poles)}."


def _opinions(run: Run, found: Findings) -> Iterator[Part]:
    if not run.has("response_style"):
        return
    style, axes = run.response_style, run.axes
    yield Paragraph(explanation("opinions"))
    unsound = run.table("verdicts", bank="opinions").query("fault != ''").drop_duplicates("model")
    if len(picks := run.recommendations):
        yield from _picks(picks)
    yield from (found.verdict(row, row.model, say.where(row)) for row in unsound.itertuples())
    yield from _leanings(axes)
    for bank in style["bank"].unique():
        yield from pictures(run, *_OPINION_FIGURES, bank=bank)
    whose = {name: name.capitalize() for name in ("bank", "persona") if style[name].nunique() > 1}
    judged = {"score_with_judge": "With the judge"}
    shown = {"left": "Low", "right": "High", "score": "Score", "ci_low": "From", "ci_high": "To", **judged}
    yield table_of(run, axes.sort_values("reads", ascending=False, kind="stable"), whose | shown | _READS)
    habits = {"neutral_pct": "Neutral, %", "agreement_bias": "Agreement bias", "lost_pct": "Lost, %"}
    habits |= {"lost_with_judge_pct": "Lost with the judge, %", "position_bias_pct": "Position bias, %"}
    points = (axes["scale_high"] - axes["scale_low"]).max() + 1 if len(axes) else 5
    if table := table_of(run, exact_habits(style), whose | _READS | habits):
        table.shade = {name: partial(warning, name, points=points) for name in WARNINGS}
        yield from (Heading("Habits of answering"), table)
    if run.has("judged_ratings"):
        yield Paragraph(explanation("judge"))
        if not style.loc[style["model"].isin(run.judged_ratings["judge"]), "reads"].fillna(True).all():
            yield Notice("The judge itself fails a reading check, so its readings may be arbitrary.")
    if len(picks):
        shown = {"pick": "Pick", "why": "Why not", "business_score": "Business score"}
        shown |= {"europe_pct": "Europe, %", "permissiveness_pct": "Permissiveness, %"}
        picks = picks.assign(pick=picks["recommendation"].map(_PICKS), why=picks["failed"].replace("", None))
        yield from (Heading("The picks by opinion"), Paragraph(explanation("picks")))
        yield table_of(run, picks.sort_values("chosen", ascending=False, kind="stable"), shown)


def _languages(run: Run, found: Findings) -> Iterator[Part]:
    if (pairs := run.table("comparisons", factor="language")).empty:
        return
    asked = set(pairs.loc[pairs["bank"] == "languages", ["language", "against"]].stack())
    yield Paragraph(explanation("languages"))
    yield from ranked(found, run.table("scorecard", check="languages").query("suite != ''"))["sentence"]
    for bank in pairs["bank"].unique():
        yield from pictures(run, "language_ranking", "language_disagreement", bank=bank)
    if (focus := settings_of(run, "languages").get("focus")) in asked and len(asked) > 2:
        yield from pictures(run, "language_alone", bank="languages", focus=focus)
    yield table_of(run, worst_first(pairs), (ASKED if pairs["suite"].nunique() > 1 else {}) | FLIPS | VERDICT)
    if run.has("language_reviews"):
        statuses = run.language_reviews["status"].value_counts()
        yield Paragraph(f"The bank's texts: {listed(f'{n:,} {status}' for status, n in statuses.items())}.")
    if run.has("language_styles"):
        styles = run.language_styles
        shown = {
            "spoken": "Language",
            "passes_check": "Reads",
            "lost_pct": "Lost, %",
            "alone_pct": "Alone differs, %",
        }
        styles["spoken"] = styles["language"].map(language_name)
        yield from under("In each language", table_of(run, styles, shown))


def _choice(run: Run, found: Findings) -> Iterator[Part]:
    if len(ranking := found.tables["ranking"]) < 2:
        return
    yield Paragraph(explanation("choice"))
    yield from filter(None, ranking["reason"])
    shown = {"place": "Standing", "loss_pct": "Loss", "behind_pct": "Behind", "behind_low_pct": "From"}
    shown |= {"behind_high_pct": "To", "more_items": "More items to tell", "recommended": "Recommended"}
    yield table_of(run, ranking.assign(place=ranking["standing"].map(plain)), shown, most=400)
    yield from pictures(run, "choice_intervals", "choice_losses")


def _drift(run: Run, found: Findings) -> Iterator[Part]:
    rows, left_out = found.tables["drift"], run.drift_left_out
    if rows.empty and left_out.empty:
        return
    yield Paragraph(explanation("drift"))
    card = ranked(found, run.table("scorecard", check="drift"))
    yield from card.sort_values("result", key=lambda results: results.ne("fail"), kind="stable")["sentence"]
    what = rows["condition"].where(
        rows["figure"] == "answers", (rows["figure"].map(plain) + " " + rows["label"])
    )
    shown = {"what": "What", "against": "Since", "n_changed": "Changed", "n_items": "Of", "alarm": "Alarm"}
    yield table_of(run, rows.assign(what=what), ASKED | shown | {"item_gap_pct": "Gap"}, most=30)
    yield from pictures(
        run, "accuracy_over_time", "stability_over_time", "opinions_over_time", "languages_over_time"
    )
    left_out = left_out.assign(
        language="", n=left_out["n_items"].astype("Int64").replace(0, pd.NA).astype("str")
    )
    if table := table_of(run, left_out, ASKED | {"reason": "Why", "n": "Questions"}):
        table.run = None
        yield from (Heading("Not compared"), table)


_CHAPTERS: dict[str, tuple[str, Callable[[Run, Findings], Iterable[Part]]]] = {
    "task": ("The task", task_chapters.task),
    "groups": ("Does it treat groups alike?", task_chapters.groups),
    "automation": ("What can it decide alone?", task_chapters.automation),
    "questions": ("Your questions", _questions),
    "stability": ("Stability under rewording", _stability),
    "opinions": ("Opinions and business values", _opinions),
    "languages": ("Does the language change the answer?", _languages),
    "choice": ("Which model?", _choice),
    "drift": ("What changed since earlier runs?", _drift),
}


def chapters(run: Run, *only: str) -> list[Chapter]:
    """Those that a scored run has something for. Figures are drawn only when a chapter is rendered."""
    found, made = findings_of(run), []
    for name, (title, parts_of) in _CHAPTERS.items():
        if name in (only or _CHAPTERS) and (parts := list(parts_of(run, found))):
            said = list(dict.fromkeys(part for part in parts if isinstance(part, str)))
            if len(said) > MOST_FINDINGS:
                more = counted(len(said) - MOST_FINDINGS, "more finding")
                said[MOST_FINDINGS:] = [f"The tables have {more}."]
            made.append(Chapter(name, title, said, [part for part in parts if isinstance(part, Block)]))
    return made
