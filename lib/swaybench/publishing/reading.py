"""Reading a site's data back. The data is not trusted: each reply is read again, and all must add up."""

import json
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import pandas as pd

from swaybench.banks.tables import score
from swaybench.publishing.archive import Archive, PublishedRun
from swaybench.publishing.compare import CHANGES, read_cells, unequal
from swaybench.publishing.downloads import CORRECTIONS
from swaybench.publishing.export import prompt_sha256
from swaybench.publishing.format import (
    OPEN_LANE,
    PLACE,
    RECORD,
    TABLES,
    RunRecord,
    SiteRecord,
    Unsound,
    as_lines,
    as_replies,
    lane_path,
    made_with,
    read_lines,
    reply_hashes,
    table_path,
)
from swaybench.runs.trials import READING, read_again, with_roles
from swaybench.show.worded import worded
from swaybench.suites.stability import lanes
from swaybench.suites.stability.bank.file import MAX_SCENARIOS
from swaybench.suites.stability.design import VERSIONS
from swaybench.suites.stability.keys import MAX_REPEATS
from swaybench.suites.suite import Tables

_MAY_BE_EMPTY = ("models", "progress", "prompts", "replies", "guard_counts", "reply_hashes")


def _files(folder: Path, record: SiteRecord) -> set[str]:
    """The files that `read_data` reads."""
    names = {RECORD}
    for run in record.runs:
        if run.status == "finished":
            names |= {lane_path(run), *(table_path(run.run_id, table) for table in TABLES)}
        else:
            names |= {table_path(run.run_id, table) for table in ("models", "protocols", "progress")}
    return {name for name in names if (folder / name).is_file()}


def _data(folder: Path, record: RunRecord, lines: pd.DataFrame) -> Tables:
    """A run's tables, in the shape that they have in its own folder."""
    read = {name: read_lines(folder, table_path(record.run_id, name), TABLES[name]) for name in TABLES}
    tables = {name: table for name, table in read.items() if len(table) or name in _MAY_BE_EMPTY}
    tables["replies"] = pd.concat([as_replies(lines), tables["replies"]], ignore_index=True)
    tables["open_lane"] = lines
    if tables["prompts"]["role"].isna().all():
        tables["prompts"] = with_roles(tables["prompts"].drop(columns=["role", "condition", "expected"]))
    if "protocols" in tables:
        tables["protocols"] = tables["protocols"].fillna({"versions": ", ".join(VERSIONS)})
    if "task_sheet" in tables:
        cells = tables["task_sheet"].pop("cells").map(json.loads)
        tables["task_sheet"] = tables["task_sheet"].join(pd.DataFrame(list(cells), dtype="str"))
    return tables


def _misread(run: PublishedRun) -> Iterator[str]:
    trials = run.trials
    again = read_again(trials, run.prompts)
    for at in trials.index[unequal(trials[READING], again[READING]).any(axis=1)]:
        trial = trials.loc[at]
        was, now = (" ".join(table.loc[at, READING[:3]].dropna()) for table in (trials, again))
        yield (
            f"the reply of {trial['model']} to {trial['protocol']} {trial['item']} (trial "
            f"{trial['trial_id']}) is listed as '{was}', but reads as '{now}'"
        )


def _rehashed(run: PublishedRun, closed: set[str]) -> Iterator[str]:
    listed = run.reply_hashes
    listed = listed[~((listed["bank"] == "stability") & listed["protocol"].isin(closed))]
    both = listed.merge(reply_hashes(run.trials), on=PLACE, how="outer")
    for each in both[(both["replies_sha256_x"] != both["replies_sha256_y"])].itertuples():
        yield (
            f"the replies of {each.model} to {each.protocol} do not match their hash: "
            "a reply was changed, added or removed"
        )


def _miscounted(run: PublishedRun, counts: pd.DataFrame, closed: set[str]) -> Iterator[str]:
    """Each prompt has its planned number of replies or counts, and the run's totals are their sums."""
    trials, progress = run.trials, run.progress
    if len(trials) != len(run.replies) or trials["trial_id"].duplicated().any():
        yield "a reply is listed twice, or belongs to no published prompt"
    if not counts["n"].between(0, MAX_REPEATS).all() or not counts["protocol_id"].isin(closed).all():
        yield "the guard lane's counts are out of range, or name a protocol that is not guarded"
    guard = counts.rename(columns={"protocol_id": "protocol"}).assign(bank="stability")
    found = pd.concat([trials[PLACE].assign(n=1), guard[[*PLACE, "n"]]]).groupby(PLACE)["n"].sum()
    totals = pd.concat([found, progress.set_index(PLACE), run.reply_hashes.set_index(PLACE)["n"]], axis=1)
    totals = totals.drop(index="judge", level="bank", errors="ignore").drop(columns="pending")
    for model, _, protocol in totals.index[totals.nunique(axis=1, dropna=False) > 1]:
        yield f"{model} does not have the planned number of replies to {protocol}"
    if len(counts):
        design = run.protocols.set_index("protocol_id")
        versions = design["versions"].str.count(",") + 1
        asked = guard.groupby(["model", "protocol", "scenario", "version"], as_index=False)["n"].sum()
        prompts = asked.groupby(["model", "protocol"])["n"].transform("size")
        whole = prompts == asked["protocol"].map(versions * design["n_scenarios"].clip(0, MAX_SCENARIOS))
        whole &= asked["n"] == asked["protocol"].map(design["repeats"])
        for model, protocol in asked.loc[~whole, ["model", "protocol"]].drop_duplicates().to_numpy():
            yield f"the counts of {model} on {protocol} do not add up to its repeats"


def _altered_prompts(run: PublishedRun) -> Iterator[str]:
    shown = run.prompts.dropna(subset="prompt")
    for each in shown[shown["prompt"].map(prompt_sha256) != shown["prompt_sha256"]].itertuples():
        yield f"the prompt {each.protocol} {each.item} {each.version} does not match its hash"


def _mislabelled(run: PublishedRun, lines: pd.DataFrame, site: SiteRecord) -> Iterator[str]:
    """An open-lane line repeats facts of its prompt and model, which must be theirs."""
    expected = as_lines(run.table("trials", bank="stability"), run.entry, site.runs)
    given, expected = (table.sort_values("trial_id", ignore_index=True) for table in (lines, expected))
    if len(given) != len(expected):
        yield f"{lane_path(run.entry)} does not hold just the replies to the open protocols"
        return
    for column, wrong in unequal(given, expected).items():
        for trial_id in given.loc[wrong, "trial_id"]:
            yield f"{lane_path(run.entry)}: trial {trial_id} has a wrong {column}"


def problems(archive: Archive) -> Iterator[str]:
    """All that is wrong with the data. Only the release that listed a reading can call it wrong."""
    site = archive.record
    for run in archive.runs:
        closed = lanes.guarded(run, site.opened)
        found = [*_misread(run)] if site.is_ours and run.entry.published_by == made_with() else []
        found += [*_rehashed(run, closed), *_altered_prompts(run)]
        for name in filter(run.has, ("guard_counts", "guard_recounts")):
            found += _miscounted(run, run.table(name), closed)
        for problem in found or _mislabelled(run, run.table("open_lane"), site):
            yield f"run {run.run_id}: {problem}"


def read_data(folder: Path, site: SiteRecord) -> Archive:
    """As it is listed: unchecked and unscored."""
    if len({run.run_id for run in site.runs}) < len(site.runs):
        raise Unsound(f"{RECORD} lists a run twice")
    year = lru_cache(maxsize=1)(partial(read_lines, folder, schema=OPEN_LANE))
    corrected = read_cells(folder / CORRECTIONS) if (folder / CORRECTIONS).is_file() else pd.DataFrame()
    archive = Archive(site, [], _files(folder, site), corrected.reindex(columns=CHANGES).astype("str"))
    for record in site.runs:
        lines = year(name := lane_path(record))
        known = [each.run_id for each in site.runs if each.status == "finished" and lane_path(each) == name]
        if not lines["run"].isin(known).all():
            raise Unsound(f"{name} holds a reply from no published run of that year")
        data = _data(folder, record, lines[lines["run"] == record.run_id])
        archive.every_run.append(PublishedRun(site, record, data))
    return archive


def scored(listed: Archive) -> Archive:
    """With today's readings, and all of today's tables."""
    today = Archive(listed.record, [], listed.files, listed.corrections)
    for each in listed.every_run:
        data = each.data | {"guard_counts": each.data.get("guard_recounts", each.guard_counts)}
        if each.finished and not (listed.record.is_ours and each.entry.published_by == made_with()):
            data["replies"] = read_again(data["replies"], data["prompts"])
        today.every_run.append(run := PublishedRun(listed.record, each.entry, data, today.every_run))
        if run.finished:
            run.save(**worded(score(run)))
    return today
