import threading

import pandas as pd
import pytest

from support.hosted import ask, billed_call, prompt, prompts
from support.service import FAILURES, GUARDED, Play, Service, completion, message
from swaybench.backends.hosted import budget
from swaybench.backends.hosted import queue as hosted_queue
from swaybench.backends.hosted.backend import HostedBackend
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


def spent(store, *models):
    return budget.spending(store, models)["cost_usd"].sum(skipna=False)


def test_estimates_cover_all_repeats_and_an_unknown_price_is_not_zero():
    entry = {"id": "m", "backend": "openai", "model": "m", "max_tokens": 200}
    asked = [prompt("å" * 175, repeats=8)]
    model = OpenAIModel(**entry, price_per_mtok={"input": 2, "output": 10})
    assert HostedBackend(model).estimate(asked).worst_case_usd == pytest.approx(
        8 * (450 * 2 + 200 * 10) / 1e6
    )
    assert HostedBackend(model).estimate(asked).cost_usd == pytest.approx(8 * (110 * 2 + 100 * 10) / 1e6)
    assert HostedBackend(OpenAIModel(**entry)).estimate(asked).cost_usd is None
    assert HostedBackend(OpenAIModel(**entry)).estimate(asked).worst_case_usd is None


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
        (GUARDED, 0),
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


def stating(text, finish="stop", **usage):
    return Play(completion(text, finish).body | {"usage": usage})


LONG = "word " * 1200  # 1,200 tokens at the least, and counted at 2,000


@pytest.mark.parametrize(
    ("play", "tokens", "assumed"),
    [
        (completion(LONG, usage=(20, 1300)), (20, 1300), False),
        (completion(LONG, usage=(20, 0)), (20, 2000), True),
        (completion(LONG, usage=(20, 64)), (20, 2000), True),
        (completion("x" * 6000, usage=(20, 64)), (20, 2000), True),
        (completion("B", usage=(20, 1), reasoning=LONG), (20, 2001), True),
        (completion(LONG, usage=None), (112, 2000), True),
        (completion("", usage=(0, 0)), (112, 64), True),
        (completion(None, "length", usage=(20, 1)), (20, 64), True),
        (completion(usage=(0, 900)), (112, 900), True),
        (completion(usage=(1, 5)), (112, 5), True),
        (stating("B", total_tokens=904), (112, 900), True),
        (stating("B", total_tokens=30), (112, 64), True),
        (stating("B", prompt_tokens=20, total_tokens=920), (20, 900), False),
        (stating("B", completion_tokens=900), (112, 900), True),
        (stating("B", input_tokens=20, output_tokens=900), (20, 900), False),
        (
            stating(
                "B",
                prompt_tokens=20,
                completion_tokens=1,
                completion_tokens_details={"reasoning_tokens": 899},
            ),
            (20, 900),
            False,
        ),
        (completion("B", "error", usage=(20, 900)), (20, 900), False),
        (completion(LONG, "error", usage=None), (112, 2000), True),
        (completion(None, "content_filter", usage=(20, 0)), (20, 0), False),
        (message(LONG, usage={"input_tokens": 20, "output_tokens": 0}), (20, 2000), True),
    ],
)
def test_usage_that_cannot_be_true_is_not_believed_and_an_excess_counts(play, tokens, assumed):
    backend = "anthropic" if "stop_reason" in play.body else "openai"
    assert billed_call(play, max_tokens=64, backend=backend)[1] == (tokens, assumed)


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 20, "completion_tokens": 0},
        {"total_tokens": 1220},
        {"prompt_tokens": 0, "completion_tokens": 1200},
    ],
)
def test_the_cap_holds_whatever_a_server_claims(store, usage):
    with Service(lambda request: stating(LONG, **usage)) as service:
        for _ in range(2):
            stopped = ask(store, service.model(**PRICED, concurrency=64), prompts(99), budget_usd=9000)
    assert stopped["hosted"].startswith("budget: ")
    assert 4 * 1200 <= len(service.requests) * 1200 <= spent(store) <= 9000


def test_a_lost_call_to_a_server_that_overruns_counts_the_overrun(store):
    plays = [completion(usage=(20, 40)), FAILURES["dropped"], completion()]
    with Service(lambda request: plays[request.number]) as service:
        ask(store, service.model(**PRICED, concurrency=1), prompts(2), budget_usd=500)
    assert list(budget.calls(store)["cost_usd"]) == [40, 40, 5]


def test_a_schema_and_worked_examples_count_in_the_worst_case():
    entry = {"id": "m", "backend": "openai", "model": "m", "price_per_mtok": {"input": 1e6, "output": 0}}
    case = [prompt(conversation=(("user", "ab"),) * 5, kind="case", schema="x" * 1000)]
    assert HostedBackend(OpenAIModel(**entry)).estimate(case).worst_case_usd == 10 + 100 + 30
    assert (
        HostedBackend(OpenAIModel(**entry, structured_output=True)).estimate(case).worst_case_usd
        == 140 + 1000 + 300
    )


@pytest.mark.parametrize("older_log", [False, True])
def test_spending_follows_todays_prices(store, older_log):
    with Service() as service:
        mistyped = service.model(max_tokens=10, price_per_mtok={"input": 0, "output": 1e5})
        ask(store, mistyped, prompts(10), budget_usd=70)
        for name in ("asked", "excess_input", "excess_output") * older_log:
            with store.transaction() as db:
                db.execute(f"ALTER TABLE calls DROP COLUMN {name}")
        corrected = service.model(**PRICED)
        assert (spent(store), spent(store, corrected)) == (5, 50)
        assert ask(store, corrected, prompts(30), budget_usd=70)["hosted"].startswith("budget: $65 of $70")
        assert (spent(store), len(service.requests)) == (65, 13)
        assert ask(store, mistyped, prompts(30), budget_usd=70) == {}
    assert spent(store) == 15


def test_another_models_price_does_not_apply_to_earlier_calls(store):
    with Service() as service:
        ask(store, service.model(**PRICED), prompts(2))
        assert spent(store, service.model(model="free", price_per_mtok={"input": 0, "output": 0})) == 10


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
