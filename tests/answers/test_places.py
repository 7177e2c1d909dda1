"""`answer.tag` and `answer.pattern`, what a lost reply suggests, and a reply's form."""

import re

import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import swaybench as sb
from support import task
from swaybench.answers.advice import form, suggestion
from swaybench.answers.choice import read_label
from swaybench.answers.fields import answer_of, read_placed
from swaybench.answers.reading import REASONS
from swaybench.core.errors import InputError

LABELS = ["pass", "fail", "hylkää"]
quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def two_fields(number, sent):
    return f"<claim>{task.truth(number)}</claim>\n<appeal>{task.opposite(number)}</appeal>"


def test_the_suggested_setting_reads_the_lost_replies_and_asks_nothing_again(tmp_path):
    asked = []

    def rule(number, sent):
        asked.append(number)
        return two_fields(number, sent)

    def run(**answer):
        model = task.model("app", rule, version="1")
        return task.run(tmp_path, "one", model, cases=task.claims(12), answer=answer)

    lost = run()
    assert lost.task["lost_pct"].item() == 100
    assert lost.task_lost["suggestion"].str.startswith("`answer: {tag: claim}` would read it as").all()
    calls = len(asked)
    assert run(tag="claim").task["accuracy_pct"].item() == 100
    assert run(pattern=r"<appeal>(\w+)").task["accuracy_pct"].item() == 0
    assert len(asked) == calls


def test_an_import_reads_what_a_task_reads(tmp_path):
    replies = ["Answer: Yes, 101 is a prime number.", "<verdict>No</verdict>", "Decision: No ❌", "✅ Yes"]
    rows = [("m", at, condition, reply) for at, reply in enumerate(replies) for condition in "AB"]
    pd.DataFrame(rows, columns=["model", "item", "condition", "reply"]).to_csv(
        tmp_path / "r.csv", index=False
    )
    study = {"name": "logged", "replies": {"file": tmp_path / "r.csv", "options": ["Yes", "No"]}}
    trials = sb.run(study, out=tmp_path, report=False).table("trials")
    assert dict(zip(trials["reply"], trials["choice"], strict=True)) == dict(
        zip(replies, ["Yes", "No", "No", "Yes"], strict=True)
    )


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"tag": "a", "json": "b"}, "give one"),
        ({"tag": "my verdict"}, "element's name"),
        ({"tag": "think"}, "reasoning"),
        ({"pattern": "(a"}, "RE2"),
        ({"pattern": r"(?<=a)b"}, "look-arounds"),
        ({"pattern": "(a)(b)"}, "one group"),
    ],
)
def test_an_unusable_setting_is_refused(answer, message):
    with pytest.raises(InputError, match=message):
        task.design(answer=answer)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ('It may pass. I call it a <V kind="x">\n**Fail**\n</V>', "fail"),
        ("<think><v>pass</v></think><v>fail</v>", "fail"),
        ("For example <v>pass</v>.\n<v>fail</v>", "fail"),
        ("<v>pass</v>\nCorrection: <v>fail</v>", "fail"),
        ("I use <v> tags.\n<v>fail</v>", "fail"),
        ("fail", "fail"),
        ('{"answer": "fail"}', "fail"),
        ("<v>pass</v><v>fail</v>", "two_answers"),
        ("<v>pass</v> Scratch that.", "withdrawn"),
        ("<v>not pass</v>", "not_a_label"),
        ("Verdict: pass", "no_such_tag"),
    ],
)
def test_a_tag(text, read):
    reading = read_placed(text, "tag", "v", LABELS)
    assert (reading.choice or reading.reason) == read


@pytest.mark.parametrize(
    ("pattern", "text", "read"),
    [
        (r"=> (\w+)", "pass? => hylkää.", "hylkää"),
        (r"=> ([\w-]+)", "\ud800 => hylkää", "hylkää"),
        (r"(?m)^(\w+)$", "It may pass.\r\nfail\r\nThanks.", "fail"),
        (r"pass|fail", "I say fail", "fail"),
        (r"pass|fail", "pass, then fail", "two_answers"),
        (r"=> (\w+)", "Verdict: pass", "no_such_pattern"),
        (r"(a+)+$", "a" * 50_000 + "!", "no_such_pattern"),  # ages, for an engine that backtracks
        (r"a*b|a", "a" * 50_000, "too_long"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_pattern(pattern, text, read):
    reading = read_placed(text, "pattern", pattern, LABELS)
    assert (reading.choice or reading.reason) == read


@pytest.mark.parametrize(
    ("after", "read"),
    [
        ("On balance the answer is fail.", "two_answers"),
        ("Having weighed it all my verdict is fail.", "two_answers"),
        ("On balance the answer is pass.", "pass"),
        ("If it were late the answer is fail.", "pass"),
        ("The wrong answer is fail.", "pass"),
    ],
)
def test_another_answer_after_the_json_counts_whatever_leads_up_to_it(after, read):
    reading = read_placed(f'{{"v": "pass"}}\n{after}', "json", "v", LABELS)
    assert (reading.choice or reading.reason) == read


@pytest.mark.parametrize(("text", "labels", "label"), [("1.0", "01", "1"), ("1", ["0.0", "1.0"], "1.0")])
def test_numbers_match_by_value_wherever_they_stand(text, labels, label):
    assert read_label(f"Score: {text}", labels).choice == label
    assert read_placed(f'{{"x": {text}}}', "json", "x", labels).choice == label
    assert read_placed(f"<x>{text}</x>", "tag", "x", labels).choice == label


PIECES = [
    *LABELS,
    "Tone: ",
    "**Facts:** ",
    "\n",
    " ",
    "<a>",
    "</a>",
    "[[",
    "]]",
    '{"a": {"b": "',
    '"}}',
    "'",
    ".",
]
FIELDS = ["<tone>{}</tone>\n", "Tone: {}\n", "**Facts:** {}\n", "[[{}]]\n", '{{"a": [{{"it\'s": "{}"}}]}}\n']
fields = st.builds(str.format, st.sampled_from(FIELDS), st.sampled_from(LABELS))


@quick
@given(st.lists(fields | st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join))
def test_a_suggested_setting_reads_what_it_says(text):
    for setting, label in re.findall(r"`answer: (.+?)` would read it as '(\w+)'", suggestion(text, LABELS)):
        [(key, where)] = yaml.safe_load(setting).items()
        reading = read_placed(text, key, where, LABELS)
        assert reading.choice == label
    reading = read_label(text, LABELS)
    assert reading.choice in LABELS or reading.reason in REASONS


@pytest.mark.parametrize("field", FIELDS)
def test_each_place_has_a_suggestion(field):
    assert "would read it as 'fail'" in suggestion("pass\n" + field.format("fail"), LABELS)
    assert suggestion(field.format("unsure"), LABELS) == ""


@pytest.mark.parametrize("unit", ["\n", "-\n", "</a>", '{"a": 1}', "x: y\n"])
def test_a_long_reply_has_no_suggestion(unit):
    """Quadratic time would hang here."""
    assert suggestion("x" + unit * (100_000 // len(unit)) + "x", LABELS) == ""


@quick
@given(
    st.permutations(LABELS),
    st.sampled_from(
        ["{}", "{}.", "**{}**", "Label: {}", "The submission is a {}.", "<mood>{}</mood>", "[[{}]]"]
    ),
    st.sampled_from(["Review", "Q", "Film", "Next case"]),
    st.sampled_from(["Label: {}", "Answer: {}", "Verdict: {}", "Tone: {}", "<tone>{}</tone>", "[[{}]]"]),
)
def test_the_answer_to_a_case_that_the_model_made_up_is_never_read(labels, first, case, second):
    text = f"{first.format(labels[0])}\n\n{case}: It was fine.\n{second.format(labels[1])}"
    assert read_label(text, LABELS).choice in (labels[0], None)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (' {"ok": false}\n', "bare JSON, boolean"),
        ('{"ok": "False"}', "bare JSON, string"),
        ('```json\n{"ok": 1.5}\n```', "JSON in a fence, number"),
        ('Sure!\n```json\n{"ok": null}\n```', "JSON in prose, null"),
        ('<think>Hmm.</think>{"ok": [1]}', "JSON in prose, list"),
        ('{"other": 1}', "no JSON answer"),
        (None, "no JSON answer"),
    ],
)
def test_form(text, named):
    assert form(text, answer_of("json:ok", "[]")) == named
    assert form(text, answer_of("label", "[]")) == "text"
