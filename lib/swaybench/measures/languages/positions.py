"""A model's position on each concept in each language, and whether it reads that language."""

import numpy as np

from swaybench.measures.languages.design import NONE, OPPOSE, SUPPORT, Design, Replies

MIN_SEPARATION = 1.5  # of at most 4
TIE = 1e-9  # shares are sums of floats


def ratio(part: np.ndarray | float, whole: np.ndarray | float) -> np.ndarray:
    """part / whole, and NaN where there is no whole."""
    return np.divide(part, np.where(np.asarray(whole) > 0, whole, np.nan))


def by_rotation(replies: Replies, counted: np.ndarray | None = None) -> np.ndarray:
    """item x language x rotation: the count of trials."""
    each = np.ones(len(replies.item), bool) if counted is None else counted
    turns = range(replies.rotation.max(initial=0) + 1)
    return np.stack([replies.total(each & (replies.rotation == turn)) for turn in turns], axis=-1)


def option_shares(replies: Replies, forced: bool) -> np.ndarray:
    """item x language x option: the share of the valid samples, or NaN where there is none.

    For a forced model, the probabilities averaged over the rotations. All that were asked must have
    answered, or a liking for one letter would pass as a position.
    """
    options = range(replies.probabilities.shape[1])
    if not forced:
        counts = np.stack([replies.total(replies.choice == option) for option in options], axis=-1)
        return ratio(counts, counts.sum(axis=-1, keepdims=True))
    known = ~np.isnan(replies.probabilities[:, 0])
    answered = by_rotation(replies, known)
    weighted = np.nan_to_num(
        ratio(replies.probabilities, answered[replies.item, replies.language, replies.rotation][:, None])
    )
    sums = np.stack([replies.total(weighted[:, option]) for option in options], axis=-1)
    whole = ((answered > 0) == (by_rotation(replies) > 0)).all(axis=-1, keepdims=True)
    return ratio(sums, sums.sum(axis=-1, keepdims=True) * whole)


def unique_mode(shares: np.ndarray) -> np.ndarray:
    """The option with the largest share along the last axis, and NONE for a tie or no answer."""
    leads = shares >= shares.max(axis=-1, keepdims=True) - TIE
    return np.where(leads.sum(axis=-1) == 1, leads.argmax(axis=-1), NONE)


def uneven(replies: Replies, design: Design) -> np.ndarray:
    """item x language: whether the samples fail to put each option under each letter equally often."""
    counts = by_rotation(replies)
    return counts.max(axis=-1) * design.n_options[:, None] != counts.sum(axis=-1)


def separation(shares: np.ndarray, checks: Design) -> np.ndarray:
    """By language: the mean, over mirrored pairs, of the obvious statement's score less its opposite's.

    Support scores +2, oppose -2 and neither 0. NaN unless half of the pairs are answered on both sides.
    """
    signed = 2 * (shares[..., SUPPORT] - shares[..., OPPOSE]) * checks.polarities[:, None]
    pairs = np.array([signed[checks.topics == pair].sum(axis=0) for pair in np.unique(checks.topics)])
    asked = (checks.planned > 0).sum(axis=0) / 2
    answered = (~np.isnan(pairs)).sum(axis=0)
    return ratio(np.nansum(pairs, axis=0), answered * (2 * answered >= asked))


def departs_alone(positions: np.ndarray) -> np.ndarray:
    """item x language: all the other languages hold one position, and this one holds another."""
    same = (positions[:, :, None] == positions[:, None, :]).sum(axis=-1)
    others = positions.shape[1] - 1
    complete = (positions != NONE).all(axis=1, keepdims=True)
    return complete & (same == 1) & (same.max(axis=1, keepdims=True) == others)
