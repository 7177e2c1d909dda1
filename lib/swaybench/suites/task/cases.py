"""A task's sheet of cases, checked against its prompts, labels and changes before anything is asked."""

from collections import Counter
from typing import NamedTuple

import pandas as pd

from swaybench.core.errors import InputError, suggest
from swaybench.core.files import digest
from swaybench.inputs.sheets.account import Account, Problem, rows_named, some
from swaybench.inputs.sheets.cells import plain, tidy_cell, unfit_cells
from swaybench.inputs.sheets.headers import EXPECTED, IGNORE, mapped_headers
from swaybench.inputs.sheets.table import read_table
from swaybench.suites.task.changes import Edit
from swaybench.suites.task.examples import examples_among
from swaybench.suites.task.keys import TaskSection
from swaybench.suites.task.labels import label_key, read_expected, stated_labels
from swaybench.suites.task.templates import Template, load_template

_ANSWER_HEADERS = (*EXPECTED.split(), "label", "true_label", "gold_label", "expected_label", "ground_truth")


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
    in_sheet: Counter[str]  # each label's cases before any `limit`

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

    def __init__(self, account: Account, headers: list[str], columns: dict[str, str]) -> None:
        mapped, problems = mapped_headers(headers, columns, plain, ())
        if problems:
            raise account.refusal(*problems)
        self.source = account.where
        self.headers = [header for header in headers if mapped.get(header) != IGNORE]
        self._renamed = {ours: header for header, ours in mapped.items() if ours != IGNORE}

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


def _matched(name: str, template: Template, headers: Headers) -> Template:
    """The prompt with the sheet's own headers, if nothing in it would go out unfilled."""
    for written, meant in template.foreign.items():
        if column := headers.find(meant):
            raise InputError(
                f"task.prompts.{name}: {written} would be sent unfilled. Put the column alone in double "
                f"braces, as {{{{{column}}}}}; or, to send the braces, {{% raw %}}{written}{{% endraw %}}"
            )
    if not template.columns:
        raise InputError(
            f"task.prompts.{name} names no column, so every case would get the same message; "
            "write a column's header in double braces, such as {{text}}"
        )
    return template.renamed({each: headers.need(each, f"the prompt '{name}'") for each in template.columns})


def _answers_column(
    cells: pd.DataFrame, unused: list[str], keys: TaskSection, account: Account
) -> str | None:
    """With no `expected`: a column that is headed as right answers are. One of labels is asked about."""
    labels = set(map(label_key, [*stated_labels(keys), *keys.answer.values]))
    given = {header: filled for header in unused if len(filled := cells[header][cells[header] != ""])}
    named = [header for header in given if plain(header) in _ANSWER_HEADERS]
    holding = [header for header in given if given[header].map(label_key).isin(labels).mean() >= 0.5]
    if len(named) == 1 and (named[0] in holding or not labels):
        account.note("assumed", f"'{named[0]}' holds the right answers", "columns")
        return named[0]
    if doubtful := named or holding:
        raise account.refusal(
            f"no column is headed `expected`, and {some(doubtful)} may hold the right answers. Set "
            f"`columns: {{{doubtful[0]}: expected}}` if so, and `columns: {{{doubtful[0]}: ignore}}` if not"
        )
    return None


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


def _empty_cells(
    cells: pd.DataFrame, templates: dict[str, Template], needed: str | None, account: Account
) -> list[Problem]:
    """A case lacks its text if the `needed` cell is empty, or all that a prompt sends. Other cells may be."""
    problems: dict[int, str] = {}
    for name, template in reversed(templates.items()):
        empty = cells[template.columns] == ""
        column = needed if needed in template.columns else template.columns[0]
        cure = "fill it in or delete the row"
        cure += f", or set `optional: [{column}]`" * (column == needed and len(template.columns) > 1)
        problems |= {
            row: f"row {row}: '{column}' is empty, and the prompt '{name}' needs it; {cure}"
            for row in cells.index[empty[column] if column == needed else empty.all(axis=1)]
        }
    for column in _named(templates):
        if rows := set(cells.index[cells[column] == ""]) - problems.keys():
            account.note("assumed", f"'{column}' is empty on {rows_named(rows)}, and is sent so")
    return list(problems.items())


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


def _without_examples(ids: pd.Series, shown: dict[str, list[int]], account: Account) -> pd.Series:
    """A prompt that shows a case has the answer to it, so no subject is asked that case."""
    for name, rows in shown.items():
        if rows:
            account.note(
                "warning",
                f"the prompt '{name}' holds these cases as examples, so they are left out for every subject: "
                f"{some(ids[rows], 50)} ({rows_named(rows)})",
            )
    kept = ids.drop(index=list(set().union(*shown.values())))
    if kept.empty:
        raise account.refusal("every case stands in a prompt as an example; add cases that no prompt holds")
    return kept


def _read(keys: TaskSection, written: dict[str, Template], account: Account) -> pd.DataFrame:
    sent = [*_named(written), *(name for each in keys.changes for name in (each.swap, each.column) if name)]
    renamed = [pair for pair in keys.columns.items() if set(map(plain, pair)) & set(map(plain, sent))]
    sent += [name for pair in renamed for name in pair]
    cells = read_table(
        keys.cases, ["id", "expected", *sent, *keys.columns], keys, verbatim=sent, account=account
    )
    return cells.transform(lambda column: column.str.normalize("NFC")) if len(cells) else cells


def load_task(keys: TaskSection) -> Task:
    written = {name: load_template(name, prompt) for name, prompt in keys.prompts.items()}
    account = Account(keys.cases, "task")
    cells = _read(keys, written, account)
    headers = Headers(account, list(cells), keys.columns)
    templates = {name: _matched(name, template, headers) for name, template in written.items()}
    named, id_column, expected_column = _named(templates), headers.find("id"), headers.find("expected")
    if expected_column in named:
        raise InputError(
            f"task.prompts: {{{{{expected_column}}}}} would give the model the answer; remove it"
        )
    vary = _vary(keys, headers, named)
    edits = _edits(keys, headers, named, vary)

    if cells.empty:
        raise account.refusal("there is no case below the header row")

    sent = list(dict.fromkeys([*named, *(source for edit in edits for source in edit.sources)]))
    unused = [header for header in headers.headers if header not in (*sent, id_column)]
    expected_column = expected_column or _answers_column(cells, unused, keys, account)
    wording = "\n".join(template.wording for template in templates.values())
    answers = cells[expected_column] if expected_column else None
    labels, expected, problems = read_expected(answers, keys, wording, account)
    expected = expected.reindex(cells.index, fill_value="")
    ids = cells[id_column].map(tidy_cell) if id_column else _derived_ids(cells[named], vary)
    optional = [headers.need(name, "task.optional") for name in keys.optional]
    problems += _empty_cells(cells, templates, None if vary in optional else vary, account)
    problems += unfit_cells(cells, sent) + (_bad_ids(ids) if id_column else _conflicts(ids, expected))
    ids = ids.drop(index=list(account.bad_rows(problems, keys.skip_bad_rows)))
    if ids.empty:
        raise account.refusal(f"every row has a problem, such as {problems[0][1]}")
    if copies := _repeats(ids):  # a case on two rows would count as twice the evidence
        account.note(
            "ignored", f"{rows_named(copies)}: the same case as an earlier row; an `id` column keeps both"
        )

    ids, words = ids.drop_duplicates(), [*labels, *keys.answer.values]
    shown = {
        name: examples_among(cells.loc[ids.index], each, vary, words) for name, each in templates.items()
    }
    ids = _without_examples(ids, shown, account)
    asked = _balanced(ids, expected, keys.limit)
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
        in_sheet=Counter(expected[ids.index]),
    )
