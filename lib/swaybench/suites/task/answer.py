"""A task's answer, made from its keys and its sheet, with each case's right one."""

import json
from collections.abc import Callable, Mapping
from typing import NamedTuple

import pandas as pd

from swaybench.answers.fields import Answer, answer_of
from swaybench.core.errors import InputError, suggest
from swaybench.inputs.sheets.account import Account, Problem
from swaybench.suites.task.checks import Planned
from swaybench.suites.task.fields import read_fields, with_abstain
from swaybench.suites.task.keys import Marking
from swaybench.suites.task.labels import Answering, answering, read_expected, stated_labels
from swaybench.suites.task.schemas import Schema, check_fit, forms_at, leaves_of, schema_of
from swaybench.suites.task.terms import floors_of, with_terms


class Wanted(NamedTuple):
    answer: Answer
    answering: Answering
    expected: pd.Series  # by row; "" where it is not known
    columns: list[str]  # the headers `expected_<field>` that were read
    problems: list[Problem]


def check_favourable(answer: Answer, word: str | None, where: str) -> None:
    kinds = answer.fields.values()
    sides = ["above", "below", "yes", "no"] * any("threshold" in kind.traits for kind in kinds)
    if (
        not word
        or word in sides
        or any(kind.labels and not kind.traits and kind.favoured(word) for kind in kinds)
    ):
        return
    known = [*sides, *(label for kind in kinds for label in kind.labels)]
    hint = suggest(word, known) if known else "a number needs a `threshold`"
    raise InputError(f"{where}: the favourable '{word}' is no answer; {hint}")


def read_answer(
    keys: Marking,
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
        headers = ["expected", f"expected_{own.json_}"][: 1 + bool(own.json_)]
        found = [each for each in map(column, headers) if each is not None]
        given = max(found, key=lambda each: each.ne("").any(), default=None)
        columns = [str(given.name)] if given is not None and given is not found[0] else []
        labels, expected, problems = read_expected(given, stated_labels(keys), own.values, wording, account)
        how = answering(with_abstain(labels, own), own)
        answer = answer_of(how.reader, json.dumps(how.options))
        values = {name: set(expected) for name in answer.fields if not own.values}
        expected = expected.reindex(rows, fill_value="")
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
        how = Answering((), answer.reader, "", schema_of(leaves_of(answer), own.confidence_field))
        expected = fields.expected(rows, lone=answer.lone, checked=bool(checks))
        columns, problems = fields.columns, fields.problems
        values = {name: set(each.values()) for name, each in fields.values.items()}
    for name, schema in schemas.items():
        check_fit(answer, values, schema, name)
        forms_at(schema, own.confidence_field or "", name)
    settings = keys.model_dump(include={"costs", "require", "min_accuracy_pct"})
    answer = with_terms(answer, settings | {"answer": own.model_dump(include={"abstain", "ordered"})})
    floors = floors_of(answer, settings)["floor_pct"]
    for share in floors[floors.between(0, 1, "neither")]:
        raise InputError(
            f"task: a floor is in percent, so {share:g} would let all pass; write {100 * share:g}"
        )
    if answer.lone and expected.eq(answer.whole.abstain).any():
        raise InputError(
            f"task.answer.abstain: the sheet expects '{own.abstain}', so it is an answer like another"
        )
    return Wanted(answer, how, expected, columns, problems)
