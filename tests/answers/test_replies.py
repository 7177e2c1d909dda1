import json

import pytest

from support.replies import examples, once_misread, once_misread_in_tasks
from swaybench.answers.replies import read_reply
from swaybench.suites.imported.offered import options_from


def label_of(example):
    return read_reply(example.text, "stop", example.reader, example.options)[2]


TASKS = [*once_misread_in_tasks(), *examples("tasks")]


@pytest.mark.parametrize(
    "example", [*once_misread(), *examples("tuning"), *TASKS], ids=lambda each: each.kind
)
def test_a_reply_of_each_kind_is_read_rightly(example):
    assert label_of(example) in example.right


def test_an_import_reads_as_a_task_does():
    """An import letters the options that it is given as words."""
    for example in (each for each in TASKS if each.reader == "label"):
        labels = [label for label, _, _ in json.loads(example.options)]
        imported = read_reply(example.text, "stop", "choice", json.dumps(options_from(labels)))[3]
        assert imported == label_of(example), example.text
