"""What a study says of its task's mistakes: what each costs, and the floors. Editing these asks nothing."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from swaybench.answers.choice import label_spelt
from swaybench.answers.fields import Answer
from swaybench.answers.kinds import Kind, Label, Ordered
from swaybench.core.errors import InputError, suggest

FIGURES = ("accuracy_pct", "recall_pct", "precision_pct")
_FLOORS = {"field": "str", "label": "str", "figure": "str", "floor_pct": float}
Settings = Mapping[str, Any]  # the section `task`, as a manifest holds it


def _entries(given: Any, where: str, example: str) -> Iterator[tuple[str, Any, str]]:
    if not isinstance(given, dict):
        raise InputError(f"{where}: expected `key: value` here, as in {example}")
    return ((key, value, f"{where}.{key}") for key, value in given.items())


def _amount(given: Any, where: str, most: float) -> float:
    try:
        amount = float(str(given).removesuffix("%"))
    except ValueError:
        amount = math.nan
    if not 0 <= amount <= most:
        raise InputError(f"{where}: expected a number from 0 to {most:,.0f} (found '{given}')")
    return amount


def _label(kind: Kind, word: str, where: str) -> str:
    if label := label_spelt(word, kind.labels) or (kind.name == "bool" and kind.read(word)):
        return label
    hint = suggest(word, kind.labels) if kind.labels else f"a field of the kind {kind.name} has none"
    raise InputError(f"{where}: '{word}' is no label; {hint}")


def _field(answer: Answer, name: str, where: str) -> Kind:
    if name not in answer.fields:
        raise InputError(f"{where}: the answer has no field '{name}'; {suggest(name, list(answer.fields))}")
    return answer.fields[name]


def _by_field(answer: Answer, given: dict[str, Any], depth: int) -> dict[str, Any]:
    """A lone field's need not stand under its name."""
    inner: Any = given
    for _ in range(depth):
        inner = next(iter(inner.values()), None) if isinstance(inner, dict) else None
    named = given.keys() == answer.fields.keys() and isinstance(inner, dict)
    return dict.fromkeys(answer.fields, given) if answer.lone and not named else given


def _costs(kind: Kind, given: Any, where: str) -> dict[str, dict[str, float]]:
    costs: dict[str, dict[str, float]] = {}
    for right, row, at in _entries(given, where, "{fraud: {ok: 50}}"):
        for wrong, cost, place in _entries(row, at, "{fraud: {ok: 50}}"):
            pair = _label(kind, right, at), _label(kind, wrong, place)
            if pair[0] == pair[1]:
                raise InputError(f"{place}: that is the right answer, which costs nothing")
            costs.setdefault(pair[0], {})[pair[1]] = _amount(cost, place, 1e9)
    return costs


def with_terms(answer: Answer, task: Settings) -> Answer:
    """The answer with its costs, its label of abstaining, and the order of a lone label."""
    keys, fields = task.get("answer") or {}, dict(answer.fields)
    for name, given in _by_field(answer, task.get("costs") or {}, 2).items():
        where = "task.costs" + f".{name}" * (not answer.lone)
        kind = _field(answer, name, where)
        fields[name] = replace(kind, costs=_costs(kind, given, where))
    for name, kind in fields.items():
        if type(kind) is Label and keys.get("ordered"):
            kind = Ordered(**vars(kind))
        fields[name] = replace(kind, abstain=label_spelt(keys.get("abstain") or "", kind.labels))
    if keys.get("abstain") and not any(kind.abstain for kind in fields.values()):
        raise InputError("task.answer.abstain: only a field of the kind `label` or `ordered` can abstain")
    return replace(answer, fields=fields)


def _floors(kind: Kind, field: str, given: Any, where: str) -> Iterator[tuple[str, str, str, float]]:
    for figure, floor, at in _entries(given, where, "{recall_pct: {fraud: 85}}"):
        if figure not in FIGURES:
            raise InputError(f"{at}: no floor is called so; {suggest(figure, FIGURES)}")
        if figure == FIGURES[0]:
            yield field, "", figure, _amount(floor, at, 100)
            continue
        for label, each, place in _entries(floor, at, "{fraud: 85}"):
            yield field, _label(kind, label, place), figure, _amount(each, place, 100)


def floors_of(answer: Answer | None, task: Settings) -> pd.DataFrame:
    """From `min_accuracy_pct` and `require`. The `field` is "" for the answer as a whole."""
    rows: list[tuple[str, str, str, float]] = []
    if answer:
        given = task.get("require") or {}
        whole = {
            key: each for key, each in given.items() if key == FIGURES[0] or (answer.lone and key in FIGURES)
        }
        stated = {} if task.get("min_accuracy_pct") is None else {FIGURES[0]: task["min_accuracy_pct"]}
        rows += _floors(answer.whole, "", stated | whole, "task.require")
        for name in [name for name in given if name not in whole]:
            where = f"task.require.{name}"
            if name in FIGURES or (answer.lone and name not in answer.fields):
                hint = suggest(name, FIGURES) if answer.lone else "put it under its field's name"
                raise InputError(f"{where}: {hint}")
            rows += _floors(_field(answer, name, where), "" if answer.lone else name, given[name], where)
    return pd.DataFrame(rows, columns=list(_FLOORS)).astype(_FLOORS)
