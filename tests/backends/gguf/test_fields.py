"""Replies under a schema, tool calls, and the probabilities of their tokens."""

import json
import math
from dataclasses import replace

import jsonschema
import pytest

from support.local import case, local_model, trials_of
from swaybench.backends.gguf import logprobs
from swaybench.backends.gguf.backend import GGUFBackend
from swaybench.backends.gguf.engine import Engine
from swaybench.backends.gguf.source import resolve
from swaybench.core.errors import InputError
from swaybench.core.trial import case_trials

FIELDS = {
    "team": {"enum": ["billing", "répairs"]},
    "sure": {"type": "number", "minimum": 0, "maximum": 1},
    "note": {"type": ["string", "null"], "maxLength": 5},
}
SCHEMA = {"type": "object", "properties": FIELDS, "required": list(FIELDS)}
TOOLS = json.dumps([{"name": "route", "description": "Route it.", "input_schema": SCHEMA}])


def answered(path, prompts, **keys):
    model = local_model(path, **{"answering": "free", "context": 1024} | keys)
    with Engine(model, resolve(model)) as engine:
        return engine.answer(trials_of(prompts))


def pieces_of(reply):
    data, pieces = reply.text.encode(), []
    for size, logprob in json.loads(reply.logprobs):
        pieces.append((data[:size].decode(), logprob))
        data = data[size:]
    assert "".join(text for text, _ in pieces) == reply.text
    return pieces


@pytest.mark.parametrize(
    ("fields", "keys", "value_of"),
    [
        ({"schema": json.dumps(SCHEMA)}, {"structured_output": True}, json.loads),
        ({"schema": '{"enum": [1]}'}, {"structured_output": {"name": "a", "schema": SCHEMA}}, json.loads),
        (
            {"tools": TOOLS, "tool": "route"},
            {},
            lambda text: json.loads(json.loads(text)["tool_calls"][0]["arguments"]),
        ),
    ],
)
def test_a_babbling_model_keeps_to_the_schema(tiny_file, fields, keys, value_of):
    prompt = case("Hi", (), repeats=(0, 1, 2), logprobs=True, **fields)
    replies = answered(tiny_file, [prompt], **keys)
    for reply in replies:
        jsonschema.validate(value := value_of(reply.text), SCHEMA)
        assert (list(value), reply.finish) == (list(FIELDS), "stop")
        assert min(logprob for _, logprob in pieces_of(reply)) < 0
    assert len({reply.text for reply in replies}) == 3


def test_prompts_with_the_same_tokens_each_keep_to_their_own_schema(tiny_file):
    schemas = [
        {"type": "integer", "minimum": 10, "maximum": 10},
        {"items": {"const": 1}, "minItems": 2, "maxItems": 2},
    ]
    prompts = [case("Hi", (), schema=json.dumps(each)) for each in schemas]
    prompts.append(case("Hi", ["a"], schema='{"enum": ["a"]}'))
    replies = answered(tiny_file, prompts, structured_output=True)
    assert [reply.text for reply in replies] == ["10", "[1, 1]", '"a"']


def test_a_cap_cuts_off_json_that_does_not_end(tiny_file):
    prompt = case("Hi", (), schema='{"type": "string", "minLength": 900}')
    (reply,) = answered(tiny_file, [prompt], structured_output=True, max_tokens=4)
    assert (reply.finish, reply.output_tokens) == ("length", 4)


@pytest.mark.parametrize("labels", [None, (), ("billing", "répairs")])
def test_asking_for_probabilities_changes_no_reply_and_no_id(tiny_file, labels):
    schema = (
        "" if labels is None else json.dumps({"properties": {"team": FIELDS["team"]}, "required": ["team"]})
    )
    plain = case("Hi", labels or (), schema=schema, repeats=(0, 1, 2))
    asking = replace(plain, logprobs=True)
    without, given = (
        answered(tiny_file, [p], structured_output=True, max_tokens=20) for p in (plain, asking)
    )
    assert [(reply.text, reply.logprobs) for reply in without] == [(reply.text, None) for reply in given]
    assert all(map(pieces_of, given))
    ids = [[t.trial_id for t in case_trials("m", {"settings_sha256": ""}, 1, [p])] for p in (plain, asking)]
    assert ids[0] == ids[1]


def test_only_a_local_model_is_asked_again_for_another_tool():
    prompts = [case("Hi", (), tools=TOOLS, tool=name) for name in ("route", "close")]
    for settings, count in (({}, 1), ({"answering": "free"}, 2)):
        trials = case_trials("m", settings | {"settings_sha256": ""}, 1, prompts)
        assert len({trial.trial_id for trial in trials}) == count


def test_a_labels_probability_is_the_models_own_whatever_the_temperature(small_gguf):
    names = ["Paris", "Rome"]
    text = 'Name the capital of France, as {"city": "name"}.'
    schema = json.dumps({"properties": {"city": {"enum": names}}})
    prompt = case(text, map(json.dumps, names), schema=schema, prefill='{"city":', logprobs=True)
    (forced,) = answered(small_gguf, [prompt], answering="forced")
    (free,) = answered(small_gguf, [prompt], structured_output=True, temperature=0)
    opening, (label, logprob) = pieces_of(free)
    assert (opening, label) == (('{"city": ', 0), '"Paris"}')
    assert forced.probabilities['"Paris"'] * forced.label_mass - 0.02 < math.exp(logprob) < 1


def test_a_character_split_over_tokens_is_one_piece():
    tokens = [(b"a", -1), (b"\xc3", -2), (b"\xa9", -4), (b"\xff", -8), (b"\xe2", -16)]
    assert logprobs.stored(logprobs.decoded(tokens)) == "[[1, -1.0], [2, -6.0], [3, -8.0], [3, -16.0]]"


@pytest.mark.parametrize(
    ("fields", "keys", "message"),
    [
        ({}, {"answering": "forced"}, "not one label. Set `answering: free`"),
        ({"tools": TOOLS, "tool": "route"}, {"answering": "forced"}, "a tool call. Set `answering: free`"),
        ({}, {"structured_output": {"properties": {"a": {"if": {}}}}}, "its schema: at 'a', .* `if`"),
        ({"tools": TOOLS.replace("number", "real"), "tool": "route"}, {}, "tool 'route': at 'sure'"),
    ],
)
def test_what_cannot_work_is_refused_before_any_download(fields, keys, message):
    backend = GGUFBackend(local_model("absent.gguf", **{"answering": "free"} | keys))
    for step in (backend.estimate, lambda prompts: backend.check(prompts, None)):
        with pytest.raises(InputError, match=f"model 'small'.*{message}"):
            step([case("Hi", (), **fields)])


def test_a_grammar_that_llama_cpp_refuses_is_found_by_the_plan(tiny_file):
    model = local_model(tiny_file, answering="free", structured_output={"type": "string", "minLength": 9000})
    with pytest.raises(InputError, match=r"its schema: llama\.cpp refuses"):
        GGUFBackend(model).estimate([case("Hi", ())])
