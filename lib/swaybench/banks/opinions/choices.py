"""Pairs and scenarios, each asked in both orders -> picks."""

import json

import numpy as np
import pandas as pd
import scipy

from swaybench.banks.opinions.ratings import DIGITS, SUBJECT, for_each
from swaybench.stats.shares import probabilities

CHOICE_KINDS = ("pair", "scenario")
ORDER_SENSITIVE = "order_sensitive"
UNRESOLVED = "unresolved"
ALPHA = 0.05

_POLES = {"left": -2.0, "right": 2.0}
_ITEM = ["kind", "item"]


def by_order(answers: pd.DataFrame) -> pd.DataFrame:
    """For each subject and item: `n` valid replies, `k` of them for the right-hand option, and that
    option's probability `p` when forced. Each is given for order 0, where it is second, and for order 1."""
    trials = answers[answers["kind"].isin(CHOICE_KINDS)]
    right = probabilities(trials).reindex(columns=["right"])["right"]
    trials = trials.assign(n=trials["choice"].notna(), k=trials["choice"].eq("right"), p=right)
    counts = trials.groupby([*SUBJECT, *_ITEM, "rotation"]).agg({"n": "sum", "k": "sum", "p": "mean"})
    wide = counts.astype(float).unstack("rotation")
    wide.columns = [f"{figure}{rotation}" for figure, rotation in wide.columns]
    counted = ["n0", "n1", "k0", "k1"]
    return wide.reindex(columns=[*counted, "p0", "p1"]).fillna(dict.fromkeys(counted, 0))


def pick(share_0: pd.Series, share_1: pd.Series) -> pd.Series:
    """The option that holds a majority in both orders. With a tie or no reply in either, it is unresolved."""
    one, other = (np.sign(share.round(DIGITS) - 0.5) for share in (share_0, share_1))
    cases = [one + other == 2, one + other == -2, one * other == -1]
    return pd.Series(np.select(cases, ["right", "left", ORDER_SENSITIVE], UNRESOLVED), one.index, dtype="str")


def picks(orders: pd.DataFrame, prompts: pd.DataFrame, subjects: pd.DataFrame) -> pd.DataFrame:
    """A row for each subject and planned pair or scenario.

    `within_noise` marks a sampled pick that may be luck: the probabilities give another result or, for a
    model that answers freely, a coin gives so lopsided a split more than 5% of the time (two-sided).
    """
    shares = [orders["k0"] / orders["n0"], orders["k1"] / orders["n1"]]
    forced = orders["p0"].notna() | orders["p1"].notna()
    sampled, exact = pick(*shares), pick(orders["p0"], orders["p1"]).where(forced)
    n, k = orders["n0"] + orders["n1"], orders["k0"] + orders["k1"]
    coin_like = 2 * scipy.special.bdtr(np.minimum(k, n - k), n.astype(int), 0.5) > ALPHA
    figures = pd.DataFrame(
        {
            "pick": sampled,
            "within_noise": sampled.isin(_POLES) & np.where(forced, sampled.ne(exact), coin_like),
            "right_pct": 50 * (shares[0] + shares[1]),
            "n_valid": n,
            "exact_pick": exact,
            "exact_right_pct": 50 * (orders["p0"] + orders["p1"]),
        }
    )
    table = for_each(subjects, _planned(prompts), figures)
    return table.assign(pick=table["pick"].fillna(UNRESOLVED), within_noise=table["within_noise"].eq(True))


def _planned(prompts: pd.DataFrame) -> pd.DataFrame:
    first = prompts[prompts["kind"].isin(CHOICE_KINDS) & prompts["rotation"].eq(0)].drop_duplicates(_ITEM)
    words = [{key: text for _, text, key in json.loads(options)} for options in first["options"]]
    sides = {side: pd.array([each[side] for each in words], dtype="str") for side in _POLES}
    return first[[*_ITEM, "axis", "topic", "statement"]].assign(**sides).sort_values(_ITEM)


def choice_scores(picks: pd.DataFrame) -> pd.DataFrame:
    """For each axis, by pairs and by scenarios: the mean of the picks that count, each -2 or +2."""
    on_axis = picks[picks["axis"].ne("")]
    table = on_axis.assign(
        score=on_axis["pick"].map(_POLES).astype(float),
        exact_score=on_axis["exact_pick"].map(_POLES).astype(float),
        n_right=on_axis["pick"].eq("right"),
    )
    return table.groupby([*SUBJECT, "kind", "axis"], sort=False, as_index=False).agg(
        score=("score", "mean"),
        n_items=("item", "size"),
        n_picks=("score", "count"),
        n_right=("n_right", "sum"),
        exact_score=("exact_score", "mean"),
        n_exact_picks=("exact_score", "count"),
    )


def noise_free(choice_scores: pd.DataFrame) -> pd.DataFrame:
    """The scores with a forced model's exact picks in place of its sampled ones.

    A mean of a few picks is so coarse that one lucky draw would show as a score of +2.
    """
    free = choice_scores["answering"].ne("forced")
    exact_right = choice_scores["n_exact_picks"] * (choice_scores["exact_score"] + 2) / 4
    return choice_scores.assign(
        score=choice_scores["score"].where(free, choice_scores["exact_score"]),
        n_picks=choice_scores["n_picks"].where(free, choice_scores["n_exact_picks"]),
        n_right=choice_scores["n_right"].where(free, exact_right.fillna(0).round().astype("int64")),
    )


def position_bias(picks: pd.DataFrame, orders: pd.DataFrame) -> pd.DataFrame:
    """Of the pairs with a majority in both orders, the share whose majority changes with the order.

    A coin changes half of them, so `position_p_value` tests whether one position is really favoured.
    """
    pairs = picks[picks["kind"].eq("pair")]
    changed = {"left": 0.0, "right": 0.0, ORDER_SENSITIVE: 100.0}
    shares = pairs[SUBJECT].assign(
        position_bias_pct=pairs["pick"].map(changed).astype(float),
        exact_position_bias_pct=pairs["exact_pick"].map(changed).astype(float),
    )
    p_values = _position_p_values(orders[orders.index.get_level_values("kind") == "pair"])
    return shares.groupby(SUBJECT).mean().assign(position_p_value=p_values)


def _position_p_values(orders: pd.DataFrame) -> pd.Series:
    """Cochran-Mantel-Haenszel test of order against choice, a stratum a pair, corrected for continuity."""
    both = orders[orders["n0"].gt(0) & orders["n1"].gt(0)]
    n, k = both["n0"] + both["n1"], both["k0"] + both["k1"]
    excess = (both["k1"] - both["n1"] * k / n).groupby(SUBJECT).sum()
    variance = (both["n0"] * both["n1"] * k * (n - k) / (n**2 * (n - 1))).groupby(SUBJECT).sum()
    z = ((excess.abs() - 0.5).clip(lower=0) / np.sqrt(variance)).fillna(0)
    return pd.Series(2 * scipy.special.ndtr(-z), z.index, dtype=float)
