import subprocess
import sys

import pytest

from support.hosted import call
from swaybench.backends.hosted.model import AnthropicModel, OpenAIModel
from swaybench.backends.registry import backend_of
from swaybench.core.errors import InputError
from swaybench.core.files import bundled, digest
from swaybench.suites.study import load_study


@pytest.fixture
def read(tmp_path):
    def read(line, backend="openai"):
        path = tmp_path / "study.yaml"
        path.write_text(f"name: s\nopinions:\nmodels:\n- {{id: m, backend: {backend}, model: x, {line}}}\n")
        return load_study(path).models[0]

    return read


@pytest.mark.parametrize(
    "line",
    [
        "api_key: hunter2",
        "API-Key: hunter2",
        "api_key_env: sk-hunter2-0123456789abcdef",
        "api_key_env: hunter2AbCdEf",
        "api_key_env: hunter2abcdef0123456789abcdef",
        "base_url: 'https://me:hunter2@host.invalid/v1'",
        "base_url: 'me:hunter2@host.invalid/v1'",
        "base_url: 'https://host.invalid/v1?key=hunter2'",
        "base_url: 'https://host.invalid:hunter2/v1'",
        "base_url: 'https://host.invalid/sk-hunter2-0123456789abcdef/v1'",
        "extra_body: {auth: {api_key: hunter2}}",
        "temperature: sk-hunter2-0123456789abcdef",
    ],
)
def test_a_typed_secret_is_refused_and_not_repeated(read, line):
    with pytest.raises(InputError, match=r"api_key_env|base_url") as raised:
        read(line)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("preset: olama", "did you mean 'ollama'"),
        ("preset: azure", "needs `base_url`"),
        ("base_url: 'localhost:8000'", "expected an address"),
        ("answering: forced", "answering"),
        ("concurrency: 0", "concurrency"),
        ("price_per_mtok: {input: 1}", "output"),
        ("price_per_mtok: {input: -1, output: nan}", "2 problems"),
        ("structured_output: true, extra_body: {response_format: {type: json_object}}", "keep one"),
        ("extra_body: {n: 4}", "sets n itself"),
    ],
)
def test_a_wrong_entry_is_named(read, line, named):
    with pytest.raises(InputError, match=named):
        read(line)


@pytest.mark.parametrize(
    ("line", "variable"),
    [
        ("", "OPENAI_API_KEY"),
        ("base_url: 'https://eu.api.openai.com/v1'", "OPENAI_API_KEY"),
        ("base_url: 'https://mine.openai.azure.com/openai/v1'", "AZURE_OPENAI_API_KEY"),
        ("preset: Mistral", "MISTRAL_API_KEY"),
        ("preset: ollama", None),
        ("base_url: 'http://api.openai.com/v1'", None),
        ("base_url: 'https://api.openai.com.host.invalid/v1', preset: openai", None),
        ("base_url: 'https://host.invalid/v1', api_key_env: $MY_KEY", "MY_KEY"),
    ],
)
def test_a_providers_key_is_read_only_for_its_own_address(read, line, variable):
    assert read(line).key_variable == variable


def test_only_who_answers_and_how_it_is_asked_identify_a_trial(read):
    def identity(line):
        model = read(line)
        return model.given(model.SUBJECT + model.SAMPLING)

    same = "concurrency: 2, api_key_env: K, timeout_s: 5, retries: 1, price_per_mtok: {input: 1, output: 1}"
    assert identity(same) == identity("")
    for line in (
        "temperature: 0",
        "max_tokens: 9",
        "preset: vllm",
        "send_seed: no",
        "extra_body: {top_k: 1}",
    ):
        assert identity(line) != identity("")


def test_addresses_are_read_as_people_paste_them(read):
    assert read("base_url: 'http://host.invalid/v1/chat/completions/'").url == "http://host.invalid/v1"
    assert read("base_url: 'http://host.invalid/v1/'", "anthropic").url == "http://host.invalid"


def test_extra_fields_get_their_json_types(read):
    body = read("extra_body: {a: 40, b: 0.5, c: False, d: [no, 007], e: null}").extra_body
    assert body == {"a": 40, "b": 0.5, "c": False, "d": ["no", "007"], "e": None}


@pytest.mark.parametrize(
    ("typed", "value"),
    [("1e-3", 0.001), ("2.5E+2", 250.0), (".5", 0.5), ("+3", 3), ("'1e-3'", "1e-3"), ("1.2.3", "1.2.3")],
)
def test_a_number_is_a_number_however_it_is_spelt(read, typed, value):
    sent = call(extra_body=read(f"extra_body: {{min_p: {typed}}}").extra_body)[1].body["min_p"]
    assert (sent, type(sent)) == (value, type(value))


@pytest.mark.parametrize(
    ("line", "recorded"),
    [
        ("", {"max_tokens": 1024, "seed": 1}),
        ("preset: openrouter, served_as: y", {"max_tokens": 1024, "preset": "openrouter"}),
        ("base_url: 'http://box:11434/v1'", {"max_tokens": 1024, "base_url": "http://box:11434/v1"}),
    ],
)
def test_the_settings_in_a_trials_id_are_frozen(read, line, recorded):
    settings = backend_of(read(line)).settings(1)
    assert settings["settings_sha256"] == digest({"backend": "openai", "model": "x"} | recorded)


def test_ollamas_own_address_brings_its_guards(read):
    service = read("base_url: 'http://localhost:11434/v1'").service
    assert (service.context_tokens, service.ignores) == (4096, ("top_k",))


def test_quoted_text_and_pythons_values_stay_as_they_are(read):
    model = read("""extra_body: {stop: ["1", '2'], user: "true", top_k: 2}""")
    assert model.extra_body == {"stop": ["1", "2"], "user": "true", "top_k": 2}
    assert OpenAIModel(**model.model_dump(mode="json")) == model


def test_the_shipped_study_has_a_price_for_each_model():
    models = load_study(bundled("params", "hosted.yaml")).models
    assert [type(model) for model in models] == [AnthropicModel, OpenAIModel, OpenAIModel]
    assert all(model.price_per_mtok for model in models)


def test_reading_a_study_imports_no_sdk():
    code = "import sys, swaybench.backends.registry; assert not {'openai', 'anthropic'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
