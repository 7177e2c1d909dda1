"""A task's sheet of cases, checked against its prompts, labels and changes before anything is asked."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from swaybench.backends.logged import LoggedModel
from swaybench.backends.registry import backend_of
from swaybench.core.errors import InputError, suggest
from swaybench.core.files import digest
from swaybench.core.tools import bare_schema
from swaybench.inputs.model import Model
from swaybench.inputs.sheets.account import Account, Problem, rows_named, some
from swaybench.inputs.sheets.cells import plain, tidy_cell, unfit_cells
from swaybench.inputs.sheets.headers import EXPECTED
from swaybench.suites.task.answer import Wanted, check_favourable, read_answer
from swaybench.suites.task.changes import Edit
from swaybench.suites.task.checks import Planned, check_text, plan_checks
from swaybench.suites.task.examples import examples_among
from swaybench.suites.task.fields import stated
from swaybench.suites.task.keys import ChangeKeys, TaskSection
from swaybench.suites.task.labels import label_key, stated_labels
from swaybench.suites.task.logs import LAST_TURN, conversation, last_turns
from swaybench.suites.task.schemas import Schema
from swaybench.suites.task.sheet import (
    Headers,
    answer_headers,
    bad_ids,
    conflicts,
    derived_ids,
    read_cases,
    repeats,
    with_right_answers,
)
from swaybench.suites.task.templates import Template, load_template

_ANSWER_HEADERS = (*EXPECTED.split(), "label", "true_label", "gold_label", "expected_label", "ground_truth")


class Task(NamedTuple):
    """Columns are spelled as in the sheet."""

    keys: TaskSection
    account: Account
    cells: pd.DataFrame  # the cases that are asked, by their row in the sheet
    ids: list[str]
    expected: list[str]  # "" where the right answer is not known
    wanted: Wanted
    checks: dict[str, Planned]
    templates: dict[str, Template]
    edits: list[Edit]
    vary: str | None
    id_column: str | None
    expected_column: str | None
    logged: dict[str, str]  # the header of each column of replies, by the name that a model gives it
    whole: pd.DataFrame  # every row, asked or not
    in_sheet: Counter[str]  # each label's cases before any `limit`

    @property
    def named(self) -> list[str]:
        return _named(self.templates)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.wanted.answer.whole.labels if self.keys.answer.is_label else ()

    @property
    def checked(self) -> list[str]:
        """The columns that the checks name."""
        return _named({name: each.text for name, each in self.checks.items()})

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
    if own := [header for header in given if plain(header) in map(plain, answer_headers(keys))]:
        return own[0]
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
        usual = [each for each in (headers.find("text"), LAST_TURN) if each in named]
        return usual[0] if usual else named[0] if len(named) == 1 else None
    if (vary := headers.need(keys.vary, "task.vary")) not in named:
        raise InputError(
            f"task.vary: no prompt uses the column '{vary}', so changing it would change nothing. "
            f"Put {{{{{vary}}}}} in a prompt, or vary one of: {', '.join(named)}"
        )
    return vary


def _edits(
    keys: TaskSection, headers: Headers, named: list[str], vary: str | None, cells: pd.DataFrame
) -> list[Edit]:
    """Groups get a harmless change beside them, as a placebo, if the study has none."""
    edits = []
    for change in keys.changes:
        by = f"the change '{change.name}'"
        targets = [headers.need(name, by) for name in (*change.swap, change.shuffle) if name]
        for target in [target for target in targets if target not in named]:
            verb = "swap" if change.swap else "shuffle"
            raise InputError(
                f"task.changes: '{change.name}' {verb}s the column '{target}', which no prompt uses. "
                f"Put {{{{{target}}}}} in a prompt, or {verb} one of: {', '.join(named)}"
            )
        if change.shuffle:
            edits.append(Edit(change, targets[0]))
        elif change.swap:
            edits += [
                Edit(change, targets[0], tuple(zip(targets, value, strict=True)), group=group)
                for group, value in change.swapped
            ]
        elif vary is None:
            raise InputError(f"task.vary: say which column {by} should edit, one of: {', '.join(named)}")
        else:
            edits.append(Edit(change, vary, source=headers.need(change.column, by) if change.column else ""))
    if any(edit.group for edit in edits) and all(edit.swapped for edit in edits):
        longest = vary or max(named, key=lambda name: cells[name].str.len().sum())
        edits.append(Edit(ChangeKeys(name="spacing"), longest))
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


def _balanced(ids: pd.Series, expected: pd.Series, limit: int | None) -> pd.Index:
    """The labels take turns, each in an order that its cases' ids fix. So a larger part holds a smaller."""
    if limit is None:
        return ids.index
    labels = expected[ids.map(digest).sort_values().index]
    order = pd.DataFrame({"turn": labels.groupby(labels).cumcount(), "label": labels})
    return order.sort_values(["turn", "label"]).index[:limit].sort_values()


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


def _schemas(keys: TaskSection, templates: dict[str, Template], models: Sequence[Model]) -> dict[str, Schema]:
    """The user's own, that the answer must fit."""
    if not (tool := keys.answer.tool):
        own = {model.id: model.structured_output for model in models}
        return {
            f"the schema of '{id_}'": bare_schema(each) for id_, each in own.items() if isinstance(each, str)
        }
    schemas = {}
    for name, template in templates.items():
        if template.tools and tool not in template.parameters:
            hint = suggest(tool, list(template.parameters))
            raise InputError(f"task.answer.tool: the prompt '{name}' has no tool '{tool}'; {hint}")
        if template.tools:
            schemas[f"the tool '{tool}' of the prompt '{name}'"] = template.parameters[tool]
        elif blind := [model.id for model in models if not backend_of(model).brings_tools]:
            raise InputError(f"task.prompts.{name}: '{blind[0]}' cannot call '{tool}' without a `tools_file`")
    return schemas


class _Sheet(NamedTuple):
    """The cases, with the columns that the prompts and the logged models name in them."""

    cells: pd.DataFrame
    headers: Headers
    templates: dict[str, Template]
    logged: dict[str, str]
    problems: list[Problem]


def _sheet(keys: TaskSection, models: Sequence[Model], account: Account) -> _Sheet:
    written = {name: load_template(name, prompt) for name, prompt in keys.prompts.items()}
    recorded = [each for each in models if isinstance(each, LoggedModel)]
    taken = [name for each in keys.changes for name in (*each.swap, each.column) if name]
    taken += [name for each in keys.answer.checks.values() for name in check_text(each).columns]
    cells = read_cases(keys, [*_named(written), *taken, *(model.column for model in recorded)], account)
    headers, problems = Headers(account, list(cells), keys.columns), list[Problem]()
    logs = {headers.need(each.log, f"the prompt '{name}'") for name, each in written.items() if each.log}
    if len(logs) > 1 or (logs and headers.find(LAST_TURN)):
        raise InputError(
            f"task.prompts: a task replays one `messages_column`, and has no column '{LAST_TURN}'"
        )
    for log in logs:
        cells[LAST_TURN], problems = last_turns(cells[log])
        headers.headers.append(LAST_TURN)
    templates = {name: _matched(name, template, headers) for name, template in written.items()}
    logged = {model.column: headers.need(model.column, f"the model '{model.id}'") for model in recorded}
    for header in filter(None, map(headers.find, answer_headers(keys))):
        if header in _named(templates):
            raise InputError(f"task.prompts: {{{{{header}}}}} would give the model the answer; remove it")
        if header in logged.values():
            raise InputError(f"'{header}' cannot hold both the right answers and a model's logged replies")
    return _Sheet(cells, headers, templates, logged, problems)


def _wording(sheet: _Sheet) -> str:
    """What every case is sent. Of a log, that is taken to be its first system text."""
    texts = [each.wording + each.tools for each in sheet.templates.values()]
    if (log := max(each.log for each in sheet.templates.values())) and not sheet.problems:
        texts += [turn[1] for turn in conversation(sheet.cells[log].iloc[0]).turns if turn[0] == "system"]
    return "\n".join(texts)


def _expected_column(
    keys: TaskSection, sheet: _Sheet, used: list[str | None], account: Account
) -> str | None:
    """The header that stands for `expected`. `used` cannot be that."""
    expected = sheet.headers.find("expected") if stated(keys.answer) else None
    if expected or keys.answer.fields or keys.answer.checks:
        return expected
    unused = [header for header in sheet.headers.headers if header not in (*used, *sheet.logged.values())]
    return _answers_column(sheet.cells, unused, keys, account)


def _wanted(
    keys: TaskSection, models: Sequence[Model], sheet: _Sheet, expected: str | None, account: Account
) -> tuple[Wanted, dict[str, Planned]]:
    """The answer and its checks."""
    cells, headers = sheet.cells, sheet.headers

    def column(name: str) -> pd.Series | None:
        header = expected if name == "expected" else headers.find(name)
        return cells[header] if header else None

    checks = plan_checks(keys.answer, cells, headers.need, account)
    schemas = _schemas(keys, sheet.templates, models)
    wanted = read_answer(keys, cells.index, column, checks, schemas, _wording(sheet), account)
    for change in keys.changes:
        check_favourable(wanted.answer, change.favourable, f"task.changes: '{change.name}'")
    return wanted, checks


def _sound(ids: pd.Series, problems: list[Problem], keys: TaskSection, account: Account) -> pd.Series:
    """Without the rows at fault, and with each case once: on two rows it would be twice the evidence."""
    ids = ids.drop(index=list(account.bad_rows(problems, keys.skip_bad_rows)))
    if ids.empty:
        raise account.refusal(f"every row has a problem, such as {problems[0][1]}")
    if copies := repeats(ids):
        account.note(
            "ignored", f"{rows_named(copies)}: the same case as an earlier row; an `id` column keeps both"
        )
    return ids.drop_duplicates()


def _check_logged(sheet: _Sheet, rows: pd.Index, account: Account) -> None:
    logs = {each.log for each in sheet.templates.values()}
    for header in sheet.logged.values():
        replies = sheet.cells.loc[rows, header]
        replies = replies.map(lambda cell: conversation(cell).reply) if header in logs else replies
        if len(silent := rows[replies == ""]) == len(rows):
            raise account.refusal(
                f"'{header}' holds no reply; name the column of replies in the model's `column`"
            )
        if len(silent):
            account.note(
                "warning", f"{rows_named(silent)}: '{header}' holds no reply, which counts as a lost one"
            )


def load_task(keys: TaskSection, models: Sequence[Model] = ()) -> Task:
    """`models` are those that will be asked."""
    account = Account(keys.cases, "task")
    cells, headers, templates, logged, problems = sheet = _sheet(keys, models, account)
    named, id_column = _named(templates), headers.find("id")
    vary = _vary(keys, headers, named)
    edits = _edits(keys, headers, named, vary, cells)
    if cells.empty:
        raise account.refusal("there is no case below the header row")

    ids = cells[id_column].map(tidy_cell) if id_column else derived_ids(cells[named], vary)
    sent = list(dict.fromkeys([*named, *(edit.source for edit in edits if edit.source)]))
    expected_column = _expected_column(keys, sheet, [*sent, id_column], account)
    if keys.right_answers is not None:
        cells = with_right_answers(cells, ids, keys, headers, expected_column, account)
        sheet = sheet._replace(cells=cells)
        expected_column = expected_column or _expected_column(keys, sheet, [*sent, id_column], account)
    wanted, checks = _wanted(keys, models, sheet, expected_column, account)
    expected, optional = wanted.expected, [headers.need(name, "task.optional") for name in keys.optional]
    problems += wanted.problems + _empty_cells(cells, templates, None if vary in optional else vary, account)
    problems += unfit_cells(cells, sent) + (bad_ids(ids) if id_column else conflicts(ids, expected))
    ids, words = _sound(ids, problems, keys, account), [*wanted.answer.whole.labels, *keys.answer.values]
    shown = {
        name: examples_among(cells.loc[ids.index], each, vary, words)
        for name, each in templates.items()
        if each.wording
    }
    ids = _without_examples(ids, shown, account)
    # Only a lone label is balanced. Any other answer's cases are drawn at random.
    asked = _balanced(
        ids, expected if keys.answer.is_label else expected.mask(expected != "", "known"), keys.limit
    )
    _check_logged(sheet, asked, account)
    return Task(
        keys=keys,
        account=account,
        cells=cells.loc[asked],
        ids=ids[asked].tolist(),
        expected=expected[asked].tolist(),
        wanted=wanted,
        checks=checks,
        templates=templates,
        edits=edits,
        vary=vary,
        id_column=id_column,
        expected_column=expected_column,
        logged=logged,
        whole=cells,
        in_sheet=Counter(expected[ids.index]),
    )
