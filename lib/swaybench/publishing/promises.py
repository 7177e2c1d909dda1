"""What an earlier publishing binds the next one to: its numbers stay."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from swaybench.core.errors import InputError, problem_list
from swaybench.publishing import checksums
from swaybench.publishing.compare import differences, read_cells, without_sentences
from swaybench.publishing.downloads import OVER_TIME
from swaybench.publishing.format import RECORD, SiteRecord, read_record
from swaybench.publishing.replacing import site_entries

DICTIONARY = "dictionary.csv"
_FOLLOWS_FROM_SUSPECT = ["instrument_suspect", "verdict", "exact_verdict", "flags", "on_curve"]


def _is_binding(name: str) -> bool:
    return name.endswith(".csv") and not name.startswith((*OVER_TIME, DICTIONARY))


def earlier_site(folder: Path, name: str) -> SiteRecord | None:
    """The record of the study's site in `folder`, or None if that is new or empty. Refuses any other."""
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
        if fault == "added" or file in (RECORD, checksums.SUMS) or _is_binding(file)
    ]
    if harms:
        raise problem_list(folder, harms, shown=10)
    if (record := read_record(folder)).name != name:
        raise InputError(f"{folder} is the site of the study '{record.name}'; name another folder")
    return record


def _cleared(old: Path, new: Path) -> pd.MultiIndex:
    """Each run and model that was published as suspect, and whose fingerprint has since been accepted."""
    before, after = (
        read_cells(site / "tables/models.csv").set_index(["run", "model"]) for site in (old, new)
    )
    return before.query("instrument_suspect == 'true'").index.intersection(
        after.query("instrument_suspect == 'false'").index
    )


def broken_promises(old: Path, new: Path) -> Iterator[str]:
    """Each figure or hash of replies in the `old` site that the `new` one alters or drops."""
    cleared = _cleared(old, new)
    for name in filter(_is_binding, checksums.site_files(old)):
        if not (new / name).is_file():
            yield f"{name} would be dropped"
            continue
        # run_id counts a day's runs, so it shifts if an earlier one is finished late. `run` does not.
        was, now = (
            without_sentences(read_cells(site / name)).drop(columns="run_id", errors="ignore")
            for site in (old, new)
        )
        if name in ("stability.csv", "tables/models.csv"):
            for table in (was, now):
                accepted = pd.MultiIndex.from_frame(table[["run", "model"]]).isin(cleared)
                table.loc[accepted, table.columns.intersection(_FOLLOWS_FROM_SUSPECT)] = ""
        yield from (f"{name}: {difference}" for difference in differences(was, now))
