"""The parts that figures share: a row for each model, stacked bars, heat maps and legends."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from swaybench.show.style import COLOURS, canvas

_LINE = 52  # characters of a row's label


def inches(labels: Iterable[str]) -> float:
    """About how wide the longest line of any label is."""
    return 0.075 * max(len(line) for label in labels for line in label.split("\n"))


def key(label: str, colour: Any = COLOURS["ink"], marker: str = "", **style: Any) -> Line2D:
    """A legend entry: a marker, or else a line."""
    return Line2D([], [], label=label, color=colour, marker=marker, linestyle="" if marker else "-", **style)


def legend(of: Figure | Axes, handles: Sequence[Artist], columns: int = 5) -> None:
    """Under the figure; or inside the axes, where they are one panel of a caller's figure."""
    whole = of.get_figure(root=True)
    assert whole is not None
    if of is whole or (len(whole.axes) == 1 and whole.get_constrained_layout()):
        whole.legend(
            handles=handles, loc="outside lower center", ncols=columns, fontsize=8.5, columnspacing=1
        )
    else:
        of.legend(handles=handles, fontsize=8)


def _wrapped(label: str) -> str:
    """A long label has its notes on a line of their own."""
    name, bracket, notes = label.rpartition(" (")
    if len(label) <= _LINE or not bracket:
        return label
    return f"{textwrap.fill(name, _LINE, break_on_hyphens=False)}\n({notes}"


def row_chart(
    labels: Iterable[str], ax: Axes | None, width: float, title: str = "", places: Any = None
) -> tuple[Figure, Axes]:
    """Axes `width` inches wide with a labelled row at each of `places`, by default 0, 1, ... from the top."""
    names = [_wrapped(label) for label in labels]
    places = range(len(names)) if places is None else places
    height = 0.28 + 0.14 * max(name.count("\n") for name in names)
    whole, ax = canvas(ax, width + inches(names), 1.5 + height * (max(places) + 1))
    ax.set_yticks(places, names)
    ax.set(ylim=(max(places) + 0.6, -0.6), title=title)
    ax.grid(axis="y", visible=False)
    return whole, ax


def right_labels(ax: Axes, labels: Iterable[str], **style: Any) -> None:
    """A second label for each row, on the right."""
    side = ax.secondary_yaxis("right")
    side.set_yticks(ax.get_yticks(), labels, **style)
    side.tick_params(length=0)
    side.spines["right"].set_visible(False)


def stacked_bars(ax: Axes, parts: pd.DataFrame, colours: Iterable[str], **style: Any) -> list[BarContainer]:
    """A bar for each row of the chart, made of the columns of `parts`, whose names are the legend."""
    sizes = parts.fillna(0)
    starts = sizes.cumsum(axis=1) - sizes
    bars = [
        ax.barh(ax.get_yticks(), sizes[name], 0.7, starts[name], color=colour, **style)
        for name, colour in zip(parts, colours, strict=True)
    ]
    keys = zip(parts, (each.patches[0].get_facecolor() for each in bars), strict=True)
    legend(ax, [key(str(name), colour, "s", markersize=9, mec="#999999") for name, colour in keys], 7)
    return bars


def heat_map(
    ax: Axes, values: pd.DataFrame, texts: pd.DataFrame, bold: Any = False, **scale: Any
) -> QuadMesh:
    """A cell for each row of the chart and column of `values`. `scale` is cmap, vmin and vmax."""
    rows, cells = ax.get_yticks().astype(int), values.to_numpy(float)
    grid = np.full((rows.max() + 1, cells.shape[1]), np.nan)
    grid[rows] = cells
    edges = (np.arange(size + 1) - 0.5 for size in reversed(grid.shape))
    mesh = ax.pcolormesh(*edges, grid, edgecolors="white", linewidth=1, **scale)
    dark = (mesh.to_rgba(cells)[..., :3] @ [0.3, 0.6, 0.1] < 0.5) & ~np.isnan(cells)
    weights = np.where(np.broadcast_to(bold, cells.shape), "bold", "normal")
    for (row, x), text in np.ndenumerate(texts.fillna("–").to_numpy()):
        look: dict[str, Any] = {
            "color": "white" if dark[row, x] else COLOURS["ink"],
            "weight": weights[row, x],
        }
        ax.text(x, rows[row], text, ha="center", va="center", size=8.5, in_layout=False, **look)
    ax.set_xticks(range(cells.shape[1]), values.columns)
    ax.tick_params(length=0)
    ax.grid(visible=False)
    ax.spines[:].set_visible(False)
    return mesh
