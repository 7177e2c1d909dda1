"""Collected replies that have a task's `answer`, as that task's prompts and tables."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from swaybench.answers.calls import as_call
from swaybench.core.errors import InputError, suggest
from swaybench.core.prompt import Prompt
from swaybench.inputs.sheets.account import Account, some
from swaybench.suites.imported.collected import Collected
from swaybench.suites.imported.conditions import NO_BASELINE, Condition, condition_key, roles_of, spellings
from swaybench.suites.imported.keys import RepliesSection
from swaybench.suites.imported.protocol import (
    Asked,
    Place,
    Problems,
    check_prompts,
    grouped,
    sample_ids,
    without_unchanged,
)
from swaybench.suites.suite import Tables
from swaybench.suites.task.answer import Wanted, check_favourable, read_answer
from swaybench.suites.task.design import conditions_table, labels_table, sheet_table
from swaybench.suites.task.keys import UNCHANGED
from swaybench.suites.task.sheet import answer_headers

SWAP = "swap"  # the one change that all the groups belong to
_PROMPT_NAME = "replies"  # where no column names a protocol
_ID = "id"  # the column of `task_sheet` by which two imports' cases are paired


def _conditions(
    replies: Sequence[Collected], section: RepliesSection, account: Account
) -> dict[tuple[str, str], Condition]:
    """By a row's condition and group. A group is never the baseline, which no group is compared with."""
    spelled = spellings(Counter(each.condition for each in replies))
    names = spellings(Counter(each.group for each in replies))
    baseline = next((key for key, role in roles_of(sorted(spelled), section).items() if role == "A"), None)
    stated = {condition_key(name): group for group, own in section.groups.items() for name in own}
    if stated and any(names.values()):
        raise InputError("replies.groups: the file has a column `group` too; map it to `ignore`")
    for name in [name for name in stated if name not in spelled]:
        raise InputError(f"replies.groups: no reply has the condition '{name}'; {suggest(name, [*spelled])}")
    if section.favourable and not (stated or any(names.values())):  # each condition is then a group
        stated = {key: name for key, name in spelled.items() if key != baseline}
    placed = {
        (name, group): (condition_key(name), stated.get(condition_key(name)) or names[condition_key(group)])
        for name, group in dict.fromkeys((each.condition, each.group) for each in replies)
    }
    n_groups = Counter(key for key, group in set(placed.values()) if group)
    if baseline in n_groups:
        if section.baseline:
            raise InputError(
                f"replies.baseline: '{section.baseline}' is in a group, so it cannot be the baseline"
            )
        baseline = None
    found = {}
    for row, (key, group) in placed.items():
        value = f"{spelled[key]} / {group}" if n_groups[key] > 1 and key else spelled[key] or group
        name = f"{SWAP}: {value}" if group else value or "no group"
        found[row] = (
            Condition("A", UNCHANGED) if key == baseline else Condition(f"B:{name}", name, group=group)
        )
    groups = sorted({each.group for each in found.values()} - {""})
    if (groups or section.favourable) and len(groups) < 2:
        raise InputError("replies: comparing groups takes two or more, beside any baseline")
    if groups:
        account.note("used", f"the groups {some(groups, 20)}", "groups")
    if others := sorted({each.name for each in found.values() if each.version != "A" and not each.group}):
        account.note("assumed", f"changes, which should not move an answer: {some(others, 12)}")
    if baseline is None:
        account.note("assumed", NO_BASELINE, "baseline")
    elif baseline:
        chosen = f"'{spelled[baseline]}' is the baseline"
        account.note("used" if section.baseline else "assumed", chosen, "baseline")
    return found


def _expected(
    replies: Sequence[Collected], section: RepliesSection, account: Account, problems: Problems
) -> tuple[Wanted, dict[str, str]]:
    """The answer, and the right one of each item that has it on any of its rows."""
    alike = defaultdict(list)
    for each in replies:
        alike[each.item, (each.expected, *each.fields)].append(each)
    rows = [own[0].row for own in alike.values()]
    at = dict(zip(rows if len(set(rows)) == len(rows) else range(len(rows)), alike.values(), strict=True))
    sheet = pd.DataFrame([cells for _, cells in alike], list(at), answer_headers(section), dtype="str")
    sheet = sheet.loc[:, sheet.ne("").any()]
    for file in {each.file for each in replies}:
        for header in sheet.columns:
            account.numbers[header] |= file.numbers[header]
    try:
        wanted = read_answer(section, sheet.index, sheet.get, {}, {}, "", account)
    except InputError as error:
        raise InputError(re.sub(r"\Atask\b", "replies", str(error))) from None
    check_favourable(wanted.answer, section.favourable, "replies.favourable")
    problems += [(at[row], text.partition(": ")[2]) for row, text in wanted.problems]
    first: dict[str, int] = {}
    for row in sheet.index[wanted.expected != ""]:
        item = at[row][0].item
        if wanted.expected[other := first.setdefault(item, row)] != wanted.expected[row]:
            problems.append((at[row], f"'{item}' has another right answer on row {at[other][0].row}"))
    return wanted, {item: wanted.expected[row] for item, row in first.items()}


def _from_zero(replies: list[Collected], ids: list[int]) -> list[int]:
    """Each model's repeats, in the order of the file's own numbers."""
    turns, numbers = Counter[tuple[str, str]](), [0] * len(ids)
    for at in sorted(range(len(ids)), key=ids.__getitem__):
        numbers[at] = turns[who := (replies[at].model, replies[at].run)]
        turns[who] += 1
    return numbers


def _tables(asked: Asked, conditions: Sequence[Condition], labels: Sequence[str], favourable: str) -> Tables:
    rows = {each.item: each.row for each, _, _ in sorted(asked, key=lambda one: -one[0].row)}
    expected, cases, repeats = {}, defaultdict(set), Counter[tuple[str, str]]()
    for _, prompt, _ in asked:
        expected[prompt.item] = prompt.expected
        cases[place := (prompt.protocol, prompt.version)].add(prompt.item)
        repeats[place] = max(repeats[place], len(prompt.repeats))
    made: list[tuple[Any, ...]] = []
    for name in sorted({protocol for protocol, _ in cases}):
        for version, condition, _, group in conditions:
            change, _, value = condition.partition(": ")
            facts = "", json.dumps([_ID]), repeats[name, version]
            rest = group, favourable * bool(group), len(cases[name, version])
            made.append((name, version, change, value or None, *facts, *rest))
    ids = list(expected)
    sheet = sheet_table(ids, [rows[each] for each in ids], list(expected.values()))
    return {
        "task_sheet": sheet.assign(**{_ID: ids}),
        "task_labels": labels_table(labels, Counter(expected.values())),
        "task_conditions": conditions_table(made),
    }


def cases_answered(
    replies: Sequence[Collected], section: RepliesSection, account: Account, problems: Problems
) -> tuple[Asked, Tables]:
    """Each reply with its prompt and repeat, and the task's tables. What is wrong is added to `problems`."""
    for role, cure in (("language", "condition"), ("options", "ignore")):
        files = {each.file for each in replies if getattr(each, role)}
        if len({getattr(each, role) for each in replies if each.file in files}) > 1:
            raise account.refusal(
                f"with `answer`, replies cannot differ in their {role}; map '{role}' to `{cure}`"
            )
    conditions = _conditions(replies, section, account)
    wanted, expected = _expected(replies, section, account, problems)
    names, tool = {each.version: each.name for each in conditions.values()}, wanted.answer.tool
    swaps = {each.version: each.group for each in conditions.values() if each.group}

    def place(each: Collected) -> Place:
        return Place(each.item, conditions[each.condition, each.group].version, text=each.prompt)

    asked: Asked = []
    for protocol, own in grouped(replies, lambda each: each.protocol).items():
        groups = grouped(own, place)
        check_prompts(groups, problems)
        # A group needs every case, also one that has its value already.
        groups = without_unchanged(groups, account, kept=swaps)
        for at, ids in sample_ids(groups, problems).items():
            repeats = _from_zero(groups[at], ids)
            prompt = Prompt(
                **wanted.answering._asdict(),
                bank="task",
                kind="case",
                protocol=protocol or _PROMPT_NAME,
                item=at.item,
                version=at.version,
                condition=names[at.version],
                text=at.text or f"Not recorded (item {at.item}, condition {names[at.version]})",
                tool=tool,
                expected=expected.get(at.item, ""),
                repeats=tuple(range(max(repeats) + 1)),
            )
            for each, repeat in zip(groups[at], repeats, strict=True):
                called = each._replace(reply=as_call(each.reply, tool)) if tool and each.reply else each
                asked.append((called, prompt, repeat))
    met = {(prompt.item, swaps[prompt.version]) for _, prompt, _ in asked if prompt.version in swaps}
    if met and len(met) == len(dict(met)):
        raise account.refusal("no item has replies in two groups, and groups are compared on the same items")
    labels = wanted.answer.whole.labels if section.answer and section.answer.is_label else ()
    return asked, _tables(asked, sorted(set(conditions.values())), labels, section.favourable or "")
