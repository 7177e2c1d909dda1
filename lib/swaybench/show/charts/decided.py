"""Figures of a task's fields, its groups, and what it may decide alone."""

from typing import Any

import matplotlib
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from swaybench.show.charts.forms import SUBJECT, Drawn, NoValues, dots, heat_map
from swaybench.show.charts.registry import figure
from swaybench.show.charts.sheet import INK, LINE, PALETTE, STYLE, Sheet
from swaybench.show.say_task import measure

_MOST_PANELS = 6


@figure("task_fields", needs="a task whose answered cases have right answers", some=("prompt_name",))
def task_fields(fields: pd.DataFrame, **chart: Any) -> Drawn:
    """Each subject's accuracy on each field or check, the weakest first."""
    cells = fields.dropna(subset="accuracy_pct").sort_values("accuracy_pct", kind="stable")
    title = "Right answers by field or check, %"
    return heat_map(cells, x="field", shade="accuracy_pct", colours="Oranges_r", title=title, **chart)


@figure(
    "task_fairness",
    needs="a task with a swap that has groups",
    one=("change", "field"),
    some=("prompt_name",),
)
def task_fairness(groups: pd.DataFrame, **chart: Any) -> Drawn:
    """How far each group is from the others, beside how far a harmless change moves the same cases."""
    ends = ("shift_low", "shift_high")
    placebo = groups.dropna(subset="placebo").drop_duplicates(SUBJECT)
    moved = {name: placebo[f"placebo_{name}"] for name in ("shift", *ends)}
    rows = pd.concat(
        [groups, placebo.assign(group="placebo: " + placebo["placebo"], **moved)], ignore_index=True
    )
    reach = 1.1 * max(rows[["shift", *ends]].abs().max().max(), 1)
    return dots(
        rows,
        x="shift",
        y="group",
        group=SUBJECT,
        interval=ends,
        span=(-reach, reach),
        lines={"No difference": 0},
        title=f"How far “{groups['change'].iloc[0]}” moves {measure(next(groups.itertuples()))}",
        note="A group is set against the others, and the placebo against no change. Bars: 95% intervals.",
        **chart,
    )


@figure(
    "automation_curve", needs="a task with `automate`, and replies with a confidence", some=("prompt_name",)
)
@matplotlib.rc_context(STYLE)
def automation(curve: pd.DataFrame, ax: Axes | None = None) -> Drawn:
    """Accuracy against the share of cases that is automated, with its lower bound and the target."""
    panels = list(curve.dropna(subset="accuracy_pct").groupby(SUBJECT, sort=False))
    if not panels:
        raise NoValues
    sheet = Sheet("Right answers, %, by the share of cases that is decided alone", ax)
    target = curve["target_pct"].iloc[0]
    sheet.one_panel(len(panels))
    for name, rows in panels[:_MOST_PANELS]:
        sheet.write(str(name))
        panel = sheet.panel(150, left=30, right=14, top=4, foot=LINE + 8)
        for column, colour in (("accuracy_pct", PALETTE[0]), ("accuracy_low_pct", PALETTE[1])):
            sns.lineplot(rows, x="automated_pct", y=column, color=colour, marker="o", clip_on=True, ax=panel)
        panel.axhline(target, color=INK, linewidth=1, linestyle="--")
        chosen = rows[rows["certified"]].head(1)
        panel.plot(chosen["automated_pct"], chosen["accuracy_low_pct"], "*", color=PALETTE[2], markersize=15)
        lowest = min(rows["accuracy_pct"].min(), rows["accuracy_low_pct"].max(), target)
        room = max(2, (100 - lowest) / 4)
        panel.set(xlim=(0, 102), ylim=(max(0, lowest - room), 100 + room / 5), xlabel="", ylabel="")
    key = {
        "Measured": {"color": PALETTE[0]},
        "Lower bound": {"color": PALETTE[1]},
        "Target": {"marker": "_", "color": INK},
    }
    key |= {"Certified": {"marker": "*", "color": PALETTE[2]}} if curve["certified"].any() else {}
    note = "Across: the share of cases, %. Each point is one threshold."
    return sheet.close(key, note, [str(name) for name, _ in panels[_MOST_PANELS:]])
