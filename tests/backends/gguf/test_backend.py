import re
import threading

import numpy as np
import pandas as pd
import pytest

import swaybench as sb
from support.local import ask, case, decision, empty_gguf, local_model, plan, scenarios, tiny_gguf
from swaybench.backends.gguf import free, units
from swaybench.backends.gguf.backend import GGUFBackend
from swaybench.backends.gguf.pace import rough_seconds
from swaybench.backends.gguf.runtime import Runtime
from swaybench.core.errors import InputError
from swaybench.core.store import Store

RULES = " ".join(f"Rule {n} holds." for n in range(60))


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store.sqlite") as opened:
        yield opened


@pytest.fixture
def read(monkeypatch):
    """The tokens that are evaluated."""
    tokens, real = [], Runtime._decode
    monkeypatch.setattr(Runtime, "_decode", lambda self, steps: tokens.extend(steps) or real(self, steps))
    return tokens


def commits(store, model, stop_after=None):
    stop, steps = threading.Event(), []

    def advance(count):
        steps.append(count)
        if len(steps) == stop_after:
            stop.set()

    assert ask(store, model, advance, stop) is None
    return steps


@pytest.mark.parametrize("answering", ["forced", "free"])
def test_a_resumed_run_gives_exactly_the_replies_of_an_unbroken_one(
    tiny_file, store, tmp_path, monkeypatch, answering
):
    monkeypatch.setattr(units, "UNIT_PROMPTS", 2)
    model, prompts = local_model(tiny_file, answering=answering, max_tokens=4), scenarios(3, system=RULES)
    with Store(tmp_path / "broken.sqlite") as broken:
        assert commits(plan(store, prompts), model) == [8, 8, 8]
        assert commits(plan(broken, prompts), model, stop_after=2) == [8, 8]
        assert commits(broken, model) == [8]
        assert commits(broken, model) == []
        pd.testing.assert_frame_equal(
            *(each.replies("small").drop(columns="latency_s") for each in (store, broken)), check_exact=True
        )
        assert broken.count_replies() == 24


def test_an_edited_study_evaluates_only_what_is_new(tiny_file, store, read):
    commits(plan(store, scenarios(20)), local_model(tiny_file))
    whole = len(read)
    assert commits(plan(store, scenarios(21)), local_model(tiny_file)) == [8]
    assert len(read) - whole < whole / 5


@pytest.mark.parametrize("answering", ["forced", "free"])
@pytest.mark.parametrize("place", ["system", "user"])
def test_a_long_opening_is_read_once(tiny_file, store, read, monkeypatch, answering, place):
    monkeypatch.setattr(units, "UNIT_PROMPTS", 2)
    texts = [f"{n} is late" for n in range(7)]
    prompts = [case(text, system=RULES) if place == "system" else case(f"{RULES}\n{text}") for text in texts]
    assert len(commits(plan(store, prompts), local_model(tiny_file, answering=answering, max_tokens=2))) == 4
    assert store.replies("small")["input_tokens"].min() > 300
    assert [step.position for step in read].count(250) == 1


def test_a_model_whose_replies_all_reach_the_cap_is_stopped_once_each_prompt_is_tried(
    tiny_file, store, monkeypatch
):
    monkeypatch.setattr(units, "UNIT_PROMPTS", 10)
    prompts = [
        case(f"Case {n}", system=name, protocol=name) for name in ("vague", "listed") for n in range(20)
    ]
    stop = ask(plan(store, prompts), local_model(tiny_file, answering="free", max_tokens=2))
    assert stop.startswith("settings: the first 30 replies all ended at max_tokens (2): raise `max_tokens`")
    assert store.count_replies() == 30


def scripted(monkeypatch, tokens):
    """Every reply is these tokens, and then the one that ends a reply."""
    real = free.Writer._extend

    def extend(self, drafts, logits):
        at = len(drafts[0].written)
        sure = np.full_like(logits, -1e4)
        sure[tokens[at] if at < len(tokens) else self.runtime.eos] = 0
        return real(self, drafts, sure)

    monkeypatch.setattr(free.Writer, "_extend", extend)


def reasoned(tiny_file, tmp_path, **keys):
    task = {
        "cases": pd.DataFrame({"text": ["Late", "Thanks"], "expected": ["angry", "glad"]}),
        "prompts": {"current": {"user": "{{text}}"}},
        "changes": ["lowercase"],
    }
    model = {"id": "m", "backend": "gguf", "source": str(tiny_file), "threads": 1, "temperature": 0} | keys
    return sb.run({"name": "t", "models": [model], "task": task}, run_id="r", out=tmp_path, report=False)


def test_only_the_studys_own_cap_cuts_a_reply_off(tiny_file, tmp_path, monkeypatch):
    scripted(monkeypatch, range(1000, 1300))
    default, capped = (
        reasoned(tiny_file, tmp_path / str(len(keys)), **keys).trials for keys in ({}, {"max_tokens": 256})
    )
    assert set(default["output_tokens"]) == {300} and set(default["finish"]) == {"stop"}
    assert set(capped["output_tokens"]) == {256} and set(capped["outcome"]) == {"truncated"}
    assert list(default["trial_id"]) == list(capped["trial_id"])  # as stored runs have them


def test_a_reply_that_fills_the_context_is_pending_until_there_is_room(tiny_file, tmp_path, monkeypatch):
    scripted(monkeypatch, range(1000, 1300))
    run = reasoned(tiny_file, tmp_path, context=310)
    assert not run.finished and run.progress["finished"].sum() == 0
    assert "Raise `context`" in run.manifest["stopped"]["m"]
    run = reasoned(tiny_file, tmp_path, context=400)
    assert run.finished and set(run.trials["output_tokens"]) == {300}


def test_a_reply_in_a_loop_is_lost(tiny_file, tmp_path, monkeypatch):
    scripted(monkeypatch, [*range(1000, 1010), *[2000, 2001, 2002] * 2000])
    trials = reasoned(tiny_file, tmp_path).trials
    assert trials[["outcome", "detail", "output_tokens"]].drop_duplicates().to_numpy().tolist() == [
        ["truncated", "repetition", 256]
    ]


@pytest.mark.parametrize(
    ("period", "rounds", "loop"), [(1, 239, False), (1, 240, True), (200, 3, False), (200, 4, True)]
)
def test_a_loop_is_long_and_comes_round_four_times(period, rounds, loop):
    assert free.is_loop([*range(-300, 0), *[*range(period)] * rounds]) == loop


def test_a_prompt_longer_than_the_context_is_an_error_before_anything_is_asked(tiny_file, store):
    prompts = [decision(), decision("long", bank="questions", text="word " * 200)]
    model, message = local_model(tiny_file, context=128), r"'long' of the questions bank .* `context` is 128"
    with pytest.raises(InputError, match=message):
        GGUFBackend(model).check(prompts, None)
    assert re.search(message, ask(plan(store, prompts), model))
    assert store.count_replies() == 0


def test_a_plan_refuses_a_hybrid_model_and_a_bad_template(tmp_path):
    for path, message in [
        (empty_gguf(tmp_path / "hybrid.gguf", "jamba"), "not recurrent or hybrid models"),
        (tiny_gguf(tmp_path / "m", "{{ raise_exception('no chat here') }}"), "no chat here"),
    ]:
        with pytest.raises(InputError, match=message):
            GGUFBackend(local_model(path)).estimate([decision()])


def test_a_task_is_asked_freely_and_a_moved_system_text_and_thinking_are_recorded(tmp_path):
    template = "{{ messages[-1].content }}{% if enable_thinking %} Think.{% endif %}"
    model = {"backend": "gguf", "source": str(tiny_gguf(tmp_path / "m", template)), "thinking": False}
    task = {
        "cases": pd.DataFrame({"text": ["Late again", "Thank you"], "expected": ["angry", "very glad"]}),
        "prompts": {"current": {"system": "Name the mood.", "user": "{{text}}"}},
        "answer": {"json": "result.mood"},
        "changes": ["lowercase"],
    }
    models = [
        model | {"id": "held", "structured_output": True},
        model | {"id": "forced", "answering": "forced"},
    ]
    run = sb.run({"name": "t", "models": models, "task": task}, out=tmp_path, report=False)
    assert set(run.trials["outcome"]) == {"valid"}
    assert run.trials["detail"].str.contains("opened the user's turn").all()
    assert run.trials["latency_s"].min() > 0
    assert run.trials.groupby("model")["probabilities"].count().to_dict() == {"forced": 6, "held": 0}
    assert run.manifest["task_models"]["held"]["thinking"] is False


def test_the_time_is_guessed_without_the_model():
    def guess(source, **keys):
        return rough_seconds(local_model(source, **keys), scenarios(20))

    small = guess("acme/Model2-135M-Instruct")
    assert small == guess("acme/model", parameters_b=0.135) > 0
    assert guess("acme/Model2.5-1.35B-GGUF") == pytest.approx(10 * small)
    assert guess("acme/Model2-135M-Instruct", answering="free") > small
    assert guess("acme/model") is guess("missing.gguf") is guess("acme/m-7B", gpu_layers=-1) is None
