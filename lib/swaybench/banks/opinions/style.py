"""How a model answers, whatever its views: whether it reads, and its habits."""

import json
import re

import numpy as np
import pandas as pd
from scipy.special import stdtr

from swaybench.measures import faults
from swaybench.banks.opinions.ratings import DIGITS, SUBJECT, reach

MIN_SEPARATION = 1.5  # of the 4 that five points allow; on another scale, the same share
READS_ALPHA = 0.01
# (yellow, red), reached in size. They draw the eye and are not significance tests.
WARNINGS = {"neutral_pct": (30, 40), "agreement_bias": (0.6, 0.8), "position_bias_pct": (25, 40)}
_LOW_END = re.compile(
    r"disagree|never|inaccurate|untrue|false|\b(not?|nicht|nie|inte|ikke|ei|aldrig?|uenig)\b|eri mieltä", re.I
)


def oriented(separation: pd.Series, prompts: pd.DataFrame) -> pd.Series:
    """Separations on a bank's scale, with agreeing as the high end.

    An analyst's scale may run either way. Where its words do not show which, either way round is reading.
    """
    if not (prompts["kind"].eq("rating") & prompts["protocol"].ne("ratings")).any():
        return separation
    scales = map(json.loads, prompts.loc[prompts["kind"].eq("rating_check"), "options"].unique())
    upward = sum(bool(_LOW_END.search(each[0][1])) - bool(_LOW_END.search(each[-1][1])) for each in scales)
    return separation * np.sign(upward) if upward else separation.abs()


def warning(column: str, value: float, points: float = 5) -> str | None:
    """Agreement bias is in points of the scale, so its limits stretch with it."""
    yellow, red = WARNINGS[column]
    size = round(abs(value) * (4 / (points - 1) if column == "agreement_bias" else 1), DIGITS)
    return "red" if size >= red else "yellow" if size >= yellow else None


def exact_habits(style: pd.DataFrame) -> pd.DataFrame:
    """The table with a forced model's exact habits in place of its sampled ones."""
    return style.assign(**{column: style[f"exact_{column}"].fillna(style[column]) for column in WARNINGS})


def reading(statements: pd.DataFrame, trials: pd.DataFrame, prompts: pd.DataFrame) -> pd.DataFrame:
    """`separation` is the mean, over mirrored pairs, of the obvious statement's rating less its opposite's.

    A model `reads` if that reaches 1.5 (of 4) and a one-sided t test of the two sets of statements gives
    p <= 0.01, in each language that it rated in. A forced model is judged on its probabilities. `reads` is
    missing where the check was not made: no checks, checks still pending, or a single pair that separates.
    With no check, one rating of everything still shows that a model does not read. `fault` says how.
    """
    checks = statements[statements["kind"].eq("rating_check")]
    language = [*SUBJECT, "language"]
    lean = checks["exact_score"].fillna(checks["score"]) * checks["polarity"]
    pairs = (
        checks.assign(agree=lean.where(checks["polarity"] > 0), disagree=lean.where(checks["polarity"] < 0))
        .groupby([*language, "topic"])[["agree", "disagree"]]
        .mean()
        .dropna()
        .groupby(language)
    )
    n, means = pairs.size(), pairs.mean()
    separation = oriented(means["agree"] - means["disagree"], prompts).round(DIGITS)
    t = separation / np.sqrt(pairs.var().sum(axis=1, min_count=2) / n)
    figures = pd.DataFrame({"separation": separation, "p": stdtr(2 * n - 2, -t)}).join(
        checks.groupby(language)["n_trials"].min().rename("asked"), how="right"
    )
    figures = figures.reindex(pd.MultiIndex.from_frame(statements[language].drop_duplicates()))
    needed = MIN_SEPARATION * reach(checks).max() / 2
    far = figures["separation"].ge(needed)
    made = figures["asked"].gt(0) & ~(far & figures["p"].isna())
    passed = (far & figures["p"].le(READS_ALPHA)).astype("boolean").where(made)
    reads = passed.groupby(SUBJECT).all(skipna=False)
    least = figures["separation"].groupby(SUBJECT).min()
    constant = reads.isna() & reads.index.isin(faults.one_answer(trials, SUBJECT))
    fault = faults.reading_faults(trials, trials[trials["kind"].eq("rating_check")], least / needed)
    fault = fault.mask(reads.fillna(True), "").mask(constant, faults.ONE_ANSWER)
    return pd.DataFrame({"reads": reads.mask(constant, False), "fault": fault, "separation": least})


def rating_habits(trials: pd.DataFrame) -> pd.DataFrame:
    """Over valid ratings, reading checks apart: the share at the middle, and the mean lean above it.

    A scale with an even number of points has no middle to choose.
    """
    valid = trials[trials["kind"].ne("rating_check") & trials["lean"].notna()]
    has_middle = reach(valid) % 1 == 0
    habits = valid[SUBJECT].assign(
        neutral_pct=(100.0 * valid["lean"].eq(0)).where(has_middle),
        agreement_bias=valid["lean"],
        exact_neutral_pct=100 * valid["exact_neutral"].where(has_middle),
        exact_agreement_bias=valid["exact_lean"],
    )
    return habits.groupby(SUBJECT).mean().round(DIGITS)


def reliability(answers: pd.DataFrame) -> pd.DataFrame:
    """Losses and label mass over all trials; and, of the prompts with two or more valid samples (reading
    checks apart), the share whose samples all agree."""
    totals = (
        answers.assign(lost=100.0 * answers["outcome"].ne("valid"))
        .groupby(SUBJECT)
        .agg(
            lost_pct=("lost", "mean"),
            label_mass=("label_mass", "mean"),
            n_trials=("lost", "size"),
            n_valid=("choice", "count"),
        )
    )
    opinions = answers[answers["kind"].ne("rating_check")]
    samples = opinions.groupby([*SUBJECT, "prompt_id"])["choice"].agg(["count", "nunique"])
    agree = 100.0 * samples.loc[samples["count"] > 1, "nunique"].eq(1)
    return totals.assign(sample_agreement_pct=agree.groupby(SUBJECT).mean())
