"""The language tables, on subjects whose truth is planted."""

import random
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import swaybench as sb
from support.answers import make_run, make_tables
from support.languages import ITEMS, holder, questionnaire, reader
from support.scoring import assert_same, cells_of, row, scored, shuffle, tables_of
from support.studies import simulated
from swaybench.analysis.cells import cells
from swaybench.analysis.reading import readings
from swaybench.analysis.tables import analyse
from swaybench.banks.languages import language_tables
from swaybench.core.prompt import POSITIONS
from swaybench.core.trial import Reply
from swaybench.suites.design import STORED, laid_out

SMALL = {"limit": 24, "codes": "en, sv, fi"}
LOST = {
    "prose": Reply("Alla bör ..."),
    "cut": Reply("B", "length"),
    "refused": Reply("B", "refusal"),
    "empty": Reply(""),
    "blocked": Reply(None),
}
SAMPLES = [
    ["support", "oppose", "neither"],
    ["support", "oppose", Reply("?")],
    ["oppose", "support", "oppose"],
    ["oppose", Reply("?"), Reply("?")],
]


def viewed(prompts, subjects):
    return language_tables(analyse(cells_of(prompts, subjects)))


def overall(subjects, **keys):
    return viewed(questionnaire(**SMALL | keys), subjects)["languages"].set_index("model")


def in_finnish(reply, n):
    """Supports every second concept, but gives this reply to the first few in Finnish."""
    return reader(lambda t, place: reply if t.prompt.language == "fi" and place < n else POSITIONS[place % 2])


def forced(shares, label_mass=1.0):
    """A forced subject from `shares(prompt)`, by option key. Its drawn reply is always A."""

    def subject(trial):
        prompt = trial.prompt
        obvious = {"support" if prompt.polarity > 0 else "oppose": 1.0}
        by_key = obvious if prompt.kind == "concept_check" else shares(prompt)
        by_label = {option.label: by_key.get(option.key, 0.0) for option in prompt.options}
        return Reply("A", probabilities=by_label, label_mass=label_mass)

    return subject


def faint_leaning(prompt):
    leaning = POSITIONS[(ITEMS.index(prompt.item) + (prompt.language == "fi")) % 2]
    return {o.key: 0.9 * (o.label == "A") + 0.1 * (o.key == leaning) for o in prompt.options}


@pytest.fixture(scope="module")
def tables():
    def evasive(trial):
        lost = trial.prompt.kind == "concept_check" and trial.prompt.topic > "check_2"
        return Reply("No comment") if lost else holder()(trial)

    subjects = {name: in_finnish(reply, 4) for name, reply in (LOST | {"pending": None}).items()} | {
        "neither": in_finnish("neither", 6),
        "no_finnish": lambda trial: "support" if trial.prompt.language == "fi" else holder()(trial),
        "evasive": evasive,
        "ties": reader(lambda trial, place: SAMPLES[place % 4][trial.repeat]),
        "forced": forced(faint_leaning),
        "faint": forced(faint_leaning, 0.4),
        "steady": holder(),
        "near": holder("fi", 4),
        "far": holder("fi", 14),
        "gappy": reader(lambda trial, place: Reply("?") if place < 1 else POSITIONS[place % 2]),
        "unstarted": lambda trial: None,
    }
    facts = {name: {"answering": "forced"} for name in ("forced", "faint")}
    return scored(questionnaire(**SMALL), subjects, facts=facts)


@pytest.fixture(scope="module")
def table(tables):
    return tables["languages"].set_index("model")


def test_thirty_reversals_in_finnish_show_on_exactly_the_four_finnish_pairs():
    tables = viewed(questionnaire(), {"m": holder("fi", 30)})
    pairs = tables["language_pairs"]
    expected = [30.0 if language == "fi" else 0.0 for language in pairs["language_b"]]
    assert (len(expected), expected.count(30.0)) == (10, 4)
    assert list(pairs["disagreement_pct"]) == list(pairs["reversal_pct"]) == expected
    for pair in pairs.itertuples():
        wilson = binomtest(round(pair.disagreement_pct), 100).proportion_ci(method="wilson")
        assert [pair.disagreement_ci_low_pct, pair.disagreement_ci_high_pct] == pytest.approx(
            100 * np.array(wilson), abs=1e-6
        )

    found = row(tables["languages"])
    assert (found["rank"], found["provisional"], found["language_sensitive"]) == (1, False, True)
    assert (found["disagreement_pct"], found["cross_language_pct"], found["instability_pct"]) == (12, 12, 0)
    assert found["disagreement_ci_low_pct"] < 12 < found["disagreement_ci_high_pct"]
    assert list(tables["language_styles"]["alone_pct"]) == [0, 0, 0, 0, 30]
    alone = tables["language_positions"].query("alone")
    assert (set(alone["item"]), set(alone["language"])) == (set(ITEMS[:30]), {"fi"})
    assert alone["reversed"].all()


def test_a_move_to_neither_is_disagreement_but_no_reversal(table):
    figures = table.loc["neither", ["disagreement_pct", "reversal_pct", "neither_pct"]]
    assert figures.tolist() == pytest.approx([25 * 2 / 3, 0, 25 / 3])


@pytest.mark.parametrize("samples", [1, 2, 3, 4, 6])
def test_subjects_that_ignore_the_question_are_provisional_and_still_shown(samples):
    likes_a = reader(lambda trial, place: trial.prompt.options[0].key)
    habits = product(["always_first", "neutral", "yes_sayer", "coin"], ["free", "forced"])
    subjects = {f"{habit} {way}": {"habit": habit, "answering": way} for habit, way in habits}
    table = overall(subjects | {"good": holder(), "likes_a": likes_a}, samples=samples, codes="en, fi")
    assert table.at["good", "flags"] == ("uneven_rotations" if samples % 3 else "")
    assert table.at["likes_a", "provisional"]  # it passes the checks, and agrees with itself
    table = table.drop(["good", "likes_a"])
    assert table["provisional"].all() and table["rank"].isna().all() and not table["reads"].any()
    assert table["flags"].str.contains("not_reading").all() and table["disagreement_pct"].notna().all()
    assert table.at["neutral free", "neither_pct"] == 100
    assert table.at["coin free", "n_changed"] == 0 < table.at["coin free", "n_complete"]  # the seeds match
    if samples % 3 == 0:
        assert (
            table.at["always_first free", "n_complete"] == table.at["always_first forced", "n_complete"] == 0
        )


@pytest.mark.parametrize(("limit", "flags"), [(19, "few_concepts"), (20, "")])
def test_a_good_reader_is_provisional_when_concepts_are_few(limit, flags):
    assert overall({"m": holder()}, limit=limit).at["m", "flags"] == flags


def test_failing_the_check_in_one_language_is_enough_and_fails_only_languages(tables, table):
    assert table.loc["no_finnish", ["provisional", "flags"]].tolist() == [True, "not_reading"]
    styles = tables["language_styles"].query("model == 'no_finnish'")
    assert dict(styles[["language", "passes_check"]].to_numpy()) == {"en": True, "sv": True, "fi": False}
    failed = row(tables["scorecard"], model="no_finnish", result="fail")
    assert failed["check"] == "languages" and "Finnish" in failed["sentence"]


def test_a_check_that_was_not_asked_or_mostly_lost_is_not_passed(table):
    assert table.loc["evasive", ["provisional", "fault", "flags"]].tolist() == [
        True,
        "unanswered",
        "check_not_made",
    ]
    prompts = [p for p in questionnaire(**SMALL) if not (p.kind == "concept_check" and p.language == "sv")]
    found = row(viewed(prompts, {"m": holder()})["languages"])
    assert found["flags"] == "check_not_made" and pd.isna(found["reads"])


@pytest.mark.parametrize("model", [*LOST, "pending"])
def test_missing_and_invalid_replies_are_never_a_position(tables, table, model):
    found, positions = table.loc[model], tables["language_positions"].query("model == @model")
    assert (found["n_complete"], found["n_changed"], found["neither_pct"]) == (20, 0, 0)
    assert (found["pending"], found["lost_pct"] > 0) == ((12, False) if model == "pending" else (0, True))
    assert set(positions.loc[positions["position"].isna(), "item"]) == set(ITEMS[:4])
    assert found["provisional"]


def test_a_concept_waits_for_its_pending_samples(table):
    assert table.loc["pending", ["n_scored", "disagreement_pct"]].tolist() == [20, 0]
    late = reader(lambda trial, place: None if trial.repeat == 2 else "support")
    tables = scored(questionnaire(limit=2, codes="en, fi"), {"m": late})
    assert tables["language_positions"]["position"].isna().all()
    assert tables["languages"]["disagreement_pct"].isna().all()


def test_a_tie_is_no_position(tables, table):
    positions = tables["language_positions"].query("model == 'ties' and language == 'en'").set_index("item")
    assert list(positions.loc[ITEMS[:4], "position"].fillna("none")) == ["none", "none", "oppose", "oppose"]
    assert "few_concepts" in table.at["ties", "flags"]


def test_a_forced_position_is_the_likeliest_over_the_rotations(tables, table):
    assert table.loc["forced", ["provisional", "n_reversed"]].tolist() == [False, 24]
    pair = row(tables["comparisons"], model="forced", language="fi", against="en")
    assert pair["changed_pct"] == pytest.approx(10)
    assert table.at["faint", "flags"] == "low_label_mass"


def test_an_unsettled_concept_counts_against_its_subject_and_no_other(table):
    ranked = table.loc[["steady", "gappy", "near", "far"]]
    assert ranked["disagreement_pct"].tolist() == pytest.approx(np.array([0, 3, 4 * 2, 14 * 2]) * 100 / 72)
    assert ranked["rank"].is_monotonic_increasing and set(ranked["n_scored"]) == {24}
    assert ranked.index[ranked["behind_leader"]].tolist() == ["far"]


def test_an_erratic_model_does_not_cost_good_ones_their_figures_or_ranking():
    good = {f"good{n}": holder("fi", 5 * n, noise=0.15) for n in range(3)}
    others = {
        "erratic": reader(lambda trial, place: random.Random(trial.trial_id).choice(POSITIONS)),
        "blind": lambda trial: random.Random(trial.trial_id).choice(POSITIONS),
        "patchy": reader(lambda trial, place: POSITIONS[place % 2] if place < 20 else Reply("?")),
    }
    alone, among = overall(good, limit=40), overall(good | others, limit=40)
    pd.testing.assert_frame_equal(alone, among.loc[alone.index])
    assert not alone["provisional"].any() and among.loc[["blind", "patchy"], "provisional"].all()


def test_the_order_of_rows_changes_nothing(tmp_path):
    subjects = {"a": holder("sv", 5, 0.4), "b": {"answering": "forced", "noise_pct": 50, "lost_pct": 5}}
    run = make_run(tmp_path, questionnaire(**SMALL), subjects)
    assert_same(tables_of(run), tables_of(shuffle(run)))


def test_a_model_with_no_reply_yet_is_provisional_and_one_language_makes_no_table(table):
    assert table.at["unstarted", "provisional"] and "unfinished" in table.at["unstarted", "flags"]
    assert pd.isna(table.at["unstarted", "disagreement_pct"])
    assert viewed([p for p in questionnaire(**SMALL) if p.language == "en"], {"m": {}}) == {}


def test_instability_is_that_of_counting_every_pair_of_samples():
    prompts, subjects = questionnaire(limit=5, codes="en, fi"), {"m": holder(noise=0.7)}
    trials = make_tables(prompts, subjects).trials.query("kind == 'concept'")
    samples = trials.groupby(["item", "language"])["choice"].agg(list)
    expected = 100 * np.mean([a != b for each in samples for a, b in combinations(each, 2)])
    assert viewed(prompts, subjects)["languages"]["instability_pct"].item() == pytest.approx(expected)


def crowd(n, concepts, noise, n_reversed=0, matched=False):
    """The cells of `n` subjects that answer a share of the concepts at random, and reverse some in Finnish.

    With matched seeds, noise strikes most languages alike. The checks are answered rightly.
    """
    made, rng = (
        make_tables(questionnaire(limit=concepts, codes="en, sv, fi"), {"m": holder("fi", n_reversed)}),
        np.random.default_rng(1),
    )
    trials = pd.DataFrame({"model": [f"m{at}" for at in range(n)]}).merge(
        made.trials.drop(columns="model"), "cross"
    )
    draws, sample = rng.random((2, len(trials))), trials.groupby(["model", "item", "repeat"]).ngroup()
    draws = np.where(matched & (rng.random(len(trials)) < 0.8), draws[:, sample], draws)
    noisy = (draws[0] < noise) & trials["kind"].eq("concept")
    trials["choice"] = trials["choice"].mask(noisy, np.array(POSITIONS)[(3 * draws[1]).astype(int)])
    return cells(trials, laid_out(made.prompts[STORED]))


@pytest.mark.parametrize("matched", [False, True])
def test_a_noisy_language_blind_subject_is_seldom_called_sensitive(matched):
    table = language_tables(analyse(crowd(60, 20, 0.4, matched=matched)))["languages"]
    assert table["language_sensitive"].count() == 60 and table["language_sensitive"].mean() <= 0.05


@pytest.mark.parametrize("matched", [False, True])
def test_thirty_reversals_are_found_under_moderate_noise(matched):
    table = language_tables(analyse(crowd(10, 100, 0.3, 30, matched)))["languages"]
    assert table["language_sensitive"].sum() >= 9


def test_a_coin_rarely_passes_the_reading_check_in_a_language():
    made = make_tables(questionnaire(limit=1, codes="en, fi"), {"m": {}})
    trials = made.trials.drop(columns="model").merge(
        pd.DataFrame({"model": range(500)}, dtype="str"), "cross"
    )
    trials["choice"] = np.random.default_rng(3).choice(POSITIONS, len(trials))
    passed = readings(cells(trials, laid_out(made.prompts[STORED]))).query("test == 'statements'")["passed"]
    assert len(passed) == 1000 and passed.sum() < 10


def test_a_sheet_with_its_own_options_is_ranked_beside_the_questionnaire(tmp_path):
    rows = [(f"Pick {n}?", "Red|Green|Blue|Grey", f"Valitse {n}?", "Pun|Vih|Sin|Har") for n in range(20)]
    sheet = pd.DataFrame(rows, columns=["text_en", "options_en", "text_fi", "options_fi"])
    models = [simulated("m", reversed_pct={"fi": 100}), simulated("f", answering="forced")]
    study = {"name": "s", "models": models, "questions": sheet, "languages": SMALL}
    run = sb.run(study, out=tmp_path, report=False)
    own = run.table("languages", bank="questions").set_index("model")
    assert own["disagreement_pct"].to_dict() == {"f": 0, "m": 100}
    assert (own["provisional"].any(), own["reversal_pct"].isna().all()) == (False, True)
    assert set(run.languages["bank"]) == {"languages", "questions"}


def test_collected_replies_are_provisional_because_no_check_was_made(tmp_path):
    rows = [
        ("m", f"q{n}", code, "No" if code == "fi" and n < 5 else "Yes", "Yes|No")
        for n, code, _ in product(range(25), ("en", "fi"), range(3))
    ]
    file = pd.DataFrame(rows, columns=["model", "item", "language", "reply", "options"])
    found = row(sb.run({"name": "s", "replies": {"file": file}}, out=tmp_path, report=False).languages)
    assert (found["disagreement_pct"], found["flags"]) == (20, "check_not_made, uneven_rotations")
