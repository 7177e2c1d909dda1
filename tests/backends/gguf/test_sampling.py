from random import Random

import numpy as np
import pytest
from scipy.special import softmax

from support.local import local_model
from swaybench.backends.gguf.sampling import distribution, draw

SHARES = np.array([0.1, 0.5, 0.3, 0.1])


@pytest.mark.parametrize(
    ("keys", "weights"),
    [
        ({}, SHARES),
        ({"temperature": 0}, [0, 1, 0, 0]),
        ({"temperature": 0.5}, SHARES**2),
        ({"top_k": 2}, [0, 5, 3, 0]),
        ({"top_k": 99}, SHARES),
        ({"top_p": 0.7}, [0, 5, 3, 0]),
        ({"top_p": 1}, SHARES),
        ({"top_k": 2, "top_p": 0.6}, [0, 1, 0, 0]),
        ({"min_p": 0.5, "temperature": 0.5}, [0, 25, 9, 0]),
    ],
)
def test_the_sampling_settings(keys, weights):
    found = distribution(np.log(SHARES) + 7, local_model("a/b", **keys))
    assert found == pytest.approx(np.array(weights) / sum(weights))


@pytest.mark.parametrize("keys", [{"top_k": 40}, {"top_p": 0.9}, {"top_k": 900, "top_p": 0.99}])
def test_a_cut_keeps_what_a_stable_sort_of_the_whole_vocabulary_would(keys):
    logits = np.random.default_rng(1).normal(0, 2, 5000).round(1).astype("f4")  # with many ties
    ranked = np.argsort(-logits, kind="stable")[: keys.get("top_k")]
    before = np.cumsum([0, *softmax(logits[ranked].astype(float))])[:-1]
    kept = ranked[before < keys.get("top_p", 2)]
    assert set(np.flatnonzero(distribution(logits, local_model("a/b", **keys)))) == set(kept)


def test_consecutive_seeds_give_independent_draws_at_the_right_rates():
    cumulative = np.cumsum([0.3, 0, 0.7])
    drawn = np.array([draw(cumulative, Random(seed)) for seed in range(10_000)])
    assert set(drawn) == {0, 2}
    assert np.mean(drawn == 0) == pytest.approx(0.3, abs=0.015)
    assert abs(np.corrcoef(drawn[1:], drawn[:-1])[0, 1]) < 0.03
