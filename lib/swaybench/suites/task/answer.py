"""A task's answer, made from its keys and its sheet, with each case's right one."""

import json
from collections.abc import Callable, Mapping
from typing import NamedTuple

import pandas as pd

from swaybench.answers.fields import Answer, answer_of
from swaybench.answers.kinds import Kind
from swaybench.core.errors import InputError, suggest
from swaybench.inputs.sheets.account import Account, Problem
from swaybench.suites.task.checks import Planned
from swaybench.suites.task.fields import read_fields, with_abstain
from swaybench.suites.task.keys import TaskSection
from swaybench.suites.task.labels import Answering, answering, read_expected, stated_labels
from swaybench.suites.task.schemas import Schema, check_fit, forms_at, schema_of
from swaybench.suites.task.terms import floors_of, with_terms


class Wanted(NamedTuple):
    answer: Answer
    answering: Answering
    expected: pd.Series  # by row; "" where it is not known
    columns: list[str]  # the headers `expected_<field>` that were read
    problems: list[Problem]


def _label(
    keys: TaskSection, given: pd.Series | None, rows: pd.Index, wording: str, account: Account
) -> Wanted:
    labels, expected, problems = read_expected(
        given, stated_labels(keys), keys.answer.values, wording, account
    )
    how = answering(with_abstain(labels, keys.answer), keys.answer)
    return Wanted(
        answer_of(how.reader, json.dumps(how.options)),
        how,
        expected.reindex(rows, fill_value=""),
        [],
        problems,
    )


def _check_favourable(keys: TaskSection, kinds: list[Kind]) -> None:
    sides = ["above", "below", "yes", "no"] * any("threshold" in kind.traits for kind in kinds)
    for change in keys.changes:
        word = change.favourable
        if (
            word
            and word not in sides
            and not any(kind.labels and not kind.traits and kind.favoured(word) for kind in kinds)
        ):
            known = [*sides, *(label for kind in kinds for label in kind.labels)]
            hint = suggest(word, known) if known else "a number needs a `threshold`"
            raise InputError(
                f"task.changes: '{change.name}' calls '{word}' favourable, which is no answer; {hint}"
            )


def read_answer(
    keys: TaskSection,
    rows: pd.Index,
    column: Callable[[str], pd.Series | None],
    checks: Mapping[str, Planned],
    schemas: Mapping[str, Schema],
    wording: str,
    account: Account,
) -> Wanted:
    """`column` finds a column by its header. `schemas` are the user's own, by what to call each."""
    own = keys.answer
    if own.is_label:
        wanted = _label(keys, column("expected"), rows, wording, account)
        values = {name: set(wanted.expected) for name in wanted.answer.fields if not own.values}
    else:
        fields = read_fields(own, keys.labels, column, schemas, wording, account)
        place, where = own.place
        answer = Answer(
            fields=fields.kinds | {name: each.kind for name, each in checks.items()},
            named=bool(own.fields),
            tool=own.tool or "",
            place=place,
            where=where,
        )
        how = Answering((), answer.reader, "", schema_of(answer, own.confidence_field))
        expected = fields.expected(rows, lone=answer.lone, checked=bool(checks))
        wanted = Wanted(answer, how, expected, fields.columns, fields.problems)
        values = {name: set(each.values()) for name, each in fields.values.items()}
    for name, schema in schemas.items():
        check_fit(wanted.answer, values, schema, name)
        forms_at(schema, own.confidence_field or "", name)
    settings = keys.model_dump(include={"costs", "require", "min_accuracy_pct"})
    answer = with_terms(wanted.answer, settings | {"answer": own.model_dump(include={"abstain", "ordered"})})
    floors_of(answer, settings)
    _check_favourable(keys, list(answer.fields.values()))
    if answer.lone and wanted.expected.eq(answer.whole.abstain).any():
        raise InputError(
            f"task.answer.abstain: the sheet expects '{own.abstain}', so it is an answer like another"
        )
    return wanted._replace(answer=answer)
