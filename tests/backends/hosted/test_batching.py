"""Batches, through the real SDKs."""

import json
import re
import signal
import subprocess
import sys
import threading
from collections import Counter
from dataclasses import replace

import pytest

import swaybench as sb
from support.batches import Batch, BatchService
from support.hosted import ask, prompts
from support.service import Play, anthropic_error, completion, error, spelt
from support.sitting import PATIENCE_S, wait_until
from swaybench.backends.hosted import batching, budget
from swaybench.backends.hosted.batchapi import AnthropicBatches, OpenAIBatches
from swaybench.core.store import Store
from swaybench.pipeline import WAIT_VARIABLE
from swaybench.pipeline.estimate import announcement
from swaybench.pipeline.planning import Plan
from swaybench.pipeline.stages import run_of
from swaybench.suites.study import load_study

PRICE = {"input": 1e3, "output": 1e3}
CALL_USD = 0.025  # of the service's usual reply
ASKED = prompts(21)
both = pytest.mark.parametrize("backend", ["openai", "anthropic"])


class Killed(BaseException):
    """No handler of the product's sees this."""


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(batching, "FIRST_LOOK_S", 0.001)
    monkeypatch.setattr(batching, "GRACE_S", 0)
    monkeypatch.setattr(batching, "GRACE_S_A_REQUEST", 0)
    monkeypatch.setattr("swaybench.backends.hosted.queue.FIRST_PAUSE_S", 0.001)
    monkeypatch.setattr("swaybench.backends.hosted.dispatch.TICK_S", 0.002)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store.sqlite") as store:
        yield store


@pytest.fixture
def service():
    with BatchService(lambda request: f"{request.text}\u2028") as service:
        yield service


def batched(service, backend="openai", **keys):
    return service.model(**{"backend": backend, "batch": True, "price_per_mtok": PRICE} | keys)


def never(batch):
    return "running", 0


def completes(batch):
    return "completed", None


def sizes(service):
    return [len(batch.requests) for batch in service.batches]


def assert_each_was_run_once(store, service):
    assert store.replies("hosted")["text"].tolist() == [f"{each.text}\u2028" for each in ASKED]
    run = Counter(request.text for request in service.requests if request.play.status == 200)
    assert run == Counter(each.text for each in ASKED)
    assert "sent" not in set(budget.calls(store)["result"])


@both
def test_one_call_goes_first_and_the_rest_in_a_batch_at_half_the_price(store, service, backend):
    model = batched(service, backend)
    assert ask(store, model, ASKED) == {}
    assert_each_was_run_once(store, service)
    assert (len(service.calls), sizes(service)) == (1, [20])
    assert {json.dumps(list(request.body)) for request in service.requests} == {
        json.dumps(list(service.calls[0].body))
    }
    for priced in ((), [model]):
        assert budget.spending(store, priced)["cost_usd"].item() == pytest.approx(11 * CALL_USD)
    assert ask(store, model.model_copy(update={"batch": False}), ASKED) == {}  # the same trials
    assert len(service.requests) == 21


def test_a_setting_that_is_refused_is_found_by_the_first_call(store, service):
    service.script = lambda request: error(400, "Only the default", "unsupported_value", param="temperature")
    assert ask(store, batched(service), ASKED)["hosted"].startswith("settings")
    assert (len(service.requests), service.verbs) == (1, [])


@both
@pytest.mark.parametrize("still_batched", [True, False])
def test_a_batch_is_left_waiting_and_collected_later(store, service, backend, still_batched):
    service.ends, model = never, batched(service, backend)
    for _ in range(2):
        assert ask(store, model, ASKED, wait_until=0)["hosted"].startswith("waiting: ")
    service.ends = completes
    assert ask(store, batched(service, backend, batch=still_batched), ASKED, wait_until=0) == {}
    assert_each_was_run_once(store, service)


@pytest.mark.parametrize("budget_usd", [None, 0.6])
def test_an_interrupt_leaves_the_batch_open_and_waiting(store, service, budget_usd):
    stop = threading.Event()
    service.ends = lambda batch: stop.set() or never(batch)
    stopped = ask(store, batched(service, max_tokens=10), ASKED, stop=stop, budget_usd=budget_usd)
    assert stopped["hosted"].startswith("waiting")
    assert [len(budget.uncollected(store))] == sizes(service) and (sizes(service) == [20]) != bool(budget_usd)


def test_an_interrupt_with_trials_still_to_send_is_no_waiting(store, service, monkeypatch):
    monkeypatch.setattr(batching, "MOST_BYTES", 1300)
    stop = threading.Event()
    service.ends, service.after = never, lambda verb: stop.set() if verb == "create" else None
    assert ask(store, batched(service), ASKED, stop=stop)["hosted"].startswith("interrupted")
    assert 0 < len(budget.uncollected(store)) < 20


@both
@pytest.mark.parametrize("moment", ["before create", "after create", "collecting"])
def test_a_kill_pays_for_nothing_twice(store, service, monkeypatch, backend, moment):
    api = OpenAIBatches if backend == "openai" else AnthropicBatches
    create, add = api.create, store.add

    def killed_creating(*args):
        if moment == "after create":
            create(*args)
        raise Killed

    def killed_storing(answered):
        if store.count_replies() == 9:
            raise Killed
        add(answered)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(
            *((store, "add", killed_storing) if moment == "collecting" else (api, "create", killed_creating))
        )
        ask(store, batched(service, backend), ASKED)
    for number in range(3):  # someone else's, which are newer and of the same size
        others = [{"custom_id": f"other-{n}"} for n in range(20)]
        service.batches.append(
            Batch(f"other{number}", others, "f" * (backend == "openai") or None, status="expired")
        )
    assert ask(store, batched(service, backend), ASKED) == {}
    assert_each_was_run_once(store, service)


@both
@pytest.mark.parametrize("hook", ["meddle", "after"])
@pytest.mark.parametrize("play", [Play(wire="dropped"), error(500, "Oops"), Play("<html>")])
def test_a_create_that_may_have_worked_is_looked_for_before_another(store, service, backend, hook, play):
    once = {"create": play}
    setattr(service, hook, lambda verb: once.pop(verb, None))
    assert ask(store, batched(service, backend), ASKED) == {}
    assert_each_was_run_once(store, service)
    assert len(service.batches) == 1


def test_anthropics_unnamed_batch_is_waited_for_until_it_shows_whose_it_is(store, service):
    service.ends, service.after = never, lambda verb: Play(wire="dropped") if verb == "create" else None
    model = batched(service, "anthropic")
    assert ask(store, model, ASKED, wait_until=0)["hosted"].startswith("waiting")
    service.ends = completes
    assert ask(store, model, ASKED, wait_until=0) == {}
    assert_each_was_run_once(store, service)


@both
@pytest.mark.parametrize(
    "plays",
    [
        {"create": Play(wire="dropped"), "list": error(403, "This key may not list")},
        {"results": error(404, "The file was deleted")},
        {"results": Play("")},
    ],
)
def test_what_cannot_be_known_stops_until_the_user_abandons_the_batch(store, service, backend, plays):
    service.after, model = plays.get, batched(service, backend)
    for _ in range(2):
        said = ask(store, model, ASKED)["hosted"]
        assert said.startswith("batch: ") and "console" in said
    assert (len(service.calls), len(service.batches)) == (1, 1)
    service.after = lambda verb: None
    assert ask(store, model, ASKED, abandon=re.search(r"--abandon (\w+)", said)[1]) == {}
    abandoned = budget.calls(store).query("result == 'abandoned'")
    assert len(abandoned) == 20 and abandoned["cost_usd"].equals(abandoned["reserved_usd"])


@both
def test_an_expired_batch_keeps_its_replies_and_the_rest_go_again(store, service, backend):
    service.ends = lambda batch: ("expired", 8)
    assert ask(store, batched(service, backend), ASKED) == {}
    assert_each_was_run_once(store, service)
    assert (sizes(service), len(service.calls)) == ([20, 12, 4], 1)
    assert budget.spending(store)["cost_usd"].item() == pytest.approx((1 + 20 / 2) * CALL_USD)


@both
def test_a_few_trials_that_keep_expiring_go_at_full_price_only_once_batch_is_removed(store, service, backend):
    service.ends = lambda batch: ("expired", 0 if service.batches[1:] else 17)
    assert "remove `batch: true`" in ask(store, batched(service, backend), ASKED)["hosted"]
    assert (sizes(service), len(service.calls)) == ([20, 3], 1)
    assert ask(store, batched(service, backend, batch=False), ASKED) == {}
    assert_each_was_run_once(store, service)


@both
def test_failing_trials_go_as_ordinary_calls_only_once_a_batch_answers_none(store, service, backend):
    echo, failure = service.script, anthropic_error(400, "invalid_request_error", "Not now")
    service.script = lambda r: failure if r.number in (3, 4, 5, 21, 24) else echo(r)
    assert ask(store, batched(service, backend), ASKED) == {}
    assert_each_was_run_once(store, service)
    assert (sizes(service), len(service.calls)) == ([20, 3, 1], 1 + 1)


def test_replies_that_prove_to_be_another_models_are_asked_again_in_a_batch(store, service):
    model = batched(service)
    service.script = lambda r: Play(completion().body | {"model": model.model if r.number > 9 else "other"})
    assert ask(store, model, ASKED) == {}
    assert (store.count_replies(), len(service.batches), len(service.calls)) == (21, 2, 1)


@both
@pytest.mark.parametrize(("end", "kept"), [(("cancelled", 5), 6), (("expired", 0), 1)])
def test_a_cancelled_or_fruitless_batch_is_not_sent_again_unasked(store, service, backend, end, kept):
    service.ends = lambda batch: end
    assert end[0] in ask(store, batched(service, backend), ASKED)["hosted"]
    assert (store.count_replies(), len(service.batches)) == (kept, 1)
    service.ends = completes
    assert ask(store, batched(service, backend), ASKED) == {}
    assert_each_was_run_once(store, service)


@both
def test_failed_requests_are_asked_again_and_only_calls_can_block_a_trial(store, service, backend):
    echo, flaky = service.script, anthropic_error(400, "invalid_request_error", "Not now")
    service.script = lambda r: flaky if r.headers.get("batched") and r.number % 4 else echo(r)
    assert ask(store, batched(service, backend), ASKED) == {}
    assert_each_was_run_once(store, service)


def test_replies_from_another_model_are_not_paid_for_in_batch_after_batch(store, service):
    other = Play(completion().body | {"model": "other"})
    service.script = lambda request: other if request.number else "DECISION: A"
    assert "another model" in ask(store, batched(service, served_as="served-1"), ASKED)["hosted"]
    assert (len(service.batches), store.count_replies()) == (1, 1)


@pytest.mark.parametrize("stops", [False, True])
def test_replies_that_our_own_cap_cut_go_again_with_more_room(store, service, stops):
    cut = completion("So", "length", (20, 1024))
    service.script = lambda r: cut if r.number and r.body["max_tokens"] < 2048 else "DECISION: A"
    if stops:  # with no budget, as the first batch cost far more than was announced
        assert ask(store, batched(service), ASKED)["hosted"].startswith("budget")
    assert ask(store, batched(service), ASKED, budget_usd=100) == {}
    assert (sizes(service), set(store.replies("hosted")["finish"])) == ([20, 20 - stops], {"stop"})


def test_a_batch_brings_logprobs(store, service):
    service.script = lambda request: spelt("A")
    assert ask(store, batched(service), [replace(each, logprobs=True) for each in ASKED]) == {}
    assert store.replies("hosted")["logprobs"].tolist() == ["[[1,-0.5]]"] * 21


@pytest.mark.parametrize("ends", [("completed", None), ("expired", 12)])
def test_logprobs_that_are_wanted_while_a_batch_is_open_pay_for_nothing_twice(store, service, caplog, ends):
    service.script = lambda request: spelt("A") if request.body.get("logprobs") else "A"
    service.ends, model = never, batched(service)
    ask(store, model, ASKED, wait_until=0)
    service.ends = lambda batch: completes(batch) if service.batches[1:] else ends
    assert ask(store, model, [replace(each, logprobs=True) for each in ASKED]) == {}
    assert store.count_replies() == len(service.requests) == 21
    assert store.replies("hosted")["logprobs"].count() == 20 - (ends[1] or 20)
    assert "replies to 20 trials will have no confidence" in caplog.text


def test_a_batch_that_omits_the_logprobs_that_it_was_asked_for_stops_the_model(store, service):
    service.script = lambda request: "A" if request.number else spelt("A")
    asked = [replace(each, logprobs=True) for each in ASKED]
    service.ends = never
    ask(store, batched(service), asked, wait_until=0)
    service.ends = completes
    assert "sent no logprobs" in ask(store, batched(service), asked)["hosted"]
    assert (store.count_replies(), len(service.batches)) == (1, 1)


@pytest.mark.parametrize("limit", ["requests", "bytes", "413", "queued tokens"])
def test_an_oversized_batch_is_split(store, service, monkeypatch, limit):
    def ends(batch):
        batch.error = "token_limit_exceeded" * (len(batch.requests) > 6)
        return ("failed", 0) if batch.error else completes(batch)

    if limit == "413":
        service.meddle = lambda verb: (
            error(413, "No") if service.verbs in (["upload"], ["upload"] * 2) else None
        )
    elif limit == "queued tokens":
        service.ends = ends
    else:
        monkeypatch.setattr(
            batching, *(("MOST_REQUESTS", 6) if limit == "requests" else ("MOST_BYTES", 1300))
        )
    assert ask(store, batched(service), ASKED) == {}
    assert_each_was_run_once(store, service)
    assert len(service.calls) == 1 and max(len(batch.plays) for batch in service.batches) <= 6


@both
def test_the_budget_reserves_a_batch_before_it_is_sent(store, service, backend):
    model, committed = batched(service, backend, max_tokens=10), []

    def meddle(verb):
        if verb == "create":
            with Store(store.path) as other:
                committed.append((len(budget.uncollected(other)), budget.spending(other)["cost_usd"].item()))

    service.meddle, service.ends = meddle, never
    assert ask(store, model, ASKED, budget_usd=0.6, wait_until=0)["hosted"].startswith("waiting")
    service.ends = completes
    assert ask(store, model, ASKED, budget_usd=0.6) == {}
    assert_each_was_run_once(store, service)
    assert [held for held, _ in committed] == sizes(service) and len(committed) > 1
    assert max(usd for _, usd in committed) <= 0.6


def test_a_budget_that_runs_out_stops_batches_and_calls_alike(store, service):
    models = [batched(service, max_tokens=10), batched(service, id="plain", batch=False, max_tokens=10)]
    stopped = ask(store, models, prompts(10, protocols=2), budget_usd=0.5)
    assert [reason[:7] for reason in stopped.values()] == ["budget:"] * 2
    assert 0.4 < budget.spending(store)["cost_usd"].sum() <= 0.5


def test_an_outage_while_waiting_is_no_waiting_and_loses_nothing(store, service):
    service.meddle = {"retrieve": error(503, "Down")}.get
    assert ask(store, batched(service, retries=1), ASKED)["hosted"].startswith("outage")
    service.meddle = lambda verb: None
    cuts = {"results": Play("{}", wire="cut")}
    service.after = lambda verb: cuts.pop(verb, None)
    assert ask(store, batched(service), ASKED) == {}
    assert_each_was_run_once(store, service)


def test_a_service_with_no_batches_says_so(store, service):
    service.meddle = lambda verb: Play("404 page not found", 404)
    assert "remove `batch: true`" in ask(store, batched(service), ASKED)["hosted"]
    with pytest.raises(ValueError, match="remove `batch`"):
        batched(service, preset="ollama")


def test_the_key_follows_no_results_url_to_another_origin(store, service, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "a-key-for-this-test")
    with BatchService() as elsewhere:
        service.results_origin = elsewhere.results_origin
        assert ask(store, batched(service, "anthropic", api_key_env="TEST_KEY"), ASKED) == {}
    assert not elsewhere.verbs


def study_of(folder, service):
    (folder / "cases.csv").write_text("text,expected\n" + "".join(f"t{n},{'ab'[n % 2]}\n" for n in range(12)))
    task = {"cases": "cases.csv", "prompts": {"p": "{{text}}"}}
    models = [service.entry(batch=True, price_per_mtok=PRICE)]
    (folder / "study.yaml").write_text(json.dumps({"name": "s", "models": models, "task": task}))
    service.script, service.ends = lambda request: "a", never
    return folder / "study.yaml"


def test_an_old_run_is_resumed_for_its_batches_and_another_run_names_them(
    tmp_path, service, monkeypatch, unscored
):
    study, out = load_study(path := study_of(tmp_path, service)), tmp_path / "out"
    prices = re.search(
        r"\$(\S+) in place of \$([\d.]+)", " ".join(announcement(Plan(study, run_of(study, None, out))))
    )
    assert 2 * float(prices[1]) == pytest.approx(float(prices[2]), abs=0.02)
    monkeypatch.setenv(WAIT_VARIABLE, "0")
    run = sb.run(path, run_id="old", out=out)
    run.record(started="2020-01-01T00:00:00+00:00", status="unfinished")
    said = " ".join(announcement(Plan(study, run_of(study, None, out))))
    assert "run old goes on: 0 of" in said and f"to be collected: {sizes(service)[0]} trials" in said
    assert "Run old has" in " ".join(announcement(Plan(study, run_of(study, "new", out))))


@pytest.mark.parametrize("options", [["--wait", "0"], []], ids=["--wait", "Ctrl-C"])
@pytest.mark.slow
def test_the_command_tells_waiting_from_finished(tmp_path, service, options):
    arguments = [sys.executable, "-m", "swaybench", "run", study_of(tmp_path, service), *options]
    pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(arguments, cwd=tmp_path, text=True, **pipes) as command:
        if not options:
            wait_until(lambda: "retrieve" in service.verbs or command.poll() is not None)
            command.send_signal(signal.SIGINT)
        printed, said = command.communicate(timeout=PATIENCE_S)
    assert command.returncode == 4, said
    [summary] = tmp_path.glob("outputs/s/*/summary.json")
    assert json.loads(summary.read_text())["status"] == "waiting"
    assert "waiting for batches" in printed and "as batch batch_0" in said and "Traceback" not in said
    service.ends = completes
    run = sb.run(tmp_path / "study.yaml", out=tmp_path / "outputs", report=False)
    assert json.loads(summary.read_text())["status"] == "finished"
    assert run.calls["batch"].count() == len(run.calls) - 1 == sizes(service)[0]
