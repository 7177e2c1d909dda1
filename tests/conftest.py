import signal

import pytest

from support.browser import browser  # noqa: F401 - a fixture
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.source import resolve


@pytest.fixture(scope="session", autouse=True)
def _interruptible():
    """A shell starts background jobs with SIGINT ignored, and the tests of Ctrl-C would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def small_gguf():
    """The path of SmolLM2-135M-Instruct, downloaded and converted into the user's cache on first use."""
    return resolve(GGUFModel(id="small", backend="gguf", source="HuggingFaceTB/SmolLM2-135M-Instruct")).path
