"""Whole runs with default settings, against services that misbehave in known ways."""

import random
import re
from dataclasses import replace

import pandas as pd
import pytest

import swaybench as sb
from support.service import CAP_ERROR, Play, Service, completion, error, message
from swaybench.backends.hosted import dispatch, queue

pytestmark = pytest.mark.usefixtures("unscored")

FLAGGED = error(400, "Invalid prompt: your prompt was flagged", "invalid_prompt")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(queue, "FIRST_PAUSE_S", 0.001)
    monkeypatch.setattr(dispatch, "TICK_S", 0.005)

    def run(service, cases=12, repeats=2, filler="", study=None, **keys):
        texts = [f"Claim {number} {filler}".strip() for number in range(cases)]
        task = {
            "cases": pd.DataFrame({"text": texts, "expected": "approve"}),
            "labels": ["approve", "reject"],
            "prompts": {"current": {"system": "Approve or reject.", "user": "{{text}}"}},
            "changes": [],
            "repeats": repeats,
        }
        whole = {"name": "claims", "models": [service.entry(**keys)], "task": task} | (study or {})
        return sb.run(whole, run_id="one", out=tmp_path, report=False)

    return run


def case(request):
    """The claim's number, or -1 for a check call."""
    return int(found[0]) if (found := re.search(r"\d+", request.text)) else -1


def cap(request):
    return request.body.get("max_tokens") or request.body["max_completion_tokens"]


def stating(text="approve", **fields):
    return Play(completion(text).body | fields)


def reasoning(request, tokens):
    used = min(tokens, cap(request))
    text = "approve" if used == tokens else ""
    if request.path.endswith("/messages"):
        return message(
            text, "end_turn" if text else "max_tokens", {"input_tokens": 20, "output_tokens": used}
        )
    return completion(text, "stop" if text else "length", (20, used))


def finishes(run):
    return run.trials["finish"].value_counts().to_dict()


def stopped(run):
    return run.manifest["stopped"]["hosted"]


@pytest.mark.parametrize("backend", ["openai", "anthropic"])
@pytest.mark.parametrize("tokens", [1500, 20_000])
def test_the_default_cap_loses_no_reply(run, backend, tokens):
    with Service(lambda request: reasoning(request, tokens if case(request) == 7 else 50)) as service:
        done = run(service, backend=backend)
    assert done.finished and list(done.trials["choice"]) == ["approve"] * 24
    assert len(done.table("calls")) == len(service.requests)


def test_a_cap_that_is_reached_as_an_error_is_raised_too(run):
    with Service(lambda request: CAP_ERROR if cap(request) < 2000 else "approve") as service:
        assert finishes(run(service)) == {"stop": 24}


def test_room_that_one_reply_needed_goes_to_the_rest(run):
    with Service(lambda request: reasoning(request, 3000)) as service:
        run(service, concurrency=1)
    assert list(map(cap, service.requests)) == [1024, 2048] + [4096] * 24


def test_the_users_own_cap_stands(run):
    with Service(lambda request: reasoning(request, 1500 if case(request) == 7 else 50)) as service:
        assert finishes(run(service, max_tokens=1024)) == {"stop": 22, "length": 2}
    assert list(map(cap, service.requests)) == [1024] * 24


@pytest.mark.parametrize(("limit", "needed"), [(1900, 1500), (700, 400), (10**6, 1500)])
def test_only_the_servers_limit_or_a_reply_without_end_is_truncated(run, limit, needed):
    def script(request):
        if cap(request) > limit:
            return error(400, f"max_tokens is too large: this model supports at most {limit}")
        return reasoning(request, {3: needed, 7: 10**9}.get(case(request), 50))

    with Service(script) as service:
        done = run(service)
    assert done.finished and finishes(done) == {"stop": 22, "length": 2}
    assert max(map(cap, service.requests)) <= 32_768


def test_a_raised_cap_keeps_to_the_budget(run):
    with Service(lambda request: reasoning(request, 3000)) as service:
        short = run(service, study={"budget_usd": 20}, price_per_mtok={"input": 0, "output": 1000})
    assert stopped(short).startswith("budget: ") and 15 < short.table("calls")["cost_usd"].sum() <= 20


@pytest.mark.parametrize(("price", "announced", "limit"), [(200, 2, 5), (1000, 10, 20)])
def test_with_no_budget_a_run_stops_past_its_estimate_and_then_knows_better(
    run, capsys, caplog, price, announced, limit
):
    keys = {"cases": 50, "concurrency": 1, "price_per_mtok": {"input": 0, "output": price}}
    whole = 4.5 * announced
    with Service(lambda request: reasoning(request, 450)) as service:
        short = run(service, **keys)
        spent = short.table("calls")["cost_usd"].sum()
        assert not short.finished and limit < spent <= limit + whole / 100
        assert stopped(short).startswith(f"budget: ${spent:.2f} is spent where about ${announced}.00 was")
        assert (
            f"for about ${announced}.00" in (said := capsys.readouterr().err) and f"past ${limit}.00" in said
        )
        assert f"about ${whole:.2f}, not ${announced}.00" in caplog.text
        assert run(service, **keys).finished
    assert f"for about ${whole - spent:.2f}" in capsys.readouterr().err
    assert len(service.requests) == 100


def test_a_budget_replaces_that_stop(run):
    with Service(lambda request: reasoning(request, 900)) as service:
        assert run(service, study={"budget_usd": 50}, price_per_mtok={"input": 0, "output": 1000}).finished


@pytest.mark.parametrize(
    "is_flagged",
    [lambda r: case(r) % 3 == 0, lambda r: r.number >= 100, lambda r: r.number % 3 == 0],
    ids=["a third of the prompts", "every call from then on", "a third of the calls"],
)
def test_prompts_that_are_flagged_for_a_while_are_not_lost(run, is_flagged):
    with Service(lambda request: FLAGGED if is_flagged(request) else "approve") as service:
        for _ in range(2):
            first = run(service, 75)
            assert set(finishes(first)) == {"stop"}
            assert first.finished or "invalid_prompt" in stopped(first)
        service.script = lambda request: "approve"
        assert finishes(run(service, 75)) == {"stop": 150}


def test_a_prompt_that_stays_flagged_while_others_pass_is_blocked(run):
    with Service(lambda request: FLAGGED if case(request) == 7 else "approve") as service:
        done = run(service)
    assert done.finished and finishes(done) == {"stop": 22, "blocked": 2}
    assert done.trials["detail"].str.contains("invalid_prompt").sum() == 2


def test_many_that_are_still_flagged_an_hour_later_are_blocked(run, monkeypatch):
    with Service(lambda request: FLAGGED if case(request) % 3 == 0 else "approve") as service:
        assert "in an hour" in stopped(run(service, 60))
        monkeypatch.setattr(dispatch, "OVERDUE_S", 0)
        assert finishes(run(service, 60)) == {"stop": 80, "blocked": 40}


def test_a_request_too_large_for_the_rate_limit_blocks_that_prompt(run):
    large = error(429, "Request too large for m on tokens per min (TPM): Limit 30000", "rate_limit_exceeded")
    with Service(lambda request: large if case(request) == 7 else "approve") as service:
        done = run(service)
    assert done.finished and finishes(done) == {"stop": 22, "blocked": 2}
    assert done.trials["detail"].str.contains("Request too large").sum() == 2


@pytest.mark.parametrize(
    ("preset", "field", "refusal"),
    [
        (
            "azure",
            "max_completion_tokens",
            Play({"detail": [{"type": "extra_forbidden", "loc": ["body", "max_completion_tokens"]}]}, 422),
        ),
        (
            None,
            "max_tokens",
            error(400, "Use 'max_completion_tokens'.", "unsupported_parameter", param="max_tokens"),
        ),
    ],
)
def test_a_server_that_refuses_one_name_for_the_cap_gets_the_other(run, preset, field, refusal):
    with Service(lambda request: refusal if field in request.body else "approve") as service:
        assert finishes(run(service, preset=preset, max_tokens=50, concurrency=4)) == {"stop": 24}
    assert len(service.requests) <= 28 and set(map(cap, service.requests)) == {50}


@pytest.mark.parametrize(
    ("preset", "filler"),
    [("ollama", "1234567 " * 600), (None, "1,2," * 1100), (None, "7 " * 2040), (None, "9" * 4200)],
    ids=range(4),
)
def test_a_prompt_of_numbers_that_ollama_cut_is_blocked(run, preset, filler):
    def counting(tokens):
        return lambda _: Play(
            completion("approve", usage=(tokens, 2)).body | {"system_fingerprint": "fp_ollama"}
        )

    with Service(counting(2050)) as service:
        cut = run(service, 2, filler=filler, preset=preset).trials
        assert set(cut["outcome"]) == {"blocked_upstream"}
        assert cut["detail"].str.contains("cut the prompt to 2050 tokens").all()
        service.script = counting(len(filler) + 20)
        assert finishes(run(service, 2, filler=filler, preset=preset, model="roomy")) == {"stop": 4}


def test_prose_that_happens_to_be_half_of_ollamas_context_is_not_blocked(run):
    with Service(lambda request: completion("approve", usage=(2050, 2))) as service:
        done = run(service, 2, filler="It covers the taxi from the airport. " * 255, preset="ollama")
    assert finishes(done) == {"stop": 4}


def caching(key, header=None):
    """A gateway before a model that never says the same twice."""
    kept = {}

    def script(request):
        fresh = stating(f"approve\n\n({request.number})", id=f"chatcmpl-{request.number}")
        known = kept.setdefault(key(request), fresh)
        return (
            replace(known, body=known.body | {"id": fresh.body["id"]}, headers=header)
            if header and known is not fresh
            else known
        )

    return script


@pytest.mark.parametrize("header", [None, {"cf-aig-cache-status": "HIT"}])
def test_a_cached_reply_is_asked_again_past_the_cache(run, header):
    with Service(caching(lambda request: str(request.body), header)) as service:
        done = run(service)
    assert done.finished and done.trials["reply"].nunique() == 24


def test_a_cache_that_cannot_be_passed_leaves_the_repeats_pending_even_on_a_resume(run):
    with Service(caching(lambda request: request.text)) as service:
        for _ in range(2):
            short = run(service)
            assert "turn off the gateway's cache" in stopped(short)
            assert short.trials["reply"].is_unique and set(finishes(short)) == {"stop"}
        service.script = caching(lambda request: request.number + 0.5)
        assert run(service).trials["reply"].nunique() == 24


@pytest.mark.parametrize(("ids", "cases"), [(1, 1), (1, 12), (3, 12), (10**6, 12)])
def test_reused_ids_and_a_deterministic_model_are_no_cache(run, ids, cases):
    with Service(lambda request: stating(id=f"chatcmpl-{request.number % ids}")) as service:
        assert finishes(run(service, cases, repeats=4)) == {"stop": 4 * cases}


@pytest.mark.parametrize(
    ("asked", "own", "other"),
    [
        ("gpt-4o", "gpt-4o-2024-08-06", "gpt-4o-mini-2024-07-18"),
        ("gpt-4o-2024-08-06", "openai/gpt-4o-2024-08-06", "gpt-4o-2024-05-13"),
        ("our-deployment", "big", "small"),
    ],
)
def test_a_fallback_models_replies_are_asked_again_even_if_they_came_first(run, asked, own, other):
    rng = random.Random(1)

    def script(request):
        fell_back = request.number < 4 or rng.random() < 1 / 3
        return stating("reject", model=other) if fell_back else stating(model=own)

    with Service(script) as service:
        done = run(service, 30, model=asked, concurrency=1)
    assert done.finished and list(done.trials["choice"]) == ["approve"] * 60
    assert list(done.models["served_model"]) == [own]


def test_prompts_that_always_fall_back_stay_pending_with_the_cause(run):
    with Service(lambda request: stating(model="big" if case(request) % 3 else "small")) as service:
        for _ in range(2):
            short = run(service, 30, model="big")
            assert "another model, small, in place of big" in stopped(short)
            assert list(short.trials["served_model"]) == ["big"] * 40
        assert run(service, 30, model="big", served_as=["big", "sm*"]).finished


@pytest.mark.parametrize(
    ("asked", "names"),
    [
        ("gpt-4o", ["gpt-4o-2024-08-06", "gpt-4o-2024-11-20", "openai/gpt-4o"]),
        ("mistral-large-latest", ["mistral-large-2411", "mistral-large-latest", ""]),
        ("our-deployment", ["claude-3.5-sonnet", "claude-3-5-sonnet-20241022"]),
    ],
)
def test_snapshots_and_spellings_of_one_model_are_that_model(run, asked, names):
    with Service(lambda request: stating(model=names[request.number % len(names)])) as service:
        assert run(service, model=asked).finished
    assert len(service.requests) == 24
