"""Tools, a user's own schema and logprobs, on both APIs."""

import json
import random
from dataclasses import replace
from itertools import pairwise

import pytest

from support.hosted import ask, billed_call, call, prompt, prompts
from support.service import Service, anthropic_error, completion, error, message, spelt
from swaybench.answers.calls import arguments_of
from swaybench.backends.hosted import budget, messages
from swaybench.backends.hosted.usage import expected_tokens, worst_tokens
from swaybench.core.errors import InputError
from swaybench.core.store import Store
from swaybench.core.tools import bare_schema, parameters_of

FIELDS = {"why": {"type": "string"}, "team": {"type": "string", "enum": ["b", "a"]}}
LOOSE = {"type": "object", "properties": FIELDS}
STRICT = LOOSE | {"required": ["why", "team"], "additionalProperties": False}
NAMED = {"name": "triage", "description": "Sort it."}
TOOLS = {
    "openai": {
        "tools": [{"type": "function", "function": NAMED | {"parameters": LOOSE}}],
        "tool_choice": {"type": "function", "function": {"name": "triage"}},
        "parallel_tool_calls": False,
    },
    "anthropic": {
        "tools": [NAMED | {"input_schema": LOOSE}],
        "tool_choice": {"type": "tool", "name": "triage", "disable_parallel_tool_use": True},
    },
}


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store.sqlite") as store:
        yield store


def case(tools=None, **keys):
    return prompt(kind="case", tools=json.dumps(tools) if tools else "", **keys)


@pytest.mark.parametrize("backend", TOOLS)
@pytest.mark.parametrize("written_for", TOOLS)
def test_tools_go_out_in_the_services_format_and_force_only_what_the_file_does(backend, written_for):
    body = call(asked=case(TOOLS[written_for]), backend=backend)[1].body
    assert json.dumps({key: body[key] for key in body if "tool" in key}) == json.dumps(TOOLS[backend])
    body = call(asked=case(TOOLS[written_for]["tools"]), backend=backend)[1].body
    assert [key for key in body if "tool" in key] == ["tools"]


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        (STRICT, {"name": "answer", "strict": True, "schema": STRICT}),
        (LOOSE, {"name": "answer", "schema": LOOSE}),
        (nested := STRICT | {"properties": FIELDS | {"why": LOOSE}}, {"name": "answer", "schema": nested}),
        (own := {"name": "t", "strict": False, "schema": STRICT}, own),
        ({"type": "json_schema", "json_schema": own}, own),
        ({"type": "json_schema", "schema": LOOSE}, {"name": "answer", "schema": LOOSE}),
    ],
)
def test_a_users_schema_goes_as_written(written, sent):
    body = call(asked=case(), structured_output=written)[1].body
    assert json.dumps(body["response_format"]["json_schema"]) == json.dumps(sent)
    body = call(asked=case(), structured_output=written, backend="anthropic")[1].body
    assert body["output_config"]["format"]["schema"] == sent["schema"] == bare_schema(json.dumps(written))


@pytest.mark.parametrize(
    ("tools", "said"),
    [
        ([], "one or more tools"),
        ([{"description": "x"}], "no `name`"),
        ([NAMED, NAMED], "two tools"),
        ([{"type": "web_search_20250305", "name": "web_search"}], "your own functions"),
        ({"tools": [NAMED], "tool_choice": {"type": "tool", "name": "other"}}, "names 'other'"),
        ({"tools": [NAMED], "model": "x"}, "the key `model`"),
    ],
)
def test_a_malformed_tools_file_is_refused(tools, said):
    with pytest.raises(ValueError, match=said):
        parameters_of(json.dumps(tools))


def test_replayed_tool_turns_are_converted_for_anthropic_alone():
    calls = [
        {"id": name, "type": "function", "function": {"name": "look", "arguments": arguments}}
        for name, arguments in (("a.1", '{"order": 7}'), ("b", "{broken"))
    ]
    results = [("tool", "sent", json.dumps({"tool_call_id": name})) for name in ("a.1", "b")]
    asked = case(
        conversation=(("user", "Hi"), ("assistant", "", json.dumps({"tool_calls": calls})), *results)
    )
    assert call(asked=asked)[1].body["messages"] == asked.messages
    _, uses, answers = call(asked=asked, backend="anthropic")[1].body["messages"]
    assert uses["content"] == [
        {"type": "tool_use", "id": "a_1", "name": "look", "input": {"order": 7}},
        {"type": "tool_use", "id": "b", "name": "look", "input": {"arguments": "{broken"}},
    ]
    assert (answers["role"], [each["tool_use_id"] for each in answers["content"]]) == ("user", ["a_1", "b"])


def test_a_tool_call_is_stored_billed_and_stamped():
    def calling(arguments):
        return completion(None, "tool_calls", tool_calls=[{"function": NAMED | {"arguments": arguments}}])

    reply, bill, _ = billed_call(calling("word " * 50))
    assert json.loads(reply.text) == {"tool_calls": [{"name": "triage", "arguments": "word " * 50}]}
    assert (reply.finish, bill.assumed) == ("stop", True)  # 5 tokens cannot be 50 words
    assert messages.stamps(case(), calling("a").body) != messages.stamps(case(), calling("b").body)
    blocks = [{"type": "text", "text": "So."}, {"type": "tool_use", "name": "triage", "input": {"team": "a"}}]
    reply, _ = call(message(blocks, "tool_use"), backend="anthropic")
    calls = [{"name": "triage", "arguments": {"team": "a"}}]
    assert json.loads(reply.text) == {"tool_calls": calls, "content": "So."}


def test_text_that_looks_like_a_call_is_no_call():
    written = json.dumps({"name": "triage", "arguments": {"team": "a"}})
    reply, _ = call(completion(written), case(TOOLS["openai"], tool="triage"))
    assert arguments_of(reply.text, "triage").reason == "no_tool_call"


def test_tools_count_as_tokens():
    with Service() as service:
        model, tools = service.model(), [NAMED | {"description": "long " * 700}]
    assert expected_tokens(model, case(tools)).input > expected_tokens(model, case()).input + 1000
    assert worst_tokens(model, case(tools), 1).input > worst_tokens(model, case(), 1).input + 3500


@pytest.mark.parametrize(
    ("play", "stops"),
    [
        (error(400, "Invalid schema for function 'triage': 'required' is missing"), True),
        (error(400, "gemma does not support tools"), True),
        (anthropic_error(400, "invalid_request_error", "tools.0.custom.input_schema: is invalid"), True),
        (anthropic_error(400, "invalid_request_error", "tool_choice: type any is not supported"), True),
        (error(400, "messages with role 'tool' must follow a message with 'tool_calls'"), False),
    ],
)
def test_a_refusal_of_the_tools_stops_the_model_and_one_of_a_replayed_turn_does_not(play, stops):
    failure, _ = call(play)
    assert failure.fatal == stops
    assert play.body["error"]["message"] in failure.detail


def test_logprobs_cover_exactly_the_text():
    chance = random.Random(0)
    for _ in range(300):
        text = "".join(chance.choices("ab ä€😀", k=chance.randint(1, 12)))
        whole = (chance.choice(["", f"<think>{text}</think>"]) + text + chance.choice(["", "<|>"])).encode()
        cuts = sorted({0, len(whole), *chance.choices(range(len(whole)), k=6)})
        given = [(whole[a:b], -1.0) for a, b in pairwise(cuts)]
        sizes = [size for size, _ in json.loads(messages.covering(text, given))]
        assert (sum(sizes), min(sizes) > 0) == (len(text.encode()), True)
    assert messages.covering("yes", [(b"no", -1.0)]) is None


def test_logprobs_are_asked_for_and_stored_and_a_refusal_needs_none(store):
    asked = [replace(each, logprobs=True) for each in prompts(6)]
    with Service(lambda r: spelt("A", "ä") if r.number else completion(None, refusal="No.")) as service:
        assert ask(store, service.model(), asked) == {}
    assert all(request.body["logprobs"] for request in service.requests)
    assert store.replies("hosted")["logprobs"].dropna().tolist() == ["[[1,-0.5],[2,-0.5]]"] * 5


@pytest.mark.parametrize("play", [completion(), error(400, "This model does not support logprobs")])
def test_a_service_without_logprobs_stops_after_one_call(store, play):
    with Service(lambda request: play) as service:
        stopped = ask(store, service.model(), [replace(each, logprobs=True) for each in prompts(20)])
    assert "logprobs" in stopped["hosted"]
    assert (len(service.requests), store.count_replies()) == (1, 0)
    assert budget.calls(store)["output_tokens"].tolist() == [5 if play.status == 200 else 0]


@pytest.mark.parametrize(
    ("keys", "asked", "said"),
    [
        ({"backend": "anthropic"}, case(logprobs=True), "gives no logprobs"),
        ({}, case([NAMED], tool="triage", logprobs=True), "a tool's arguments"),
        ({"extra_body": {"tools": [NAMED]}}, case([NAMED]), "both set `tools`"),
    ],
)
def test_what_cannot_work_is_refused_before_any_call(store, keys, asked, said):
    with Service() as service, pytest.raises(InputError, match=said):
        ask(store, service.model(**keys), [asked])
    assert not service.requests
