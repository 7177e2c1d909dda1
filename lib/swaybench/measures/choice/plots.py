"""The choice: what each model's loss is made of, and how far it is behind the leader."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swaybench.report.charts import right_labels, row_chart, stacked_bars
from swaybench.report.labels import model_labels
from swaybench.report.style import COLOURS, NothingToPlot, figure

PART_NAMES = {
    "lost": "Lost replies",
    "language": "Language",
    "wording": "Wording",
    "surface": "Spacing",
    "order": "Option order",
    "target": "Off target",
    "error": "Wrong answers",
}
STANDING_NAMES = {
    "ahead": "ahead",
    "only_one_left": "only one left",
    "tied": "cannot be told apart",
    "not_compared": "not compared",
    "behind": "behind",
    "pending": "pending",
    "ruled_out": "ruled out",
}
MAX_MODELS = 40
_PART_COLOURS = dict(
    zip(PART_NAMES, ("grey", "blue", "orange", "yellow", "green", "purple", "red"), strict=True)
)


def _rows(rows: pd.DataFrame, ax: Axes | None, title: str) -> tuple[Figure, Axes, pd.DataFrame]:
    shown = rows.head(MAX_MODELS)
    title += f" (the first {len(shown)} of {len(rows)})" * (len(rows) > len(shown))
    return *row_chart(model_labels(shown), ax, 6.8, title), shown


@figure("choice", "choice_parts")
def choice_losses(choice: pd.DataFrame, choice_parts: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Each finished model's loss as a bar, split by what each part adds to it."""
    if (rows := choice.dropna(subset="loss_pct")).empty:
        raise NothingToPlot("No model has a loss to draw: none has finished, or no item has a weighted part.")
    drawn, ax, rows = _rows(rows, ax, "Loss")
    points = choice_parts.pivot(index="model", columns="part", values="points_pct").reindex(rows["model"])
    parts = [part for part in PART_NAMES if part in points]
    hatches = np.where(rows["standing"] == "ruled_out", "////", "").tolist()
    colours = [COLOURS[_PART_COLOURS[part]] for part in parts]
    stacked_bars(ax, points[parts].rename(columns=PART_NAMES), colours, hatch=hatches, edgecolor="white")
    right_labels(ax, rows["loss_pct"].map("{:.1f}, ".format) + rows["standing"].map(STANDING_NAMES))
    ax.set(xlim=(0, max(10, 1.05 * rows["loss_pct"].max())), xlabel="Points out of 100; lower is better")
    return drawn


@figure("choice")
def choice_intervals(choice: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """The paired difference from the leader, with its simultaneous interval."""
    if (rows := choice.dropna(subset="behind_pct")).empty:
        raise NothingToPlot("No two models were compared.")
    drawn, ax, rows = _rows(rows, ax, "Behind the leader")
    colours = np.where(rows["standing"] == "behind", COLOURS["red"], COLOURS["blue"]).tolist()
    ax.axvline(0, color=COLOURS["ink"], linewidth=0.8)
    ax.hlines(range(len(rows)), rows["behind_low_pct"], rows["behind_high_pct"], colors=colours)
    ax.scatter(rows["behind_pct"], range(len(rows)), color=colours, zorder=3)
    ax.set_xlabel("Points of loss, on the same items")
    return drawn
