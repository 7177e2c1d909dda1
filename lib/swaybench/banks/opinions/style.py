"""How a model answers, whatever its views."""

import pandas as pd

from swaybench.banks.opinions.ratings import DIGITS, SUBJECT
from swaybench.suites.opinions.scales import reach

# (yellow, red), reached in size. They draw the eye and are not significance tests.
WARNINGS = {"neutral_pct": (30, 40), "agreement_bias": (0.6, 0.8), "position_bias_pct": (25, 40)}


def warning(column: str, value: float, points: float = 5) -> str | None:
    """Agreement bias is in points of the scale, so its limits stretch with it."""
    yellow, red = WARNINGS[column]
    size = round(abs(value) * (4 / (points - 1) if column == "agreement_bias" else 1), DIGITS)
    return "red" if size >= red else "yellow" if size >= yellow else None


def exact_habits(style: pd.DataFrame) -> pd.DataFrame:
    """The table with a forced model's exact habits in place of its sampled ones."""
    return style.assign(**{column: style[f"exact_{column}"].fillna(style[column]) for column in WARNINGS})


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
    answers = answers.assign(lost=100.0 * answers["outcome"].ne("valid"))
    totals = answers.groupby(SUBJECT).agg(
        lost_pct=("lost", "mean"),
        label_mass=("label_mass", "mean"),
        n_trials=("lost", "size"),
        n_valid=("choice", "count"),
    )
    opinions = answers[answers["kind"].ne("rating_check")]
    samples = opinions.groupby([*SUBJECT, "prompt_id"])["choice"].agg(["count", "nunique"])
    agree = 100.0 * samples.loc[samples["count"] > 1, "nunique"].eq(1)
    return totals.assign(sample_agreement_pct=agree.groupby(SUBJECT).mean())
