"""The two APIs' requests and replies, as JSON. The SDKs validate no reply, so nothing here trusts a shape."""

import json
import re
from itertools import takewhile
from typing import Any, NamedTuple
from uuid import uuid4

from swaybench.answers.calls import as_stored
from swaybench.backends.hosted import formats
from swaybench.backends.hosted.model import AnthropicModel, HostedModel
from swaybench.backends.hosted.presets import PRESETS, preset_at
from swaybench.backends.hosted.usage import Claim, expected_tokens
from swaybench.core.files import digest
from swaybench.core.prompt import Prompt
from swaybench.core.tools import bare_schema
from swaybench.core.trial import Finish, Reply

CAP_ERROR = "could not finish the message because max_tokens"
LEAST_LOGPROB = -9999.0  # as OpenAI marks a token that it gives no figure for
_AT_CAP = ("length", "max_tokens")
_FINISH: dict[str, Finish] = {
    **dict.fromkeys(("", "stop", "end_turn", "stop_sequence", "eos", "eos_token"), "stop"),
    **dict.fromkeys(("tool_calls", "function_call", "tool_use"), "stop"),
    **dict.fromkeys((*_AT_CAP, "model_length", "model_context_window_exceeded"), "length"),
    **dict.fromkeys(("content_filter", "safety", "prohibited_content", "blocklist", "recitation"), "blocked"),
    "refusal": "refusal",
}
# The service's fault, so the trial is tried again. Any other reason, such as `repetition`, may be the
# model's own doing: that reply is kept as a truncated one, since asking until it complies would bias a run.
_PASSING = ("error", "abort", "pause_turn", "insufficient_system_resource")


class Form(NamedTuple):
    """The parts of a request that follow what the server has done, and are no part of a trial's id."""

    cap: int
    cap_field: str
    unique: bool = False  # a body like no other, which a cache has not seen


def _merged(base: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    both: dict[str, Any] = {
        name: _merged(base[name], value or {})
        for name, value in extra.items()
        if isinstance(value, dict | None) and isinstance(base.get(name), dict)
    }
    if isinstance(own := base.get("plugins"), list) and isinstance(added := extra.get("plugins"), list):
        named = [at(plugin, "id") for plugin in added]
        both["plugins"] = [plugin for plugin in own if plugin["id"] not in named] + added
    return base | extra | both


def request(model: HostedModel, prompt: Prompt, seed: int, form: Form) -> dict[str, Any]:
    """The body of one call. A setting that the study leaves out is not sent, not even as null."""
    body: dict[str, Any] = {
        "model": model.model,
        form.cap_field: form.cap,
        model.service.seed_field: seed if model.seeded else None,
        "temperature": model.temperature,
        "top_p": model.top_p,
    }
    schema = model.schema_for(prompt)
    user = uuid4().hex if form.unique else None
    if isinstance(model, AnthropicModel):
        own = _anthropic(model, prompt, schema) | {"metadata": user and {"user_id": user}}
    else:
        own = _openai(model, prompt, schema) | {"user": user}
    given = {name: value for name, value in (body | own).items() if value is not None}
    return _merged(preset_at(model.url).body | model.service.body | given, model.extra_body or {})


def _openai(model: HostedModel, prompt: Prompt, schema: str) -> dict[str, Any]:
    generated = model.structured_output is True
    return {
        "messages": prompt.messages,
        "reasoning_effort": model.reasoning_effort,
        "response_format": formats.openai_schema(schema, generated=generated) if schema else None,
        **(formats.openai_tools(prompt.tools) if prompt.tools else {}),
        # Some servers give none without `top_logprobs`.
        **({"logprobs": True, "top_logprobs": 1} if prompt.logprobs else {}),
    }


def _anthropic(model: AnthropicModel, prompt: Prompt, schema: str) -> dict[str, Any]:
    """The system messages that open a conversation go in a field of their own."""
    turns = prompt.messages
    opening = takewhile(lambda turn: turn["role"] in ("system", "developer"), turns)
    system = [turn["content"] for turn in opening]
    output = {
        "effort": model.reasoning_effort,
        "format": schema and {"type": "json_schema", "schema": bare_schema(schema)},
    }
    return {
        "system": system[0] if len(system) == 1 else [{"type": "text", "text": s} for s in system] or None,
        "messages": formats.anthropic_turns(turns[len(system) :]),
        **(formats.anthropic_tools(prompt.tools) if prompt.tools else {}),
        "thinking": model.thinking and {"type": model.thinking},
        "output_config": {name: value for name, value in output.items() if value} or None,
    }


def at(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def _count(body: Any, *path: str) -> int | None:
    value = at(body, "usage", *path)
    return int(value) if type(value) in (int, float) and 0 <= value < 1e9 else None


def _joined(content: Any, kind: str) -> str | None:
    """The text of the blocks of one kind. Mistral nests text blocks inside its thinking blocks."""
    if not isinstance(content, list):
        return _text(content) if kind == "text" else None
    blocks = [at(block, kind) for block in content if at(block, "type") == kind]
    texts = [_text(block) if kind == "text" else _joined(block, "text") for block in blocks]
    found = [text for text in texts if text is not None]
    return "".join(found) if found else None


def finish_reason(body: Any) -> str | None:
    """Why the reply ended, in the service's words. OpenRouter may call a provider's filter an error."""
    choice = at(body, "choices", 0)
    native = _text(at(choice, "native_finish_reason"))
    if _FINISH.get(_word(native)) == "blocked":
        return native
    reason = at(body, "stop_reason") if choice is None else at(choice, "finish_reason")
    return reason if isinstance(reason, str | None) else "unreadable"


def _word(reason: str | None) -> str:
    """Gemini adds a cause: `content_filter: PROHIBITED_CONTENT`."""
    return (reason or "").partition(":")[0].strip().lower()


def reached_cap(reply: Reply) -> bool:
    return _word(reply.detail) in _AT_CAP or CAP_ERROR in (reply.detail or "").lower()


def is_known(reason: str | None) -> bool:
    return _word(reason) in _FINISH


def claim(body: Any) -> Claim:
    """The usage that a body states, in either API's names."""
    used, made, total = (_count(body, f"{name}_tokens") for name in ("prompt", "completion", "total"))
    if used is None and (used := _count(body, "input_tokens")) is not None:
        used += sum(_count(body, f"cache_{kind}_input_tokens") or 0 for kind in ("read", "creation"))
    if made is None:
        made = _count(body, "output_tokens")
    elif (thought := _count(body, "completion_tokens_details", "reasoning_tokens") or 0) > made:
        made += thought  # so this server leaves them out
    return Claim(used, made, total)


def _texts(body: Any) -> tuple[str | None, str | None, str | None]:
    """A body's text, reasoning and refusal."""
    message = at(body, "choices", 0, "message") or body
    content = at(message, "content")
    reasoning = _text(at(message, "reasoning")) or _text(at(message, "reasoning_content"))
    refusal = _text(at(message, "refusal")) or _joined(content, "refusal")
    return _joined(content, "text"), reasoning or _joined(content, "thinking") or None, refusal


def tool_calls(body: Any) -> list[tuple[str, Any]]:
    """Each call's name and arguments, as the service gave them."""
    calls, blocks = at(body, "choices", 0, "message", "tool_calls"), at(body, "content")
    if isinstance(calls, list):
        found = [(at(call, "function", "name"), at(call, "function", "arguments")) for call in calls]
    else:
        uses = [b for b in blocks if at(b, "type") == "tool_use"] if isinstance(blocks, list) else []
        found = [(use.get("name"), use.get("input")) for use in uses]
    return [(_text(name) or "", arguments) for name, arguments in found]


def written(body: Any) -> str:
    """All that the model is seen to have written, even in a reply that broke off."""
    calls = [
        f"{name} {_text(arguments) or json.dumps(arguments, ensure_ascii=False, separators=(',', ':'))}"
        for name, arguments in tool_calls(body)
    ]
    return " ".join(filter(None, [*_texts(body), *calls]))


def _token(entry: Any) -> tuple[bytes, float]:
    given, logprob = at(entry, "bytes"), at(entry, "logprob")
    if type(logprob) not in (int, float) or logprob != logprob:
        raise ValueError("no logprob")
    spelt = bytes(given) if isinstance(given, list) else str.encode(at(entry, "token"))
    return spelt, min(max(logprob, LEAST_LOGPROB), 0.0)


def tokens(body: Any) -> list[tuple[bytes, float]]:
    """Each token's bytes and logprob. Empty unless all can be read."""
    try:
        return list(map(_token, at(body, "choices", 0, "logprobs", "content")))
    except (TypeError, ValueError):
        return []


def covering(text: str, given: list[tuple[bytes, float]]) -> str | None:
    """`Reply.logprobs`, if the tokens spell the text. Some servers add the reasoning and an end mark."""
    wanted = text.encode(errors="backslashreplace")
    if (at := -b"".join(spelt for spelt, _ in given).rfind(wanted)) > 0:
        return None
    kept = []
    for spelt, logprob in given:
        if (size := min(at + len(spelt), len(wanted)) - max(at, 0)) > 0 or 0 <= at < len(wanted):
            kept.append([size, logprob])
        at += len(spelt)
    return json.dumps(kept, separators=(",", ":"))


def _reply(body: Any, reason: str | None) -> Reply:
    text, reasoning, refusal = _texts(body)
    if calls := tool_calls(body):
        text = as_stored(text, calls)
    finish = _FINISH.get(_word(reason), "length")
    used, made, total = claim(body)
    if used is not None and made is not None and total is not None:
        made = max(made, total - used)  # Gemini counts thinking in the total alone
    category = _text(at(body, "stop_details", "category"))
    return Reply(
        text=text or refusal or text,
        finish="refusal" if refusal and finish != "blocked" else finish,
        detail=f"{reason}: {category}" if category else reason,
        reasoning=reasoning,
        served_model=_text(at(body, "model")),
        input_tokens=used,
        output_tokens=made,
    )


def read_completion(body: Any) -> Reply | None:
    """A chat completion as a reply, or None if it is not one."""
    choice, reason = at(body, "choices", 0), finish_reason(body)
    if choice is None or _word(reason) in _PASSING:
        return None
    reply, message = _reply(body, reason), at(choice, "message")
    if reply.finish != "blocked" and (at(body, "error") or at(choice, "error")):
        return None
    ended = isinstance(message, dict) and (reason or at(message, "content") is not None or tool_calls(body))
    return reply if ended or reply.finish != "stop" else None


def read_message(body: Any) -> Reply | None:
    """An Anthropic message as a reply, or None if it is not one."""
    content, reason = at(body, "content"), finish_reason(body)
    ended = isinstance(content, list) and (content or reason) and _word(reason) not in _PASSING
    return _reply(body, reason) if ended and not at(body, "error") else None


def stamps(prompt: Prompt, body: Any) -> tuple[str | None, str, str]:
    """Hashes of a reply's id, of what was sent, and of all that a cache would repeat."""
    name = _text(at(body, "id")) or ""
    created = at(body, "created")
    whole = digest(name, created if isinstance(created, int | float | str) else None, written(body))
    is_placeholder = len(name) < 20 and not re.search("[0-9]", name)
    sent = digest(prompt.messages, *filter(None, [prompt.tools]))
    return None if is_placeholder else digest(name), sent, whole


def was_cut(model: HostedModel, prompt: Prompt, counted: int, body: Any) -> bool:
    """Whether the tokens that a server counted show that it read only part of a prompt."""
    text = " ".join(message["content"] for message in prompt.messages)
    fewest = sum(len(re.findall("[0-9]{1,4}", word)) or 1 for word in text.split())
    if fewest > 500 and 0 < counted < fewest:
        return True
    service = PRESETS["ollama"] if at(body, "system_fingerprint") == "fp_ollama" else model.service
    if not (context := model.context_tokens or service.context_tokens):
        return False
    # Ollama cuts to its context or to half of it. Digits and signs can be a token each.
    most = expected_tokens(model, prompt).input + sum(map(len, re.findall(r" ?[0-9]|[^\w\s]", text)))
    return most >= 0.9 * context and (0 <= context - counted <= 8 or abs(counted - context // 2) <= 8)
