import itertools
import logging
import random
import signal
import threading
import time
from collections import Counter
from contextlib import ExitStack, nullcontext

import pytest

from support import service as plays
from support.hosted import ask, call, plan, prompt, prompts
from support.service import FAILURES, STOPS, Service, completion, error
from swaybench.backends.base import Sitting
from swaybench.backends.hosted import budget
from swaybench.backends.hosted import queue as hosted_queue
from swaybench.backends.hosted.backend import HostedBackend
from swaybench.backends.hosted.client import Client
from swaybench.backends.hosted.model import AnthropicModel, OpenAIModel
from swaybench.core.errors import InputError, SwaybenchError
from swaybench.core.store import Store
from swaybench.pipeline import asking

OK = "DECISION: A"
DOWN = FAILURES["server error"]


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(hosted_queue, "FIRST_PAUSE_S", 0.001)
    monkeypatch.setattr("swaybench.backends.hosted.dispatch.TICK_S", 0.005)
    with Store(tmp_path / "store.sqlite") as store:
        yield store


def finishes(store):
    return Counter(store.replies("hosted")["finish"])


def test_each_repeat_is_its_own_call_and_none_is_made_twice(store):
    counted = []
    with Service(lambda request: f"DECISION: {'AB'[request.number % 2]}") as service:
        model = service.model(preset="vllm")
        assert ask(store, model, prompts(1, 8), advance=counted.append) == {}
        assert ask(store, model, prompts(1, 8)) == {}
    replies = store.replies("hosted")
    assert Counter(replies["text"]) == {"DECISION: A": 4, "DECISION: B": 4}
    assert sorted(request.body["seed"] for request in service.requests) == sorted(set(replies["seed"]))
    assert sum(counted) == 8


def test_an_answer_out_of_range_is_not_asked_again(store):
    with Service(lambda request: "DECISION: X") as service:
        assert ask(store, service.model(), prompts(3)) == {}
    assert len(service.requests) == 3


def test_the_order_is_a_seeded_shuffle_within_each_protocol(tmp_path):
    asked, orders = prompts(12, protocols=2), []
    with Service() as service:
        for run, seed in enumerate([1, 1, 2]):
            with Store(tmp_path / f"{run}.sqlite") as store:
                ask(store, service.model(concurrency=1), asked, seed=seed)
            orders.append([request.text for request in service.requests[-24:]])
    assert orders[0] == orders[1] != orders[2]
    assert orders[0] != sorted(orders[0]) == [each.text for each in asked]
    assert [text[:2] for text in orders[0]] == ["p0"] * 12 + ["p1"] * 12


def test_endpoints_run_side_by_side_each_within_its_limit(store):
    # No first call is answered until all five are in. Loading an SDK can take long, so that is done before.
    for backend in ("openai", "anthropic"):
        call(backend=backend)
    arrivals, full = itertools.count(1), threading.Event()

    def together(request):
        if next(arrivals) == 3 + 2:
            full.set()
        full.wait(300)
        return OK

    with Service(together) as one, Service(together) as two:
        models = [one.model(id="a", concurrency=3), one.model(id="b", temperature=0, concurrency=9)]
        models += [two.model(id="c", concurrency=2, backend="anthropic")]
        assert ask(store, models, prompts(12)) == {}
    assert (one.most_in_flight, two.most_in_flight) == (3, 2)
    assert store.count_replies() == 36


@pytest.mark.parametrize("backend", ["openai", "anthropic"])
def test_every_passing_failure_is_retried_and_logged(store, backend):
    failures = list(FAILURES.values())

    def script(request):
        item = int(request.text[-4:-1]) if "item" in request.text else 99
        return failures[item] if item < len(failures) and not request.attempt else OK

    with Service(script) as service:
        assert ask(store, service.model(backend=backend, retries=30), prompts(60)) == {}
    assert list(store.replies("hosted")["text"]) == [OK] * 60
    log = budget.calls(store)
    assert len(log) == len(service.requests)
    assert (log["result"] != "reply").sum() == log["detail"].notna().sum() == len(failures)


def test_retry_after_pauses_every_model_on_the_endpoint(store):
    limited = error(429, "Wait", headers={"retry-after": "0.5"})
    with Service(lambda request: OK if request.number else limited) as service:
        assert ask(store, [service.model(id=name, concurrency=1) for name in "ab"], prompts(3)) == {}
    assert service.requests[1].received - service.requests[0].received >= 0.5


def test_a_long_retry_after_is_kept_in_full_even_across_a_resume(store, caplog):
    with Service(lambda request: error(429, "Wait", headers={"retry-after": "600"})) as service:
        for _ in range(2):
            stop = threading.Event()
            # Each attempt at the run announces the wait, and is stopped soon after.
            announced = logging.Handler(logging.WARNING)
            announced.emit = lambda record, stop=stop: threading.Timer(0.2, stop.set).start()
            logging.getLogger("swaybench").addHandler(announced)
            stopped = ask(store, service.model(concurrency=1), prompts(3), stop=stop)
            logging.getLogger("swaybench").removeHandler(announced)
            assert stopped["hosted"].startswith("interrupted: ")
    assert len(service.requests) == 1
    assert "waiting 600 s" in caplog.text


def test_a_wait_of_a_day_stops_the_endpoint(store):
    with Service(lambda request: error(429, "Wait", headers={"retry-after": "86400"})) as service:
        stopped = ask(store, [service.model(id=name, concurrency=1) for name in "ab"], prompts(3))
    assert all(stopped[name].startswith("outage: the service asks for a wait of 24.0 hours") for name in "ab")
    assert len(service.requests) == 1


@pytest.mark.parametrize("cause", STOPS)
def test_a_lasting_failure_stops_that_model_at_once_and_the_others_go_on(store, cause):
    with Service(lambda request: STOPS[cause][0] if request.body["model"] == "bad" else OK) as service:
        stopped = ask(
            store, [service.model(id="bad", model="bad"), service.model(concurrency=2)], prompts(20)
        )
    assert list(stopped) == ["bad"]
    assert stopped["bad"].startswith(f"{cause}: HTTP 4")
    assert len(service.requests) <= 24
    assert (len(store.replies("bad")), len(store.replies("hosted"))) == (0, 20)


@pytest.mark.parametrize("name", ["server error", "slow down", "200 with a page", "dropped"])
@pytest.mark.parametrize("answered", [0, 7, 19])
def test_an_outage_leaves_trials_pending_after_bounded_retries(store, name, answered):
    with Service(lambda request: OK if request.number < answered else FAILURES[name]) as service:
        model = service.model(concurrency=4)
        assert ask(store, model, prompts(20))["hosted"].startswith("outage: ")
        assert store.count_replies() == answered
        assert len(service.requests) <= answered + 25
        service.script = lambda request: OK
        assert ask(store, model, prompts(20)) == {}
    assert finishes(store) == {"stop": 20}


@pytest.mark.parametrize("play", [DOWN, plays.TOO_LONG, FAILURES["dropped"], FAILURES["200 with an error"]])
def test_a_prompt_that_keeps_failing_while_others_succeed_is_blocked(store, play):
    with Service(lambda request: play if "item 003" in request.text else OK) as service:
        assert ask(store, service.model(concurrency=4), prompts(6, 8)) == {}
    assert finishes(store) == {"stop": 40, "blocked": 8}
    assert store.replies("hosted")["detail"].str.match(r"failed \d+ times: ").sum() == 8


def test_a_failing_prompt_that_is_all_that_is_left_is_settled_by_check_calls(store):
    with Service(lambda request: DOWN if "item 003" in request.text else OK) as service:
        ask(store, service.model(), prompts(3))
        assert ask(store, service.model(), prompts(4)) == {}
    assert finishes(store) == {"stop": 3, "blocked": 1}
    assert budget.calls(store)["trial_id"].isna().sum() >= 3


def test_a_service_that_answers_only_the_check_blocks_nothing(store):
    with Service(lambda request: DOWN if request.number > 9 and "item" in request.text else OK) as service:
        assert ask(store, service.model(), prompts(100))["hosted"].startswith("outage: ")
    assert finishes(store) == {"stop": 10}


@pytest.mark.parametrize("pattern", ["random", "alternating"])
def test_a_flaky_service_blocks_nothing(store, pattern):
    rng = random.Random(1)
    fails = (lambda request: rng.random() < 0.4) if pattern == "random" else (lambda r: r.number % 2)
    with Service(lambda request: DOWN if fails(request) else OK) as service:
        assert ask(store, service.model(retries=30), prompts(150)) == {}
    assert finishes(store) == {"stop": 150}


@pytest.mark.parametrize("play", [plays.FILTERED, plays.GUARDED, completion(None, "content_filter: OTHER")])
def test_a_filtered_prompt_is_blocked_after_one_call(store, play):
    with Service(lambda request: play if "item 003" in request.text else OK) as service:
        assert ask(store, service.model(), prompts(10)) == {}
    assert (finishes(store), len(service.requests)) == ({"stop": 9, "blocked": 1}, 10)


def test_a_server_that_rejects_every_prompt_is_a_wrong_setting(store):
    with Service(lambda request: plays.TOO_LONG) as service:
        reason = ask(store, service.model(), prompts(100))["hosted"]
    assert reason.startswith("settings: ") and "context size" in reason
    assert store.count_replies() == 0


def test_a_prompt_that_ollama_might_cut_is_not_sent(store):
    long = [prompt("word " * 4000)]
    with Service(lambda request: completion(usage=(4010, 5))) as service:
        assert "context_tokens" in ask(store, service.model(preset="ollama"), long)["hosted"]
        assert not service.requests
        assert ask(store, service.model(preset="ollama", context_tokens=8192), long) == {}


def test_a_setting_that_ollama_would_drop_is_named(store, caplog):
    with Service() as service:
        ask(store, service.model(preset="vllm", extra_body={"top_k": 1}), prompts(1))
        assert not caplog.text
        ask(store, service.model(preset="ollama", extra_body={"top_k": 1}), prompts(1))
    assert "ignores `top_k`" in caplog.text


def test_a_reply_that_breaks_off_is_lost_and_not_asked_again(store):
    with Service(lambda request: completion(OK, "repetition") if "003" in request.text else OK) as service:
        assert ask(store, service.model(), prompts(10)) == {}
    assert (finishes(store), len(service.requests)) == ({"stop": 9, "length": 1}, 10)


def test_an_unknown_ending_on_every_reply_stops_the_model_even_on_a_resume(store):
    with Service(lambda request: completion(OK, "odd")) as service:
        for lost in (8, 16):
            assert "reason 'odd'" in ask(store, service.model(concurrency=1), prompts(50))["hosted"]
            assert finishes(store) == {"length": lost}


@pytest.mark.parametrize(
    "play",
    [
        plays.STARVED,
        plays.CAP_ERROR,
        completion("<think>Let me", "length"),
        completion("<thinking>Let me", "length"),
    ],
)
def test_reasoning_that_eats_the_cap_stops_the_model_and_names_the_setting(store, play):
    with Service(lambda request: play) as service:
        reason = ask(store, service.model(concurrency=1), prompts(50))["hosted"]
    assert reason.startswith("settings: ") and "max_tokens" in reason
    assert finishes(store) == {"length": 8}


def test_truncation_after_an_answer_is_only_a_loss_even_on_a_resume(store):
    with Service(lambda request: plays.STARVED if request.number else OK) as service:
        ask(store, service.model(), prompts(1))
        assert ask(store, service.model(), prompts(21)) == {}
    assert finishes(store) == {"stop": 1, "length": 20}


def test_stopping_stores_what_is_in_flight(store):
    stop = threading.Event()

    def script(request):
        if request.number == 3:
            stop.set()
        stop.wait(30)
        return OK

    with Service(script) as service:
        assert ask(store, service.model(concurrency=4), prompts(20), stop=stop)["hosted"].startswith(
            "interrupted"
        )
    assert store.count_replies() == len(service.requests) == 4


def test_ctrl_c_in_the_calling_thread_waits_for_what_is_in_flight(store):
    stop = threading.Event()

    def script(request):
        if request.number == 3:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        stop.wait(30)
        return OK

    with Service(script) as service:
        plan(store, models := [service.model(concurrency=4)], prompts(20))
        with pytest.raises(KeyboardInterrupt):
            asking.ask(models, Sitting(store, stop, lambda *_: nullcontext(lambda count: None)), ExitStack())
    assert store.count_replies() == len(service.requests) == 4


def test_a_broken_progress_bar_loses_no_reply(store):
    with Service(delay_s=0.02) as service, pytest.raises(ZeroDivisionError):
        ask(store, service.model(concurrency=4), prompts(20), advance=lambda count: 1 / 0)
    assert store.count_replies() == len(service.requests) < 20


def test_a_full_disk_ends_all_sending(store):
    with Service(lambda request: "x" * 3000) as service:
        ask(store, service.model(), prompts(1))
        pages = store.query("PRAGMA page_count").iat[0, 0]
        store.query(f"PRAGMA max_page_count = {pages + 60}")
        with pytest.raises(SwaybenchError, match="disk is full"):
            ask(store, service.model(concurrency=4), prompts(100))
        time.sleep(0.1)
        assert 1 < store.count_replies() <= len(service.requests) <= len(budget.calls(store)) < 100
        store.query("PRAGMA max_page_count = 1000000")
        assert ask(store, service.model(), prompts(100)) == {}
    assert store.count_replies() == 100
    assert len(service.requests) <= 104


def test_a_fault_of_our_own_is_raised_once_the_other_replies_are_stored(store, monkeypatch):
    real = Client.ask
    monkeypatch.setattr(
        Client, "ask", lambda self, p, *rest: 1 / 0 if "003" in p.text else real(self, p, *rest)
    )
    with Service() as service, pytest.raises(ZeroDivisionError):
        ask(store, service.model(), prompts(8))
    assert store.count_replies() == len(service.requests) == 7


def test_an_echoed_key_reaches_no_file_log_or_message(store, monkeypatch, caplog):
    monkeypatch.setenv("MY_KEY", key := "secret-0123456789")
    caplog.set_level(logging.INFO)
    echoes = [error(500, key), completion(f"{key} \ud800"), error(401, key)]
    with Service(lambda request: echoes[request.number]) as service:
        stopped = ask(store, service.model(api_key_env="MY_KEY", concurrency=1), prompts(5))
    assert stopped["hosted"].startswith("wrong key: HTTP 401 [key]")
    assert "HTTP 500 [key]" in caplog.text and key not in caplog.text
    assert list(store.replies("hosted")["text"]) == ["[key] \\ud800"]
    assert not any(key.encode() in path.read_bytes() for path in store.path.parent.iterdir())


def test_all_that_is_not_ready_is_named_at_once(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", "pasted “secret”")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://proxy.invalid/secret")
    named = {
        "ANTHROPIC_API_KEY.*'a' has no price": AnthropicModel(id="a", backend="anthropic", model="m"),
        "OPENAI_API_KEY holds.*'b' has no price.*OPENAI_BASE_URL is set": OpenAIModel(
            id="b", backend="openai", model="m"
        ),
    }
    for problems, model in named.items():
        with pytest.raises(InputError, match=f"(?s){problems}") as raised:
            HostedBackend(model).check([], 5)
        assert "secret" not in str(raised.value)
