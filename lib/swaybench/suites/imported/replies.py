"""Replies collected elsewhere, as the prompts and trials of a run that calls no model."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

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
from swaybench.suites.imported.protocol import Asked, Problems, grouped, prompts_asked
from swaybench.suites.study import MAX_MODELS
from swaybench.suites.suite import Tables
from swaybench.suites.task.sheet import with_nulls

SECTION = "replies"

Found = Collected | Measurement
Namer = Callable[[Found], str]  # the name that results carry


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


def _read(source: Source, section: RepliesSection, account: Account) -> Sequence[Found]:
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


def _namer(found: Sequence[Found], account: Account) -> Namer:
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
    return lambda each: names[each.model, each.protocol, each.run]


def _model_row(name: str, own: Sequence[Found]) -> dict[str, Any]:
    if len({each.answering for each in own}) > 1:
        raise InputError(f"'{name}' has both free and forced replies, which are never pooled; rename one")
    family, series = (own[-1].family, own[-1].series) if isinstance(own[-1], Measurement) else ("", "")
    return model_row(
        Model.model_construct(id=name, backend="imported"),
        source=own[0].model,
        family=family or own[0].model,
        series="open_weights" if series == "open_weights" else "commercial",
        simulated=any(each.simulated for each in own),
        answering=own[0].answering,
    )


def _counts(measured: Sequence[Measurement], name: Namer) -> pd.DataFrame:
    for (model, protocol), n in Counter((name(each), each.protocol) for each in measured).items():
        if n > 1:
            raise InputError(f"the same run of {model} on {protocol} is given {n} times; keep one")
    rows = [(name(each), each.protocol, *count, each.gaps) for each in measured for count in each.counts()]
    columns = ["model", "protocol_id", "version", "choice", "outcome", "n", "scenario_gaps_pct"]
    table = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns, "str") | {"n": "int64"})
    return table.sort_values(columns[:5], ignore_index=True)


def _asked(replies: Sequence[Collected], section: RepliesSection, account: Account) -> tuple[Asked, Tables]:
    """Each reply's prompt. With `skip_bad_rows`, the rest are read again without those at fault."""
    check_stated({each.condition for each in replies}, section)
    problems: Problems = []
    notes = len(account.notes)
    if section.answer:
        asked, tables = cases_answered(replies, section, account, problems)
    else:
        parts = grouped(replies, lambda each: each.protocol).values()
        by_protocol = (prompts_asked(own, section, len(parts) > 1, account, problems) for own in parts)
        asked, tables = [each for own in by_protocol for each in own], {}
    if not problems:
        return asked, tables
    del account.notes[notes:]
    lines = []
    for at, problem in problems:
        file = "" if at[0].file is account else f"{at[0].file.name}, "
        lines.append((at[0].row, f"{file}{rows_named({each.row for each in at})}: {problem}"))
    bad = {id(each) for at, _ in problems for each in at}
    account.bad_rows(lines, section.skip_bad_rows and len(bad) < len(replies))
    return _asked([each for each in replies if id(each) not in bad], section, account)


def _answered(model: str, each: Collected, prompt: Prompt, repeat: int) -> tuple[Trial, Reply]:
    """The store never overwrites, so a corrected reply must be another trial."""
    key = digest(model, prompt.prompt_id, repeat, each.reply, each.finish)[:24]
    return Trial(key, model, prompt, repeat, 0), Reply(each.reply, each.finish, each.detail or None)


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
    kept: list[Found] = [*(each for each, _, _ in asked), *measured]
    name = _namer(kept, account)
    if len(subjects := grouped(kept, name)) > MAX_MODELS:
        raise InputError(f"the replies name {len(subjects):,} models or runs, past the limit of {MAX_MODELS}")
    models = models_table(_model_row(*each) for each in subjects.items())
    if tables:
        models = models.join(models[["answering", "sampling_sha256"]].add_prefix("task_"))
    replied = {(each.model, each.protocol, each.run) for each in replies}
    if pooled := [each for each in measured if (each.model, each.protocol, each.run) not in replied]:
        tables["imported_counts"] = _counts(pooled, name)
    if shown := next((prompt for each, prompt, _ in asked if each.prompt and not each.decision), None):
        account.show(shown)
    tables["intake"] = intake_table(*dict.fromkeys([*files, account]))
    prompts = {prompt.prompt_id: prompt for _, prompt, _ in asked}
    answered = [_answered(name(each), each, prompt, repeat) for each, prompt, repeat in asked]
    return Imported(list(prompts.values()), answered, models, tables)
