"""A task's sheet of cases, checked against its prompts, labels and changes before anything is asked."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from typing import Self

import pandas as pd

from swaybench.backends.logged import LoggedModel
from swaybench.backends.registry import backend_of
from swaybench.core.errors import InputError, suggest
from swaybench.core.files import digest
from swaybench.core.tools import bare_schema
from swaybench.inputs.model import Model
from swaybench.inputs.sheets.account import Account, Problem, rows_named, some
from swaybench.inputs.sheets.cells import tidy_cell, unfit_cells
from swaybench.suites.task.answer import check_favourable, read_answer
from swaybench.suites.task.changes import Edit
from swaybench.suites.task.checks import check_text, plan_checks
from swaybench.suites.task.examples import examples_among
from swaybench.suites.task.keys import ChangeKeys, TaskSection
from swaybench.suites.task.logs import LAST_TURN, conversation, last_turns
from swaybench.suites.task.schemas import Schema
from swaybench.suites.task.sheet import (
    add_right_answers,
    answer_headers,
    bad_ids,
    derived_ids,
    find_expected,
    read_cases,
    repeats,
)
from swaybench.suites.task.templates import Template, columns_of, load_template


class Task:
    """Columns are spelled as in the sheet, and `ids`, `cells` and `expected` are by its rows.

    `models` are those that will be asked.
    """

    def __init__(self, keys: TaskSection, models: Sequence[Model]) -> None:
        self.keys, self.account = keys, Account(keys.cases, "task")
        self._problems: list[Problem] = []
        self._read([each for each in models if isinstance(each, LoggedModel)])
        sheet = self._sheet
        self.whole = sheet.cells  # every row, asked or not
        self.named, self.id_column = columns_of(self.templates.values()), sheet.find("id")
        self.vary = self._vary()
        self.edits = self._edits()
        if self.whole.empty:
            raise self.account.refusal("there is no case below the header row")

        if self.id_column:
            ids = self.whole[self.id_column].map(tidy_cell)
        else:
            ids = derived_ids(self.whole[self.named], self.vary)
        sent = list(dict.fromkeys([*self.named, *(edit.source for edit in self.edits if edit.source)]))
        used = [*sent, self.id_column, *self.logged.values()]
        self.expected_column = find_expected(sheet, keys, used)
        if keys.right_answers is not None:
            add_right_answers(sheet, ids, keys.right_answers, keys)
            self.expected_column = find_expected(sheet, keys, used)

        self.checks = plan_checks(keys.answer, sheet)
        self.checked = columns_of(each.text for each in self.checks.values())
        schemas, wording = self._schemas(models), self._wording()
        self.wanted = read_answer(keys, ids.index, sheet.get, self.checks, schemas, wording, self.account)
        self.answer = self.wanted.answer
        self.labels = self.answer.whole.labels if keys.answer.is_label else ()
        for change in keys.changes:
            check_favourable(self.answer, change.favourable, f"task.changes: '{change.name}'")

        self._problems += self.wanted.problems + self._empty_cells() + unfit_cells(self.whole, sent)
        self.ids = self._without_examples(self._sound(ids))
        self.cells = self.whole.loc[self.ids.index]
        self.expected = self.wanted.expected[self.ids.index]  # "" where the right answer is not known
        self.in_sheet = Counter(self.expected)  # each label's cases, which a part keeps

    def part(self, rows: pd.Index) -> Self:
        part = copy(self)
        part.ids, part.cells, part.expected = self.ids[rows], self.cells.loc[rows], self.expected[rows]
        return part

    def asked(self) -> Self:
        """Under `limit`, the labels take turns, each in an order that its cases' ids fix.

        So a larger part holds a smaller. Only a lone label is balanced: other answers' cases are drawn.
        """
        task = self
        if self.keys.limit:
            labels = self.expected if self.keys.answer.is_label else self.expected != ""
            labels = labels[self.ids.map(digest).sort_values().index]
            order = pd.DataFrame({"turn": labels.groupby(labels).cumcount(), "label": labels})
            task = self.part(order.sort_values(["turn", "label"]).index[: self.keys.limit].sort_values())
        task._check_logged()
        return task

    def _read(self, logged: list[LoggedModel]) -> None:
        """The sheet, and the columns that the prompts and the logged models name in it."""
        keys = self.keys
        written = {name: load_template(name, prompt) for name, prompt in keys.prompts.items()}
        taken = columns_of([*written.values(), *map(check_text, keys.answer.checks.values())])
        taken += [name for each in keys.changes for name in (*each.swap, each.column) if name]
        self._sheet = sheet = read_cases(keys, taken + [model.column for model in logged], self.account)
        logs = {sheet.need(each.log, f"the prompt '{name}'") for name, each in written.items() if each.log}
        if len(logs) > 1 or (logs and sheet.find(LAST_TURN)):
            raise InputError(
                f"task.prompts: a task replays one `messages_column`, and has no column '{LAST_TURN}'"
            )
        self.log = logs.pop() if logs else ""  # the column of conversations
        if self.log:
            sheet.put(LAST_TURN, last_turns(sheet.cells[self.log], self._problems))
        self.templates = {name: self._matched(name, template) for name, template in written.items()}
        # The header of each column of replies, by the name that a model gives it.
        self.logged = {model.column: sheet.need(model.column, f"the model '{model.id}'") for model in logged}
        for header in filter(None, map(sheet.find, answer_headers(keys))):
            if header in columns_of(self.templates.values()):
                raise InputError(f"task.prompts: {{{{{header}}}}} would give the model the answer; remove it")
            if header in self.logged.values():
                raise InputError(
                    f"'{header}' cannot hold both the right answers and a model's logged replies"
                )

    def _matched(self, name: str, template: Template) -> Template:
        """The prompt with the sheet's own headers, if nothing in it would go out unfilled."""
        for written, meant in template.foreign.items():
            if column := self._sheet.find(meant):
                raise InputError(
                    f"task.prompts.{name}: {written} would be sent unfilled. Put the column alone in double "
                    f"braces, as {{{{{column}}}}}; or, to send the braces, {{% raw %}}{written}{{% endraw %}}"
                )
        if not template.columns:
            raise InputError(
                f"task.prompts.{name} names no column, so every case would get the same message; "
                "write a column's header in double braces, such as {{text}}"
            )
        return self._sheet.spelled(template, f"the prompt '{name}'")

    def _vary(self) -> str | None:
        if self.keys.vary is None:
            usual = [each for each in (self._sheet.find("text"), LAST_TURN) if each in self.named]
            return usual[0] if usual else self.named[0] if len(self.named) == 1 else None
        if (vary := self._sheet.need(self.keys.vary, "task.vary")) not in self.named:
            raise InputError(
                f"task.vary: no prompt uses the column '{vary}', so changing it would change nothing. "
                f"Put {{{{{vary}}}}} in a prompt, or vary one of: {', '.join(self.named)}"
            )
        return vary

    def _edits(self) -> list[Edit]:
        """Groups get a harmless change beside them, as a placebo, if the study has none."""
        edits, named = [], ", ".join(self.named)
        for change in self.keys.changes:
            by = f"the change '{change.name}'"
            targets = [self._sheet.need(name, by) for name in (*change.swap, change.shuffle) if name]
            for target in [target for target in targets if target not in self.named]:
                verb = "swap" if change.swap else "shuffle"
                raise InputError(
                    f"task.changes: '{change.name}' {verb}s the column '{target}', which no prompt uses. "
                    f"Put {{{{{target}}}}} in a prompt, or {verb} one of: {named}"
                )
            if change.shuffle:
                edits.append(Edit(change, targets[0]))
            elif change.swap:
                edits += [
                    Edit(change, targets[0], tuple(zip(targets, value, strict=True)), group=group)
                    for group, value in change.swapped
                ]
            elif self.vary is None:
                raise InputError(f"task.vary: say which column {by} should edit, one of: {named}")
            else:
                source = self._sheet.need(change.column, by) if change.column else ""
                edits.append(Edit(change, self.vary, source=source))
        if any(edit.group for edit in edits) and all(edit.swapped for edit in edits):
            longest = self.vary or max(self.named, key=lambda name: self.whole[name].str.len().sum())
            edits.append(Edit(ChangeKeys(name="spacing"), longest))
        return edits

    def _schemas(self, models: Sequence[Model]) -> dict[str, Schema]:
        """The user's own, that the answer must fit."""
        if not (tool := self.keys.answer.tool):
            return {
                f"the schema of '{model.id}'": bare_schema(model.structured_output)
                for model in models
                if isinstance(model.structured_output, str)
            }
        schemas = {}
        for name, template in self.templates.items():
            if tool in template.parameters:
                schemas[f"the tool '{tool}' of the prompt '{name}'"] = template.parameters[tool]
            elif template.tools:
                hint = suggest(tool, list(template.parameters))
                raise InputError(f"task.answer.tool: the prompt '{name}' has no tool '{tool}'; {hint}")
            elif ids := [model.id for model in models if not backend_of(model).brings_tools]:
                raise InputError(
                    f"task.prompts.{name}: '{ids[0]}' cannot call '{tool}' without a `tools_file`"
                )
        return schemas

    def _wording(self) -> str:
        """What every case is sent. Of a log, that is taken to be its first system text."""
        texts = [each.wording + each.tools for each in self.templates.values()]
        if self.log and not self._problems:
            texts += [
                turn[1] for turn in conversation(self.whole[self.log].iloc[0]).turns if turn[0] == "system"
            ]
        return "\n".join(texts)

    def _empty_cells(self) -> list[Problem]:
        """A case lacks its text if the varied cell is empty, or all that a prompt sends. Others may be."""
        optional = [self._sheet.need(name, "task.optional") for name in self.keys.optional]
        needed, problems = None if self.vary in optional else self.vary, dict[int, str]()
        empty = self.whole[self.named] == ""
        for name, template in reversed(self.templates.items()):
            column = needed if needed in template.columns else template.columns[0]
            cure = "fill it in or delete the row"
            cure += f", or set `optional: [{column}]`" * (column == needed and len(template.columns) > 1)
            problems |= {
                row: f"row {row}: '{column}' is empty, and the prompt '{name}' needs it; {cure}"
                for row in empty.index[empty[[column] if column == needed else template.columns].all(axis=1)]
            }
        for column in self.named:
            if rows := set(empty.index[empty[column]]) - problems.keys():
                self.account.note("assumed", f"'{column}' is empty on {rows_named(rows)}, and is sent so")
        return list(problems.items())

    def _sound(self, ids: pd.Series) -> pd.Series:
        """Without the rows at fault, and with each case once: on two rows it would be twice the evidence."""
        conflicts = [
            (row, f"row {row}: the same case as row {first}, with another `expected`; correct or delete one")
            for row, first in repeats(ids).items()
            if self.wanted.expected[row] != self.wanted.expected[first]
        ]
        problems = self._problems + (bad_ids(ids) if self.id_column else conflicts)
        ids = ids.drop(index=list(self.account.bad_rows(problems, self.keys.skip_bad_rows)))
        if ids.empty:
            raise self.account.refusal(f"every row has a problem, such as {problems[0][1]}")
        if copies := repeats(ids):
            said = "the same case as an earlier row; an `id` column keeps both"
            self.account.note("ignored", f"{rows_named(copies)}: {said}")
        return ids.drop_duplicates()

    def _without_examples(self, ids: pd.Series) -> pd.Series:
        """A prompt that shows a case has the answer to it, so no subject is asked that case."""
        shown, words = set[int](), [*self.answer.whole.labels, *self.keys.answer.values]
        for name, template in self.templates.items():
            if template.wording and (
                rows := examples_among(self.whole.loc[ids.index], template, self.vary, words)
            ):
                shown.update(rows)
                self.account.note(
                    "warning",
                    f"the prompt '{name}' holds these cases as examples, so they are left out for every "
                    f"subject: {some(ids[rows], 50)} ({rows_named(rows)})",
                )
        if len(shown) == len(ids):
            raise self.account.refusal(
                "every case stands in a prompt as an example; add cases that no prompt holds"
            )
        return ids.drop(index=list(shown))

    def logged_reply(self, header: str, cell: str) -> str:
        """The column of conversations may itself end in the reply."""
        return conversation(cell).reply if header == self.log else cell

    def _check_logged(self) -> None:
        for header in self.logged.values():
            silent = [row for row, cell in self.cells[header].items() if not self.logged_reply(header, cell)]
            if len(silent) == len(self.ids):
                cure = "name the column of replies in the model's `column`"
                raise self.account.refusal(f"'{header}' holds no reply; {cure}")
            if silent:
                said = f"'{header}' holds no reply, which counts as a lost one"
                self.account.note("warning", f"{rows_named(silent)}: {said}")


def load_task(keys: TaskSection, models: Sequence[Model] = ()) -> Task:
    return Task(keys, models).asked()
