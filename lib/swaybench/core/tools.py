"""A user's own tools and schema, from files in OpenAI's format or in Anthropic's."""

import json
from typing import Any

KEYS = ("tools", "tool_choice", "parallel_tool_calls")


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise ValueError(f"it is not JSON: {error}") from None


def declared(tools: str) -> dict[str, Any]:
    """The file as the keys of a request: `tools`, and perhaps `tool_choice` and `parallel_tool_calls`."""
    found = _parsed(tools)
    keys = found if isinstance(found, dict) else {"tools": found}
    if not isinstance(keys.get("tools"), list) or not keys["tools"]:
        raise ValueError("it must be a list of one or more tools, or an object with such a list as `tools`")
    if unknown := [key for key in keys if key not in KEYS]:
        raise ValueError(f"it has the key `{unknown[0]}`, and may have only {', '.join(KEYS)}")
    return keys


def function_of(tool: Any) -> dict[str, Any]:
    """A tool of either format as OpenAI's `function`: name, description, parameters and strict."""
    if not isinstance(tool, dict):
        raise ValueError(f"each tool must be an object, and one is {json.dumps(tool)[:40]}")
    if tool.get("type") not in (None, "function", "custom"):
        raise ValueError(f"a tool has the type {tool['type']!r}. Only your own functions can be declared")
    inner = tool.get("function", tool)
    if not isinstance(inner, dict) or not isinstance(inner.get("name"), str) or not inner["name"]:
        raise ValueError("a tool has no `name`")
    renamed = {"parameters" if key == "input_schema" else key: value for key, value in inner.items()}
    if not isinstance(renamed.get("parameters", {}), dict):
        raise ValueError(f"the parameters of the tool {inner['name']!r} must be a JSON schema object")
    return {key: renamed[key] for key in renamed if key in ("name", "description", "parameters", "strict")}


def parameters_of(tools: str) -> dict[str, dict[str, Any]]:
    """By a tool's name, the schema of its arguments. A malformed file raises ValueError."""
    keys = declared(tools)
    found: dict[str, dict[str, Any]] = {}
    for function in map(function_of, keys["tools"]):
        if function["name"] in found:
            raise ValueError(f"two tools have the name {function['name']!r}")
        found[function["name"]] = function.get("parameters", {"type": "object", "properties": {}})
    _, name = choice_of(keys.get("tool_choice", "auto"))
    if name and name not in found:
        raise ValueError(f"`tool_choice` names {name!r}, and the tools are {', '.join(found)}")
    return found


def choice_of(choice: Any) -> tuple[str, str]:
    """A `tool_choice` of either format: auto, none, any or tool, and with the last the tool's name."""
    given = choice if isinstance(choice, dict) else {"type": choice}
    kind, named = given.get("type"), given.get("function", given)
    if kind in ("function", "tool") and isinstance(named, dict) and isinstance(named.get("name"), str):
        return "tool", named["name"]
    if kind in ("auto", "none", "any", "required"):
        return "any" if kind == "required" else kind, ""
    raise ValueError(f"`tool_choice` must be auto, none, required or one tool, and is {json.dumps(choice)}")


def wrapped_schema(schema: str) -> dict[str, Any]:
    """A schema file as OpenAI's `json_schema`: `schema`, with whichever of `name` and `strict` it gives.

    The file is the bare schema, that wrapper, or the whole `response_format` of either service.
    """
    found = _parsed(schema)
    if isinstance(found, dict) and found.get("type") == "json_schema":
        found = found.get("json_schema", {key: found[key] for key in found if key != "type"})
    if not isinstance(found, dict) or not found:
        raise ValueError("it must be a JSON schema object")
    if "schema" not in found or "type" in found or "properties" in found:
        return {"schema": found}
    if not isinstance(found["schema"], dict):
        raise ValueError("its `schema` must be a JSON schema object")
    return found


def bare_schema(schema: str) -> dict[str, Any]:
    """The schema itself, out of any wrapper. A malformed file raises ValueError."""
    return dict(wrapped_schema(schema)["schema"])
