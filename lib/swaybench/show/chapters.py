"""The chapters. Each filters the tables, names figures and quotes `say`, so that they cannot disagree."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from swaybench.analysis.cells import SUBJECT
from swaybench.analysis.verdicts import worst_first
from swaybench.banks.opinions.style import WARNINGS, exact_habits, warning
from swaybench.core.languages import language_name
from swaybench.core.words import counted, listed, out_of, plain
from swaybench.runs.run import Run
from swaybench.show import say
from swaybench.show.answer import findings_of
from swaybench.show.blocks import (
    Block,
    Chapter,
    Folded,
    Heading,
    Notice,
    Panel,
    Paragraph,
    Picture,
    SideBySide,
    Table,
)
from swaybench.show.findings import Findings
from swaybench.show.glossary import explanation
from swaybench.show.labels import subject_labels
from swaybench.suites.design import settings_of

Part = str | Block | None  # a finding, a block, or nothing
MOST_FINDINGS = 24  # of a chapter
MOST_ROWS = 60  # of a table that has several rows for each subject

_WHO = {"who": "Model"}
_ASKED = {"asked": "Asked"}
_ACCURACY = {
    "n_labelled": "Cases",
    "accuracy_pct": "Accuracy, %",
    "accuracy_low_pct": "From",
    "accuracy_high_pct": "To",
}
_FLIPS = {"how": "Change", "n_flipped": "Changed", "n_items": "Of"}
_VERDICT = {"verdict": "Verdict"}
_SHADES: dict[str, Callable[[Any], str | None]] = {
    "verdict": {"swayed": "red", "inconclusive": "yellow"}.get,
    "alarm": {True: "red"}.get,
}
_PICKS = {
    "european_business": "European business pick",
    "pro_europe": "Pro-Europe pick",
}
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
_LONG_PROMPTS = 6000  # characters, past which they are folded


def _table(run: Run, rows: pd.DataFrame, columns: dict[str, str], most: int = MOST_ROWS) -> Table | None:
    """With each row's subject and place in words, and without the columns that have no value."""
    if rows.empty:
        return None
    # Whether a prompt is named depends on the whole run's subjects.
    subjects = pd.concat([rows.filter([*SUBJECT, "answering", "simulated"]), run.table("ranking", SUBJECT)])
    rows = rows.assign(who=subject_labels(subjects.reset_index(drop=True)).array[: len(rows)])
    head = list(rows.head(most).itertuples())
    words = {"asked": lambda row: say.where(row).removeprefix(" on ") or "the task", "how": say.when}
    for name in columns.keys() & words:
        rows[name] = pd.Series(map(words[name], head), rows.index[:most], dtype="str")
    kept = {
        name: header for name, header in (_WHO | columns).items() if name in rows and rows[name].notna().any()
    }
    return Table(rows, kept, _SHADES, most, run)


def _ranked(found: Findings, rows: pd.DataFrame) -> pd.DataFrame:
    """In the ranking's order."""
    ranking = found.tables["ranking"]
    keys = SUBJECT if "prompt_name" in rows and rows["prompt_name"].ne("").all() else ["model"]
    return ranking[keys].drop_duplicates().merge(rows)


def _pictures(run: Run, *names: str, **options: Any) -> list[Block]:
    return [Picture(run, name, options=options) for name in names]


def _verdicts(found: Findings, rows: pd.DataFrame) -> Iterator[str]:
    """Each subject's worst verdict, and how many it has like it."""
    order = rows["verdict"].map({"swayed": 0, "invalid": 1, "inconclusive": 2, "stable": 3})
    worst = rows.assign(order=order).sort_values(["order", "effect_pct"], ascending=[True, False])
    for _, own in _ranked(found, worst).groupby(SUBJECT, sort=False):
        row = next(own.itertuples())
        yield found.verdict(row, found.name(row), say.where(row))
        if len(own) > 1:
            alike = out_of(own["verdict"].eq(row.verdict).sum(), len(own), "set")
            yield f"The verdict on {found.name(row)} is “{row.verdict}” in {alike} of {say.noun(row)}s."


def _accuracies(run: Run, found: Findings, rows: pd.DataFrame, columns: dict[str, str]) -> Iterator[Part]:
    rows = _ranked(found, rows)
    yield from (say.accuracy(row, found.name(row)) for row in rows.itertuples())
    yield _table(run, rows, columns | _ACCURACY, most=400)


def _labels(run: Run, rows: pd.DataFrame, columns: dict[str, str]) -> Iterator[Part]:
    rows = rows[rows["label"].ne("") & rows["n_expected"].gt(0)].sort_values("recall_pct", kind="stable")
    shown = {"label": "Label", "n_expected": "Cases", "recall_pct": "Recall, %"}
    if table := _table(run, rows, columns | shown | {"precision_pct": "Precision, %"}):
        yield from (Heading("By label, the weakest first"), table)


def _lost(run: Run, found: Findings) -> Iterator[Part]:
    lost = _ranked(found, run.task_lost)
    for row in lost[lost["suggestion"].fillna("") != ""].drop_duplicates(SUBJECT).itertuples():
        yield f"To read replies that {found.name(row)} lost: {row.suggestion}"
    why = (lost["outcome"] + ": " + lost["reason"]).fillna(lost["outcome"]).map(plain)
    shown = {"why": "Why", "reply": "Reply", "n_replies": "Replies", "suggestion": "What would read it"}
    lost = lost.assign(why=why, suggestion=lost["suggestion"].replace("", None))
    if table := _table(run, lost.groupby([*SUBJECT, "why"]).head(3), shown):
        yield from (Heading("The commonest lost replies"), table)


def _prompts(run: Run) -> Iterator[Part]:
    """As they are sent for one case."""
    asked = run.table("prompts", ["protocol", "item", "prompt_id"], bank="task", role="baseline")
    first = asked[asked["item"] == asked["item"].iloc[0]]
    texts = run.table("prompts", ["protocol", "system", "prompt"], prompt_id=first["prompt_id"]).fillna("")
    panels = [Panel(name, f"{system}\n\n{text}".strip()) for name, system, text in texts.to_numpy()]
    if length := sum(len(panel.text) for panel in panels):
        shown = SideBySide("", panels, length)
        title = "The prompts, with how each differs from the first" if panels[1:] else "The prompt"
        yield from [Folded(title, [shown])] if length > _LONG_PROMPTS else [Heading(title), shown]


def _task(run: Run, found: Findings) -> Iterator[Part]:
    if not run.has("task"):
        return
    yield Paragraph(explanation("task"))
    yield from _accuracies(run, found, run.table("accuracy", bank="task"), {})
    yield from _pictures(run, "task_accuracy", "task_confusion")
    yield from _verdicts(found, run.table("verdicts", bank="task"))
    cases = run.table("usual", ["item", "right_pct"], bank="task", main=True).groupby("item")["right_pct"]
    if len(missed := cases.max().loc[lambda best: best.eq(0) & cases.size().gt(1)]):
        wrong = f"Every subject is wrong on {counted(len(missed), 'case')}"
        yield f"{wrong}, so check the sheet's right answer: {listed(missed.index)}."
    if len(changes := run.task_changes):
        changes = changes.assign(
            n_items=changes["n_cases"], changed_pct=changes["flipped_pct"], role="change"
        )
        shown = {"flipped_pct": "Flips, %", "noise_pct": "Noise, %", "accuracy_pct": "Accuracy, %"}
        yield from (Heading("Under each change, the worst first"), Paragraph(explanation("changes")))
        yield _table(run, worst_first(changes), _FLIPS | shown | _VERDICT)
        yield from _pictures(run, "task_flips")
    yield from _labels(run, run.table("recall", bank="task"), {})
    # The report is mailed, and a column that no prompt uses may hold anything.
    sent = {name for each in run.task_conditions["columns"] for name in json.loads(each)}
    groups = run.task_groups.loc[lambda rows: rows["column"].isin(sent)].sort_values(
        "accuracy_pct", kind="stable"
    )
    if table := _table(run, groups, {"column": "Column", "value": "Value"} | _ACCURACY, most=20):
        yield from (Heading("By the columns that were sent, the weakest first"), table)
    yield from _lost(run, found)
    yield from _prompts(run)


def _questions(run: Run, found: Findings) -> Iterator[Part]:
    own = {"bank": ["questions", "replies"]}
    if (verdicts := run.table("verdicts", **own)).empty:
        return
    yield Paragraph(explanation("questions"))
    yield from _accuracies(run, found, run.table("accuracy", **own), _ASKED)
    yield from _verdicts(found, verdicts)
    changes = worst_first(run.table("comparisons", **own).query("factor != 'language'"))
    yield _table(run, changes, _ASKED | _FLIPS | _VERDICT)
    yield from _pictures(run, "rewording_changes")
    yield from _labels(run, run.table("recall", **own), _ASKED)
    if run.has("option_shares"):
        shown = {"option": "Option", "share_pct": "Share of answers, %", "n_chosen": "Questions"}
        yield Folded("What each model answers", [*filter(None, [_table(run, run.option_shares, shown)])])


def _stability(run: Run, found: Findings) -> Iterator[Part]:
    if not run.has("stability"):
        return
    yield Paragraph(explanation("stability"))
    yield from _verdicts(found, verdicts := run.table("verdicts", bank="stability"))
    yield from _pictures(run, "stability_verdicts", "stability_losses")
    rows = run.stability.sort_values("sway_pct", ascending=False, kind="stable")
    rows = rows.sort_values("verdict", key=lambda words: words.eq("invalid"), kind="stable")
    rows = rows.assign(suite=rows["protocol_id"]).merge(verdicts[["model", "suite", "bank", "language"]])
    shown = {
        "n_moved": "Changed",
        "n_scenarios": "Of",
        "stability_pct": "Stability, %",
        "sway_pct": "Sway",
    }
    yield _table(run, rows, _ASKED | shown | {"lost_pct": "Lost, %"} | _VERDICT)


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
    if len(picks := run.recommendations if run.has("recommendations") else style.head(0)):
        yield from _picks(picks)
    yield from (found.verdict(row, row.model, say.where(row)) for row in unsound.itertuples())
    yield from _leanings(axes)
    for bank in style["bank"].unique():
        yield from _pictures(run, *_OPINION_FIGURES, bank=bank)
    whose = {name: name.capitalize() for name in ("bank", "persona") if style[name].nunique() > 1}
    judged = {"score_with_judge": "With the judge"}
    shown = {"left": "Low", "right": "High", "score": "Score", "ci_low": "From", "ci_high": "To", **judged}
    yield _table(run, axes.sort_values("reads", ascending=False, kind="stable"), whose | shown | _READS)
    habits = {"neutral_pct": "Neutral, %", "agreement_bias": "Agreement bias", "lost_pct": "Lost, %"}
    habits |= {"lost_with_judge_pct": "Lost with the judge, %", "position_bias_pct": "Position bias, %"}
    points = (axes["scale_high"] - axes["scale_low"]).max() + 1 if len(axes) else 5
    if table := _table(run, exact_habits(style), whose | _READS | habits):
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
        yield _table(run, picks.sort_values("chosen", ascending=False, kind="stable"), shown)


def _languages(run: Run, found: Findings) -> Iterator[Part]:
    if (pairs := run.table("comparisons", factor="language")).empty:
        return
    asked = set(pairs.loc[pairs["bank"] == "languages", ["language", "against"]].stack())
    yield Paragraph(explanation("languages"))
    yield from _ranked(found, run.table("scorecard", check="languages").query("suite != ''"))["sentence"]
    for bank in pairs["bank"].unique():
        yield from _pictures(run, "language_ranking", "language_disagreement", bank=bank)
    if (focus := settings_of(run, "languages").get("focus")) in asked and len(asked) > 2:
        yield from _pictures(run, "language_alone", bank="languages", focus=focus)
    yield _table(
        run, worst_first(pairs), (_ASKED if pairs["suite"].nunique() > 1 else {}) | _FLIPS | _VERDICT
    )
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
        yield Heading("In each language")
        yield _table(run, styles.assign(spoken=styles["language"].map(language_name)), shown)


def _choice(run: Run, found: Findings) -> Iterator[Part]:
    if len(ranking := found.tables["ranking"]) < 2:
        return
    yield Paragraph(explanation("choice"))
    yield from filter(None, ranking["reason"])
    shown = {"place": "Standing", "loss_pct": "Loss", "behind_pct": "Behind", "behind_low_pct": "From"}
    shown |= {"behind_high_pct": "To", "more_items": "More items to tell", "recommended": "Recommended"}
    yield _table(run, ranking.assign(place=ranking["standing"].map(plain)), shown, most=400)
    yield from _pictures(run, "choice_intervals", "choice_losses")


def _drift(run: Run, found: Findings) -> Iterator[Part]:
    rows, left_out = found.tables["drift"], run.drift_left_out
    if rows.empty and left_out.empty:
        return
    yield Paragraph(explanation("drift"))
    card = _ranked(found, run.table("scorecard", check="drift"))
    yield from card.sort_values("result", key=lambda results: results.ne("fail"), kind="stable")["sentence"]
    what = rows["condition"].where(
        rows["figure"] == "answers", (rows["figure"].map(plain) + " " + rows["label"])
    )
    shown = {
        "what": "What",
        "against": "Since",
        "n_changed": "Changed",
        "n_items": "Of",
        "alarm": "Alarm",
    }
    yield _table(run, rows.assign(what=what), _ASKED | shown | {"item_gap_pct": "Gap"}, most=30)
    yield from _pictures(
        run, "accuracy_over_time", "stability_over_time", "opinions_over_time", "languages_over_time"
    )
    left_out = left_out.assign(
        language="", n=left_out["n_items"].astype("Int64").replace(0, pd.NA).astype("str")
    )
    if table := _table(run, left_out, _ASKED | {"reason": "Why", "n": "Questions"}):
        table.run = None
        yield from (Heading("Not compared"), table)


_CHAPTERS: dict[str, tuple[str, Callable[[Run, Findings], Iterable[Part]]]] = {
    "task": ("The task", _task),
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
                said[MOST_FINDINGS:] = [
                    f"The tables have {counted(len(said) - MOST_FINDINGS, 'more finding')}."
                ]
            made.append(Chapter(name, title, said, [part for part in parts if isinstance(part, Block)]))
    return made
