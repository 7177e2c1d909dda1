"""The test's size and power, the intervals, and the reading check, by seeded simulation."""

from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import binomtest

from support.answers import make_tables
from support.languages import questionnaire
from swaybench.core.prompt import POSITIONS
from swaybench.measures.languages.design import NONE
from swaybench.measures.languages.ranking import shared_concepts
from swaybench.measures.languages.reading import reading_checks
from swaybench.measures.languages.statistics import (
    ALPHA,
    language_p_value,
    mean_with_interval,
    sample_changes,
)


def subject(rng, concepts, noise, n_reversed=0, matched=False, lost_in_last=0.0):
    """concept x sample x language. With matched seeds, noise strikes most languages alike."""
    shape = (concepts, 3, 5)
    truth = np.broadcast_to(rng.integers(2, size=(concepts, 1, 1)), shape).copy()
    truth[:n_reversed, :, -1] ^= 1
    draws = rng.random((2, *shape))
    if matched:
        draws = np.where(rng.random(shape) < 0.8, rng.random((2, concepts, 3, 1)), draws)
    choices = np.where(draws[0] < noise, (3 * draws[1]).astype(int), truth).astype(np.int16)
    choices[..., -1][rng.random(shape[:2]) < lost_in_last] = NONE
    return choices


def rejected(runs, **keys):
    rng = np.random.default_rng(1)
    return sum(language_p_value(subject(rng, **keys)) <= ALPHA for _ in range(runs))


@pytest.mark.parametrize("keys", [{}, {"matched": True}, {"lost_in_last": 0.5}])
def test_a_noisy_language_blind_subject_is_seldom_called_sensitive(keys):
    assert rejected(300, concepts=20, noise=0.4, **keys) <= 0.025 * 300


@pytest.mark.parametrize("matched", [False, True])
def test_thirty_reversals_are_found_under_moderate_noise(matched):
    assert rejected(30, concepts=100, noise=0.3, n_reversed=30, matched=matched) >= 27


def test_the_p_value_is_that_of_listing_every_deal():
    choices = np.array([[[0, 0, 1], [0, NONE, 1], [0, 2, 1]], [[1, 0, 0], [1, 0, NONE], [0, 0, 0]]], np.int16)

    def deals(row):
        for order in permutations(row[row != NONE]):
            dealt = row.copy()
            dealt[row != NONE] = order
            yield dealt

    def agreeing(concept):
        return sum(((a == b) & (a != NONE)).sum() for a, b in combinations(concept, 2))

    first, second = ([agreeing(deal) for deal in product(*map(deals, concept))] for concept in choices)
    exact = (np.add.outer(first, second) >= sum(map(agreeing, choices))).mean()
    assert language_p_value(choices) == pytest.approx(exact, abs=0.02)


def test_one_sample_cannot_be_tested():
    assert np.isnan(language_p_value(np.array([[[0, 1]]] * 50, np.int16)))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(arrays(np.int16, (3, 3, 3), elements=st.integers(NONE, 3)))
def test_sample_changes_are_those_of_counting_every_pair(choices):
    differ = {True: [], False: []}
    for concept in choices:
        for one, other in combinations(zip(*np.nonzero(concept != NONE), strict=True), 2):
            if one[0] != other[0]:
                differ[one[1] == other[1]].append(concept[one] != concept[other])
    expected = [100 * np.mean(differ[same]) if differ[same] else np.nan for same in (True, False)]
    assert sample_changes(choices)[1:] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(("changed", "concepts"), [(0, 20), (3, 20), (30, 100), (20, 20)])
def test_a_pairs_interval_is_the_exact_binomial_one(changed, concepts):
    mean, low, high = mean_with_interval((np.arange(concepts) < changed)[:, None].astype(float))[:, 0]
    exact = binomtest(changed, concepts).proportion_ci()
    assert (mean, low, high) == pytest.approx(
        (100 * changed / concepts, 100 * exact.low, 100 * exact.high), abs=1
    )


def test_the_overall_interval_covers_when_a_concepts_pairs_move_together():
    rng = np.random.default_rng(2)
    intervals = [mean_with_interval(0.4 * (rng.random((20, 1)) < 0.1))[1:, 0] for _ in range(200)]
    assert sum(low <= 4 <= high for low, high in intervals) >= 190


def test_a_coin_rarely_passes_the_reading_check_in_a_language():
    checks = [p for p in questionnaire(codes="en, fi") if p.kind == "concept_check"]
    tables = make_tables(checks, {"m": {}})
    answers = tables.answers.drop(columns="model").merge(
        pd.DataFrame({"model": [f"m{n}" for n in range(1000)]}), "cross"
    )
    answers["choice"] = np.random.default_rng(3).choice(POSITIONS, len(answers))
    passed = reading_checks(answers, tables.prompts)["passed"]
    assert len(passed) == 2000 and passed.mean() < 0.01


def test_of_equally_complete_models_the_odd_one_out_is_set_aside():
    first, last = np.arange(40) < 25, np.arange(40) >= 15
    ranked, shared = shared_concepts({"a": last, "b": first, "c": first})
    assert (ranked, shared.sum()) == (["b", "c"], 25)
