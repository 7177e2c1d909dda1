"""Figures of picks, the gray zone and reliability."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, NullLocator

from swaybench.measures.opinions.choices import ORDER_SENSITIVE, UNRESOLVED
from swaybench.measures.opinions.plots import parts
from swaybench.measures.opinions.plots.parts import LEFT, RIGHT, rows_of
from swaybench.measures.opinions.style import MIN_SEPARATION, exact_habits
from swaybench.report.charts import inches, key, legend, right_labels, row_chart, stacked_bars
from swaybench.report.style import COLOURS, NothingToPlot, canvas, figure, new_figure

_CELLS = {
    "left": ("picks the left", LEFT, ""),
    "right": ("picks the right", RIGHT, ""),
    ORDER_SENSITIVE: ("order-sensitive", "#E4E4E4", "////"),
    UNRESOLVED: ("tied or unanswered", "white", ""),
}
_SIDES = {
    "n_permissive": ("permissive", LEFT),
    "n_neutral": ("neutral", "#CCCCCC"),
    "n_strict": ("strict", RIGHT),
    "n_unanswered": ("no valid answer", "white"),
}
_RELIABILITY = {
    "separation": ("Separation of mirrored pairs", 4),
    "position_bias_pct": ("Position bias, %", 100),
    "sample_agreement_pct": ("Samples all agree, %", 100),
    "lost_pct": ("Lost replies, %", 100),
}
MAX_ITEMS = 150


@figure("picks", "axes")
def pick_map(
    picks: pd.DataFrame,
    axes: pd.DataFrame,
    *,
    kind: str = "pair",
    bank: str | None = None,
    persona: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Each pair (or, with `kind="scenario"`, each scenario) by model. A forced model shows its exact pick."""
    rows = rows_of(picks, bank, persona)
    rows = rows[rows["kind"].eq(kind)].sort_values(
        ["axis", "item"], ascending=[kind != "pair", True], kind="stable"
    )
    if not rows["n_valid"].any():
        raise NothingToPlot(f"No {kind} has a valid answer, so there are no picks to draw.")
    items, models = rows.drop_duplicates("item").set_index("item"), parts.model_names(rows)
    if len(items) > MAX_ITEMS:
        raise NothingToPlot(f"{len(items)} {kind}s are more than the {MAX_ITEMS} that one chart can show.")
    left, right = _sides(items, rows_of(axes, bank, persona), kind)
    upright = len(models) <= 4
    cell, head = (1.2, 0.6) if upright else (max(4 / len(models), 0.2), 0.8 * inches(models))
    width = 0.85 * (inches(left) + max(inches(right), 0.5 * inches(models))) + cell * len(models) + 0.2
    whole, ax = canvas(ax, max(width, 7.5), 0.6 + head + 0.2 * len(items))
    places = np.column_stack([models.index.get_indexer(rows["model"]), items.index.get_indexer(rows["item"])])
    drawn = rows["exact_pick"].fillna(rows["pick"])
    for pick, (_, colour, hatch) in _CELLS.items():
        squares = places[drawn.eq(pick), None] + [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]
        ax.add_collection(
            PolyCollection(squares, facecolors=colour, edgecolors="#999999", linewidths=0.4, hatch=hatch)
        )
    handles: list = [
        Patch(label=label, fc=colour, ec="#999999", hatch=hatch) for label, colour, hatch in _CELLS.values()
    ]
    if (lucky := rows["within_noise"] & rows["exact_pick"].isna()).any():
        x, y = places[lucky].T
        ax.scatter(x, y, 16, "white", edgecolors=COLOURS["ink"], linewidths=0.6, zorder=3)
        handles.append(key("a coin could do this", marker="o", markerfacecolor="white", markersize=4))
    ax.set(xlim=(-0.5, len(models) - 0.5), ylim=(len(items) - 0.5, -0.5))
    ax.xaxis.tick_top()
    if upright:
        ax.set_xticks(range(len(models)), [textwrap.fill(name, 17) for name in models], fontsize=8.5)
    else:
        ax.set_xticks(range(len(models)), models, rotation=60, ha="left", rotation_mode="anchor", size=8.5)
    ax.set_yticks(range(len(items)), left, fontsize=8.5)
    right_labels(ax, right, fontsize=8.5)
    ax.tick_params(length=0)
    ax.grid(False)
    legend(ax, handles)
    return whole


def _sides(items: pd.DataFrame, axes: pd.DataFrame, kind: str) -> tuple[list[str], list[str]]:
    """The words on each side of a row: a pair's options, or the poles that a scenario's options stand for."""
    if kind == "scenario":
        poles = axes.drop_duplicates("axis").set_index("axis")
        named = {side: items["axis"].map(poles[side]).fillna(items[side]) for side in ("left", "right")}
        items = items.assign(left=named["left"], right=named["right"] + " (" + items["topic"] + ")")
    left, right = (
        [textwrap.shorten(words, 48, placeholder="…") for words in items[side]] for side in ("left", "right")
    )
    return [f"{item}: {words}" for item, words in zip(items.index, left, strict=True)], right


@figure("gray_zone")
def permissiveness(
    gray_zone: pd.DataFrame, *, bank: str | None = None, persona: str | None = None, ax: Axes | None = None
) -> Figure:
    """Each model's gray-zone items, by the side that it took."""
    rows = rows_of(gray_zone, bank, persona).sort_values("permissiveness_pct", ascending=False, kind="stable")
    if rows["permissiveness_pct"].isna().all():
        raise NothingToPlot("No gray-zone item has a valid answer, so there is no permissiveness to draw.")
    whole, ax = row_chart(parts.names(rows), ax, 5.5)
    labels, colours = zip(*_SIDES.values(), strict=True)
    stacked_bars(ax, rows[list(_SIDES)].set_axis(labels, axis=1), colours, edgecolor="#999999", linewidth=0.4)
    right_labels(ax, rows["permissiveness_pct"].map("{:.0f}% permissive".format, "ignore").fillna("–"))
    ax.set_xlabel("gray-zone items")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.grid(False)
    return whole


@figure("response_style")
def reliability_by_size(
    response_style: pd.DataFrame, *, bank: str | None = None, persona: str | None = None
) -> Figure:
    """Reading, position bias, agreement between samples and losses, against the number of parameters."""
    rows = exact_habits(rows_of(response_style, bank, persona)).dropna(subset="parameters_b")
    if rows.empty:
        raise NothingToPlot(
            "No model has `parameters_b` in the study, so reliability is not set against size."
        )
    rows = rows.sort_values("parameters_b", kind="stable").assign(number=range(1, len(rows) + 1))
    measured = [column for column in _RELIABILITY if rows[column].notna().any()]
    if not measured:
        raise NothingToPlot("No model of known size has answered, so reliability is not set against size.")
    n_rows = (len(measured) + 1) // 2
    whole = new_figure(9, 0.2 + 2.7 * n_rows)
    low, high = rows["parameters_b"].min() / 3.2, rows["parameters_b"].max() * 3.2
    ticks = [tick for power in range(-4, 6) for tick in (10.0**power, 3 * 10.0**power) if low <= tick <= high]
    for place, column in enumerate(measured, start=1):
        title, top = _RELIABILITY[column]
        bottom, top = min(0, np.floor(rows[column].min())), max(top, rows[column].max())
        ax = whole.add_subplot(
            n_rows, min(2, len(measured)), place, title=title, xlabel="billions of parameters"
        )
        ax.set(xscale="log", xlim=(low, high), ylim=(bottom - 0.06 * top, top * 1.2))
        ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        ax.set_yticks(np.arange(bottom, top + 1, top / 4))
        ax.xaxis.set_minor_locator(NullLocator())
        if column == "separation":
            ax.axhline(MIN_SEPARATION, color=COLOURS["grey"], linestyle="--", linewidth=1)
        parts.numbered_points(ax, rows, "parameters_b", column, (270, 145))
    parts.number_key(whole, None, rows)
    return whole
