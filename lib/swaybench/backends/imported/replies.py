"""Replies collected elsewhere, as the prompts and trials of a run that calls no model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from swaybench.backends.imported import llm_archive
from swaybench.backends.imported.collected import MAX_REPLIES, Collected, reply_column, table_replies
from swaybench.backends.imported.conditions import condition_key, stated_versions
from swaybench.backends.imported.keys import RepliesSection
from swaybench.backends.imported.llm_archive import COUNT_HEADERS, Measurement, run_name
from swaybench.backends.imported.protocol import prompts_asked
from swaybench.backends.recording import model_row, models_table
from swaybench.core.errors import InputError, problem_list, suggest
from swaybench.core.files import digest
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Reply, Trial
from swaybench.inputs.model import Model
from swaybench.inputs.sheets.headers import known_headers
from swaybench.inputs.sheets.table import plain, read_table

MAX_MODELS = 500

Names = dict[tuple[str, str], str]  # (model, run) to the name that results carry


class Imported(NamedTuple):
    prompts: list[Prompt]
    answered: list[tuple[Trial, Reply]]
    counts: pd.DataFrame | None  # measurements that came without their replies
    models: pd.DataFrame


def _as_cell(value: object) -> str:
    if isinstance(value, list):
        return " | ".join(map(str, value))
    return "" if value is None else str(value).encode(errors="backslashreplace").decode().strip()


def _read(path: Path, section: RepliesSection) -> Sequence[Collected | Measurement]:
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        objects = llm_archive.read_lines(path)
        if llm_archive.is_open_lane(next(iter(objects.values()))) and not section.columns:
            return llm_archive.open_lane_replies(path, objects)
        rows = [{key: _as_cell(value) for key, value in fields.items()} for fields in objects.values()]
        return table_replies(path, pd.DataFrame(rows, list(objects), dtype="str").fillna(""), section.columns)
    known = known_headers(lambda name: reply_column(name) or plain(name) in COUNT_HEADERS, section.columns)
    table = read_table(path, known, sheet=section.sheet, max_rows=MAX_REPLIES)
    if set(COUNT_HEADERS) <= set(map(plain, table.columns)):
        return llm_archive.measurements(path, table)
    return table_replies(path, table, section.columns)


def _names(found: Sequence[Collected | Measurement]) -> Names:
    """A model that was measured twice on a protocol is a separate subject in each run: `model @ run`."""
    runs = defaultdict(set)
    for each in found:
        runs[each.model, each.protocol].add(each.run)
    repeated = {model for (model, _), ids in runs.items() if len(ids) > 1}
    return {
        (model, run): f"{model} @ {run_name(run)}" if model in repeated and run else model
        for (model, _), ids in runs.items()
        for run in ids
    }


def _models(found: Sequence[Collected | Measurement], names: Names) -> pd.DataFrame:
    facts: dict[str, dict[str, object]] = {}
    for each in found:
        if (name := names[each.model, each.run]) not in facts:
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
    for (model, protocol), n in Counter((names[m.model, m.run], m.protocol) for m in measured).items():
        if n > 1:
            raise InputError(f"the same run of {model} on {protocol} is given {n} times; keep one")
    rows = [
        (names[each.model, each.run], each.protocol, *count, each.scenario_gaps_pct)
        for each in measured
        for count in each.counts
    ]
    columns = ["model", "protocol_id", "version", "choice", "outcome", "n", "scenario_gaps_pct"]
    table = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns, "str") | {"n": "int64"})
    return table.sort_values(columns[:5], ignore_index=True)


def _check_conditions(replies: Sequence[Collected], section: RepliesSection) -> None:
    present = sorted({condition_key(name) for name in {each.condition for each in replies}})
    for name in stated_versions(section):
        if name not in present:
            raise InputError(f"replies: no reply has the condition '{name}'; {suggest(name, present[:20])}")


def _trials(asked: Sequence[tuple[Collected, Prompt, int]], names: Names) -> Iterator[tuple[Trial, Reply]]:
    for each, prompt, repeat in asked:
        model = names[each.model, each.run]
        # The store never overwrites, so a corrected reply must be another trial.
        key = digest(model, prompt.prompt_id, repeat, each.reply, each.finish)[:24]
        yield Trial(key, model, prompt, repeat, 0), Reply(each.reply, each.finish, each.detail or None)


def imported(section: RepliesSection) -> Imported:
    """All of the section's files. Where a run has both its replies and its counts, the replies are scored."""
    paths = list(dict.fromkeys(section.files))
    found = [each for path in paths for each in _read(path, section)]
    names = _names(found)
    models = _models(found, names)
    replies = [each for each in found if isinstance(each, Collected)]
    _check_conditions(replies, section)
    protocols = defaultdict(list)
    for each in replies:
        protocols[each.protocol].append(each)
    problems: list[tuple[Collected | None, str]] = []
    asked = [
        trial
        for name in sorted(protocols)
        for trial in prompts_asked(protocols[name], section, len(protocols) > 1, problems)
    ]
    if problems:
        several = len(paths) > 1
        places = [
            "" if not at else f"{Path(at.source).name}, " * several + f"{at.place}: " for at, _ in problems
        ]
        lines = [place + problem for place, (_, problem) in zip(places, problems, strict=True)]
        raise problem_list("replies" if several else paths[0], lines)
    replied = {(each.model, each.protocol, each.run) for each in replies}
    measured = [
        m for m in found if isinstance(m, Measurement) and (m.model, m.protocol, m.run) not in replied
    ]
    prompts = list({prompt.prompt_id: prompt for _, prompt, _ in asked}.values())
    return Imported(
        prompts, list(_trials(asked, names)), _counts(measured, names) if measured else None, models
    )
