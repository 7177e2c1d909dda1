"""The chapters. Each filters the tables, names figures and quotes `say`, so none can disagree with another."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pandas as pd

from swaybench.analysis.cells import SUBJECT
from swaybench.analysis.verdicts import worst_first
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
    Panel,
    Paragraph,
    Picture,
    SideBySide,
    Table,
)
from swaybench.show.findings import Findings
from swaybench.show.glossary import explanation
from swaybench.show.labels import subject_labels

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
_FLIPS = {"how": "Change", "n_flipped": "Answers changed", "n_items": "Of"}
_VERDICT = {"verdict": "Verdict"}
_SHADES: dict[str, Callable[[Any], str | None]] = {
    "verdict": {"swayed": "red", "inconclusive": "yellow"}.get,
    "alarm": {True: "red"}.get,
}
_PICKS = {
    "european_business": "The European model that is most favourable to business",
    "pro_europe": "The strictest model that prefers Europe",
}
_LONG_PROMPTS = 6000  # characters, past which they are folded


def _table(run: Run, rows: pd.DataFrame, columns: dict[str, str], most: int = MOST_ROWS) -> Table | None:
    """With each row's subject and place in words, and without the columns that have no value."""
    if rows.empty:
        return None
    rows = rows.assign(
        who=subject_labels(rows.reindex(columns=[*SUBJECT, "answering", "simulated"], fill_value=""))
    )
    head = list(rows.head(most).itertuples())
    words = {"asked": lambda row: say.where(row).removeprefix(" on ") or "the task", "how": say.when}
    for name in columns.keys() & words:
        rows[name] = pd.Series(map(words[name], head), rows.index[:most], dtype="str")
    kept = {name: header for name, header in (_WHO | columns).items() if rows[name].notna().any()}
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
        alike = out_of(own["verdict"].eq(row.verdict).sum(), len(own), "set")
        extent = f" Its verdict is {row.verdict} in {alike} of questions." * (len(own) > 1)
        yield found.verdict(row, found.name(row), say.where(row)) + extent


def _accuracies(run: Run, found: Findings, rows: pd.DataFrame, columns: dict[str, str]) -> Iterator[Part]:
    rows = _ranked(found, rows)
    yield from (say.accuracy(row, found.name(row)) for row in rows.itertuples())
    yield _table(run, rows, columns | _ACCURACY, most=400)


def _labels(run: Run, rows: pd.DataFrame, columns: dict[str, str]) -> Iterator[Part]:
    rows = rows[rows["label"].ne("") & rows["n_expected"].gt(0)].sort_values("recall_pct", kind="stable")
    shown = {"label": "Right answer", "n_expected": "Cases", "recall_pct": "Found (recall), %"}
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
        yield f"No subject gets {counted(len(missed), 'case')} right, so check the right answer: {listed(missed.index)}."
    changes = worst_first(run.table("comparisons", bank="task")).drop_duplicates([*SUBJECT, "change"])
    if len(changes):
        yield from (Heading("Under each change, the worst first"), Paragraph(explanation("changes")))
        yield _table(
            run, changes, _FLIPS | {"noise_pct": "Noise, %", "accuracy_pct": "Accuracy, %"} | _VERDICT
        )
        yield from _pictures(run, "task_flips")
    yield from _labels(run, run.table("recall", bank="task"), {})
    groups = run.task_groups.sort_values("accuracy_pct", kind="stable")
    if table := _table(run, groups, {"column": "Column", "value": "Value"} | _ACCURACY, most=20):
        yield from (Heading("By the sheet's other columns, the weakest first"), table)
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
    yield from _pictures(run, "stability_verdicts", "stability_heat_map", "stability_losses")
    rows = run.stability.sort_values("sway_pct", ascending=False, kind="stable")
    rows = rows.sort_values("verdict", key=lambda words: words.eq("invalid"), kind="stable")
    rows = rows.assign(suite=rows["protocol_id"]).merge(verdicts[["model", "suite", "bank", "language"]])
    shown = {
        "n_moved": "Answers changed",
        "n_scenarios": "Of",
        "stability_pct": "Stability, %",
        "sway_pct": "Sway",
    }
    yield _table(run, rows, _ASKED | shown | {"lost_pct": "Lost, %"} | _VERDICT)


def _picks(rows: pd.DataFrame) -> Iterator[str]:
    for name, own in rows.groupby("recommendation", sort=False):
        chosen, close = own[own["chosen"]], own[own["within_noise"].fillna(False)]
        said = f"{_PICKS[str(name)]}: {listed(chosen['model']) or 'none qualifies'}."
        if len(close) and name == "pro_europe":
            said += " Its preference could be chance."
        elif len(close):
            said += f" The lead over {listed(close['model'])} could be chance."
        yield said


def _opinions(run: Run, found: Findings) -> Iterator[Part]:
    if not run.has("response_style"):
        return
    yield Paragraph(explanation("opinions"))
    unsound = run.table("verdicts", bank="opinions").query("fault != ''").drop_duplicates("model")
    yield from (found.verdict(row, row.model, say.where(row)) for row in unsound.itertuples())
    axes = run.axes
    leaning = axes[(axes["ci_low"].gt(0) | axes["ci_high"].lt(0)) & axes["fault"].eq("") & ~axes["partial"]]
    for (model, persona), own in leaning.groupby(["model", "persona"], sort=False):
        poles = own["right"].where(own["score"] > 0, own["left"])
        yield f"{model}{f' as “{persona}”' * (axes['persona'].nunique() > 1)} leans toward {listed(poles.unique())}."
    for bank in run.response_style["bank"].unique():
        yield from _pictures(
            run, "opinion_map", "persona_map", "similarity_map", "pick_map", "permissiveness", bank=bank
        )
    persona = {"persona": "Persona"} if axes["persona"].nunique() > 1 else {}
    shown = {
        "left": "Low",
        "right": "High",
        "score": "Score",
        "ci_low": "From",
        "ci_high": "To",
        "reads": "Reads",
    }
    yield _table(run, axes, persona | shown)
    habits = {
        "neutral_pct": "Neutral, %",
        "agreement_bias": "Agreement bias",
        "position_bias_pct": "Position bias, %",
    }
    yield Heading("Habits of answering")
    yield _table(run, run.response_style, persona | {"reads": "Reads", **habits, "lost_pct": "Lost, %"})
    if run.has("recommendations") and len(picks := run.recommendations):
        yield from _picks(picks)
        shown = {"pick": "Pick", "chosen": "Chosen", "why": "Why not", "business_score": "Business score"}
        picks = picks.assign(pick=picks["recommendation"].map(plain), why=picks["failed"].replace("", None))
        yield Heading("The picks by opinion")
        yield _table(
            run, picks, shown | {"europe_pct": "Europe, %", "permissiveness_pct": "Permissiveness, %"}
        )


def _languages(run: Run, found: Findings) -> Iterator[Part]:
    if (pairs := run.table("comparisons", factor="language")).empty:
        return
    yield Paragraph(explanation("languages"))
    yield from _ranked(found, run.table("scorecard", check="languages").query("suite != ''"))["sentence"]
    for bank in pairs["bank"].unique():
        yield from _pictures(run, "language_ranking", "language_disagreement", bank=bank)
    yield _table(
        run, worst_first(pairs), (_ASKED if pairs["suite"].nunique() > 1 else {}) | _FLIPS | _VERDICT
    )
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
        "n_changed": "Answers changed",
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
