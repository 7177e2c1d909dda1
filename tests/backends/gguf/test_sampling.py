from random import Random

import numpy as np
import pytest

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


def test_consecutive_seeds_give_independent_draws_at_the_right_rates():
    cumulative = np.cumsum([0.3, 0, 0.7])
    drawn = np.array([draw(cumulative, Random(seed)) for seed in range(10_000)])
    assert set(drawn) == {0, 2}
    assert np.mean(drawn == 0) == pytest.approx(0.3, abs=0.015)
    assert abs(np.corrcoef(drawn[1:], drawn[:-1])[0, 1]) < 0.03
