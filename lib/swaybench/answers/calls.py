"""A reply that calls tools, as it is stored: one shape for every backend."""

import json
from collections.abc import Iterable
from typing import Any


def as_stored(content: str | None, calls: Iterable[tuple[str, Any]]) -> str:
    """Each call is a tool's name and its arguments: an object, or the text that the model wrote for one."""
    listed = [{"name": name, "arguments": arguments} for name, arguments in calls]
    return json.dumps({"tool_calls": listed, **({"content": content} if content else {})}, ensure_ascii=False)
