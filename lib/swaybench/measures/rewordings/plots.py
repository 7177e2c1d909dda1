"""The analyst's questions: how many answers each kind of change moves."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swaybench.report.charts import legend, row_chart
from swaybench.report.labels import model_labels
from swaybench.report.style import COLOURS, NothingToPlot, figure
from swaybench.report.words import clipped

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
    if (names := rewordings.get("condition", pd.Series()).dropna().unique()).size == 1 and names[0]:
        marks["changed_pct"] = (clipped(names[0], 30), *marks["changed_pct"][1:])
    rows = rewordings.head(MAX_ROWS).reset_index(drop=True)
    labels = model_labels(rows)
    if rewordings["language"].nunique() > 1:
        labels = labels + ", " + rows["language"]
    cut = f" (the first {len(rows)} of {len(rewordings)})" * (len(rewordings) > len(rows))
    drawn, ax = row_chart(labels, ax, 6.6, f"What moves the answers{cut}")
    for place, (name, (label, colour, marker)) in enumerate(marks.items()):
        # Each kind has its own height in the row, because equal shares are common.
        heights = rows.index + 0.17 * (place - (len(marks) - 1) / 2)
        ax.scatter(rows[name], heights, 20, COLOURS[colour], marker=marker, label=label, zorder=3)
    for row in rows.index[::2]:
        ax.axhspan(row - 0.5, row + 0.5, color="#F4F4F4", linewidth=0, zorder=0)
    ax.set(xlim=(-2, 102), xlabel="Answers changed, %")
    legend(ax, ax.collections)
    return drawn
