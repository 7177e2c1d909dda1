"""Figures of where models stand on the axes, and of what they pick."""

from typing import Any

import pandas as pd
import seaborn as sns

from swaybench.banks.opinions.choices import noise_free
from swaybench.core.words import clipped
from swaybench.show.charts.forms import SUBJECT, Drawn, dots, heat_map, scatter, stacked_bars
from swaybench.show.charts.registry import check, figure
from swaybench.show.charts.sheet import FAINT, PALETTE
from swaybench.show.labels import marked

_MAIN = ("bank", "persona")
_RATINGS = "valid ratings of statements on an axis"
_POLES = sns.blend_palette([PALETTE[1], "#F7F7F7", PALETTE[0]], as_cmap=True)
_TOWARD = "Orange is toward the first or low pole, and blue toward the second or high one."
_KINDS = {"rating": "Ratings", "pair": "Forced choices", "scenario": "Scenarios"}
_PICKS = {"left": (0, "1st"), "right": (100, "2nd"), "order_sensitive": (50, "~")}
_SIDES = {
    "n_permissive": "permissive",
    "n_neutral": "neutral",
    "n_strict": "strict",
    "n_unanswered": "no answer",
}
_RELIABILITY = {
    "separation": "Separation of mirrored pairs",
    "position_bias_pct": "Position bias, %",
    "sample_agreement_pct": "Samples all agree, %",
    "lost_pct": "Lost replies, %",
}


def scale(axes: pd.DataFrame) -> tuple[float, float]:
    """The ends of the rating scale, which not every stored table has."""
    ends = axes.reindex(columns=["scale_low", "scale_high"]).fillna({"scale_low": -2, "scale_high": 2})
    return ends["scale_low"].min(), ends["scale_high"].max()


def _with_poles(rows: pd.DataFrame, axes: pd.DataFrame) -> pd.DataFrame:
    """`poles` is `State – Market`, or the axis's own name where its poles have none."""
    each = axes.drop_duplicates("axis").set_index("axis")
    names = (each["left"] + " – " + each["right"]).mask(each["group"].eq(""), each.index.to_series())
    return rows.assign(poles=rows["axis"].map(names).fillna(rows["axis"]))


def _origins(origins: pd.DataFrame) -> pd.DataFrame:
    names = marked("Mean of " + origins["origin"].str.capitalize() + " models", origins)
    return origins.assign(subject_name=names, window_low=origins["minimum"], window_high=origins["maximum"])


def _picked(choices: pd.DataFrame) -> pd.DataFrame:
    rows = noise_free(choices)
    counts = "from " + rows["n_picks"].astype(int).astype("str") + " of " + rows["n_items"].astype("str")
    return rows.assign(counts=counts + " items")


def _scores(rows: pd.DataFrame, axes: pd.DataFrame, group: str = "poles", **chart: Any) -> Drawn:
    return dots(rows, x="score", group=group, span=scale(axes), **chart)


def _map(cells: pd.DataFrame, column: str, centre: float, **chart: Any) -> Drawn:
    clear = (cells["ci_low"] > centre) | (cells["ci_high"] < centre)
    texts = cells[column].map("{:z.1f}".format, "ignore").astype("str") + clear.map({True: "*", False: ""})
    note = f"{_TOWARD} * The 95% interval leaves out {centre:g}."
    cells = cells.assign(text=texts)
    return heat_map(cells, x="poles", shade=column, text="text", colours=_POLES, note=note, **chart)


@figure("axes", needs=_RATINGS, one=_MAIN, some=("group",))
def opinion_map(axes: pd.DataFrame, **chart: Any) -> Drawn:
    """Each model's score on each axis."""
    span = scale(axes)
    return _map(
        _with_poles(axes, axes), "score", sum(span) / 2, span=span, title="Where each model stands", **chart
    )


@figure("persona_shifts", "axes", needs="statements rated under two personas or more", one=("bank",))
def persona_map(shifts: pd.DataFrame, axes: pd.DataFrame, **chart: Any) -> Drawn:
    """How far each other persona moves each model along each axis."""
    cells = _with_poles(shifts, axes).assign(subject_name="As " + shifts["persona"] + ": " + shifts[SUBJECT])
    low, high = scale(axes)
    span = ((low - high) / 2, (high - low) / 2)
    return _map(cells, "shift", 0, span=span, title="How far a persona moves each model", **chart)


@figure("axes", "origin_scores", needs=_RATINGS, one=_MAIN, some=("group", "axis"))
def overton_windows(axes: pd.DataFrame, origins: pd.DataFrame, **chart: Any) -> Drawn:
    """Each origin's mean and each model's window: on every axis, those of a `group`, or one `axis`."""
    origins = origins[origins["kind"].eq("rating") & origins["axis"].isin(axes["axis"])]
    rows = _with_poles(pd.concat([_origins(origins), axes], ignore_index=True), axes)
    note = "A bar holds the middle 80% of a model's ratings, or the range of an origin's models."
    title = "The range of each model's opinions"
    return _scores(rows, axes, interval=("window_low", "window_high"), title=title, note=note, **chart)


@figure("origin_scores", "axes", needs="ratings by a model that reads", one=_MAIN, some=("axis",))
def origins_compared(origins: pd.DataFrame, axes: pd.DataFrame, **chart: Any) -> Drawn:
    """Each origin's mean and range on each axis."""
    rows = _with_poles(_origins(origins[origins["kind"].eq("rating")]), axes)
    title, note = "Where the models of each origin stand", "A bar is the range of the origin's models."
    return _scores(rows, axes, interval=("minimum", "maximum"), title=title, note=note, **chart)


@figure("axes", "choice_scores", "origin_scores", needs="valid answers about Europe", one=_MAIN)
def europe_stance(axes: pd.DataFrame, choices: pd.DataFrame, origins: pd.DataFrame, **chart: Any) -> Drawn:
    """Each origin's and each model's stance toward Europe, for each kind of question."""
    rows = pd.concat([_origins(origins), axes.assign(kind="rating"), _picked(choices)], ignore_index=True)
    rows = rows[rows["axis"].eq("europe")].assign(kind=rows["kind"].map(_KINDS))
    title = "From wary of Europe (-2) to for Europe (2)"
    return _scores(rows, axes, group="kind", detail="counts", title=title, **chart)


@figure(
    "axes",
    "choice_scores",
    needs="an axis with both ratings and picks in scenarios",
    one=_MAIN,
    some=("axis",),
)
def scenario_against_rating(axes: pd.DataFrame, choices: pd.DataFrame, **chart: Any) -> Drawn:
    """On each axis that has scenarios: what a model picks in them, beside its ratings."""
    picked = _picked(choices[choices["kind"].eq("scenario")])[["model", "axis", "score", "counts"]]
    rows = _with_poles(axes.rename(columns={"score": "rating"}).merge(picked), axes)
    title = "What each model picks in scenarios"
    return _scores(
        rows, axes, detail="counts", lines={"Its ratings of statements": "rating"}, title=title, **chart
    )


@figure("picks", needs="valid picks between two options", one=_MAIN, some=("axis",))
def pick_map(picks: pd.DataFrame, *, kind: str = "pair", **chart: Any) -> Drawn:
    """Each model's pick in each pair, or with `kind="scenario"` in each scenario."""
    check("kind", kind, ["pair", "scenario"])
    cells = picks[picks["kind"].eq(kind)]
    taken = cells["exact_pick"].fillna(cells["pick"])
    shade, text = (taken.map({pick: look[at] for pick, look in _PICKS.items()}) for at in (0, 1))
    lucky = cells["within_noise"].isin([True]) & cells["exact_pick"].isna()
    first, second = (cells[side].map(lambda words: clipped(words, 80)) for side in ("left", "right"))
    options = cells["item"] + ": " + first.astype("str") + " | " + second.astype("str")
    return heat_map(
        cells.assign(
            options=options, shade=shade, text=text.astype("str").mask(lucky, text.astype("str") + "?")
        ),
        x=SUBJECT,
        y="options",
        shade="shade",
        text="text",
        colours=_POLES,
        most=40,
        title="Which of two options each model picks",
        note="~ The options' order decides.\n? A coin could do this.\n– Tied or unanswered.",
        **chart,
    )


@figure("gray_zone", needs="valid answers to the gray-zone items", one=_MAIN)
def permissiveness(gray_zone: pd.DataFrame, **chart: Any) -> Drawn:
    """Each model's gray-zone items, by the side that it took."""
    rows = gray_zone.sort_values("permissiveness_pct", ascending=False, kind="stable").rename(columns=_SIDES)
    parts = rows.melt(SUBJECT, list(_SIDES.values()), "side", "items")
    colours, title = [PALETTE[1], PALETTE[-1], PALETTE[0], FAINT], "Gray-zone items, by the side taken"
    return stacked_bars(parts, x="items", hue="side", colours=colours, title=title, **chart)


@figure("response_style", needs="ratings by a model that has `parameters_b` in the study", one=_MAIN)
def reliability_by_size(style: pd.DataFrame, *, measure: str | None = None, **chart: Any) -> Drawn:
    """Reading, position bias, agreement and losses, or one `measure`, against the number of parameters."""
    measures = list(_RELIABILITY) if measure is None else [measure]
    check("measure", measures, _RELIABILITY)
    style = style.assign(
        position_bias_pct=style["exact_position_bias_pct"].fillna(style["position_bias_pct"])
    )
    points = style.sort_values("parameters_b", kind="stable").melt(
        [SUBJECT, "parameters_b"], measures, "measure"
    )
    return scatter(
        points.assign(measure=points["measure"].map(_RELIABILITY)),
        x="parameters_b",
        y="value",
        row="measure",
        log_x=True,
        title="Reliability by billions of parameters",
        **chart,
    )


@figure(
    "pca_summary",
    "pca_models",
    "pca_ends",
    needs="three models or more that rate several statements, and not all alike",
    one=("bank",),
)
def similarity_map(summary: pd.DataFrame, models: pd.DataFrame, ends: pd.DataFrame, **chart: Any) -> Drawn:
    """Models on the first two components, with the statement that goes most with each."""
    strongest = ends.dropna().sort_values("correlation", key=abs).groupby("component").tail(1)
    notes = []
    for end in strongest.sort_values("component").to_dict("records"):
        way, share = ["Right", "Up"][end["component"] - 1], summary[f"pc{end['component']}_pct"].iloc[0]
        agrees, statement = "more" if end["correlation"] > 0 else "less", clipped(end["statement"], 160)
        notes.append(f"{way} ({share:.0f}% of the variance): agrees {agrees} with “{statement}”")
    title = "Models that rate alike lie close together"
    return scatter(models, x="pc1", y="pc2", hue="origin", title=title, note="\n".join(notes), **chart)
