import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swaybench.core.files import read_text, replacing


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.text("aä ö;Å−1€“\n", min_size=1, max_size=12),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_short_text_comes_back_as_it_was_saved(tmp_path_factory, text, encoding):
    path = tmp_path_factory.getbasetemp() / "saved.txt"
    path.write_bytes(text.encode(encoding))
    assert read_text(path, 1) == text


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "kept.txt").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError("full")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
