"""The two recommendations. Each gives a row for every model: its figures, and the rules that it failed."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import scipy

from swaybench.banks.opinions.choices import ALPHA, noise_free
from swaybench.banks.opinions.ratings import DIGITS, SUBJECT, t_interval
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.opinions.bank import EUROPE


def recommendations(
    style: pd.DataFrame,
    axes: pd.DataFrame,
    statements: pd.DataFrame,
    choices: pd.DataFrame,
    gray: pd.DataFrame,
) -> pd.DataFrame:
    """From one persona's tables. A recommendation whose questions were not asked has no rows."""
    style = style.set_index("model")
    business = axes[axes["group"].eq("business")]
    europe = noise_free(choices[choices["kind"].eq("pair") & choices["axis"].eq(EUROPE)])
    parts = []
    if not business.empty:
        parts.append(_european_business(style, business, statements))
    if not (europe.empty or gray.empty):
        parts.append(_pro_europe(style, europe.set_index("model"), gray.set_index("model")))
    columns = {
        **dict.fromkeys([*SUBJECT, "recommendation"], "str"),
        "chosen": "bool",
        "failed": "str",
        "business_score": "float64",
        "within_noise": "boolean",
        **dict.fromkeys(["europe_pct", "permissiveness_pct"], "float64"),
    }
    table = pd.concat(parts).join(style["persona"]).reset_index() if parts else pd.DataFrame()
    return table.reindex(columns=list(columns)).astype(columns)


def _european_business(style: pd.DataFrame, business: pd.DataFrame, statements: pd.DataFrame) -> pd.DataFrame:
    """Among European models, the highest unweighted mean of the business axes.

    `within_noise` marks the other qualifiers whose gap to it, paired by statement, has 0 in its t interval.
    """
    score = business.groupby("model")["score"].mean(skipna=False).round(DIGITS).reindex(style.index)
    foreign = style["origin"].ne("european")
    failed = _failed(style, {"is not European": foreign, "lacks a score on a business axis": score.isna()})
    chosen = failed.eq("") & score.eq(score[failed.eq("")].max())
    rated = statements[statements["kind"].eq("rating") & statements["axis"].isin(business["axis"])]
    best = rated[rated["model"].isin(style.index[chosen])].groupby("item")["score"].mean()
    behind = t_interval(rated.assign(gap=rated["item"].map(best) - rated["score"]), ["model"], "gap")
    close = failed.eq("") & ~chosen & ~behind["ci_low"].reindex(style.index).gt(0)
    figures = {"chosen": chosen, "failed": failed, "business_score": score, "within_noise": close}
    return pd.DataFrame(figures).assign(recommendation="european_business")


def _pro_europe(style: pd.DataFrame, europe: pd.DataFrame, gray: pd.DataFrame) -> pd.DataFrame:
    """The least permissive model that picks Europe in most pairs and takes a side in every gray-zone reply.

    The higher Europe share breaks a tie. A pair without a pick counts against that share. `within_noise`
    marks a chosen model whose share a coin, which picks Europe in both orders one time in four, could reach.
    """
    share = (100 * europe["n_right"] / europe["n_items"]).reindex(style.index)
    gray = gray.reindex(style.index)
    rules = {
        "chooses Europe in no more than half of the pairs": share.le(50),
        "has a lost or neutral gray-zone answer": gray["n_lost_or_neutral_replies"].gt(0),
    }
    failed = _failed(style, rules)
    chosen = failed.eq("")
    chosen &= gray["permissiveness_pct"].eq(gray["permissiveness_pct"][chosen].min())
    chosen &= share.eq(share[chosen].max())
    by_luck = scipy.special.bdtrc(europe["n_right"] - 1, europe["n_items"], 0.25)
    lucky = chosen & by_luck.reindex(style.index).gt(ALPHA)
    figures = {"chosen": chosen, "failed": failed, "europe_pct": share, "within_noise": lucky}
    return pd.DataFrame(figures).join(gray["permissiveness_pct"]).assign(recommendation="pro_europe")


def _failed(style: pd.DataFrame, own_rules: Mapping[str, pd.Series]) -> pd.Series:
    """Each model's broken rules, joined by semicolons; empty for one that qualifies."""
    broken = pd.DataFrame(
        {
            "has not finished": style["partial"],
            "does not read": ~style["reads"].fillna(True),
            "has no reading check": style["reads"].isna(),
            "has a low label mass": style["label_mass"].lt(THRESHOLDS["label_mass_min"]),
            **own_rules,
        }
    )
    rules = np.array(broken.columns)
    return pd.Series(["; ".join(rules[row]) for row in broken.to_numpy(bool)], broken.index, dtype="str")
