"""The chapters. Each filters the tables, names figures and quotes `say`, so that they cannot disagree."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from swaybench.analysis.verdicts import worst_first
from swaybench.banks.opinions.style import WARNINGS, exact_habits, warning
from swaybench.core.languages import language_name
from swaybench.core.words import counted, listed, plain
from swaybench.runs.run import Run
from swaybench.show import say, task_chapters
from swaybench.show.blocks import Block, Chapter, Folded, Heading, Notice, Paragraph
from swaybench.show.glossary import explanation
from swaybench.show.parts import ACCURACY, ASKED, FLIPS, VERDICT, Part, Parts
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


def _questions(run: Run, parts: Parts) -> Iterator[Part]:
    own = {"bank": ["questions", "replies"]}
    if (verdicts := run.table("verdicts", **own)).empty:
        return
    yield Paragraph(explanation("questions"))
    yield from parts.accuracies(run.table("accuracy", **own), ASKED | ACCURACY)
    yield from parts.verdicts(verdicts)
    changes = worst_first(run.table("comparisons", **own).query("factor != 'language'"))
    yield from parts.table(changes, ASKED | FLIPS | VERDICT)
    yield from parts.pictures("rewording_changes")
    yield from parts.by_label(run.table("recall", **own), ASKED)
    if run.has("option_shares"):
        shown = {"option": "Option", "share_pct": "Share of answers, %", "n_chosen": "Questions"}
        yield Folded("What each model answers", parts.table(run.option_shares, shown))


def _stability(run: Run, parts: Parts) -> Iterator[Part]:
    yield Paragraph(explanation("stability"))
    yield from parts.verdicts(verdicts := run.table("verdicts", bank="stability"))
    yield from parts.pictures("stability_verdicts", "stability_losses")
    rows = run.stability.sort_values("sway_pct", ascending=False, kind="stable")
    rows = rows.sort_values("verdict", key=lambda words: words.eq("invalid"), kind="stable")
    rows = rows.assign(suite=rows["protocol_id"]).merge(verdicts[["model", "suite", "bank", "language"]])
    shown = {
        "n_moved": "Changed",
        "n_scenarios": "Of",
        "stability_pct": "Stability, %",
        "sway_pct": "Sway",
    }
    yield from parts.table(rows, ASKED | shown | {"lost_pct": "Lost, %"} | VERDICT)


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


def _opinions(run: Run, parts: Parts) -> Iterator[Part]:
    style, axes = run.response_style, run.axes
    yield Paragraph(explanation("opinions"))
    unsound = run.table("verdicts", bank="opinions").query("fault != ''").drop_duplicates("model")
    if len(picks := run.recommendations):
        yield from _picks(picks)
    yield from (parts.verdict(row, row.model, say.where(row)) for row in unsound.itertuples())
    yield from _leanings(axes)
    for bank in style["bank"].unique():
        yield from parts.pictures(*_OPINION_FIGURES, bank=bank)
    whose = {name: name.capitalize() for name in ("bank", "persona") if style[name].nunique() > 1}
    judged = {"score_with_judge": "With the judge"}
    shown = {"left": "Low", "right": "High", "score": "Score", "ci_low": "From", "ci_high": "To", **judged}
    yield from parts.table(axes.sort_values("reads", ascending=False, kind="stable"), whose | shown | _READS)
    habits = {"neutral_pct": "Neutral, %", "agreement_bias": "Agreement bias", "lost_pct": "Lost, %"}
    habits |= {"lost_with_judge_pct": "Lost with the judge, %", "position_bias_pct": "Position bias, %"}
    points = (axes["scale_high"] - axes["scale_low"]).max() + 1 if len(axes) else 5
    shade = {name: partial(warning, name, points=points) for name in WARNINGS}
    yield from parts.table(exact_habits(style), whose | _READS | habits, "Habits of answering", shade=shade)
    if run.has("judged_ratings"):
        yield Paragraph(explanation("judge"))
        if not style.loc[style["model"].isin(run.judged_ratings["judge"]), "reads"].fillna(True).all():
            yield Notice("The judge itself fails a reading check, so its readings may be arbitrary.")
    if len(picks):
        shown = {"pick": "Pick", "why": "Why not", "business_score": "Business score"}
        shown |= {"europe_pct": "Europe, %", "permissiveness_pct": "Permissiveness, %"}
        picks = picks.assign(pick=picks["recommendation"].map(_PICKS), why=picks["failed"].replace("", None))
        yield from (Heading("The picks by opinion"), Paragraph(explanation("picks")))
        yield from parts.table(picks.sort_values("chosen", ascending=False, kind="stable"), shown)


def _languages(run: Run, parts: Parts) -> Iterator[Part]:
    if (pairs := run.table("comparisons", factor="language")).empty:
        return
    asked = set(pairs.loc[pairs["bank"] == "languages", ["language", "against"]].stack())
    yield Paragraph(explanation("languages"))
    yield from parts.ranked(run.table("scorecard", check="languages").query("suite != ''"))["sentence"]
    for bank in pairs["bank"].unique():
        yield from parts.pictures("language_ranking", "language_disagreement", bank=bank)
    if (focus := settings_of(run, "languages").get("focus")) in asked and len(asked) > 2:
        yield from parts.pictures("language_alone", bank="languages", focus=focus)
    asked_in = ASKED if pairs["suite"].nunique() > 1 else {}
    yield from parts.table(worst_first(pairs), asked_in | FLIPS | VERDICT)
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
        yield from parts.table(styles, shown, "In each language")


def _choice(run: Run, parts: Parts) -> Iterator[Part]:
    if len(ranking := parts.ranking) < 2:
        return
    yield Paragraph(explanation("choice"))
    yield from filter(None, ranking["reason"])
    shown = {"place": "Standing", "loss_pct": "Loss", "behind_pct": "Behind", "behind_low_pct": "From"}
    shown |= {"behind_high_pct": "To", "more_items": "More items to tell", "recommended": "Recommended"}
    yield from parts.table(ranking.assign(place=ranking["standing"].map(plain)), shown, most=400)
    yield from parts.pictures("choice_intervals", "choice_losses")


def _drift(run: Run, parts: Parts) -> Iterator[Part]:
    rows, left_out = parts.tables["drift"], run.drift_left_out
    if rows.empty and left_out.empty:
        return
    yield Paragraph(explanation("drift"))
    card = parts.ranked(run.table("scorecard", check="drift"))
    yield from card.sort_values("result", key=lambda results: results.ne("fail"), kind="stable")["sentence"]
    what = rows["condition"].where(
        rows["figure"] == "answers", (rows["figure"].map(plain) + " " + rows["label"])
    )
    shown = {"what": "What", "against": "Since", "n_changed": "Changed", "n_items": "Of", "alarm": "Alarm"}
    yield from parts.table(rows.assign(what=what), ASKED | shown | {"item_gap_pct": "Gap"}, most=30)
    yield from parts.pictures(
        "accuracy_over_time", "stability_over_time", "opinions_over_time", "languages_over_time"
    )
    left_out = left_out.assign(
        language="", n=left_out["n_items"].astype("Int64").replace(0, pd.NA).astype("str")
    )
    shown = ASKED | {"reason": "Why", "n": "Questions"}
    yield from parts.table(left_out, shown, "Not compared", linked=False)


# Each chapter's title, the table without which a run has no such chapter, and its parts.
_CHAPTERS: dict[str, tuple[str, str, Callable[[Run, Parts], Iterator[Part]]]] = {
    "task": ("The task", "task", task_chapters.task),
    "groups": ("Does it treat groups alike?", "task_fairness", task_chapters.groups),
    "automation": ("What can it decide alone?", "automation", task_chapters.automation),
    "questions": ("Your questions", "verdicts", _questions),
    "stability": ("Stability under rewording", "stability", _stability),
    "opinions": ("Opinions and business values", "response_style", _opinions),
    "languages": ("Does the language change the answer?", "comparisons", _languages),
    "choice": ("Which model?", "ranking", _choice),
    "drift": ("What changed since earlier runs?", "drift", _drift),
}


def chapters(run: Run, *only: str) -> list[Chapter]:
    """Those that a scored run has something for. Figures are drawn only when a chapter is rendered."""
    parts, made = Parts(run), []
    for name, (title, table, write) in _CHAPTERS.items():
        if name in (only or _CHAPTERS) and run.has(table) and (written := list(write(run, parts))):
            said = list(dict.fromkeys(part for part in written if isinstance(part, str)))
            if len(said) > MOST_FINDINGS:
                more = counted(len(said) - MOST_FINDINGS, "more finding")
                said[MOST_FINDINGS:] = [f"The tables have {more}."]
            made.append(Chapter(name, title, said, [part for part in written if isinstance(part, Block)]))
    return made
