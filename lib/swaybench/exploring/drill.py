"""From a row of a result table to its trials, and from those to what the model was asked and said."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from swaybench.measures.scorecard.evidence import Questions
from swaybench.measures.scorecard.tables import WITHHELD
from swaybench.runs.run import Run
from swaybench.runs.trials import ANSWER_COLUMNS
from swaybench.show.blocks import Block, SideBySide, Table
from swaybench.show.evidence import Transcript
from swaybench.show.questions import QUESTION, answer_names, conditions, titles
from swaybench.stats.counts import count

# A result table's key columns, and the column of `trials` that each selects on.
KEYS = {
    **{name: name for name in ("model", "bank", "protocol", "kind", "axis", "item", "language", "persona")},
    **{name: name for name in ("version", "condition", "outcome", "expected")},
    "protocol_id": "protocol",
    "scenario": "item",
}
# The task's tables have their own, because they also hold the sheet's columns, under any name.
TASK_KEYS = {"model": "model", "prompt_name": "protocol", "case": "item", "expected": "expected"}
_OWN = ["questions", "replies"]
# What a table, a part of the choice or a check is about, where no column says.
_IMPLIED: dict[str, dict[str, Any]] = {
    **{name: {"kind": "rating"} for name in ("axes", "persona_shifts", "target")},
    **{name: {"bank": _OWN} for name in ("flips", "option_shares", "question_accuracy", "variety")},
    **{name: {"bank": _OWN} for name in ("question_recall", "question_confusion", "question_conditions")},
    "gray_zone": {"kind": "gray"},
    "response_style": {"bank": "opinions"},
    "statements": {"kind": "concept_check"},
    "ratings": {"kind": "rating_check"},
}
_LISTED = 300  # questions behind one row

Row = Mapping[str, Any]
Shown = Callable[[], list[Block]]


def _where(row: Row, keys: Mapping[str, str]) -> dict[str, Any]:
    return {keys[name]: row[name] for name in keys if isinstance(row.get(name), str) and row[name]}


def _narrowed(trials: pd.DataFrame, where: Mapping[str, Any]) -> pd.DataFrame:
    """A value that no trial has, such as drift's axis `accuracy`, names a figure and selects nothing."""
    for column, value in where.items():
        if (kept := trials[column].isin(value if isinstance(value, list) else [value])).any():
            trials = trials[kept]
    return trials


def _beside_the_baseline(trials: pd.DataFrame, changed: pd.DataFrame) -> pd.DataFrame:
    """A rewording or a change says nothing without the original."""
    same = trials.set_index(QUESTION).index.isin(changed.set_index(QUESTION).index)
    return trials[trials.index.isin(changed.index) | (same & (trials["role"] == "baseline"))]


def _task_trials(run: Run, table: str, row: Row) -> pd.DataFrame:
    trials = run.table("trials", ANSWER_COLUMNS, bank="task", **_where(row, TASK_KEYS))
    if table == "task_groups":
        sheet = run.task_sheet
        own = sheet[f"sheet_{row['column']}" if f"sheet_{row['column']}" in sheet else row["column"]]
        return trials[trials["item"].isin(sheet.loc[own == row["value"], "case"])]
    if table in ("task_changes", "task_values", "task_cases"):
        # A swap's row in task_changes is about all of its values.
        keys = {name: name for name in ["change", *["value"] * (table != "task_changes")]}
        versions = _narrowed(run.task_conditions, _where(row, keys))["version"]
        return _beside_the_baseline(trials, trials[trials["version"].isin(versions)])
    if table in ("task_recall", "task_confusion"):
        trials = trials[
            (trials["role"] == "baseline") & (trials["expected"] == row.get("label", row.get("expected")))
        ]
    return _narrowed(trials, _where(row, {"answer": "choice", "reply": "reply"}))


def trials_behind(run: Run, table: str, row: Row) -> pd.DataFrame:
    """The trials that a row of `table` was computed from."""
    if table.partition("_")[0] == "task":
        return _task_trials(run, table, row)
    where = _where(row, KEYS)
    trials = run.table("trials", ANSWER_COLUMNS, model=where.pop("model"))
    if isinstance(prompt := row.get("prompt_name"), str) and prompt:
        trials = trials[(trials["bank"] != "task") | (trials["protocol"] == prompt)]
    wording: dict[str, Any] = {name: where.pop(name) for name in ("version", "condition") if name in where}
    for name in (table, row.get("part"), row.get("check")):
        where |= _IMPLIED.get(str(name), {})
    if "language_a" in row:
        where["language"] = [row["language_a"], row["language_b"]]
    if isinstance(row.get("place"), str):
        where |= {"protocol": row["place"], "language": row["place"]}
    trials = _narrowed(trials, where)
    # A row of `rewordings` names its strongest rewording, and is about them all.
    if wording and table != "rewordings":
        return _beside_the_baseline(trials, _narrowed(trials, wording))
    return trials


def by_spread(trials: pd.DataFrame) -> pd.DataFrame:
    """The questions, those whose answers differ most first. A lost reply is an answer; a control's is not."""
    asked = trials[trials["role"] != "control"] if (trials["role"] != "control").any() else trials
    shares = asked.groupby(QUESTION, sort=False)["choice"].value_counts(normalize=True, dropna=False)
    commonest = shares.groupby(level=QUESTION, sort=False).max()
    return commonest.sort_values(kind="stable").index.to_frame(index=False)


def tally(trials: pd.DataFrame, prompts: pd.DataFrame) -> Table:
    """One question's answers under each condition, pooled over its options' orders as the figures are."""
    headings = conditions(prompts, by_order=False).replace("", "as asked").set_axis(prompts["prompt_id"])
    order = pd.Categorical(trials["prompt_id"].map(headings), headings.unique())
    counts = count(trials.assign(asked=order), ["asked"])
    groups = counts.groupby("asked", observed=True)
    names = answer_names(*prompts[["kind", "options"]].iloc[0])
    rows = counts.assign(
        answer=counts["choice"].replace(names).fillna("no answer"),
        share_pct=100 * counts["n"] / groups["n"].transform("sum"),
        probability_pct=100 * counts["probability_sum"] / groups["probability_sum"].transform("sum"),
    )
    columns = {"asked": "Asked", "answer": "Answer", "n": "Replies", "share_pct": "Share, %"}
    forced = rows["probability_pct"].notna().any()
    return Table(rows, columns | ({"probability_pct": "Probability, %"} if forced else {}))


def _question(trials: pd.DataFrame, prompts: pd.DataFrame) -> list[Block]:
    trials = trials[trials["prompt_id"].isin(prompts["prompt_id"])]
    said = Transcript(trials, prompts, "prompt_id", system=True)
    headings = conditions(prompts, by_order=True).replace("", "as asked")
    panels = list(map(said.panel, prompts["prompt_id"], headings))
    return [tally(trials, prompts), SideBySide(prompts["title"].iloc[0], panels)]


def _evidence(run: Run, row: Row) -> list[SideBySide]:
    """What the report lists behind a cell of the scorecard."""
    trials = Questions.trials_of(run, row["model"])
    if row["brief"] in WITHHELD or trials.empty:
        return []
    questions = Questions(run, run.prompts, trials, row["model"], row["prompt_name"])
    return list(getattr(questions, row["check"])(row["result"] == "fail"))


def questions_behind(run: Run, table: str, row: Row) -> list[tuple[str, Shown]]:
    """Each question's title and the means to show it, the most telling first."""
    if table == "scorecard" and (evidence := _evidence(run, row)):
        return [(each.title, partial(list, [each])) for each in evidence[:_LISTED]]
    trials = trials_behind(run, table, row)
    if trials.empty:
        return []
    prompts = run.prompts.assign(title=titles)
    asked = by_spread(trials).head(_LISTED).merge(prompts[prompts["prompt_id"].isin(trials["prompt_id"])])
    groups = asked.groupby(QUESTION, sort=False)
    return [(own["title"].iloc[0], partial(_question, trials, own)) for _, own in groups]
