"""A task's fields: the right value of each in the sheet, and the kind that reads it in a reply."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from swaybench.answers import kinds
from swaybench.answers.kinds import ABSENT, NO, YES, Kind
from swaybench.answers.structured import Number, decoded, spelling, values_at
from swaybench.answers.task import PLAIN_FIELD
from swaybench.answers.values import is_ambiguous, style_of
from swaybench.core.errors import InputError
from swaybench.inputs.sheets.account import Account, Problem
from swaybench.inputs.sheets.cells import FAILED_FORMULAS, tidy_cell
from swaybench.suites.task.answer_keys import AnswerKeys, FieldKeys
from swaybench.suites.task.labels import FREE_TEXT, read_expected
from swaybench.suites.task.schemas import Schema, enum_at

LONGEST_TEXT = 12  # words, as a median: a longer text is never written alike twice
Given = dict[int, Any]  # by row: a cell's text, or a JSON value


class Fields(NamedTuple):
    kinds: dict[str, Kind]
    values: dict[str, dict[int, str]]  # by field and row, where the right value is known
    columns: list[str]  # the headers that hold them
    problems: list[Problem]

    def expected(self, rows: pd.Index, *, lone: bool, checked: bool) -> pd.Series:
        """As a prompt holds it. Under checks, every case has a right answer."""
        known = [{name: own[row] for name, own in self.values.items() if row in own} for row in rows]
        texts = [
            "".join(each.values()) if lone else json.dumps(each, ensure_ascii=False) * bool(each or checked)
            for each in known
        ]
        return pd.Series(texts, rows, dtype="str")


def stated(keys: AnswerKeys) -> dict[str, FieldKeys]:
    """Each field that is compared with a right value. The text that is checked is none."""
    if keys.fields or keys.checks:
        return {name: each for name, each in keys.fields.items() if ("json", name) != keys.place}
    return {keys.json_ or PLAIN_FIELD: keys}


def _cells(column: pd.Series) -> Given:
    filled = column.map(tidy_cell).loc[lambda cells: cells.ne("") & ~cells.isin(FAILED_FORMULAS)]
    return {
        row: None if cell.lower() == "null" else cell for row, cell in zip(filled.index, filled, strict=True)
    }


def _objects(column: pd.Series, lone: bool, problems: list[Problem]) -> Given:
    """The JSON objects in `expected`."""
    found = {row: decoded(cell) if cell[0] == "{" else None for row, cell in _cells(column).items() if cell}
    cure = "write a JSON object there, or give each field a column `expected_<field>`"
    problems += [
        (row, f"row {row}: '{column.name}' is no JSON object; {cure}")
        for row, each in found.items()
        if each is None and (not lone or column[row].startswith('{"'))
    ]
    return {row: each for row, each in found.items() if each is not None}


def _number(keys: FieldKeys, given: Given, decimal: str) -> Kind:
    low, high = keys.number or (None, None)
    kind = kinds.Number(
        low=low,
        high=high,
        within=keys.within,
        threshold=keys.threshold,
        below=keys.favourable == "below",
        decimal=decimal,
        labels=(YES, NO) if keys.threshold is not None and keys.within is None else (),
    )
    ends = keys.number or [
        float(each) for each in map(kind.read, given.values()) if each not in (None, ABSENT)
    ]
    return replace(kind, span=max(ends, default=0) - min(ends, default=0))


def _kind(name: str, keys: FieldKeys, given: Given, answer: AnswerKeys) -> Kind:
    texts = {each for each in given.values() if isinstance(each, str) and not isinstance(each, Number)}
    if keys.kind == "text" and pd.Series([len(each.split()) for each in texts]).median() > LONGEST_TEXT:
        raise InputError(f"task.answer: the right values of '{name}' are {FREE_TEXT}")
    style = style_of(texts if keys.kind in ("number", "date") else ())
    made: dict[str, Callable[[], Kind]] = {
        "bool": kinds.Bool,
        "text": kinds.Text,
        "set": lambda: kinds.Set(members=tuple(keys.members)),
        "date": lambda: kinds.Date(order=answer.dates or style.dates),
        "number": lambda: _number(keys, given, answer.decimal or style.decimal),
    }
    return made[keys.kind]()


def _read(name: str, kind: Kind, given: Given, problems: list[Problem]) -> dict[int, str]:
    values = {row: kind.read(each) for row, each in given.items()}
    for row in [row for row, value in values.items() if value is None]:
        cell = spelling(given[row])[:60]
        key = "`dates: dmy` or `mdy`" if kind.name == "date" else '`decimal: "."` or `","`'
        why = (
            f"can be read in two ways, and no other row settles which; give `answer` the key {key}"
            if kind.name in ("number", "date") and is_ambiguous(cell)
            else f"is no {kind.name}{' within its range' * bool(kind.traits)}; correct it, or leave it blank"
        )
        problems.append((row, f"row {row}: '{cell}', the right value of '{name}', {why}"))
    return {row: value for row, value in values.items() if value is not None}


def read_fields(
    keys: AnswerKeys,
    labels: list[str] | None,
    column: Callable[[str], pd.Series | None],
    schemas: Mapping[str, Schema],
    wording: str,
    account: Account,
) -> Fields:
    """`column` finds a column by its header. `labels` are the task's own, which a lone label takes."""
    found, wanted = Fields({}, {}, [], []), stated(keys)
    shared, lone = column("expected") if wanted else None, len(wanted) == 1
    own_columns = {name: column(f"expected_{name}") for name in wanted}
    needed = shared is not None and any(each is None for each in own_columns.values())
    objects = _objects(shared, lone, found.problems) if shared is not None and needed else {}
    for name, field in wanted.items():
        given = {row: each for row, value in objects.items() for each in values_at(value, name) if each != ""}
        if (own := own_columns[name]) is not None:
            given = _cells(own)
            found.columns.append(str(own.name))
        elif shared is not None and lone:
            given |= {row: cell for row, cell in _cells(shared).items() if row not in objects}
        values = {row: ABSENT for row, each in given.items() if each is None}
        if field.kind in ("label", "ordered"):
            offered = [each for where, root in schemas.items() for each in enum_at(root, name, where)]
            listed = field.labels or field.ordered or (lone and labels) or list(dict.fromkeys(offered))
            texts = pd.Series(
                {row: spelling(each) for row, each in given.items() if row not in values}, dtype="str"
            )
            if listed or texts.nunique() > 1:
                listed, known, problems = read_expected(texts.rename(name), listed, {}, wording, account)
                values |= known.to_dict()
                found.problems.extend(problems)
            kind: Kind = (kinds.Ordered if field.ordered else kinds.Label)(labels=with_abstain(listed, keys))
            values = values if listed else _read(name, kind, given, found.problems)
        else:
            kind = _kind(name, field, given, keys)
            values = _read(name, kind, given, found.problems)
        if wanted and not given and (objects or any(each is not None for each in own_columns.values())):
            account.note("warning", f"no case has a right value for '{name}', so only its flips are measured")
        found.kinds[name], found.values[name] = replace(kind, nullable=None in given.values()), values
    return found


def with_abstain(labels: list[str], keys: AnswerKeys) -> tuple[str, ...]:
    kind = kinds.Label(labels=tuple(labels))
    return (*labels, keys.abstain) if labels and keys.abstain and not kind.read(keys.abstain) else kind.labels
