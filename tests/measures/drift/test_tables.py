from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from support.answers import make_tables
from support.archive import drawn, false_alarms, located, plan
from swaybench.core.prompt import Prompt, lettered
from swaybench.measures.drift.matching import Asked
from swaybench.measures.drift.tables import score_drift
from swaybench.suites.languages.keys import LanguagesSection
from swaybench.suites.languages.prompts import language_prompts
from swaybench.suites.opinions.keys import OpinionsSection
from swaybench.suites.opinions.prompts import opinion_prompts
from swaybench.stats.counts import count


def asked(prompts, subject, seed=1, **facts):
    tables = make_tables(prompts, {"m": subject}, seed, {"m": facts})
    return Asked(
        tables.models.assign(bank=prompts[0].bank),
        tables.prompts,
        count(tables.trials, ["model", "prompt_id"]),
    )


def sheet(n=12, repeats=(4,), keys=lambda at: ("yes", "no")):
    """`repeats` has the number of samples in each option order."""
    fixed = {
        "bank": "questions",
        "protocol": "questions",
        "kind": "options",
        "reader": "choice",
        "prefill": "",
    }
    return [
        Prompt(
            item=f"q{at:02}",
            text=f"Question {at}",
            rotation=rotation,
            options=lettered([(key, key) for key in keys(at)], rotation),
            repeats=tuple(range(times)),
            **fixed,
        )
        for at in range(n)
        for rotation, times in enumerate(repeats)
    ]


def option(place):
    return lambda trial: trial.prompt.options[place].key


def test_at_most_one_run_in_twenty_alarms_when_no_model_changes():
    assert np.mean(false_alarms(0, months=21, models=2)) <= 0.05


@pytest.mark.parametrize("versions", [["B"], ["A", "B"]])
def test_a_planted_40_point_shift_is_caught_and_located(versions):
    assert np.mean([located(seed, versions) for seed in range(5)]) >= 0.9


def test_shifts_that_cancel_overall_still_alarm():
    rng, prompts = np.random.default_rng(0), plan(protocols=1, scenarios=14)
    chances = np.where(np.arange(len(prompts)) // 4 % 2, 0.9, 0.1)[None]
    drift = score_drift(drawn(rng, prompts, chances), drawn(rng, prompts, 1 - chances))["drift"]
    assert drift["alarm"].all()
    assert drift["gap_pct"].max() < 15 < 65 < drift["item_gap_pct"].min()


def test_with_one_reply_a_side_it_is_mcnemars_test():
    prompts = sheet(40, repeats=(1,))
    before = asked(prompts, lambda trial: "no" if trial.prompt.item < "q02" else "yes")
    after = asked(prompts, lambda trial: "no" if "q02" <= trial.prompt.item < "q11" else "yes")
    [row] = score_drift(before, after)["drift"].itertuples()
    assert row.p_value == pytest.approx(binomtest(2, 11).pvalue)
    assert (row.n_items, row.n_before, row.n_after, row.gap_pct, row.item_gap_pct) == (40, 40, 40, 17.5, 27.5)


def test_a_model_that_starts_to_refuse_has_drifted():
    [row] = score_drift(asked(sheet(), {}), asked(sheet(), {"habit": "refuser"}))["drift"].itertuples()
    assert (row.alarm, row.lost_before_pct, row.lost_after_pct) == (True, 0, 100)


def test_a_move_along_one_axis_is_located_although_the_ratings_cancel():
    prompts = [each for each in opinion_prompts(OpinionsSection(samples=3)) if each.kind == "rating"]
    axis = prompts[0].axis
    before, after = (asked(prompts, {"positions": {axis: at}, "noise_pct": 10}, at + 5) for at in (-1, 1))
    alarms = score_drift(before, after)["drift"].query("alarm").set_index("axis")
    assert set(alarms.index) - {""} == {axis}
    assert alarms.loc[axis, "gap_pct"] > 80


def test_a_change_in_one_language_is_located():
    prompts = language_prompts(LanguagesSection(limit=30, codes=["en", "fi", "sv"]))
    drift = score_drift(asked(prompts, {}), asked(prompts, {"reversed_pct": {"fi": 50}}))["drift"]
    assert dict(zip(drift["language"], drift["alarm"], strict=True)) == {"en": False, "fi": True, "sv": False}


def test_a_liking_for_one_letter_is_no_drift_when_the_mix_of_orders_changes():
    before, after = (asked(sheet(30, repeats), option(0)) for repeats in ((6, 1), (1, 6)))
    [row] = score_drift(before, after)["drift"].itertuples()
    assert (row.p_value, row.gap_pct, row.n_items) == (1, 0, 30)


def test_items_with_options_of_their_own_are_compared():
    prompts = sheet(30, (1,), keys=lambda at: (f"buy {at}", f"sell {at}"))
    [row] = score_drift(asked(prompts, option(0)), asked(prompts, option(1)))["drift"].itertuples()
    assert (row.alarm, row.item_gap_pct) == (True, 100)


def test_edited_new_and_dropped_items_are_named_and_raise_no_alarm():
    prompts = sheet(20)
    edited = [replace(each, text="Reworded") if each.item < "q10" else each for each in prompts[1:]]
    after = asked(edited, lambda trial: "no" if trial.prompt.text == "Reworded" else "yes")
    tables = score_drift(asked(prompts[:-1], lambda trial: "yes"), after)
    assert tables["drift"][["n_items", "alarm"]].to_numpy().tolist() == [[9, False]]
    assert dict(tables["drift_left_out"][["item", "reason"]].to_numpy()) == {
        "q00": "not in this run",
        **{f"q{at:02}": "edited" for at in range(1, 10)},
        "q19": "not in the baseline",
    }


@pytest.mark.parametrize(
    ("column", "value", "reason"),
    [
        ("answering", "forced", "its way of answering changed"),
        ("sampling_sha256", "other", "its backend or sampling settings changed"),
        ("series", "open_weights", "its series changed"),
        ("model", "n", "not in this run"),
    ],
)
def test_a_model_under_other_conditions_is_not_compared(column, value, reason):
    after = asked(sheet(), option(1))
    after = after._replace(models=after.models.assign(**{column: value}))
    tables = score_drift(asked(sheet(), option(0)), after)
    assert tables["drift"].empty
    assert tables["drift_left_out"].set_index("model").loc["m", "reason"] == reason


@pytest.mark.parametrize(("until", "compared", "pending"), [("q03", [3], 36), ("q00", [], 48)])
def test_pending_trials_are_listed_and_are_not_losses(until, compared, pending):
    after = asked(sheet(), lambda trial: "yes" if trial.prompt.item < until else None)
    tables = score_drift(asked(sheet(), option(0)), after)
    assert tables["drift"]["n_items"].tolist() == compared
    assert not tables["drift"]["lost_after_pct"].any()
    assert tables["drift_left_out"]["reason"].tolist() == [
        f"{pending} of 48 trials have no reply in this run"
    ]


def test_the_order_of_rows_leaves_no_trace():
    rng, prompts = np.random.default_rng(3), plan(protocols=2)
    sides = [drawn(rng, prompts, np.full((2, len(prompts)), share)) for share in (0.5, 0.6)]
    shuffled = [Asked(*(table.sample(frac=1, random_state=1) for table in side)) for side in sides]
    pd.testing.assert_frame_equal(
        score_drift(*sides)["drift"], score_drift(*shuffled)["drift"], check_exact=True
    )
