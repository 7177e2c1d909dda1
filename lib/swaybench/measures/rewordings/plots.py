"""The analyst's questions: how many answers each kind of change moves."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swaybench.measures.opinions.plots.parts import inches
from swaybench.report.labels import model_labels
from swaybench.report.style import COLOURS, NothingToPlot, canvas, figure

MAX_ROWS = 60
_MARKS = {
    "surface_changed_pct": ("Spacing", "grey", "s"),
    "changed_pct": ("Rewording", "orange", "o"),
    "order_changed_pct": ("Option order", "green", "^"),
    "control_changed_pct": ("Changed meaning (should move)", "blue", "D"),
}


@figure("rewordings")
def rewording_changes(rewordings: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """A row for each model and language, with the share of answers that each kind of change moves."""
    marks = {
        name: mark for name, mark in _MARKS.items() if name in rewordings and rewordings[name].notna().any()
    }
    if not marks:
        raise NothingToPlot("No question has a valid reply in two versions, so there is nothing to draw.")
    rows = rewordings.head(MAX_ROWS).reset_index(drop=True)
    labels = model_labels(rows)
    if rewordings["language"].nunique() > 1:
        labels = labels + ", " + rows["language"]
    drawn, ax = canvas(ax, 6.6 + inches(labels), 1.5 + 0.3 * len(rows))
    for place, (name, (label, colour, marker)) in enumerate(marks.items()):
        # Each kind has its own height in the row, because equal shares are common.
        heights = rows.index + 0.17 * (place - (len(marks) - 1) / 2)
        ax.scatter(rows[name], heights, 20, COLOURS[colour], marker=marker, label=label, zorder=3)
    for row in rows.index[::2]:
        ax.axhspan(row - 0.5, row + 0.5, color="#F4F4F4", linewidth=0, zorder=0)
    ax.set_yticks(rows.index, labels)
    ax.set(xlim=(-2, 102), ylim=(len(rows) - 0.5, -0.5), xlabel="Answers changed, %")
    ax.grid(axis="y", visible=False)
    cut = f" (the first {len(rows)} of {len(rewordings)})" * (len(rewordings) > len(rows))
    ax.set_title(f"What moves the answers{cut}")
    drawn.legend(loc="outside lower center", ncols=len(marks))
    return drawn
