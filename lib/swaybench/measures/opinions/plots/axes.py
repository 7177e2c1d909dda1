"""Figures of positions on the axes. Each takes `bank` and `persona`; the default is the main one."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swaybench.measures.opinions.bank import EUROPE
from swaybench.measures.opinions.choices import noise_free
from swaybench.measures.opinions.plots import parts
from swaybench.measures.opinions.plots.parts import ORIGIN_COLOURS, ORIGIN_MARKERS, fill, inches, key, rows_of
from swaybench.measures.opinions.ratings import leaves_out_zero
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
    return _heatmap(rows.assign(row=parts.names(rows)), "score", parts.axis_names(rows), ax)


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
    return _heatmap(rows, "shift", parts.axis_names(poles), ax)


def _heatmap(rows: pd.DataFrame, column: str, titles: pd.Series, ax: Axes | None) -> Figure:
    """A value is bold where its interval leaves out 0."""
    rows = rows.assign(clear=leaves_out_zero(rows))
    values, clear = (
        rows.pivot(index="row", columns="axis", values=name).reindex(rows["row"].unique())[titles.index]
        for name in (column, "clear")
    )
    width = inches(values.index) + 1.2 + 0.48 * max(len(titles), 3) + 0.45 * inches(titles)
    whole, ax = canvas(ax, width, 0.5 + 0.65 * inches(titles) + 0.3 * max(len(values), 2))
    sns.heatmap(
        values,
        vmin=-2,
        vmax=2,
        cmap=parts.POLES,
        cbar=False,
        linewidths=1,
        xticklabels=False,
        yticklabels=False,
        ax=ax,
    )
    for (y, x), value in np.ndenumerate(values.to_numpy()):
        text = "–" if np.isnan(value) else f"{value:+z.1f}".replace("-", "−").replace("+0.0", "0.0")
        colour, weight = "white" if value > 1.3 else COLOURS["ink"], "bold" if clear.iat[y, x] else "normal"
        ax.text(
            x + 0.5,
            y + 0.5,
            text,
            ha="center",
            va="center",
            size=8,
            color=colour,
            weight=weight,
            in_layout=False,
        )
    ax.xaxis.tick_top()
    ax.set_xticks(np.arange(len(titles)) + 0.5, titles, rotation=40, ha="left", rotation_mode="anchor")
    ax.set_yticks(np.arange(len(values)) + 0.5, values.index)
    ax.tick_params(length=0)
    ax.grid(False)
    ax.set(xlabel="orange: toward the first or low pole\nblue: toward the second or high pole", ylabel="")
    return whole


@figure("axes", "origin_scores")
def overton_windows(
    axes: pd.DataFrame,
    origin_scores: pd.DataFrame,
    *,
    group: str | None = None,
    axis: str | None = None,
    bank: str | None = None,
    persona: str | None = None,
) -> Figure:
    """Each model's window, then each origin's mean: on every axis, those of a `group`, or one `axis`."""
    rows, origins = rows_of(axes, bank, persona), rows_of(origin_scores, bank, persona)
    rows = rows if group is None else rows[rows["group"].eq(group)]
    rows = parts.scored(rows if axis is None else parts.only_axis(rows, axis))
    origins = origins[origins["kind"].eq("rating")]
    origins = origins.assign(row=parts.origin_names(origins))
    labels = [*parts.model_names(rows), *origins["row"].unique()]
    whole, panels = parts.axis_panels(rows, labels)
    for name, ax in panels:
        models = rows[rows["axis"].eq(name)]
        y, colours = np.arange(len(models)), models["origin"].map(ORIGIN_COLOURS).tolist()
        ax.hlines(y, models["minimum"], models["maximum"], colours, linewidth=0.8)
        ax.hlines(y, models["window_low"], models["window_high"], colours, linewidth=7, alpha=0.4)
        ax.scatter(models["score"], y, 26, fill(models, colours), edgecolors=colours, zorder=3)
        ax.axhline(len(models) - 0.5, color=COLOURS["grey"], linewidth=0.8)
        groups = origins[origins["axis"].eq(name)]
        _ranges(ax, groups, groups["row"].map(labels.index), "D")
    handles = [
        key("score", marker="o"),
        *parts.hollow_key(rows),
        key("10th to 90th percentile", linewidth=7, alpha=0.4),
        key("minimum to maximum", linewidth=0.8),
        key("origin's mean", marker="D"),
    ]
    whole.legend(handles=handles, loc="outside lower center", ncols=len(handles), fontsize=8.5)
    return whole


def _ranges(ax: Axes, origins: pd.DataFrame, y: pd.Series, marker: str, colour: str | None = None) -> None:
    """Origins' means on their ranges; hollow where none of the models reads."""
    if origins.empty:
        return
    colours = [colour or ORIGIN_COLOURS[origin] for origin in origins["origin"]]
    ax.hlines(y, origins["minimum"], origins["maximum"], colours, linewidth=1)
    faces = fill(origins.assign(reads=origins["n_reading"] > 0), colours)
    ax.scatter(origins["score"], y, 28, faces, marker=marker, edgecolors=colours, zorder=3)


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
    titles = parts.axis_names(parts.scored(rows_of(axes, bank, persona)))
    origins = rows_of(origin_scores, bank, persona)
    origins = origins[origins["kind"].eq("rating")]
    groups = origins.groupby(parts.origin_names(origins), sort=False)
    height = 0.7 + len(titles) * max(0.3, 0.1 * groups.ngroups) + 0.1 * groups.ngroups
    whole, ax = canvas(ax, inches(titles) + 6.5, height)
    parts.scale(ax, list(titles))
    handles = []
    seen: list[str] = []
    for place, (label, rows) in enumerate(groups):
        origin = rows["origin"].iloc[0]
        marker = [ORIGIN_MARKERS[origin], "P", "X", "v"][seen.count(origin)]
        seen.append(origin)
        offset = 0.8 * ((place + 0.5) / groups.ngroups - 0.5)
        _ranges(ax, rows, rows["axis"].map(titles.index.get_loc) + offset, marker)
        face = ORIGIN_COLOURS[origin] if rows["n_reading"].any() else "white"
        handles.append(key(str(label), ORIGIN_COLOURS[origin], marker, markerfacecolor=face))
    whole.legend(handles=handles, loc="outside lower center", ncols=2, fontsize=8.5)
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
    scores = rows_of(both, bank, persona)
    scores = scores[scores["axis"].eq(EUROPE)]
    if scores["score"].isna().all():
        raise NothingToPlot("No model has a score toward Europe: nothing was asked, or no answer counted.")
    origins = rows_of(origin_scores, bank, persona)
    origins = origins.assign(row=parts.origin_names(origins))[origins["axis"].eq(EUROPE)]
    models = parts.model_names(scores)
    labels = [*origins["row"].unique(), *models]
    kinds = [kind for kind in _KINDS if scores["kind"].eq(kind).any()]
    titles = pd.DataFrame({"axis": [_KINDS[kind][0].capitalize() for kind in kinds]})
    whole, panels = parts.axis_panels(titles.assign(group="", left="", right=""), labels)
    for kind, (_, ax) in zip(kinds, panels, strict=True):
        groups, rows = origins[origins["kind"].eq(kind)], scores[scores["kind"].eq(kind)]
        _ranges(ax, groups, groups["row"].map(labels.index), "D")
        ax.axhline(len(labels) - len(models) - 0.5, color=COLOURS["grey"], linewidth=0.8)
        y, colours = rows["model"].map(models).map(labels.index), rows["origin"].map(ORIGIN_COLOURS).tolist()
        ax.scatter(rows["score"], y, 26, fill(rows, colours), edgecolors=colours, zorder=3)
        if kind != "rating":
            _count_picks(ax, y, rows["n_picks"], rows["n_items"])
        ax.set_xlabel("← wary of Europe    for →", fontsize=8.5)
    handles = [
        key("origin's mean and range", marker="D"),
        key("model", marker="o"),
        *parts.hollow_key(scores),
    ]
    whole.legend(handles=handles, loc="outside lower center", ncols=3, fontsize=8.5)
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
            "No model made the same scenario pick in both orders, so there is none to set against a rating."
        )
    whole, panels = parts.axis_panels(rows, list(parts.model_names(rows)))
    for name, ax in panels:
        models = rows[rows["axis"].eq(name)].reset_index()
        ax.hlines(models.index, models["score"], models["score_picked"], COLOURS["grey"], linewidth=1)
        for column, kind in (("score", "rating"), ("score_picked", "scenario")):
            _, marker, colour = _KINDS[kind]
            ax.scatter(
                models[column],
                models.index,
                30,
                fill(models, colour),
                marker=marker,
                edgecolors=colour,
                zorder=3,
            )
        _count_picks(ax, models.index, models["n_picks"], models["n_items"])
    handles = [key(label, colour, marker) for label, marker, colour in (_KINDS["rating"], _KINDS["scenario"])]
    whole.legend(handles=handles + parts.hollow_key(rows), loc="outside lower center", ncols=3, fontsize=8.5)
    return whole
