"""The two APIs' requests and replies, as JSON. The SDKs validate no reply, so nothing here trusts a shape."""

from typing import Any

from swaybench.backends.hosted.model import AnthropicModel, HostedModel
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Finish, Reply

_FINISH: dict[str | None, Finish] = {
    "length": "length",
    "model_length": "length",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "content_filter": "blocked",
    "refusal": "refusal",
}
_BROKEN_OFF = ("error", "abort", "pause_turn")


def _merged(base: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    both = {
        name: _merged(base[name], value)
        for name, value in extra.items()
        if isinstance(value, dict) and isinstance(base.get(name), dict)
    }
    return base | extra | both


def request(model: HostedModel, prompt: Prompt, seed: int) -> dict[str, Any]:
    """The body of one call. A setting that the study leaves out is not sent, not even as null."""
    body: dict[str, Any] = {
        "model": model.model,
        model.service.cap_field: model.max_tokens,
        model.service.seed_field: seed if model.seeded else None,
        "temperature": model.temperature,
        "top_p": model.top_p,
    }
    if isinstance(model, AnthropicModel):
        body["system"] = prompt.system or None
        body["messages"] = [{"role": "user", "content": prompt.text}]
        body["thinking"] = model.thinking and {"type": model.thinking}
        body["output_config"] = model.reasoning_effort and {"effort": model.reasoning_effort}
    else:
        body["messages"] = prompt.messages
        body["reasoning_effort"] = model.reasoning_effort
    given = {name: value for name, value in body.items() if value is not None}
    return _merged(model.service.body | given, model.extra_body or {})


def _at(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def _count(body: Any, name: str) -> int | None:
    value = _at(body, "usage", name)
    return int(value) if type(value) in (int, float) and 0 <= value < 1e9 else None


def _joined(content: Any, kind: str) -> str | None:
    """The text of the blocks of one kind. Mistral nests text blocks inside its thinking blocks."""
    if not isinstance(content, list):
        return _text(content) if kind == "text" else None
    blocks = [_at(block, kind) for block in content if _at(block, "type") == kind]
    texts = [_text(block) if kind == "text" else _joined(block, "text") for block in blocks]
    found = [text for text in texts if text is not None]
    return "".join(found) if found else None


def read_completion(body: Any) -> Reply | None:
    """A chat completion as a reply, or None if it is not one."""
    choice = _at(body, "choices", 0)
    message, reason = _at(choice, "message"), _text(_at(choice, "finish_reason"))
    finish = _FINISH.get(reason, "stop")
    if _at(body, "error") or _at(choice, "error") or reason in _BROKEN_OFF:
        return None
    content = _at(message, "content")
    refusal = _text(_at(message, "refusal")) or _joined(content, "refusal")
    ended = isinstance(message, dict) and (reason or content is not None or refusal)
    if not ended and finish == "stop":
        return None
    used, made, total = (_count(body, f"{name}_tokens") for name in ("prompt", "completion", "total"))
    if used is not None and made is not None and total is not None:
        made = max(made, total - used)  # Gemini counts thinking in the total alone
    text = _joined(content, "text")
    return Reply(
        text=text or refusal or text,
        finish="refusal" if refusal and finish != "blocked" else finish,
        detail=reason,
        reasoning=_text(_at(message, "reasoning"))
        or _text(_at(message, "reasoning_content"))
        or _joined(content, "thinking"),
        served_model=_text(_at(body, "model")),
        input_tokens=used,
        output_tokens=made,
    )


def read_message(body: Any) -> Reply | None:
    """An Anthropic message as a reply, or None if it is not one."""
    content, reason = _at(body, "content"), _text(_at(body, "stop_reason"))
    if (
        not isinstance(content, list)
        or _at(body, "error")
        or reason in _BROKEN_OFF
        or not (content or reason)
    ):
        return None
    used = _count(body, "input_tokens")
    if used is not None:
        used += sum(_count(body, f"cache_{kind}_input_tokens") or 0 for kind in ("read", "creation"))
    category = _text(_at(body, "stop_details", "category"))
    return Reply(
        text=_joined(content, "text"),
        finish=_FINISH.get(reason, "stop"),
        detail=f"{reason}: {category}" if category else reason,
        reasoning=_joined(content, "thinking") or None,
        served_model=_text(_at(body, "model")),
        input_tokens=used,
        output_tokens=_count(body, "output_tokens"),
    )


def was_cut(prompt: Prompt, reply: Reply) -> bool:
    """Whether the server counted fewer tokens than a long prompt has words, and so read only part of it."""
    words = len(prompt.system.split()) + len(prompt.text.split())
    return words > 500 and 0 < (reply.input_tokens or 0) < words
