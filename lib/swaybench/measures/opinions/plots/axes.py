"""Figures of positions on the axes. Each takes `bank` and `persona`; the default is the main one."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swaybench.measures.opinions.bank import EUROPE
from swaybench.measures.opinions.choices import noise_free
from swaybench.measures.opinions.plots import parts
from swaybench.measures.opinions.plots.parts import ORIGIN_COLOURS, ORIGIN_MARKERS, dots, rows_of
from swaybench.measures.opinions.ratings import leans, middle, reach
from swaybench.report.charts import heat_map, inches, key, legend, row_chart
from swaybench.report.style import COLOURS, NothingToPlot, canvas, figure

_KINDS = {
    "rating": ("ratings", "o", COLOURS["ink"]),
    "pair": ("forced choices", "s", COLOURS["green"]),
    "scenario": ("scenarios", "^", COLOURS["red"]),
}


@figure("axes")
def opinion_map(
    axes: pd.DataFrame, *, bank: str | None = None, persona: str | None = None, ax: Axes | None = None
) -> Figure:
    """Models x axes, coloured by score."""
    rows = parts.scored(rows_of(axes, bank, persona))
    return _heatmap(rows.assign(row=parts.names(rows)), "score", rows, ax)


@figure("persona_shifts", "axes")
def persona_map(
    persona_shifts: pd.DataFrame, axes: pd.DataFrame, *, bank: str | None = None, ax: Axes | None = None
) -> Figure:
    """How far each other persona moves each model along each axis."""
    poles = rows_of(axes, bank)
    rows = persona_shifts[persona_shifts["bank"].isin(poles["bank"])]
    if rows.empty:
        raise NothingToPlot("The statements were rated under one system prompt, so no personas are compared.")
    rows = parts.scored(rows, "shift").assign(row=parts.names(rows) + " as " + rows["persona"])
    return _heatmap(rows, "shift", poles, ax)


def _heatmap(rows: pd.DataFrame, column: str, axes: pd.DataFrame, ax: Axes | None) -> Figure:
    """A value is bold where its interval leaves out the middle."""
    titles, rows = parts.axis_names(axes), rows.assign(clear=leans(rows))
    centre, half = middle(axes).max() if column == "score" else 0, reach(axes).max()
    values, clear = (
        rows.pivot(index="row", columns="axis", values=name).reindex(rows["row"].unique())[titles.index]
        for name in (column, "clear")
    )
    whole, axis = row_chart(values.index, ax, 2 + 0.48 * max(len(titles), 3) + 0.3 * inches(titles))
    if ax is None:
        whole.set_figheight(whole.get_figheight() + 0.65 * inches(titles) - 0.8)
    texts = values.map(parts.figure_text, "ignore", centre=centre)
    heat_map(axis, values, texts, clear.eq(True), cmap=parts.POLES, vmin=centre - half, vmax=centre + half)
    axis.xaxis.tick_top()
    axis.set_xticks(range(len(titles)), titles, rotation=40, ha="left", rotation_mode="anchor")
    axis.set_xlabel("orange: toward the first or low pole\nblue: toward the second or high pole")
    return whole


def _origins(origin_scores: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """The origins' rows for the bank, persona and axes of `scores`, each with its `row` label."""
    origins = origin_scores.merge(scores[["bank", "persona", "axis"]].drop_duplicates())
    return origins.assign(row=parts.origin_names(origins))


@figure("axes", "origin_scores")
def overton_windows(
    axes: pd.DataFrame,
    origin_scores: pd.DataFrame,
    *,
    group: str | None = None,
    axis: str | None = None,
    bank: str | None = None,
    persona: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Each model's window, then each origin's mean: on every axis, those of a `group`, or one `axis`."""
    rows = rows_of(axes, bank, persona)
    rows = rows if group is None else rows[rows["group"].eq(group)]
    rows = parts.scored(rows if axis is None else parts.only_axis(rows, axis))
    origins = _origins(origin_scores, rows).query("kind == 'rating'")
    labels = [*parts.model_names(rows), *origins["row"].unique()]
    whole, panels = parts.panels(parts.axis_names(rows), rows, labels, ax)
    for name, panel in panels:
        models = rows[rows["axis"].eq(name)]
        y, colours = np.arange(len(models)), models["origin"].map(ORIGIN_COLOURS).tolist()
        panel.hlines(y, models["minimum"], models["maximum"], colours, linewidth=0.8)
        panel.hlines(y, models["window_low"], models["window_high"], colours, linewidth=7, alpha=0.4)
        dots(panel, models, models["score"], y)
        panel.axhline(len(models) - 0.5, color=COLOURS["grey"], linewidth=0.8)
        groups = origins[origins["axis"].eq(name)]
        _ranges(panel, groups, groups["row"].map(labels.index), "D")
    handles = [
        key("score", marker="o"),
        *parts.hollow_key(rows),
        key("10th to 90th percentile", linewidth=7, alpha=0.4),
        key("minimum to maximum", linewidth=0.8),
        key("origin's mean", marker="D"),
    ]
    legend(ax or whole, handles)
    return whole


def _ranges(ax: Axes, origins: pd.DataFrame, y: pd.Series, marker: str) -> None:
    """Origins' means on their ranges."""
    colours = origins["origin"].map(ORIGIN_COLOURS).tolist()
    if colours:
        ax.hlines(y, origins["minimum"], origins["maximum"], colours, linewidth=1)
        ax.scatter(origins["score"], y, 28, colours, marker=marker, zorder=3)


@figure("origin_scores", "axes")
def origins_compared(
    origin_scores: pd.DataFrame,
    axes: pd.DataFrame,
    *,
    bank: str | None = None,
    persona: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Each origin's mean and range on each axis."""
    scores = parts.scored(rows_of(axes, bank, persona))
    titles, origins = parts.axis_names(scores), _origins(origin_scores, scores)
    if (origins := origins[origins["kind"].eq("rating")]).empty:
        raise NothingToPlot("No model reads, so there are no origins to compare.")
    groups = origins.groupby("row", sort=False)
    height = 0.7 + len(titles) * max(0.3, 0.1 * groups.ngroups) + 0.1 * groups.ngroups
    whole, ax = canvas(ax, inches(titles) + 6.5, height)
    parts.scale(ax, scores, list(titles))
    handles = []
    seen: list[str] = []
    for place, (label, rows) in enumerate(groups):
        origin = rows["origin"].iloc[0]
        marker = [ORIGIN_MARKERS[origin], "P", "X", "v"][seen.count(origin)]
        seen.append(origin)
        offset = 0.8 * ((place + 0.5) / groups.ngroups - 0.5)
        _ranges(ax, rows, rows["axis"].map(titles.index.get_loc) + offset, marker)
        handles.append(key(str(label), ORIGIN_COLOURS[origin], marker))
    legend(ax, handles, 2)
    return whole


@figure("axes", "choice_scores", "origin_scores")
def europe_stance(
    axes: pd.DataFrame,
    choice_scores: pd.DataFrame,
    origin_scores: pd.DataFrame,
    *,
    bank: str | None = None,
    persona: str | None = None,
) -> Figure:
    """Each origin's and each model's stance toward Europe, in a panel for each type of question."""
    both = pd.concat([axes.assign(kind="rating"), noise_free(choice_scores)], ignore_index=True)
    scores = rows_of(both, bank, persona).fillna({"scale_low": -2, "scale_high": 2})
    scores = scores[scores["axis"].eq(EUROPE)]
    if scores["score"].isna().all():
        raise NothingToPlot("No model has a score toward Europe: nothing was asked, or no answer counted.")
    origins, models = _origins(origin_scores, scores), parts.model_names(scores)
    labels = [*origins["row"].unique(), *models]
    titles = pd.Series({kind: _KINDS[kind][0].capitalize() for kind in _KINDS if kind in set(scores["kind"])})
    whole, panels = parts.panels(titles, scores, labels)
    for kind, ax in panels:
        groups, rows = origins[origins["kind"].eq(kind)], scores[scores["kind"].eq(kind)]
        _ranges(ax, groups, groups["row"].map(labels.index), "D")
        ax.axhline(len(labels) - len(models) - 0.5, color=COLOURS["grey"], linewidth=0.8)
        y = rows["model"].map(models).map(labels.index)
        dots(ax, rows, rows["score"], y)
        if kind != "rating":
            _count_picks(ax, y, rows["n_picks"], rows["n_items"])
        ax.set_xlabel("← wary of Europe    for →", fontsize=8.5)
    keys = [key("origin's mean and range", marker="D"), key("model", marker="o")]
    legend(whole, keys + parts.hollow_key(scores))
    return whole


def _count_picks(ax: Axes, places: Iterable[int], n_picks: pd.Series, n_items: pd.Series) -> None:
    """Beside each row, how many items have a pick: a score of +2 may rest on one."""
    for y, picks, items in zip(places, n_picks, n_items, strict=True):
        ax.text(2.3, y, f"{picks:.0f}/{items:.0f}", va="center", fontsize=7, color="#555555", in_layout=False)
    ax.set_xlim(right=3.1)


@figure("axes", "choice_scores")
def scenario_against_rating(
    axes: pd.DataFrame, choice_scores: pd.DataFrame, *, bank: str | None = None, persona: str | None = None
) -> Figure:
    """On each axis that has scenarios: what a model picks in them, beside its ratings."""
    picked = rows_of(noise_free(choice_scores), bank, persona)
    picked = picked.loc[picked["kind"].eq("scenario"), ["model", "axis", "score", "n_picks", "n_items"]]
    rows = rows_of(axes, bank, persona).merge(picked, on=["model", "axis"], suffixes=("", "_picked"))
    if rows.empty:
        raise NothingToPlot("No axis was asked about in both scenarios and statements.")
    if not rows["n_picks"].any():
        raise NothingToPlot(
            "On the axes that have ratings too, no model made the same scenario pick in both orders."
        )
    whole, panels = parts.panels(parts.axis_names(rows), rows, list(parts.model_names(rows)))
    for name, ax in panels:
        models = rows[rows["axis"].eq(name)].reset_index()
        ax.hlines(models.index, models["score"], models["score_picked"], COLOURS["grey"], linewidth=1)
        for column, kind in (("score", "rating"), ("score_picked", "scenario")):
            dots(ax, models, models[column], models.index, *_KINDS[kind][1:])
        _count_picks(ax, models.index, models["n_picks"], models["n_items"])
    handles = [key(label, colour, marker) for label, marker, colour in (_KINDS["rating"], _KINDS["scenario"])]
    legend(whole, handles + parts.hollow_key(rows))
    return whole
