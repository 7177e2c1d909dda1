"""The similarity map."""

import textwrap

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swaybench.measures.opinions.plots import parts
from swaybench.measures.opinions.plots.parts import rows_of
from swaybench.report.style import COLOURS, NothingToPlot, canvas, figure

# For each end: its arrow, its place on the axes, its offset in points, its alignment and its line length.
_ENDS = {
    (1, "low"): ("←", (0, 0.5), (-56, 0), "right", "center", 28),
    (1, "high"): ("→", (1, 0.5), (10, 0), "left", "center", 28),
    (2, "low"): ("↓", (0.5, 0), (0, -40), "center", "top", 140),
    (2, "high"): ("↑", (0.5, 1), (0, 8), "center", "bottom", 140),
}


@figure("pca_models", "pca_ends", "pca_summary")
def similarity_map(
    pca_models: pd.DataFrame,
    pca_ends: pd.DataFrame,
    pca_summary: pd.DataFrame,
    *,
    bank: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Models on the first two components, with the two statements most agreed with toward each end."""
    summaries = rows_of(pca_summary, bank)
    if summaries.empty:
        raise NothingToPlot("There is no similarity map: no statement of this bank was rated.")
    summary = summaries.iloc[0]
    if summary["reason"]:
        raise NothingToPlot(summary["reason"])
    models = rows_of(pca_models, summary["bank"]).sort_values("pc1", key=pd.isna, kind="stable")
    numbers = pd.Series(range(1, len(models) + 1), models.index, dtype="str")
    models, given = models.assign(number=numbers.mask(models["pc1"].isna(), "Left off:")), ax
    whole, ax = canvas(ax, 10.5, 6.6)
    reach = 1.2 * models[["pc1", "pc2"]].abs().max()
    reach = reach.clip(lower=reach.max() / 3)  # a slight component must not fill the page
    ax.set(xlim=(-reach["pc1"], reach["pc1"]), ylim=(-reach["pc2"], reach["pc2"]))
    ax.set_xlabel(f"PC1: {summary['pc1_pct']:.0f}% of the variance")
    ax.set_ylabel(f"PC2: {summary['pc2_pct']:.0f}% of the variance")
    for line in (ax.axhline, ax.axvline):
        line(0, color=COLOURS["grey"], linewidth=0.8)
    parts.numbered_points(ax, models, "pc1", "pc2", (440, 350))
    for (component, end), rows in rows_of(pca_ends, summary["bank"]).groupby(["component", "end"]):
        arrow, place, offset, ha, va, width = _ENDS[component, end]
        quoted = [f"“{textwrap.shorten(text, 160, placeholder='…')}”" for text in rows["statement"].head(2)]
        agrees = (rows["correlation"].iloc[0] > 0) == (end == "high")
        lines = [
            f"{arrow} agrees {'more' if agrees else 'less'} with",
            *(textwrap.fill(text, width) for text in quoted),
        ]
        text = ("\n\n" if component == 1 else "\n").join(lines)
        ax.annotate(text, place, offset, "axes fraction", "offset points", ha=ha, va=va, fontsize=8)
    parts.number_key(whole, given, models)
    return whole
