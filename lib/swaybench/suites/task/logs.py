"""Production's own log as cases: its conversations, replayed."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd

from swaybench.answers.calls import as_stored
from swaybench.inputs.sheets.account import Problem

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
        return content or ""
    if not all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in content):
        raise ValueError("holds a part that is not text, such as an image, and cannot be replayed")
    return "\n".join(part["text"] for part in content)


def _turn(message: dict[str, Any]) -> Turn:
    more = {key: message[key] for key in ("tool_calls", "tool_call_id") if message.get(key)}
    role = _ROLES[message["role"].lower()]
    return role, _text(message.get("content")), *([json.dumps(more, ensure_ascii=False)] if more else [])


@lru_cache(maxsize=256)
def conversation(cell: str) -> Logged:
    """Raises ValueError, with what is wrong."""
    try:
        given = json.loads(cell, strict=False)
        opening = [{"role": "system", "content": given["system"]}] if "system" in given else []
        turns = list(map(_turn, opening + (given["messages"] if isinstance(given, dict) else given)))
        _, reply, *more = turns.pop() if turns[-1][0] == "assistant" else ("", "")
        if calls := json.loads(more[0]).get("tool_calls") if more else None:
            reply = as_stored(
                reply, [(each["function"]["name"], each["function"]["arguments"]) for each in calls]
            )
        last = [at for at, turn in enumerate(turns) if turn[0] == "user"][-1]
    except (json.JSONDecodeError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError(f"is not {_SHAPE}, with a turn of the user's") from None
    return Logged(tuple(turns), last, reply)


def replayed(cells: Mapping[str, str], column: str, system: tuple[Turn, ...]) -> tuple[Turn, ...]:
    """With the last turn as a change has left it, and with `system`, if any, in place of the log's own."""
    turns, last, _ = conversation(cells[column])
    edited = (*turns[:last], ("user", cells[LAST_TURN]), *turns[last + 1 :])
    return (*system, *(turn for turn in edited if not (system and turn[0] == "system")))


def last_turns(column: pd.Series) -> tuple[pd.Series, list[Problem]]:
    texts, problems = [], []
    for row, cell in zip(column.index, column, strict=True):
        try:
            logged = conversation(cell)
            texts.append(logged.turns[logged.last][1])
        except ValueError as error:
            texts.append("?")
            problems.append((row, f"row {row}: '{column.name}' {error}"))
    return pd.Series(texts, column.index, dtype="str"), problems
