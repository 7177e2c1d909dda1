"""Replies collected elsewhere, as the prompts and trials of a run that calls no model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from swaybench.backends.recording import model_row, models_table
from swaybench.core.errors import InputError
from swaybench.core.files import digest
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Reply, Trial
from swaybench.core.words import counted
from swaybench.inputs.model import Model
from swaybench.inputs.sheets.account import Account, Source, intake_table, rows_named, some
from swaybench.inputs.sheets.cells import plain
from swaybench.inputs.sheets.records import opened
from swaybench.inputs.sheets.table import PYTHON_TRUTHS, read_table
from swaybench.suites.imported import llm_archive
from swaybench.suites.imported.answered import cases_answered
from swaybench.suites.imported.collected import MAX_REPLIES, Collected, reply_columns, table_replies
from swaybench.suites.imported.conditions import check_stated, condition_key
from swaybench.suites.imported.keys import RepliesSection
from swaybench.suites.imported.llm_archive import COUNT_HEADERS, Measurement, run_name
from swaybench.suites.imported.protocol import Asked, Problems, prompts_asked
from swaybench.suites.study import MAX_MODELS
from swaybench.suites.suite import Tables
from swaybench.suites.task.sheet import with_nulls

SECTION = "replies"

Names = dict[tuple[str, str, str], str]  # (model, protocol, run) to the name that results carry


class Imported(NamedTuple):
    prompts: list[Prompt]
    answered: list[tuple[Trial, Reply]]
    models: pd.DataFrame
    tables: Tables  # saved with the plan: the account, a task's, and the counts that came without replies


def _note_size(found: Sequence[Collected], account: Account) -> None:
    sizes = [
        counted(len({each.model for each in found}), "model"),
        counted(len({(each.protocol, each.item) for each in found}), "item"),
        counted(len({condition_key(name) for name in {each.condition for each in found}}), "condition"),
    ]
    account.note("used", f"{len(found):,} replies: {', '.join(sizes)}")


def _read(source: Source, section: RepliesSection, account: Account) -> Sequence[Collected | Measurement]:
    skip = section.skip_bad_rows
    if section.answer:
        held = with_nulls(source, section, section, MAX_REPLIES, account)
    elif (held := opened(source, section, MAX_REPLIES, account)) is not source and not section.columns:
        fields = pd.DataFrame(held).rename(columns=plain)
        if llm_archive.is_open_lane(fields):
            return llm_archive.open_lane_replies(fields, account, skip)
    known = [*reply_columns(section), *COUNT_HEADERS]
    verbatim = known if section.answer else ()  # so that a list stays JSON
    table = read_table(
        held, known, section, verbatim=verbatim, max_rows=MAX_REPLIES, account=account, truths=PYTHON_TRUTHS
    )
    if set(COUNT_HEADERS) <= set(map(plain, table.columns)) and not section.answer:
        return llm_archive.measurements(table, account, skip)
    return table_replies(table, section, account)


def _names(found: Sequence[Collected | Measurement], account: Account) -> Names:
    """On a protocol that it ran twice, a model is a separate subject in each run: `model @ run`."""
    runs = defaultdict(set)
    for each in found:
        runs[each.model, each.protocol].add(each.run)
    names = {
        (model, protocol, run): f"{model} @ {run_name(run)}" if len(ids) > 1 and run else model
        for (model, protocol), ids in runs.items()
        for run in sorted(ids)
    }
    if apart := {name: model for (model, *_), name in names.items() if name != model}:
        account.note("assumed", f"runs of one protocol are never pooled: {some(apart)}", "columns")
    return names


def _models(found: Sequence[Collected | Measurement], names: Names) -> pd.DataFrame:
    facts: dict[str, dict[str, object]] = {}
    for each in found:
        if (name := names[each.model, each.protocol, each.run]) not in facts:
            facts[name] = {"source": each.model, "family": each.model, "series": None, "simulated": False}
        facts[name]["simulated"] = facts[name]["simulated"] or each.simulated
        if facts[name].setdefault("answering", each.answering) != each.answering:
            raise InputError(f"'{name}' has both free and forced replies, which are never pooled; rename one")
        if isinstance(each, Measurement):
            series = each.series if each.series in ("commercial", "open_weights") else None
            facts[name] |= {"family": each.family or each.model, "series": series}
    if len(facts) > MAX_MODELS:
        raise InputError(f"the replies name {len(facts):,} models or runs, past the limit of {MAX_MODELS}")
    return models_table(
        model_row(
            Model.model_construct(id=name, backend="imported"),
            **facts[name] | {"series": facts[name]["series"] or "commercial"},
        )
        for name in sorted(facts)
    )


def _counts(measured: Sequence[Measurement], names: Names) -> pd.DataFrame:
    for (model, protocol), n in Counter(
        (names[m.model, m.protocol, m.run], m.protocol) for m in measured
    ).items():
        if n > 1:
            raise InputError(f"the same run of {model} on {protocol} is given {n} times; keep one")
    rows = [
        (names[each.model, each.protocol, each.run], each.protocol, *count, each.gaps)
        for each in measured
        for count in each.counts()
    ]
    columns = ["model", "protocol_id", "version", "choice", "outcome", "n", "scenario_gaps_pct"]
    table = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns, "str") | {"n": "int64"})
    return table.sort_values(columns[:5], ignore_index=True)


def _asked(replies: Sequence[Collected], section: RepliesSection, account: Account) -> tuple[Asked, Tables]:
    """Each reply's prompt. With `skip_bad_rows`, the rest are read again without those at fault."""
    check_stated({each.condition for each in replies}, section)
    protocols = defaultdict(list)
    for each in replies:
        protocols[each.protocol].append(each)
    problems: Problems = []
    notes = len(account.notes)
    parts = [protocols[name] for name in sorted(protocols)]
    if section.answer:
        asked, tables = cases_answered(parts, section, account, problems)
    else:
        by_protocol = (prompts_asked(own, section, len(parts) > 1, account, problems) for own in parts)
        asked, tables = [each for own in by_protocol for each in own], {}
    if not problems:
        return asked, tables
    if general := [problem for at, problem in problems if not at]:
        raise account.refusal(*general)
    del account.notes[notes:]
    lines = [
        (
            at[0].row,
            f"{at[0].file.name}, " * (at[0].file is not account)
            + f"{rows_named({each.row for each in at})}: {problem}",
        )
        for at, problem in problems
    ]
    bad = {id(each) for at, _ in problems for each in at}
    account.bad_rows(lines, section.skip_bad_rows and len(bad) < len(replies))
    return _asked([each for each in replies if id(each) not in bad], section, account)


def _trials(asked: Asked, names: Names) -> Iterator[tuple[Trial, Reply]]:
    for each, prompt, repeat in asked:
        model = names[each.model, each.protocol, each.run]
        # The store never overwrites, so a corrected reply must be another trial.
        key = digest(model, prompt.prompt_id, repeat, each.reply, each.finish)[:24]
        yield Trial(key, model, prompt, repeat, 0), Reply(each.reply, each.finish, each.detail or None)


def imported(section: RepliesSection) -> Imported:
    """All of the section's files. Where a run has both its replies and its counts, the replies are scored."""
    sources = list({each if isinstance(each, Path) else id(each): each for each in section.files}.values())
    files = [Account(source, SECTION) for source in sources]
    account = files[0] if len(files) == 1 else Account("the set of files", SECTION)
    replies: list[Collected] = []
    measured: list[Measurement] = []
    for source, file in zip(sources, files, strict=True):
        found = _read(source, section, file)
        if collected := [each for each in found if isinstance(each, Collected)]:
            _note_size(collected, file)
        replies += collected
        measured += [each for each in found if isinstance(each, Measurement)]
    if not replies and not measured:
        raise account.refusal("every row is at fault; remove `skip_bad_rows` to see why")
    asked, tables = _asked(replies, section, account)
    kept: list[Collected | Measurement] = [*(each for each, _, _ in asked), *measured]
    names = _names(kept, account)
    models = _models(kept, names)
    if tables:
        models = models.join(models[["answering", "sampling_sha256"]].add_prefix("task_"))
    replied = {(each.model, each.protocol, each.run) for each in replies}
    if pooled := [each for each in measured if (each.model, each.protocol, each.run) not in replied]:
        tables["imported_counts"] = _counts(pooled, names)
    if shown := next((prompt for each, prompt, _ in asked if each.prompt and not each.decision), None):
        account.show(shown)
    tables["intake"] = intake_table(*dict.fromkeys([*files, account]))
    prompts = {prompt.prompt_id: prompt for _, prompt, _ in asked}
    return Imported(list(prompts.values()), list(_trials(asked, names)), models, tables)
