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
from swaybench.suites.imported.conditions import Condition, baseline_of, condition_key, spellings
from swaybench.suites.imported.keys import RepliesSection
from swaybench.suites.imported.protocol import (
    Asked,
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


def _groups(replies: Sequence[Collected], section: RepliesSection, spelled: dict[str, str]) -> dict[str, str]:
    """The group of each condition that the study gives one. With `favourable` alone, each is its own."""
    if any(each.group for each in replies):
        if section.groups:
            raise InputError("replies.groups: the file has a column `group` too; map it to `ignore`")
        return {}
    stated = {condition_key(name): group for group, names in section.groups.items() for name in names}
    for name in [name for name in stated if name not in spelled]:
        raise InputError(f"replies.groups: no reply has the condition '{name}'; {suggest(name, [*spelled])}")
    if stated or not section.favourable:
        return stated
    baseline = baseline_of(list(spelled), section)
    return {key: name for key, name in spelled.items() if key != baseline}


def _conditions(
    replies: Sequence[Collected], section: RepliesSection, account: Account
) -> dict[tuple[str, str], Condition]:
    """By a row's condition and group. A group is never the baseline, which no group is compared with."""
    spelled = spellings(Counter(each.condition for each in replies))
    stated, names = _groups(replies, section, spelled), spellings(Counter(each.group for each in replies))
    placed = {
        (name, group): (condition_key(name), stated.get(condition_key(name)) or names[condition_key(group)])
        for name, group in dict.fromkeys((each.condition, each.group) for each in replies)
    }
    n_groups = Counter(key for key, group in set(placed.values()) if group)
    baseline = baseline_of(list(spelled), section)
    if baseline in n_groups and section.baseline:
        raise InputError(
            f"replies.baseline: '{section.baseline}' is in a group, so it cannot be the baseline"
        )
    baseline = None if baseline in n_groups else baseline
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
        account.note(
            "assumed", "no condition is the baseline, so all are compared with each other", "baseline"
        )
    elif baseline:
        account.note(
            "used" if section.baseline else "assumed", f"'{spelled[baseline]}' is the baseline", "baseline"
        )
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


def _prompts(
    replies: Sequence[Collected],
    conditions: dict[tuple[str, str], Condition],
    wanted: Wanted,
    expected: dict[str, str],
    account: Account,
    problems: Problems,
) -> Asked:
    """Those of one protocol, which stands for one of a task's prompts."""
    by_version, tool = {each.version: each for each in conditions.values()}, wanted.answer.tool
    groups = grouped(replies, lambda each: conditions[each.condition, each.group])
    check_prompts(groups, problems)
    # A group needs every case, also one that has its value already.
    groups = without_unchanged(
        groups, account, kept={each.version for each in by_version.values() if each.group}
    )
    found: Asked = []
    for asked, ids in sample_ids(groups, problems).items():
        repeats, name = _from_zero(groups[asked], ids), by_version[asked.version].name
        prompt = Prompt(
            **wanted.answering._asdict(),
            bank="task",
            kind="case",
            protocol=replies[0].protocol or _PROMPT_NAME,
            item=asked.item,
            version=asked.version,
            condition=name,
            text=asked.text or f"Not recorded (item {asked.item}, condition {name})",
            tool=tool,
            expected=expected.get(asked.item, ""),
            repeats=tuple(range(max(repeats) + 1)),
        )
        found += [
            (each._replace(reply=as_call(each.reply, tool)) if tool and each.reply else each, prompt, repeat)
            for each, repeat in zip(groups[asked], repeats, strict=True)
        ]
    return found


def _tables(asked: Asked, conditions: Sequence[Condition], labels: Sequence[str], favourable: str) -> Tables:
    prompts = {prompt.prompt_id: prompt for _, prompt, _ in asked}.values()
    rows = {each.item: each.row for each, _, _ in sorted(asked, key=lambda one: -one[0].row)}
    expected = {prompt.item: prompt.expected for prompt in prompts}
    cases, repeats = defaultdict(set), Counter[tuple[str, str]]()
    for prompt in prompts:
        cases[place := (prompt.protocol, prompt.version)].add(prompt.item)
        repeats[place] = max(repeats[place], len(prompt.repeats))
    made: list[tuple[Any, ...]] = []
    for name in sorted({prompt.protocol for prompt in prompts}):
        for version, condition, _, group in conditions:
            change, _, value = condition.partition(": ")
            facts = "", json.dumps([_ID]), repeats[name, version]
            rest = group, favourable * bool(group), len(cases[name, version])
            made.append((name, version, change, value or None, *facts, *rest))
    ids = list(expected)
    return {
        "task_sheet": sheet_table(ids, [rows[each] for each in ids], list(expected.values())).assign(
            **{_ID: ids}
        ),
        "task_labels": labels_table(labels, Counter(expected.values())),
        "task_conditions": conditions_table(made),
    }


def cases_answered(
    protocols: Sequence[Sequence[Collected]], section: RepliesSection, account: Account, problems: Problems
) -> tuple[Asked, Tables]:
    """Each reply with its prompt and repeat, and the task's tables. What is wrong is added to `problems`."""
    replies = [each for own in protocols for each in own]
    conditions = _conditions(replies, section, account)
    wanted, expected = _expected(replies, section, account, problems)
    asked = [
        each for own in protocols for each in _prompts(own, conditions, wanted, expected, account, problems)
    ]
    listed = sorted(set(conditions.values()))
    groups = {each.version: each.group for each in listed if each.group}
    met = Counter(
        item for item, _ in {(p.item, groups[p.version]) for _, p, _ in asked if p.version in groups}
    )
    if met and max(met.values()) < 2:
        problems.append(((), "no item has replies in two groups, and groups are compared on the same items"))
    labels = wanted.answer.whole.labels if section.answer and section.answer.is_label else ()
    return asked, _tables(asked, listed, labels, section.favourable or "")
