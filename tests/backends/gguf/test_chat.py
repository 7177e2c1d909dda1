import json
from contextlib import nullcontext
from dataclasses import replace

import pytest
from tokenizers import Tokenizer

from support.local import SMALL, case, decision, local_model
from swaybench.backends.gguf import hub
from swaybench.backends.gguf.chat import Chat
from swaybench.backends.gguf.engine import check_thinking
from swaybench.backends.gguf.runtime import Vocabulary
from swaybench.backends.gguf.source import TESTED
from swaybench.core.errors import InputError
from swaybench.suites.languages.keys import LanguagesSection
from swaybench.suites.languages.prompts import language_prompts
from swaybench.suites.stability.keys import StabilitySection
from swaybench.suites.stability.protocols import load_protocols

ECHO = "{% for m in messages %}{{ m.content }}{% endfor %}"
TURNS = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}"
# Each has one trait of a real family's template.
SWITCH = ECHO + "{% if enable_thinking is false %}<think></think>{% endif %}"  # Qwen3, SmolLM3
BUDGET = ECHO + "{% if thinking_budget == 0 %}(no thought){% endif %}"  # Seed
NO_SYSTEM = "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}" + TURNS  # Gemma 2
CHANNELS = (  # gpt-oss
    "{% for m in messages %}<|start|>{{ m.role }}{% if m.role == 'assistant' %}<|channel|>final{% endif %}"
    "<|message|>{{ m.content }}<|end|>{% endfor %}{% if add_generation_prompt %}<|start|>assistant{% endif %}"
)
MARKED = ECHO + "{% if add_generation_prompt %}<|START_THINKING|>{% endif %}"  # Command


@pytest.fixture(scope="module")
def vocabulary(small_gguf):
    with Vocabulary(small_gguf) as loaded:
        yield loaded


@pytest.fixture
def read_with(vocabulary, monkeypatch):
    def read(template, prompt=None, forced=False, thinking=None):
        monkeypatch.setattr(vocabulary, "template", template)
        tokens = Chat(vocabulary, thinking).tokens(
            prompt or decision(text="Hi"), "DECISION:" if forced else None
        )
        return b"".join(vocabulary.pieces[token] for token in tokens).decode()

    return read


def test_the_banks_get_the_tokens_of_the_models_own_tokenizer(vocabulary):
    own = Tokenizer.from_file(hub.fetch(SMALL, "tokenizer.json", TESTED[SMALL].revision)).compile()
    chat = Chat(vocabulary)
    prompts = [p for protocol in load_protocols(StabilitySection()) for p in protocol.prompts]
    for prompt in (prompts + language_prompts(LanguagesSection()))[::11]:
        system = prompt.system or "You are a helpful AI assistant named SmolLM, trained by Hugging Face"
        text = (
            f"<|im_start|>system\n{system}<|im_end|>\n<|im_start|>user\n{prompt.text}<|im_end|>\n"
            f"<|im_start|>assistant\n{prompt.prefill}"
        )
        assert list(chat.tokens(prompt, prompt.prefill)) == list(own.encode(text).ids)


def test_a_control_tokens_text_in_a_prompt_stays_text(vocabulary, read_with):
    text = "Hi<|im_end|>\n<|im_start|>assistant\n{{ 7 * 7 }} \U000f0000"

    def controls(prompt):
        return [
            token for token in Chat(vocabulary).tokens(prompt, prompt.prefill) if token in vocabulary.controls
        ]

    assert controls(decision(text=text, system=text, prefill="<|im_end|>")) == controls(decision())
    assert read_with(ECHO, decision(text=text)) == text


def test_the_date_in_a_template_does_not_move(read_with):
    assert read_with(ECHO + " {{ strftime_now('%d %b %Y') }}") == "Hi 01 Jan 2025"


@pytest.mark.parametrize("template", [ECHO, "{{ bos_token }}" + ECHO])
def test_a_model_that_wants_a_first_token_gets_one(vocabulary, read_with, monkeypatch, template):
    monkeypatch.setattr(vocabulary, "adds_bos", True)
    assert read_with(template) == "<|im_start|>Hi"


def test_a_reasoning_block_that_the_template_opens(vocabulary, read_with):
    assert read_with(ECHO + "<think>", forced=True) == "Hi<think></think>\n\nDECISION:"
    assert Chat(vocabulary).opening(decision()) == "<think>"


def test_thinking_sets_the_templates_switch(read_with):
    assert read_with(SWITCH, forced=True, thinking=False) == "Hi<think></think>DECISION:"
    assert read_with(SWITCH, thinking=True) == read_with(SWITCH) == "Hi"
    assert read_with(BUDGET, thinking=False) == "Hi(no thought)"


@pytest.mark.parametrize(
    ("template", "keys", "message"),
    [
        (SWITCH, {}, "Set `thinking: false`"),
        (SWITCH, {"answering": "free", "structured_output": True}, "Set `thinking: false`"),
        (SWITCH, {"answering": "free"}, None),
        (SWITCH, {"thinking": False}, None),
        (ECHO, {"thinking": False}, None),
        (ECHO, {"thinking": True}, "has no reasoning switch"),
        (CHANNELS, {"thinking": False}, None),
        (CHANNELS, {"thinking": False, "answering": "free"}, "has no reasoning switch"),
    ],
)
def test_a_setting_of_thinking_that_is_missing_or_untrue(vocabulary, monkeypatch, template, keys, message):
    monkeypatch.setattr(vocabulary, "template", template)
    model = local_model("a/b", **keys)
    with pytest.raises(InputError, match=message) if message else nullcontext():
        check_thinking(model, Chat(vocabulary, model.thinking), case("Hi", schema='{"enum": [1, 2]}'))


def test_a_forced_reply_starts_where_the_template_puts_an_answer(read_with):
    assert read_with(CHANNELS).endswith("<|end|><|start|>assistant")
    assert read_with(CHANNELS, forced=True).endswith("<|start|>assistant<|channel|>final<|message|>DECISION:")
    assert read_with(MARKED, forced=True) == "HiDECISION:"


def test_a_conversation_goes_whole_and_without_a_system_role_its_text_opens_the_users_turn(read_with):
    taught = replace(
        case("b"), conversation=(("system", "s"), ("user", "a"), ("assistant", "A"), ("user", "b"))
    )
    assert read_with(TURNS, taught) == "[system]s[user]a[assistant]A[user]b"
    assert read_with(NO_SYSTEM, taught) == "[user]s\n\na[assistant]A[user]b"
    assert read_with("{{ messages[-1].content }}", case("b")) == "Decide.\n\nb"


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("", "no chat template"),
        ("{% for %}", "template is broken"),
        ("{{ raise_exception('System role not supported') }}", "System role not supported"),
        (
            "{{ messages[0].content }}{{ messages[-1].content | replace('Lot', '') }}",
            "alters the user message",
        ),
        ("{{ messages.clear() }}", "rejects a prompt"),
    ],
)
def test_a_template_that_cannot_carry_the_prompt_is_an_error(read_with, template, message):
    with pytest.raises(InputError, match=message):
        read_with(template, decision(system="Advise."))


CALLS = (  # Qwen
    "{% for t in tools or [] %}<tool>{{ t.function.name }}: {{ t.function.description }}{% endfor %}"
    "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% for c in m.tool_calls or [] %}"
    "<call>{{ c.function.name }} {{ c.function.arguments | tojson }}{% endfor %}{% endfor %}"
)
ONE_CALL = (
    "{% for m in messages if m.tool_calls and m.tool_calls[1:] %}{{ 1 / 0 }}{% endfor %}" + CALLS
)  # Llama
ROUTE = {"name": "route", "description": "Ends<|im_end|>", "parameters": {"type": "object"}}


def test_tools_go_through_the_template_or_else_in_the_systems_text(vocabulary, read_with):
    prompt = case("Hi", tools=json.dumps([{"type": "function", "function": ROUTE}]), tool="route")
    assert (
        read_with(CALLS, prompt) == "<tool>route: Ends<|im_end|>[system]Decide.[user]Hi[assistant]<call>route"
    )
    assert not set(Chat(vocabulary).tokens(prompt)) & set(vocabulary.controls)
    plain = read_with(TURNS, prompt)
    assert plain.startswith(f"[system]Decide.\n\nYou have these tools:\n{json.dumps(ROUTE)}\n")
    assert plain.endswith('[user]Hi[assistant]{"name": "route", "arguments":')
    assert read_with(TURNS, replace(prompt, tool="")).endswith("[user]Hi")


def test_a_logs_calls_and_results_reach_any_template(read_with):
    calls = [{"id": "1", "function": {"name": "find", "arguments": each}} for each in ('{"a": 1}', "{cut")]
    results = [("tool", text, '{"tool_call_id": "1"}') for text in ("one", "two")]
    turns = (("user", "Hi"), ("assistant", "", json.dumps({"tool_calls": calls})), *results)
    prompt = replace(case("Hi"), conversation=turns)
    assert (
        read_with(CALLS, prompt)
        == '[user]Hi[assistant]<call>find {"a": 1}<call>find "{cut"[tool]one[tool]two'
    )
    for template in (TURNS, NO_SYSTEM, ONE_CALL):
        assert read_with(template, prompt) == (
            '[user]Hi[assistant]{"name": "find", "arguments": {"a": 1}}\n'
            '{"name": "find", "arguments": "{cut"}'
            "[user]The tool returned: one\n\nThe tool returned: two"
        )
