import pytest

from support.replies import examples, once_misread
from swaybench.parsing.replies import read_reply


def label_of(example):
    return read_reply(example.text, "stop", example.reader, example.options)[2]


@pytest.mark.parametrize("example", [*once_misread(), *examples("tuning")], ids=lambda each: each.kind)
def test_a_reply_of_each_kind_is_read_rightly(example):
    assert label_of(example) in example.right
