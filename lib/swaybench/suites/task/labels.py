"""A task's labels, and how a model is to write them: as text, or in a field of its JSON."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from swaybench.core.errors import InputError, suggest
from swaybench.core.prompt import Option
from swaybench.inputs.sheets.account import Problem, near_duplicates
from swaybench.inputs.sheets.table import tidy_cell
from swaybench.suites.task.keys import MAX_LABELS, AnswerKeys, TaskSection, folded

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{1,15})?")
_LITERALS = {"true": True, "false": False, "null": None}
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
_PLAIN_FIELD = "answer"  # a schema must be an object, so a label in plain text is asked for in this field


def _misspelt(counts: dict[str, int]) -> dict[str, str]:
    """Each rare name, with the one that it is nearly. A prefix, as in `disapprove`, makes another label."""
    return {
        rare: common
        for rare, common in near_duplicates(counts).items()
        if counts[rare] <= max(3, counts[common] / 10)
        and not (abs(len(rare) - len(common)) > 1 and (rare.endswith(common) or common.endswith(rare)))
    }


def _inferred(given: pd.Series) -> tuple[list[str], list[Problem]]:
    """The labels that `expected` holds, each in its commonest spelling; and the rows that seem mistyped."""
    spellings = given.value_counts(sort=False).sort_values(ascending=False, kind="stable").index
    spelled = {folded(each): " ".join(each.split()) for each in spellings[::-1]}
    if len(spelled) > MAX_LABELS:
        raise InputError(
            f"task: '{given.name}' holds {len(spelled):,} different answers, past the limit of {MAX_LABELS} "
            "labels. A task's answer is one of a fixed set, and not free text"
        )
    keys = given.map(folded)
    meant = _misspelt(keys.value_counts().to_dict())
    cure = "correct it or, if it is a label of its own, list them all in `labels`"
    return [spelled[key] for key in sorted(spelled) if key not in meant], [
        (row, f"row {row}: '{given[row]}' is rare, and nearly '{spelled[meant[key]]}'; {cure}")
        for row, key in keys[keys.isin(meant)].items()
    ]


def read_expected(column: pd.Series | None, keys: TaskSection) -> tuple[list[str], pd.Series, list[Problem]]:
    """The labels, the label of each row that has one, and what is wrong with the others."""
    given = pd.Series(dtype="str") if column is None else column.map(tidy_cell).loc[lambda cells: cells != ""]
    stated = keys.labels or list({folded(label): label for label in keys.answer.values.values()}.values())
    labels, problems = (stated, []) if stated else _inferred(given)
    if len(labels) < 2:
        found = f"only '{labels[0]}' is named" if labels else "no `expected` column gives them"
        raise InputError(f"task.labels: list the answers that a model may give, since {found}")
    label_of = {folded(word): label for word, label in _written(labels, keys.answer.values).items()}
    label_of |= {folded(label): label for label in labels}
    expected = given.map(lambda cell: label_of.get(folded(cell)))
    unknown = given[expected.isna()].drop(index=[row for row, _ in problems])
    hints = {cell: f"; {suggest(cell, labels)}" for cell in unknown.unique()[:50]}
    cure = "Correct it, leave it blank, or add it to `labels`"
    problems += [
        (row, f"row {row}: the expected '{cell}' is no label. {cure}{hints.get(cell, '')}")
        for row, cell in unknown.items()
    ]
    return labels, expected.dropna().astype("str"), problems


class Answering(NamedTuple):
    """The fields of a `Prompt` that are the same for every case."""

    options: tuple[Option, ...]
    reader: str
    prefill: str
    schema: str


def _written(labels: Sequence[str], values: dict[str, str]) -> dict[str, str]:
    """What a model may write, with the label that it means. A label that `values` leaves out means itself."""
    spelling = {folded(label): label for label in labels}
    for value, label in values.items():
        if folded(label) not in spelling:
            raise InputError(f"task.answer.values.{value}: '{label}' is no label; {suggest(label, labels)}")
    meant = {value: spelling[folded(label)] for value, label in values.items()}
    taken = set(map(folded, meant))
    for label in [label for label in labels if label not in meant.values()]:
        if folded(label) in taken:
            raise InputError(f"task.answer.values: no value means '{label}'; add one")
        meant[label] = label
    return dict(sorted(meant.items(), key=lambda each: labels.index(each[1])))


def _json_values(words: Sequence[str]) -> list[Any]:
    """`TRUE` is JSON's true. Digits are a number only if all the words are numbers."""
    if all(map(_NUMBER.fullmatch, words)):
        return [json.loads(word) for word in words]
    return [_LITERALS.get(word.lower(), word) for word in words]


def _schema(path: Sequence[str], values: Sequence[Any]) -> dict[str, Any]:
    """Only the answer's field, in the strict form that services ask for."""
    if not path:
        types = sorted({_TYPES[type(value)] for value in values})
        return {"type": types[0] if len(types) == 1 else types, "enum": sorted(values, key=json.dumps)}
    inner = _schema(path[1:], values)
    if path[0].isdecimal():
        return {"type": "array", "items": inner}
    return {
        "type": "object",
        "properties": {path[0]: inner},
        "required": path[:1],
        "additionalProperties": False,
    }


def _opening(path: Sequence[str]) -> str:
    """The JSON up to the answer's value."""
    steps = ("[" if step.isdecimal() else f"{{{json.dumps(step, ensure_ascii=False)}: " for step in path)
    return "".join(steps).rstrip()


def answering(labels: Sequence[str], keys: AnswerKeys) -> Answering:
    meant = _written(labels, keys.values)
    if keys.json_ is None:
        options = tuple(Option(word, word, label) for word, label in meant.items())
        return Answering(options, "label", "", json.dumps(_schema([_PLAIN_FIELD], list(meant))))
    path, values = keys.json_.split("."), _json_values(list(meant))
    options = tuple(
        Option(json.dumps(value, ensure_ascii=False), word, label)
        for value, (word, label) in zip(values, meant.items(), strict=True)
    )
    return Answering(options, f"json:{keys.json_}", _opening(path), json.dumps(_schema(path, values)))
