"""A task's sheet of cases, checked against its prompts, labels and changes before anything is asked."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from swaybench.core.errors import InputError, suggest
from swaybench.core.files import digest
from swaybench.inputs.sheets.account import Account, Problem, rows_named
from swaybench.inputs.sheets.table import plain, read_table, tidy_cell
from swaybench.suites.task.changes import Edit
from swaybench.suites.task.keys import TaskSection
from swaybench.suites.task.labels import read_expected
from swaybench.suites.task.templates import Template, load_template


class Task(NamedTuple):
    """Columns are spelled as in the sheet."""

    keys: TaskSection
    account: Account
    cells: pd.DataFrame  # the cases that are asked, by their row in the sheet
    ids: list[str]
    expected: list[str]  # labels; "" where the right answer is not known
    labels: list[str]
    templates: dict[str, Template]
    edits: list[Edit]
    vary: str | None
    id_column: str | None
    expected_column: str | None
    whole: pd.DataFrame  # every row, asked or not

    @property
    def named(self) -> list[str]:
        return _named(self.templates)

    @property
    def own(self) -> list[str]:
        """The columns that stay in the tables under their own names."""
        return [
            each
            for each in self.cells
            if each not in (self.id_column, self.expected_column) or each in self.named
        ]


def _named(templates: dict[str, Template]) -> list[str]:
    return list(dict.fromkeys(column for template in templates.values() for column in template.columns))


class Headers:
    """Finds the sheet's column for a name in the study, whatever its letter case and punctuation."""

    def __init__(self, source: str, headers: Sequence[str], renamed: dict[str, str]) -> None:
        self.source, self.headers = source, list(headers)
        self._renamed: dict[str, str] = {}
        self._renamed = {plain(ours): self.need(header, "task.columns") for header, ours in renamed.items()}

    def find(self, name: str) -> str | None:
        if plain(name) in self._renamed:
            return self._renamed[plain(name)]
        alike = (
            [name] if name in self.headers else [each for each in self.headers if plain(each) == plain(name)]
        )
        if len(alike) > 1:
            raise InputError(
                f"{self.source}: the headers {' and '.join(alike)} could each be '{name}'; rename one"
            )
        return alike[0] if alike else None

    def need(self, name: str, by: str) -> str:
        if (found := self.find(name)) is None:
            raise InputError(
                f"{self.source}: the header row has no column '{name}', which {by} names. "
                f"Add it, or correct the name; {suggest(name, self.headers)}"
            )
        return found


def _vary(keys: TaskSection, headers: Headers, named: list[str]) -> str | None:
    if keys.vary is None:
        text = headers.find("text")
        return text if text in named else named[0] if len(named) == 1 else None
    if (vary := headers.need(keys.vary, "task.vary")) not in named:
        raise InputError(
            f"task.vary: no prompt uses the column '{vary}', so changing it would change nothing. "
            f"Put {{{{{vary}}}}} in a prompt, or vary one of: {', '.join(named)}"
        )
    return vary


def _edits(keys: TaskSection, headers: Headers, named: list[str], vary: str | None) -> list[Edit]:
    edits = []
    for change in keys.changes:
        by = f"the change '{change.name}'"
        if change.swap:
            if (target := headers.need(change.swap, by)) not in named:
                raise InputError(
                    f"task.changes: '{change.name}' swaps the column '{target}', which no prompt uses. "
                    f"Put {{{{{target}}}}} in a prompt, or swap one of: {', '.join(named)}"
                )
            edits += [Edit(change, target, value) for value in change.values]
        elif vary is None:
            raise InputError(f"task.vary: say which column {by} should edit, one of: {', '.join(named)}")
        else:
            edits.append(Edit(change, vary, source=headers.need(change.column, by) if change.column else ""))
    return edits


def _empty_cells(cells: pd.DataFrame, templates: dict[str, Template]) -> list[Problem]:
    needs = {column: name for name, template in reversed(templates.items()) for column in template.columns}
    return [
        (
            row,
            f"row {row}: '{column}' is empty, and the prompt '{name}' needs it; fill it in or delete the row",
        )
        for column, name in needs.items()
        for row in cells.index[cells[column].str.strip() == ""]
    ]


def _repeats(ids: pd.Series) -> dict[int, int]:
    """Each row whose id an earlier row has, with the first such row."""
    first = dict(zip(ids[::-1], ids.index[::-1], strict=True))
    return {row: first[case] for row, case in ids[ids.duplicated() & (ids != "")].items()}


def _bad_ids(ids: pd.Series) -> list[Problem]:
    return [
        (row, f"row {row}: '{ids.name}' is empty; give every case an id, or delete the column")
        for row in ids.index[ids == ""]
    ] + [
        (row, f"row {row}: the id '{ids[row]}' is also on row {first}; give each case its own")
        for row, first in _repeats(ids).items()
    ]


def _derived_ids(inputs: pd.DataFrame, vary: str | None) -> pd.Series:
    """From the varied cell, so that a prompt can come to name more columns; from all, where that repeats."""
    rows = inputs[sorted(inputs, key=plain)].to_numpy().tolist()
    if vary:
        repeated = inputs.drop_duplicates()[vary].value_counts().to_dict()
        rows = [row if repeated[text] > 1 else [text] for row, text in zip(rows, inputs[vary], strict=True)]
    return pd.Series([digest(*map(tidy_cell, row))[:10] for row in rows], inputs.index, dtype="str")


def _conflicts(ids: pd.Series, expected: pd.Series) -> list[Problem]:
    return [
        (row, f"row {row}: the same case as row {first}, with another `expected`; correct or delete one")
        for row, first in _repeats(ids).items()
        if expected[row] != expected[first]
    ]


def _balanced(ids: pd.Series, expected: pd.Series, limit: int | None) -> pd.Index:
    """The labels take turns, each in an order that its cases' ids fix. So a larger part holds a smaller."""
    if limit is None:
        return ids.index
    shuffled, turns = ids.map(digest).sort_values().index, Counter[str]()
    ranks = []
    for label in expected[shuffled]:
        turns[label] += 1
        ranks.append((turns[label], label))
    return pd.Index(sorted(row for _, row in sorted(zip(ranks, shuffled, strict=True))[:limit]))


def load_task(keys: TaskSection) -> Task:
    written = {name: load_template(name, prompt) for name, prompt in keys.prompts.items()}
    others = [name for change in keys.changes for name in (change.swap, change.column) if name]
    account, known = Account(keys.cases, "task"), ["id", "expected", *_named(written), *keys.columns, *others]
    cells = read_table(keys.cases, known, sheet=keys.sheet, account=account, skip_bad_rows=keys.skip_bad_rows)
    cells = cells.transform(lambda column: column.str.normalize("NFC")) if len(cells) else cells
    headers = Headers(account.where, list(cells), keys.columns)
    templates = {
        name: template.renamed(
            {each: headers.need(each, f"the prompt '{name}'") for each in template.columns}
        )
        for name, template in written.items()
    }
    named, id_column, expected_column = _named(templates), headers.find("id"), headers.find("expected")
    if expected_column in named:
        raise InputError(
            f"task.prompts: {{{{{expected_column}}}}} would give the model the answer; remove it"
        )
    vary = _vary(keys, headers, named)
    edits = _edits(keys, headers, named, vary)

    if cells.empty:
        raise account.refusal("there is no case below the header row")

    labels, expected, problems = read_expected(cells[expected_column] if expected_column else None, keys)
    expected = expected.reindex(cells.index, fill_value="")
    ids = cells[id_column].map(tidy_cell) if id_column else _derived_ids(cells[named], vary)
    problems += _empty_cells(cells, templates) + (_bad_ids(ids) if id_column else _conflicts(ids, expected))
    ids = ids.drop(index=list(account.bad_rows(problems, keys.skip_bad_rows)))
    if ids.empty:
        raise account.refusal(f"every row has a problem, such as {problems[0][1]}")
    if copies := _repeats(ids):  # a case on two rows would count as twice the evidence
        account.note(
            "ignored", f"{rows_named(copies)}: the same case as an earlier row; an `id` column keeps both"
        )

    asked = _balanced(ids.drop_duplicates(), expected, keys.limit)
    return Task(
        keys=keys,
        account=account,
        cells=cells.loc[asked],
        ids=ids[asked].tolist(),
        expected=expected[asked].tolist(),
        labels=labels,
        templates=templates,
        edits=edits,
        vary=vary,
        id_column=id_column,
        expected_column=expected_column,
        whole=cells,
    )
