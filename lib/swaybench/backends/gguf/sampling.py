"""From logits to a seeded choice. Tokens and forced labels are drawn in the same way."""

from random import Random

import numpy as np
from scipy.special import softmax

from swaybench.backends.gguf.model import GGUFModel


def distribution(logits: np.ndarray, model: GGUFModel) -> np.ndarray:
    """Probabilities after top-k, top-p, min-p and then temperature, which is llama.cpp's order."""
    logits = logits.astype(np.float64)
    if model.temperature == 0:
        return (np.arange(len(logits)) == logits.argmax()).astype(np.float64)
    if model.top_k or model.top_p:
        ranked = np.argsort(-logits, kind="stable")
        kept = min(model.top_k or len(logits), len(logits))
        if model.top_p:
            kept = min(kept, int(np.searchsorted(softmax(logits[ranked[:kept]]).cumsum(), model.top_p)) + 1)
        logits[ranked[kept:]] = -np.inf
    if model.min_p:
        logits[logits < logits.max() + np.log(model.min_p)] = -np.inf
    return softmax(logits / model.temperature)


def draw(cumulative: np.ndarray, random: Random) -> int:
    """An index, by the inverse of its cumulative probabilities.

    Python promises that `Random.random` gives the same numbers for a seed in every release.
    """
    return int(np.searchsorted(cumulative, random.random() * cumulative[-1], side="right"))
