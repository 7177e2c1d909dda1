"""A task's pictures: accuracy, the flips under each change, what is taken for what, and any breakdown."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from swaybench.core.errors import InputError, suggest
from swaybench.measures.task.findings import LOST_ANSWER
from swaybench.measures.task.keys import UNCHANGED
from swaybench.measures.task.tables import SUBJECT
from swaybench.report.charts import heat_map, inches, key, legend, row_chart
from swaybench.report.labels import model_labels
from swaybench.report.style import COLOURS, NothingToPlot, figure
from swaybench.report.words import clipped

MAX_ROWS = 60
MAX_COLUMNS = 20
_NO_ANSWERS = "No answered case has a right answer, so there is nothing to draw."


def _named(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(subject=model_labels(table) + ", " + table["prompt_name"])


def _short(names: Iterable[object], width: int) -> list[str]:
    return [clipped(" ".join(str(name).split()), width) for name in names]


def _of(shown: int, total: int, what: str) -> str:
    return f" ({shown} of {total:,} {what})" if shown < total else ""


def _grid(
    ax: Axes | None, values: pd.DataFrame, shades: pd.DataFrame, colours: str, title: str
) -> tuple[Figure, Axes]:
    """A table of whole numbers, each cell shaded from 0 to 1."""
    columns = _short(values.columns, 24)
    slanted = inches(columns) > 0.75
    width = max(4, (0.55 if slanted else 0.8) * len(columns)) + 0.6
    drawn, chart = row_chart(_short(values.index, 160), ax, width, title)
    if slanted and ax is None:
        drawn.set_figheight(drawn.get_figheight() + 0.5 * inches(columns))
    texts = values.map("{:,.0f}".format, na_action="ignore").astype(object)
    heat_map(chart, shades.astype(float), texts, cmap=colours, vmin=0, vmax=1.4)
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    chart.set_xticks(range(len(columns)), columns, **slant)
    return drawn, chart


@figure("task")
def task_accuracy(task: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Each subject's accuracy with its interval, beside the best constant answer."""
    known = _named(task[task["n_labelled"] > 0])
    if known.empty:
        raise NothingToPlot(_NO_ANSWERS)
    rows = known.head(MAX_ROWS).reset_index(drop=True)
    title = f"How often each is right{_of(len(rows), len(known), 'subjects')}"
    drawn, ax = row_chart(_short(rows["subject"], 160), ax, 5.5, title)
    colours = np.where(rows["standing"] == "ruled_out", COLOURS["grey"], COLOURS["blue"]).tolist()
    ax.hlines(rows.index, rows["accuracy_low_pct"], rows["accuracy_high_pct"], colours, linewidth=2)
    ax.scatter(rows["accuracy_pct"], rows.index, 36, colours, zorder=3)
    ax.scatter(rows["always_right_pct"], rows.index + 0.25, 26, COLOURS["orange"], marker="^", zorder=3)
    fullest = rows.loc[rows["n_labelled"].idxmax()]
    constant = f"Always answering '{_short([fullest['constant_answer']], 24)[0]}'"
    keys = [
        key("Right, with its 95% interval (grey: ruled out)", COLOURS["blue"], "o"),
        key("Right under every change", COLOURS["orange"], "^"),
        ax.axvline(fullest["constant_pct"], color=COLOURS["ink"], linestyle=":", label=constant),
    ]
    if pd.notna(least := fullest["min_accuracy_pct"]):
        keys.append(ax.axvline(least, color=COLOURS["red"], linestyle="--", label="The study's minimum"))
    ax.set(xlim=(-2, 102), xlabel="Cases, %")
    legend(ax, keys, 2)
    return drawn


@figure("task", "task_changes")
def task_flips(task: pd.DataFrame, task_changes: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Subjects by changes: the share of answers that each change flips, after the share that noise does."""
    changes = task_changes[task_changes["n_cases"] > 0]
    if changes.empty:
        raise NothingToPlot(
            "No case is answered both unchanged and under a change, so there is nothing to draw."
        )
    rows = _named(task).head(MAX_ROWS).set_index(SUBJECT)
    worst = changes.groupby("change")["flipped_pct"].max().nlargest(MAX_COLUMNS).index
    order = [name for name in changes["change"].unique() if name in worst]
    flips, swayed = (
        changes.pivot_table(name, SUBJECT, "change").reindex(index=rows.index, columns=order)
        for name in ("flipped_pct", "swayed")
    )
    values = pd.concat([rows["noise_pct"].rename("(noise)"), flips], axis=1).set_axis(rows["subject"])
    title = f"Answers flipped, %{_of(len(rows), len(task), 'subjects')}"
    drawn, ax = _grid(ax, values, values / max(25, values.max().max()), "Oranges", title)
    for row, column in np.argwhere(swayed.to_numpy() == 1):
        ax.add_patch(
            Rectangle((column + 0.55, row - 0.43), 0.9, 0.86, fill=False, edgecolor=COLOURS["ink"], lw=1.6)
        )
    ax.axvline(0.5, color="white", linewidth=5)
    ax.set_xlabel(f"Boxed: more than noise explains{_of(len(order), changes['change'].nunique(), 'changes')}")
    return drawn


@figure("task", "task_confusion")
def task_confusion(
    task: pd.DataFrame,
    task_confusion: pd.DataFrame,
    *,
    prompt_name: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """What the best subject answers for each right answer. `models` and `prompt_name` choose another."""
    if prompt_name is not None and prompt_name not in (known := list(task["prompt_name"].unique())):
        raise InputError(f"the task has no prompt '{prompt_name}'; {suggest(prompt_name, known)}")
    best = _named(task)[(task["prompt_name"] == prompt_name) | (prompt_name is None)].head(1)
    cells = task_confusion.merge(best[SUBJECT]).fillna({"answer": LOST_ANSWER})
    if cells.empty:
        raise NothingToPlot(_NO_ANSWERS)
    counts = cells.pivot_table("n_replies", "expected", "answer", "sum", fill_value=0)
    errors = (
        cells["n_replies"].where(cells["answer"] != cells["expected"], 0).groupby(cells["expected"]).sum()
    )
    rows = sorted(errors.nlargest(MAX_COLUMNS).index)
    others = counts.loc[rows].drop(columns=rows, errors="ignore").sum()
    shown = counts.reindex(index=rows, columns=[*rows, *others[others > 0].nlargest(6).index], fill_value=0)
    drawn, ax = _grid(ax, shown, shown.div(counts.sum(axis=1)[rows], axis=0), "Blues", "")
    ax.set(xlabel="Its answer, in replies", ylabel=f"Right answer{_of(len(rows), len(counts), 'labels')}")
    ax.set_title(textwrap.fill(_short(best["subject"], 160)[0], 44))
    return drawn


@figure("task_cases")
def task_breakdown(task_cases: pd.DataFrame, *, by: str = "expected", ax: Axes | None = None) -> Figure:
    """Each subject's accuracy by the commonest values of any column of the sheet."""
    if by not in task_cases:
        raise InputError(f"the cases have no column '{by}'; {suggest(by, list(task_cases))}")
    cases = task_cases[(task_cases["change"] == UNCHANGED) & task_cases["right_pct"].notna()]
    if cases.empty:
        raise NothingToPlot(_NO_ANSWERS)
    groups = cases[by].astype("str").fillna("").replace("", "(empty)")
    sizes = cases["case"].groupby(groups).nunique()
    shown = sizes.nlargest(MAX_COLUMNS).sort_index()
    values = cases["right_pct"].groupby([_named(cases)["subject"], groups]).mean().unstack()[shown.index]
    values = values.head(MAX_ROWS).set_axis([f"{value} ({n:,})" for value, n in shown.items()], axis=1)
    drawn, ax = _grid(ax, values, 1 - values / 100, "Oranges", "Right, %")
    ax.set_xlabel(f"{by} (cases){_of(len(shown), len(sizes), 'values')}")
    return drawn
