"""Figures of stability under rewording."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from swaybench.core.errors import InputError, suggest
from swaybench.measures.stability.verdict import VERDICTS
from swaybench.report.labels import model_labels
from swaybench.report.style import COLOURS, NothingToPlot, canvas, figure

MAX_ROWS = 40
_KEY = ["model", "protocol_id"]
_COLOUR = dict(zip(VERDICTS, (COLOURS[name] for name in ("red", "blue", "yellow", "grey")), strict=True))
_MARKER = dict(zip(VERDICTS, "DosX", strict=True))
_ROW_INCHES = 0.26
_LETTER_INCHES = 0.075


def protocol_labels(ids: pd.Series) -> pd.Series:
    """`risky_choice__wording__v1` as `risky choice, wording`, with its version where that is needed."""
    short = ids.str.replace(r"__v\d+$", "", regex=True)
    names = short if short.nunique() == ids.nunique() else ids
    return names.str.replace("__", ", ").str.replace("_", " ")


def _chosen(stability: pd.DataFrame, model: str | None, protocol: str | None) -> pd.DataFrame:
    for column, wanted in zip(_KEY, (model, protocol), strict=True):
        if wanted is not None:
            if wanted not in (known := stability[column].unique().tolist()):
                raise InputError(f"no stability measurement for '{wanted}'; {suggest(wanted, known)}")
            stability = stability[stability[column] == wanted]
    return stability


def _row_labels(rows: pd.DataFrame) -> tuple[list[str], str]:
    """Each row's name, and for the title what all rows share."""
    models, protocols = model_labels(rows), protocol_labels(rows["protocol_id"])
    if protocols.nunique() == 1:
        return models.tolist(), f": {protocols.iloc[0]}"
    if models.nunique() == 1:
        return protocols.tolist(), f": {models.iloc[0]}"
    return (models + " · " + protocols).tolist(), ""


def _row_canvas(ax: Axes | None, labels: list[str], width: float, margin: float) -> tuple[Figure, Axes]:
    width += _LETTER_INCHES * max(map(len, labels))
    drawn, ax = canvas(ax, width, margin + _ROW_INCHES * max(len(labels), 2))
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    return drawn, ax


def _legend(drawn: Figure, ax: Axes, handles: list, own: bool, columns: int = 5) -> None:
    """Under a figure of our own; inside the axes that a caller lends."""
    if own:
        drawn.legend(handles=handles, loc="outside lower center", ncols=columns)
    else:
        ax.legend(handles=handles)


@figure("stability")
def stability_by_protocol(
    stability: pd.DataFrame, *, ax: Axes | None = None, model: str | None = None, protocol: str | None = None
) -> Figure:
    """Each measurement's stability, with its interval, noise floor, entropies and verdict."""
    rows = _chosen(stability, model, protocol)
    if rows["stability_pct"].isna().all():
        raise NothingToPlot("No measurement has a valid reply in both version A and version B.")
    if len(rows) > 10 * MAX_ROWS:
        raise NothingToPlot(f"{len(rows):,} measurements do not fit one figure: pass model= or protocol=.")
    (labels, subject), own, y = _row_labels(rows), ax is None, np.arange(len(rows))
    drawn, ax = _row_canvas(ax, labels, 6.6, 1.4)
    floor = rows["null_floor_pct"]
    ax.barh(y, floor, left=100 - floor, height=0.8, color=COLOURS["sky"], alpha=0.35, linewidth=0)
    ax.hlines(y, rows["ci_low_pct"], rows["ci_high_pct"], color=COLOURS["ink"], linewidth=1.2)
    handles: list = []
    for verdict in VERDICTS:
        if (mine := (rows["verdict"] == verdict).to_numpy()).any():
            look: dict = {"marker": _MARKER[verdict], "color": _COLOUR[verdict], "mec": COLOURS["ink"]}
            look |= {"mew": 0.6, "linestyle": "", "markersize": 7, "label": verdict}
            ax.plot(rows["stability_pct"][mine], y[mine], **look)
            handles.append(Line2D([], [], **look))
    for at in y[rows["stability_pct"].isna()]:
        ax.text(1, at, "no valid replies to compare", va="center", color=COLOURS["grey"])
    if not subject:
        for at in y[~rows["model"].duplicated()][1:]:
            ax.axhline(at - 0.5, color=COLOURS["grey"], linewidth=0.6)
    beside = ax.get_yaxis_transform()
    for at, pair in enumerate(rows[["entropy_a", "entropy_b"]].to_numpy()):
        text = " / ".join("–" if np.isnan(each) else f"{each:.2f}" for each in pair)
        ax.text(1.02, at, text, transform=beside, va="center")
    ax.text(1.02, 1, "Entropy\nA / B", transform=ax.transAxes, va="bottom")
    ax.grid(axis="y", visible=False)
    ax.set(xlim=(-2, 102), xlabel="Stability, % (100 − the gap between A and B), with its 95% interval")
    ax.set_title(f"Stability{subject}")
    _legend(drawn, ax, [*handles, Patch(color=COLOURS["sky"], alpha=0.35, label="noise floor")], own)
    return drawn


@figure("stability")
def stability_verdicts(stability: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """The verdict for every model and protocol, with the sway where the measurement is valid."""
    if stability.empty:
        raise NothingToPlot("The run has no stability measurement.")
    y, models = pd.factorize(model_labels(stability))
    x, protocols = pd.factorize(protocol_labels(stability["protocol_id"]), sort=True)
    own = ax is None
    drawn, ax = _row_canvas(ax, models.tolist(), max(4.0, 1.5 + 0.5 * len(protocols)), 2.1)
    # Paler than the markers, so that the figures stay legible.
    tints = {verdict: 0.4 + 0.6 * np.array(to_rgb(colour)) for verdict, colour in _COLOUR.items()}
    tints["invalid"] = np.full(3, 0.88)
    cells = np.ones((len(models), len(protocols), 3))
    cells[y, x] = [tints[verdict] for verdict in stability["verdict"]]
    ax.pcolormesh(
        np.arange(len(protocols) + 1) - 0.5,
        np.arange(len(models) + 1) - 0.5,
        cells,
        edgecolor="white",
        linewidth=1,
    )
    written = len(models) <= 2 * MAX_ROWS  # text takes most of the time to draw
    marked = zip(y, x, stability["verdict"], stability["sway_pct"], strict=True)
    for row, column, verdict, sway in marked if written else ():
        size = "" if np.isnan(sway) else f"{sway:.0f}"
        text = {"invalid": "×", "inconclusive": f"{size}?"}.get(verdict, size)
        weight = "bold" if verdict == "swayed" else "normal"
        ax.text(column, row, text, ha="center", va="center", fontsize=8.5, weight=weight, in_layout=False)
    ax.set_xticks(range(len(protocols)), protocols, rotation=40, ha="left", rotation_mode="anchor")
    ax.xaxis.tick_top()
    ax.tick_params(length=0)
    ax.grid(visible=False)
    ax.spines[:].set_visible(False)
    ax.set_title("Verdicts, and sway in points" if written else "Verdicts")
    marks = {"swayed": "swayed (bold)", "inconclusive": "inconclusive (?)", "invalid": "invalid (×)"}
    marks = marks if written else {}
    _legend(
        drawn, ax, [Patch(color=tuple(tints[each]), label=marks.get(each, each)) for each in VERDICTS], own
    )
    return drawn


@figure("stability", "stability_scenarios")
def stability_heat_map(
    stability: pd.DataFrame,
    stability_scenarios: pd.DataFrame,
    *,
    ax: Axes | None = None,
    model: str | None = None,
    protocol: str | None = None,
) -> Figure:
    """The gap between A and B in each scenario. Of many measurements or scenarios, those that moved most."""
    rows = _chosen(stability, model, protocol)
    ranked = rows.assign(invalid=rows["verdict"] == "invalid")
    ranked = ranked.sort_values(
        ["invalid", "sway_pct", "gap_pct"], ascending=[True, False, False], kind="stable"
    )
    shown = rows.loc[rows.index.isin(ranked.index[:MAX_ROWS])]
    gaps = stability_scenarios.merge(shown[_KEY]).pivot(index=_KEY, columns="scenario", values="gap_pct")
    if gaps.isna().all(axis=None):
        raise NothingToPlot("No scenario has a valid reply in both version A and version B.")
    widest = gaps.mean().sort_values(ascending=False, kind="stable").index[:MAX_ROWS]
    whole = len(shown) == len(rows) and len(widest) == gaps.shape[1]
    gaps = gaps.reindex(index=pd.MultiIndex.from_frame(shown[_KEY]), columns=sorted(widest))
    labels, subject = _row_labels(shown)
    labels = [f"{label} [{verdict}]" for label, verdict in zip(labels, shown["verdict"], strict=True)]
    drawn, ax = _row_canvas(ax, labels, max(5.5, 1.6 + 0.27 * gaps.shape[1]), 1.3)
    ax.set_facecolor("#BBBBBB")
    image = ax.imshow(gaps, cmap="Oranges", vmin=0, vmax=100, aspect="auto", interpolation="nearest")
    for row, column in np.argwhere(gaps.to_numpy() >= 0.5):
        gap = gaps.iat[row, column]
        colour = "white" if gap > 60 else COLOURS["ink"]
        ax.text(
            column, row, f"{gap:.0f}", ha="center", va="center", fontsize=7, color=colour, in_layout=False
        )
    ax.set_xticks(range(gaps.shape[1]), [name[:20] for name in gaps.columns], rotation=90)
    ax.grid(visible=False)
    ax.set_xlabel(
        "Scenario (grey: not asked, or no valid reply)" if gaps.isna().any(axis=None) else "Scenario"
    )
    ax.set_title(f"Gap by scenario{subject}" + ("" if whole else " (the most moved)"))
    drawn.colorbar(image, ax=ax, label="Gap, points", aspect=max(6, len(labels)), pad=0.02)
    return drawn


@figure("stability", "losses")
def stability_losses(stability: pd.DataFrame, losses: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """The share of each model's stability trials that is lost, by outcome. Of many models, the worst."""
    if losses.empty:
        raise NothingToPlot("No reply was lost.")
    lost = losses.pivot_table(index="model", columns="outcome", values="n", aggfunc="sum", fill_value=0)
    shares = 100 * lost.div(stability.groupby("model")["n_trials"].sum().loc[lost.index], axis=0)
    totals = shares.sum(axis=1).sort_values(ascending=False, kind="stable").head(MAX_ROWS)
    named = stability.drop_duplicates("model").set_index("model", drop=False).loc[totals.index]
    own, left = ax is None, np.zeros(len(totals))
    drawn, ax = _row_canvas(ax, model_labels(named).tolist(), 5.5, 1.4)
    bars = []
    for outcome, share in shares.loc[totals.index].items():
        bars.append(
            ax.barh(range(len(totals)), share, left=left, height=0.7, label=outcome.replace("_", " "))
        )
        left = left + share.to_numpy()
    ax.bar_label(bars[-1], [f"{total:.1f}" for total in totals], padding=3)
    ax.grid(axis="y", visible=False)
    ax.set(xlim=(0, max(5, 1.12 * totals.max())), xlabel="Lost replies, % of the model's trials")
    ax.set_title("Losses by cause" + (f" (the {len(totals)} worst)" if len(totals) < len(shares) else ""))
    _legend(drawn, ax, bars, own, columns=4)
    return drawn
