"""The five forms of chart. Each takes a long table and names its columns, as seaborn does.

Each gives a new figure, or the `ax` that it drew in. Rows keep the table's order, and what is past a form's
limit is named under the chart. A `style` column holds "" for an ordinary point, or what sets the point apart.
"""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from swaybench.core.errors import InputError
from swaybench.core.words import clipped
from swaybench.show.charts.sheet import (
    FAINT,
    INK,
    LINE,
    PALETTE,
    ROOM,
    STYLE,
    TIGHT,
    NothingToPlot,
    Sheet,
    width,
    wrapped,
)

Drawn = Figure | Axes
Span = tuple[float, float]
SUBJECT = "subject_name"  # the column that names a row, unless another is given
PERCENT = (0, 100)
MAX_ROWS, MAX_COLUMNS, MAX_DOTS, MAX_LINES = 30, 24, 96, 12


class NoValues(NothingToPlot):
    """The table has no value in the column to draw."""


def _first(table: pd.DataFrame, column: str, most: int) -> tuple[pd.DataFrame, list[str]]:
    """The rows of a column's first values, and its other values."""
    if not isinstance(most, int) or most < 1:
        raise InputError(f"`most` is a whole number of 1 or more, not {most!r}")
    values = list(table[column].unique())
    return table[table[column].isin(values[:most])].reset_index(drop=True), values[most:]


def whole_numbers(shares: pd.Series) -> pd.Series:
    """Percentages as text, with a decimal only where rounding would make some into none or most into all."""
    texts = shares.map(lambda share: f"{share:.{int(0 < share < 1 or 99 < share < 100)}f}", "ignore")
    return texts.astype("str")


def _require(values: pd.Series) -> None:
    if values.isna().all():
        raise NoValues("There is nothing to draw: no row has a value.")


def _looks(table: pd.DataFrame, hue: str | None, style: str | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """Seaborn's arguments for the points' colours and markers, and the key to them."""
    looks: dict[str, Any] = {"legend": False, "zorder": 3, "clip_on": False, "linewidth": 0.4, "s": 45}
    key: dict[str, Any] = {}
    if hue:
        looks |= {"hue": hue, "palette": dict(zip(sorted(table[hue].unique(), key=bool), cycle(PALETTE)))}
        key |= {name: {"color": colour} for name, colour in looks["palette"].items() if name}
    if style:
        apart = dict(zip(filter(None, table[style].unique()), cycle("X^Dsv")))
        looks |= {"style": style, "markers": {"": "o"} | apart}
        key |= {name: {"marker": marker, "color": PALETTE[0]} for name, marker in apart.items()}
    return looks, key


def _beside(ax: Axes, side: int, height: float, text: str) -> None:
    """A number in the left margin (0) or the right one (1)."""
    offset, align = ((8, 0), "left") if side else ((-5, 0), "right")
    ax.annotate(
        text, (side, height), offset, ax.get_yaxis_transform(), "offset points", ha=align, va="center"
    )


def _scale(span: Span) -> tuple[list[float], list[str]]:
    """Round numbers within the span, and their texts."""
    every = MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]).tick_values(*span)
    inside = [tick for tick in every if span[0] - 1e-9 <= tick <= span[1] + 1e-9]
    return inside, [f"{round(tick, 9):zg}" for tick in inside]


@matplotlib.rc_context(STYLE)
def dots(
    table: pd.DataFrame,
    *,
    x: str,
    y: str = SUBJECT,
    title: str,
    interval: tuple[str, str] | None = None,
    group: str | None = None,
    detail: str | None = None,
    span: Span = PERCENT,
    lines: Mapping[str, float | str] | None = None,
    most: int = MAX_ROWS,
    note: str = "",
    ax: Axes | None = None,
) -> Drawn:
    """Dot and interval: a row for each of the table's, named by `y`, under its `group`'s heading.

    `detail` follows a row's name. `lines` are marks to compare with: each at a number, or at a column's.
    """
    _require(table[x])
    rows, others = _first(table, y, most)
    if group:
        rows = rows.sort_values(group, key=lambda names: names.factorize()[0], kind="stable")
        fitting = rows.groupby(group, sort=False).size().cumsum().le(MAX_DOTS).sum()
        rows, groups = _first(rows, group, int(fitting))
        others = [*groups, *others]
    sheet, texts = Sheet(title, ax), rows[x].map("{:z.1f}".format, "ignore").astype(object).fillna("–")
    headings = list(rows[group]) if group else []
    names = rows[y] + (", " + rows[detail].astype("str")).fillna("") if detail else rows[y]
    tall, right = len(rows) > MAX_LINES, max(map(width, texts)) + 10
    ax, places = sheet.rows(list(names), headings, left=8, right=right, top=LINE * tall, foot=LINE + 5)
    middle, (looks, key) = places + 0.5, _looks(rows, None, None)
    ax.hlines(middle, *span, FAINT, linewidth=1)
    if interval:
        low, high = (rows[end].astype(float).clip(*span) for end in interval)
        ax.hlines(middle, low, high, PALETTE[0], linewidth=3, alpha=0.5)
    for (words, at), colour in zip((lines or {}).items(), cycle([INK, PALETTE[3]])):
        marks = rows[at] if isinstance(at, str) else [at] * len(rows)
        ax.vlines(marks, middle - 0.4, middle + 0.4, colour, linewidth=1)
        key[words] = {"marker": "|", "color": colour, "markersize": 9}
    sns.scatterplot(rows, x=rows[x].astype(float), y=middle, ax=ax, **looks)
    for place, number in zip(middle, texts, strict=True):
        _beside(ax, 1, place, number)
    ax.set(xlim=span, xlabel="", ylabel="", frame_on=False)
    ax.set_xticks(*_scale(span))
    ax.tick_params(labeltop=tall)
    return sheet.close(key, note, others)


def _headers(names: Sequence[str], cell: float, room: float) -> tuple[list[str], bool, int]:
    """The columns' names, whether they stand upright, and how many columns fit side by side."""
    each = room / len(names) - 4
    level = [wrapped(name, each, 9) for name in names]
    whole_words = all(width(word) <= each for name in names for word in name.split())
    if cell <= each and whole_words and all(name.count("\n") < 4 for name in level):
        return level, False, len(names)
    upright = [wrapped(name, 150) for name in names]
    thickest = max(name.count("\n") + 1 for name in upright) * (TIGHT + 1)
    return upright, True, max(1, int(room // (max(cell, thickest) + 3)))


@matplotlib.rc_context(STYLE)
def heat_map(
    table: pd.DataFrame,
    *,
    x: str,
    y: str = SUBJECT,
    shade: str,
    title: str,
    text: str | None = None,
    span: Span = PERCENT,
    colours: Any = "Oranges",
    most: int = MAX_ROWS,
    note: str = "",
    ax: Axes | None = None,
) -> Drawn:
    """Heat map: each cell's `text`, or else its `shade` as a number. Many columns go on in bands below."""
    _require(table[shade])
    table = table.assign(written=table[text] if text else whole_numbers(table[shade]))
    cells, other_rows = _first(table, y, most)
    cells, other_columns = _first(cells, x, MAX_COLUMNS)
    names, columns = list(cells[y].unique()), list(cells[x].unique())
    shades, texts = (
        cells.pivot(index=y, columns=x, values=name).reindex(index=names, columns=columns)
        for name in (shade, "written")
    )
    sheet, widest = Sheet(title, ax), max(map(width, cells["written"].dropna()), default=0)
    headers, upright, fitting = _headers(columns, widest, ROOM - sheet.beside(names))
    top = max(width(name) if upright else (name.count("\n") + 1) * (TIGHT + 1) for name in headers) + 8
    for band in np.array_split(np.arange(len(columns)), 1 if ax else -(-len(columns) // fitting)):
        panel, places = sheet.rows(names, top=top, foot=6)
        grid, words = (
            each.iloc[:, band].set_axis(places).reindex(range(places[-1] + 1)) for each in (shades, texts)
        )
        ticks = panel.get_yticks(), [label.get_text() for label in panel.get_yticklabels()]
        looks = {"cmap": colours, "vmin": span[0], "vmax": span[1], "linewidths": 1, "cbar": False}
        unnamed = {"xticklabels": False, "yticklabels": False}
        sns.heatmap(grid.astype(float), annot=words, fmt="", ax=panel, **looks, **unnamed)
        for row, column in np.argwhere(shades.iloc[:, band].isna()):
            panel.text(column + 0.5, places[row] + 0.5, "–", ha="center", va="center")
        panel.set_yticks(*ticks, rotation=0)
        panel.set_xticks(np.arange(len(band)) + 0.5, [headers[at] for at in band])
        panel.tick_params(labeltop=True, labelbottom=False, length=0)
        for label in panel.get_xticklabels():
            label.set(rotation=90 * upright, multialignment="left" if upright else "center")
        panel.set(xlabel="", ylabel="")
    return sheet.close({}, note, [*other_columns, *other_rows])


@matplotlib.rc_context(STYLE)
def stacked_bars(
    table: pd.DataFrame,
    *,
    x: str,
    y: str = SUBJECT,
    hue: str,
    title: str,
    colours: Sequence[str] = PALETTE,
    text: str = "{:.0f}",
    most: int = MAX_ROWS,
    note: str = "",
    ax: Axes | None = None,
) -> Drawn:
    """Stacked bar: a bar for each `y`, made of a part of size `x` for each `hue`."""
    _require(table[x].where(table[x] > 0))
    parts, others = _first(table, y, most)
    sheet, names = Sheet(title, ax), list(parts[y].unique())
    ax, places = sheet.rows(names, left=4, right=12, foot=LINE + 5)
    palette = dict(zip(parts[hue].unique(), cycle(colours)))
    parts = parts.assign(place=parts[y].map(dict(zip(names, places + 0.5, strict=True)))).dropna(subset=x)
    limits, longest = ax.get_ylim(), parts.groupby(y)[x].sum().max() or 1
    stacking = {"multiple": "stack", "bins": sorted({*places, *places + 1}), "hue_order": list(palette)[::-1]}
    looks = {"palette": palette, "alpha": 1, "edgecolor": "white", "legend": False}
    sns.histplot(parts, y="place", weights=x, hue=hue, ax=ax, **stacking, **looks)
    for bar in [bar for bars in ax.containers for bar in bars]:
        number = text.format(bar.get_width())
        bar.set_visible(bar.get_width() > 0)
        if bar.get_width() / longest * (ROOM - sheet.beside(names) - 16) > width(number) + 2:
            ink = INK if sns.utils.relative_luminance(bar.get_facecolor()) > 0.25 else "white"
            ax.annotate(number, bar.get_center(), ha="center", va="center", color=ink)
    ax.set(xlim=(0, longest), ylim=limits, xlabel="", ylabel="", frame_on=False)
    ax.set_xticks(*_scale((0, longest)))
    return sheet.close({name: {"marker": "s", "color": each} for name, each in palette.items()}, note, others)


@matplotlib.rc_context(STYLE)
def series(
    table: pd.DataFrame,
    *,
    x: str,
    y: str,
    row: str,
    title: str,
    interval: tuple[str, str],
    units: str,
    hue: str,
    style: str,
    span: Span = PERCENT,
    note: str = "",
    ax: Axes | None = None,
) -> Drawn:
    """Series: a strip for each `row`, with `x` in equal steps. A line joins points of equal `units`."""
    _require(table[y])
    points, others = _first(table, row, MAX_LINES)
    names, steps = list(points[row].unique()), list(table[x].sort_values().unique())
    sheet, (looks, key) = Sheet(title, ax), _looks(points, hue, style)
    panel, tops = sheet.rows(names, tall=4, left=42, right=42, foot=LINE + 5)
    points = points.dropna(subset=y).sort_values(x, kind="stable")
    floors, step = tops[points[row].map(names.index)] + 3.5, points[x].map(steps.index).astype(int)
    height, low, high = (
        floors - 3 * (points[name].astype(float).clip(*span) - span[0]) / (span[1] - span[0])
        for name in (y, *interval)
    )
    panel.barh(tops + 2, len(steps), 3, -0.5, color="#F4F4F4", linewidth=0)
    panel.vlines(step, low, high, PALETTE[-1], linewidth=1)
    sns.lineplot(x=step, y=height, units=points[units], estimator=None, color=PALETTE[-1], ax=panel)
    sns.scatterplot(points, x=step, y=height, ax=panel, **looks)
    for at, latest in points.drop_duplicates(row, keep="last")[y].items():
        _beside(panel, 1, height[at], f"{latest:z.1f}")
    for top in [] if ax else tops:
        _beside(panel, 0, top + 0.7, f"{span[1]:g}")
        _beside(panel, 0, top + 3.3, f"{span[0]:g}")
    ends = sorted({0, len(steps) - 1})
    panel.set_xticks(ends, [clipped(str(steps[at]), 12) for at in ends])
    panel.set(xlim=(-0.5, len(steps) - 0.5), xlabel="", ylabel="", frame_on=False)
    return sheet.close(key, f"{note} Each strip runs from {span[0]:g} to {span[1]:g}.", others)


@matplotlib.rc_context(STYLE)
def scatter(
    table: pd.DataFrame,
    *,
    x: str,
    y: str,
    title: str,
    row: str | None = None,
    hue: str | None = None,
    log_x: bool = False,
    note: str = "",
    ax: Axes | None = None,
) -> Drawn:
    """Scatter: a numbered point for each subject, whose names are listed below, in a panel for each `row`."""
    _require(table[y].where(table[x].notna()))
    points, others = _first(table.dropna(subset=[x, y]).astype({x: float, y: float}), SUBJECT, MAX_ROWS)
    points = points.assign(number=points[SUBJECT].factorize()[0] + 1)
    panels = list(points.groupby(row, sort=False)) if row else [("", points)]
    sheet, (looks, key) = Sheet(title, ax), _looks(points, hue, None)
    sheet.one_panel(len(panels))
    for heading, shown in panels:
        if heading:
            sheet.write(str(heading))
        panel = sheet.panel(200 if len(panels) == 1 else 110, left=30, right=14, top=4, foot=LINE + 8)
        sns.scatterplot(shown, x=x, y=y, ax=panel, **looks)
        panel.set(xscale="log" if log_x else "linear", xlabel="", ylabel="", xmargin=0.15, ymargin=0.2)
        panel.autoscale()
        panel.set_yticks(*_scale(panel.get_ylim()))
        left, right = panel.get_xlim()
        powers = [at for at in 10.0 ** np.arange(-3, 6) if left <= at <= right] or [shown[x].median()]
        panel.set_xticks(*((powers, [f"{at:g}" for at in powers]) if log_x else _scale((left, right))))
        panel.xaxis.set_minor_locator(NullLocator())
        _number(panel, shown, x, y)
    names = [f"{at}: {wrapped(each, np.inf)}" for at, each in enumerate(points[SUBJECT].unique(), 1)]
    unplaced = table.loc[~table[SUBJECT].isin([*points[SUBJECT], *others]), SUBJECT].unique()
    return sheet.close(key, "\n".join([note, *names]), [*others, *unplaced])


def _number(ax: Axes, points: pd.DataFrame, x: str, y: str) -> None:
    """Each point's number beside it. Points that nearly meet share one label."""
    places = (ax.transScale + ax.transLimits).transform(points[[x, y]].to_numpy())
    waiting, above = np.ones(len(points), bool), [-1.0, -1.0]
    for at in np.argsort(places[:, 0], kind="stable"):
        near = waiting & (abs(places - places[at]) < 0.05).all(axis=1)
        if waiting[at]:
            numbers = list(map(str, points["number"][near]))
            label = ",".join(numbers[:3]) + "…" * (len(numbers) > 3)
            crowded = (abs(places[at] - above) < [0.13, 0.1]).all()
            above, offset = (above, (0, -12)) if crowded else (places[at], (0, 5))
            ax.annotate(
                label, tuple(points[[x, y]].iloc[at]), offset, textcoords="offset points", ha="center"
            )
            waiting &= ~near
