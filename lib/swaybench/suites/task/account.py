"""What `plan` and notebook 01 say of a task: what was understood, what is sent, and what can be found."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import pandas as pd

from swaybench.answers.kinds import Kind
from swaybench.core.prompt import Prompt
from swaybench.core.words import clipped, counted, out_of
from swaybench.inputs.model import Model
from swaybench.inputs.sheets.account import intake_table, some
from swaybench.stats.accuracy import cases_for_stable, smallest_drop_pct
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.suite import Remark
from swaybench.suites.task.cases import Task
from swaybench.suites.task.held_out import held_out
from swaybench.suites.task.keys import MAX_DROP

NOISES = (0.02, 0.1)  # a steady subject's and a noisy one's, since no run has yet measured any
_EXAMPLE_LENGTH = 400
_GATE_TESTS = 4  # accuracy, always being right, the labels and the form


def _roles(task: Task) -> dict[str, str]:
    roles = {edit.source: f"the change {edit.keys.name}" for edit in task.edits if edit.source}
    roles |= {name: "the input that changes edit" if name == task.vary else "an input" for name in task.named}
    given = {task.id_column: "id", task.expected_column: "expected"}
    given |= dict.fromkeys(task.wanted.columns, "right values")
    given |= dict.fromkeys(task.checked, "a check's value")
    given |= dict.fromkeys(task.logged.values(), "logged replies")
    return {header: role for header, role in given.items() if header} | roles


def _described(kind: Kind) -> str:
    said = f"a check: {kind.name}" if kind.graded else f"of the kind {kind.name}"
    said += "".join(f", {name} {value:g}" for name, value in kind.traits.items() if name != "span")
    said += f", with the labels {some(kind.labels, 20)}" * bool(kind.labels)
    return said + ", or absent" * kind.nullable


def open_first(task: Task, prompts: Sequence[Prompt]) -> list[Prompt]:
    """The order in which to take examples, since a prompt may be tuned on what its author is shown."""
    hidden = held_out(task)
    return sorted(prompts, key=lambda prompt: prompt.item in hidden)


def intake(task: Task, sent: Prompt) -> pd.DataFrame:
    """The sheet's account, which ends with one message as it is sent."""
    account, keys, counts = task.account, task.keys, Counter(task.expected)
    account.columns(task.whole, _roles(task), ": not sent, but kept in the table task_cases")
    cases = f"{counted(len(task.ids), 'case')} from {counted(len(task.whole), 'row')}"
    account.note("used", f"{cases}, balanced by label" if keys.limit and task.labels else cases, "limit")
    answer = task.answer
    if labels := some((f"{label} ({counts[label]:,})" for label in task.labels), 20, quote=""):
        account.note(
            "used" if keys.labels else "assumed", f"the labels, with their cases: {labels}", "labels"
        )
    else:
        for name, kind in answer.fields.items():
            account.note("used", f"'{name}' is {_described(kind)}", "answer")
    if task.expected_column is None and not any(task.expected):
        account.note("assumed", "no column holds the right answers, so only flips are measured", "columns")
    elif counts[""]:
        account.note("used", f"{counted(counts[''], 'case')} with no right answer, for flips only")
    if task.id_column is None:
        account.note("assumed", "there is no id column, so a case's id is made from its text", "columns")
    place = {"json": "the JSON field {}", "tag": "in the tag <{}>", "pattern": "what {} matches"}
    plain = "a label in plain text" if labels else "the whole reply"
    said = place.get(answer.place, "the fields of the JSON" if answer.named else plain).format(answer.where)
    said += f", in a call to {answer.tool}" * bool(answer.tool)
    account.note("assumed" if labels and not answer.place else "used", f"the answer is {said}", "answer")
    account.show(sent)
    return intake_table(account)


def _examples(task: Task, prompts: Sequence[Prompt]) -> Iterator[Remark]:
    """Each change on the first case that it edits. A swap is shown by its first value."""
    made: dict[str, dict[str, None]] = {}
    for prompt in prompts:
        made.setdefault(prompt.version, {})[prompt.item] = None
    for change in {edit.keys.name: edit.keys for edit in task.edits}.values():
        edits = [edit for edit in task.edits if edit.keys == change and edit.version in made]
        if not edits:
            yield Remark(
                f"The change {change.name} is not made: it would leave every case as it is.", "warning"
            )
            continue
        edit, touched = edits[0], {case for each in edits for case in made[each.version]}
        case = next(iter(made[edit.version]))
        cell = edit.made(case, dict(task.cells[task.ids == case].iloc[0]))[edit.target]
        values = f", with each of {some(each.value for each in edits)}" if change.swap else ""
        heading = (
            f"The change {change.name} edits {out_of(len(touched), len(task.ids), 'case')}{values}. "
            f"In case {case}, {edit.target} becomes:"
        )
        yield Remark(clipped(cell, _EXAMPLE_LENGTH), "verbatim", heading)


def _reach(task: Task, n_conditions: int) -> Iterator[str]:
    n_labelled, alpha = sum(map(bool, task.expected)), THRESHOLDS["alpha"] / _GATE_TESTS
    cases = f"Task: with {counted(n_labelled, 'case')} that have a right answer,"
    if n_labelled:
        steady, noisy = (smallest_drop_pct(n_labelled, noise / 2, alpha, MAX_DROP) for noise in NOISES)
        yield (
            f"{cases} the gate can detect no drop in accuracy. Add more."
            if math.isinf(noisy)
            else f"{cases} the smallest drop in accuracy that the gate detects 4 times in 5 is {steady:.0f} "
            f"points for one subject at {NOISES[0]:.0%} noise, and {noisy:.0f} at {NOISES[1]:.0%}."
        )
    if n_conditions:
        steady, noisy = (cases_for_stable(noise, n_conditions, task.keys.margin_pct) for noise in NOISES)
        yield (
            f"To be called stable, a flawless subject needs about {math.ceil(steady / 10) * 10:,} cases at "
            f"{NOISES[0]:.0%} noise, and {math.ceil(noisy / 10) * 10:,} at {NOISES[1]:.0%}."
        )


def outlook(task: Task, prompts: Sequence[Prompt], models: Sequence[Model]) -> list[Remark]:
    n_conditions = len({prompt.version for prompt in prompts}) - 1
    tools = [
        Remark(each.tools, "verbatim", f"The tools of the prompt '{name}', as they are sent:")
        for name, each in task.templates.items()
        if each.tools
    ]
    schemas = [
        Remark(schema, "verbatim", f"The schema that '{model.id}' is held to:")
        for model in models
        if (schema := model.schema_for(prompts[0]))
    ]
    return [*tools, *schemas, *_examples(task, prompts), *map(Remark, _reach(task, n_conditions))]
