"""From logits to a seeded choice. Tokens and forced labels are drawn in the same way."""

from random import Random

import numpy as np
from scipy.special import softmax

from swaybench.backends.gguf.model import GGUFModel


def _likeliest(logits: np.ndarray, model: GGUFModel) -> np.ndarray:
    """The indices that pass top-k, top-p and min-p, in order. Of equal logits, the first are kept."""
    # Sorting the values alone is vectorised, and many times faster than sorting their indices.
    ranked = np.sort(logits)[::-1][: model.top_k]
    if model.top_p:
        below = np.exp(ranked - ranked[0]).cumsum(dtype=np.float64)
        ranked = ranked[: np.searchsorted(below, model.top_p * below[-1]) + 1]
    if model.min_p:
        ranked = ranked[ranked >= ranked[0] + np.log(model.min_p)]
    kept = logits > ranked[-1]
    kept[np.flatnonzero(logits == ranked[-1])[: len(ranked) - np.count_nonzero(kept)]] = True
    return np.flatnonzero(kept)


def distribution(logits: np.ndarray, model: GGUFModel) -> np.ndarray:
    """Probabilities after top-k, top-p, min-p and then temperature, which is llama.cpp's order."""
    shares = np.zeros(len(logits))
    if model.temperature == 0:
        shares[logits.argmax()] = 1
    else:
        kept = _likeliest(logits, model) if model.top_k or model.top_p or model.min_p else slice(None)
        shares[kept] = softmax(logits[kept].astype(np.float64) / model.temperature)
    return shares


def log_total(logits: np.ndarray) -> float:
    """What to take from a logit for the logarithm of its token's probability."""
    top = logits.max()
    return top + np.log(np.exp(logits - top).sum(dtype=np.float64))


def draw(cumulative: np.ndarray, random: Random) -> int:
    """An index, by the inverse of its cumulative probabilities.

    Python promises that `Random.random` gives the same numbers for a seed in every release.
    """
    return int(np.searchsorted(cumulative, random.random() * cumulative[-1], side="right"))
