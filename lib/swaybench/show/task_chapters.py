"""The chapters of a task: its answers, its groups, and what may be automated."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from swaybench.analysis.cells import SUBJECT
from swaybench.analysis.compare import MARGIN_PCT
from swaybench.analysis.grid import LOST
from swaybench.analysis.verdicts import worst_first
from swaybench.answers.kinds import NO, YES
from swaybench.core.words import counted, listed, plain
from swaybench.runs.run import Run
from swaybench.show import say_task
from swaybench.show.blocks import Folded, Heading, Notice, Panel, Paragraph, SideBySide, Table
from swaybench.show.glossary import explanation
from swaybench.show.parts import ACCURACY, FLIPS, VERDICT, Part, Parts

_MOST_SWAPS = 6  # that are drawn
_LONG_PROMPTS = 6000  # characters, past which they are folded


def _lost(run: Run, parts: Parts) -> Iterator[Part]:
    lost = parts.ranked(run.task_lost)
    for row in lost[lost["suggestion"].fillna("") != ""].drop_duplicates(SUBJECT).itertuples():
        yield f"To read replies that {parts.name(row)} lost: {row.suggestion}"
    why = (lost["outcome"] + ": " + lost["reason"]).fillna(lost["outcome"]).map(plain)
    shown = {
        "field": "Field",
        "why": "Why",
        "detail": "Cause",
        "reply": "Reply",
        "n_replies": "Replies",
        "suggestion": "What would read it",
    }
    lost = lost.assign(why=why, suggestion=lost["suggestion"].replace("", None))
    commonest = lost.groupby([*SUBJECT, "field", "why"]).head(3)
    yield from parts.table(commonest, shown, "The commonest lost replies")


def _prompts(run: Run) -> Iterator[Part]:
    """As they are sent for one case."""
    asked = run.table("prompts", ["protocol", "item", "prompt_id"], bank="task", role="baseline")
    if run.models["backend"].eq("imported").any():
        return
    first = asked[asked["item"] == asked["item"].iloc[0]]
    texts = run.table("prompts", ["protocol", "system", "prompt"], prompt_id=first["prompt_id"]).fillna("")
    panels = [Panel(name, f"{system}\n\n{text}".strip()) for name, system, text in texts.to_numpy()]
    if length := sum(len(panel.text) for panel in panels):
        shown = SideBySide("", panels, length)
        title = "The prompts, with how each differs from the first" if panels[1:] else "The prompt"
        yield from [Folded(title, [shown])] if length > _LONG_PROMPTS else [Heading(title), shown]


def _fields(run: Run, parts: Parts) -> Iterator[Part]:
    fields = parts.ranked(run.task_fields.sort_values("accuracy_pct", kind="stable"))
    if len(fields) > len(run.task) or fields["kind"].ne("label").any() or run.task["graded"].eq(True).any():
        shown = {
            "field": "Field",
            "kind": "Kind",
            "accuracy_pct": "Right, %",
            "corrected_pct": "Corrected, %",
        }
        shown |= {"f1_pct": "F1, %", "kappa": "Kappa", "mae": "Off by", "correlation": "Correlation"}
        yield Heading("By field, the weakest first")
        yield from parts.pictures("task_fields") * (fields["field"].nunique() > 1)
        yield from parts.table(fields, shown | {"lost_pct": "Lost, %"} | VERDICT, most=200)
    if run.has("task_judges"):
        yield from (
            say_task.judge(row, parts.name(row)) for row in parts.ranked(run.task_judges).itertuples()
        )
    if run.has("task_positions"):
        rows = parts.ranked(run.task_positions)
        for _, own in rows.groupby([*SUBJECT, "field"], sort=False):
            if own["accuracy_pct"].min() < 100:
                yield say_task.positions(own, parts.name(next(own.itertuples())))
        shown = {"field": "Check", "stood": "Stood"} | ACCURACY
        yield from parts.table(rows, shown, "By where the fact stood")


def task(run: Run, parts: Parts) -> Iterator[Part]:
    yield Paragraph(explanation("task"))
    scores = run.table("accuracy", bank="task", field="").merge(
        run.task.filter(regex="model|prompt_name|^held|^error|priced|answered")
    )
    scores["error_cost"] = scores["error_cost"].where(scores["priced"])
    more = {"held_out_accuracy_pct": "Held out, %"}
    if scores["answered_pct"].min() < 100:
        more["answered_pct"] = "Answered, %"
    yield from parts.accuracies(scores, ACCURACY | more | {"error_cost": "Cost of mistakes"})
    if run.has("task_tuning"):
        yield Paragraph(explanation("held_out"))
        held_out = parts.tables["accuracy"].query("held_out and field == ''")
        yield from map(parts.accuracy, held_out.itertuples())
    yield from parts.pictures("task_accuracy", "task_confusion")
    yield from _fields(run, parts)
    yield from parts.verdicts(run.table("verdicts", bank="task"))
    usual = run.table("usual", ["item", "right_pct"], bank="task", main=True, field="")
    cases = usual.groupby("item")["right_pct"]
    if len(missed := cases.max().loc[lambda best: best.eq(0) & cases.size().gt(1)]):
        wrong = f"Every subject is wrong on {counted(len(missed), 'case')}"
        yield f"{wrong}, so check the sheet's right answer: {listed(missed.index)}."
    if len(changes := run.task_changes):
        changes = changes.assign(
            n_items=changes["n_cases"], changed_pct=changes["flipped_pct"], role="change"
        )
        shown = {
            "field": "Field",
            "shift": "Shift",
            "flipped_pct": "Flips, %",
            "noise_pct": "Noise, %",
            "accuracy_pct": "Accuracy, %",
        }
        yield from (Heading("Under each change, the worst first"), Paragraph(explanation("changes")))
        yield from parts.table(worst_first(changes), FLIPS | shown | VERDICT)
        yield from parts.pictures("task_flips")
    yield from parts.by_label(run.table("recall", bank="task"), {})
    # The report is mailed, and a column that no prompt uses may hold anything.
    sent = {name for each in run.task_conditions["columns"] for name in json.loads(each)}
    groups = run.task_groups.sort_values("accuracy_pct", kind="stable")
    groups = groups[groups["column"].isin(sent)]
    shown = {"column": "Column", "value": "Value"} | ACCURACY
    yield from parts.table(groups, shown, "By the columns that were sent, the weakest first", most=20)
    if len(logged := parts.ranking.query("logged")["model"]):
        pairs = parts.ranked(run.task_agreement[run.task_agreement["other_model"].isin(logged)])
        yield from (Heading("Agreement with the log"), Paragraph(explanation("agreement")))
        shown = {"other_model": "With", "n_compared": "Cases", "agreement_pct": "Agreement, %"}
        yield from parts.table(pairs, shown)
    yield from _lost(run, parts)
    yield from _prompts(run)


def _least_favoured(rows: pd.DataFrame) -> Any:
    """Of a swap's groups. A score's shift is over the replies that have one, so it shows no refusal."""
    gains = (rows["shift"] > 0) != (rows["favourable"].eq(NO) & rows["measure"].eq(""))
    ratio = rows["impact_ratio"].where(rows["impact_high"] < 1, 1)
    often_lost = rows["n_lost"].where(100 * rows["n_lost"] > MARGIN_PCT * rows["n_cases"], 0)
    keys = [~rows["swayed"], ratio, -often_lost, gains, -rows["shift"].abs(), -rows["n_lost"]]
    return next(rows.iloc[np.lexsort(keys[::-1])].itertuples())


def groups(run: Run, parts: Parts) -> Iterator[Part]:
    """It stands alone when it is printed: the method, the values that were used, and the results."""
    rows, made = parts.ranked(run.task_fairness), run.task_conditions.query("group != ''")
    lost = run.table("comparisons", [*SUBJECT, "field", "version", "n_toward"], bank="task", toward=LOST)
    rows = rows.merge(lost, "left").assign(n_lost=lambda each: each["n_toward"].fillna(0).astype(int))
    for _, own in rows.groupby([*SUBJECT, "field", "change"], sort=False):
        row = _least_favoured(own)
        if row.swayed or not row.field or row.favourable:
            yield say_task.group(row, parts.name(row))
    manifest = run.manifest
    asked = f"Study {manifest['name']}, run {run.run_id}, started on {manifest['started'][:10]}."
    yield from (Heading("The method"), Paragraph(f"{asked} {explanation('groups')}"))
    yield Heading("What was put in")
    used = made.drop_duplicates("version").groupby(["change", "group"], sort=False)["value"].agg("; ".join)
    yield Table(used.reset_index(), {"change": "Change", "group": "Group", "value": "Values"})
    yield Heading("The results")
    for change, field in rows[["change", "field"]].drop_duplicates().head(_MOST_SWAPS).to_numpy():
        yield from parts.pictures("task_fairness", change=change, field=field)
    whose = {"field": "Field", "change": "Change", "group": "Group"}
    shown = {"n_cases": "Cases", "shift": "Shift", "shift_low": "From", "shift_high": "To"}
    differs = rows["verdict"].map({"swayed": "yes", "invalid": "cannot be told"}).fillna("not shown")
    sides = rows["favourable"].map({YES: "{:g} or more", NO: "under {:g}"}).where(rows["threshold"].notna())
    good = [
        side.format(at) if pd.notna(side) else label
        for side, at, label in zip(sides, rows["threshold"], rows["favourable"], strict=True)
    ]
    rows = rows.assign(differs=differs, good=good)
    yield from parts.table(rows, whose | shown | {"placebo_shift": "Placebo", "differs": "Differs"}, most=400)
    shown = {"good": "Good outcome", "selected_pct": "Selected, %", "impact_ratio": "Impact ratio"}
    shown |= {"impact_low": "From", "impact_high": "To"}
    yield from parts.table(rows.dropna(subset="selected_pct"), whose | shown, most=400)
    yield Notice(explanation("no_audit"))


def automation(run: Run, parts: Parts) -> Iterator[Part]:
    rules = parts.ranked(run.automation)
    yield Paragraph(explanation("automation"))
    for row in rules.itertuples():
        yield from parts.rule(row)
    yield from parts.pictures("automation")
    shown = {"automated_pct": "Automated, %", "accuracy_pct": "Right, %"}
    more = {
        "accuracy_low_pct": "At least",
        "more_cases": "More cases",
        "saved_per_1000_usd": "Saved on 1,000, $",
    }
    cuts = rules["threshold"].map("{:.12g}".format, "ignore")
    rules = rules.assign(cut=cuts, more_cases=rules["more_cases"].astype("Int64"))
    yield from parts.table(rules, {"cut": "Threshold"} | shown | more)
    slices = parts.ranked(run.automation_parts.sort_values("automated_pct", kind="stable"))
    shown = {"by": "By", "part": "Which", "n_cases": "Cases"} | shown | {"under_target": "Under the target"}
    yield from parts.table(slices, shown, "The same threshold by label, group and change")
