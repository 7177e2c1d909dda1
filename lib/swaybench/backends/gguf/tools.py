"""Tools, calls and their results as a chat template takes them, or as plain text for one that does not."""

import json
from itertools import groupby
from typing import Any

from swaybench.core.tools import declared, function_of

Messages = list[dict[str, Any]]


def listed(tools: str) -> list[dict[str, Any]]:
    """In OpenAI's form, which templates expect, whichever form the file has."""
    functions = map(function_of, declared(tools)["tools"] if tools else ())
    return [
        {"type": "function", "function": each | {"description": each.get("description", "")}}
        for each in functions
    ]


def _function(call: dict[str, Any]) -> dict[str, Any]:
    """A log holds arguments as text, and templates take an object."""
    function = call.get("function", call)
    arguments: Any = function.get("arguments") or {}
    try:
        return {"name": function.get("name"), "arguments": json.loads(arguments)}
    except (TypeError, ValueError):
        return {"name": function.get("name"), "arguments": arguments}


def with_objects(messages: Messages) -> Messages:
    return [
        message | {"tool_calls": [call | {"function": _function(call)} for call in message["tool_calls"]]}
        if message.get("tool_calls")
        else message
        for message in messages
    ]


def _as_text(message: dict[str, Any]) -> dict[str, str]:
    if message["role"] == "tool":
        return {"role": "user", "content": f"The tool returned: {message['content']}"}
    calls = [json.dumps(_function(call), ensure_ascii=False) for call in message.get("tool_calls") or ()]
    return {"role": message["role"], "content": "\n".join(filter(None, [message["content"], *calls]))}


def turns_as_text(messages: Messages) -> Messages:
    """Calls are the assistant's words and results the user's. Some templates need the two to alternate."""
    return [
        {"role": role, "content": "\n\n".join(turn["content"] for turn in turns)}
        for role, turns in groupby(map(_as_text, messages), key=lambda turn: turn["role"])
    ]


def tools_as_text(messages: Messages, tools: list[dict[str, Any]]) -> Messages:
    """At the end of the system's text."""
    lines = "\n".join(json.dumps(tool["function"], ensure_ascii=False) for tool in tools)
    text = f'You have these tools:\n{lines}\nTo call one, reply with {{"name": ..., "arguments": {{...}}}}.'
    first, *others = messages
    if first["role"] == "system":
        return [first | {"content": f"{first['content']}\n\n{text}"}, *others]
    return [{"role": "system", "content": text}, *messages]


def call_opening(tool: str) -> str:
    return f'{{"name": {json.dumps(tool, ensure_ascii=False)}, "arguments":'
