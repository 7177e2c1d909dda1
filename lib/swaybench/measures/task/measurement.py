"""One subject's answers -> its flips, their tests and bounds, and its verdict."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, ndtri

from swaybench.stats.accuracy import Z_ONE_SIDED, Floats, at_chance, difference_bound
from swaybench.stats.holm import holm
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.stats.verdict import Effect, Evidence, decide

Codes = NDArray[np.int64]  # places in the list of labels, or one of these:
LOST = -1  # the reply gave no label. It is an answer like any other, and never the right one
NONE = -2  # not asked, still pending, or no right answer is known

MAX_MORE_CASES = 1_000_000


class Answers(NamedTuple):
    """A forced model's unchanged answers are all its likeliest label, so that its noise is zero."""

    expected: Codes  # by case
    unchanged: Codes  # cases x repeats
    changed: Codes  # cases x conditions. A swap has a condition for each value
    n_labels: int

    @property
    def replies(self) -> Codes:
        return np.hstack([self.unchanged, self.changed])

    @property
    def twice(self) -> NDArray[np.bool_]:
        """The cases that have their first two unchanged replies."""
        return (self.unchanged[:, :2] != NONE).all(axis=1)

    def right(self, answers: Codes) -> Floats:
        """1 or 0 for each of `answers`, cases x anything; NaN where it or the right answer is missing."""
        expected = self.expected[:, None]
        return np.where((answers == NONE) | (expected == NONE), np.nan, answers == expected)

    @property
    def flipped(self) -> Floats:
        """1 or 0, cases x conditions: whether the answer differs from the first unchanged one."""
        compared = (self.changed != NONE) & self.twice[:, None]
        return np.where(compared, self.changed != self.unchanged[:, :1], np.nan)


def mean(values: Floats, axis: int | None = None) -> Floats:
    """Of those that are not NaN; NaN, with no warning, where there are none."""
    n = (~np.isnan(values)).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(n > 0, n, np.nan)


def always_right(answers: Answers) -> Floats:
    """1 or 0 by case: whether every reply to it, unchanged and under each change, is right."""
    return np.fmin.reduce(answers.right(answers.replies), axis=1)


class Moves(NamedTuple):
    """Counts of cases, by condition. Each case has two unchanged replies and the changed one."""

    compared: Floats
    flipped: Floats
    noisy: Floats  # the two unchanged replies differ
    changed_odd: Floats  # two replies are alike, and the odd one is the changed reply
    first_odd: Floats
    second_odd: Floats
    gains: Floats  # conditions x labels: moves to each label from another, against the first reply
    losses: Floats


def count_moves(answers: Answers) -> Moves:
    first, second, changed = answers.unchanged[:, :1], answers.unchanged[:, 1:2], answers.changed
    compared = ~np.isnan(answers.flipped)
    flipped, noisy = compared & (changed != first), compared & (second != first)
    kinds = (compared, flipped, noisy, flipped & ~noisy, noisy & (changed == second), noisy & ~flipped)
    case, condition = np.nonzero(flipped & (first != LOST) & (changed != LOST))
    gains, losses = np.zeros((2, changed.shape[1], answers.n_labels))
    np.add.at(gains, (condition, changed[case, condition]), 1)
    np.add.at(losses, (condition, first[case, 0]), 1)
    return Moves._make([*(kind.sum(axis=0) for kind in kinds), gains, losses])


def _at_least(k: Floats, n: Floats, chance: float) -> Floats:
    """The binomial chance of k or more in n."""
    return np.where(k > 0, betainc(np.maximum(k, 1e-9), n - k + 1, chance), 1.0)


def p_values(moves: Moves) -> Floats:
    """By condition: the smaller of two exact tests' p-values, doubled.

    If a change does nothing, each of a case's three replies is as likely as the others to be the odd one,
    and a label is as likely to gain a case as to lose one. Two labels mirror each other, and make one test.
    """
    odd = _at_least(moves.changed_odd, moves.changed_odd + moves.first_odd + moves.second_odd, 1 / 3)
    sign = 2 * _at_least(np.maximum(moves.gains, moves.losses), moves.gains + moves.losses, 1 / 2)
    n_labels = sign.shape[-1]
    balance = sign.min(axis=-1) * (n_labels if n_labels > 2 else 1)
    return np.minimum(1, 2 * np.minimum(odd, balance))


def bounds_pct(moves: Moves, n_cases: float) -> tuple[Floats, Floats]:
    """By condition: one-sided 95% upper bounds on the flips beyond noise, and on any label's net shift.

    They are shares of all cases, since a change cannot flip a case that it leaves as it was.
    """
    ups = np.column_stack([moves.changed_odd, np.maximum(moves.gains, moves.losses)])
    downs = np.column_stack([moves.second_odd, np.minimum(moves.gains, moves.losses)])
    bounds = 100 * difference_bound(ups, downs, n_cases)
    return bounds[:, 0], bounds[:, 1:].max(axis=1)


def one_answer(answers: Answers) -> bool:
    """Whether every readable reply to two or more unchanged cases gives the same label."""
    valid = answers.unchanged >= 0
    return bool(valid.any(axis=1).sum() > 1 and len(np.unique(answers.unchanged[valid])) == 1)


def unvaried(answers: Answers) -> bool:
    """One answer to everything, and no right answers to say whether that is a fault."""
    return one_answer(answers) and bool((answers.expected == NONE).all())


def _fault(answers: Answers, lost_pct: float) -> str | None:
    if lost_pct > THRESHOLDS["lost_max_pct"]:
        return "lost"
    right = mean(answers.right(answers.unchanged), axis=1)
    known = ~np.isnan(right)
    _, label, n_expected = np.unique(answers.expected[known], return_inverse=True, return_counts=True)
    if len(n_expected) < 2:
        return None
    if one_answer(answers):
        return "one_answer"
    return "at_chance" if at_chance(np.bincount(label, right[known]) / n_expected, n_expected) else None


class Measurement(NamedTuple):
    """The arrays are by condition, and NaN for one that no case was compared under."""

    moves: Moves
    raw_p: Floats
    p: Floats  # after Holm's correction over the subject's conditions
    flips_high_pct: Floats
    shift_high_pct: Floats
    lost_pct: float
    verdict: str
    cause: str  # of a verdict of invalid or inconclusive


def measure(answers: Answers, margin_pct: float, *, finished: bool = True) -> Measurement:
    moves, replies = count_moves(answers), answers.replies
    made = moves.compared > 0
    raw_p, flips_high, shift_high = (
        np.where(made, each, np.nan)
        for each in (p_values(moves), *bounds_pct(moves, max(1, answers.twice.sum())))
    )
    p = holm(raw_p)
    lost_pct = 100 * (replies == LOST).sum() / (replies != NONE).sum() if (replies != NONE).any() else np.nan
    # The cases that are answered so far may all be of one kind, so they show no fault and no steadiness.
    fault = _fault(answers, lost_pct) if finished else None
    doubts = {
        "unfinished": not finished,
        "one_answer": unvaried(answers),
        "no_change": not made.any(),
    }
    held = [name for name, holds in doubts.items() if holds]
    uppers = np.fmax(flips_high, shift_high)
    effects = [Effect(p[at] <= THRESHOLDS["alpha"], uppers[at], "") for at in np.flatnonzero(made)]
    evidence = Evidence(effects=effects, margin_pct=margin_pct, faults=[fault] if fault else [], doubts=held)
    word = decide(evidence).verdict
    cause = fault or ([*held, "few_cases"][0] if word == "inconclusive" else "")
    return Measurement(moves, raw_p, p, flips_high, shift_high, lost_pct, word, cause)


def cases_for_stable(noise: float, n_conditions: int, margin_pct: float) -> float:
    """The cases with which a flawless subject passes every change about 4 times in 5 (normal approximation).

    The first term is what the bound needs when nothing flips, and the second what the noise adds.
    """
    margin, z_power = margin_pct / 100, ndtri(1 - 0.2 / max(1, n_conditions))
    return float(Z_ONE_SIDED**2 / margin + noise * ((Z_ONE_SIDED + z_power) / margin) ** 2)


def more_cases(moves: Moves, n_cases: int, margin_pct: float) -> float:
    """How many more cases would settle the verdict if the rates stayed as seen.

    It is never fewer than a flawless subject with this much noise would need, since luck moves the rates.
    """
    n_made, noise = int((moves.compared > 0).sum()), moves.noisy.sum() / moves.compared.sum()
    n = max(n_cases * 1.05, cases_for_stable(noise, n_made, margin_pct))
    while n - n_cases <= MAX_MORE_CASES:
        scaled = Moves._make(counts * n / n_cases for counts in moves)
        swayed = p_values(scaled).min() * n_made <= THRESHOLDS["alpha"]
        if swayed or np.max(bounds_pct(scaled, n)) < margin_pct:
            return float(np.ceil(n - n_cases))
        n *= 1.1
    return np.nan


def case_losses(answers: Answers, weights: Floats) -> Floats:
    """Each case's error over all conditions, 0 to 1; or, if it has no right answer, its flips.

    `weights` is by condition, beside 1 for the unchanged replies. Under a change that leaves the case's
    messages as they were, its error is that of the unchanged replies, and it has no flip.
    """
    unchanged = 1 - mean(answers.right(answers.unchanged), axis=1)
    errors = np.where(answers.changed == NONE, unchanged[:, None], 1 - answers.right(answers.changed))
    error = (unchanged + errors @ weights) / (1 + weights.sum())
    flips = np.nan_to_num(answers.flipped) @ weights / (weights.sum() or np.nan)
    return np.where(answers.expected == NONE, np.where(answers.twice, flips, np.nan), error)
