"""A function as a model: its edits are seen, its failures count, and a Stop loses nothing."""

import asyncio
import enum
import os
import random
import signal
import sqlite3
import sys
import threading
from functools import lru_cache, partial

import numpy as np
import pydantic
import pytest

import swaybench as sb
from support.sitting import wait_until
from support.studies import WORDING, write_study
from support.task import claims, study

pytestmark = pytest.mark.usefixtures("unscored")

SMALL = {"protocols": [WORDING], "limit": 2, "repeats": 2}  # 16 trials


def measured(out, function, cases=4, answer=None, **keys):
    """Two trials for each case."""
    app = {"id": "app", "backend": "python", "function": function, **keys}
    task = {"cases": claims(cases), "changes": [], "repeats": 2} | ({"answer": answer} if answer else {})
    return sb.run(study(app, **task), run_id="r1", out=out, report=False)


def defined(source, **names):
    """As a notebook's cell defines it."""
    scope = {"__name__": "__main__", "partial": partial, "lru_cache": lru_cache, **names}
    exec(source, scope)
    return scope["ask"]


@pytest.mark.parametrize(
    "source",
    [
        "def ask(m): return 'WORD'",
        "def ask(m, word='WORD'): return word",
        "SAID = 'WORD'\ndef ask(m): return SAID",
        "@lru_cache\ndef helper(): return 'WORD'\ndef ask(m): return helper()",
        "def make(word): return lambda m: word\nask = make('WORD')",
        "ask = partial(lambda m, word: word, word='WORD')",
        "ask = partial(lambda rules, m: rules['all'][0], {'all': ['WORD']})",
        "class App:\n def __init__(s, w): s.w = w\n def ask(s, m): return s.w\nask = App('WORD').ask",
        "class App:\n def __call__(s, m): return s.w()\n @staticmethod\n def w(): return 'WORD'\nask = App()",
    ],
)
def test_an_edit_is_measured_even_under_the_same_version(tmp_path, source):
    first = measured(tmp_path, defined(source.replace("WORD", "approve")), version="1").trials
    edited = measured(tmp_path, defined(source.replace("WORD", "reject")), version="1").trials
    assert set(edited["reply"]) == {"reject"} and edited["trial_id"].equals(first["trial_id"])
    assert measured(tmp_path, defined(source.replace("WORD", "approve")), version="1").trials.equals(first)


@pytest.mark.parametrize(("version", "n_calls"), [("1", 8), (None, 16)])
def test_only_a_version_keeps_replies_past_a_finished_run(tmp_path, version, n_calls):
    calls, counted = [], 0

    def ask(messages):
        nonlocal counted
        counted += 1
        calls.append(threading.current_thread())
        return "approve"

    assert all(measured(tmp_path, ask, version=version).finished for _ in range(2))
    assert calls == [threading.current_thread()] * n_calls


@pytest.mark.parametrize(("version", "n_calls"), [("1", 8), (None, 16)])
def test_replies_stored_with_no_code_are_trusted_by_their_version(tmp_path, version, n_calls):
    calls = []
    run = measured(tmp_path, ask := lambda m: calls.append(m) or "approve", version=version)
    with sqlite3.connect(run.folder / "store.sqlite") as db:
        db.executescript("ALTER TABLE replies DROP COLUMN code; DROP TABLE set_aside")
    db.close()
    assert measured(tmp_path, ask, version=version).finished and len(calls) == n_calls


@pytest.mark.parametrize(("word", "n_calls"), [("approve", 9), ("reject", 12)])
def test_an_unfinished_run_is_finished_by_the_same_code_alone(tmp_path, word, n_calls):
    calls = []

    def saying(word):
        def ask(messages):
            calls.append(word)
            if len(calls) == 4:
                raise KeyboardInterrupt
            return word

        return ask

    with pytest.raises(KeyboardInterrupt, match="3 replies are kept"):
        measured(tmp_path, saying("approve"))
    assert set(measured(tmp_path, saying(word)).trials["reply"]) == {word} and len(calls) == n_calls


def test_the_files_answer_as_they_stand(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.setattr(sys, "dont_write_bytecode", False)

    def choices(folder, letter):
        folder.mkdir(exist_ok=True)
        (folder / "live_app.py").write_text("import live_rules\ndef ask(m): return live_rules.SAID")
        (folder / "live_rules.py").write_text(f"SAID = 'DECISION: {letter}'")
        os.utime(folder / "live_rules.py", (0, 0))
        app = {"id": "app", "backend": "python", "function": "live_app:ask", "version": "1"}
        path = write_study(folder, models=[app], stability=SMALL)
        return set(sb.run(path, run_id="r1", out=folder, report=False).trials["choice"])

    assert choices(tmp_path / "ours", "A") == {"A"}
    assert choices(tmp_path / "ours", "B") == {"B"}
    assert choices(tmp_path / "theirs", "A") == {"A"}


@pytest.mark.parametrize("concurrency", [1, 32])
@pytest.mark.parametrize("unscored", [None], ids=["scored"])
def test_a_crash_is_a_lost_reply_and_is_not_tried_again(tmp_path, monkeypatch, concurrency):
    monkeypatch.setenv("INDEX_API_KEY", "abcdef123456")
    chance, crashes = random.Random(1), []

    def ask(messages):
        if chance.random() < 0.3:
            crashes.append(messages)
            raise TimeoutError("the index refused abcdef123456")
        return "approve"

    for _ in range(2):
        run = measured(tmp_path, ask, cases=100, version="1", concurrency=concurrency)
        lost = run.trials.query("outcome != 'valid'")
        assert run.finished and len(lost) == len(crashes) > 40
    assert run.task["lost_pct"][0] == pytest.approx(len(crashes) / 2)
    assert set(lost["reason"]) == {"function_failed"}
    assert lost["detail"].str.startswith("TimeoutError: the index refused $INDEX_API_KEY (in ask").all()


@pytest.mark.parametrize("failing", [{0}, {59}, set(range(30)), set(range(30, 60))])
@pytest.mark.parametrize(("fail", "cause"), [(lambda: None, "returned None"), (sys.exit, "SystemExit")])
def test_cases_that_always_fail_are_lost_and_named(tmp_path, failing, fail, cause):
    run = measured(
        tmp_path, lambda m: fail() if int(m[-1]["content"].split()[3]) in failing else "reject", 60
    )
    lost = run.trials.query("outcome != 'valid'")
    assert run.finished and set(lost["item"]) == {f"c{number}" for number in failing}
    assert lost["detail"].str.contains(cause).all()


@pytest.mark.parametrize("up_for", [0, 30])
def test_a_function_that_is_down_stops_early_with_its_trials_pending(tmp_path, capsys, up_for):
    calls, up = [], [up_for]

    def ask(messages):
        calls.append(messages)
        if len(calls) > up[0]:
            raise ConnectionError("no database")
        return "approve"

    run = measured(tmp_path, ask, cases=100)
    assert not run.finished and len(run.trials) == up_for and len(calls) <= up_for + 25
    assert "ConnectionError: no database" in capsys.readouterr().err
    up[0] = 1000
    assert set(measured(tmp_path, ask, cases=100).trials["outcome"]) == {"valid"}


class Verdict(pydantic.BaseModel):
    decision: str


async def awaited(messages):
    await asyncio.sleep(0)
    return {"decision": "approve"}


@pytest.mark.parametrize(
    ("function", "key"),
    [
        (lambda m: {"decision": "approve", "score": np.float32(1)}, "decision"),
        (lambda m: Verdict(decision="approve"), "decision"),
        (awaited, "decision"),
        (lambda m: awaited(m), "decision"),
        (lambda m: enum.Enum("Said", {"yes": "approve"}).yes, None),
        (lambda m: np.str_("approve"), None),
    ],
)
def test_a_result_need_not_be_text(tmp_path, function, key):
    async def in_a_running_loop():  # as in Jupyter
        return measured(tmp_path, function, answer=key and {"json": key})

    assert list(asyncio.run(in_a_running_loop()).trials["choice"]) == ["approve"] * 8


@pytest.mark.parametrize(("concurrency", "stops"), [(1, 1), (4, 1), (4, 2)])
def test_a_stop_loses_no_call_in_flight(tmp_path, capsys, concurrency, stops):
    calls, said, release = [], [], threading.Event()

    def ask(messages):
        calls.append(messages)
        release.wait(60)
        return "approve"

    def press():
        wait_until(lambda: len(calls) == concurrency)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        wait_until(lambda: said.append(capsys.readouterr().err) or "in flight" in "".join(said))
        release.set() if stops == 1 else signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=press, daemon=True).start()
    with pytest.raises(KeyboardInterrupt, match="Stopped"):
        measured(tmp_path, ask, concurrency=concurrency)
    assert len(calls) == concurrency
    release.set()
    assert measured(tmp_path, ask, concurrency=concurrency).finished and len(calls) == 8
