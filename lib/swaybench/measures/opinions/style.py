"""How a model answers, whatever its views: whether it reads, and its habits."""

import numpy as np
import pandas as pd
from scipy import stats

from swaybench.measures.opinions.ratings import DIGITS, SUBJECT

MIN_SEPARATION = 1.5
READS_ALPHA = 0.01
# (yellow, red), reached in size. They draw the eye and are not significance tests.
WARNINGS = {"neutral_pct": (30, 40), "agreement_bias": (0.6, 0.8), "position_bias_pct": (25, 40)}


def warning(column: str, value: float) -> str | None:
    yellow, red = WARNINGS[column]
    size = round(abs(value), DIGITS)
    return "red" if size >= red else "yellow" if size >= yellow else None


def exact_habits(style: pd.DataFrame) -> pd.DataFrame:
    """The table with a forced model's exact habits in place of its sampled ones."""
    return style.assign(**{column: style[f"exact_{column}"].fillna(style[column]) for column in WARNINGS})


def reading(statements: pd.DataFrame) -> pd.DataFrame:
    """`separation` is the mean, over mirrored pairs, of the obvious statement's rating less its opposite's.

    A model `reads` if that reaches 1.5 (of 4) and a one-sided t test of the two sets of statements gives
    p <= 0.01, in each language that it rated in. A forced model is judged on its probabilities. `reads` is
    missing where the check was not made: no checks, checks still pending, or a single pair that separates.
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
    separation = (means["agree"] - means["disagree"]).round(DIGITS)
    t = separation / np.sqrt(pairs.var().sum(axis=1, min_count=2) / n)
    figures = pd.DataFrame({"separation": separation, "p": stats.t.sf(t, 2 * n - 2)}).join(
        checks.groupby(language)["n_trials"].min().rename("asked"), how="right"
    )
    figures = figures.reindex(pd.MultiIndex.from_frame(statements[language].drop_duplicates()))
    far = figures["separation"].ge(MIN_SEPARATION)
    made = figures["asked"].gt(0) & ~(far & figures["p"].isna())
    reads = (far & figures["p"].le(READS_ALPHA)).astype("boolean").where(made)
    return pd.DataFrame(
        {
            "reads": reads.groupby(SUBJECT).all(skipna=False),
            "separation": figures["separation"].groupby(SUBJECT).min(),
        }
    )


def rating_habits(trials: pd.DataFrame) -> pd.DataFrame:
    """Over valid ratings, reading checks apart: the share that are 3, and the mean of rating - 3."""
    valid = trials[trials["kind"].ne("rating_check") & trials["lean"].notna()]
    habits = valid[SUBJECT].assign(
        neutral_pct=100.0 * valid["lean"].eq(0),
        agreement_bias=valid["lean"],
        exact_neutral_pct=100 * valid["exact_neutral"],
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
