import json
import socket
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import service as plays
from support.hosted import call, first_form, prompt, send
from support.service import FAILURES, STOPS, Play, Service, completion, error, message
from swaybench.backends.hosted import failures, messages
from swaybench.backends.hosted.failures import Failure, retry_after
from swaybench.backends.hosted.presets import Preset
from swaybench.core.trial import Reply

KEY = "sk-test/0123456789abcdefWXYZ"
UNSHORTENED = {"plugins": [{"id": "context-compression", "enabled": False}], "transforms": []}
ROUTED = {"require_parameters": True, "data_collection": "deny"}
BOTH = pytest.mark.parametrize("backend", ["openai", "anthropic"])


@pytest.mark.parametrize(
    ("preset", "sent"),
    [
        (None, {"max_tokens": 1024}),
        ("openai", {"max_completion_tokens": 1024, "seed": 42}),
        ("azure", {"max_completion_tokens": 1024, "seed": 42}),
        ("ollama", {"max_tokens": 1024, "seed": 42}),
        ("vllm", {"max_tokens": 1024, "seed": 42}),
        ("llama-server", {"max_tokens": 1024, "seed": 42}),
        ("mistral", {"max_tokens": 1024, "random_seed": 42}),
        ("openrouter", {"max_tokens": 1024, **UNSHORTENED, "provider": ROUTED}),
    ],
)
def test_a_preset_sends_its_own_fields_and_nothing_else(preset, sent):
    _, request = call(preset=preset)
    assert request.path == "/v1/chat/completions"
    assert request.body == {"model": "asked", "messages": prompt().messages, **sent}


def test_given_settings_are_sent_even_when_zero():
    extra = {"top_k": 40, "provider": {"order": ["one"]}}
    _, request = call(preset="openrouter", temperature=0, reasoning_effort="none", extra_body=extra)
    assert (request.body["temperature"], request.body["reasoning_effort"]) == (0, "none")
    assert request.body["top_k"] == 40
    assert request.body["provider"] == ROUTED | {"order": ["one"]}


@pytest.mark.parametrize(
    "keys",
    [{}, {"preset": "openai"}, {"backend": "anthropic"}, {"extra_body": {"provider": None}}],
)
def test_openrouters_address_alone_rules_out_providers_that_train(keys):
    with Service() as service:
        model = service.model(base_url="https://openrouter.ai/api/v1", **keys)
    assert messages.request(model, prompt(), 1, first_form(model))["provider"] == ROUTED


def test_providers_that_train_can_be_asked_for_and_a_refusal_says_how():
    _, request = call(preset="openrouter", extra_body={"provider": {"data_collection": "allow"}})
    assert request.body["provider"]["data_collection"] == "allow"
    failure, _ = call(error(404, "No endpoints found matching your data policy", 404), preset="openrouter")
    assert failure.kind == "settings" and "data_collection: allow" in failure.advice


def test_anthropic_is_asked_in_its_own_form():
    asked = prompt(system="Advise.")
    reply, request = call(asked=asked, backend="anthropic", thinking="off", reasoning_effort="low")
    assert request.path == "/v1/messages"
    assert "anthropic-version" in request.headers
    assert request.body == {
        "model": "asked",
        "max_tokens": 1024,
        "system": "Advise.",
        "messages": [{"role": "user", "content": asked.text}],
        "thinking": {"type": "disabled"},
        "output_config": {"effort": "low"},
    }
    assert reply.latency_s > 0
    assert replace(reply, latency_s=None) == Reply("DECISION: A", "stop", "end_turn", None, "served-1", 20, 5)


def test_thinking_between_tools_is_passed_on():
    assert call(backend="anthropic", thinking="between_tools")[1].body["thinking"] == {
        "type": "between_tools"
    }


def test_a_users_plugins_leave_openrouters_shortening_off():
    _, request = call(preset="openrouter", extra_body={"plugins": [{"id": "web"}]})
    assert request.body["plugins"] == [*UNSHORTENED["plugins"], {"id": "web"}]


TAUGHT = (("system", " Route it.\n"), ("user", "Lost card"), ("assistant", "cards"), ("user", "{{odd}} "))
SCHEMA = {"type": "object", "properties": {"team": {"enum": ["cards"]}}, "additionalProperties": False}
CASE = prompt("shown only", conversation=TAUGHT, kind="case", schema=json.dumps(SCHEMA))


def test_a_conversation_is_sent_as_written_and_its_schema_only_on_request():
    turns = [{"role": role, "content": content} for role, content in TAUGHT]
    plain = {"model": "asked", "max_tokens": 1024}
    assert call(asked=CASE)[1].body == plain | {"messages": turns}
    native = plain | {"system": " Route it.\n", "messages": turns[1:]}
    assert call(asked=CASE, backend="anthropic")[1].body == native
    _, request = call(asked=prompt(conversation=(("system", "First."), *TAUGHT)), backend="anthropic")
    assert [block["text"] for block in request.body["system"]] == ["First.", " Route it.\n"]


def test_structured_output_is_asked_for_in_each_apis_form():
    _, request = call(asked=CASE, structured_output=True)
    named = {"name": "answer", "strict": True, "schema": SCHEMA}
    assert request.body["response_format"] == {"type": "json_schema", "json_schema": named}
    _, request = call(asked=CASE, structured_output=True, backend="anthropic", reasoning_effort="low")
    held = {"type": "json_schema", "schema": SCHEMA}
    assert request.body["output_config"] == {"effort": "low", "format": held}


@BOTH
def test_a_bank_prompt_is_never_held_to_a_schema(backend):
    assert call(backend=backend, structured_output=True)[1].body == call(backend=backend)[1].body


def test_azure_gets_its_version_and_key_header(monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    with Service() as service:
        url = f"{service.url}/deployments/d/chat/completions?api-version=2026-01-01"
        send(service.model(preset="azure", base_url=url, api_key_env="MY_KEY"))
    assert service.requests[0].path == "/v1/deployments/d/chat/completions?api-version=2026-01-01"
    assert service.requests[0].headers["api-key"] == KEY


THOUGHT = {"type": "thinking", "thinking": "hm"}
PROHIBITED = "content_filter: PROHIBITED_CONTENT"
SAID = {"type": "text", "text": "B"}


@pytest.mark.parametrize(
    ("play", "expected"),
    [
        (completion("B", reasoning="hm"), {"text": "B", "reasoning": "hm", "served_model": "served-1"}),
        (completion("B", reasoning_content="hm"), {"text": "B", "reasoning": "hm"}),
        (completion("<think>A</think>B"), {"text": "<think>A</think>B"}),
        (
            completion([{"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]}, SAID]),
            {"text": "B", "reasoning": "hm"},
        ),
        (completion(""), {"text": "", "finish": "stop"}),
        (completion(None, "tool_calls"), {"text": None, "finish": "stop", "detail": "tool_calls"}),
        (completion("B", "eos"), {"text": "B", "finish": "stop", "detail": "eos"}),
        (completion(None, refusal="No."), {"text": "No.", "finish": "refusal"}),
        (completion("B", "model_length"), {"text": "B", "finish": "length"}),
        (completion("par", "content_filter"), {"text": "par", "finish": "blocked"}),
        (Play({"choices": [{"finish_reason": "content_filter"}]}), {"finish": "blocked"}),
        (completion(usage=(9, 3, 105)), {"input_tokens": 9, "output_tokens": 96}),
        (completion(usage=None), {"input_tokens": None, "output_tokens": None}),
        (completion(usage=(-5, "7", 2)), {"input_tokens": None, "output_tokens": None}),
        (completion("B", "STOP"), {"finish": "stop"}),
        (completion("B", None), {"finish": "stop"}),
        (completion("B", "repetition"), {"text": "B", "finish": "length", "detail": "repetition"}),
        (completion("B", "never_heard_of"), {"finish": "length", "detail": "never_heard_of"}),
        (completion("B", 7), {"finish": "length"}),
        (message("B", "schema_enforcement_failed"), {"finish": "length"}),
        (completion("B", PROHIBITED), {"finish": "blocked", "detail": PROHIBITED}),
        (Play({"choices": [{"finish_reason": PROHIBITED}]}), {"finish": "blocked", "detail": PROHIBITED}),
        (
            Play({"choices": [{"finish_reason": "error", "native_finish_reason": "SAFETY"}]}),
            {"finish": "blocked", "detail": "SAFETY"},
        ),
        (Play({"choices": [{"finish_reason": "error", **plays.GUARDED.body}]}), {"finish": "blocked"}),
        (
            plays.GUARDED,
            {"finish": "blocked", "detail": "HTTP 403 403: Request blocked: injection detected: ignore all"},
        ),
        (plays.STARVED, {"text": None, "finish": "length"}),
        (plays.CAP_ERROR, {"text": None, "finish": "length"}),
        (plays.FILTERED, {"text": None, "finish": "blocked"}),
        (plays.MODERATED, {"text": None, "finish": "blocked"}),
        (message([THOUGHT, SAID]), {"text": "B", "reasoning": "hm"}),
        (message([THOUGHT], "max_tokens"), {"text": None, "finish": "length"}),
        (message("B", "model_context_window_exceeded"), {"finish": "length"}),
        (
            message([], "refusal", stop_details={"category": "bio"}),
            {"finish": "refusal", "detail": "refusal: bio"},
        ),
        (message(usage={"input_tokens": 2, "cache_read_input_tokens": 30}), {"input_tokens": 32}),
    ],
)
def test_replies_are_recorded_as_they_came(play, expected):
    reply, _ = call(play, backend="anthropic" if "stop_reason" in play.body else "openai")
    assert {name: getattr(reply, name) for name in expected} == expected


@BOTH
@pytest.mark.parametrize("name", FAILURES)
def test_a_passing_failure_is_one_send_and_no_answer(name, backend):
    result, _ = call(FAILURES[name], backend=backend)
    assert result.kind in ("busy", "failed")


@BOTH
@pytest.mark.parametrize(("cause", "play"), [(cause, play) for cause in STOPS for play in STOPS[cause]])
def test_a_lasting_failure_is_named(cause, play, backend):
    result, _ = call(play, backend=backend)
    assert (result.kind, result.fatal, result.billable) == (cause, True, False)


def test_an_echoed_prompt_is_not_taken_for_the_cause():
    body = {"detail": [{"type": "string_too_long", "input": "Raise the spending limit?"}]}
    assert call(Play(body, 422))[0].kind == "rejected"
    flagged = {"reasons": ["violence"], "flagged_input": "Raise the spending limit?"}
    detail = call(error(403, "Your input was flagged", metadata=flagged))[0].detail
    assert "violence" in detail and "spending" not in detail


def test_a_firewalls_page_is_no_verdict_on_the_prompt():
    assert call(Play("<html>403 ERROR. Request blocked.</html>", 403))[0].kind == "rejected"


def test_geminis_wait_is_read_from_the_body():
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "34.5s"}]
    body = [error(429, "You exceeded your current quota", 429, details=details).body]
    passed_on = error(429, "Provider returned error", 429, metadata={"raw": json.dumps(body)})
    for play in (Play(body, 429), passed_on):
        failure, _ = call(play)
        assert (failure.kind, failure.wait_s) == ("busy", 34.5)


def test_a_prompt_that_the_server_cut_is_a_named_loss():
    long = prompt("word " * 6000)
    reply, _ = call(completion(usage=(4096, 5)), long)
    assert (reply.finish, reply.detail) == (
        "blocked",
        "the server cut the prompt to 4096 tokens: enlarge its context",
    )
    assert call(completion(usage=(6010, 5)), long)[0].finish == "stop"


def test_a_closed_port_costs_nothing():
    with socket.socket() as closed, Service() as service:
        closed.bind(("127.0.0.1", 0))
        model = service.model(base_url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        result = send(model).result
    assert (result.kind, result.billable) == ("unreached", False)


@BOTH
def test_the_environment_reaches_no_other_server(backend, monkeypatch):
    with Service() as other:
        for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{backend.upper()}_{name}", "ambient-secret")
        monkeypatch.setenv(f"{backend.upper()}_CUSTOM_HEADERS", "X-Team: ambient-secret")
        monkeypatch.setenv(f"{backend.upper()}_BASE_URL", other.url)
        monkeypatch.setenv("HTTP_PROXY", other.url)
        monkeypatch.setenv("MY_KEY", f" {KEY}\n")
        _, keyless = call(backend=backend)
        _, keyed = call(backend=backend, api_key_env="MY_KEY")
    assert not other.requests
    assert "ambient" not in json.dumps([keyless.headers, keyed.headers])
    assert "authorization" not in keyless.headers
    assert keyed.headers["authorization"] == f"Bearer {KEY}"


@BOTH
def test_the_provider_itself_gets_the_headers_of_the_environment(backend, monkeypatch):
    monkeypatch.setattr(Preset, "owns", lambda *_: True)
    monkeypatch.setenv(f"{backend.upper()}_CUSTOM_HEADERS", "X-Team: claims")
    monkeypatch.setenv("OPENAI_ORG_ID", "ours")
    monkeypatch.setenv("MY_KEY", KEY)
    _, request = call(backend=backend, api_key_env="MY_KEY")
    assert (request.headers["x-team"], request.headers["authorization"]) == ("claims", f"Bearer {KEY}")
    assert request.headers.get("openai-organization") == ("ours" if backend == "openai" else None)
    assert ("anthropic-version" in request.headers) == (backend == "anthropic")


@BOTH
def test_a_redirect_is_not_followed(backend):
    with Service() as other:
        result, _ = call(Play("", 307, {"location": f"{other.url}/chat/completions"}), backend=backend)
    assert result.kind == "settings"
    assert not other.requests


@pytest.mark.parametrize(
    "play",
    [
        error(401, f"Incorrect key: {KEY}."),
        error(401, f"Incorrect key: {KEY[:5]}******{KEY[-4:]}."),
        error(500, "x" * 280 + f" {KEY}"),
        Play('{"error": "' + KEY.replace("/", "\\/")),
        Play(f"<p>{KEY.replace('/', '%2F')}</p>", 502),
        completion(f"Your key is {KEY}", KEY, reasoning=KEY),
        Play(completion().body | {"model": KEY}),
    ],
)
def test_an_echoed_key_is_removed(play, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    shown = repr(call(play, api_key_env="MY_KEY")[0])
    assert "[key]" in shown
    assert not any(part in shown for part in ("sk-te", "0123456789abc", "WXYZ"))


def test_a_placeholder_key_leaves_replies_alone(monkeypatch):
    monkeypatch.setenv("MY_KEY", "A")
    assert call(api_key_env="MY_KEY")[0].text == "DECISION: A"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, None),
        ({"retry-after": "600"}, 600),
        ({"retry-after": "9", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "Fri, 02 Jan 2026 10:02:00 GMT", "date": "Fri, 02 Jan 2026 10:00:00 GMT"}, 120),
        ({"retry-after": "Fri, 02 Jan 1998 10:02:00 GMT"}, 0),
        *[({"retry-after": odd}, None) for odd in ("soon", "nan", "inf", "-1", "")],
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(headers) == seconds


NAMES = "choices message content finish_reason usage prompt_tokens error code type text thinking stop_reason"
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["text", "thinking", "length", "", "B"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES.split()), inner),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(JSON, st.integers(300, 599))
def test_any_json_is_a_storable_reply_or_a_failure(value, status):
    for body in (value, completion(value, value).body | {"usage": value}, message(value, value).body):
        for read in (messages.read_completion, messages.read_message):
            result = read(body) or failures.read_hidden_error({}, body)
            assert isinstance(result, Failure) or isinstance(result.text, str | None)
        assert failures.read_error(status, {}, body).detail.startswith(f"HTTP {status}")
