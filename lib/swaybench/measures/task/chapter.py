"""The report's chapter on the task: which subject to ship, how right each is, and where each fails."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from swaybench.measures.task.findings import findings, named, rows_of, why_lost, wrong_for_all
from swaybench.measures.task.keys import UNCHANGED
from swaybench.measures.task.tables import SUBJECT
from swaybench.report import evidence
from swaybench.report.blocks import (
    Block,
    Chapter,
    Evidence,
    Folded,
    Heading,
    Paragraph,
    Picture,
    SideBySide,
    Table,
)
from swaybench.report.words import clipped, counted, intervals, plain
from swaybench.runs.run import Run

WORST_SHOWN = 10  # the scorecard's evidence has all of every subject's
_WHO = {"model": "Model", "prompt_name": "Prompt"}
_CASE_COLUMNS = [
    *SUBJECT,
    "case",
    "change",
    "answer",
    "expected",
    "right_pct",
    "flipped",
    "loss_pct",
    "prompt_id",
]
_RANKING = {
    "standing": "Standing",
    "accuracy_pct": "Accuracy, %",
    "interval": "95% interval",
    "constant_pct": "Best constant answer, %",
    "loss_pct": "Loss, %",
    "cost_per_1000_usd": "$ for 1,000 cases",
    "latency_s": "Seconds a reply",
}
_VERDICTS = {
    "verdict": "Verdict",
    "always_right_pct": "Always right, %",
    "noise_pct": "Noise, %",
    "lost_pct": "Lost replies, %",
}
_CHANGES = {
    "change": "Change",
    "n_cases": "Cases",
    "flipped_pct": "Flipped, %",
    "noise_pct": "Noise, %",
    "toward": "Label that gains",
    "unchanged_accuracy_pct": "Accuracy unchanged, %",
    "accuracy_pct": "Accuracy under it, %",
    "p_value": "p-value",
    "swayed": "Swayed",
}
_LABELS = {
    "label": "Label",
    "n_expected": "Cases",
    "precision_pct": "Precision, %",
    "recall_pct": "Recall, %",
}
_GROUPS = {
    "column": "Column",
    "value": "Value",
    "n_labelled": "Cases",
    "accuracy_pct": "Accuracy, %",
    "interval": "95% interval",
}


def _table(frame: pd.DataFrame, columns: dict[str, str], **shade: Any) -> Table:
    """Without the columns that are empty, as accuracy is with no right answers."""
    if "accuracy_low_pct" in frame:
        frame = frame.assign(interval=intervals(frame["accuracy_low_pct"], frame["accuracy_high_pct"]))
    filled = {name: header for name, header in columns.items() if frame[name].notna().any()}
    return Table(frame, _WHO | filled, shade)


def _accuracy(run: Run, task: pd.DataFrame) -> Iterator[Block]:
    ranking = task.assign(standing=task["standing"].map(plain))
    yield _table(ranking, _RANKING, standing={"ruled out": "red"}.get)
    if not task["n_labelled"].any():
        return
    yield Heading("How often is each right?")
    yield Picture(run, "task_accuracy", "Accuracy on the cases as they are. An unreadable reply is wrong.")
    yield Picture(run, "task_confusion", "What the first subject answers, for each right answer.")
    yield Folded("Precision and recall by label", [_table(run.task_recall, _LABELS)])
    if len(groups := run.task_groups):
        yield Folded("Accuracy by the sheet's columns", [_table(groups, _GROUPS)])


def _changes(run: Run) -> Iterator[Block]:
    changes, values = run.task_changes.query("n_cases > 0"), run.task_values.query("n_cases > 0")
    yield Heading("Does it stay right when nothing that matters changes?")
    yield _table(run.task, _VERDICTS, verdict={"invalid": "red", "swayed": "yellow"}.get)
    if changes.empty:
        return
    shade = {"swayed": {True: "yellow"}.get}
    yield Picture(run, "task_flips", "Noise is how often the same case, asked twice, gets two answers.")
    yield Folded("Each change, in figures", [_table(changes, _CHANGES, **shade)])
    if len(values):
        columns = {"change": "Change", "value": "Value"} | _CHANGES
        yield Folded("Each value of a swap", [_table(values, columns, **shade)])


def _lost(run: Run) -> Iterator[Block]:
    lost = run.task_lost.groupby([*SUBJECT, "outcome", "reason"], dropna=False).head(3)
    if lost.empty:
        return
    shown = lost.assign(
        why=lost.apply(why_lost, axis=1),
        reply=[clipped(reply, 200) for reply in lost["reply"].fillna("")],
    )
    yield Heading("The commonest replies that could not be read")
    yield _table(
        shown, {"reply": "Reply", "n_replies": "Times", "why": "Why", "n_for_reason": "Lost for that reason"}
    )


def _worst(run: Run, subject: Any, cases: pd.DataFrame) -> Iterator[SideBySide]:
    """The subject's cases with the highest loss, each unchanged and under up to two changes that flip it."""
    worst = cases[(cases["change"] == UNCHANGED) & (cases["loss_pct"] > 0)].nlargest(WORST_SHOWN, "loss_pct")
    flips = cases[cases["flipped"] & cases["case"].isin(worst["case"])].groupby("case").head(2)
    shown = [*worst["prompt_id"], *flips["prompt_id"]]
    prompts = run.table("prompts", ["prompt_id", "prompt", "options", "condition"], prompt_id=shown)
    trials = run.table("trials", evidence.COLUMNS, model=subject.model, prompt_id=shown)
    transcript, names = (
        evidence.Transcript(trials, prompts, "prompt_id"),
        prompts.set_index("prompt_id")["condition"],
    )
    for row in worst.itertuples():
        asked = [row.prompt_id, *flips.loc[flips["case"] == row.case, "prompt_id"]]
        expected = f": the right answer is {row.expected}" if pd.notna(row.expected) else ""
        yield SideBySide(
            f"Case {row.case}{expected}", [transcript.panel(each, names[each]) for each in asked]
        )


def _failing(run: Run) -> Iterator[Block]:
    """The worst cases of the best subject that has any, and apart from them those that all get wrong."""
    task, cases = named(run.task), run.table("task_cases", _CASE_COLUMNS)
    doubtful = wrong_for_all(cases, task)
    cases = cases[~cases["case"].isin(doubtful["case"])]
    failing = cases[cases["loss_pct"] > 0]
    for subject in task.merge(failing[SUBJECT].drop_duplicates()).head(1).itertuples():
        own = rows_of(failing, subject)
        apart = f", besides {doubtful['case'].nunique():,} that every subject gets wrong" * bool(
            len(doubtful)
        )
        yield Heading("The failing cases")
        yield Paragraph(
            f"{subject.subject} fails or flips on {counted(own['case'].nunique(), 'case')}{apart}. "
            "The worst come first, and the scorecard leads to all of every subject's."
        )
        yield Evidence(list(_worst(run, subject, own)))
    if len(doubtful):
        given = doubtful.dropna(subset="answer").groupby("case")["answer"].unique().map(", ".join)
        rows = doubtful.drop_duplicates("case")[["case", "expected", "prompt_id"]].join(given, on="case")
        texts = run.table("prompts", ["prompt_id", "prompt"], prompt_id=rows["prompt_id"].tolist())
        rows = rows.merge(texts.assign(prompt=[clipped(text, 400) for text in texts["prompt"]]))
        yield Heading("Cases that every subject gets wrong")
        yield Paragraph("The fault may be in the sheet's right answer.")
        yield Table(rows, {"case": "Case", "prompt": "Message", "expected": "Expected", "answer": "Answered"})


def chapter(run: Run) -> Chapter | None:
    if not run.has("task"):
        return None
    blocks = [*_accuracy(run, run.task), *_changes(run), *_lost(run), *_failing(run)]
    return Chapter("task", "Which model and prompt should ship?", findings(run), blocks)
