"""Answers of every kind, from JSON, a tool call or a reply's own words."""

import datetime
import json
import random
from decimal import Decimal

import pytest

from support import jobs
from swaybench.answers.calls import as_call, as_stored
from swaybench.answers.confidence import stated
from swaybench.answers.fields import Answer, answer_of, read_placed
from swaybench.answers.kinds import ABSENT, Bool, Date, Label, Number, Ordered, Set, Text
from swaybench.answers.reading import REASONS
from swaybench.answers.replies import read_reply

FIELDS = {
    "team": Label(labels=tuple(jobs.TEAMS)),
    "priority": Ordered(labels=("1", "2", "3", "4")),
    "needs_human": Bool(),
    "tags": Set(),
    "refund.amount": Number(low=0, high=10000, nullable=True),
    "due": Date(),
}
TRIAGE, CALLED = Answer(fields=FIELDS, named=True), Answer(fields=FIELDS, named=True, tool="triage")
GIVEN = jobs.triaged(3)
WRITTEN = json.dumps(GIVEN)
READ = dict(zip(FIELDS, ["billing", "4", "false", '["angry", "refund"]', "31.5", "2026-03-04"], strict=True))
SCORE = Number(low=0, high=10)


def read(answer, reply):
    """The value or the fields; or `!` and why the reply is lost."""
    answer = answer if isinstance(answer, Answer) else Answer(fields={"answer": answer})
    reply = reply if isinstance(reply, str) else json.dumps(reply)
    _, reason, _, choice = read_reply(reply, "stop", answer.reader, "[]")
    assert choice or reason in REASONS
    return f"!{reason}" if choice is None else choice if answer.lone else json.loads(choice)


def test_a_reader_holds_its_answer():
    assert answer_of(CALLED.reader, "[]") == CALLED


@pytest.mark.parametrize(
    ("form", "found"),
    [
        ("@", READ),
        ("```json\n@\n```", READ),
        ("Here is the triage:\n@\nThanks!", READ),
        ('<think>{"team": "repair"}</think>@', READ),
        ("@\n@", READ),
        ('{"team": "repair"}\nCorrection:\n@', READ),
        ('{"team": "repair"}\n@', "!two_answers"),
        ("@\nWait, that is wrong.", "!withdrawn"),
        ("For example: @", "!hedged"),
        ("I cannot classify this.\n@", "!refusal"),
        ("<think>@", "!only_reasoning"),
        ('{"result": @', "!not_json"),
        ('{"result": @}', "!no_such_field"),
        ("[@]", "!no_such_field"),
        ("billing", "!not_json"),
        (" ", "!blank"),
    ],
)
def test_the_json_is_the_one_that_the_reply_stands_by(form, found):
    assert read(TRIAGE, form.replace("@", WRITTEN)) == found


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        ('{"team": "repair"}\nSo the answer is billing.', "!two_answers"),
        ('{"team": "billing",}\n{"team": "repair"}', "!two_answers"),
        ('I cannot classify this. For example: {"team": "billing"}\n{"team": "repair"}', "!refusal"),
        ('{"team": "repair"}\r\nScratch that\r\nSorry.', "!withdrawn"),
        ('{"team": "repair"}\nThe answer is repair.', "repair"),
        ('{"thought": "Hm"}\n{"team": "repair"}', "repair"),
        ('{"team": "repair", "why": "a"}\n{"team": "Repair", "why": "b"}', "repair"),
        ('{"team": "billing"}\nCorrection:\n{"team": "repair"}\n{"team": "repair"}', "repair"),
        ('{"team": null}', "null"),
    ],
)
def test_a_label_is_read_the_same_under_json_and_under_fields(reply, found):
    labels = ("billing", "repair", "null")
    lone = read_placed(reply, "json", "team", labels)
    assert (lone.choice or f"!{lone.reason}") == found
    assert read(Answer(fields={"team": Label(labels=labels)}, named=True), reply) == found


def test_words_after_the_json_lose_only_a_label_that_they_contradict():
    assert read(TRIAGE, f"{WRITTEN}\nTeam: repair") == READ | {"team": {"lost": "two_answers"}}
    levels = Label(labels=("low", "high"))
    answer, given = (
        Answer(fields={"risk": levels, "cost": levels}, named=True),
        {"risk": "high", "cost": "low"},
    )
    assert read(answer, f"{json.dumps(given)}\nCost: low") == given


LEVELS = Label(labels=("low", "high"))
RISKS = Answer(fields={"risk": LEVELS, "cost": LEVELS, "amount": Number()}, named=True)


@pytest.mark.parametrize(
    ("after", "lost"),
    [
        ("Actually, the cost should be high.", ["cost"]),
        ("Sorry, I swapped those: risk is low and cost is high.", ["risk", "cost"]),
        ("**Final amount:** 12.5", ["amount"]),
        ("Sorry, that should be 12.", ["amount"]),
        ("The amount is 7 euros, and the risk is high.", []),
        ("Secondary cost: high", []),
        ("My confidence in the risk is low.", []),
        ("The student's amount is 3.", []),
        ("If it is paid, the risk is low.", []),
    ],
)
def test_later_prose_loses_the_field_that_it_names_and_no_other(after, lost):
    given = {"risk": "high", "cost": "low", "amount": "7"}
    assert read(RISKS, f"{json.dumps(given)}\n\n{after}") == given | {
        name: {"lost": "two_answers"} for name in lost
    }


@pytest.mark.parametrize("later", ['{"Amount": 9}', '{"new_amount": 9}', '{"claim": {"amount": 9}}'])
def test_json_that_a_misplaced_field_follows_is_not_the_answer(later):
    assert (
        read(Answer(fields={"amount": Number()}, named=True), f'{{"amount": 5}}\n{later}') == "!two_answers"
    )


def test_a_check_sees_all_of_a_tags_text_or_none():
    answer = Answer(fields={"answer": Text()}, place="tag", where="summary")
    whole = "Aino says that the <summary> element is broken."
    assert read(answer, f"<summary>{whole}</summary>") == whole.casefold()
    assert answer.checked_text(f"<summary>{whole}</summary>") == whole
    two = "<summary>Aino paid.</summary> She says it was $90. That is incorrect. <summary>Paid.</summary>"
    assert answer.checked_text(two) is None


def test_other_json_is_not_passed_over_where_it_could_say_that_a_value_is_absent():
    reply = '{"amount": 5}\n{"note": "nothing is owed"}'
    answers = (Answer(fields={"amount": Number(nullable=each)}, named=True) for each in (True, False))
    assert [read(each, reply) for each in answers] == ["!two_answers", "5"]


@pytest.mark.parametrize(
    ("name", "written", "found"),
    [
        ("team", '" Repair"', "repair"),
        ("team", '"sales"', {"lost": "not_a_label"}),
        ("team", '["repair"]', {"lost": "not_a_label"}),
        ("team", "null", ABSENT),
        ("team", '"repair", "team": "Repair"', "repair"),
        ("team", '"repair", "team": "billing"', {"lost": "two_answers"}),
        ("priority", "2.0", "2"),
        ("priority", "5", {"lost": "not_a_label"}),
        ("needs_human", '"Yes"', "true"),
        ("needs_human", '"maybe"', {"lost": "not_a_value"}),
        ("tags", '["VIP", "angry", "vip"]', '["angry", "vip"]'),
        ("tags", '"vip, angry"', '["angry", "vip"]'),
        ("tags", "null", "[]"),
        ("tags", '{"vip": true}', {"lost": "not_a_value"}),
        ("tags", '[["vip"]]', {"lost": "not_a_value"}),
        ("due", '"4 March 2026"', "2026-03-04"),
        ("due", '"03/04/2026"', {"lost": "not_a_value"}),
        ("due", '"2026-02-30"', {"lost": "not_a_value"}),
    ],
)
def test_each_field_is_read_or_lost_alone(name, written, found):
    reply = json.dumps(GIVEN | {name: "@"}).replace('"@"', written)
    assert read(TRIAGE, reply) == READ | {name: found}


@pytest.mark.parametrize(
    ("more", "found"),
    [
        ({"refund": {"amount": "€12,50"}}, "12.5"),
        ({"refund.amount": 5}, "5"),
        ({"refund": {"amount": None}}, ABSENT),
        ({"refund": None}, ABSENT),
        ({"refund": {}}, ABSENT),
        ({}, ABSENT),
        ({"refund": {"amount": 10001}}, {"lost": "not_a_value"}),
        ({"refund": {"amount": "1,234"}}, {"lost": "not_a_value"}),
        ({"refund": {"amount": True}}, {"lost": "not_a_value"}),
        ({"refund": {"amount": float("nan")}}, {"lost": "not_a_value"}),
        *((each, {"lost": "no_such_field"}) for each in ({"refund": 12}, {"amount": 12})),
        *(({"refund": each}, {"lost": "no_such_field"}) for each in ({"Amount": 12}, [{"amount": 12}])),
    ],
)
def test_a_value_in_the_wrong_place_is_not_absent(more, found):
    rest = {key: value for key, value in GIVEN.items() if key != "refund"}
    assert read(TRIAGE, rest | more)["refund.amount"] == found


def test_a_missing_field_is_absent_only_where_some_case_expects_that():
    fields = {"lost": Text(), "tags": Set(nullable=True), "who": Text()}
    answer = Answer(fields=fields, named=True)
    assert read(answer, {"lost": "Keys"}) == {"lost": "keys", "tags": "[]", "who": {"lost": "no_such_field"}}
    assert answer.is_whole(json.dumps(read(answer, {"lost": '": {"lost": ', "who": "a"})))
    assert not answer.is_whole(json.dumps(read(answer, {"lost": "keys"})))
    assert [read(Number(nullable=each), {"answer": None}) for each in (True, False)] == [
        ABSENT,
        "!not_a_value",
    ]


USE = {"type": "tool_use", "id": "t1", "name": "triage", "input": GIVEN}


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        (as_stored("<think>Hm", [("triage", GIVEN)]), READ),
        (as_stored(None, [("triage", WRITTEN)]), READ),
        (jobs.call(GIVEN), READ),
        ({"choices": [{"message": jobs.call(GIVEN)}]}, READ),
        ({"output": [{"type": "function_call", "name": "triage", "arguments": WRITTEN}]}, READ),
        ({"role": "assistant", "content": [{"type": "text", "text": "Sure."}, USE]}, READ),
        ([USE], READ),
        ("It is for billing.", "!no_tool_call"),
        (GIVEN, "!no_tool_call"),
        ({"role": "assistant", "content": WRITTEN, "tool_calls": None}, "!no_tool_call"),
        (jobs.call(GIVEN, "escalate"), "!other_tool"),
        ([USE, USE], "!several_calls"),
        ([USE, USE | {"name": "escalate"}], "!several_calls"),
        *((as_stored(None, [("triage", each)]), "!not_json") for each in (WRITTEN[:-1], "", "[1]", None)),
    ],
)
def test_one_call_of_the_tool_is_read_in_any_shape(reply, found):
    assert read(CALLED, reply) == found


def test_a_function_may_give_the_arguments_alone_whatever_they_are_called():
    assert read(CALLED, as_call(json.dumps(GIVEN | {"role": "nurse", "choices": [1]}), "triage")) == READ
    message = {"role": "assistant", "content": "No."}
    for reply in (message, {"choices": [{"message": message}]}):
        assert read(CALLED, as_call(json.dumps(reply), "triage")) == "!no_tool_call"


@pytest.mark.parametrize(
    "reply",
    [
        *(
            "7",
            "7.",
            "7.0",
            "**7**",
            "7/10",
            "7 out of 10",
            "Score: 7",
            "The score is 7.",
            "Rating: [[7]]",
            "[7]",
        ),
        *("**Score:** 7/10\n\nShe has 12 years in 3 firms.", "7\n\nA good fit.", "It has 3 flaws.\n7"),
        *("Clarity: 9/10\nOverall score: 7/10", "<think>Score: 2</think>7", '{"answer": "7"}'),
        '```json\n{\n"score": 7,\n"reason": "5 years"\n}\n```',
    ],
)
def test_a_number_in_words(reply):
    assert read(SCORE, reply) == "7"


@pytest.mark.parametrize(
    "reply",
    [
        *("11", "-1", "7/100", "6-7", "6 or 7", "7½", "Score: 1⁰", "She has 7 years of experience.", "1,234"),
        *("Score: 7\nScore: 4", "Score: 7\nScore: 12", "Score: 7\nRevised score: 5", "Score: 7\nOr maybe 6."),
        *("Score: 7\nOverall it is a 5/10.", "Score: 7\nWait, that is wrong.", "For example:\nScore: 7"),
        *("I cannot rate this.\nScore: 0", "1.\nShe is able.", "Years:\n7\nNo score is possible."),
        *('{"error": 4}', '{"score": 7}\n{"score": 4}', '{"score": [7, 4]}', "Score: 7\nI cannot rate this."),
    ],
)
def test_a_number_in_doubt_is_lost(reply):
    assert read(SCORE, reply).startswith("!")


@pytest.mark.parametrize(
    ("kind", "reply", "found"),
    [
        (Number(), "[7]", "7"),
        (Number(), "Score: (7)", "!not_a_value"),
        (Number(), "7/10", "!not_a_value"),
        (Number(), "Amount: -12.50 EUR", "-12.5"),
        (Number(), "-0.0", "0"),
        (Number(decimal="."), "1,234", "1234"),
        (Number(decimal=","), "1,234", "1.234"),
        (Number(decimal=","), '{"amount": 1.234}', "1.234"),
        (Date(), "Date: 03/04/2026", "!not_a_value"),
        (Date(order="dmy"), "Date: 03/04/2026", "2026-04-03"),
        (Date(order="mdy"), "03/04/2026.", "2026-03-04"),
        (Date(), "March 4", "!not_a_value"),
        (Bool(), "**Yes.**", "true"),
        (Bool(), "Answer: false", "false"),
        (Bool(), '{"urgent": false}', "false"),
        (Bool(), "Yes and no", "!not_a_value"),
        (Text(), " Acme  Oy ", "acme oy"),
        (Text(), '{"answer": "\\ud800"}', "\\ud800"),
        *(
            (Set(), each, '["a", "b"]')
            for each in ("B, a.", "Tags: a; b", "* a\n* b", "1. a\n2. b", "['a' 'b']")
        ),
        *((Set(), each, '["a", "b"]') for each in ('```json\n["a", "b"]\n```', '{"answer": ["b", "a"]}')),
        *((Set(), each, "[]") for each in ("None.", "[]")),
        *((Set(), each, "!not_a_value") for each in ("a and b", "I can't say", "No tags apply", '["a", "b"')),
        *(
            (Set(), each, "!not_a_value")
            for each in ('{"tags": ["a"]}', "a, b\n\nThese fit well", "a (mild)")
        ),
        (Set(members=("terms and conditions",)), "Terms and conditions", '["terms and conditions"]'),
    ],
)
def test_other_kinds_in_words(kind, reply, found):
    assert read(kind, reply) == found


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        ("It is good. <score> 7/10 </score>", "7"),
        ("<score>7</score><score>7.0</score>", "7"),
        ("<score>7</score><score>4</score>", "!two_answers"),
        ("<score>7</score>" * 100 + "<score>4</score>", "!too_long"),
        ("<score>7</score> Wait, that is wrong.", "!withdrawn"),
        ("Please use the format <score>5</score>", "!no_such_tag"),
        ("<score></score>", "!not_a_value"),
        ("7", "!no_such_tag"),
        ("<score>4</score>\nCorrection: <score>7</score>", "7"),
        ("I use <score> tags.\n<score>7</score>", "7"),
        ('{"answer": 7}', "7"),
        ('{"answer": 7, "score": 4}', "!no_such_tag"),
        ('{"answer": 7, "reason": "clear"}', "7"),
        ("<score>8</score>. It says 2+2=5. That is wrong. <score>2</score>", "!two_answers"),
        ("<score>8</score>\nActually, this should be 3.", "!two_answers"),
    ],
    ids=range(15),
)
def test_a_number_in_a_tag(reply, found):
    assert read(Answer(fields={"answer": SCORE}, place="tag", where="score"), reply) == found


def test_a_pattern_reads_lines_that_end_as_windows_ends_them():
    answer = Answer(fields={"answer": SCORE}, place="pattern", where=r"(?m)^Score: (\d+)$")
    assert read(answer, "Score: 7\r\nThanks.") == "7"


def test_huge_numbers_and_deep_nesting_are_exact_or_lost():
    long = "1234567890" * 4
    assert read(Number(), long) == long and not Number().same(long, long[:-1] + "1")
    lone = Answer(fields={"n": Number()}, place="json", where="n")
    for written in ("9" * 5000, "1e999999999", "1e-999999999", "Infinity"):
        assert read(lone, f'{{"n": {written}}}') == read(Number(), written) == "!not_a_value"
    for depth in (60, 700, 3000):
        for reply in ("[" * depth + "]" * depth, '{"answer": ' * depth + "1" + "}" * depth):
            assert all(read(each, reply).startswith("!") for each in (TRIAGE, CALLED, Number(), Set()))
            assert as_call(reply, "triage") == reply


def test_a_stated_confidence_is_a_number_or_unknown():
    found = [stated(json.dumps({"sure": each}), TRIAGE, "sure") for each in (0.8, "84%", True, "high", None)]
    assert str(found) == "[0.8, 0.84, 1.0, nan, nan]"


def test_a_number_is_read_as_itself_or_not_at_all():
    rng = random.Random(1)
    for _ in range(600):
        value = Decimal(rng.randint(-(10 ** rng.randint(1, 9)), 10 ** rng.randint(1, 9))).scaleb(
            -rng.randint(0, 4)
        )
        mark, group = rng.choice([(".", ","), (".", ""), (".", " "), (",", "."), (",", ""), (",", "\xa0")])
        text = rng.choice(["{}", "{} €", "Total: {}"]).format(f"{value:,f}".translate({44: group, 46: mark}))
        assert Decimal(read(Number(decimal=mark), text)) == value, text
        unsettled = read(Number(), text)
        assert unsettled[0] == "!" or Decimal(unsettled) == value or group == ".", text
        near, far = (f"{value + Decimal(each):f}" for each in ("0.01", "-0.0101"))
        assert [Number(within=0.01).same(f"{value:f}", each) for each in (near, far)] == [True, False]


def test_a_date_is_read_as_itself_or_not_at_all():
    rng = random.Random(2)
    orders = {"%d/%m/%Y": "dmy", "%m/%d/%Y": "mdy", "%d.%m.%Y": "dmy", "%m-%d-%Y": "mdy"}
    orders |= dict.fromkeys(["%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%Y-%m-%dT09:30:00Z"], "")
    for _ in range(500):
        day = datetime.date(1990, 1, 1) + datetime.timedelta(rng.randrange(20_000))
        form, order = rng.choice(list(orders.items()))
        text = rng.choice(["", "Date: "]) + day.strftime(form)
        assert read(Date(order=order), text) == str(day), text
        settled = not order or "." in form or day.day > 12 or day.day == day.month
        assert read(Date(), text) == (str(day) if settled else "!not_a_value"), text


def test_a_set_is_the_same_in_any_order_and_spelling():
    rng, pool = random.Random(3), ["vip", "late fee", "Ärger", "c#", "a-1", "42", "o'clock"]
    forms = [json.dumps, str, ", ".join, " | ".join, "; ".join, lambda each: "- " + "\n- ".join(each)]
    for _ in range(500):
        members = rng.sample(pool, rng.randint(1, 6))
        given = [rng.choice([str, str.upper])(each) for each in rng.sample(members * 2, 2 * len(members))]
        text, extra = rng.choice(forms)(given), min(set(pool) - set(members))
        assert read(Set(), text) == Set().read(members) != Set().read([*members, extra]), text
