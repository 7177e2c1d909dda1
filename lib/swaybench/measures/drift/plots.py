"""Figures of a study over time. Each has a strip for each model family, over one axis of dates."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.offsetbox import AnnotationBbox, HPacker, TextArea
from matplotlib.patches import Patch

from swaybench.core.errors import InputError, suggest
from swaybench.measures.drift.history import LINE, SERIES_NAMES, unversioned, with_previous
from swaybench.measures.opinions.plots.parts import rows_of
from swaybench.report.charts import key, legend
from swaybench.report.labels import model_labels
from swaybench.report.style import COLOURS, NothingToPlot, canvas, figure, new_figure

MAX_STRIPS = 40
MAX_COVERED = 130

Scale = tuple[float, float]

_MODEL_COLOURS = [COLOURS[name] for name in ("blue", "orange", "green", "purple", "sky")]
_FILLED = 0.72  # the share of a strip that its scale takes; the rest parts it from the next
_INK, _GREY = COLOURS["ink"], COLOURS["grey"]
_LOOKS: dict[str, Any] = {
    "filled": {"colour": COLOURS["blue"], "marker": "o"},
    "hollow": {"colour": COLOURS["blue"], "marker": "o", "mfc": "white"},
    "crossed": {"colour": _GREY, "marker": "x"},
}
_PANEL = {"panel_sha256": "protocol_sha256"}  # an axis or a bank is drawn as a protocol is
_STATES = {
    "measured": (COLOURS["blue"], ""),
    "budget": (COLOURS["orange"], "B"),
    "outage": (COLOURS["red"], "O"),
    "settings": (COLOURS["purple"], "S"),
    "interrupted": (COLOURS["sky"], "I"),
    "run unfinished": (COLOURS["sky"], "U"),
    "not run": (COLOURS["yellow"], "N"),
    "model retired": ("#BBBBBB", "R"),
    "before the start": ("#F2F2F2", ""),
}


def _short(text: str, most: int = 28) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def _chosen(
    table: pd.DataFrame, series: str | None, protocol: str | None, family: str | None, noun: str = "protocol"
) -> pd.DataFrame:
    """The rows of one series and one protocol, by default the first of each, with their strips' names."""
    if table.empty:
        raise NothingToPlot("No finished run has the measurements for this figure.")
    versioned = protocol in set(table["protocol_id"])
    table = table.assign(**{noun: table["protocol_id"] if versioned else unversioned(table["protocol_id"])})
    for column, wanted in (("family", family), ("series", series), (noun, protocol)):
        known = sorted(table[column].unique())
        if wanted is not None and wanted not in known:
            raise InputError(f"nothing is measured for the {column} '{wanted}'; {suggest(wanted, known)}")
        if wanted is not None or column != "family":
            table = table[table[column] == (wanted or known[0])]
    strips = model_labels(table.assign(model=table["family"]))
    if strips.nunique() > MAX_STRIPS:
        raise NothingToPlot(f"{strips.nunique()} model families do not fit one figure: pass family=.")
    turn = table.groupby(strips)["model"].transform(lambda models: pd.factorize(models)[0]).astype(int)
    return table.assign(
        strip=pd.factorize(strips, sort=True)[0],
        colour=np.array(_MODEL_COLOURS)[turn % len(_MODEL_COLOURS)],
        x=_days(table),
    )


def _days(rows: pd.DataFrame) -> pd.Series:
    """Each run's place on the axis. Runs of one day are spread over it, in order."""
    order = rows.groupby("run_date")["run_id"].transform(lambda ids: pd.factorize(ids)[0] / ids.nunique())
    return order.astype(float) + dates.date2num(pd.to_datetime(rows["run_date"]).to_numpy())


def _y(rows: pd.DataFrame, values: pd.Series | float, scale: Scale) -> pd.Series:
    return _FILLED * (values - scale[0]) / (scale[1] - scale[0]) - rows["strip"]


def _panels(rows: pd.DataFrame, ax: Axes | None, scale: Scale, what: str) -> tuple[Figure, dict[str, Axes]]:
    """A panel for each version of the protocol, side by side, with the strips and dates drawn."""
    versions, strips = (
        sorted(rows["protocol_id"].unique()),
        rows.drop_duplicates("strip").sort_values("strip"),
    )
    if ax is not None and len(versions) > 1:
        raise InputError(f"one axes holds one version of a protocol: pass protocol='{versions[-1]}'")
    height = 1.7 + len(strips) * (1.6 if len(strips) == 1 else 1.0 if len(strips) < 7 else 0.66)
    if ax is None:
        drawn = new_figure(min(7 + 2 * len(versions), 14), height)
        panels = list(drawn.subplots(1, len(versions), squeeze=False)[0])
    else:
        drawn, panels = canvas(ax, 0, 0)[0], [ax]
    floors = -strips["strip"]
    for panel, version in zip(panels, versions, strict=True):
        across = {"transform": panel.get_yaxis_transform(), "zorder": 0}
        panel.barh(floors, 1, _FILLED, align="edge", color="#F1F1F1", linewidth=0, **across)
        panel.hlines(floors + _FILLED / 2, 0, 1, color="white", linewidth=1.2, **across)
        panel.set(ylim=(floors.min() - 0.25, 0.9), yticks=[], facecolor="none")
        panel.spines[:].set_visible(False)
        panel.grid(False)
        _date_axis(panel, rows, 7 if len(versions) == 1 else 3 if len(versions) == 2 else 2)
        panel.tick_params(axis="x", top=len(strips) > 10, labeltop=len(strips) > 10, labelsize=8.5)
        panel.set_title(version.replace("__", ", ").replace("_", " "), fontweight="normal", fontsize=10)
    _name_strips(rows, panels[0], panels[-1], scale)
    title = f"{SERIES_NAMES.get(rows['series'].iloc[0], '')}: {what}"
    if ax is None:
        drawn.suptitle(title, x=0.01, ha="left", fontweight="bold", fontsize=11)
    else:
        ax.set_title(f"{title}\n{ax.get_title('left')}")
    return drawn, dict(zip(versions, panels, strict=True))


def _name_strips(rows: pd.DataFrame, first: Axes, last: Axes, scale: Scale) -> None:
    """Each family on the left, its scale on the right, and its latest models beneath, in their colours."""
    strips = rows.drop_duplicates("strip")
    names = model_labels(strips.assign(model=strips["family"].map(_short))).str.replace(" (", "\n(")
    first.set_yticks(_FILLED / 2 - strips["strip"], names)
    for strip, models in rows.drop_duplicates(["strip", "model"]).groupby("strip"):
        for tick, level in zip(np.linspace(*scale, 3), np.linspace(0, _FILLED, 3) - strip, strict=True):
            where = last.get_yaxis_transform()
            last.text(1.006, level, f"{tick:g}", transform=where, va="center", fontsize=7, color="#555555")
        if (models["model"] != models["family"]).any():
            keys: list = [
                TextArea(f"● {_short(each.model, 22)}", textprops={"color": each.colour, "fontsize": 7})
                for each in models.tail(len(_MODEL_COLOURS)).itertuples()
            ]
            beneath: dict = {
                "xycoords": first.get_yaxis_transform(),
                "box_alignment": (0, 1.2),
                "frameon": False,
            }
            box = AnnotationBbox(HPacker(children=keys, pad=0, sep=6), (0, -strip), **beneath)
            first.add_artist(box).set_in_layout(False)


def _date_axis(panel: Axes, rows: pd.DataFrame, most: int) -> None:
    """Ticks at some of the runs, far enough apart to read: each one's date, or its id if all share a date."""
    names = rows["run_date"] if rows["run_date"].nunique() > 1 else rows["run_id"].map(_short)
    days, span = rows.groupby(names)["x"].min().sort_values(), rows["x"].max() - rows["x"].min()
    shown = days[:1].to_dict()
    for day, x in days.items():
        if x - max(shown.values()) >= max(span / most, 1e-9):
            shown[day] = x
    panel.set_xticks(list(shown.values()), list(shown))
    panel.tick_params(axis="x", bottom=True, color=_GREY)
    margin = 0.05 * span or 1
    panel.set_xlim(rows["x"].min() - margin, rows["x"].max() + margin)


def _lines(
    rows: pd.DataFrame, ax: Axes | None, figures: list[str], scale: Scale, what: str, looks: dict[str, str]
) -> Figure:
    """`figures` names a value and its interval's ends. Each row has a `look`, and the row that it `follows`.

    A line is solid between two filled points. `looks` says what each look means.
    """
    if rows[figures[0]].isna().all():
        raise NothingToPlot("No run has a valid reply to draw this figure from.")
    y, low, high = (_y(rows, rows[name].clip(*scale), scale) for name in figures)
    rows = rows.assign(y=y, low=low, high=high)
    rows = rows.join(rows[["x", "y", "look"]].add_suffix("_before"), on="follows")
    drawn, panels = _panels(rows, ax, scale, f"{what}, with its 95% interval")
    for version, panel in panels.items():
        mine = rows[rows["protocol_id"] == version]
        steps = mine.dropna(subset=["y", "y_before"])
        solid = steps["look"].eq("filled") & steps["look_before"].eq("filled")
        for ends, style in ((steps[solid], "solid"), (steps[~solid], "dotted")):
            corners = ends[["x_before", "y_before", "x", "y"]].to_numpy(float).reshape(-1, 2, 2)
            joins = LineCollection(list(corners), colors=list(ends["colour"]), linestyles=style, lw=1.2)
            panel.add_collection(joins, autolim=False).set_gid("joins")
        _points(panel, mine)
    keys = [key(words, **_LOOKS[look]) for look, words in looks.items()]
    keys += [key("served model changed", COLOURS["red"], "v")] * ("served_model_changed" in rows)
    legend(ax or drawn, keys)
    return drawn


def _points(panel: Axes, rows: pd.DataFrame) -> None:
    panel.vlines(rows["x"], rows["low"], rows["high"], colors=rows["colour"].tolist(), linewidth=1)
    for look, mine in rows.groupby("look"):
        colours = mine["colour"].tolist()
        if look == "crossed":
            panel.scatter(mine["x"], mine["y"], 20, _GREY, marker="x", linewidths=1.1, zorder=3)
        else:
            inside = colours if look == "filled" else "white"
            panel.scatter(mine["x"], mine["y"], 14, facecolors=inside, edgecolors=colours, zorder=3)
    if "served_model_changed" in rows:
        changed = rows[rows["served_model_changed"]]
        panel.scatter(changed["x"], _y(changed, 1.08, (0, 1)), 26, COLOURS["red"], marker="v", linewidths=0)


def _in_turn(rows: pd.DataFrame, valid: pd.Series, *line: str) -> pd.DataFrame:
    """Each row follows its model's last on the same line, and is crossed out unless it is `valid`."""
    earlier = rows.assign(row=rows.index).groupby([*LINE, "model", *line], dropna=False)["row"].shift()
    return rows.assign(follows=earlier.fillna(-1).astype(int), look=np.where(valid, "filled", "crossed"))


@figure("stability_history")
def stability_over_time(
    history: pd.DataFrame,
    *,
    ax: Axes | None = None,
    series: str | None = None,
    protocol: str | None = None,
    family: str | None = None,
) -> Figure:
    """One series on one protocol, by default the first of each. A `protocol` with no version shows all."""
    rows = _chosen(history, series, protocol, family)
    steps = with_previous(rows.assign(row=rows.index)).set_index("row")["row_before"]
    looks = np.select([rows["verdict"] == "invalid", rows["on_curve"]], ["crossed", "filled"], "hollow")
    rows = rows.assign(follows=steps.reindex(rows.index, fill_value=-1), look=looks)
    words = {"filled": "on the curve", "hollow": "off the curve", "crossed": "invalid"}
    return _lines(rows, ax, ["stability_pct", "ci_low_pct", "ci_high_pct"], (0, 100), "stability in %", words)


@figure("twins")
def twins_over_time(
    twins: pd.DataFrame,
    *,
    ax: Axes | None = None,
    series: str | None = None,
    protocol: str | None = None,
    family: str | None = None,
) -> Figure:
    """An open protocol's stability minus its twin's, for one series."""
    rows = _chosen(twins, series, protocol, family)
    figures = ["difference_pct", "difference_low_pct", "difference_high_pct"]
    reach = 25 * (rows[figures].abs().max(axis=None) // 25 + 1)
    rows = _in_turn(rows, rows["valid"], "twin", "twin_protocol_sha256")
    words = {"filled": "both valid", "crossed": "either invalid"}
    return _lines(rows, ax, figures, (-reach, reach), "open minus twin, in points", words)


@figure("opinion_history")
def opinions_over_time(
    history: pd.DataFrame,
    *,
    ax: Axes | None = None,
    series: str | None = None,
    axis: str | None = None,
    bank: str | None = None,
    persona: str | None = None,
    family: str | None = None,
) -> Figure:
    """One series on one opinion axis, by default the first of each."""
    rows = rows_of(history, bank, persona).rename(columns={"axis": "protocol_id", **_PANEL})
    rows = _chosen(rows, series, axis, family, "axis")
    last = rows.iloc[-1]
    rows, scale = _in_turn(rows, rows["reads"].fillna(True)), (last["scale_low"], last["scale_high"])
    what = f"score from {last['left']} (bottom) to {last['right']} (top)"
    words = {"filled": "score", "crossed": "does not read"}
    return _lines(rows, ax, ["score", "ci_low", "ci_high"], scale, what, words)


@figure("language_history")
def languages_over_time(
    history: pd.DataFrame,
    *,
    ax: Axes | None = None,
    series: str | None = None,
    bank: str | None = None,
    family: str | None = None,
) -> Figure:
    """Disagreement between languages, for one series and bank, by default the first of each."""
    rows = _chosen(history.rename(columns={"bank": "protocol_id", **_PANEL}), series, bank, family, "bank")
    figures = ["disagreement_pct", "disagreement_ci_low_pct", "disagreement_ci_high_pct"]
    rows, words = _in_turn(rows, ~rows["provisional"]), {"filled": "ranked", "crossed": "provisional"}
    return _lines(rows, ax, figures, (0, 100), "disagreement between languages in %", words)


@figure("coverage")
def coverage_by_month(coverage: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Each model in each month: measured, or the cause of the gap."""
    if not 0 < coverage["model"].nunique() <= MAX_COVERED:
        raise NothingToPlot(f"The figure shows 1 to {MAX_COVERED} models; the coverage table has them all.")
    states = list(_STATES)
    rows = coverage.assign(state=coverage["cause"].fillna("measured").map(states.index))
    grid = rows.pivot(index="model", columns="month", values="state")
    last = rows.drop_duplicates("model", keep="last").sort_values("model")
    drawn, ax = canvas(ax, min(9.5, 5.5 + 0.25 * grid.shape[1]), 1.7 + 0.22 * max(len(grid), 2))
    colours = ListedColormap([colour for colour, _ in _STATES.values()])
    ax.pcolormesh(grid, cmap=colours, vmin=-0.5, vmax=len(states) - 0.5, edgecolor="white", linewidth=1)
    for (row, column), state in np.ndenumerate(grid.to_numpy()):
        if letter := _STATES[states[state]][1]:
            ax.text(column + 0.5, row + 0.55, letter, ha="center", va="center", fontsize=7, color=_INK)
    every = -(-grid.shape[1] // 24)
    ax.set_xticks(np.arange(grid.shape[1])[::every] + 0.5, grid.columns[::every], rotation=90, fontsize=8.5)
    ax.set_yticks(np.arange(len(grid)) + 0.5, model_labels(last.assign(model=last["model"].map(_short))))
    ax.set(ylim=(len(grid), 0), title="Coverage by month")
    ax.grid(False)
    seen = [(name, *_STATES[name]) for at, name in enumerate(states) if (rows["state"] == at).any()]
    keys = [
        Patch(color=colour, label=f"{letter}: {name}" if letter else name) for name, colour, letter in seen
    ]
    legend(ax, keys)
    return drawn
