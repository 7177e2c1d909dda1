"""The language tables, on subjects whose truth is planted."""

import random

import pandas as pd
import pytest

from support.answers import make_tables
from support.languages import ITEMS, holder, questionnaire, reader, scored
from swaybench.core.prompt import POSITIONS
from swaybench.core.trial import Reply
from swaybench.measures.languages.design import language_banks
from swaybench.measures.languages.tables import score_languages

SMALL = {"limit": 24, "codes": "en, sv, fi"}


def overall(subjects, facts=None, **keys):
    return scored(make_tables(questionnaire(**SMALL | keys), subjects, facts=facts))["languages"].set_index(
        "model"
    )


def forced(shares, label_mass=1.0):
    """A forced subject from `shares(prompt)`, by option key. Its drawn reply is always A."""

    def subject(trial):
        prompt = trial.prompt
        obvious = {"support" if prompt.polarity > 0 else "oppose": 1.0}
        by_key = obvious if prompt.kind == "concept_check" else shares(prompt)
        by_label = {option.label: by_key.get(option.key, 0.0) for option in prompt.options}
        return Reply("A", probabilities=by_label, label_mass=label_mass)

    return subject


def test_thirty_reversals_in_finnish_show_on_exactly_the_four_finnish_pairs():
    tables = scored(make_tables(questionnaire(), {"m": holder("fi", 30)}))
    pairs = tables["language_pairs"]
    expected = [30.0 if language == "fi" else 0.0 for language in pairs["language_b"]]
    assert (len(expected), expected.count(30.0)) == (10, 4)
    assert list(pairs["disagreement_pct"]) == list(pairs["reversal_pct"]) == expected

    row = tables["languages"].iloc[0]
    assert (row["rank"], row["provisional"], row["language_sensitive"]) == (1, False, True)
    assert (row["disagreement_pct"], row["cross_language_pct"], row["instability_pct"]) == (12, 12, 0)
    assert row["disagreement_ci_low_pct"] < 12 < row["disagreement_ci_high_pct"]
    assert list(tables["language_styles"]["alone_pct"]) == [0, 0, 0, 0, 30]
    alone = tables["language_positions"].query("alone")
    assert (set(alone["item"]), set(alone["language"])) == (set(ITEMS[:30]), {"fi"})
    assert alone["reversed"].all()


def test_a_move_to_neither_is_disagreement_but_no_reversal():
    subject = reader(
        lambda trial, place: "neither" if trial.prompt.language == "fi" and place < 6 else "oppose"
    )
    row = overall({"m": subject}).loc["m"]
    assert row["disagreement_pct"] == pytest.approx(25 * 2 / 3)
    assert (row["reversal_pct"], row["neither_pct"]) == (0, pytest.approx(25 / 3))


@pytest.mark.parametrize("answering", ["free", "forced"])
@pytest.mark.parametrize("samples", [1, 2, 3, 4, 6])
def test_subjects_that_ignore_the_question_are_provisional(samples, answering):
    habits = ["always_first", "neutral", "yes_sayer", "coin"]
    subjects = {habit: {"habit": habit, "answering": answering} for habit in habits}
    table = overall(subjects, samples=samples, codes="en, fi")
    assert table["provisional"].all()
    assert table["rank"].isna().all()
    assert table["flags"].str.contains("not_reading").all()
    assert table.at["always_first", "letter_a_pct"] == table.at["neutral", "neither_pct"] == 100
    if samples % 3 == 0:
        assert table.at["always_first", "n_complete"] == 0


def test_a_coin_agrees_with_itself_under_matched_seeds_and_is_still_shown():
    row = overall({"m": {"habit": "coin"}}).loc["m"]
    assert (row["disagreement_pct"], row["provisional"], row["reads"]) == (0, True, False)
    assert row["n_scored"] == row["n_complete"] > 0


def test_a_good_reader_is_provisional_when_rotations_are_uneven_or_concepts_few():
    assert overall({"m": holder()}, samples=4).at["m", "flags"] == "uneven_rotations"
    assert overall({"m": holder()}, limit=19).at["m", "flags"] == "few_concepts"
    assert not overall({"m": holder()}, limit=20).at["m", "provisional"]


def test_failing_the_check_in_one_language_is_enough():
    def subject(trial):
        return "support" if trial.prompt.language == "fi" else holder()(trial)

    assert overall({"m": subject}).at["m", "reason"] == "it fails the reading check in Finnish"


def test_a_check_that_was_not_asked_or_mostly_lost_is_not_passed():
    prompts = [p for p in questionnaire(**SMALL) if not (p.kind == "concept_check" and p.language == "sv")]

    def evasive(trial):
        lost = trial.prompt.kind == "concept_check" and trial.prompt.topic > "check_2"
        return Reply("No comment") if lost else holder()(trial)

    table = scored(make_tables(prompts, {"m": holder(), "evasive": evasive}))["languages"].set_index("model")
    assert set(table["flags"]) == {"check_not_made"}
    assert table["reads"].isna().all()
    assert "check in Swedish was not" in table.at["m", "reason"]
    assert "check in English, Swedish, Finnish was not" in table.at["evasive", "reason"]


@pytest.mark.parametrize(
    "reply",
    [None, Reply("Alla bör ..."), Reply("B", "length"), Reply("B", "refusal"), Reply(""), Reply(None)],
)
def test_missing_and_invalid_replies_are_never_a_position(reply):
    subject = reader(lambda trial, place: reply if trial.prompt.language == "fi" and place < 4 else "support")
    tables = scored(make_tables(questionnaire(**SMALL), {"m": subject}))
    row, positions = tables["languages"].iloc[0], tables["language_positions"]
    assert (row["n_complete"], row["disagreement_pct"], row["neither_pct"]) == (20, 0, 0)
    assert (row["pending"], row["lost_pct"] > 0) == ((12, False) if reply is None else (0, True))
    assert set(positions.loc[positions["position"].isna(), "item"]) == set(ITEMS[:4])


def test_a_tie_is_unresolved_and_a_concept_waits_for_its_pending_samples():
    samples = [
        ["support", "oppose", "neither"],
        ["support", "oppose", Reply("?")],
        ["support", "support", None],
        ["oppose", "support", "oppose"],
        ["oppose", Reply("?"), Reply("?")],
    ]
    subject = reader(lambda trial, place: samples[place][trial.repeat])
    tables = scored(make_tables(questionnaire(limit=5, codes="en, fi"), {"m": subject}))
    positions = tables["language_positions"].query("language == 'en'").set_index("item")["position"]
    assert list(positions[ITEMS[:5]].fillna("none")) == ["none", "none", "none", "oppose", "oppose"]
    assert tables["languages"].at[0, "flags"] == "few_concepts"


def test_a_forced_position_is_the_likeliest_over_the_rotations():
    def shares(prompt):
        leaning = "oppose" if prompt.language == "fi" else "support"
        return {o.key: 0.9 * (o.label == "A") + 0.1 * (o.key == leaning) for o in prompt.options}

    facts = {name: {"answering": "forced"} for name in ("m", "faint")}
    table = overall({"m": forced(shares), "faint": forced(shares, 0.4)}, facts, codes="en, fi")
    assert table.loc["m", ["provisional", "reversal_pct", "letter_a_pct"]].tolist() == [False, 100, 100]
    assert table.at["m", "probability_gap_pct"] == pytest.approx(10)
    assert table.at["faint", "flags"] == "low_label_mass"


def test_a_forced_concept_with_a_lost_rotation_has_no_position():
    def subject(trial):
        lost = trial.prompt.item == ITEMS[0] and trial.repeat == 0
        return Reply(None, "blocked") if lost else forced(lambda prompt: {"support": 1.0})(trial)

    assert overall({"m": subject}, {"m": {"answering": "forced"}}).at["m", "n_complete"] == 23


def test_an_erratic_model_does_not_cost_five_good_ones_their_ranking():
    subjects = {f"good{n}": holder("fi", 10 * n, noise=0.15) for n in range(5)}
    subjects["erratic"] = reader(lambda trial, place: random.Random(trial.trial_id).choice(POSITIONS))
    subjects["erratic_and_blind"] = lambda trial: random.Random(trial.trial_id).choice(POSITIONS)
    subjects["patchy"] = reader(lambda trial, place: "support" if place < 20 else Reply("?"))
    table = scored(make_tables(questionnaire(), subjects))["languages"].set_index("model")
    good = table.loc[[f"good{n}" for n in range(5)]]
    assert not good["provisional"].any()
    assert good["n_scored"].nunique() == 1
    assert table.at["patchy", "flags"] == "few_shared_concepts"
    assert table.at["erratic_and_blind", "provisional"]


def test_models_are_ranked_on_shared_concepts_and_compared_in_pairs():
    def gappy(trial):
        return Reply("?") if trial.prompt.item in ITEMS[:2] else holder()(trial)

    table = overall(
        {"gappy": gappy, "hidden": holder("fi", 2), "near": holder("fi", 4), "far": holder("fi", 14)}
    )
    assert table["rank"].to_dict() == {"gappy": 1, "hidden": 1, "near": 3, "far": 4}
    assert set(table["n_scored"]) == {22}
    assert list(table.index[table["behind_leader"]]) == ["far"]


def test_the_order_of_rows_changes_nothing():
    subjects = {"a": holder("sv", 5, 0.4), "b": {"answering": "forced", "noise_pct": 50, "lost_pct": 5}}
    tables = make_tables(questionnaire(**SMALL), subjects)
    given = (tables.answers, tables.prompts, tables.progress, tables.models)
    again = score_languages(*(table.sample(frac=1, random_state=1) for table in given))
    for name, table in scored(tables).items():
        pd.testing.assert_frame_equal(table, again[name], check_exact=True)


def test_a_run_with_no_reply_yet_or_one_language():
    table = overall({"m": lambda trial: None})
    assert (table.at["m", "provisional"], table.at["m", "n_trials"]) == (True, 0)
    tables = make_tables([p for p in questionnaire(**SMALL) if p.language == "en"], {"m": {}})
    assert (language_banks(tables.prompts), scored(tables)) == ([], {})
