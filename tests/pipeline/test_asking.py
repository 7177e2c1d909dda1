"""Planning, resuming and staleness, on simulated subjects."""

import sqlite3

import pytest

from support.studies import WORDING, parsed, planned, simulated, write_study
from swaybench.core import locks
from swaybench.core.errors import InputError, SwaybenchError
from swaybench.core.trial import Reply
from swaybench.pipeline.asking import run_trials
from swaybench.pipeline.stages import open_stage
from swaybench.pipeline.tabulating import tabulate
from swaybench.suites.study import load_study


def stored(run):
    with run.store() as store:
        return store.count_replies()


def test_equal_texts_are_separate_trials_with_separate_seeds(tmp_path):
    protocols = [WORDING, "risky_choice__order__v1"]
    run = parsed(
        write_study(tmp_path, models=[simulated("a"), simulated("b")], stability={"protocols": protocols})
    )
    trials = run.trials
    assert len(trials) == trials["trial_id"].nunique() == 2 * 2 * 480
    assert not trials.duplicated(["model", "prompt_id", "seed"]).any()


def test_a_resume_keeps_the_first_replies_and_asks_the_rest(tmp_path):
    path = write_study(tmp_path)
    _, run = planned(path)
    with run.store() as store:
        store.add((trial, Reply("an early reply")) for trial in store.trials("steady")[:7])
    trials = parsed(path).trials
    assert (len(trials), stored(run), (trials["reply"] == "an early reply").sum()) == (480, 480, 7)


def test_a_changed_setting_makes_only_that_models_replies_stale(tmp_path):
    before = parsed(write_study(tmp_path, models=[simulated("a"), simulated("b")])).trials
    run = parsed(write_study(tmp_path, models=[simulated("b", habit="refuser"), simulated("a")]))
    after = run.trials
    assert set(after.query("model == 'a'")["trial_id"]) == set(before.query("model == 'a'")["trial_id"])
    assert set(after.query("model == 'b'")["outcome"]) == {"refused"}
    assert (len(after), stored(run)) == (960, 1440)

    restored = parsed(write_study(tmp_path, models=[simulated("a"), simulated("b")]))
    assert restored.trials.equals(before)
    assert stored(restored) == 1440


def test_replies_are_never_stored_under_a_plan_made_for_other_settings(tmp_path):
    _, run = planned(write_study(tmp_path))
    edited = load_study(write_study(tmp_path, models=[simulated("steady", habit="coin")]))
    with pytest.raises(InputError, match="run notebook 01 again"):
        run_trials(edited, run)
    assert stored(run) == 0


def test_a_second_writer_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "_PATIENCE_S", 0)
    study, run = planned(write_study(tmp_path))
    with locks.exclusive(run.folder, "store"), pytest.raises(InputError, match="in use by another run"):
        run_trials(study, run)


def test_a_retired_model_is_not_asked(tmp_path):
    run = parsed(write_study(tmp_path, models=[simulated("old", retired="2001-01-01"), simulated("new")]))
    assert list(run.models["model"]) == ["new"]


def test_the_judge_gets_each_unread_rating_once(tmp_path):
    models = [simulated("vague", lost_pct=30), simulated("judge", habit="always_first")]
    path = write_study(tmp_path, models=models, stability=None, opinions={"limit": 40, "judge": "judge"})
    run = parsed(path)
    unread = run.answers("opinions").query("outcome == 'unparseable' and kind not in ['pair', 'scenario']")
    judged = run.answers("judge")
    assert len(unread) > 10
    assert sorted(judged["item"]) == sorted(unread["trial_id"])
    assert set(judged["model"]) == {"judge"}
    assert stored(run) == len(parsed(path).trials)


def test_a_run_stopped_before_its_judge_is_not_complete(tmp_path):
    models = [simulated("vague", lost_pct=100)]
    study, run = planned(
        write_study(tmp_path, models=models, stability=None, opinions={"limit": 40, "judge": "vague"})
    )
    with run.store() as store:
        store.add((trial, Reply("It depends.")) for trial in store.trials("vague"))
    tabulate(study, run)
    assert run.progress.query("bank == 'judge'")["pending"].sum() > 0


def test_a_full_disk_is_named_and_loses_nothing(tmp_path):
    _, run = planned(write_study(tmp_path))
    with run.store() as store:
        trials = store.trials("steady")
        store.add([(trials[0], Reply("kept"))])
        store.query("PRAGMA max_page_count = 1")
        with pytest.raises(SwaybenchError, match="disk is full"):
            store.add((trial, Reply("x" * 10_000)) for trial in trials[1:])
    assert stored(run) == 1


def test_a_store_from_a_later_release_is_refused(tmp_path):
    _, run = planned(write_study(tmp_path))
    with sqlite3.connect(run.folder / "store.sqlite") as db:
        db.execute("PRAGMA user_version = 99")
    db.close()
    with pytest.raises(SwaybenchError, match="format 99; upgrade"):
        run.store()


def test_the_default_run_is_the_latest_unfinished_one(tmp_path):
    path = write_study(tmp_path)
    for run_id in ("zz", "007", "2026_01"):
        _, run = planned(path, run_id)
    run.commit("finished")
    assert open_stage(str(path), "", str(tmp_path / "outputs"), planning=True)[1].run_id == "007"
    with pytest.raises(InputError, match="as the number 7"):
        open_stage(str(path), 7, str(tmp_path / "outputs"))
