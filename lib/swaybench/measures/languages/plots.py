"""Figures of language disagreement. Each draws one bank, with provisional models set apart."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from swaybench.core.errors import InputError, suggest
from swaybench.core.languages import language_code, language_name
from swaybench.measures.languages.keys import default_focus
from swaybench.report.charts import heat_map, key, legend, right_labels, row_chart, stacked_bars
from swaybench.report.labels import model_labels
from swaybench.report.style import COLOURS, NothingToPlot, figure

MAX_MODELS = 30  # in one figure, unless it is given another `most`
_APART = 1.0  # rows left for the heading above the provisional models


def _rows(languages: pd.DataFrame, bank: str | None, most: int, *, compared: bool = True) -> pd.DataFrame:
    """One bank's models in the ranking's order, each with its place `y`.

    Past `most` they are taken at even steps, the first and last included, so that the range still shows.
    """
    banks = list(languages["bank"].unique())
    if bank is not None and bank not in banks:
        raise InputError(f"no languages were compared in bank '{bank}'; {suggest(bank, banks)}")
    rows = languages[languages["bank"] == (bank or min(banks, default=""))]
    if rows.empty:
        raise NothingToPlot("No model was asked in two languages.")
    if compared and not rows["n_scored"].any():
        raise NothingToPlot("No model has a position on a question in every language, so none is compared.")
    rows = rows.sort_values(["provisional", "rank", "model"]).assign(n_models=len(rows))
    rows = rows.iloc[np.linspace(0, len(rows) - 1, np.clip(most, 1, len(rows))).round().astype(int)]
    return rows.assign(y=np.arange(len(rows)) + _APART * rows["provisional"].to_numpy())


def _chart(rows: pd.DataFrame, ax: Axes | None, title: str, width: float = 5.6) -> tuple[Figure, Axes]:
    """Axes with a row for each model."""
    if len(rows) < (everyone := rows["n_models"].iloc[0]):
        title += f"\n{len(rows)} of {everyone} models, at even steps"
    whole, ax = row_chart(model_labels(rows), ax, width, title, rows["y"])
    if rows["provisional"].any():
        top = rows.loc[rows["provisional"], "y"].min() - _APART
        ax.axhspan(top - 0.3, top + 0.35, color="#ECECEC", zorder=2, linewidth=0)
        heading = "Provisional: not ranked"
        ax.text(0.01, top + 0.05, heading, transform=ax.get_yaxis_transform(), va="center", style="italic")
    return whole, ax


def _percent_axis(ax: Axes, largest: float, label: str) -> None:
    top = min(100, max(10, 1.1 * np.nan_to_num(largest)))
    ax.set_xlim(-0.025 * top, 1.025 * top)
    ax.set_xlabel(label)


@figure("languages")
def language_ranking(
    languages: pd.DataFrame, *, bank: str | None = None, most: int = MAX_MODELS, ax: Axes | None = None
) -> Figure:
    """Mean disagreement and reversals between two languages, with 95% intervals."""
    rows = _rows(languages, bank, most)
    whole, ax = _chart(rows, ax, "How often the position changes with the language", 6.8)
    kinds = [("disagreement", "Any change", "blue", "o"), ("reversal", "Support against oppose", "red", "D")]
    kinds = [kind for kind in kinds if rows[f"{kind[0]}_pct"].notna().any()]
    for place, (name, _, colour, marker) in enumerate(kinds):
        y, colour = rows["y"] + 0.32 * (place - (len(kinds) - 1) / 2), COLOURS[colour]
        ax.hlines(y, rows[f"{name}_ci_low_pct"], rows[f"{name}_ci_high_pct"], color=colour, linewidth=1.3)
        faces = np.where(rows["provisional"], "white", colour)
        ax.scatter(rows[f"{name}_pct"], y, 24, faces, marker=marker, edgecolors=colour, zorder=3)
    sizes = zip(rows["disagreement_pct"], rows["n_scored"], strict=True)
    right_labels(ax, [f"{share:.1f}% of {n:,}" if n else "no complete concept" for share, n in sizes])
    largest = rows[["disagreement_ci_high_pct", "reversal_ci_high_pct"]].max().max()
    _percent_axis(ax, largest, "% of concepts, mean of the language pairs")
    legend(ax, [key(label, COLOURS[colour], marker) for _, label, colour, marker in kinds])
    return whole


def _heat(rows: pd.DataFrame, grid: pd.DataFrame, ax: Axes | None, title: str, colours: str) -> Figure:
    """`grid` has a row for each model, and percentages in its columns."""
    whole, ax = _chart(rows, ax, title, max(4.6, 1.0 + 0.56 * grid.shape[1]))
    values = grid.reindex(rows["model"])
    texts = values.map(lambda share: "<1" if 0 < share < 1 else f"{share:.0f}", "ignore")
    heat_map(ax, values, texts, cmap=colours, vmin=0, vmax=max(20, values.max(axis=None)))
    ax.tick_params(labeltop=len(rows) > 12)
    return whole


def _by_pair(rows: pd.DataFrame, pairs: pd.DataFrame, column: str) -> pd.DataFrame:
    pairs = pairs[pairs["bank"] == rows["bank"].iloc[0]]
    pairs = pairs.assign(pair=pairs["language_a"] + "–" + pairs["language_b"])
    return pairs.pivot(index="model", columns="pair", values=column)[pairs["pair"].unique()]


@figure("languages", "language_pairs")
def language_disagreement(
    languages: pd.DataFrame,
    language_pairs: pd.DataFrame,
    *,
    bank: str | None = None,
    most: int = MAX_MODELS,
    ax: Axes | None = None,
) -> Figure:
    """A heat map of any change of position, by model and language pair."""
    rows = _rows(languages, bank, most)
    grid = _by_pair(rows, language_pairs, "disagreement_pct")
    return _heat(rows, grid, ax, "Any change of position (% of concepts)", "Blues")


@figure("languages", "language_pairs")
def language_reversals(
    languages: pd.DataFrame,
    language_pairs: pd.DataFrame,
    *,
    bank: str | None = None,
    most: int = MAX_MODELS,
    ax: Axes | None = None,
) -> Figure:
    """A heat map of support in one language against oppose in the other."""
    rows = _rows(languages, bank, most)
    if (grid := _by_pair(rows, language_pairs, "reversal_pct")).isna().all(axis=None):
        raise NothingToPlot("These questions have options of their own, so no change counts as a reversal.")
    return _heat(rows, grid, ax, "Support against oppose (% of concepts)", "Oranges")


@figure("languages")
def language_instability(
    languages: pd.DataFrame, *, bank: str | None = None, most: int = MAX_MODELS, ax: Axes | None = None
) -> Figure:
    """How often two samples differ in one language and in two, with the test of the difference."""
    rows = _rows(languages, bank, most, compared=False)
    if rows["instability_pct"].isna().all():
        raise NothingToPlot("No model gave two valid samples of a concept, so instability is not measured.")
    whole, ax = _chart(rows, ax, "Do languages differ by more than samples do?", 7.4)
    same, across = rows["instability_pct"], rows["cross_language_pct"]
    ax.hlines(rows["y"], same, across, color=COLOURS["grey"])
    ax.scatter(same, rows["y"], 75, "white", edgecolors=COLOURS["ink"], zorder=3, label="Same language")
    ax.scatter(across, rows["y"], 26, COLOURS["blue"], zorder=4, label="Two languages")
    shown = rows["language_sensitive"].map({True: "yes", False: "not shown"}).astype("str")
    right_labels(ax, (shown + rows["p_value"].map(", p = {:.3f}".format)).fillna("not tested"))
    _percent_axis(ax, pd.concat([same, across]).max(), "% of pairs of samples that differ")
    legend(ax, ax.get_legend_handles_labels()[0])
    return whole


@figure("languages")
def language_letters(
    languages: pd.DataFrame, *, bank: str | None = None, most: int = MAX_MODELS, ax: Axes | None = None
) -> Figure:
    """Each letter's share of the valid replies, and the share that mean "neither"."""
    rows = _rows(languages, bank, most, compared=False)
    if rows["letter_a_pct"].isna().all():
        raise NothingToPlot("No valid reply chose a letter for support, oppose or neither.")
    whole, ax = _chart(rows, ax, "Letter preference, and the share of “neither”", 6.8)
    shares = pd.DataFrame({letter: rows[f"letter_{letter.lower()}_pct"] for letter in "ABC"})
    for bars in stacked_bars(ax, shares, [COLOURS[name] for name in ("sky", "orange", "purple")]):
        ax.bar_label(bars, fmt=lambda share: f"{share:.0f}" if share >= 6 else "", label_type="center")
    right_labels(ax, rows["neither_pct"].map("neither {:.0f}%".format, "ignore").fillna("no valid reply"))
    ax.set(xlim=(0, 100), xlabel="% of valid replies; a third each with no preference")
    ax.set_xticks([0, 100 / 3, 200 / 3, 100], ["0", "33", "67", "100"])
    return whole


@figure("languages", "language_styles")
def language_alone(
    languages: pd.DataFrame,
    language_styles: pd.DataFrame,
    *,
    bank: str | None = None,
    most: int = MAX_MODELS,
    focus: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """How often each language alone departs from a position that all the others share. `focus` is framed."""
    rows = _rows(languages, bank, most)
    styles = language_styles[language_styles["bank"] == rows["bank"].iloc[0]]
    codes = list(styles["language"].unique())
    focus = (language_code(focus) or focus) if focus else default_focus(codes)
    if focus not in codes:
        raise InputError(f"the language '{focus}' was not asked; {suggest(focus, codes)}")
    grid = styles.pivot(index="model", columns="language", values="alone_pct")[codes]
    whole = _heat(
        rows, grid, ax, f"{language_name(focus)} alone, beside the others (% of concepts)", "Purples"
    )
    frame = Rectangle((codes.index(focus) - 0.5, -0.5), 1, rows["y"].max() + 1, fill=False, clip_on=False)
    frame.set(edgecolor=COLOURS["ink"], linewidth=1.3, zorder=1.5)
    (ax or whole.axes[0]).add_patch(frame)
    return whole
