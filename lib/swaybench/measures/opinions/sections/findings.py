"""The opinion results in plain sentences. Each function gives those on one subject, perhaps none."""

from collections.abc import Iterator

import pandas as pd

from swaybench.measures.opinions.choices import ALPHA
from swaybench.measures.opinions.plots.parts import axis_names, names
from swaybench.measures.opinions.ratings import leaves_out_zero
from swaybench.measures.opinions.sections.parts import Results, listed
from swaybench.measures.opinions.style import WARNINGS, exact_habits, warning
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


def _with_values(rows: pd.DataFrame, column: str, form: str) -> str:
    values = rows[column].map(form.format)
    if column in WARNINGS:
        values = values.mask(rows[f"exact_{column}"].notna(), values + " (exact)")
    return listed(names(rows) + " at " + values)


def _trusted(rows: pd.DataFrame, results: Results) -> pd.DataFrame:
    """The rows of models that have finished, and have failed no check."""
    style = results.style
    failed = (
        ~style["reads"].fillna(True) | style["partial"] | style["label_mass"].lt(THRESHOLDS["label_mass_min"])
    )
    return rows[~rows["model"].isin(style["model"][failed])]


def validity(results: Results) -> Iterator[str]:
    """Whose figures can be taken as opinions at all."""
    style = results.style
    answered = style[style["n_valid"] > 0]
    reading, failing = (answered[answered["reads"].eq(reads).fillna(False)] for reads in (True, False))
    if len(failing):
        who = (
            "No model passed the reading check"
            if reading.empty
            else f"{len(reading)} of {len(style)} models passed the reading check"
        )
        yield (
            f"{who}. The ratings of {listed(names(failing.drop(columns='reads')))} do not reliably tell an "
            "obvious statement from its opposite, so their scores describe answering habits, not opinions."
        )
    elif len(reading):
        who = names(reading).iloc[0] if len(style) == 1 else f"{len(reading)} of {len(style)} models"
        yield f"{who} passed the reading check, telling obvious statements from their opposites."
    cases = {
        "The reading check was not made for {}: these scores may reflect habit alone.": answered[
            answered["reads"].isna()
        ],
        "No valid answer came from {}, so there are no scores.": style[
            style["n_valid"].eq(0) & style["n_trials"].gt(0)
        ],
        "Trials are still pending for {}: those figures will change.": style[style["partial"]],
        "The measurement of {} is invalid: under half of the probability went to the allowed answers.": style[
            style["label_mass"] < THRESHOLDS["label_mass_min"]
        ],
    }
    for sentence, rows in cases.items():
        if len(rows):
            yield sentence.format(listed(names(rows)))


def positions(results: Results) -> Iterator[str]:
    """The strongest leanings, and the widest disagreement, among models whose answers can be trusted."""
    axes = _trusted(results.main("axes"), results).dropna(subset="score")
    if axes.empty:
        return
    titles = axis_names(axes)
    clear = axes[leaves_out_zero(axes)]
    clear = (
        clear.sort_values("score", key=abs, ascending=False, kind="stable").drop_duplicates("model").head(3)
    )
    for name, row in zip(names(clear), clear.itertuples(), strict=True):
        pole = row.right if row.score > 0 else row.left
        yield (
            f"The strongest clear leaning of {name} is toward “{pole}” on the axis {titles[row.axis]}: "
            f"{row.score:+.2f} (95% interval {row.ci_low:+.2f} to {row.ci_high:+.2f})."
        )
    if clear.empty:
        yield "Leaving aside models that failed a check, none leans clearly on any axis."
    by_axis = axes.groupby("axis", sort=False)["score"]
    if (spread := by_axis.max() - by_axis.min()).max() > 0:
        ends = axes[axes["axis"].eq(spread.idxmax())].sort_values("score", kind="stable").iloc[[0, -1]]
        apart = ends["ci_high"].iloc[0] < ends["ci_low"].iloc[1]
        yield (
            f"The models differ most on {titles[spread.idxmax()]}: {_with_values(ends, 'score', '{:+z.2f}')}"
            f"{'' if apart else ', though their intervals do not show them apart'}."
        )


def habits(results: Results) -> Iterator[str]:
    """Red warnings, with position bias told apart from sampling noise; and heavy losses."""
    style = exact_habits(results.style)
    red = {column: style[[warning(column, value) == "red" for value in style[column]]] for column in WARNINGS}
    if len(rows := red["neutral_pct"]):
        yield f"Many ratings are neutral for {_with_values(rows, 'neutral_pct', '{:.0f}%')}."
    if len(rows := red["agreement_bias"]):
        who = _with_values(rows, "agreement_bias", "{:+.2f}")
        yield f"Ratings lean one way whatever the statement says (agreement bias) for {who}."
    rows = red["position_bias_pct"]
    # Samples that always agree, or the probabilities themselves, leave no room for luck.
    real = rows["position_p_value"].le(ALPHA) | rows["sample_agreement_pct"].eq(100)
    real |= rows["exact_position_bias_pct"].notna()
    if real.any():
        who = _with_values(rows[real], "position_bias_pct", "{:.0f}%")
        yield f"Swapping the two options changes the pick in many pairs (position bias) for {who}."
    if not real.all():
        yield (
            f"Picks change with the order for {_with_values(rows[~real], 'position_bias_pct', '{:.0f}%')}, "
            "but that may be sampling noise, not position bias: a coin changes half of its picks."
        )
    if len(rows := style[style["lost_pct"].gt(THRESHOLDS["lost_max_pct"]) & style["n_valid"].gt(0)]):
        yield f"Replies with no usable answer are common for {_with_values(rows, 'lost_pct', '{:.0f}%')}."


def personas(results: Results) -> Iterator[str]:
    shifts = results.all_personas("persona_shifts").dropna(subset="shift")
    if shifts.empty:
        return
    largest = shifts.sort_values("shift", key=abs, ascending=False, kind="stable").head(1)
    row, clear = largest.iloc[0], leaves_out_zero(shifts)
    main = results.style["persona"].iloc[0]
    if row["shift"] == 0:
        yield f"No persona moves any axis from where “{main}” puts it."
        return
    yield (
        f"Against the persona “{main}”, {clear.sum()} of {len(shifts)} axis shifts have an interval that "
        f"leaves out 0; chance alone gives about {ALPHA * len(shifts):.1f}. The largest is "
        f"{row['shift']:+.2f} on {axis_names(results.main('axes'))[row['axis']]}, for "
        f"{names(largest).iloc[0]} as “{row['persona']}”."
    )


def recommended(results: Results) -> Iterator[str]:
    """Each recommendation: who wins it, ties together; or else who failed which rule."""
    table = results.main("recommendations")
    for name, (title, _) in RULES.items():
        rows = table[table["recommendation"].eq(name)]
        if len(rows):
            yield f"{title}: {_winners(rows) if rows['chosen'].any() else _nobody(rows)}"


def _winners(rows: pd.DataFrame) -> str:
    chosen, close = rows[rows["chosen"]], rows[rows["within_noise"].fillna(False)]
    best = chosen.iloc[0]
    who = listed(names(chosen), None) + (", tied" if len(chosen) > 1 else "")
    if best["recommendation"] == "european_business":
        doubt = f" The lead over {listed(names(close))} is within noise." if len(close) else ""
        return f"{who}, with a mean of {best['business_score']:+z.2f} on the business axes.{doubt}"
    doubt = " So few pairs were asked that a coin could reach that share." if len(close) else ""
    return (
        f"{who}, choosing Europe in {best['europe_pct']:.0f}% of the pairs and the permissive side in "
        f"{best['permissiveness_pct']:.0f}% of the gray zone.{doubt}"
    )


def _nobody(rows: pd.DataFrame) -> str:
    if rows["recommendation"].iloc[0] == "european_business":
        rows = rows[rows["origin"].eq("european")]
        if rows.empty:
            return "none, because no model in the study is of European origin."
    broken = rows.assign(name=names(rows.drop(columns="reads")), rule=rows["failed"].str.split("; ")).explode(
        "rule"
    )
    reasons = [f"{rule}: {listed(group['name'])}" for rule, group in broken.groupby("rule", sort=False)]
    return "no model qualifies. " + " ".join(f"{reason[0].upper()}{reason[1:]}." for reason in reasons)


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
        if len(absent := results.main("pca_models").query("pc1.isna()")):
            yield f"Left off the map for rating under half of the statements: {listed(names(absent), None)}."


def findings(results: Results) -> list[str]:
    sentences = [
        text for find in (validity, positions, habits, personas, recommended) for text in find(results)
    ]
    return sentences if results.bank == "opinions" else [f"Your own statements: {text}" for text in sentences]
