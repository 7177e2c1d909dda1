"""Publishing again: the replies stay, what is now withheld goes, and each figure that moves is listed."""

import json
import shutil
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

import pandas as pd

from swaybench.core.errors import InputError, SwaybenchError, problem_list
from swaybench.core.texts import among
from swaybench.publishing import checksums
from swaybench.publishing.archive import Archive, PublishedRun
from swaybench.publishing.compare import changes, figures
from swaybench.publishing.downloads import CORRECTIONS, COVERAGE
from swaybench.publishing.format import (
    PLACE,
    RECORD,
    TABLES,
    allowed,
    made_with,
    read_lines,
    read_record,
    reply_hashes,
    table_path,
)
from swaybench.publishing.reading import read_data
from swaybench.publishing.replacing import site_entries
from swaybench.runs.trials import READING
from swaybench.suites.suite import Tables


def earlier_site(folder: Path, name: str) -> Archive | None:
    """The data of the study's site in `folder`, or None if that is new or empty. Refuses any other."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder for the site")
    if not folder.exists() or all(path.name in checksums.LITTER for path in site_entries(folder)):
        return None
    if not (folder / RECORD).is_file():
        raise InputError(f"{folder} is not empty and is not a swaybench site; name a new or empty folder")
    harms = [
        f"{file} is not part of the site and would be deleted; move it away"
        if fault == "added"
        else f"{file} is {fault}, so what was published is not known; restore it, or publish to a new folder"
        for fault, file in checksums.faults(folder)
        if fault == "added" or file.endswith((RECORD, checksums.SUMS, ".csv", ".jsonl"))
    ]
    if harms:
        raise problem_list(folder, harms, shown=10)
    if (record := read_record(folder)).name != name:
        raise InputError(f"{folder} is the site of the study '{record.name}'; name another folder")
    return read_data(folder, record)


def _places(table: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[PLACE])


def as_published(trials: pd.DataFrame, old: PublishedRun) -> pd.DataFrame:
    """The run's trials, with the reasoning and readings that were published. Refuses a changed reply.

    A hash of formats 1 and 2 covers the reasoning as that release cut it from the reply. A guard protocol's
    is not public, so once the run is read again only the number of such replies can be matched.
    """
    foreign, listed = old.entry.published_by != made_with(), old.reply_hashes
    replies, public = old.replies.set_index("trial_id"), among(trials["trial_id"], old.replies["trial_id"])
    as_cut = listed.merge(reply_hashes(trials[~public].assign(reasoning=trials["cut"])))
    recut = trials[~public & trials["cut"].notna() & trials["reasoning"].isna() & foreign]
    trials = trials.assign(
        reasoning=trials["reasoning"].mask(_places(trials).isin(_places(as_cut)), trials["cut"])
    )
    for column in ["reasoning", *READING] if foreign else ["reasoning"]:
        trials[column] = trials[column].mask(public, trials["trial_id"].map(replies[column]))
    now = reply_hashes(trials[public | (trials["bank"] != "judge")])
    both = listed.merge(now, "left", PLACE, suffixes=("", "_now"))
    excused = _places(both).isin(_places(recut)) & (both["n"] == both["n_now"])
    for each in both[(both["replies_sha256"] != both["replies_sha256_now"]) & ~excused].itertuples():
        raise SwaybenchError(
            f"nothing was published, because a published reply would change: in run {old.run_id}, those of "
            f"{each.model} to {each.protocol}. Restore the run, or publish to a new folder."
        )
    return trials


def guard_as_published(tables: Tables, old: PublishedRun, closed: Collection[str]) -> Tables:
    """Another release's counts and hashes of the guard lane stay. Today's counts join them if they differ."""
    counts = old.table("guard_counts", protocol_id=list(closed))
    if old.entry.published_by == made_with() or counts.empty:
        return {}
    hashes, kept = tables["reply_hashes"], old.table("reply_hashes", bank="stability", protocol=list(closed))
    hashes = pd.concat([kept, hashes]).drop_duplicates(PLACE).sort_values(PLACE)
    was, now = (allowed(each, TABLES["guard_counts"]) for each in (counts, tables["guard_counts"]))
    recounts = {} if was.equals(now) else {"guard_recounts": tables["guard_counts"]}
    return {"guard_counts": counts, "reply_hashes": hashes, **recounts}


def keep_files(old: Path, new: Path, run_id: str) -> None:
    """A file whose cells all stand is kept as it is, though today's would have more columns."""
    for table, schema in TABLES.items():
        if table == "task_labels" and read_lines(new, table_path(run_id, table), schema)["n_cases"].any():
            continue  # the figures are weighed by that column
        if (old / (name := table_path(run_id, table))).is_file() and (new / name).is_file():
            with (old / name).open("rb") as file:
                columns = list(json.loads(file.readline()))
            if read_lines(old, name, schema)[columns].equals(read_lines(new, name, schema)[columns]):
                shutil.copyfile(old / name, new / name)


def withdrawn(old: Archive, new: Archive) -> Iterator[str]:
    """What each run of the `old` site has that the `new` one withholds."""
    runs = {run.run_id: run for run in new.every_run}
    for was in old.runs:
        if (now := runs.get(was.run_id)) is None:
            yield f"all of run {was.run_id}"
            continue
        banks = set(was.progress["bank"]) - set(now.progress["bank"])
        gone = [f"the prompts and replies of `{bank}`" for bank in sorted(banks)]
        gone += [f"the section `{key}`" for key in new.record.withheld if key in was.entry.study]
        gone += [f"the model {each}" for each in was.entry.models if each not in now.entry.models]
        for name, key in {"models": "model", "prompts": "prompt_id", "task_sheet": "case"}.items():
            if now.has(name) and was.has(name):
                before = was.table(name, **{key: now.table(name)[key]}).count()
                after = now.table(name, **{key: was.table(name)[key]}).count()
                fewer = before.index[before > after.reindex(before.index, fill_value=0)]
                gone += [f"{', '.join(fewer)} in {name}"] * bool(len(fewer))
        if gone:
            yield f"of run {was.run_id}, {'; '.join(gone)}"


def moved_figures(folder: Path, old: Archive, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each figure of the runs of the site in `folder` that `tables` give otherwise."""
    runs = [run.run_id for run in old.runs]
    results = {
        name: table[table["run"].isin(runs)] if "run" in table else table
        for name, table in tables.items()
        if name not in (COVERAGE, CORRECTIONS)
    }
    # LLM-Archive's run_id counts a day's runs, so it shifts if an earlier one is finished late.
    return figures(changes(folder, results, ignoring=("run_id", "run_date")))


def _words(archive: Archive) -> set[str]:
    columns = (
        table[name]
        for run in archive.every_run
        for table in run.data.values()
        for name in table.select_dtypes("str")
    )
    return {word for column in columns for cell in column.dropna().unique() for word in cell.split(", ")}


def corrections(folder: Path, old: Archive, new: Archive, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Those listed before, and the new ones. None tells of what is now withheld."""
    moved = moved_figures(folder, old, tables)
    if old.record.is_ours:  # then a figure that was blank is one that an option adds
        moved = moved.query("old != ''")
    listed = pd.concat([old.corrections, moved], ignore_index=True)
    if not any(withdrawn(old, new)):
        return listed
    hidden = _words(old) - _words(new) - {""}
    said = listed["run"].str.cat(listed[["model", "row", "old", "new"]], sep=", ").str.split(", ")
    return figures(
        listed[said.map(hidden.isdisjoint) & (listed["new"] != "") & listed["file"].isin(list(tables))]
    )
