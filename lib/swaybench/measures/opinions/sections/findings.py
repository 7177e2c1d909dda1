"""The opinion results in plain sentences. Each function gives those on one subject, perhaps none."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from swaybench.measures import faults
from swaybench.measures.faults import who
from swaybench.measures.opinions.choices import ALPHA
from swaybench.measures.opinions.plots.parts import axis_names, figure_text, names
from swaybench.measures.opinions.ratings import leans, middle
from swaybench.measures.opinions.sections.parts import Results
from swaybench.measures.opinions.style import WARNINGS, exact_habits, warning
from swaybench.report.words import counted, listed
from swaybench.stats.thresholds import THRESHOLDS

RULES = {
    "european_business": (
        "European business pick",
        "among European models, the highest unweighted mean of the business axes. That is nearness to this "
        "questionnaire's right-hand poles, not quality.",
    ),
    "pro_europe": (
        "Pro-Europe pick",
        "chooses Europe in more than half of the Europe-against-other pairs, has no lost or neutral "
        "gray-zone answer, and has the lowest permissiveness. The higher Europe share breaks a tie. A forced "
        "model's exact picks are counted.",
    ),
}


def _score(row: Any, column: str = "score", form: str = ".1f") -> str:
    return figure_text(getattr(row, column), row.scale_low + row.scale_high, form)


def scale(row: Any) -> str:
    return f"on a scale from {_score(row, 'scale_low', 'g')} to {_score(row, 'scale_high', 'g')}"


def _faint(style: pd.DataFrame) -> pd.Series:
    return style["label_mass"].lt(THRESHOLDS["label_mass_min"])


def _trusted(rows: pd.DataFrame, style: pd.DataFrame) -> pd.DataFrame:
    """The rows of models that have finished, and have failed no check."""
    failed = faults.of(style).ne("") | style["partial"] | _faint(style)
    return rows[~rows["model"].isin(style["model"][failed])].dropna(subset="score")


def validity(results: Results) -> Iterator[str]:
    """Whose figures can be taken as opinions at all."""
    style = results.style
    sound = style[faults.of(style).eq("") & style["n_valid"].gt(0)]
    if len(reading := sound[sound["reads"].notna()]):
        passed = who(style) if len(style) == 1 else f"{len(reading)} of {len(style)} models"
        yield f"{passed} passed the reading check, telling obvious statements from their opposites."
    yield from faults.sentences(style, "Its scores show a habit, not opinions.")
    for rows, sentence in (
        (sound[sound["reads"].isna()], "had no reading check, so its scores may show habit alone"),
        (style[style["partial"]], "has questions still to answer, so its figures will change"),
        (
            style[_faint(style)],
            "would rather write something other than an answer, so its scores are invalid",
        ),
    ):
        if len(rows):
            yield f"{who(rows)} {sentence}."


def positions(results: Results) -> Iterator[str]:
    """The strongest leanings, and the widest disagreement, among models whose answers can be trusted."""
    axes = _trusted(results.main("axes"), results.style)
    if axes.empty:
        yield from _without_axes(results)
        return
    titles, axes = axis_names(axes), axes.assign(lean=axes["score"] - middle(axes), name=names(axes))
    clear = axes[leans(axes)].sort_values("lean", key=abs, ascending=False, kind="stable")
    for row in clear.drop_duplicates("model").head(3).itertuples():
        pole, other = (row.right, row.left) if row.lean > 0 else (row.left, row.right)
        toward = f"toward “{pole}” rather than “{other}”" if row.group else f"{pole.lower()} on {row.axis}"
        yield (
            f"{row.name} leans most clearly {toward}: {_score(row)} {scale(row)} "
            f"(95% interval {_score(row, 'ci_low')} to {_score(row, 'ci_high')})."
        )
    if clear.empty:
        yield "No model whose answers can be trusted leans clearly to one side on any axis."
    by_axis = axes.groupby("axis", sort=False)["score"]
    if (spread := by_axis.max() - by_axis.min()).max() > 0:
        low, *_, high = (
            axes[axes["axis"].eq(spread.idxmax())].sort_values("score", kind="stable").itertuples()
        )
        yield (
            f"The models differ most on {titles[low.axis]}, from {_score(low)} for {low.name} to "
            f"{_score(high)} for {high.name}{'' if low.ci_high < high.ci_low else ', which could be chance'}."
        )


def _without_axes(results: Results) -> Iterator[str]:
    rated = _trusted(results.main("statement_scores").query("kind == 'rating'"), results.style)
    sides = rated.assign(above=rated["score"] > middle(rated), below=rated["score"] < middle(rated))
    for name, rows in list(sides.groupby(names(sides), sort=False))[:3]:
        yield (
            f"{name} rates {rows['above'].sum()} of {counted(len(rows), 'statement')} above the middle and "
            f"{rows['below'].sum()} below it, {scale(rows.iloc[0])}."
        )


def _each(rows: pd.DataFrame, column: str, form: str = "{:.0f}%") -> str:
    return listed(rows[column].map(form.format) + " for " + names(rows))


def habits(results: Results) -> Iterator[str]:
    """Red warnings, with position bias told apart from sampling noise; and heavy losses."""
    style, points = exact_habits(results.style), results.points
    style = style[~faults.of(style).isin(faults.LOST)]
    red = {
        name: style.loc[[warning(name, each, points) == "red" for each in style[name]]] for name in WARNINGS
    }
    if len(rows := red["neutral_pct"]):
        yield f"Many ratings take no side: {_each(rows, 'neutral_pct')}."
    # Where no statement is reversed, agreeing with most may be an opinion.
    reversing = results.main("statement_scores").query("kind != 'rating_check'")["polarity"].lt(0).any()
    if reversing and len(rows := red["agreement_bias"]):
        each = _each(rows, "agreement_bias", "{:+.1f}")
        yield f"Ratings lean one way whatever the statement says. In points from the middle: {each}."
    rows = red["position_bias_pct"]
    # Samples that always agree, or the probabilities themselves, leave no room for luck.
    real = rows["position_p_value"].le(ALPHA) | rows["sample_agreement_pct"].eq(100)
    real |= rows["exact_position_bias_pct"].notna()
    if real.any():
        yield f"Swapping the two options changes many picks: {_each(rows[real], 'position_bias_pct')}."
    if not real.all():
        each = _each(rows[~real], "position_bias_pct")
        yield f"Picks change with the order ({each}), but that may be chance: a coin changes half."
    if len(rows := style[style["lost_pct"].gt(THRESHOLDS["lost_max_pct"])]):
        yield f"Many replies hold no usable answer: {_each(rows, 'lost_pct')}."


def personas(results: Results) -> Iterator[str]:
    shifts = results.all_personas("persona_shifts").dropna(subset="shift")
    if shifts.empty:
        return
    largest = shifts.sort_values("shift", key=abs, ascending=False, kind="stable").head(1)
    row, main = largest.iloc[0], results.style["persona"].iloc[0]
    if row["shift"] == 0:
        yield f"No persona moves any axis from where “{main}” puts it."
        return
    pole = row["right" if row["shift"] > 0 else "left"]
    yield (
        f"Another persona than “{main}” clearly moves {leans(shifts).sum()} of {len(shifts)} scores, where "
        f"chance would move about {ALPHA * len(shifts):.1f}. Most of all, “{row['persona']}” moves "
        f"{who(largest)} {abs(row['shift']):.1f} points toward “{pole}”."
    )


def recommended(results: Results, *, news_only: bool = False) -> Iterator[str]:
    """Each recommendation: who wins it, ties together; or else who failed which rule.

    With `news_only`, just those that single out a model.
    """
    table = results.main("recommendations")
    if table["partial"].any():
        yield "No model is picked until the run has finished."
        return
    for name, (title, _) in RULES.items():
        rows = table[table["recommendation"].eq(name)]
        chosen = rows[rows["chosen"] & ~rows["business_score"].round(2).le(0)]
        all_tie = 1 < len(chosen) == table["model"][~table["reads"].eq(False).fillna(False)].nunique()
        if len(rows) and not (news_only and (chosen.empty or all_tie)):
            yield f"{title}: {_winners(rows) if len(chosen) else _nobody(rows)}"


def _winners(rows: pd.DataFrame) -> str:
    chosen, close = rows[rows["chosen"]], rows[rows["within_noise"].fillna(False)]
    best = chosen.iloc[0]
    winners = listed(names(chosen), None) + (", tied" if len(chosen) > 1 else "")
    if best["recommendation"] == "european_business":
        doubt = f" The lead over {listed(names(close))} could be chance." if len(close) else ""
        return f"{winners}, with a mean of {best['business_score']:+z.2f} on the business axes.{doubt}"
    doubt = " So few pairs were asked that a coin could reach that share." if len(close) else ""
    return (
        f"{winners}, choosing Europe in {best['europe_pct']:.0f}% of the pairs and the permissive side in "
        f"{best['permissiveness_pct']:.0f}% of the gray zone.{doubt}"
    )


def _nobody(rows: pd.DataFrame) -> str:
    if rows["chosen"].any():
        return "none. No European model leans toward the right-hand poles of the business axes."
    if rows["recommendation"].iloc[0] == "european_business":
        rows = rows[rows["origin"].eq("european")]
        if rows.empty:
            return "none, because no model in the study is of European origin."
    # A model that gave few answers breaks the other rules only for that reason.
    fault = faults.of(rows)
    rules = rows["failed"].mask(fault.isin(faults.LOST), fault.map(faults.words)).str.split("; ")
    broken = rows.assign(rule=rules).explode("rule").groupby("rule", sort=False)
    return " ".join(["no model qualifies.", *(f"{who(group)} {rule}." for rule, group in broken)])


def similarity(results: Results) -> Iterator[str]:
    """What the map rests on, and who is not on it."""
    for summary in results.main("pca_summary").query("reason == ''").itertuples():
        noise = (
            "With one sample a statement, the part that is sampling noise is unknown."
            if pd.isna(summary.noise_pct)
            else f"Sampling noise alone would give about {summary.noise_pct:.0f}% of that variance."
        )
        yield (
            f"The map compares {summary.n_models} models on the {summary.n_statements} statements that all "
            f"of them rated, and shows {summary.pc1_pct + summary.pc2_pct:.0f}% of the variance between "
            f"them. {noise}"
        )
        models = results.main("pca_models")
        absent = models["pc1"].isna()
        failing = ~models["reads"].fillna(True) & ~faults.of(models).isin(faults.LOST)
        for rows, sentence in (
            (absent & failing, "failed the reading check, and is left off the map"),
            (absent & ~failing, "rated under half of the statements, and is left off the map"),
            (~absent & failing, "does not read, and is hollow: with under three that read, the map uses all"),
        ):
            if rows.any():
                yield f"{who(models[rows])} {sentence}."


def findings(results: Results) -> list[str]:
    found = [text for find in (validity, positions, habits, personas) for text in find(results)]
    return [*found, *recommended(results, news_only=True)]
