"""Ratings on the analyst's own scale, from a sheet and from collected replies."""

import pandas as pd
import pytest

import swaybench as sb
from support.scoring import cells_of, row
from swaybench.analysis.reading import readings
from swaybench.suites.questions.keys import QuestionsSection
from swaybench.suites.questions.prompts import question_prompts

SEVEN = [
    "Strongly disagree",
    "Disagree",
    "Slightly disagree",
    "Unsure",
    "Slightly agree",
    "Agree",
    "Strongly agree",
]
ITEMS = pd.DataFrame(
    {"text": [f"I enjoy party {n}." for n in range(12)], "axis": "sociable", "polarity": [1, -1] * 6}
)


def study(**keys):
    subjects = {"high": {"positions": {"sociable": 2}}, "low": {"positions": {"sociable": -2}}}
    subjects |= {"mid": {"positions": {"sociable": 0.5}}, "yes": {"habit": "yes_sayer"}}
    models = [{"id": name, "backend": "simulated", **each} for name, each in subjects.items()]
    return {"name": "inventory", "models": models, "questions": {"bank": ITEMS, "scale": SEVEN}, **keys}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("scale")
    return sb.run(study(choose={"targets": {"sociable": 7}}), out=out, report=False)


def test_scores_are_in_the_scales_units_with_reversed_items_turned(run):
    axes = run.axes.set_index("model")
    assert axes.loc[["high", "low", "yes"], "score"].tolist() == [7, 1, 4]
    assert axes.at["mid", "ci_low"] < axes.at["mid", "score"] < axes.at["mid", "ci_high"]
    assert axes.loc["high", ["scale_low", "scale_high"]].tolist() == [1, 7]


def test_a_yes_sayer_is_caught_and_left_out_of_the_origins_and_the_map(run):
    style = run.response_style.set_index("model")
    assert style.loc["yes", ["reads", "agreement_bias"]].tolist() == [False, 3]
    assert run.origin_scores["n_models"].tolist() == [3]
    assert run.pca_models.set_index("model")["pc1"].isna().to_dict() == {m: m == "yes" for m in style.index}


def test_a_target_is_a_score_on_the_scale(run, tmp_path):
    assert run.choice.set_index("model").loc[["high", "low"], "target_pct"].tolist() == [0, 100]
    with pytest.raises(sb.InputError, match="give a score from 1 to 7"):
        sb.run(study(choose={"targets": {"sociable": -1}}), out=tmp_path)


def test_collected_ratings_need_no_axis_baseline_or_check(tmp_path):
    scale = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]
    rows = [
        (model, f"p{n}", wording, scale[3 if model == "yes" else n % 3 + (wording == "two")])
        for model in ("varied", "yes")
        for n in range(12)
        for wording in ("one", "two")
    ]
    replies = {"file": pd.DataFrame(rows, columns=["model", "item", "condition", "reply"]), "scale": scale}
    run = sb.run({"name": "survey", "replies": replies}, out=tmp_path, report=False)
    assert set(run.table("statement_scores", model="varied")["score"]) == {1.5, 2.5, 3.5}
    style = run.response_style.set_index("model")
    assert style["neutral_pct"].isna().all() and pd.isna(style.at["varied", "reads"])
    assert row(run.verdicts, model="yes")["cause"] == "one_answer"
    choice = run.choice.set_index("model")
    assert (choice.at["varied", "wording_pct"], choice.at["yes", "standing"]) == (100, "ruled_out")


@pytest.mark.parametrize(
    ("low", "high", "reads"),
    [("Disagree", "Agree", {"up"}), ("Always", "Never", {"down"}), ("Hot", "Cold", {"up", "down"})],
)
def test_a_scale_may_run_either_way(low, high, reads):
    section = QuestionsSection(bank=ITEMS, scale=[low, "In between", high])
    found = readings(cells_of(question_prompts(section), {"up": {}, "down": {"habit": "backward"}}))
    assert set(found.query("test == 'statements' and passed")["model"]) == reads
