import pytest

from support.local import tiny_gguf


@pytest.fixture(scope="session")
def tiny_file(tmp_path_factory):
    """A model that writes nonsense at almost no cost: enough to test what is read, kept and stored."""
    return tiny_gguf(tmp_path_factory.mktemp("tiny") / "m")
