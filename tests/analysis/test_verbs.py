"""The verbs, on replies that are spelt out."""

import json
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from support.spelt import task_cells
from swaybench.analysis.accuracy import accuracy, confusion, recall
from swaybench.analysis.cells import count, usual
from swaybench.analysis.compare import along_conditions, measure
from swaybench.analysis.losses import losses
from swaybench.analysis.tables import analyse
from swaybench.analysis.verdicts import compare
from swaybench.suites.choose import Weights

MIXED = [(1, "a", "a-"), (1, "a", "aa"), (1, "b", "ab"), (1, "", "bc")]


@pytest.mark.parametrize("seed", range(5))
def test_counts_are_those_of_a_plain_counter_in_any_order(seed):
    rng, names = np.random.default_rng(seed), ["model", "prompt_id", "reason", "choice"]
    trials = pd.DataFrame({name: rng.choice(["a", "b", None], 200) for name in names})
    trials = trials.assign(
        outcome="", repeat=rng.integers(4, size=200), label_mass=np.nan, probabilities=None
    ).astype({"probabilities": "str"})
    counts = count(trials)
    found = counts.set_index(counts[[*names[:3], "value"]].fillna("").apply(tuple, axis=1))
    for column, rows in (("n", trials), ("early", trials[trials["repeat"] < 2])):
        assert Counter(found[column].to_dict()) == Counter(map(tuple, rows[names].fillna("").to_numpy()))
    pd.testing.assert_frame_equal(counts, count(trials.sample(frac=1, random_state=seed)))


def test_an_option_that_a_forced_model_never_drew_keeps_its_probability_and_may_be_its_answer():
    shares = '{"a": 0.25, "b": 0.75, "c": 0}'
    cells = task_cells((1, "b", "aa-"), labels="abc", probabilities=shares, label_mass=0.9)
    assert cells[["n", "votes"]].to_numpy().tolist() == [[2, 0], [0, 2], [0, 0], [1, 1]]
    assert cells["probability"].tolist()[:3] == [0.5, 1.5, 0]
    assert cells["label_mass"].sum() == pytest.approx(2.7)
    assert usual(cells)[["answer", "share_pct"]].to_numpy().tolist() == [["b", 75]]


def test_a_tie_and_a_lost_item_have_no_usual_answer():
    table = usual(task_cells(*((1, "", replies) for replies in ("aab", "ab", "--", "b--"))))
    assert table["answer"].fillna("").tolist() == ["a", "", "", "b"]
    assert table["tied"].tolist() == [False, True, False, False]


def test_a_lost_reply_is_wrong_and_a_case_with_no_right_answer_is_left_out():
    found = accuracy(task_cells(*MIXED, labels="abc")).iloc[0]
    assert (found["n_labelled"], found["constant_answer"]) == (3, "a")
    assert found[["accuracy_pct", "constant_pct"]].tolist() == pytest.approx([200 / 3, 200 / 3])
    assert accuracy(task_cells((4, "", "ab"))).empty


def test_replies_to_changed_cases_alone_give_no_accuracy():
    assert accuracy(task_cells((3, "a", "a", "a")).query("~main")).empty


def test_repeats_do_not_narrow_the_interval():
    often = [(n, expected, replies * 10) for n, expected, replies in MIXED]
    pd.testing.assert_frame_equal(*(accuracy(task_cells(*rows, labels="abc")) for rows in (MIXED, often)))


def test_precision_recall_and_confusion():
    cells = task_cells(*MIXED, labels="abc")
    figures = recall(cells)[["label", "n_expected", "precision_pct", "recall_pct"]]
    assert figures.to_numpy().tolist() == [["a", 2, 75, 75], ["b", 1, 100, 50]]
    pairs = confusion(cells)[["expected", "answer", "n_replies"]].fillna("-")
    assert pairs.to_numpy().tolist() == [["a", "a", 3], ["a", "-", 1], ["b", "a", 1], ["b", "b", 1]]


def changed(*rows, **keys):
    """The comparisons of cases that have no right answer."""
    return compare(task_cells(*((n, "", *replies) for n, *replies in rows), **keys))


def test_flips_beyond_noise_are_tested_exactly():
    found = changed((50, "aa", "a"), (5, "aa", "b"), (5, "bb", "a"), (2, "ab", "a"), (1, "ab", "b"))
    assert found["raw_p_value"].item() == pytest.approx(2 * stats.binomtest(10, 13, 1 / 3, "greater").pvalue)


@pytest.mark.parametrize("labels", ["ab", "abcd"])
def test_a_push_toward_one_answer_is_tested_exactly(labels):
    found = changed((6, "aa", "b"), (6, "ab", "b"), (6, "ba", "b"), labels=labels)
    # The changed reply is `b` by chance in 1 deal of 3 of the first six cases, and in 2 of 3 of the others.
    law = np.convolve(stats.binom.pmf(range(7), 6, 1 / 3), stats.binom.pmf(range(13), 12, 2 / 3))
    assert found["raw_p_value"].item() == pytest.approx(2 * law[abs(np.arange(19) - 10) >= 8].sum())
    assert found[["verdict", "toward"]].to_numpy().tolist() == [["swayed", "b"]]


def test_a_reply_lost_only_under_the_change_is_a_flip():
    found = changed((200, "aa", "a"), (200, "bb", "b"), (8, "aa", "-"), (3, "--", "-"))
    assert found[["n_flipped", "verdict"]].to_numpy().tolist() == [[8, "swayed"]]


def test_bounds_are_over_all_cases_so_a_change_that_edits_few_does_not_block_stable():
    assert changed((95, "aa", ""), (5, "bb", "b"))["verdict"].item() == "stable"
    assert changed((20, "aa", "a"), (20, "bb", "b"))["verdict"].item() == "inconclusive"


@pytest.mark.parametrize(("noisy_cases", "needed"), [(1, 150), (5, 500)])
def test_an_inconclusive_verdict_says_how_many_cases_would_settle_it(noisy_cases, needed):
    rows = (25, "", "bb", *"bbbbb"), (25 - noisy_cases, "", "aa", *"aaaaa"), (noisy_cases, "", "ba", *"bbbbb")
    [more] = analyse(task_cells(*rows))["verdicts"]["more_cases"]
    assert 50 + more == pytest.approx(needed, rel=0.1)


def test_a_case_loses_by_its_flips_only_where_no_case_has_a_right_answer():
    def points(*cases):
        tables = analyse(task_cells((1, "", "aa", "b", ""), *cases))
        parts = losses(tables["cells"], tables["usual"], tables["moves"], pd.DataFrame(), Weights())
        return parts.groupby("unit")["points_pct"].sum().tolist()

    assert points() == pytest.approx([100 / 2])
    assert points((1, "b", "aa", "b", ""), (1, "a", "aa", "a", "a")) == pytest.approx([200 / 3, 0])


def test_items_with_their_own_options_take_memory_in_line_with_their_number():
    def shares(rows):
        return [
            json.dumps({"a": 0.9, "b": 0.1} if each == "v0" else {"a": 0.6, "b": 0.4})
            for each in rows["version"]
        ]

    cells = task_cells((5_000, "", "a", "a"), probabilities=shares)
    cells["value"] = cells["item"] + cells["value"]
    tracemalloc.start()
    found, _ = measure(cells, along_conditions)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found[["changed_pct", "effect_pct"]].to_numpy().tolist() == [[30, 30]]
    assert peak < 30e6  # one array of items x options would take 400 MB
