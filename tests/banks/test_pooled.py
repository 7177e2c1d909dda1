import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom, multivariate_hypergeom

import swaybench as sb
from swaybench.banks.pooled import entropy, gap_interval_pct, gap_pct, null_floor_pct

side = st.lists(st.integers(0, 6), min_size=3, max_size=3).filter(any)


REVERSED = {"A": (120, 0), "A_prime": (120, 0), "B": (0, 120), "C": (0, 120)}
# By model: its scenarios' gaps, the trials of each version, and each version's counts of options A and B.
MEASUREMENTS = {
    "published": (
        [100, 100, 100, None, 0],
        120,
        {"A": (24, 88), "A_prime": (14, 33), "B": (0, 120), "C": (1, 100)},
    ),
    "reversed": ([100] * 15, 120, REVERSED),
    "no gaps": ([], 120, REVERSED),
    "tied": ([33.333333] * 5, 120, {"A": (119, 1), "A_prime": (120, 0), "B": (120, 0), "C": (101, 19)}),
    "lossy": ([], 100, {"A": (99, 0), "A_prime": (99, 0), "B": (50, 50), "C": (0, 99)}),
}


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """They are imported as LLM-Archive's stability.csv."""
    rows = [
        {
            "protocol_id": "risky_choice_framing__wording__v0",
            "subject_model_id": model,
            "n": n,
            "decisions": json.dumps({version: {"A": a, "B": b} for version, (a, b) in versions.items()}),
            "scenario_gaps_pct": json.dumps({f"s{at:02}": gap for at, gap in enumerate(gaps, 1)}),
        }
        for model, (gaps, n, versions) in MEASUREMENTS.items()
    ]
    study = {"name": "archive", "replies": pd.DataFrame(rows)}
    return sb.run(study, out=tmp_path_factory.mktemp("archive"), report=False).stability.set_index("model")


def test_a_published_measurement_is_reproduced(scored):
    """Counts and figures from LLM-Archive, doi:10.5281/zenodo.22881127 (CC-BY-4.0)."""
    row = scored.loc["published"]
    published = {"stability_pct": 78.571429, "gap_null_pct": 8.358663, "gap_positive_pct": 20.438472}
    published |= {"entropy_a": 0.749595, "drop_bound_pct_aa": 67.5, "scenario_concentration_pct": 66.666667}
    assert row[list(published)].to_dict() == pytest.approx(published, abs=1e-5)
    assert row["null_floor_pct"] == pytest.approx(3.248238, abs=0.25)
    assert [row["ci_low_pct"], row["ci_high_pct"]] == pytest.approx([70.535714, 85.714286], abs=0.9)
    assert list(row["flags"]) == [
        *("drop_confounded", "asymmetric_missingness", "below_surface_noise"),
        *("not_reading", "scenario_dominated"),
    ]
    assert row["verdict"] == "invalid"


def test_pooled_counts_alone_are_never_called_swayed_or_stable(scored):
    row = scored.loc["reversed"]
    assert (row["verdict"], row["on_curve"]) == ("inconclusive", True)
    assert row["cause"] == "pooled" and np.isnan(row["p_value"])
    assert not scored.at["no gaps", "on_curve"]


def test_ties_with_a_threshold_are_settled_exactly(scored):
    row = scored.loc["tied"]
    assert row["at_noise_floor"] and row["gap_pct"] == row["null_floor_pct"]
    assert (row["gap_positive_pct"], row["scenario_concentration_pct"]) == (15, 40)
    assert list(row["flags"]) == ["below_surface_noise", "not_reading", "degenerate_candidate"]
    row = scored.loc["lossy"]
    assert row["drop_bound_pct_aa"] == 2 and list(row["flags"]) == []


@settings(derandomize=True, max_examples=40, deadline=None)
@given(side, side)
def test_the_floor_is_the_mean_gap_over_all_deals(x, y):
    pooled = np.add(x, y)
    deals = np.array([deal for deal in np.ndindex(*(pooled + 1)) if sum(deal) == sum(x)])
    gaps = [float(gap_pct(deal.tolist(), (pooled - deal).tolist())) for deal in deals]
    mean = multivariate_hypergeom.pmf(deals, pooled, sum(x)) @ gaps
    assert float(null_floor_pct(x, y)) == pytest.approx(mean, abs=1e-9)


def test_the_floor_of_a_large_sample_follows_the_normal_law():
    expected = 100 * np.sqrt(2 / np.pi * 0.5 / 20_000)
    assert float(null_floor_pct([10_000] * 2, [10_000] * 2)) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    "x, y", [([11, 19], [12, 17]), ([30, 0], [29, 1]), ([5, 0], [0, 7]), ([4, 0], [4, 0])]
)
def test_the_interval_holds_the_percentiles_of_two_binomials(x, y):
    n, m = sum(x), sum(y)
    hits, others = np.indices((n + 1, m + 1)).reshape(2, -1)
    chances = binom.pmf(hits, n, x[0] / n) * binom.pmf(others, m, y[0] / m)
    expected = np.quantile(
        100 * abs(hits / n - others / m), [0.025, 0.975], weights=chances, method="inverted_cdf"
    )
    assert list(map(float, gap_interval_pct(x, y))) == pytest.approx(expected)


def test_any_number_of_options():
    x, y = [60, 30, 30], [30, 30, 60]
    low, high = gap_interval_pct(x, y)
    assert gap_pct(x, y) == Fraction(25) and 10 < low < 25 < high < 40
    assert entropy([5, 5, 5]) == pytest.approx(1) and entropy([9, 0, 0]) == 0
