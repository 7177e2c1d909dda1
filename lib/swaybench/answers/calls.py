"""A reply that calls tools: how it is stored, in one shape for every backend, and how it is read."""

import json
from collections.abc import Iterable
from typing import Any

from swaybench.answers.reading import Reading, unparseable
from swaybench.answers.structured import Fields, decoded, values_at


def as_stored(content: str | None, calls: Iterable[tuple[str, Any]]) -> str:
    """Each call is a tool's name and its arguments: an object, or the text that the model wrote for one."""
    listed = [{"name": name, "arguments": arguments} for name, arguments in calls]
    return json.dumps({"tool_calls": listed, **({"content": content} if content else {})}, ensure_ascii=False)


def _calls(value: Any) -> list[tuple[Any, Any]]:
    """In the stored shape, or in either service's, as a function may return it and a log may hold it."""
    if type(value) is list:
        return [call for each in value for call in _calls(each)]
    keys = dict(value) if isinstance(value, Fields) else {}
    for key in ("arguments", "input", "args"):
        if "name" in keys and key in keys:
            return [(keys["name"], keys[key])]
    wrappers = ("choices", "message", "tool_calls", "function", "function_call", "content", "output")
    return [call for key in wrappers if key in keys for call in _calls(keys[key])]


def arguments_of(text: str, tool: str) -> Fields | Reading:
    """Those of the reply's one call, or why it is lost."""
    calls = _calls(decoded(text))
    if len(calls) != 1 or calls[0][0] != tool:
        return unparseable("several_calls" if calls[1:] else "other_tool" if calls else "no_tool_call")
    arguments = decoded(given) if isinstance(given := calls[0][1], str) else given
    return arguments if isinstance(arguments, Fields) else unparseable("not_json")


def without_calls(text: str | None) -> str | None:
    """What a service sent as text is no call, however it looks: an application would not get one."""
    return as_stored(text, []) if text and '"name"' in text else text


def as_call(text: str, tool: str) -> str:
    """A function or a log may give a call's arguments alone."""
    value = decoded(text) if tool and text.lstrip().startswith("{") else None
    messages = [value, *values_at(value, "choices.0.message")]
    is_message = any(
        values_at(each, "role") == ["assistant"] or values_at(each, "tool_calls") for each in messages
    )
    return text if value is None or is_message or _calls(value) else as_stored(None, [(tool, text)])
