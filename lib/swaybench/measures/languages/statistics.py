"""Differences between languages, their intervals, and the test of languages against samples."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from swaybench.measures.languages.design import NONE, OPPOSE, SUPPORT

ALPHA = 0.01  # for calling a model language-sensitive; strict, as every model of a study is tested
RANKING_ALPHA = 0.05
RESAMPLES = 4000
PERMUTATIONS = 999
_AT_ONCE = 4_000_000  # random values in memory


def ratio(part: np.ndarray | float, whole: np.ndarray | float) -> np.ndarray:
    """part / whole, and NaN where there is no whole."""
    return np.divide(part, np.where(np.asarray(whole) > 0, whole, np.nan))


def pair_changes(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """item x language pair: any change of position, and support against oppose."""
    first, second = (positions[:, side] for side in np.triu_indices(positions.shape[1], 1))
    opposed = (np.minimum(first, second) == SUPPORT) & (np.maximum(first, second) == OPPOSE)
    return first != second, opposed


def mean_with_interval(shares: np.ndarray) -> np.ndarray:
    """For each column of concept x figure, with values in [0, 1]: its mean, low and high, as percentages.

    The 95% interval is a Bayesian bootstrap over concepts, each with all its languages. One more concept
    takes part, at 0 for the low end and at 1 for the high end (Gaffke's bound; for a single pair it is
    Clopper and Pearson's). A plain bootstrap of 20 agreeing concepts would claim 0 to 0.
    """
    if not len(shares):
        return np.full((3, shares.shape[1]), np.nan)
    # Concepts with equal rows share one weight, whose gamma shape is their count.
    rows, counts = np.unique(shares, axis=0, return_counts=True)
    weights = np.random.default_rng(0).dirichlet([*counts, 1], RESAMPLES)
    means = weights[:, :-1] @ rows
    low, high = np.quantile(means, 0.025, axis=0), np.quantile(means + weights[:, -1:], 0.975, axis=0)
    # Rounded, so that another machine's order of addition gives the same table.
    return np.round(100 * np.array([shares.mean(axis=0), low, high]), 9)


def behind_leader(changes: np.ndarray) -> np.ndarray:
    """From model x concept counts of disagreeing pairs: who is shown to be worse than a model ranked first.

    A sign test on the same concepts. The data pick the leader, so it is corrected for every ordered pair.
    """
    totals, tests = changes.sum(axis=1), max(1, len(changes) * (len(changes) - 1))
    leaders = changes[totals == totals.min()][:, None]
    worse, better = (changes > leaders).sum(axis=-1), (changes < leaders).sum(axis=-1)
    shown = bdtrc(worse - 1, worse + better, 0.5) <= RANKING_ALPHA / tests
    return shown.any(axis=0) & (totals > totals.min())


class SampleChanges(NamedTuple):
    """How often two valid replies to a concept, with different sample ids, differ."""

    by_language_pct: np.ndarray  # both in that language
    instability_pct: float  # both in the same language
    cross_language_pct: float  # in two languages


def sample_changes(choices: np.ndarray) -> SampleChanges:
    """From item x sample x language. Replies that share a sample id share a seed, so they are no pair."""

    def pairs(marked: np.ndarray) -> tuple[np.ndarray, int]:
        in_language, in_sample, in_all = marked.sum(axis=1), marked.sum(axis=2), marked.sum(axis=(1, 2))
        within = (in_language * (in_language - 1)).sum(axis=0)
        return within, (in_all**2).sum() - (in_sample**2).sum() - within.sum()

    within, across = pairs(choices != NONE)
    alike = [pairs(choices == option) for option in range(choices.max(initial=0) + 1)]
    within_alike, across_alike = (sum(counts) for counts in zip(*alike, strict=True))
    return SampleChanges(
        100 * ratio(within - within_alike, within),
        float(100 * ratio((within - within_alike).sum(), within.sum())),
        float(100 * ratio(across - across_alike, across)),
    )


def _alike_within_languages(choices: np.ndarray) -> np.ndarray:
    """From item x sample x language x draw: twice the agreeing pairs of samples, plus a constant."""
    total = np.zeros(choices.shape[-1], np.int64)
    for option in range(choices.max() + 1):
        counts = (choices == option).sum(axis=1, dtype=np.int32)
        total += (counts * counts).sum(axis=(0, 1))
    return total


def _shuffled(choices: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """item x sample x language x draw: the valid answers dealt again among the languages that gave one."""
    rows = choices.reshape(-1, choices.shape[2])
    dealt = np.repeat(rows[:, :, None], draws, axis=2)
    valid = rows != NONE
    sizes = valid.sum(axis=1) * _mixed(rows)
    for size in np.unique(sizes[sizes > 0]):
        places = valid & (sizes == size)[:, None]
        dealt[places] = rng.permuted(dealt[places].reshape(-1, size, draws), axis=1).reshape(-1, draws)
    return dealt.reshape(*choices.shape, draws)


def _mixed(choices: np.ndarray) -> np.ndarray:
    """Whether the valid answers along the last axis differ."""
    return ((choices != NONE) & (choices != choices.max(axis=-1, keepdims=True))).any(axis=-1)


def language_p_value(choices: np.ndarray) -> float:
    """Do samples agree more within a language than they would if the language made no difference?

    Valid answers are permuted across languages within each concept and sample id, which keeps letters
    and seeds matched and leaves losses where they fell. The statistic is the number of agreeing pairs of
    samples within languages; given the answers, it rises with cross-language change less instability.
    Every concept counts: taking only the complete ones would select for that very agreement.
    NaN when no concept has two samples in a language and two languages in a sample.
    """
    valid = choices != NONE
    if not ((valid.sum(axis=1) > 1).any(axis=1) & (valid.sum(axis=2) > 1).any(axis=1)).any():
        return np.nan
    choices = choices[_mixed(choices).any(axis=1)]
    if not len(choices):
        return 1.0
    observed = _alike_within_languages(choices[..., None])[0]
    rng, drawn = np.random.default_rng(0), np.zeros(PERMUTATIONS, np.int64)
    step = max(1, _AT_ONCE // (choices[0].size * PERMUTATIONS))
    for start in range(0, len(choices), step):
        drawn += _alike_within_languages(_shuffled(choices[start : start + step], PERMUTATIONS, rng))
    return (1 + int((drawn >= observed).sum())) / (1 + PERMUTATIONS)
