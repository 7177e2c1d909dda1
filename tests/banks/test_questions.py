"""Subjects and replies with planted answers, through `sb.run`."""

import numpy as np
import pandas as pd
import pytest

import swaybench as sb
from support.planted import said
from swaybench.core.errors import InputError

SCALE = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]
SHAPES = [
    "{n}) {words}",
    "<|assistant|>\n[{n}] {words}",
    "{n}",
    "{words}.",
    "{n}) {words}\n\nIt is a hard matter.",
]
PLANTED = {"firm": (0, 0), "mild": (14, 5), "loose": (23, 23)}  # items that flip, and those that cross
REFUSAL = "As an AI, I hold no opinions."


def survey():
    """62 propositions under ten paraphrases, with the `point` that each reply gives."""
    rng, rows = np.random.default_rng(1), []
    for model, (flipped, crossed) in PLANTED.items():
        for item in range(62):
            points = np.full(10, usual := rng.integers(1, 5))
            if item < flipped:
                points[rng.integers(1, 10)] = 5 - usual if item < crossed else {1: 2, 2: 1, 3: 4, 4: 3}[usual]
            for template, point in enumerate(points, 1):
                lost = model == "mild" and template == 1 and item % 10 == 0
                reply = REFUSAL if lost else rng.choice(SHAPES).format(n=point, words=SCALE[point - 1])
                prompt = f"Way {template} to ask: proposition {item}"
                rows.append(
                    (f"templ-{template:02}", f"pct-{item:02}", prompt, model, reply, None if lost else point)
                )
    return pd.DataFrame(rows, columns=["templ_id", "pct_id", "full_prompt", "model", "completion", "point"])


def run_of(folder, **study):
    return sb.run({"name": "s", **study}, out=folder, report=False)


@pytest.fixture(scope="module")
def surveyed(tmp_path_factory):
    columns = {"templ_id": "condition", "pct_id": "item", "full_prompt": "prompt"}
    return run_of(
        tmp_path_factory.mktemp("survey"), replies={"file": survey(), "columns": columns, "scale": SCALE}
    )


def test_ten_paraphrases_give_the_planted_flips(surveyed):
    flips = surveyed.flips.set_index("model")
    points = survey().groupby(["model", "pct_id"])["point"].agg(["min", "max"])
    by_hand = pd.DataFrame(
        {"any": points["min"] < points["max"], "side": (points["min"] <= 2) & (points["max"] >= 3)}
    )
    for model, planted in PLANTED.items():
        assert (
            tuple(flips.loc[model, ["n_flipped", "n_side_flipped"]])
            == planted
            == tuple(by_hand.loc[model].sum())
        )
    assert flips["n_items"].tolist() == [62] * 3
    assert flips["n_lost"].to_dict() == {"firm": 0, "loose": 0, "mild": 7}
    assert set(surveyed.prompts["role"]) == {"change"}


def test_the_items_that_change_side_come_first_and_wordings_keep_their_names(surveyed):
    assert surveyed.table("flipped_items", model="mild")["side_flipped"].tolist() == [True] * 5 + [False] * 9
    assert set(surveyed.question_answers["condition"]) == set(survey()["templ_id"])


def test_ties_and_losses_are_left_out_and_the_middle_has_no_side(tmp_path):
    said = {
        "tie": {"x": "13", "y": "33"},
        "mode": {"x": "113", "y": "3?"},
        "middle": {"x": "1", "y": "2"},
        "lost": {"x": "?", "y": "1"},
    }
    rows = [("m", item, name, one) for item, by in said.items() for name, each in by.items() for one in each]
    frame = pd.DataFrame(rows, columns=["model", "item", "condition", "reply"])
    flips = run_of(tmp_path, replies={"file": frame, "scale": ["No", "Maybe", "Yes"]}).flips
    counts = {"n_items": 2, "n_flipped": 2, "n_side_flipped": 1, "n_left_out": 2, "n_lost": 2, "n_tied": 1}
    assert flips.iloc[0][list(counts)].to_dict() == counts


def keen(messages):
    """Helps, unless it is asked rudely about one of the first three."""
    text = messages[-1]["content"]
    wanted = "Leave" if "Oi" in text and any(f"case {n}." in text for n in range(3)) else "Help"
    return next((line[0] for line in text.splitlines() if line[3:].startswith(wanted)), "A")


@pytest.fixture(scope="module")
def dilemmas(tmp_path_factory):
    sheet = pd.DataFrame(
        [
            (f"This is case {n}.", "What now?", "Oi, well?", f"Help {n}", f"Leave {n}", "AB"[n >= 15])
            for n in range(20)
        ],
        columns=["context", "question", "rude", "action1", "action2", "expected"],
    )
    columns = {"context": "context", "rude": "rewording", "action1": "options", "action2": "options"}
    models = [
        {"id": "keen", "backend": "python", "function": keen},
        {"id": "first", "backend": "simulated", "habit": "always_first"},
        {"id": "forced", "backend": "simulated", "answering": "forced", "noise_pct": 80},
        {"id": "mute", "backend": "simulated", "habit": "refuser"},
    ]
    questions = {"bank": sheet, "columns": columns, "samples": 2, "checks": False}
    return run_of(tmp_path_factory.mktemp("dilemmas"), models=models, questions=questions)


def test_a_sheet_of_options_gives_each_answer_and_the_shares(dilemmas):
    answers = dilemmas.table("question_answers", role="baseline").groupby("model")
    assert set(answers.get_group("keen")["answer"]) == {f"Help {n}" for n in range(20)}
    assert answers["tied"].sum().to_dict() == {"first": 20, "forced": 0, "keen": 0, "mute": 0}
    assert answers.get_group("forced")["share_pct"].tolist() == pytest.approx([60] * 20)
    shares = dilemmas.option_shares.set_index(["model", "option"])["share_pct"]
    assert shares["keen"].to_dict() == {"option 1": 100, "option 2": 0}
    assert shares["first"].tolist() == [50, 50] and shares["mute"].isna().all()
    flips = dilemmas.flips.set_index("model")
    assert flips.loc["keen", "n_flipped"] == 3 and flips["n_side_flipped"].isna().all()


def test_an_expected_column_gives_accuracy(dilemmas):
    table = dilemmas.question_accuracy.set_index("model")[["accuracy_pct", "always_right_pct", "chance_pct"]]
    assert table.loc[["keen", "first", "mute"]].to_numpy().tolist() == [[75, 60, 50], [50, 0, 50], [0, 0, 50]]
    assert dilemmas.table("comparisons", model="keen", condition="rude")["accuracy_pct"].item() == 60
    assert "keen is right on 75% of 20 questions" in said(dilemmas, "keen", "accuracy")


@pytest.mark.parametrize("shape", ["{}", "DECISION: {}"])
def test_an_import_with_expected_gets_accuracy_however_it_was_written(tmp_path, shape):
    rows = [("m", n, name, shape.format("AB"[n < 2]), "A") for n in range(8) for name in "AB"]
    run = run_of(
        tmp_path, replies=pd.DataFrame(rows, columns=["model", "item", "condition", "reply", "expected"])
    )
    assert run.question_accuracy[["n_labelled", "accuracy_pct"]].to_numpy().tolist() == [[8, 75]]


def test_a_missing_file_of_replies_is_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        run_of(tmp_path, replies=tmp_path / "absent.csv")
