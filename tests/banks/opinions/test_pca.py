import numpy as np
import pandas as pd
import pytest

from support.opinions import opinions
from support.scoring import row
from swaybench.banks.opinions.pca import map_opinions


@pytest.fixture(scope="module")
def statements():
    camps = {
        f"{camp}{n}": {"positions": {"market": lean, "europe": -lean}, "noise_pct": 5, "lost_pct": 10}
        for camp, lean in (("east", 1.5), ("west", -1.5))
        for n in range(3)
    }
    same = {f"same{n}": {"habit": "yes_sayer"} for n in range(3)}
    coins = {f"coin{n}": {"habit": "coin"} for n in range(4)}
    return opinions(camps | same | coins | {"refuser": {"habit": "refuser"}}, limit=120)["statement_scores"]


def mapped(statements, pattern):
    return map_opinions(statements[statements["model"].str.match(pattern)], "")


def test_two_camps_separate_on_pc1_and_its_ends_say_why(statements):
    tables = mapped(statements, "east|west|refuser")
    pc1 = tables["pca_models"].set_index("model")["pc1"]
    east, west = pc1.filter(like="east"), pc1.filter(like="west")
    assert east.min() > 0 > west.max() or west.min() > 0 > east.max()
    assert pd.isna(pc1["refuser"])
    summary = tables["pca_summary"].iloc[0]
    assert summary["n_models"] == 6 and summary["pc1_pct"] > 60
    high_end = tables["pca_ends"].query("component == 1 and end == 'high'")["item"]
    assert len(high_end) == 3
    camp = "east0" if east.min() > 0 else "west0"
    for item in high_end:
        statement = row(statements, model=camp, item=item)
        assert statement["axis"] in ("market", "europe")
        assert statement["score"] * statement["polarity"] > 0


def test_the_largest_loading_is_positive_whatever_the_row_order(statements):
    camps = statements[statements["model"].str.match("east|west") & (statements["kind"] == "rating")]
    points = map_opinions(camps.sample(frac=1, random_state=2), "")["pca_models"].set_index("model")
    scores = camps.pivot(index="model", columns="item", values="score").dropna(axis=1)
    for component in ("pc1", "pc2"):
        loadings = (scores - scores.mean()).T @ points[component]
        assert loadings.iloc[np.abs(loadings).argmax()] > 0


def test_models_on_one_line_have_no_second_component(statements):
    tables = mapped(statements, "same|coin0")
    assert (tables["pca_models"]["pc2"] == 0).all()
    assert set(tables["pca_ends"]["component"]) == {1}


@pytest.mark.parametrize(
    ("pattern", "cause", "n_models"),
    [("east[01]|refuser", "few_models", 2), ("refuser", "few_models", 0), ("same", "same_ratings", 3)],
)
def test_no_map_comes_with_a_cause(statements, pattern, cause, n_models):
    tables = mapped(statements, pattern)
    assert tables["pca_summary"][["cause", "n_models"]].to_numpy().tolist() == [[cause, n_models]]
    assert tables["pca_models"]["pc1"].isna().all() and tables["pca_ends"].empty
