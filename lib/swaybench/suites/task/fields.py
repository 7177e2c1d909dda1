"""A task's fields: the right value of each in the sheet, and the kind that reads it in a reply."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from swaybench.answers import kinds, structured
from swaybench.answers.kinds import ABSENT, NO, YES, Kind
from swaybench.answers.structured import decoded, spelling, values_at
from swaybench.answers.task import PLAIN_FIELD
from swaybench.answers.values import Style, is_ambiguous, style_of, unsettled_numbers
from swaybench.core.errors import InputError
from swaybench.inputs.sheets.account import Account, Problem, some
from swaybench.inputs.sheets.cells import FAILED_FORMULAS, as_json, tidy_cell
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
    found = {row: decoded(as_json(cell)) for row, cell in _cells(column).items() if cell}
    objects = {row: each for row, each in found.items() if isinstance(each, structured.Fields)}
    cure = "write a JSON object there, or give each field a column `expected_<field>`"
    problems += [
        (row, f"row {row}: '{column.name}' is no JSON object; {cure}")
        for row in found
        if row not in objects and (not lone or column[row].startswith('{"'))
    ]
    return objects


def _within(objects: Given, name: str) -> Given:
    """A field's values in them. Under a null, as in `{"refund": null}`, every field is absent."""
    above = [name[:at] for at, mark in enumerate(name) if mark == "."]
    given = {
        row: None for path in above for row, value in objects.items() if values_at(value, path) == [None]
    }
    return given | {
        row: each for row, value in objects.items() for each in values_at(value, name) if each != ""
    }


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


def _kind(name: str, keys: FieldKeys, given: Given, style: Style) -> Kind:
    words = pd.Series([len(each.split()) for each in given.values() if isinstance(each, str)], dtype=float)
    if keys.kind == "text" and words.median() > LONGEST_TEXT:
        raise InputError(f"task.answer: the right values of '{name}' are {FREE_TEXT}")
    made: dict[str, Callable[[], Kind]] = {
        "bool": kinds.Bool,
        "text": kinds.Text,
        "set": lambda: kinds.Set(members=tuple(keys.members)),
        "date": lambda: kinds.Date(order=style.dates),
        "number": lambda: _number(keys, given, style.decimal),
    }
    return made[keys.kind]()


def _read(
    name: str, kind: Kind, given: Given, problems: list[Problem], unsettled: Collection[int] = ()
) -> dict[int, str]:
    """The `unsettled` rows could each be two numbers."""
    values = {row: None if row in unsettled else kind.read(each) for row, each in given.items()}
    ranged = getattr(kind, "low", None) is not None
    for row in [row for row, value in values.items() if value is None]:
        cell = spelling(given[row])[:60]
        key = "`dates: dmy` or `mdy`" if kind.name == "date" else '`decimal: "."` or `","`'
        why = (
            f"can be read in two ways, and no other row settles which; give `answer` the key {key}"
            if row in unsettled or (kind.name == "date" and is_ambiguous(cell))
            else f"is no {kind.name}{' within its range' * ranged}; correct it, or leave it blank"
        )
        problems.append((row, f"row {row}: '{cell}', the right value of '{name}', {why}"))
    return {row: value for row, value in values.items() if value is not None}


def _valued(
    name: str, field: FieldKeys, given: Given, numbers: set[str], keys: AnswerKeys, problems: list[Problem]
) -> tuple[Kind, dict[int, str]]:
    """`numbers` are the cells that were not typed as text."""
    texts = {row: each for row, each in given.items() if type(each) is str}
    own = style_of(texts.values() if field.kind in ("number", "date") else ())
    if field.kind == "text" and all(re.fullmatch(r"\d+\.0", each) for each in texts.values()):
        given = given | {row: each[:-2] for row, each in texts.items()}  # as pandas writes whole numbers
    if own.decimal == ".":  # numbers that a program saved have points, whatever `decimal` says of typed ones
        given = given | {row: structured.Number(each) for row, each in texts.items() if "," not in each}
    unsettled = set[int]()
    if field.kind == "number":
        given = given | {row: structured.Number(each) for row, each in texts.items() if each in numbers}
        doubtful = () if keys.decimal else unsettled_numbers(set(texts.values()) - numbers)
        unsettled = {row for row, each in texts.items() if each in doubtful}
    kind = _kind(name, field, given, Style(keys.decimal or own.decimal, keys.dates or own.dates))
    return kind, _read(name, kind, given, problems, unsettled)


def _labelled(
    name: str, listed: list[str], given: Given, wording: str, account: Account, problems: list[Problem]
) -> tuple[list[str], dict[int, str]]:
    """With no labels listed and at most one in the sheet, any is taken."""
    texts = pd.Series({row: spelling(each) for row, each in given.items() if each is not None}, dtype="str")
    if not listed and texts.nunique() < 2:
        return [], _read(name, kinds.Label(), given, problems)
    try:
        labels, known, own = read_expected(texts.rename(name), listed, {}, wording, account)
    except InputError as error:
        raise InputError(str(error).replace("task.labels", f"task.answer: '{name}'")) from None
    problems += own
    return labels, {row: ABSENT for row, each in given.items() if each is None} | known.to_dict()


def _given(
    names: list[str], column: Callable[[str], pd.Series | None], found: Fields, account: Account
) -> dict[str, Given]:
    """Each field's right values: from its own column, or else from `expected`."""
    own = {name: each for name in names if (each := column(f"expected_{name}")) is not None}
    found.columns.extend(str(each.name) for each in own.values())
    given = {name: _cells(own[name]) if name in own else {} for name in names}
    if len(own) < len(names) and (shared := column("expected")) is not None:
        objects = _objects(shared, len(names) == 1, found.problems)
        whole = {row: cell for row, cell in _cells(shared).items() if len(names) == 1 and row not in objects}
        given |= {name: whole | _within(objects, name) for name in names if name not in own}
        if objects and not any(given.values()):
            keys = some(name for name, _ in next(iter(objects.values())))
            raise InputError(
                f"task.answer: '{shared.name}' has the keys {keys}; name them in `fields` or `json`"
            )
    for name in [name for name in names if not given[name] and any(given.values())]:
        account.note("warning", f"no case has a right value for '{name}', so only its flips are measured")
    return given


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
    for name, given in _given(list(wanted), column, found, account).items():
        if (field := wanted[name]).kind in ("label", "ordered"):
            offered = dict.fromkeys(
                each for where, root in schemas.items() for each in enum_at(root, name, where)
            )
            listed = field.labels or field.ordered or (len(wanted) == 1 and labels) or list(offered)
            listed, values = _labelled(name, listed, given, wording, account, found.problems)
            kind: Kind = (kinds.Ordered if field.ordered else kinds.Label)(labels=with_abstain(listed, keys))
        else:
            sources = (each for each in map(column, (f"expected_{name}", "expected")) if each is not None)
            numbers = {tidy_cell(cell) for each in sources for cell in account.numbers[str(each.name)]}
            kind, values = _valued(name, field, given, numbers, keys, found.problems)
        found.kinds[name], found.values[name] = replace(kind, nullable=None in given.values()), values
    return found


def with_abstain(labels: list[str], keys: AnswerKeys) -> tuple[str, ...]:
    kind = kinds.Label(labels=tuple(labels))
    return (*labels, keys.abstain) if labels and keys.abstain and not kind.read(keys.abstain) else kind.labels
