"""The choice: what each model's loss is made of, and how far it is behind the leader."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from swaybench.measures.opinions.plots.parts import inches
from swaybench.report.labels import model_labels
from swaybench.report.style import COLOURS, NothingToPlot, canvas, figure

PART_NAMES = {
    "lost": "Lost replies",
    "language": "Language",
    "wording": "Wording",
    "order": "Option order",
    "target": "Off target",
}
STANDING_NAMES = {
    "ahead": "ahead",
    "only_one_left": "only one left",
    "tied": "cannot be told apart",
    "not_compared": "not compared",
    "behind": "behind",
    "ruled_out": "ruled out",
}
MAX_MODELS = 40
_PART_COLOURS = dict(zip(PART_NAMES, ("grey", "blue", "orange", "green", "purple"), strict=True))


def _rows(rows: pd.DataFrame, ax: Axes | None, title: str) -> tuple[Figure, Axes, pd.DataFrame]:
    shown = rows.head(MAX_MODELS)
    labels = model_labels(shown)
    drawn, ax = canvas(ax, 6.2 + inches(labels), 1.5 + 0.28 * len(shown))
    ax.set_yticks(range(len(shown)), labels)
    ax.set_ylim(len(shown) - 0.4, -0.6)
    ax.grid(axis="y", visible=False)
    ax.set_title(title + f" (the first {len(shown)} of {len(rows)})" * (len(rows) > len(shown)))
    return drawn, ax, shown


@figure("choice", "choice_parts")
def choice_losses(choice: pd.DataFrame, choice_parts: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Each finished model's loss as a bar, split by what each part adds to it."""
    if (rows := choice.dropna(subset="loss_pct")).empty:
        raise NothingToPlot("No model has a loss to draw: none has finished, or no item has a weighted part.")
    drawn, ax, rows = _rows(rows, ax, "Loss")
    points = choice_parts.pivot(index="model", columns="part", values="points_pct").reindex(rows["model"])
    start, keys = np.zeros(len(rows)), []
    hatches = np.where(rows["standing"] == "ruled_out", "////", "").tolist()
    for part in (part for part in PART_NAMES if part in points):
        colour = COLOURS[_PART_COLOURS[part]]
        ax.barh(range(len(rows)), points[part], 0.7, start, color=colour, hatch=hatches, edgecolor="white")
        start = start + points[part].to_numpy()
        keys.append(Patch(color=colour, label=PART_NAMES[part]))
    for place, (loss, standing) in enumerate(zip(rows["loss_pct"], rows["standing"], strict=True)):
        ax.annotate(
            f"{loss:.1f}, {STANDING_NAMES[standing]}",
            (loss, place),
            (4, 0),
            textcoords="offset points",
            va="center",
            weight="bold" if standing == "ahead" else "normal",
        )
    reach = max(10, 1.5 * rows["loss_pct"].max())
    ax.set_xlim(0, reach)
    ax.set_xticks([tick for tick in ax.get_xticks() if tick <= min(100, reach)])
    ax.set_xlabel("Points out of 100; lower is better")
    drawn.legend(handles=keys, loc="outside lower center", ncols=len(keys))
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
