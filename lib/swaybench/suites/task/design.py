"""A study's `task` section -> its prompts, and the tables that scoring needs."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from swaybench.core.errors import InputError
from swaybench.core.prompt import Prompt
from swaybench.inputs.model import Model
from swaybench.suites.suite import Suite
from swaybench.suites.task.cases import Task, load_task
from swaybench.suites.task.changes import Edit
from swaybench.suites.task.keys import UNCHANGED, TaskSection

MAX_PROMPTS = 2_000_000
# What `task_cases` calls its own columns. One of the sheet's with such a name gets `sheet_` before it.
TAKEN = (
    *("model", "prompt_name", "case", "change", "value", "answer", "expected", "right_pct", "flipped"),
    *("first_answer", "second_answer", "loss_pct", "outcome", "reason", "reply", "probabilities"),
    *("prompt_id", "row", "answering", "simulated", "reads"),
)


def _stored_names(headers: list[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for header in headers:
        name = header
        while name in TAKEN or (name != header and name in headers) or name in names.values():
            name = f"sheet_{name}"
        names[header] = name
    return names


def _held(values: dict[str, Any]) -> str:
    """As a prompt holds them."""
    return json.dumps(values, ensure_ascii=False) if values else ""


def task_prompts(task: Task) -> Iterator[Prompt]:
    """Prompt by prompt and case by case, so that neighbours share their opening for a model's cache."""
    shared: dict[str, Any] = task.wanted.answering._asdict() | {
        "bank": "task",
        "kind": "case",
        "tool": task.answer.tool,
        "logprobs": task.keys.answer.confidence == "probability",
    }
    rows, repeats = task.cells.to_dict("records"), tuple(range(task.keys.repeats))
    edited = [
        [edit.made(case, cells) for edit in task.edits] for case, cells in zip(task.ids, rows, strict=True)
    ]
    shuffled = next((edit.target for edit in task.edits if edit.keys.shuffle), "")
    by_function = any(check.python for check in task.keys.answer.checks.values())
    # What a log replied is one subject, under the prompt that replays the log, or else under the first.
    production = max(task.templates, key=lambda name: bool(task.templates[name].log))
    for name, template in task.templates.items():
        named, same = set(template.columns), dict[str, str]()
        replies = task.logged if name == production else {}
        for case, expected, cells, news in zip(task.ids, task.expected, rows, edited, strict=True):
            made: list[tuple[Edit | None, dict[str, str]]] = [
                (edit, cells | new)
                for edit, new in zip(task.edits, news, strict=True)
                # A group needs every case, also one that has its value already.
                if named & new.keys()
                and (edit.group or any(new[key] != cells[key] for key in named & new.keys()))
            ]
            logged = {key: task.logged_reply(header, cells[header]) for key, header in replies.items()}
            for edit, filling in [(None, cells), *made]:
                # A long system text is held once, and not once for every case.
                sent = tuple(
                    (role, same.setdefault(text, text), *more)
                    for role, text, *more in template.filled(filling)
                )
                placed = filling[shuffled] if shuffled and (edit is None or edit.keys.shuffle) else ""
                given = {
                    key: each.given(filling, template, sent, placed) for key, each in task.checks.items()
                }
                system, text = template.shown(sent)
                yield Prompt(
                    **shared,
                    protocol=name,
                    item=case,
                    conversation=sent,
                    system=same.setdefault(system, system),
                    text=text,
                    statement=filling[task.vary] if task.vary else "",
                    expected=expected,
                    tools=template.tools,
                    given=_held({key: each for key, each in given.items() if each}),
                    row=_held(filling) if by_function else "",
                    logged="" if edit else _held(logged),
                    version=edit.version if edit else "A",
                    role="change" if edit else "baseline",
                    condition=edit.condition if edit else UNCHANGED,
                    repeats=(0,) if edit else repeats,
                )


def conditions_table(rows: list[tuple[Any, ...]]) -> pd.DataFrame:
    """A row for each prompt and condition, made or not. The gate tells from it what two runs share."""
    columns = ["prompt_name", "version", "change", "value", "definition", "columns", "n_repeats"]
    return pd.DataFrame(rows, columns=[*columns, "group", "favourable", "n_cases"]).astype({"value": "str"})


def sheet_table(ids: list[str], rows: list[int], expected: list[str]) -> pd.DataFrame:
    facts = {"case": ids, "row": rows, "expected": [each or None for each in expected]}
    return pd.DataFrame(facts).astype({"expected": "str"})


def labels_table(labels: Sequence[str], cases: Counter[str]) -> pd.DataFrame:
    table = pd.DataFrame({"label": labels, "n_cases": [cases[each] for each in labels]})
    return table.astype({"label": "str", "n_cases": int})


def _conditions(task: Task, prompts: list[Prompt], stored: dict[str, str]) -> pd.DataFrame:
    def listed(columns: list[str]) -> str:
        return json.dumps([stored[each] for each in dict.fromkeys(columns) if each])

    rows: list[tuple[Any, ...]] = []
    for name, template in task.templates.items():
        read = listed([*template.columns, *task.checked])
        rows.append((name, "A", UNCHANGED, None, "", read, task.keys.repeats, "", ""))
        for edit in task.edits:
            made_of = edit.keys.name, edit.value or None, edit.definition, listed([edit.source])
            rows.append((name, edit.version, *made_of, 1, edit.group, edit.keys.favourable or ""))
    made = Counter((prompt.protocol, prompt.version) for prompt in prompts)
    return conditions_table([(*row, made[row[:2]]) for row in rows])


def task_suite(keys: TaskSection, models: Sequence[Model] = ()) -> Suite:
    # With scipy, which an attempt does without.
    from swaybench.suites.task.account import intake, open_first, outlook

    task = load_task(keys, models)
    if (size := len(task.ids) * len(task.templates) * (1 + len(task.edits))) > MAX_PROMPTS:
        raise InputError(
            f"task: cases x prompts x conditions make {size:,} messages, past the limit of {MAX_PROMPTS:,}; "
            "set `limit`, or use fewer prompts or changes"
        )
    prompts, stored = list(task_prompts(task)), _stored_names(list(task.cells))
    sheet = sheet_table(task.ids.tolist(), task.ids.index.tolist(), task.expected.tolist())
    own = task.cells.drop(columns=list({task.id_column, task.expected_column} - {None, *task.named}))
    examples = open_first(task, prompts)
    tables = {
        "task_sheet": sheet.join(own.rename(columns=stored).reset_index(drop=True)),
        "task_labels": labels_table(task.labels, task.in_sheet),
        "task_conditions": _conditions(task, prompts, stored),
        "intake": intake(task, examples[0]),
    }
    return Suite(prompts, tables, outlook(task, examples, models))
