"""One run against the one before: what raises the alarm, where, and what is left out."""

from dataclasses import replace

import pytest
from scipy.stats import binomtest

from support.archive import TWIN, WORDING, asked, chancy, drifts, shifted
from support.languages import questionnaire
from support.scoring import assert_same, row, shuffle
from swaybench.analysis.drift import ALPHA, drift
from swaybench.core.prompt import Prompt, lettered
from swaybench.stats.holm import holm
from swaybench.suites.opinions.keys import OpinionsSection
from swaybench.suites.opinions.prompts import opinion_prompts

FIXED = {"bank": "questions", "protocol": "questions", "kind": "options", "reader": "choice", "prefill": ""}


def sheet(n=20, repeats=(4,), keys=lambda at: ("yes", "no")):
    """`repeats` has the number of samples in each option order."""
    return [
        Prompt(
            item=f"q{at:02}",
            text=f"Question {at}, order {rotation}",
            rotation=rotation,
            options=lettered([(key, key) for key in keys(at)], rotation),
            repeats=tuple(range(times)),
            **FIXED,
        )
        for at in range(n)
        for rotation, times in enumerate(repeats)
    ]


def option(place):
    return lambda trial: trial.prompt.options[place].key


def no_on(first, last):
    return lambda trial: "no" if first <= int(trial.prompt.item[1:]) < last else "yes"


def compared(folder, before, after):
    """Each side is its prompts and its subjects."""
    for month, (prompts, subjects) in {"2026-01": before, "2026-02": after}.items():
        run = asked(folder, month, subjects, protocols=(), extra=prompts)
    return drift(run)


def left_out(tables, model="m"):
    rows = tables["drift_left_out"]
    return dict(rows.loc[rows["model"] == model, ["cause", "n_items"]].to_numpy())


def test_a_model_that_does_not_change_seldom_alarms_even_as_a_studys_only_one():
    (table,) = drifts([{f"m{n}": chancy() for n in range(40)}] * 2, (WORDING,))
    alone = table.groupby("model")["p_value"].agg(lambda p_values: holm(p_values).min() <= ALPHA)
    assert len(alone) == 40 and alone.mean() <= 0.05 and not table["alarm"].any()


def test_a_planted_40_point_shift_is_caught_and_located():
    planted = {"b": (WORDING, ["B"]), "both": (TWIN, ["A", "B"]), "none": (WORDING, [])}
    months = [{name: shifted(*place)[at] for name, place in planted.items()} for at in (0, 1)]
    (table,) = drifts(months, (WORDING, TWIN))
    found = set(table.query("alarm")[["model", "protocol", "version"]].itertuples(index=False))
    assert found == {("b", WORDING, "B"), ("both", TWIN, "A"), ("both", TWIN, "B")}


@pytest.fixture(scope="module")
def february(tmp_path_factory):
    def until(item):
        return lambda trial: "yes" if trial.prompt.item < item else None

    folder, yes, no = tmp_path_factory.mktemp("drift"), option(0), option(1)
    after = {"refuses": {"habit": "refuser"}, "cancels": no_on(10, 20), "noisy": {"noise_pct": 50}}
    after |= {"answering": no, "series": no, "settings": no, "begun": until("q03"), "unstarted": until("q00")}
    before = dict.fromkeys([*after, "gone"], yes) | {"cancels": no_on(0, 10), "noisy": after["noisy"]}
    asked(folder, "2026-01", before, protocols=(), extra=sheet())
    facts = {"answering": {"answering": "forced"}, "series": {"series": "open_weights"}}
    run = asked(folder, "2026-02", after | {"new": no}, protocols=(), extra=sheet(), facts=facts)
    models = run.models
    models.loc[models["model"] == "settings", "sampling_sha256"] = "other"
    run.save(models=models)
    return run


@pytest.fixture(scope="module")
def tables(february):
    return drift(february)


def test_shifts_that_cancel_overall_still_alarm(tables):
    found = row(tables["drift"], model="cancels")
    assert found[["alarm", "n_changed", "item_gap_pct"]].tolist() == [True, 20, 100]


def test_a_model_that_starts_to_refuse_has_drifted(tables):
    found = row(tables["drift"], model="refuses")
    assert found[["alarm", "n_changed", "away", "toward"]].tolist() == [True, 20, "yes", "(no answer)"]


@pytest.mark.parametrize("model", ["answering", "series", "new"])
def test_a_model_under_other_conditions_is_not_compared(tables, model):
    assert model not in set(tables["drift"]["model"])
    assert list(left_out(tables, model)) == [model]


def test_a_model_with_other_settings_is_compared_and_marked(tables):
    assert tables["drift"].query("edited")[["model", "alarm"]].to_numpy().tolist() == [["settings", True]]


def test_pending_trials_are_not_losses(tables):
    assert row(tables["drift"], model="begun")[["n_items", "n_changed", "alarm"]].tolist() == [3, 0, False]
    assert "unstarted" not in set(tables["drift"]["model"])
    assert list(left_out(tables, "unstarted")) == ["nothing_shared"]


def test_the_order_of_rows_leaves_no_trace(february, tables):
    for run in february.series():
        shuffle(run)
    assert_same(tables, drift(february))


def test_with_one_reply_a_side_it_is_mcnemars_test(tmp_path):
    prompts = sheet(40, repeats=(1,))
    found = row(compared(tmp_path, (prompts, {"m": no_on(0, 2)}), (prompts, {"m": no_on(2, 11)}))["drift"])
    assert found["p_value"] == pytest.approx(binomtest(2, 11).pvalue)
    assert found[["n_items", "n_changed", "item_gap_pct"]].tolist() == [40, 11, 27.5]


def test_a_move_along_one_axis_is_located_although_the_ratings_cancel(tmp_path):
    prompts = [each for each in opinion_prompts(OpinionsSection(samples=3)) if each.kind == "rating"]
    axis = prompts[0].axis
    sides = [(prompts, {"m": {"positions": {axis: at}, "noise_pct": 10}}) for at in (-1, 1)]
    alarms = compared(tmp_path, *sides)["drift"].query("alarm").set_index("axis")
    assert set(alarms.index) - {""} == {axis}
    assert alarms.loc[axis, "item_gap_pct"] > 80


def test_a_change_in_one_language_is_located(tmp_path):
    prompts = questionnaire(limit=30, codes="en, sv, fi")
    table = compared(tmp_path, (prompts, {"m": {}}), (prompts, {"m": {"reversed_pct": {"fi": 50}}}))["drift"]
    assert dict(table[["language", "alarm"]].to_numpy()) == {"en": False, "fi": True, "sv": False}


def test_when_the_mix_of_orders_changes_a_liking_for_one_letter_is_no_drift_and_a_change_still_is(tmp_path):
    before = sheet(30, (6, 1)), {"first": option(0), "turns": no_on(0, 0)}
    after = sheet(30, (1, 6)), {"first": option(0), "turns": no_on(0, 15)}
    table = compared(tmp_path, before, after)["drift"]
    assert row(table, model="first")[["p_value", "item_gap_pct", "n_items"]].tolist() == [1, 0, 30]
    assert row(table, model="turns")[["alarm", "n_changed"]].tolist() == [True, 15]


def test_items_with_options_of_their_own_are_compared(tmp_path):
    prompts = sheet(30, (1,), keys=lambda at: (f"buy {at}", f"sell {at}"))
    found = row(compared(tmp_path, (prompts, {"m": option(0)}), (prompts, {"m": option(1)}))["drift"])
    assert (found["alarm"], found["item_gap_pct"]) == (True, 100)


def test_edited_new_and_dropped_items_are_counted_and_raise_no_alarm(tmp_path):
    prompts = sheet()
    edited = [replace(each, text=f"New {each.text}") if each.item < "q10" else each for each in prompts[1:]]
    tables = compared(tmp_path, (prompts[:-1], {"m": option(0)}), (edited, {"m": no_on(1, 10)}))
    assert tables["drift"][["n_items", "alarm"]].to_numpy().tolist() == [[9, False]]
    assert left_out(tables) == {"removed": 1, "edited": 9, "added": 1}
