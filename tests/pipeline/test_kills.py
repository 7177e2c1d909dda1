"""A run can die at any moment. A resume ends with every trial exactly once, within the budget."""

import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest
from filelock import FileLock

import swaybench as sb
from support.service import FAILURES, Service
from support.sitting import DISK_FULL, PATIENCE_S, UNFINISHED, start_sitting, wait_until
from swaybench.backends.hosted import budget
from swaybench.runs.run import Run

AT_ONCE, USD_A_REPLY = 4, 0.005


class Rig:
    """A study on a faulty service that numbers its replies, and holds every call past an allowance."""

    def __init__(self, folder, service):
        self.service, self.out, self.path = service, folder / "outputs", folder / "study.yaml"
        self.run = Run(self.out / "kills" / "one")
        self.allowed, self.released, self.served = float("inf"), threading.Event(), []
        self.fault_rate, self.kept, self.asked_before = 0.0, {}, 0
        service.script = self._script

    def write(self, *others, budget_usd=100, scenarios=2, repeats=16):
        price = {"input": 0, "output": 1000}
        hosted = self.service.entry(preset="vllm", concurrency=AT_ONCE, max_tokens=10, price_per_mtok=price)
        stability = {"protocols": ["risky_choice__wording__v1"], "limit": scenarios, "repeats": repeats}
        study = {"name": "kills", "budget_usd": budget_usd, "stability": stability}
        self.path.write_text(json.dumps(study | {"models": [hosted, *others]}))

    def _script(self, request):
        if request.number >= self.allowed:
            self.released.wait(PATIENCE_S)
        rng = random.Random(request.number)
        if rng.random() < self.fault_rate:
            return rng.choice(list(FAILURES.values()))
        self.served.append(request)
        return f"Reply {request.number}.\nDECISION: {rng.choice('AB')}"

    def allow(self, calls):
        self.allowed, self.released = len(self.service.requests) + calls, threading.Event()

    def wait_for_allowance(self):
        wait_until(lambda: len(self.service.requests) >= self.allowed)

    def release(self):
        self.allowed = float("inf")
        self.released.set()

    def replies(self, model):
        with self.run.store() as store:
            return store.replies(model)

    def sit(self, **options):
        process = start_sitting(self.path, self.run.folder, **options)
        process.join(PATIENCE_S)
        return process.exitcode

    @contextmanager
    def command(self, verb="run", **options):
        program = Path(sys.executable).with_name("swaybench")
        arguments = [program, verb, self.path, "--run-id", "one", "--out", self.out]
        with subprocess.Popen(arguments, start_new_session=True, **options) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def audit(self):
        """Check what must hold after any sitting. Returns the dollars logged."""
        # A killed command's kernel lives on for a moment, and holds this lock.
        with FileLock(self.run.folder / "store.lock", timeout=PATIENCE_S):
            self.release()
            wait_until(lambda: not self.service.in_flight)
        with self.run.store() as store:
            assert store.query("PRAGMA integrity_check").iat[0, 0] == "ok"
            replies, log, prompts = store.replies("hosted"), budget.calls(store), store.prompts()
        stored = {(prompts[row.prompt_id].text, row.seed): row.text for row in replies.itertuples()}
        asked = [(request.text, request.body["seed"]) for request in self.service.requests]
        assert self.kept.items() <= stored.items(), "a stored reply was lost or changed"
        assert not self.kept.keys() & set(asked[self.asked_before :]), "a stored trial was asked again"
        for trial, text in stored.items():
            assert asked[int(text.split()[1].rstrip("."))] == trial, "a reply went to another trial"
        assert len(log) >= len(asked), "a call was sent before it was logged"
        assert log["cost_usd"].sum() >= len(self.served) * USD_A_REPLY - 1e-9
        self.kept, self.asked_before = stored, len(asked)
        return log["cost_usd"].sum()

    def paid_twice(self):
        times = Counter((r.text, r.body["seed"]) for r in self.served if "DECISION" in r.text)
        return times.total() - len(times)


@pytest.fixture
def rig(tmp_path):
    with Service(delay_s=0.01) as service:
        rig = Rig(tmp_path, service)
        yield rig
        rig.release()


@pytest.mark.slow
def test_a_hosted_and_a_local_model_survive_twenty_kills(rig, small_gguf, tmp_path):
    local = {"id": "local", "backend": "gguf", "source": str(small_gguf), "answering": "forced", "threads": 1}
    trials, cap = 10 * 4 * 15, 3.0  # the cap would just do for a run in which nothing went wrong
    rig.write(local, budget_usd=cap, scenarios=10, repeats=15)
    rig.fault_rate, rng, local_stored = 0.1, random.Random(7), []

    for kill in range(20):
        # With no calls allowed, the kill lands in planning or in loading the model.
        rig.allow(rng.randint(1, 20) if kill % 4 != 1 else 0)
        if kill in (3, 16):
            with rig.command() as command:
                rig.wait_for_allowance()
            assert command.returncode == -signal.SIGKILL
        else:
            process = start_sitting(rig.path, rig.run.folder)
            try:
                rig.wait_for_allowance()
                if kill == 10:  # make sure that one kill falls between the local model's commits
                    wait_until(lambda: len(rig.replies("local")))
                time.sleep(rng.uniform(0, 0.02 if kill % 2 == 0 else 0.4))
            finally:
                process.kill()
                process.join()
            assert process.exitcode == -signal.SIGKILL
        assert rig.audit() <= cap
        local_stored.append(len(rig.replies("local")))
    assert any(0 < count < trials for count in local_stored)

    assert rig.sit() == UNFINISHED
    assert rig.run.manifest["stopped"]["hosted"].startswith("budget: ")
    assert cap - 0.01 - 1e-9 < rig.audit() <= cap + 1e-9

    rig.write(local, scenarios=10, repeats=15)
    with rig.command() as command:
        assert command.wait(PATIENCE_S) == 0
    rig.audit()
    table = rig.run.trials
    assert rig.run.finished and table["trial_id"].is_unique
    assert Counter(zip(table["model"], table["outcome"], strict=True)) == {
        ("hosted", "valid"): trials,
        ("local", "valid"): trials,
    }
    assert 0 < rig.paid_twice() <= 20 * AT_ONCE

    study = json.loads(rig.path.read_text())
    rig.path.write_text(json.dumps(study | {"models": [local]}))
    resumed, rig.run = rig.replies("local"), Run(tmp_path / "unbroken" / "kills" / "one")
    assert rig.sit() == 0
    columns = ["trial_id", "text", "probabilities"]
    assert resumed[columns].equals(rig.replies("local")[columns])


def test_ctrl_c_stores_the_calls_in_flight(rig):
    rig.write()
    rig.allow(10)
    rig.service.delay_s = 0.3
    with rig.command(stderr=subprocess.PIPE, text=True) as command:
        wait_until(lambda: len(rig.service.requests) == 10 + AT_ONCE)
        os.killpg(command.pid, signal.SIGINT)
        assert any("waiting for the calls in flight" in line for line in command.stderr)
        rig.release()
        said = command.stderr.read()
        assert "Traceback" not in said
        assert "14 replies are kept and 114 trials are pending; run this again to resume" in said
        assert command.wait(PATIENCE_S) not in (0, 2)
    rig.audit()
    assert len(rig.kept) == len(rig.service.requests) < 128
    assert not rig.run.finished

    rig.service.delay_s = 0
    assert rig.sit() == 0
    rig.audit()
    assert (len(rig.kept), rig.paid_twice()) == (128, 0)


@pytest.mark.slow
def test_a_finished_run_survives_a_killed_report_or_run(rig):
    rig.write()
    run = sb.run(rig.path, run_id="one", out=rig.out)
    tables, report = run.tables, (run.folder / "report/index.html").read_bytes()
    for verb, moment in (
        ("report", "draft/tables/trials.parquet"),
        ("run", "draft/tables/stability.parquet"),
    ):
        with rig.command(verb):
            wait_until((run.folder / moment).exists)
        rig.audit()
        assert (run.finished, run.tables, len(run.trials)) == (True, tables, 128)
        assert (run.folder / "report/index.html").read_bytes() == report
    assert sb.run(rig.path, run_id="one", out=rig.out, report=False).finished
    assert len(rig.service.requests) == 128


def test_a_full_disk_loses_only_the_calls_in_flight(rig):
    rig.write()
    for limit in (150_000, 310_000):
        assert rig.sit(file_limit=limit) == DISK_FULL
        rig.audit()
    assert 0 < len(rig.kept) < 128
    assert rig.sit() == 0
    rig.audit()
    assert len(rig.kept) == 128
    assert rig.paid_twice() <= 2 * AT_ONCE
