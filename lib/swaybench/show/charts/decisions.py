"""Figures of right answers, and of the choice between models."""

from typing import Any

import pandas as pd

from swaybench.core.words import clipped
from swaybench.show.charts.forms import SUBJECT, Drawn, NoValues, dots, heat_map, stacked_bars, whole_numbers
from swaybench.show.charts.registry import check, figure

_RIGHT_ANSWERS = "a task whose answered cases have right answers"


def _ruled_out(ranked: pd.DataFrame) -> pd.DataFrame:
    """A good figure must not read as advice to use a subject that is ruled out."""
    names = ranked[SUBJECT]
    return ranked.assign(subject_name=names.mask(ranked["standing"].eq("ruled_out"), names + ", ruled out"))


def flips(cells: pd.DataFrame, change: str, share: str, **chart: Any) -> Drawn:
    stars = cells["swayed"].isin([True]).map({True: "*", False: ""}).astype("str")
    invalid = cells.reindex(columns=["verdict"])["verdict"].isin(["invalid"])
    cells = cells.assign(text=whole_numbers(cells[share]) + stars.mask(invalid, "×"))
    title = "Answers that a change flips, %"
    note = "* More than noise explains." + "\n× Invalid." * int(invalid.any())
    return heat_map(cells, x=change, shade=share, text="text", title=title, note=note, **chart)


@figure("task", needs=_RIGHT_ANSWERS, some=("prompt_name",))
def task_accuracy(task: pd.DataFrame, **chart: Any) -> Drawn:
    """Each subject's accuracy with its interval, beside the best constant answer."""
    rows = _ruled_out(task).sort_values("accuracy_pct", ascending=False, kind="stable")
    fullest = task.loc[task["n_labelled"].idxmax()]
    constant = f"Always answering “{clipped(str(fullest['constant_answer']), 40)}”"
    plain = fullest["constant_pct"] if fullest.get("n_labels", 2) > 1 else None
    bars = pd.Series({constant: plain, "The study's minimum": fullest["min_accuracy_pct"]})
    return dots(
        rows,
        x="accuracy_pct",
        interval=("accuracy_low_pct", "accuracy_high_pct"),
        lines=bars.dropna().to_dict(),
        title="How often each is right, %",
        note="A bar is the 95% interval.",
        **chart,
    )


@figure("task_changes", needs="a task with cases answered both unchanged and changed", some=("prompt_name",))
def task_flips(changes: pd.DataFrame, **chart: Any) -> Drawn:
    """The share of each subject's answers that each change flips, after the share that noise does."""
    changes = changes[changes["n_cases"] > 0].sort_values("flipped_pct", ascending=False, kind="stable")
    changes = changes.sort_values("swayed", ascending=False, kind="stable").drop_duplicates(
        [SUBJECT, "change"]
    )
    noise = changes.groupby(SUBJECT, sort=False, as_index=False).agg(flipped_pct=("noise_pct", "mean"))
    cells = pd.concat([noise.assign(change="(asked again)"), changes], ignore_index=True)
    return flips(cells, "change", "flipped_pct", **chart)


@figure("task", "task_confusion", needs=_RIGHT_ANSWERS, some=("prompt_name",))
def task_confusion(task: pd.DataFrame, confusion: pd.DataFrame, *, field: str = "", **chart: Any) -> Drawn:
    """What the first subject answers for each right answer. The options choose another, or a field."""
    cells = confusion.merge(task[["model", "prompt_name"]].head(1)).fillna({"answer": "(no answer)"})
    if cells.empty:
        raise NoValues
    if "field" in cells:
        check("field", [field := field or cells["field"].iloc[0]], cells["field"].unique())
        cells = cells[cells["field"] == field]
    cells = cells.groupby(["expected", "answer"], as_index=False)["n_replies"].sum()
    wrong = cells["n_replies"].where(cells["answer"] != cells["expected"], 0).groupby(cells["expected"]).sum()
    labels = list(wrong.sort_values(ascending=False, kind="stable").index)
    answers = [*labels, *sorted(set(cells["answer"]) - set(labels))]
    every = pd.MultiIndex.from_product([labels, answers], names=["expected", "answer"])
    cells = cells.set_index(every.names).reindex(every, fill_value=0).reset_index()
    cells["share"] = 100 * cells["n_replies"] / cells.groupby("expected")["n_replies"].transform("sum")
    return heat_map(
        cells.assign(text=cells["n_replies"].map("{:,}".format)),
        x="answer",
        y="expected",
        shade="share",
        text="text",
        colours="Blues",
        title=f"What {task[SUBJECT].iloc[0]} answers" + f" for “{field}”" * bool(field),
        note="Replies, with a row for each right answer and a column for each answer given.",
        **chart,
    )


@figure("task_cases", needs=_RIGHT_ANSWERS, some=("prompt_name",))
def task_breakdown(cases: pd.DataFrame, *, by: str = "expected", **chart: Any) -> Drawn:
    """Each subject's accuracy by the commonest values of any column of the sheet."""
    check("column", [by], cases.columns.drop(SUBJECT))
    cases = cases[cases["change"].eq("unchanged") & cases["right_pct"].notna()]
    groups = cases[by].astype("str").fillna("").replace("", "(empty)").rename("group")
    sizes = cases["case"].groupby(groups).nunique()
    cells = cases["right_pct"].groupby([cases[SUBJECT], groups], sort=False).mean().reset_index()
    cells = cells.assign(size=cells["group"].map(sizes))
    cells = cells.sort_values(["size", "group"], ascending=[False, True], kind="stable")
    cells = cells.assign(group=cells["group"] + " (" + cells["size"].astype("str") + ")")
    return heat_map(
        cells,
        x="group",
        shade="right_pct",
        colours="Oranges_r",
        title=f"Right answers by “{by}”, %",
        note="The number of cases is in brackets.",
        **chart,
    )


@figure("choice", needs="a ranking of two models or more")
def choice_intervals(choice: pd.DataFrame, **chart: Any) -> Drawn:
    """The paired difference from the leader, with its simultaneous interval."""
    rows, ends = _ruled_out(choice).dropna(subset="behind_pct"), ("behind_low_pct", "behind_high_pct")
    span = min(-1, rows[ends[0]].min()), max(1, rows[ends[1]].max(), rows["behind_pct"].max())
    title, lines = "Points of loss behind the leader, on the same items", {"The leader": 0}
    return dots(rows, x="behind_pct", interval=ends, span=span, lines=lines, title=title, **chart)


@figure("choice_parts", "choice", needs="a ranking of models in which one has a loss")
def choice_losses(parts: pd.DataFrame, choice: pd.DataFrame, **chart: Any) -> Drawn:
    """Each model's loss, by what each part adds to it, in the ranking's order."""
    parts = _ruled_out(choice[["model", "standing"]].merge(parts))
    title = "Points of loss: fewer is better"
    return stacked_bars(parts, x="points_pct", hue="part", text="{:.1f}", title=title, **chart)
