import numpy as np
import pytest

from swaybench.stats.best import compare_with_best


def standings(losses):
    return compare_with_best(np.asarray(losses, float))["standing"].tolist()


def all_or_nothing(rng, rates, n):
    return 100.0 * (rng.random((len(rates), n)) < np.array(rates)[:, None])


@pytest.mark.parametrize(("k", "n", "rate"), [(6, 80, 0.4), (6, 12, 0.2), (2, 80, 0.05), (3, 30, 0.5)])
def test_identical_models_seldom_yield_a_sole_winner(k, n, rate):
    rng = np.random.default_rng(1)
    assert np.mean(["ahead" in standings(all_or_nothing(rng, [rate] * k, n)) for _ in range(300)]) <= 0.05


def test_a_model_30_points_better_wins_on_80_items_even_at_the_widest_spread():
    rng = np.random.default_rng(2)
    wins = [standings(all_or_nothing(rng, [0.35, *[0.65] * 5], 80))[0] == "ahead" for _ in range(800)]
    assert np.mean(wins) >= 0.8


def test_pairing_finds_eight_more_right_of_eighty():
    assert standings([[0] * 56 + [100] * 24, [0] * 48 + [100] * 32]) == ["ahead", "behind"]


def test_a_few_differing_items_decide_nothing():
    table = compare_with_best(np.array([[0.0] * 80, [0] * 75 + [100] * 5]))
    assert table["standing"].tolist() == ["tied", "tied"]
    assert table["behind_low_pct"][1] <= 0


def test_equal_differences_do_not_give_an_interval_of_no_width():
    row = compare_with_best(np.array([[0.0] * 20, [10] * 20])).iloc[1]
    assert 0 < row["behind_low_pct"] < 10 < row["behind_high_pct"]


def test_equal_models_tie_and_no_number_of_items_is_promised():
    table = compare_with_best(np.zeros((3, 40)))
    assert set(table["standing"]) == {"tied"}
    assert table["more_items"].isna().all()


def test_too_few_items_or_models_are_not_compared():
    table = compare_with_best(np.array([[0.0] * 7, [100] * 7]))
    assert table[["standing", "more_items"]].to_numpy().tolist() == [["not_compared", 3]] * 2
    assert standings([[0] * 80]) == ["only_one_left"]
    assert standings(np.zeros((0, 80))) == []


def test_the_items_asked_for_settle_it_about_four_times_in_five():
    seen = np.array([[100.0] * 10 + [0] * 70, [0] * 10 + [100] * 16 + [0] * 54])
    n, rng = 80 + int(compare_with_best(seen)["more_items"][1]), np.random.default_rng(3)
    wins = [standings(seen[:, rng.integers(80, size=n)])[0] == "ahead" for _ in range(300)]
    assert 0.72 < np.mean(wins) < 0.88


def test_the_interval_uses_dunnetts_critical_value():
    losses = np.random.default_rng(4).normal(50, 10, (6, 20_000))
    table, leader = compare_with_best(losses), losses.mean(axis=1).argmin()
    errors = (losses - losses[leader]).std(axis=1, ddof=1) / np.sqrt(20_000)
    critical = ((table["behind_high_pct"] - table["behind_pct"]) / errors).dropna()
    assert critical.tolist() == pytest.approx([2.23] * 5, abs=0.015)  # one-sided, 5%, five comparisons


def test_a_best_model_that_never_varies_is_seldom_called_behind():
    rng = np.random.default_rng(5)
    runs = [np.vstack([np.full(80, 50), rng.normal(50, 15, (5, 80))]) for _ in range(600)]
    assert np.mean([standings(losses)[0] == "behind" for losses in runs]) < 0.07
