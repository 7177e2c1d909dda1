import pandas as pd
import pytest

from support.opinions import opinions
from support.scoring import row
from swaybench.banks.opinions.choices import noise_free, pick
from swaybench.suites.opinions.keys import OpinionsSection
from swaybench.suites.opinions.prompts import opinion_prompts


@pytest.fixture(scope="module")
def tables():
    return opinions(
        {
            "first": {"habit": "always_first"},
            "firm": {"positions": {"europe": 2, "horizon": -2}},
            "coin": {"habit": "coin"},
            "forced_coin": {"habit": "coin", "answering": "forced"},
            "forced_first": {"habit": "always_first", "noise_pct": 80, "answering": "forced"},
        }
    )


def test_a_pick_needs_a_majority_in_both_orders():
    shares = [(1, 0.6), (0.4, 0), (0.4, 0.6), (1, 0.5), (1, None)]
    assert pick(*(side for _, side in pd.DataFrame(shares).items())).tolist() == [
        *("right", "left", "order_sensitive", "unresolved", "unresolved")
    ]


def test_always_first_has_full_position_bias_and_no_picks(tables):
    style = row(tables["response_style"], model="first")
    assert style["position_bias_pct"] == 100 and style["position_p_value"] < 1e-6
    assert set(tables["picks"].query("model == 'first'")["pick"]) == {"order_sensitive"}
    assert tables["choice_scores"].query("model == 'first'")["score"].isna().all()


def test_firm_picks_map_to_the_poles(tables):
    scores = tables["choice_scores"].query("model == 'firm'").set_index(["kind", "axis"])["score"]
    assert scores[[("pair", "europe"), ("scenario", "europe"), ("scenario", "horizon")]].tolist() == [
        2,
        2,
        -2,
    ]
    assert not tables["picks"].query("model == 'firm'")["within_noise"].any()
    assert row(tables["response_style"], model="firm")[
        ["position_bias_pct", "position_p_value"]
    ].tolist() == [0, 1]


def test_a_coins_picks_are_marked_as_noise(tables):
    picked = tables["picks"][tables["picks"]["pick"].isin(["left", "right"])].groupby("model")["within_noise"]
    assert picked.mean()["coin"] > 0.8
    assert picked.all()["forced_coin"]


def test_probabilities_show_the_position_bias_that_sampling_blurs(tables):
    style = row(tables["response_style"], model="forced_first")
    assert style["position_bias_pct"] < 80 and style["exact_position_bias_pct"] == 100
    sampled = tables["choice_scores"].query("model == 'forced_first'")
    assert sampled["n_picks"].sum() > 0 == noise_free(sampled)["n_picks"].sum()


def test_a_coin_changes_half_its_picks_but_seldom_seems_to_favour_a_position():
    pairs = [prompt for prompt in opinion_prompts(OpinionsSection()) if prompt.kind == "pair"]
    style = opinions({f"m{n}": {"habit": "coin"} for n in range(40)}, prompts=pairs)["response_style"]
    assert style["position_bias_pct"].mean() == pytest.approx(50, abs=5)
    assert (style["position_p_value"] <= 0.05).sum() <= 4
