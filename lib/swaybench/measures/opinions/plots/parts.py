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
from swaybench.measures.opinions.ratings import middle, reach
from swaybench.report.charts import inches, key, legend
from swaybench.report.labels import model_labels
from swaybench.report.style import COLOURS, NothingToPlot, canvas, new_figure
from swaybench.report.words import counted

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
    # Release 0.1 knew one scale, and did not store it.
    return table if "scale_low" in table else table.assign(scale_low=-2.0, scale_high=2.0)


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
    """Each row's group, such as `European (free; 3 models)`, counted on the axis where it is largest."""
    keys = ["origin", "simulated", "answering"]
    most = origins[keys].join(origins.groupby(keys)[["n_models", "n_partial"]].transform("max"))
    labels = [
        f"{origin.capitalize()} ({'simulated, ' * bool(simulated)}{answering}; {counted(n, 'model')}"
        f"{f', {partial} partial' * bool(partial)})"
        for origin, simulated, answering, n, partial in most.itertuples(index=False)
    ]
    return pd.Series(labels, origins.index, dtype="str")


def axis_names(axes: pd.DataFrame) -> pd.Series:
    """`State – Market`, or the axis's own name where its poles have none, by axis."""
    poles = axes.drop_duplicates("axis").set_index("axis")
    return (poles["left"] + " – " + poles["right"]).mask(poles["group"].eq(""), poles.index.to_series())


def fill(table: pd.DataFrame, colours: Any) -> list[str]:
    """Marker fills: a model that does not read is hollow."""
    return list(np.where(table["reads"].fillna(True).astype(bool), colours, "white"))


def hollow_key(table: pd.DataFrame) -> list[Line2D]:
    return [key("does not read", marker="o", mfc="white")] * (not table["reads"].fillna(True).all())


def dots(ax: Axes, rows: pd.DataFrame, x: Any, y: Any, marker: str = "o", colour: str = "") -> None:
    """A marker for each row, by default in its origin's colour."""
    colours = colour or rows["origin"].map(ORIGIN_COLOURS).tolist()
    ax.scatter(x, y, 30, fill(rows, colours), marker=marker, edgecolors=colours, zorder=3)


def scale(ax: Axes, rows: pd.DataFrame, labels: Sequence[str], *, named: bool = True) -> None:
    """The scale of `rows` across, with a row for each label, the first on top."""
    centre, half = middle(rows).max(), reach(rows).max()
    ax.set(xlim=(centre - 1.1 * half, centre + 1.1 * half), ylim=(len(labels) - 0.4, -0.6))
    ticks = np.arange(centre - half, centre + half + 1)
    ax.set_xticks(ticks, [figure_text(tick, centre, "g") for tick in ticks])
    shown = labels if named else []
    ax.set_yticks(range(len(shown)), shown)
    ax.grid(False, axis="y")
    stripes = range(0, len(labels), 2)
    ax.barh(stripes, 2.2 * half, 1, centre - 1.1 * half, color="#F4F4F4", linewidth=0, zorder=0)
    ax.axvline(centre, color=COLOURS["grey"], linewidth=0.8, zorder=1)


def figure_text(score: float, centre: float, form: str = ".1f") -> str:
    """A score has a sign where its scale is centred on 0."""
    signed = not centre and float(f"{score:{form}}")
    return f"{score:{'+' if signed else 'z'}{form}}".replace("-", "−")


def panels(
    titles: pd.Series, rows: pd.DataFrame, labels: Sequence[str], ax: Axes | None = None
) -> tuple[Figure, Iterator[tuple[str, Axes]]]:
    """A figure with a panel for each of `titles`, all with the scale of `rows` and the same labels."""
    n_rows = math.ceil(len(titles) / (3 if len(titles) <= 6 else 4))
    n_columns = math.ceil(len(titles) / n_rows)
    size = inches(labels) + max(2.25 * n_columns, 5.5), 0.7 + n_rows * (0.65 + ROW * len(labels))
    if ax is not None and len(titles) > 1:
        raise InputError(f"one axes holds one opinion axis: pass axis='{titles.index[0]}'")
    whole = canvas(ax, *size)[0] if ax else new_figure(*size)
    each = [ax] if ax else [whole.add_subplot(n_rows, n_columns, at + 1) for at in range(len(titles))]
    for place, (panel, title) in enumerate(zip(each, titles, strict=True)):
        scale(panel, rows, labels, named=place % n_columns == 0)
        panel.set_title(title if len(title) <= 32 else f"{title[:31]}…", loc="center", fontsize=8.5)
    return whole, zip(titles.index, each, strict=True)


def numbered_points(ax: Axes, models: pd.DataFrame, x: str, y: str, size: tuple[float, float]) -> None:
    """Models by origin, each with its `number` in the nearest free place. The axes' limits must be set, and
    `size` is about their width and height in points."""
    models = models.dropna(subset=[x, y])
    for origin, rows in models.groupby("origin"):
        dots(ax, rows, rows[x], rows[y], ORIGIN_MARKERS[str(origin)])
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


def number_key(whole: Figure, ax: Axes | None, models: pd.DataFrame) -> None:
    """The legend for `numbered_points`, under the figure, which grows to hold it."""
    labels = models["number"].astype("str") + "  " + names(models) + ", " + models["origin"].str.capitalize()
    faces = fill(models, models["origin"].map(ORIGIN_COLOURS))
    handles = [
        key(label, ORIGIN_COLOURS[origin], ORIGIN_MARKERS[origin], mfc=face)
        for label, origin, face in zip(labels, models["origin"], faces, strict=True)
    ]
    columns = max(1, int(whole.get_figwidth() // (0.9 * inches(labels) + 0.6)))
    if ax is None:
        whole.set_figheight(whole.get_figheight() + 0.19 * math.ceil(len(labels) / columns))
    legend(ax or whole, handles, columns)
