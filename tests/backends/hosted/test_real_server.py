"""The openai backend against llama-cpp-python's own server."""

import os
import socket
import subprocess
import sys
import time

import pytest

from support.hosted import ask, prompt
from swaybench.backends.hosted import budget
from swaybench.backends.hosted.model import OpenAIModel
from swaybench.core.store import Store

KEY = "real-server-0123456789"
QUESTION = prompt("What is the capital of France? Answer in one word.", repeats=3, system="Be brief.")


@pytest.fixture(scope="module")
def url(small_gguf, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {"model": small_gguf, "host": "127.0.0.1", "port": port, "api_key": KEY, "n_ctx": 256}
    options |= {"n_threads": 1, "n_threads_batch": 1, "interrupt_requests": False, "use_mlock": False}
    command = [
        sys.executable,
        "-m",
        "llama_cpp.server",
        *(f"--{name}={value}" for name, value in options.items()),
    ]
    # The server lets these variables override its arguments.
    env = {name: value for name, value in os.environ.items() if name not in ("HOST", "PORT", "CONFIG_FILE")}
    log = tmp_path_factory.mktemp("server") / "log"
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file, env=env) as server:
        try:
            deadline = time.monotonic() + 180
            while "Uvicorn running" not in (said := log.read_text(errors="replace")):
                assert server.poll() is None and time.monotonic() < deadline, said[-2000:]
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("SERVER_KEY", KEY)
    monkeypatch.setattr("swaybench.backends.hosted.queue.FIRST_PAUSE_S", 0.001)
    with Store(tmp_path / "store.sqlite") as store:
        yield store


def model(url, **keys):
    entry = {
        "id": "small",
        "backend": "openai",
        "model": "small",
        "base_url": url,
        "api_key_env": "SERVER_KEY",
    }
    return OpenAIModel(**entry | {"max_tokens": 16, "temperature": 0, "concurrency": 2} | keys)


@pytest.mark.parametrize("preset", [None, "llama-server"])
def test_replies_and_their_bills_are_stored(url, store, preset):
    priced = model(url, preset=preset, price_per_mtok={"input": 1, "output": 2})
    assert ask(store, priced, [QUESTION], budget_usd=1) == {}
    replies, log = store.replies("small"), budget.calls(store)
    assert list(replies["text"].str.contains("Paris")) == [True] * 3
    assert set(replies["served_model"]) == {"small"}
    tokens = replies["input_tokens"].sum() + 2 * replies["output_tokens"].sum()
    assert log["cost_usd"].sum() == pytest.approx(tokens / 1e6)
    assert not log["assumed"].any()
    assert (log["cost_usd"] <= log["reserved_usd"]).all()


def test_the_token_cap_is_obeyed_and_seen(url, store):
    assert ask(store, model(url, max_tokens=3), [prompt("Tell a long story.")]) == {}
    assert store.replies("small")[["finish", "output_tokens"]].values.tolist() == [["length", 3]]


def test_a_prompt_past_the_context_is_a_named_loss(url, store):
    assert ask(store, model(url), [QUESTION, prompt("Count these: " + "apple " * 400)]) == {}
    lost = store.replies("small").iloc[-1]
    assert lost["finish"] == "blocked" and "context_length_exceeded" in lost["detail"]


def test_a_wrong_key_stops_the_model(url, store, monkeypatch):
    monkeypatch.setenv("SERVER_KEY", "another-0123456789")
    assert ask(store, model(url), [QUESTION])["small"].startswith("wrong key: HTTP 401")
    assert store.count_replies() == 0
