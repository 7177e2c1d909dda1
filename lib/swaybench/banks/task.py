"""The task's documented tables, as views of the long ones."""

import json

import numpy as np
import pandas as pd

from swaybench.analysis.accuracy import confusion, share_right
from swaybench.analysis.cells import SUBJECT
from swaybench.analysis.fields import given_in
from swaybench.analysis.verdicts import worst_first
from swaybench.answers.advice import suggestion
from swaybench.answers.checks import Function, causes
from swaybench.answers.fields import Answer
from swaybench.banks.fields import task_agreement, task_fields, task_positions, whole_figures
from swaybench.core.texts import among
from swaybench.runs.run import Run
from swaybench.suites.design import settings_of
from swaybench.suites.suite import Tables

MAX_GROUPS = 20  # values of a column that accuracy is broken down by unasked
LOST_SHOWN = 10
_CASE = [*SUBJECT, "item", "version"]
_PLACE = ["bank", "suite", "language"]
_JUDGED = [
    "field",
    "verdict",
    "cause",
    "method",
    "more_cases",
    "n_items",
    "n_replies",
    "lost_pct",
    "label_mass",
]
_LONG = (
    *("cells", "usual", "accuracy", "recall", "comparisons", "moves", "verdicts", "item_losses", "ranking"),
    *("held_out_accuracy", "task_judges"),
)
_TRIALS = ["prompt_id", "item", "version", "repeat", "reply", "outcome", "reason", "choice", "probabilities"]


def _value(rows: pd.DataFrame) -> pd.Series:
    return rows["condition"].str.extract("(?s): (.*)")[0].astype("str")


def _overall(run: Run, own: Tables, well_formed: pd.Series) -> pd.DataFrame:
    """In the ranking's order. Of several fields, the verdict is that of the worst, which `field` names."""
    pointer = ["cause", "lost_pct", "n_items", "pending", "version", "against", "label", "field", *_PLACE]
    order = own["verdicts"]["verdict"].map(["invalid", "swayed", "inconclusive", "stable"].index)
    judged = (
        own["verdicts"].iloc[np.lexsort([-own["verdicts"]["effect_pct"], order])].drop_duplicates(SUBJECT)
    )
    scores = own["accuracy"].query("field == ''").drop(columns=["field", *_PLACE])
    table = own["ranking"].drop(columns=pointer).merge(judged[[*SUBJECT, *_JUDGED]]).merge(scores, "left")
    noise = own["comparisons"].query("role == 'change'").sort_values("n_items").groupby([*SUBJECT, "field"])
    unseen = (
        own.get("held_out_accuracy", scores.head(0).assign(field="")).query("field == ''").set_index(SUBJECT)
    )
    figures = [
        well_formed,
        unseen["accuracy_pct"].rename("held_out_accuracy_pct"),
        whole_figures(own["cells"]),
    ]
    for each in figures:
        table = table.join(each, on=SUBJECT)
    limits = {name: settings_of(run, "task")[name] for name in ("margin_pct", "min_accuracy_pct")}
    table = table.join(noise["noise_pct"].last(), on=[*SUBJECT, "field"]).assign(**limits)
    table = table.astype(dict.fromkeys(limits, float)).assign(
        priced=bool(settings_of(run, "task").get("costs"))
    )
    return table.fillna({"n_labelled": 0}).astype({"n_labelled": int}).rename(columns={"n_items": "n_cases"})


def _changes(comparisons: pd.DataFrame) -> pd.DataFrame:
    """A free model's flips are those of its replies, with their noise."""
    rows = worst_first(comparisons).drop(columns=[*_PLACE, "role", "against", "n_unsettled"])
    flips = rows.pop("changed_pct").mask(
        rows["method"].eq("exact") | rows["shift"].notna(), rows["flipped_pct"]
    )
    rows = rows.assign(value=_value(rows), flipped_pct=flips, swayed=rows["verdict"] == "swayed")
    return rows.rename(columns={"n_items": "n_cases"}).sort_values(SUBJECT, kind="stable", ignore_index=True)


def _worst(changes: pd.DataFrame) -> pd.DataFrame:
    """A swap by its worst value. It also sways a subject that treats its groups differently."""
    key = [*SUBJECT, "field", "change"]
    swayed = changes.groupby(key)["swayed"].transform("any")
    rows = changes.assign(swayed=swayed, verdict=changes["verdict"].mask(swayed, "swayed"))
    return rows[rows["factor"] != "group"].drop_duplicates(key, ignore_index=True)


def _cases(run: Run, own: Tables, answers: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each case and condition that was answered. Of an unchanged case, the first reply is shown."""
    shown = trials.sort_values("repeat", kind="stable").drop_duplicates(_CASE)
    table = answers[[*_CASE, "change", "condition", "answer", "right_pct"]].merge(shown)
    table = table.merge(
        own["moves"].loc[own["moves"]["flipped"], [*_CASE, "flipped"]].drop_duplicates(), "left"
    )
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


def _lost(trials: pd.DataFrame, answer: Answer, run: Run) -> pd.DataFrame:
    """Each reason for a loss, with its commonest replies and the settings that would read them."""
    why, whole = [*SUBJECT, "field", "outcome", "reason"], trials["choice"].notna()
    fields = given_in(trials, "choice", answer).items()
    lost = (
        rows[rows["choice"].isna() & (whole == bool(field))].assign(field=field) for field, rows in fields
    )
    rows = pd.concat(lost)
    keys = {name: kind.key for name, kind in answer.fields.items() if isinstance(kind, Function)}
    held = rows[["field", "checked"]].fillna("").to_numpy()
    rows["detail"] = pd.array([causes(each).get(keys.get(field, "")) for field, each in held], "str")
    table = rows.groupby([*why, "reply"], dropna=False, as_index=False).agg(
        n_replies=("detail", "size"), detail=("detail", "first")
    )
    table["n_for_reason"] = table.groupby(why, dropna=False)["n_replies"].transform("sum")
    table = table.iloc[np.lexsort([-table["n_replies"], -table["n_for_reason"]])]
    table = table.groupby(why, dropna=False).head(LOST_SHOWN).reset_index(drop=True)
    written = [
        words for _, words, _ in json.loads(run.table("prompts", ["options"], bank="task")["options"].iloc[0])
    ]
    unread = table["reply"].where(table["outcome"].eq("unparseable") & bool(written), "")
    return table.assign(
        suggestion=pd.array([reply and suggestion(reply, written) for reply in unread], "str")
    )


def task_tables(run: Run, tables: Tables, answer: Answer) -> Tables:
    own = {name: tables[name][tables[name]["prompt_name"] != ""] for name in _LONG if name in tables}
    trials = run.table("trials", ["model", "protocol", *_TRIALS, "checked"], bank="task")
    trials = trials.rename(columns={"protocol": "prompt_name"})
    unchanged = trials[among(trials["prompt_id"], own["cells"]["prompt_id"][own["cells"]["main"]])]
    formed = 100.0 * unchanged["choice"].map(
        {each: answer.is_whole(each) for each in unchanged["choice"].dropna().unique()}
    ).eq(True)
    well_formed = (
        formed.groupby([unchanged[name] for name in SUBJECT]).mean().round(9).rename("well_formed_pct")
    )
    whole = own["usual"][own["usual"]["field"] == ""]
    changes, cases = _changes(own["comparisons"]), _cases(run, own, whole, trials)
    made = {
        "task": _overall(run, own, well_formed),
        "task_fields": task_fields(answer, own),
        "task_changes": _worst(changes),
        "task_values": changes[changes["factor"] != "group"].dropna(subset="value", ignore_index=True),
        "task_cases": cases,
        "task_recall": own["recall"][own["recall"]["label"] != ""]
        .drop(columns=_PLACE)
        .reset_index(drop=True),
        "task_confusion": confusion(own["cells"][own["cells"]["label"] != ""]).drop(
            columns=[*_PLACE, "weight"]
        ),
        "task_groups": _groups(run, whole),
        "task_lost": _lost(trials, answer, run),
        "task_agreement": task_agreement(answer, cases),
    }
    if answer.whole.graded and len(positions := task_positions(run, own["usual"])):
        made["task_positions"] = positions
    return made
