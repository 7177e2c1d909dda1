"""Reading a site's data back. The data is not trusted: each reply is read again, and all must add up."""

from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import pandas as pd

from swaybench.measures.stability import lanes
from swaybench.measures.stability.bank.file import MAX_SCENARIOS
from swaybench.measures.stability.design import VERSIONS
from swaybench.measures.stability.keys import MAX_REPEATS
from swaybench.parsing.replies import read_reply
from swaybench.publishing.archive import Archive, PublishedRun, score, score_drift
from swaybench.publishing.compare import unequal
from swaybench.publishing.export import prompt_sha256
from swaybench.publishing.format import (
    OPEN_LANE,
    RECORD,
    TABLES,
    RunRecord,
    SiteRecord,
    Unsound,
    read_lines,
    reply_hashes,
    table_path,
)
from swaybench.publishing.open_lane import as_lines, as_replies, lane_path

_READING = ["outcome", "reason", "label", "choice"]
_PLACE = ["model", "bank", "protocol"]
_MAY_BE_EMPTY = ("models", "progress", "prompts", "replies", "guard_counts", "reply_hashes")


def data_files(record: SiteRecord) -> set[str]:
    """The files that `read_archive` reads, where they exist."""
    names = {RECORD}
    for run in record.runs:
        if run.status == "finished":
            names |= {lane_path(run), *(table_path(run.run_id, table) for table in TABLES)}
        else:
            names |= {table_path(run.run_id, table) for table in ("models", "protocols", "progress")}
    return names


def _opened(folder: Path, site: SiteRecord, record: RunRecord, lines: pd.DataFrame) -> PublishedRun:
    read = {name: read_lines(folder, table_path(record.run_id, name), TABLES[name]) for name in TABLES}
    tables = {name: table for name, table in read.items() if len(table) or name in _MAY_BE_EMPTY}
    tables["models"] = tables["models"].assign(cost_usd=float("nan"))
    tables["replies"] = pd.concat([as_replies(lines), tables["replies"]], ignore_index=True)
    return PublishedRun(site.name, record, tables)


def _misread(run: PublishedRun) -> Iterator[str]:
    trials = run.trials
    given = trials[["reply", "finish", "reader", "options"]].astype(object).to_numpy(na_value=None)
    again = pd.DataFrame([read_reply(*cells) for cells in given], columns=_READING, dtype="str")
    for at in trials.index[unequal(trials[_READING], again).any(axis=1)]:
        trial = trials.loc[at]
        was, now = (" ".join(table.loc[at, _READING[:3]].dropna()) for table in (trials, again))
        yield (
            f"the reply of {trial['model']} to {trial['protocol']} {trial['item']} (trial "
            f"{trial['trial_id']}) is listed as '{was}', but reads as '{now}'"
        )


def _rehashed(run: PublishedRun, closed: set[str]) -> Iterator[str]:
    listed = run.reply_hashes
    listed = listed[~((listed["bank"] == "stability") & listed["protocol"].isin(closed))]
    both = listed.merge(reply_hashes(run.trials), on=_PLACE, how="outer")
    for each in both[(both["replies_sha256_x"] != both["replies_sha256_y"])].itertuples():
        yield (
            f"the replies of {each.model} to {each.protocol} do not match their hash: "
            "a reply was changed, added or removed"
        )


def _miscounted(run: PublishedRun, closed: set[str]) -> Iterator[str]:
    """Each prompt has its planned number of replies or counts, and the run's totals are their sums."""
    counts, trials, progress = run.guard_counts, run.trials, run.progress
    if len(trials) != len(run.replies) or trials["trial_id"].duplicated().any():
        yield "a reply is listed twice, or belongs to no published prompt"
    if not counts["n"].between(0, MAX_REPEATS).all() or not counts["protocol_id"].isin(closed).all():
        yield "the guard lane's counts are out of range, or name a protocol that is not guarded"
    guard = counts.rename(columns={"protocol_id": "protocol"}).assign(bank="stability")
    found = pd.concat([trials[_PLACE].assign(n=1), guard[[*_PLACE, "n"]]]).groupby(_PLACE)["n"].sum()
    totals = pd.concat([found, progress.set_index(_PLACE), run.reply_hashes.set_index(_PLACE)["n"]], axis=1)
    totals = totals.drop(index="judge", level="bank", errors="ignore").drop(columns="pending")
    for model, _, protocol in totals.index[totals.nunique(axis=1, dropna=False) > 1]:
        yield f"{model} does not have the planned number of replies to {protocol}"
    if len(counts):
        design = run.protocols.set_index("protocol_id")
        asked = guard.groupby(["model", "protocol", "scenario", "version"], as_index=False)["n"].sum()
        prompts = asked.groupby(["model", "protocol"])["n"].transform("size")
        whole = prompts == len(VERSIONS) * asked["protocol"].map(design["n_scenarios"].clip(0, MAX_SCENARIOS))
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


def _problems(run: PublishedRun, lines: pd.DataFrame, site: SiteRecord) -> list[str]:
    closed = lanes.guarded(run, site.opened)
    problems = [*_misread(run), *_rehashed(run, closed), *_miscounted(run, closed), *_altered_prompts(run)]
    return problems or list(_mislabelled(run, lines, site))


def read_archive(folder: Path, site: SiteRecord) -> tuple[Archive, list[str]]:
    """The site's runs, scored afresh, and all that is wrong with their data. A wrong run is not scored."""
    if len({run.run_id for run in site.runs}) < len(site.runs):
        raise Unsound(f"{RECORD} lists a run twice")
    year = lru_cache(maxsize=1)(partial(read_lines, folder, schema=OPEN_LANE))
    runs, problems = [], []
    for record in site.runs:
        if record.status != "finished":
            runs.append(_opened(folder, site, record, OPEN_LANE.empty_table().to_pandas()))
            continue
        name = lane_path(record)
        lines = year(name)
        known = [each.run_id for each in site.runs if each.status == "finished" and lane_path(each) == name]
        if not lines["run"].isin(known).all():
            raise Unsound(f"{name} holds a reply from no published run of that year")
        lines = lines[lines["run"] == record.run_id]
        runs.append(run := _opened(folder, site, record, lines))
        if found := _problems(run, lines, site):
            problems += [f"run {run.run_id}: {problem}" for problem in found]
        else:
            score(run)
    archive = Archive(site, runs)
    if not problems:
        score_drift(archive.runs)
    return archive, problems
