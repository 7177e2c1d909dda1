import threading

import pandas as pd
import pytest

from support.hosted import ask, prompt, prompts
from support.service import FAILURES, Service, completion
from swaybench.backends.hosted import budget
from swaybench.backends.hosted import queue as hosted_queue
from swaybench.backends.hosted.model import OpenAIModel
from swaybench.core.errors import InputError
from swaybench.core.store import Store

# A dollar an output token: a call reserves $10, and the usual reply costs $5.
PRICED = {"price_per_mtok": {"input": 0, "output": 1e6}, "max_tokens": 10}


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(hosted_queue, "FIRST_PAUSE_S", 0.001)
    with Store(tmp_path / "store.sqlite") as store:
        yield store


def spent(store):
    return budget.spending(store)["cost_usd"].sum(skipna=False)


def test_estimates_cover_all_repeats_and_an_unknown_price_is_not_zero():
    entry = {"id": "m", "backend": "openai", "model": "m", "max_tokens": 200}
    asked = [prompt("å" * 175, repeats=8)]
    model = OpenAIModel(**entry, price_per_mtok={"input": 2, "output": 10})
    assert budget.worst_case_usd(model, asked) == pytest.approx(8 * (450 * 2 + 200 * 10) / 1e6)
    assert budget.expected_usd(model, asked) == pytest.approx(8 * (110 * 2 + 100 * 10) / 1e6)
    assert budget.expected_usd(OpenAIModel(**entry), asked) is None
    assert budget.worst_case_usd(OpenAIModel(**entry), asked) is None


def test_the_tables_have_one_form_before_and_after_a_call(store):
    before = budget.calls(store), budget.spending(store)
    with Service() as service:
        ask(store, [service.model(id="a", **PRICED), service.model(id="b")], prompts(3))
    assert all(table.empty for table in before)
    assert before[0].dtypes.equals(budget.calls(store).dtypes)
    assert before[1].dtypes.equals(budget.spending(store).dtypes)
    assert budget.spending(store).to_dict("split")["data"] == [["a", 3, 60, 15, 15], ["b", 3, 60, 15, None]]


def test_a_call_is_logged_at_its_worst_case_before_it_is_sent(store):
    seen = []

    def script(request):
        with Store(store.path) as other:
            seen.append(budget.calls(other).iloc[-1])
        return "DECISION: A"

    with Service(script) as service:
        ask(store, service.model(**PRICED), prompts(1))
    assert (seen[0]["result"], seen[0]["cost_usd"], spent(store)) == ("sent", 10, 5)


def test_the_cap_holds_with_calls_in_flight_and_across_resumes(store):
    with Service(lambda request: completion(usage=(20, 10)), delay_s=0.02) as service:
        model = service.model(**PRICED, concurrency=64)
        for cap, calls in [(0, 0), (75, 7), (75, 7), (200, 20)]:
            assert ask(store, model, prompts(30), budget_usd=cap)["hosted"].startswith("budget: ")
            assert len(service.requests) == store.count_replies() == calls
        assert ask(store, model, prompts(30), budget_usd=300) == {}
    assert spent(store) == 300


def test_unused_reservations_are_spent_on_further_trials(store):
    with Service() as service:
        ask(store, service.model(**PRICED), prompts(30), budget_usd=100)
    assert (store.count_replies(), spent(store)) == (19, 95)


def test_money_goes_to_whole_protocols_of_every_model_before_later_ones(store):
    with Service() as fast, Service(delay_s=0.03) as slow:
        models = [fast.model(id="fast", **PRICED), slow.model(id="slow", concurrency=1, **PRICED)]
        assert set(ask(store, models, prompts(2, 4, protocols=3), budget_usd=120)) == {"fast", "slow"}
    finished = store.progress().groupby("protocol")["finished"].sum()
    assert finished.to_dict() == {"p0": 16, "p1": 7, "p2": 0}


def test_a_free_model_goes_on_when_the_money_is_gone(store):
    with Service() as service:
        free = service.model(id="free", price_per_mtok={"input": 0, "output": 0})
        assert list(ask(store, [service.model(**PRICED), free], prompts(5, protocols=2), budget_usd=12)) == [
            "hosted"
        ]


@pytest.mark.parametrize(
    ("play", "usd"),
    [
        (FAILURES["dropped"], 15),
        (FAILURES["200 with cut JSON"], 15),
        (FAILURES["gateway timeout"], 15),
        (FAILURES["rate limit"], 5),
        (completion(usage=None), 10),
        (completion(usage=(0, 0)), 10),
    ],
)
def test_a_call_with_no_bill_counts_at_its_worst_if_the_model_may_have_run(store, play, usd):
    with Service(lambda request: "DECISION: A" if request.number else play) as service:
        ask(store, service.model(**PRICED), prompts(1))
    assert spent(store) == usd


def test_a_server_that_ignores_the_token_cap_raises_the_reservation(store):
    with Service(lambda request: completion(usage=(20, 40))) as service:
        for _ in range(2):
            ask(store, service.model(**PRICED, concurrency=64), prompts(30), budget_usd=150)
    assert spent(store) == 120


def test_an_unknown_price_under_a_budget_is_refused_before_any_call(store):
    with Service() as service, pytest.raises(InputError, match="price_per_mtok"):
        ask(store, service.model(), prompts(1), budget_usd=5)
    assert not service.requests


def test_calls_made_without_a_price_count_once_there_is_a_budget(store):
    with Service() as service:
        ask(store, service.model(id="old", max_tokens=10), prompts(4))
        assert spent(store) is pd.NA
        new = service.model(**PRICED)
        assert "give old a price_per_mtok" in ask(store, new, prompts(4), budget_usd=30)["hosted"]
        ask(store, [service.model(id="old", **PRICED), new], prompts(4), budget_usd=30)
    assert (spent(store), len(service.requests)) == (25, 5)


def test_a_stop_before_the_start_spends_nothing(store):
    stop = threading.Event()
    stop.set()
    with Service() as service:
        assert ask(store, service.model(**PRICED), prompts(2), stop=stop)["hosted"].startswith(
            "interrupted: "
        )
    assert budget.calls(store).empty
