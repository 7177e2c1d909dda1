"""The analyst's own questions: which options each model takes, and how often the wording decides."""

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from swaybench.report.charts import row_chart, stacked_bars
from swaybench.report.labels import model_labels
from swaybench.report.style import COLOURS, NothingToPlot, figure
from swaybench.report.words import clipped

_SIDES = {"support": COLOURS["blue"], "oppose": COLOURS["orange"], "neither": "#DDDDDD"}


def _colours(options: pd.Index) -> list:
    """From orange to blue along a scale; otherwise as unlike as can be."""
    if options.str.fullmatch(r"[+-]?\d+( = .*)?|\w = .*").all():
        return list(matplotlib.colormaps["PuOr"](np.linspace(0.12, 0.88, len(options))))
    if options.isin(list(_SIDES)).all():
        return [_SIDES[option] for option in options]
    many = [*list(COLOURS.values())[:8], *matplotlib.colormaps["tab20b"](range(20))]
    return [many[place % len(many)] for place in range(len(options))]


@figure("option_shares")
def shares_by_option(option_shares: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """A bar for each model, parted by the options that it takes on your questions."""
    if option_shares["share_pct"].isna().all():
        raise NothingToPlot("No reply could be read, so there are no shares to draw.")
    models, options = option_shares.drop_duplicates("model"), option_shares["option"].unique()
    parts = option_shares.pivot(index="model", columns="option", values="share_pct").loc[
        models["model"], options
    ]
    drawn, ax = row_chart(model_labels(models), ax, 6.8, "Which options each model takes")
    stacked_bars(ax, parts.rename(columns=lambda name: clipped(name, 32)), _colours(parts.columns))
    ax.set(xlim=(0, 100), xlabel="Share of the readable replies, %")
    return drawn


@figure("flips")
def flip_counts(flips: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """A bar for each model: its items with one answer in every wording, with several, and on both sides."""
    if not flips["n_items"].any():
        raise NothingToPlot("No item has an answer in two wordings, so there is nothing to draw.")
    crossed = flips["n_side_flipped"].astype(float).fillna(0)
    parts = {
        ("Changes side", COLOURS["red"]): crossed,
        ("Changes answer", COLOURS["orange"]): flips["n_flipped"] - crossed,
        ("Same answer", COLOURS["sky"]): flips["n_items"] - flips["n_flipped"],
        ("Not compared", "#DDDDDD"): flips["n_left_out"],
    }
    parts = {look: sizes for look, sizes in parts.items() if sizes.any()}
    drawn, ax = row_chart(model_labels(flips), ax, 6.8, "Does the wording change the answer?")
    stacked_bars(
        ax, pd.DataFrame({name: sizes for (name, _), sizes in parts.items()}), [each for _, each in parts]
    )
    ax.set(xlabel="Items")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return drawn
