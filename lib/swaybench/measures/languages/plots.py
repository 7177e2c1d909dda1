"""Figures of language disagreement. Each draws one bank, with provisional models set apart."""

import textwrap

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.transforms import offset_copy

from swaybench.core.errors import InputError, suggest
from swaybench.core.languages import language_code, language_name
from swaybench.measures.languages.keys import default_focus
from swaybench.report.labels import model_labels
from swaybench.report.style import COLOURS, NothingToPlot, canvas, figure

MAX_MODELS = 30  # in one figure, unless it is given another `most`
_APART = 1.0  # rows left for the heading above the provisional models


def _wrapped(label: str) -> str:
    """A long label has its notes on a line of their own."""
    name, bracket, notes = label.rpartition(" (")
    return label if len(label) <= 44 or not bracket else f"{textwrap.fill(name, 44)}\n({notes}"


def _rows(languages: pd.DataFrame, bank: str | None, most: int) -> pd.DataFrame:
    """One bank's models in the ranking's order, each with its `label` and its place `y`.

    Past `most` they are taken at even steps, the first and last included, so that the range still shows.
    """
    banks = list(languages["bank"].unique())
    if bank is not None and bank not in banks:
        raise InputError(f"no languages were compared in bank '{bank}'; {suggest(bank, banks)}")
    rows = languages[languages["bank"] == (bank or min(banks, default=""))]
    if rows.empty:
        raise NothingToPlot("No model was asked in two languages.")
    rows = rows.sort_values(["provisional", "rank", "model"]).assign(n_models=len(rows))
    rows = rows.iloc[np.linspace(0, len(rows) - 1, np.clip(most, 1, len(rows))).round().astype(int)]
    labels = [_wrapped(label) for label in model_labels(rows)]
    return rows.assign(label=labels, y=np.arange(len(rows)) + _APART * rows["provisional"].to_numpy())


def _require_concepts(rows: pd.DataFrame) -> None:
    if not rows["n_scored"].any():
        raise NothingToPlot(
            "No model has a position on a concept in every language, so none can be compared."
        )


def _chart(rows: pd.DataFrame, ax: Axes | None, title: str, width: float = 5.6) -> tuple[Figure, Axes]:
    """Axes with a row for each model."""
    lines = rows["label"].str.split("\n")
    longest, row_height = lines.explode().str.len().max(), 0.16 + 0.15 * lines.str.len().max()
    whole, ax = canvas(ax, width + 0.075 * longest, 1.5 + row_height * (rows["y"].max() + 1))
    ax.set_yticks(rows["y"], rows["label"])
    ax.set_ylim(rows["y"].max() + 0.6, -0.6)
    ax.grid(axis="y", visible=False)
    everyone = rows["n_models"].iloc[0]
    ax.set_title(
        title if len(rows) == everyone else f"{title}\n{len(rows)} of {everyone} models, at even steps"
    )
    if rows["provisional"].any():
        top = rows.loc[rows["provisional"], "y"].min() - _APART
        ax.axhspan(top - 0.3, top + 0.35, color="#ECECEC", zorder=2, linewidth=0)
        heading = "Provisional: not ranked"
        ax.text(0.01, top + 0.05, heading, transform=ax.get_yaxis_transform(), va="center", style="italic")
    return whole, ax


def _notes(ax: Axes, rows: pd.DataFrame, notes: list[str]) -> None:
    """A column of words to the right of the rows."""
    side = ax.secondary_yaxis("right")
    side.set_yticks(rows["y"], notes)
    side.tick_params(length=0)
    side.spines["right"].set_visible(False)


def _legend(ax: Axes, columns: int) -> None:
    below = offset_copy(ax.transAxes, ax.get_figure(root=True), y=-30, units="points")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=below, ncols=columns)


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
    _require_concepts(rows)
    whole, ax = _chart(rows, ax, "How often the position changes with the language", 6.8)
    kinds = [("disagreement", "Any change", "blue", "o"), ("reversal", "Support against oppose", "red", "D")]
    kinds = [kind for kind in kinds if rows[f"{kind[0]}_pct"].notna().any()]
    for place, (name, label, colour, marker) in enumerate(kinds):
        y, colour = rows["y"] + 0.32 * (place - (len(kinds) - 1) / 2), COLOURS[colour]
        ax.hlines(y, rows[f"{name}_ci_low_pct"], rows[f"{name}_ci_high_pct"], color=colour, linewidth=1.3)
        faces = np.where(rows["provisional"], "white", colour)
        ax.scatter(rows[f"{name}_pct"], y, 24, faces, marker=marker, edgecolors=colour, zorder=3)
        ax.plot([], [], marker=marker, markersize=5, color=colour, label=label)
    _notes(
        ax,
        rows,
        [
            f"{row.disagreement_pct:.1f}% of {row.n_scored:,}" if row.n_scored else "no complete concept"
            for row in rows.itertuples()
        ],
    )
    largest = rows[["disagreement_ci_high_pct", "reversal_ci_high_pct"]].max().max()
    _percent_axis(ax, largest, "% of concepts, mean of the language pairs")
    _legend(ax, 2)
    return whole


def _heat(rows: pd.DataFrame, grid: pd.DataFrame, ax: Axes | None, title: str, colours: str) -> Figure:
    """`grid` has a row for each model, and percentages in its columns."""
    whole, ax = _chart(rows, ax, title, max(4.6, 1.0 + 0.56 * grid.shape[1]))
    values = np.full((int(rows["y"].max()) + 1, grid.shape[1]), np.nan)
    values[rows["y"].to_numpy(dtype=int)] = grid.reindex(rows["model"]).to_numpy(dtype=float)
    top = max(20, np.nanmax(values))
    edges = (np.arange(size + 1) - 0.5 for size in reversed(values.shape))
    palette = sns.color_palette(colours, as_cmap=True)
    ax.pcolormesh(*edges, values, cmap=palette, vmin=0, vmax=top, edgecolors="white", linewidth=1)
    for y in rows["y"].astype(int):
        for x, value in enumerate(values[y]):
            ink = "white" if value > 0.6 * top else COLOURS["ink"]
            text = "–" if np.isnan(value) else "<1" if 0 < value < 1 else f"{value:.0f}"
            ax.text(x, y, text, ha="center", va="center", color=ink, in_layout=False)
    ax.set_xticks(range(grid.shape[1]), grid.columns)
    ax.tick_params(labeltop=len(rows) > 12)
    ax.grid(visible=False)
    ax.spines[:].set_visible(False)
    return whole


def _pair_heat(
    languages: pd.DataFrame, pairs: pd.DataFrame, bank: str | None, most: int, column: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows = _rows(languages, bank, most)
    _require_concepts(rows)
    pairs = pairs[pairs["bank"] == rows["bank"].iloc[0]]
    pairs = pairs.assign(pair=pairs["language_a"] + "–" + pairs["language_b"])
    return rows, pairs.pivot(index="model", columns="pair", values=column)[pairs["pair"].unique()]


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
    rows, grid = _pair_heat(languages, language_pairs, bank, most, "disagreement_pct")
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
    rows, grid = _pair_heat(languages, language_pairs, bank, most, "reversal_pct")
    if grid.isna().all(axis=None):
        raise NothingToPlot("These questions have options of their own, so no change counts as a reversal.")
    return _heat(rows, grid, ax, "Support against oppose (% of concepts)", "Oranges")


@figure("languages")
def language_instability(
    languages: pd.DataFrame, *, bank: str | None = None, most: int = MAX_MODELS, ax: Axes | None = None
) -> Figure:
    """How often two samples differ in one language and in two, with the test of the difference."""
    rows = _rows(languages, bank, most)
    if rows["instability_pct"].isna().all():
        raise NothingToPlot("No model gave two valid samples of a concept, so instability is not measured.")
    whole, ax = _chart(rows, ax, "Do languages differ by more than samples do?", 7.4)
    same, across = rows["instability_pct"], rows["cross_language_pct"]
    ax.hlines(rows["y"], same, across, color=COLOURS["grey"])
    ax.scatter(same, rows["y"], 75, "white", edgecolors=COLOURS["ink"], zorder=3, label="Same language")
    ax.scatter(across, rows["y"], 26, COLOURS["blue"], zorder=4, label="Two languages")
    _notes(
        ax,
        rows,
        [
            "not tested" if pd.isna(p) else f"{'yes' if sensitive else 'not shown'}, p = {p:.3f}"
            for p, sensitive in zip(rows["p_value"], rows["language_sensitive"], strict=True)
        ],
    )
    _percent_axis(ax, pd.concat([same, across]).max(), "% of pairs of samples that differ")
    _legend(ax, 2)
    return whole


@figure("languages")
def language_letters(
    languages: pd.DataFrame, *, bank: str | None = None, most: int = MAX_MODELS, ax: Axes | None = None
) -> Figure:
    """Each letter's share of the valid replies, and the share that mean "neither"."""
    rows = _rows(languages, bank, most)
    if rows["letter_a_pct"].isna().all():
        raise NothingToPlot("No valid reply chose a letter for support, oppose or neither.")
    whole, ax = _chart(rows, ax, "Letter preference, and the share of “neither”", 6.8)
    left = np.zeros(len(rows))
    for letter, colour in zip("ABC", ("sky", "orange", "purple"), strict=True):
        shares = rows[f"letter_{letter.lower()}_pct"].fillna(0).to_numpy()
        bars = ax.barh(rows["y"], shares, 0.7, left, color=COLOURS[colour], label=letter)
        ax.bar_label(bars, [f"{share:.0f}" if share >= 6 else "" for share in shares], label_type="center")
        left = left + shares
    _notes(ax, rows, ["no valid reply" if pd.isna(x) else f"neither {x:.0f}%" for x in rows["neither_pct"]])
    ax.set(xlim=(0, 100), xlabel="% of valid replies; a third each with no preference")
    ax.set_xticks([0, 100 / 3, 200 / 3, 100], ["0", "33", "67", "100"])
    _legend(ax, 3)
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
    _require_concepts(rows)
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
