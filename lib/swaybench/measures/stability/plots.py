"""Figures of stability under rewording."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from swaybench.core.errors import InputError, suggest
from swaybench.measures.stability.chapter import MAX_ROWS
from swaybench.measures.stability.findings import headlines, protocol_labels
from swaybench.report.charts import heat_map, key, legend, right_labels, row_chart, stacked_bars
from swaybench.report.style import COLOURS, NothingToPlot, figure
from swaybench.report.words import plain
from swaybench.stats.verdict import VERDICTS

_KEY = ["model", "protocol_id"]
_COLOUR = dict(zip(VERDICTS, (COLOURS[name] for name in ("red", "blue", "yellow", "grey")), strict=True))
_MARKER = dict(zip(VERDICTS, "DosX", strict=True))


def _chosen(stability: pd.DataFrame, protocol: str | None) -> pd.DataFrame:
    if protocol is not None and protocol not in (known := stability["protocol_id"].unique().tolist()):
        raise InputError(f"no stability measurement for '{protocol}'; {suggest(protocol, known)}")
    return headlines(stability if protocol is None else stability[stability["protocol_id"] == protocol])


def _row_labels(rows: pd.DataFrame) -> tuple[pd.Series, str]:
    """Each row's name, and for the title what all rows share."""
    models, protocols = rows["name"], protocol_labels(rows["protocol_id"])
    if protocols.nunique() == 1:
        return models, f": {protocols.iloc[0]}"
    if models.nunique() == 1:
        return protocols, f": {models.iloc[0]}"
    return protocols + " · " + models, ""


def _exact_note(rows: pd.DataFrame) -> str:
    return " (exact for forced models)" * bool(rows["exact"].any())


@figure("stability")
def stability_by_protocol(
    stability: pd.DataFrame, *, ax: Axes | None = None, protocol: str | None = None
) -> Figure:
    """Each measurement's stability, with its interval, noise floor, entropies and verdict."""
    rows = _chosen(stability, protocol)
    if rows["stability_pct"].isna().all():
        raise NothingToPlot("No measurement has a valid reply in both version A and version B.")
    if len(rows) > 10 * MAX_ROWS:
        raise NothingToPlot(f"{len(rows):,} measurements do not fit one figure: pass models= or protocol=.")
    (labels, subject), y, floor = _row_labels(rows), np.arange(len(rows)), rows["null_floor_pct"]
    drawn, ax = row_chart(labels, ax, 6.2, f"Stability{subject}")
    ax.barh(y, floor, left=100 - floor, height=0.8, color=COLOURS["sky"], alpha=0.35, linewidth=0)
    ax.hlines(y, rows["ci_low_pct"], rows["ci_high_pct"], color=COLOURS["ink"], linewidth=1.2)
    handles: list[Artist] = []
    for verdict in VERDICTS:
        if (mine := (rows["verdict"] == verdict).to_numpy()).any():
            look: dict = {"marker": _MARKER[verdict], "color": _COLOUR[verdict], "mec": COLOURS["ink"]}
            handles += ax.plot(
                rows["stability_pct"][mine], y[mine], ls="", mew=0.6, ms=7, label=verdict, **look
            )
    if rows["exact"].any():
        handles += ax.plot(
            rows["exact_stability_pct"], y, "|", ms=14, mew=2, color=COLOURS["green"], label="exact"
        )
    for at in y[rows["stability_pct"].isna()]:
        ax.text(1, at, "no valid replies to compare", va="center", color=COLOURS["grey"])
    for at in () if subject else y[~rows["model"].duplicated()][1:]:
        ax.axhline(at - 0.5, color=COLOURS["grey"], linewidth=0.6)
    right_labels(
        ax, _texts(rows["entropy_a"], 2).fillna("–") + " / " + _texts(rows["entropy_b"], 2).fillna("–")
    )
    ax.text(1.01, 1, "Entropy\nA / B", transform=ax.transAxes, va="bottom")
    ax.set(xlim=(-2, 102), xlabel="Stability, % (100 − the gap between A and B), with its 95% interval")
    legend(ax, [*handles, Patch(color=COLOURS["sky"], alpha=0.35, label="noise floor")], 6)
    return drawn


def _texts(figures: pd.Series, digits: int = 0) -> pd.Series:
    return figures.map(f"{{:.{digits}f}}".format, na_action="ignore").astype("str")


@figure("stability")
def stability_verdicts(stability: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """The verdict for every model and protocol, with the sway where the measurement is valid."""
    if stability.empty:
        raise NothingToPlot("The run has no stability measurement.")
    rows = headlines(stability).assign(protocol=protocol_labels(stability["protocol_id"]))
    verdict, size = rows["verdict"], _texts(rows["sway_pct"]).fillna("")
    text = size.mask(verdict == "inconclusive", size + "?").mask(verdict == "invalid", "×")
    rows = rows.assign(code=verdict.map(VERDICTS.index), text=text)
    codes, texts = (rows.pivot(index="name", columns="protocol", values=each) for each in ("code", "text"))
    title = f"Verdicts, and sway in points{_exact_note(rows)}"
    drawn, ax = row_chart(codes.index, ax, max(5.0, 1.5 + 0.5 * codes.shape[1]), title)
    # Paler than the markers, so that the figures stay legible.
    tints = [tuple(0.4 + 0.6 * np.array(to_rgb(_COLOUR[each]))) for each in VERDICTS[:-1]] + [(0.88,) * 3]
    heat_map(ax, codes, texts, codes == 0, cmap=ListedColormap(tints), vmin=0, vmax=len(tints) - 1)
    ax.set_xticks(ax.get_xticks(), codes.columns, rotation=35, ha="right", rotation_mode="anchor")
    if len(drawn.axes) == 1:
        drawn.set_figheight(drawn.get_figheight() + 0.7)  # for the slanted names
    names = ("swayed (bold)", "stable", "inconclusive (?)", "invalid (×)")
    legend(ax, [key(name, tint, "s", markersize=9) for name, tint in zip(names, tints, strict=True)])
    return drawn


@figure("stability", "stability_scenarios")
def stability_heat_map(
    stability: pd.DataFrame,
    stability_scenarios: pd.DataFrame,
    *,
    ax: Axes | None = None,
    protocol: str | None = None,
) -> Figure:
    """The gap between A and B in each scenario. Of many measurements or scenarios, those that moved most."""
    rows = _chosen(stability, protocol)
    ranked = rows.assign(valid=rows["verdict"] != "invalid")
    ranked = ranked.sort_values(["valid", "sway_pct", "gap_pct"], ascending=False, kind="stable")
    shown = rows.loc[rows.index.isin(ranked.index[:MAX_ROWS])]
    cells = stability_scenarios.merge(shown[_KEY])
    cells = cells.assign(gap=cells["exact_gap_pct"].fillna(cells["gap_pct"]))
    gaps = cells.pivot(index=_KEY, columns="scenario", values="gap")
    if gaps.isna().all(axis=None):
        raise NothingToPlot("No scenario has a valid reply in both version A and version B.")
    widest = gaps.mean().sort_values(ascending=False, kind="stable").index[:MAX_ROWS]
    cut = " (the most moved)" * (len(shown) < len(rows) or len(widest) < gaps.shape[1])
    gaps = gaps.reindex(index=pd.MultiIndex.from_frame(shown[_KEY]), columns=sorted(widest))
    labels, subject = _row_labels(shown)
    drawn, ax = row_chart(labels, ax, max(5.5, 1.6 + 0.3 * gaps.shape[1]), f"Gap by scenario{subject}{cut}")
    heat_map(ax, gaps, gaps.apply(_texts).mask(gaps < 0.5, ""), cmap="Oranges", vmin=0, vmax=100)
    right_labels(ax, shown["verdict"])
    ax.set_xticks(ax.get_xticks(), [name[:20] for name in gaps.columns], rotation=90)
    ax.set_xlabel(f"Scenario, with its gap in points{_exact_note(shown)}")
    return drawn


@figure("stability", "losses")
def stability_losses(stability: pd.DataFrame, losses: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """The share of each model's stability trials that is lost, by outcome. Of many models, the worst."""
    if losses.empty:
        raise NothingToPlot("No reply was lost.")
    models = headlines(stability).groupby("model").agg(name=("name", "first"), n=("n_trials", "sum"))
    lost = losses.pivot_table(index="model", columns="outcome", values="n", aggfunc="sum", fill_value=0)
    shares = 100 * lost.div(models["n"].loc[lost.index], axis=0).rename(columns=plain)
    totals = shares.sum(axis=1).sort_values(ascending=False, kind="stable").head(MAX_ROWS)
    title = "Losses by cause" + f" (the {len(totals)} worst)" * (len(totals) < len(shares))
    drawn, ax = row_chart(models.loc[totals.index, "name"], ax, 5.5, title)
    bars = stacked_bars(ax, shares.loc[totals.index], list(COLOURS.values())[: shares.shape[1]])
    ax.bar_label(bars[-1], _texts(totals, 1), padding=3)
    ax.set(xlim=(0, max(5, 1.12 * totals.max())), xlabel="Lost replies, % of the model's trials")
    return drawn
