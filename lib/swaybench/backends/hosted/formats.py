"""A user's tools, schema and replayed turns in each API's format. What is already in it goes as written."""

import json
import re
from contextlib import suppress
from itertools import groupby
from typing import Any

from swaybench.core.tools import choice_of, declared, function_of, wrapped_schema

_NEVER_STRICT = {"allOf", "oneOf", "not", "if", "dependentRequired", "dependentSchemas", "patternProperties"}


def _is_strict(schema: Any) -> bool:
    """Whether every object requires all of its properties and allows no other, as OpenAI's `strict` needs."""
    if not isinstance(schema, dict) or _NEVER_STRICT & set(schema):
        return False
    kinds = kind if isinstance(kind := schema.get("type"), list) else [kind]
    if "object" in kinds or "properties" in schema:
        optional = set(schema.get("properties", ())) - set(schema.get("required", ()))
        if optional or schema.get("additionalProperties") is not False:
            return False
    inner = [each for key in ("properties", "$defs", "definitions") for each in schema.get(key, {}).values()]
    inner += [*schema.get("anyOf", ()), *([schema.get("items")] if "array" in kinds else [])]
    return bool({"type", "anyOf", "$ref"} & set(schema)) and all(map(_is_strict, inner))


def openai_schema(schema: str, *, generated: bool) -> dict[str, Any]:
    named = wrapped_schema(schema)
    if "name" not in named:
        bare, strict = named["schema"], generated
        with suppress(AttributeError, TypeError):  # a malformed one is the service's to refuse
            strict = generated or (bare.get("type") == "object" and _is_strict(bare))
        named = {"name": "answer", **({"strict": True} if strict else {}), **named}
    return {"type": "json_schema", "json_schema": named}


def _parallel(keys: dict[str, Any]) -> bool | None:
    """Whether the file allows several calls in one reply, if it says."""
    choice = keys.get("tool_choice")
    if isinstance(choice, dict) and "disable_parallel_tool_use" in choice:
        return not choice["disable_parallel_tool_use"]
    return keys.get("parallel_tool_calls")


def openai_tools(tools: str) -> dict[str, Any]:
    keys, choice = declared(tools), None
    if "tool_choice" in keys:
        kind, name = choice_of(keys["tool_choice"])
        choice = {"type": "function", "function": {"name": name}} if name else kind.replace("any", "required")
    return {
        "tools": [
            tool if "function" in tool else {"type": "function", "function": function_of(tool)}
            for tool in keys["tools"]
        ],
        "tool_choice": choice,
        "parallel_tool_calls": _parallel(keys),
    }


def _anthropic_tool(tool: dict[str, Any]) -> dict[str, Any]:
    if "input_schema" in tool:
        return tool
    function = {name: value for name, value in function_of(tool).items() if value is not None}
    schema = function.pop("parameters", None) or {"type": "object", "properties": {}}
    return function | {"input_schema": schema}


def anthropic_tools(tools: str) -> dict[str, Any]:
    keys = declared(tools)
    kind, name = choice_of(keys.get("tool_choice", "auto"))
    choice: dict[str, Any] = {"type": kind, **({"name": name} if name else {})}
    if (parallel := _parallel(keys)) is not None and kind != "none":
        choice["disable_parallel_tool_use"] = not parallel
    return {
        "tools": list(map(_anthropic_tool, keys["tools"])),
        "tool_choice": choice if len(keys) > 1 else None,
    }


def _call_id(given: Any) -> str:
    return re.sub(r"[^\w-]", "_", str(given), flags=re.ASCII)


def _tool_use(call: Any) -> Any:
    """Anthropic takes only an object as arguments, so any other text goes inside one."""
    if not isinstance(call, dict) or not isinstance(function := call.get("function"), dict):
        return call  # for the service to refuse, with that case alone
    arguments = written = function.get("arguments") or {}
    with suppress(TypeError, ValueError):
        arguments = json.loads(written)  # type: ignore[arg-type]
    given = arguments if isinstance(arguments, dict) else {"arguments": written}
    return {"type": "tool_use", "id": _call_id(call.get("id")), "name": function.get("name"), "input": given}


def _tool_result(turn: dict[str, Any]) -> dict[str, Any]:
    call_id = _call_id(turn.get("tool_call_id"))
    return {"type": "tool_result", "tool_use_id": call_id, "content": turn["content"]}


def _anthropic_turn(turn: dict[str, Any]) -> dict[str, Any]:
    content = turn["content"]
    if calls := turn.get("tool_calls"):
        content = [{"type": "text", "text": content}] * bool(content.strip()) + list(map(_tool_use, calls))
    return {"role": turn["role"], "content": content}


def anthropic_turns(turns: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The results of one turn's calls make one user turn."""
    converted: list[dict[str, Any]] = []
    for are_results, some in groupby(turns, lambda turn: turn["role"] == "tool"):
        if are_results:
            converted.append({"role": "user", "content": list(map(_tool_result, some))})
        else:
            converted += map(_anthropic_turn, some)
    return converted
