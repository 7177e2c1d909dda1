"""A task's sheet of cases, checked against its prompts, labels and changes before anything is asked."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from swaybench.core.errors import InputError, problem_list, suggest
from swaybench.core.files import digest
from swaybench.inputs.sheets.table import plain, read_table, tidy_cell
from swaybench.measures.task.changes import Edit
from swaybench.measures.task.keys import TaskSection
from swaybench.measures.task.labels import read_expected
from swaybench.measures.task.templates import Template, load_template


class Task(NamedTuple):
    """Columns are spelled as in the sheet."""

    keys: TaskSection
    source: str  # the sheet's name, for messages
    cells: pd.DataFrame  # the cases that are asked, by their row in the sheet
    ids: list[str]
    expected: list[str]  # labels; "" where the right answer is not known
    labels: list[str]
    templates: dict[str, Template]
    edits: list[Edit]
    vary: str | None
    id_column: str | None
    expected_column: str | None
    n_rows: int  # before `limit`
    copies: dict[int, int]  # rows left out, each with the earlier row that it repeats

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
                f"Add it, or correct the name: {suggest(name, self.headers)}"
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


def _empty_cells(cells: pd.DataFrame, templates: dict[str, Template]) -> list[str]:
    needs = {column: name for name, template in reversed(templates.items()) for column in template.columns}
    return [
        f"row {row}: '{column}' is empty, and the prompt '{name}' needs it; fill it in or delete the row"
        for column, name in needs.items()
        for row in cells.index[cells[column].str.strip() == ""]
    ]


def _given_ids(given: pd.Series) -> tuple[pd.Series, list[str]]:
    ids, first, problems = given.map(tidy_cell), dict[str, int](), []
    for row, case in ids.items():
        if not case:
            problems.append(
                f"row {row}: '{given.name}' is empty; give every case an id, or delete the column"
            )
        elif first.setdefault(case, row) != row:
            problems.append(
                f"row {row}: the id '{case}' is also on row {first[case]}; give each case its own"
            )
    return ids, problems


def _derived_ids(inputs: pd.DataFrame, vary: str | None) -> pd.Series:
    """From the varied cell, so that a prompt can come to name more columns; from all, where that repeats."""
    rows = inputs[sorted(inputs, key=plain)].to_numpy().tolist()
    if vary:
        repeated = inputs.drop_duplicates()[vary].value_counts().to_dict()
        rows = [row if repeated[text] > 1 else [text] for row, text in zip(rows, inputs[vary], strict=True)]
    return pd.Series([digest(*map(tidy_cell, row))[:10] for row in rows], inputs.index, dtype="str")


def _copies(ids: pd.Series, expected: pd.Series) -> tuple[dict[int, int], list[str]]:
    """A case that is on two rows would count as twice the evidence."""
    first = dict(zip(ids[::-1], ids.index[::-1], strict=True))
    copies = {row: first[case] for row, case in ids[ids.duplicated()].items()}
    return copies, [
        f"row {row}: the same case as row {earlier}, with another `expected`; correct or delete one of them"
        for row, earlier in copies.items()
        if expected[row] != expected[earlier]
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
    cells = read_table(
        keys.cases, ["id", "expected", *_named(written), *keys.columns, *others], sheet=keys.sheet
    )
    source = str(keys.cases) if isinstance(keys.cases, Path) else "task.cases"
    if cells.empty:
        raise InputError(f"{source}: there is no case below the header row")

    headers = Headers(source, list(cells), keys.columns)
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

    labels, expected, wrong = read_expected(cells[expected_column] if expected_column else None, keys)
    expected = expected.reindex(cells.index, fill_value="")
    ids, repeated = _given_ids(cells[id_column]) if id_column else (_derived_ids(cells[named], vary), [])
    copies, conflicts = ({}, []) if id_column else _copies(ids, expected)
    if problems := [*_empty_cells(cells, templates), *repeated, *wrong, *conflicts]:
        raise problem_list(source, problems)

    asked = _balanced(ids.drop(index=list(copies)), expected, keys.limit)
    return Task(
        *(keys, source, cells.loc[asked], ids[asked].tolist(), expected[asked].tolist(), labels),
        *(templates, edits, vary, id_column, expected_column, len(cells), copies),
    )
