import json

import pytest

from swaybench.answers.choice import read_label
from swaybench.answers.fields import read_placed
from swaybench.answers.structured import MAX_DEPTH

FLAG = ["true", "false"]


def test_each_of_200_labels_that_contain_one_another_is_told_apart():
    stems = [f"card {number}" for number in range(40)]
    labels = [
        form.format(stem) for stem in stems for form in ("{}", "not {}", "{}_lost", "{}.x", "{} or pin")
    ]
    for label in labels:
        for text in (f" {label.upper()} ", f"It is hard to say.\nAnswer: **{label}**."):
            assert read_label(text, labels).choice == label, text


@pytest.mark.parametrize("label", ["C", "C#", "C++", "n/a", "007", "7", "a_b", "a b", "👍", "Correction"])
def test_a_label_alone_is_read_whatever_its_characters(label):
    labels = ["C", "C#", "C++", "n/a", "007", "7", "a_b", "a b", "👍", "Correction"]
    assert read_label(label, labels).choice == label


@pytest.mark.parametrize(
    ("text", "reason"),
    [("escalate", "not_a_label"), ("approve\nreject", "two_answers"), ("I can't decide.", "refusal")],
)
def test_a_lost_label_has_its_reason(text, reason):
    assert read_label(text, ["approve", "reject"]).reason == reason


@pytest.mark.parametrize(
    ("value", "label"),
    [("true", "true"), ('"True"', "true"), ("2.0", "2"), ('"2"', "2"), ('"007"', '"007"'), ("null", "null")],
)
def test_a_value_matches_by_its_json_spelling(value, label):
    assert read_placed(f'{{"x": {value}}}', "json", "x", [*FLAG, "2", '"007"', "7", "null"]).choice == label


def test_a_path_goes_through_objects_lists_and_names_with_dots():
    reply = json.dumps({"checks": [{"ok": False}, {"ok": True}], "a.b": False})
    assert read_placed(reply, "json", "checks.1.ok", FLAG).choice == "true"
    assert read_placed(reply, "json", "a.b", FLAG).choice == "false"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("true", "not_json"),
        ("{'ok': True}", "not_json"),
        ('{"ok": true, "x": ' + "[" * MAX_DEPTH + "]" * MAX_DEPTH + "}", "not_json"),
        ('{"ok": true}\n{"ok": fal', "not_json"),
        ("{}", "no_such_field"),
        ('{"okay": true}', "no_such_field"),
        ('{"ok": "yes"}', "not_a_label"),
        ('{"ok": true}\n{"ok": false}', "two_answers"),
        ('{"ok": true}\nScratch that.', "withdrawn"),
    ],
)
def test_a_lost_field_has_its_reason(text, reason):
    assert read_placed(text, "json", "ok", FLAG).reason == reason


def test_words_inside_the_json_take_nothing_back():
    assert (
        read_placed('{"ok": true, "why": "Correction: none. Final answer: no"}', "json", "ok", FLAG).choice
        == "true"
    )
