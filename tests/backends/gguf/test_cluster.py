"""A real scheduler and real worker processes, all on loopback."""

import json
import re
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pandas as pd
import pytest

from support.local import ask, local_model, plan, scenarios
from swaybench.backends.gguf import cluster as layer
from swaybench.backends.gguf import units
from swaybench.backends.gguf.source import ModelFile
from swaybench.core.errors import SwaybenchError
from swaybench.core.store import Store

distributed = pytest.importorskip("distributed")


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture
def cluster(tmp_path):
    started = []

    def dask(*arguments):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with (tmp_path / f"dask-{len(started)}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments, *loopback]
            started.append(subprocess.Popen(command, stdout=log, stderr=log, cwd=tmp_path))
        return started[-1]

    def worker():
        return dask("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", str(tmp_path))

    try:
        note = tmp_path / "scheduler.json"
        scheduler = dask("scheduler", "--port", "0", "--scheduler-file", str(note))
        wait_until(lambda: note.is_file() and note.read_text().endswith("}"))
        address = json.loads(note.read_text())["address"]
        yield SimpleNamespace(address=address, scheduler=scheduler, worker=worker)
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_with_a_worker_killed_midway_every_trial_is_stored_once(tiny_file, cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(units, "UNIT_PROMPTS", 2)
    model, prompts, steps = local_model(tiny_file, context=512), scenarios(10), []
    doomed, _ = cluster.worker(), cluster.worker()

    with (
        distributed.Client(cluster.address) as watcher,
        Store(tmp_path / "here.sqlite") as here,
        Store(tmp_path / "spread.sqlite") as spread,
    ):
        busy_when_killed = []

        def advance(count):
            steps.append(count)
            if len(steps) == 2:
                busy_when_killed.extend(map(bool, watcher.processing().values()))
                doomed.kill()

        ask(plan(here, prompts), model)
        watcher.wait_for_workers(2, timeout=180)
        ask(plan(spread, prompts), model, advance, scheduler=cluster.address)

        assert busy_when_killed == [True, True]
        assert len(watcher.nthreads()) == 1
        assert steps == [8] * 10
        assert spread.count_replies() == 80
        pd.testing.assert_frame_equal(
            *(store.replies("small").drop(columns="latency_s") for store in (here, spread)), check_exact=True
        )
        wait_until(lambda: set(watcher.run(lambda: len(layer._loaded)).values()) == {0})


@pytest.mark.slow
def test_another_file_on_a_worker_and_a_lost_scheduler(tiny_file, cluster, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(units, "UNIT_PROMPTS", 2)
    monkeypatch.setattr(layer, "CONNECT_SECONDS", 2)
    model = local_model(tiny_file, context=512)
    with Store(tmp_path / "store.sqlite") as store:
        plan(store, scenarios(10))
        late = threading.Timer(2, cluster.worker)
        late.start()
        with monkeypatch.context() as patch:
            patch.setattr("swaybench.backends.gguf.backend.resolve", lambda _: ModelFile(tiny_file, "0" * 64))
            stop = ask(store, model, scheduler=cluster.address)
        assert re.search(r"on a Dask worker: .* the study pins 0{64}", stop)
        late.join()
        assert "Waiting for a Dask worker" in capsys.readouterr().err
        assert store.count_replies() == 0

        with pytest.raises(SwaybenchError, match="connection to the Dask cluster was lost"):
            ask(store, model, lambda _: cluster.scheduler.kill(), scheduler=cluster.address)
        assert 8 <= store.count_replies() < 80
        with pytest.raises(SwaybenchError, match="no Dask scheduler answers"):
            ask(store, model, scheduler=cluster.address)


def test_without_dask_the_message_says_what_to_install(tiny_file, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with Store(tmp_path / "store.sqlite") as store:
        assert "swaybench[cluster]" in ask(
            plan(store, scenarios(1)), local_model(tiny_file), scheduler="unused"
        )
