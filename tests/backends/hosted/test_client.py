import json
import socket
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import service as plays
from support.hosted import prompt
from support.service import FAILURES, STOPS, Play, Service, completion, error, message
from swaybench.backends.hosted import client, failures, messages
from swaybench.backends.hosted.client import Client
from swaybench.backends.hosted.failures import Failure, retry_after
from swaybench.core.trial import Reply

KEY = "sk-test/0123456789abcdefWXYZ"
BOTH = pytest.mark.parametrize("backend", ["openai", "anthropic"])


def call(play="DECISION: A", asked=None, **keys):
    with Service(lambda request: play) as service, closing(Client(service.model(**keys))) as one:
        result = one.ask(asked or prompt(), 42)
    (request,) = service.requests
    return result, request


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
        ("openrouter", {"max_tokens": 1024, "transforms": [], "provider": {"require_parameters": True}}),
    ],
)
def test_a_preset_sends_its_own_fields_and_nothing_else(preset, sent):
    _, request = call(preset=preset)
    assert request.path == "/v1/chat/completions"
    assert request.body == {"model": "asked", "messages": prompt().messages, **sent}


def test_given_settings_are_sent_even_when_zero():
    extra = {"top_k": "40", "provider": {"order": ["one"]}}
    _, request = call(preset="openrouter", temperature=0, reasoning_effort="none", extra_body=extra)
    assert (request.body["temperature"], request.body["reasoning_effort"]) == (0, "none")
    assert request.body["top_k"] == 40
    assert request.body["provider"] == {"require_parameters": True, "order": ["one"]}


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


def test_azure_gets_its_version_and_key_header(monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    with Service() as service:
        url = f"{service.url}/deployments/d/chat/completions?api-version=2026-01-01"
        with closing(Client(service.model(preset="azure", base_url=url, api_key_env="MY_KEY"))) as one:
            one.ask(prompt(), 1)
    assert service.requests[0].path == "/v1/deployments/d/chat/completions?api-version=2026-01-01"
    assert service.requests[0].headers["api-key"] == KEY


THOUGHT = {"type": "thinking", "thinking": "hm"}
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


def test_a_prompt_that_the_server_cut_is_a_named_loss():
    long = prompt("word " * 6000)
    reply, _ = call(completion(usage=(4096, 5)), long)
    assert (reply.finish, reply.detail) == ("blocked", "the server cut the prompt to 4096 tokens")
    assert call(completion(usage=(6010, 5)), long)[0].finish == "stop"


@pytest.mark.parametrize("play", [Play({}, delay_s=60), Play({}, wire="trickle")])
def test_a_call_that_hangs_or_trickles_ends(play):
    result, _ = call(play, timeout_s=0.3)
    assert result == Failure("failed", "no reply within timeout_s (0.3)", billable=True)


def test_an_endless_reply_is_refused(monkeypatch):
    monkeypatch.setattr(client, "MAX_REPLY_MB", 1)
    assert "limit of 1 MB" in call(completion("x" * 2_000_000))[0].detail


def test_a_closed_port_costs_nothing():
    with socket.socket() as closed, Service() as service:
        closed.bind(("127.0.0.1", 0))
        model = service.model(base_url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        with closing(Client(model)) as one:
            result = one.ask(prompt(), 1)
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
