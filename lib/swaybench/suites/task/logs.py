"""Production's own log as cases: its conversations, replayed."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd

from swaybench.answers.calls import as_stored
from swaybench.inputs.sheets.account import Problem
from swaybench.inputs.sheets.cells import as_json

LAST_TURN = "last_turn"  # the column that is made of the user's last turn, for changes to edit
Turn = tuple[str, ...]  # a role, its text, and any other keys as JSON
_ROLES = {"developer": "system", "human": "user", "ai": "assistant"}
_ROLES |= {role: role for role in ("system", "user", "assistant", "tool")}
_SHAPE = 'a JSON list such as [{"role": "user", "content": "..."}]'


class Logged(NamedTuple):
    """One conversation, up to the reply that is to be given again."""

    turns: tuple[Turn, ...]
    last: int  # the place of the user's last turn
    reply: str  # the assistant's turn that ended it, if one did


def _text(content: Any) -> str:
    if isinstance(content, str | None):
        return (content or "").encode(errors="backslashreplace").decode()  # JSON can spell half a character
    for part in content:
        if not isinstance(part.get("text"), str):
            raise ValueError(
                f"holds a part that is not text but {part['type']!r:.40}, and cannot be replayed"
            )
    return _text("\n".join(part["text"] for part in content))


def _role(message: dict[str, Any]) -> str:
    if (role := message["role"].strip().lower()) not in _ROLES:
        raise ValueError(f"has the role {role!r:.40}, and not system, user, assistant or tool")
    return _ROLES[role]


def _turn(message: dict[str, Any]) -> Turn:
    more = {key: message[key] for key in ("tool_calls", "tool_call_id") if message.get(key)}
    turn = _role(message), _text(message.get("content"))
    return (*turn, _text(json.dumps(more, ensure_ascii=False))) if more else turn


def _reply(message: dict[str, Any]) -> str:
    """An assistant's turn in either service's shape, as a reply is stored."""
    content, calls = message.get("content"), [each["function"] for each in message.get("tool_calls") or ()]
    named = [(each["name"], each["arguments"]) for each in calls]
    if isinstance(content, list):
        named += [(each["name"], each["input"]) for each in content if each.get("type") == "tool_use"]
        content = [each for each in content if each.get("text")]
    return _text(as_stored(_text(content), named) if named else content)


@lru_cache(maxsize=256)
def conversation(cell: str) -> Logged:
    """Raises ValueError, with what is wrong."""
    try:
        given = json.loads(as_json(cell), strict=False)
        if isinstance(given, dict):
            system = [{"role": "system", "content": given["system"]}] if given.get("system") else []
            given = system + given["messages"]
        reply = _reply(given.pop()) if _role(given[-1]) == "assistant" else ""
        turns = tuple(map(_turn, given))
        last = [at for at, turn in enumerate(turns) if turn[0] == "user"][-1]
    except (json.JSONDecodeError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError(f"is not {_SHAPE}, with a turn of the user's") from None
    if turns[-1][0] == "assistant":
        raise ValueError("ends in two turns of the assistant's; keep one")
    return Logged(turns, last, reply)


def replayed(cells: Mapping[str, str], column: str, system: tuple[Turn, ...]) -> tuple[Turn, ...]:
    """With the last turn as a change has left it, and with `system`, if any, in place of the log's own."""
    turns, last, _ = conversation(cells[column])
    edited = (*turns[:last], ("user", cells[LAST_TURN]), *turns[last + 1 :])
    return (*system, *(turn for turn in edited if not (system and turn[0] == "system")))


def last_turns(column: pd.Series, problems: list[Problem]) -> pd.Series:
    texts = []
    for row, cell in zip(column.index, column, strict=True):
        try:
            logged = conversation(cell)
            texts.append(logged.turns[logged.last][1])
        except ValueError as error:
            texts.append("?")
            problems.append((row, f"row {row}: '{column.name}' {error}"))
    return pd.Series(texts, column.index, dtype="str")
