import pytest

from swaybench.backends.gguf.forced import Speller, exclusive
from swaybench.core.errors import InputError

PIECES = [b" ", b"A", b" A", b"1", b"0", b"10", b"A"]


def test_a_label_is_spelt_with_and_without_a_space_and_by_each_token_that_writes_it():
    assert sorted(Speller(PIECES).spellings("A")) == [(0, 1), (0, 6), (1,), (2,), (6,)]
    assert sorted(Speller(PIECES).spellings("10")) == [(0, 3, 4), (0, 5), (3, 4), (5,)]


def test_a_label_that_cannot_be_written_is_an_error():
    with pytest.raises(InputError, match="cannot write the label 'Z'"):
        Speller(PIECES).spellings("Z")


def test_a_label_does_not_count_a_longer_one_that_begins_with_it():
    own = exclusive({(1,): 0.5, (1, 0): 0.2, (1, 0, 0): 0.05, (2,): 0.1})
    assert own == pytest.approx({(1,): 0.3, (1, 0): 0.15, (1, 0, 0): 0.05, (2,): 0.1})
