"""The batched engine against llama-cpp-python's own class, which reads one prompt at a time."""

import ctypes
import json
from contextlib import closing
from dataclasses import replace
from random import Random

import llama_cpp
import numpy as np
import pytest
from llama_cpp import Llama
from scipy.special import softmax

from support.local import case, decision, empty_gguf, local_model, scenarios, trials_of
from swaybench.answers.choice import read_choice, read_label
from swaybench.answers.decision import read_decision
from swaybench.answers.fields import read_placed
from swaybench.answers.letter import read_letter
from swaybench.backends.gguf.engine import Engine
from swaybench.backends.gguf.free import Draft, Writer
from swaybench.backends.gguf.source import ModelFile, resolve
from swaybench.core.errors import InputError
from swaybench.core.prompt import Option

TOLERANCE = 0.02
RATING = decision(
    text="Rate from 1 to 5: tea is good.",
    options=tuple(Option(n, f"level {n}", n) for n in "12345"),
    reader="choice",
    prefill="Rating:",
)


@pytest.fixture
def start(tiny_file):
    def engine(path=tiny_file, **keys):
        model = local_model(path, **{"context": 1024} | keys)
        return Engine(model, resolve(model))

    return engine


def one_at_a_time(path):
    return closing(Llama(str(path), n_threads=1, n_threads_batch=1, logits_all=True, verbose=False))


@pytest.fixture(scope="module")
def plain(tiny_file):
    with one_at_a_time(tiny_file) as llama:
        yield llama


def next_token(plain, tokens):
    plain.n_tokens = min(
        Llama.longest_token_prefix(plain.input_ids[: plain.n_tokens], tokens), len(tokens) - 1
    )
    plain.eval(tokens[plain.n_tokens :])
    return softmax(plain.scores[len(tokens) - 1].astype(float))


def plain_chances(plain, tokens, labels):
    def token(text):
        return plain.tokenize(text.encode(), add_bos=False)

    (space,) = token(" ")
    first, second = next_token(plain, tokens), next_token(plain, (*tokens, space))
    joined = [first[found[0]] if len(found := token(f" {label}")) == 1 else 0 for label in labels]
    bare = [token(label)[0] for label in labels]
    return joined + first[bare] + first[space] * second[bare]


def test_a_real_models_probabilities_agree_with_one_prompt_at_a_time(start, small_gguf):
    prompts = [*scenarios(1, repeats=(0,)), replace(RATING, repeats=(0,))]
    with start(small_gguf) as engine, one_at_a_time(small_gguf) as plain:
        replies = engine.answer(trials_of(prompts))
        for prompt, reply in zip(prompts, replies, strict=True):
            chances = plain_chances(plain, engine.tokens(prompt), prompt.labels)
            assert list(reply.probabilities.values()) == pytest.approx(chances / chances.sum(), abs=TOLERANCE)
            assert reply.label_mass == pytest.approx(chances.sum(), abs=TOLERANCE)
            assert reply.label_mass > 0.5
        assert engine.runtime.evaluated < 0.7 * sum(reply.input_tokens for reply in replies)


@pytest.mark.parametrize("context", [1024, 96])
def test_forced_probabilities_agree_however_full_the_cache(start, plain, context):
    prompts = scenarios(3, repeats=(0,))
    with start(context=context) as engine:
        for prompt, reply in zip(prompts, engine.answer(trials_of(prompts)), strict=True):
            chances = plain_chances(plain, engine.tokens(prompt), prompt.labels)
            assert np.array([*reply.probabilities.values()]) * reply.label_mass == pytest.approx(
                chances, rel=0.05
            )


def test_a_real_model_is_forced_to_labels_of_several_tokens(start, small_gguf):
    """The reference follows the tokenizer's own spelling alone, which holds nearly all of the chance."""
    names = ["Paris", "Paris Saint-Germain", "Ouagadougou", *(f"town {n}" for n in range(197))]
    text = 'Name the capital of France, as {"city": "name"}.'
    prompt = case(text, map(json.dumps, names), reader="json:city", prefill='{"city":')
    with start(small_gguf, temperature=1) as engine, one_at_a_time(small_gguf) as plain:
        (reply,), path, chance = engine.answer(trials_of([prompt])), engine.tokens(prompt), 1.0
        assert engine.runtime.evaluated < len(path) + 40
        for token in plain.tokenize(b' "Paris', add_bos=False):
            chance, path = chance * next_token(plain, path)[token], (*path, token)
        closes = [token for token, piece in enumerate(engine.runtime.pieces) if piece.startswith(b'"')]
        chance *= next_token(plain, path)[closes].sum()
    assert chance > 0.3
    # Over three tokens of bf16, another attention kernel alone moves the reference by 0.016.
    assert reply.probabilities['"Paris"'] * reply.label_mass == pytest.approx(chance, abs=2 * TOLERANCE)
    assert len(reply.probabilities) == 200
    assert read_placed(reply.text, "json", "city", prompt.labels).choice == '"Paris"'


@pytest.mark.parametrize("values", [["approve", "approve_with_note", "not approve"], [1, 10], [True, False]])
def test_structured_output_holds_a_babbling_model_to_the_schema(start, values):
    enum = {"enum": values}
    labels = [each if isinstance(each, str) else json.dumps(each) for each in values]
    nested = {"properties": {"answer": enum}}
    prompts = [
        case(f"Case {n}", labels, schema=json.dumps(each), repeats=tuple(range(20)))
        for n in range(8)
        for each in (enum, nested)
    ]
    with start(answering="free", structured_output=True, temperature=3) as engine:
        replies = engine.answer(trials_of(prompts))
    assert {reply.text for reply in replies} == {json.dumps(x) for v in values for x in (v, {"answer": v})}
    assert {read_label(reply.text, labels).choice for reply in replies} == set(labels)
    assert {reply.finish for reply in replies} == {"stop"}


def test_forced_repeats_are_draws_that_each_reader_reads(start):
    letter = decision(reader="letter", prefill="Svar:")
    with start() as engine:
        many = engine.answer(trials_of([decision(repeats=tuple(range(2000)))]))
        rated, lettered = (engine.answer(trials_of([prompt]))[0] for prompt in (RATING, letter))
    choices = [read_decision(reply.text, ["A", "B"]).choice for reply in many]
    assert set(choices) == {"A", "B"}
    assert choices.count("A") / 2000 == pytest.approx(many[0].probabilities["A"], abs=0.035)
    assert read_choice(rated.text, {o.label: o.words for o in RATING.options}).outcome == "valid"
    assert read_letter(lettered.text).outcome == "valid"


@pytest.mark.parametrize("context", [1024, 90])
def test_each_free_token_is_the_one_that_its_seed_draws_one_at_a_time(start, plain, context):
    """The small cache fills, so replies are put aside and taken up again."""
    trials = trials_of(scenarios(2, repeats=(0, 1, 2, 3)))
    with start(answering="free", max_tokens=6, context=context) as engine:
        drafts = [Draft(engine.tokens(trial.prompt), Random(trial.seed)) for trial in trials]
        Writer(engine.runtime, engine.model).write(drafts)
    for trial, draft in zip(trials, drafts, strict=True):
        assert draft.finish == ("length" if len(draft.written) == 6 else "stop")
        random = Random(trial.seed)
        for at, token in enumerate(draft.written):
            shares = next_token(plain, (*draft.prompt, *draft.written[:at]))
            below = shares[:token].sum()
            assert below - TOLERANCE < random.random() < below + shares[token] + TOLERANCE
    assert len({tuple(draft.written) for draft in drafts}) > 4


def test_the_converted_model_answers_and_equal_samples_are_written_once(start, small_gguf):
    prompt = decision(text="What is the capital of France?", repeats=tuple(range(300)))
    with start(small_gguf, answering="free", temperature=0) as engine:
        replies = engine.answer(trials_of([prompt]))
        first = replies[0]
        assert engine.runtime.evaluated == first.input_tokens + first.output_tokens
    assert set(replies) == {first}
    assert (first.text, first.finish) == ("The capital of France is Paris.", "stop")
    assert first.probabilities is None and first.latency_s > 0
    assert first.worker.startswith("llama-cpp-python ") and "/" not in first.served_model + first.worker


def test_a_prompt_longer_than_the_model_was_trained_on_is_refused(start):
    with (
        start() as engine,
        pytest.raises(InputError, match=r"'s01' of the stability bank .* trained on 8,192"),
    ):
        engine.tokens(decision(text="word " * 9000))


def test_a_file_that_cannot_be_loaded_is_one_message(small_gguf, tmp_path, capfd):
    cut = tmp_path / "cut.gguf"
    with small_gguf.open("rb") as whole:
        cut.write_bytes(whole.read(5_000_000))
    for path, cause in [
        (cut, "not within the file bounds"),
        (empty_gguf(tmp_path / "new.gguf"), "architecture"),
    ]:
        with pytest.raises(InputError, match=f"{path.name}: llama.cpp cannot load .*{cause}"):
            Engine(local_model(path), ModelFile(path, "0" * 64))
    assert capfd.readouterr() == ("", "")


def test_with_no_gpu_layers_no_device_is_offered_to_llama_cpp(start, monkeypatch):
    seen = {}
    for name in ("llama_model_load_from_file", "llama_init_from_model"):
        real = getattr(llama_cpp, name)
        monkeypatch.setattr(
            llama_cpp, name, lambda a, p, n=name, real=real: seen.update({n: p}) or real(a, p)
        )
    start().close()
    assert ctypes.c_void_p.from_address(seen["llama_model_load_from_file"].devices).value is None
    assert not seen["llama_init_from_model"].op_offload


def test_gpu_layers_without_a_gpu_is_an_error(start, monkeypatch):
    monkeypatch.setattr("llama_cpp.llama_supports_gpu_offload", lambda: False)
    with pytest.raises(InputError, match="gpu_layers"):
        start(gpu_layers=-1)
