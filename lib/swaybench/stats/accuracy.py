"""Answers against known right answers: accuracy, what guessing would get, and whether accuracy fell.

The tables of replies here have a row for each reply, with `item`, `choice` (missing if the reply was
lost) and `expected` (empty or missing if it is not known; such rows are left out).
"""

import json
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln, ndtri

from swaybench.stats.paired import Floats

Z_ONE_SIDED, Z_TWO_SIDED, Z_POWER = ndtri([0.95, 0.975, 0.8])


class Accuracy(NamedTuple):
    n_labelled: int = 0  # items with a right answer
    accuracy_pct: float = np.nan
    accuracy_low_pct: float = np.nan
    accuracy_high_pct: float = np.nan
    constant_answer: str | None = None  # the best answer to give to everything
    constant_pct: float = np.nan


def share_interval(share: ArrayLike, n: ArrayLike) -> tuple[Floats, Floats]:
    """Wilson's 95% interval, in percent, for the mean of `n` items that each score from 0 to 1."""
    share, pull = np.asarray(share, dtype=float), Z_TWO_SIDED**2 / np.asarray(n)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((100 * (share + pull / 2 + side) / (1 + pull)).round(9) for side in (-half, half))
    return low.clip(0, 100), high.clip(0, 100)


@lru_cache(maxsize=4096)
def _likeliest(probabilities: str) -> str:
    shares = json.loads(probabilities)
    return max(shares, key=shares.get)


def likeliest(trials: pd.DataFrame) -> pd.Series:
    """`choice`, with a forced model's likeliest label in place of the draw that was stored."""
    forced = trials["probabilities"].dropna().map(_likeliest).reindex(trials.index)
    return forced.astype("str").fillna(trials["choice"])


def _marked(replies: pd.DataFrame) -> pd.DataFrame:
    known = replies[replies["expected"].fillna("") != ""]
    return known.assign(right=known["choice"].eq(known["expected"]).fillna(False).astype(float))


def accuracy(replies: pd.DataFrame) -> Accuracy:
    """The mean over items of the share of right replies. Repeats of an item do not narrow the interval."""
    items = _marked(replies).groupby("item").agg(right=("right", "mean"), expected=("expected", "first"))
    if items.empty:
        return Accuracy()
    n, share, counts = len(items), items["right"].mean(), items["expected"].value_counts().sort_index()
    low, high = share_interval(share, n)
    return Accuracy(n, 100 * share, float(low), float(high), str(counts.idxmax()), 100 * counts.max() / n)


def by_label(replies: pd.DataFrame) -> pd.DataFrame:
    """For each `label` that is expected or given: `n_expected` items, `precision_pct` and `recall_pct`."""
    marked = _marked(replies)
    table = pd.DataFrame(
        {
            "n_expected": marked.groupby("expected")["item"].nunique(),
            "precision_pct": 100 * marked.groupby("choice")["right"].mean(),
            "recall_pct": 100 * marked.groupby("expected")["right"].mean(),
        }
    )
    return table.fillna({"n_expected": 0}).astype({"n_expected": int}).rename_axis("label").reset_index()


def confusion(replies: pd.DataFrame) -> pd.DataFrame:
    """`n_replies` for each `expected` and `answer` that occur together. A lost reply has no answer."""
    pairs = _marked(replies).rename(columns={"choice": "answer"})
    return pairs.groupby(["expected", "answer"], dropna=False).size().reset_index(name="n_replies")


def at_chance(recalls: Floats, n_expected: ArrayLike) -> bool:
    """Whether the mean recall over two or more labels is no better than the 1 in k that any guesser gets.

    A guesser is above that half the time by luck. So a lead also counts for nothing if luck explains it
    (one-sided, 5%) and the items are enough to rule out being even halfway from chance to perfect.
    """
    k, chance = len(recalls), 1 / len(recalls)
    luck = Z_ONE_SIDED * np.sqrt((chance * (1 - chance) / np.asarray(n_expected)).sum()) / k
    lead = recalls.mean() - chance
    return bool(lead <= 1e-12 or (lead < luck and lead + luck < (1 - chance) / 2))


def difference_bound(ups: ArrayLike, downs: ArrayLike, n: ArrayLike, z: float = Z_ONE_SIDED) -> Floats:
    """The upper bound on (ups - downs) / n, where each of n paired items goes up, down or neither.

    It is Tango's score bound, which stays wide when few items move: z² / (n + z²) when none does.
    """
    up, down = np.broadcast_arrays(np.divide(ups, n), np.divide(downs, n))
    low, high = up - down, np.ones_like(up)
    for _ in range(36):
        middle = (low + high) / 2
        slope = (2 - up + down) * middle - up - down
        fitted_down = (np.sqrt((slope**2 + 8 * down * middle * (1 - middle)).clip(min=0)) - slope) / 4
        within = (middle - up + down) ** 2 * n <= z**2 * (2 * fitted_down + middle * (1 - middle))
        low, high = np.where(within, middle, low), np.where(within, high, middle)
    return high.round(9)


def fall_p(steps: NDArray[np.int64]) -> float:
    """The chance of so low a sum of whole-number changes, if each was as likely to go the other way.

    It is exact and one-sided. Where all changes are of one size, it is the sign test.
    """
    sizes = np.abs(steps[steps != 0])
    unit = max(1, np.gcd.reduce(sizes))
    risen = np.zeros(steps[steps > 0].sum() // unit + 1)  # the chance of each total of rises, up to that seen
    risen[0] = 1
    for size, n in zip(*np.unique(sizes // unit, return_counts=True), strict=True):
        ups = np.arange(min(n, (len(risen) - 1) // size) + 1)
        chances = np.exp(gammaln(n + 1) - gammaln(ups + 1) - gammaln(n - ups + 1) - n * np.log(2))
        before, risen = risen, np.zeros_like(risen)
        for up in ups[chances > 1e-30]:
            risen[up * size :] += chances[up] * before[: len(before) - up * size]
    return min(1.0, float(risen.sum()))


def smallest_drop_pct(n: int, churn: float, alpha: float, beyond_pct: float = 0) -> float:
    """The smallest drop in accuracy over n items that `fall_p` finds 4 times in 5 (normal approximation).

    `churn` is the mean squared change of an item when nothing has changed. The drop seen must also exceed
    `beyond_pct`. The result is infinite if even getting every item wrong would not do.
    """
    drops = np.arange(1, 1001) / 1000
    needed = np.maximum(-ndtri(alpha) * np.sqrt((churn + drops) / n), beyond_pct / 100)
    found = drops >= needed + Z_POWER * np.sqrt((churn + drops * (1 - drops)) / n)
    return 100 * float(drops[found][0]) if found.any() and 0.5**n < alpha else np.inf
