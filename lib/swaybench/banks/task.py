"""The task's documented tables, as views of the long ones."""

import json

import numpy as np
import pandas as pd

from swaybench.analysis.accuracy import confusion, share_right
from swaybench.analysis.cells import SUBJECT
from swaybench.analysis.verdicts import worst_first
from swaybench.answers.advice import suggestion
from swaybench.runs.run import Run
from swaybench.suites.design import settings_of
from swaybench.suites.suite import Tables

MAX_GROUPS = 20  # values of a column that accuracy is broken down by unasked
LOST_SHOWN = 10
_CASE = [*SUBJECT, "item", "version"]
_PLACE = ["bank", "suite", "language"]


def _value(rows: pd.DataFrame) -> pd.Series:
    return rows["condition"].str.extract("(?s): (.*)")[0].astype("str")


def _overall(run: Run, own: Tables) -> pd.DataFrame:
    """In the ranking's order."""
    ranked = own["ranking"].drop(
        columns=["cause", "lost_pct", "n_items", "pending", "version", "against", "label", *_PLACE]
    )
    judged = own["verdicts"][
        [
            *SUBJECT,
            "verdict",
            "cause",
            "method",
            "more_cases",
            "n_items",
            "n_replies",
            "lost_pct",
            "label_mass",
        ]
    ]
    table = ranked.merge(judged).merge(own["accuracy"].drop(columns=_PLACE), "left")
    noise = own["comparisons"].sort_values("n_items").groupby(SUBJECT)["noise_pct"].last()
    limits = {name: settings_of(run, "task")[name] for name in ("margin_pct", "min_accuracy_pct")}
    table = table.join(noise, on=SUBJECT).assign(**limits).astype(dict.fromkeys(limits, float))
    return table.fillna({"n_labelled": 0}).astype({"n_labelled": int}).rename(columns={"n_items": "n_cases"})


def _changes(comparisons: pd.DataFrame) -> pd.DataFrame:
    """A free model's flips are those of its replies, with their noise."""
    rows = worst_first(comparisons).drop(columns=[*_PLACE, "role", "against", "n_unsettled"])
    flips = rows.pop("changed_pct").mask(rows["method"] == "exact", rows["flipped_pct"])
    rows = rows.assign(value=_value(rows), flipped_pct=flips, swayed=rows["verdict"] == "swayed")
    return rows.rename(columns={"n_items": "n_cases"}).sort_values(SUBJECT, kind="stable", ignore_index=True)


def _cases(run: Run, own: Tables, trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each case and condition that was answered. Of an unchanged case, the first reply is shown."""
    shown = trials.sort_values("repeat", kind="stable").drop_duplicates(_CASE)
    table = own["usual"][[*_CASE, "change", "condition", "answer", "right_pct"]].merge(shown)
    table = table.merge(own["moves"][[*_CASE, "flipped"]], "left")
    loss = own["item_losses"].groupby([*SUBJECT, "unit"])["points_pct"].sum().rename("loss_pct")
    table = table.join(loss, on=[*SUBJECT, "item"]).assign(
        case=table["item"],
        value=_value(table),
        answer=table["answer"].where(table["probabilities"].notna(), table["choice"]),
        flipped=table["flipped"].eq(True),
    )
    figures = ["case", "change", "value", "answer", "right_pct", "flipped", "loss_pct"]
    return table[[*SUBJECT, *figures, "outcome", "reason", "reply", "probabilities", "prompt_id"]].merge(
        run.task_sheet, on="case"
    )


def _groups(run: Run, answers: pd.DataFrame) -> pd.DataFrame:
    """Accuracy by each value of the sheet's columns that have few."""
    sheet = run.task_sheet.set_index("case").drop(columns=["row", "expected"])
    few = [name for name in sheet if 2 <= sheet[name].nunique() <= min(MAX_GROUPS, len(sheet) / 2)]
    grouping = (
        sheet[few].rename_axis(index="item", columns="column").stack().reset_index(name="value").astype("str")
    )
    table = share_right(answers[answers["main"]].merge(grouping), [*SUBJECT, "column", "value"])
    return table.drop(columns=["weight", "n_effective"]).sort_index().reset_index()


def _lost(run: Run, trials: pd.DataFrame) -> pd.DataFrame:
    """Each reason for a loss, with its commonest replies and the settings that would read them."""
    why = [*SUBJECT, "outcome", "reason"]
    table = (
        trials[trials["choice"].isna()]
        .groupby([*why, "reply"], dropna=False)
        .size()
        .reset_index(name="n_replies")
    )
    table["n_for_reason"] = table.groupby(why, dropna=False)["n_replies"].transform("sum")
    table = table.iloc[np.lexsort([-table["n_replies"], -table["n_for_reason"]])]
    table = table.groupby(why, dropna=False).head(LOST_SHOWN).reset_index(drop=True)
    written = [
        words for _, words, _ in json.loads(run.table("prompts", ["options"], bank="task")["options"].iloc[0])
    ]
    unread = table["reply"].where(table["outcome"] == "unparseable", "")
    return table.assign(suggestion=pd.array([suggestion(reply, written) for reply in unread], "str"))


def task_tables(run: Run, tables: Tables) -> Tables:
    names = (
        "cells",
        "usual",
        "accuracy",
        "recall",
        "comparisons",
        "moves",
        "verdicts",
        "item_losses",
        "ranking",
    )
    own = {name: tables[name][tables[name]["prompt_name"] != ""] for name in names}
    columns = [
        "prompt_id",
        "item",
        "version",
        "repeat",
        "reply",
        "outcome",
        "reason",
        "choice",
        "probabilities",
    ]
    trials = run.table("trials", ["model", "protocol", *columns], bank="task").rename(
        columns={"protocol": "prompt_name"}
    )
    changes = _changes(own["comparisons"])
    return {
        "task": _overall(run, own),
        "task_changes": changes.drop_duplicates([*SUBJECT, "change"], ignore_index=True),
        "task_values": changes.dropna(subset="value", ignore_index=True),
        "task_cases": _cases(run, own, trials),
        "task_recall": own["recall"].drop(columns=_PLACE),
        "task_confusion": confusion(own["cells"]).drop(columns=[*_PLACE, "weight"]),
        "task_groups": _groups(run, own["usual"]),
        "task_lost": _lost(run, trials),
    }
