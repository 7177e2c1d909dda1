import gc
import os
import signal

import pytest

from support.browser import browser  # noqa: F401 - a fixture
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.source import resolve
from swaybench.show.setup import pending_work

# Two workers share the cores, and llama.cpp's threads spin while they wait for one.
os.environ.setdefault("OMP_NUM_THREADS", "1")
gc.set_threshold(50_000)  # pandas makes many short-lived objects


@pytest.fixture(scope="session", autouse=True)
def _interruptible():
    """A shell starts background jobs with SIGINT ignored, and the tests of Ctrl-C would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def unscored(monkeypatch):
    """`sb.run` ends once the replies are read. Scoring is slow, and a test of asking needs none."""

    def finish(run, report):
        run.commit("unfinished" if pending_work(run) else "finished")

    monkeypatch.setattr("swaybench.api.finish", finish)


@pytest.fixture(scope="session")
def small_gguf():
    """The path of SmolLM2-135M-Instruct, downloaded and converted into the user's cache on first use."""
    return resolve(GGUFModel(id="small", backend="gguf", source="HuggingFaceTB/SmolLM2-135M-Instruct")).path
