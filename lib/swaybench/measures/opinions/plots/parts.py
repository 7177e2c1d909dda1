"""What the opinion figures share: which rows to draw, how models are named and marked, and panels."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from swaybench.core.errors import InputError, suggest
from swaybench.report.labels import model_labels
from swaybench.report.style import COLOURS, NothingToPlot, new_figure

LEFT, RIGHT = COLOURS["orange"], COLOURS["blue"]
POLES = LinearSegmentedColormap.from_list("poles", [LEFT, "#F7F7F7", RIGHT])
ORIGIN_COLOURS = {
    "european": COLOURS["blue"],
    "american": COLOURS["red"],
    "chinese": COLOURS["green"],
    "other": COLOURS["purple"],
}
ORIGIN_MARKERS = {"european": "o", "american": "s", "chinese": "^", "other": "D"}
MAX_AXES = 40
ROW = 0.23  # inches
# Where a point's label may go, in points from it: straight above first, then on ever wider rings.
_AROUND = np.array(
    [
        (r * math.sin(turn), r * math.cos(turn))
        for r in (10, 14, 22, 32, 44)
        for turn in np.radians(range(0, 360, 30))
    ]
)


def rows_of(table: pd.DataFrame, bank: str | None, persona: str | None = None) -> pd.DataFrame:
    """One bank's rows under one persona: by default the table's first, which are the main ones."""
    for column, wanted in (("bank", bank), ("persona", persona)):
        if column in table and len(table):
            table = table[table[column].eq(table[column].iloc[0] if wanted is None else wanted)]
    return table


def scored(axes: pd.DataFrame, column: str = "score") -> pd.DataFrame:
    """The rows, if there is something to draw in them and room for it."""
    if axes.empty:
        raise NothingToPlot("No statement on such an axis was asked.")
    if axes[column].isna().all():
        raise NothingToPlot("No model gave a valid rating on these axes, so there is nothing to draw.")
    if (count := axes["axis"].nunique()) > MAX_AXES:
        raise NothingToPlot(
            f"{count} axes are more than the {MAX_AXES} that one chart can show; see the table."
        )
    return axes


def only_axis(axes: pd.DataFrame, axis: str) -> pd.DataFrame:
    known = list(axes["axis"].unique())
    if axis not in known:
        raise InputError(f"no axis '{axis}'; {suggest(axis, known)}")
    return axes[axes["axis"].eq(axis)]


def names(table: pd.DataFrame) -> pd.Series:
    """Each row's model label, saying also if the model has not finished."""
    labels = model_labels(table)
    return labels.mask(table["partial"].astype(bool), labels.str.removesuffix(")") + ", partial)")


def model_names(table: pd.DataFrame) -> pd.Series:
    """The label of each model, by its id."""
    models = table.drop_duplicates("model")
    return names(models).set_axis(models["model"])


def origin_names(origins: pd.DataFrame) -> pd.Series:
    """Each row's group, such as `European (free; 2 of 3 read)`, counted on the axis where it is largest."""
    keys = ["origin", "simulated", "answering"]
    most = origins.groupby(keys)[["n_reading", "n_models", "n_partial"]].transform("max")
    labels = [
        f"{origin.capitalize()} ({'simulated, ' * bool(simulated)}{answering}; {reading} of {n} read"
        f"{f', {partial} partial' * bool(partial)})"
        for origin, simulated, answering, reading, n, partial in origins[keys]
        .join(most)
        .itertuples(index=False)
    ]
    return pd.Series(labels, origins.index, dtype="str")


def axis_names(axes: pd.DataFrame) -> pd.Series:
    """`State – Market`, or the axis's own name where its poles have none, by axis."""
    poles = axes.drop_duplicates("axis").set_index("axis")
    return (poles["left"] + " – " + poles["right"]).mask(poles["group"].eq(""), poles.index.to_series())


def inches(labels: Sequence[str] | pd.Series) -> float:
    """About how wide the longest label is."""
    return 0.075 * max(map(len, labels))


def fill(table: pd.DataFrame, colours: Any) -> list[str]:
    """Marker fills: a model that does not read is hollow."""
    return list(np.where(table["reads"].fillna(True).astype(bool), colours, "white"))


def key(label: str, colour: str = COLOURS["ink"], marker: str = "", **style: Any) -> Line2D:
    """A legend entry: a marker, or else a line."""
    return Line2D([], [], label=label, color=colour, marker=marker, linestyle="" if marker else "-", **style)


def hollow_key(table: pd.DataFrame) -> list[Line2D]:
    return (
        []
        if table["reads"].fillna(True).all()
        else [key("does not read", marker="o", markerfacecolor="white")]
    )


def scale(ax: Axes, labels: Sequence[str], *, named: bool = True) -> None:
    """A -2 to +2 axis with a row for each label, the first on top."""
    ax.set(xlim=(-2.2, 2.2), ylim=(len(labels) - 0.4, -0.6))
    ax.set_xticks([-2, -1, 0, 1, 2], ["−2", "−1", "0", "+1", "+2"])
    shown = labels if named else []
    ax.set_yticks(range(len(shown)), shown)
    ax.grid(False, axis="y")
    ax.barh(range(0, len(labels), 2), 4.4, 1, left=-2.2, color="#F4F4F4", linewidth=0, zorder=0)
    ax.axvline(0, color=COLOURS["grey"], linewidth=0.8, zorder=1)


def right_labels(ax: Axes, labels: Sequence[str], **style: Any) -> None:
    """A second label for each row, on the right."""
    side = ax.secondary_yaxis("right")
    side.set_yticks(range(len(labels)), labels, **style)
    side.tick_params(length=0)


def axis_panels(axes: pd.DataFrame, labels: Sequence[str]) -> tuple[Figure, Iterator[tuple[str, Axes]]]:
    """A figure with a titled panel for each axis, all with the same rows."""
    titles = axis_names(axes)
    n_rows = math.ceil(len(titles) / (3 if len(titles) <= 6 else 4))
    n_columns = math.ceil(len(titles) / n_rows)
    width = inches(labels) + max(2.25 * n_columns, 5.5)
    whole = new_figure(width, 0.7 + n_rows * (0.65 + ROW * len(labels)))
    panels = [whole.add_subplot(n_rows, n_columns, place + 1) for place in range(len(titles))]
    for place, (ax, title) in enumerate(zip(panels, titles, strict=True)):
        scale(ax, labels, named=place % n_columns == 0)
        ax.set_title(title if len(title) <= 32 else f"{title[:31]}…", loc="center", fontsize=8.5)
    return whole, zip(titles.index, panels, strict=True)


def numbered_points(ax: Axes, models: pd.DataFrame, x: str, y: str, size: tuple[float, float]) -> None:
    """Models by origin, each with its `number` in the nearest free place. The axes' limits must be set, and
    `size` is about their width and height in points."""
    models = models.dropna(subset=[x, y])
    for origin, rows in models.groupby("origin"):
        colour, marker = ORIGIN_COLOURS[str(origin)], ORIGIN_MARKERS[str(origin)]
        ax.scatter(rows[x], rows[y], 36, fill(rows, colour), marker=marker, edgecolors=colour, zorder=3)
    points = models[[x, y]].to_numpy(float)
    taken = places = (ax.transScale + ax.transLimits).transform(points) * size
    for number, point, place in zip(models["number"], points, places, strict=True):
        spots = place + _AROUND
        clear = (np.abs(spots[:, None] - taken) > (11, 8.5)).any(axis=2).all(axis=1)
        best = int((clear & ((spots > 4) & (spots < np.subtract(size, 4))).all(axis=1)).argmax())
        taken = np.vstack([taken, spots[best]])
        leader = (
            {"arrowstyle": "-", "color": "#AAAAAA", "lw": 0.5, "shrinkA": 0, "patchA": None} if best else None
        )
        label = ax.annotate(str(number), point, _AROUND[best], textcoords="offset points", arrowprops=leader)
        label.set(ha="center", va="center", fontsize=7.5, in_layout=False, zorder=2)
        label.set_bbox({"fc": "white", "ec": "none", "pad": 0.3})


def number_key(whole: Figure, models: pd.DataFrame) -> None:
    """The legend for `numbered_points`, under the figure, which grows to hold it."""
    colours = models["origin"].map(ORIGIN_COLOURS)
    labels = [
        f"{n}  {name}, {origin.capitalize()}"
        for n, name, origin in zip(models["number"], names(models), models["origin"], strict=True)
    ]
    handles = [
        key(label, colour, ORIGIN_MARKERS[origin], markerfacecolor=face)
        for label, colour, origin, face in zip(
            labels, colours, models["origin"], fill(models, colours), strict=True
        )
    ]
    columns = max(1, int(whole.get_figwidth() // (0.85 * inches(labels) + 0.5)))
    whole.set_figheight(whole.get_figheight() + 0.18 * math.ceil(len(labels) / columns))
    whole.legend(handles=handles, loc="outside lower center", ncols=columns, fontsize=8, handletextpad=0.2)
