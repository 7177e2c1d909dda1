"""`swaybench verify`: write the site again from its own data, and compare."""

import filecmp
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from swaybench.core.errors import InputError
from swaybench.publishing import checksums
from swaybench.publishing.archive import Archive
from swaybench.publishing.compare import changes, read_cells
from swaybench.publishing.downloads import CORRECTIONS, DICTIONARY, download_tables
from swaybench.publishing.earlier import moved_figures
from swaybench.publishing.format import RECORD, Unsound, made_with, notebook_path, read_record
from swaybench.publishing.reading import problems, read_data, scored
from swaybench.publishing.writing import drawn_with, write_site


@dataclass
class Verification:
    """The site verifies if there are no `problems`."""

    problems: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    top_hash: str | None = None
    unverified: str = ""  # what only another release or machine could make again
    otherwise: pd.DataFrame = field(default_factory=pd.DataFrame)  # another release's figures, and ours


def _same_but_for_charts(first: Path, second: Path) -> bool:
    one, other = (re.sub(rb"(?s)<svg .*?</svg>", b"", path.read_bytes()) for path in (first, second))
    return one == other


def _compare(folder: Path, fresh: Path, archive: Archive, result: Verification) -> None:
    """This release made the site, so every file must come out the same in the empty folder `fresh`."""
    site, tables, pictures = archive.record, download_tables(archive), 0
    write_site(archive, tables, fresh)
    given, written = set(checksums.site_files(folder)) - archive.files, set(checksums.site_files(fresh))
    notebooks = {notebook_path(run.run_id, name) for run in site.runs for name in run.notebooks}
    result.problems += [
        f"{cell.file}: {cell.column} for {', '.join(filter(None, (cell.run, cell.model, cell.row)))} is "
        f"published as '{cell.old:.80}', but comes out as '{cell.new:.80}'"
        for cell in changes(folder, tables).itertuples()
    ]
    for name in sorted(given | written | notebooks):
        if name not in given:
            result.problems.append(f"{name}: the site lacks it")
        elif name not in written | notebooks:
            result.problems.append(f"{name}: the data does not give such a file")
        elif name in notebooks or filecmp.cmp(folder / name, fresh / name, shallow=False):
            continue
        elif site.drawn_with != drawn_with() and _same_but_for_charts(folder / name, fresh / name):
            pictures += 1
        elif name not in tables or list(read_cells(folder / name)) != list(read_cells(fresh / name)):
            result.problems.append(f"{name}: it does not say what the data says")
    result.checked.append(f"every figure in {len(tables)} tables, computed again")
    result.checked.append(f"the pages{'' if pictures else ' and pictures'}, made again from the data")
    if pictures:
        result.unverified = "pictures"
        result.unchecked.append(
            f"the pictures on {pictures:,} pages, which the site says {site.drawn_with} drew"
        )
    if older := [run.run_id for run in archive.runs if run.entry.published_by != made_with()]:
        result.unchecked.append(
            f"the readings that an earlier release listed for {', '.join(older)}; the figures use today's"
        )


def _list_otherwise(folder: Path, archive: Archive, result: Verification) -> None:
    """Another release made the site, and its rules are not kept here."""
    tables = download_tables(archive)
    result.unverified, result.otherwise = "figures and pages", moved_figures(folder, archive, tables)
    result.unchecked.append(f"the figures and pages: use {archive.record.made_with}, which made them")
    given = {name for name in checksums.site_files(folder) if name.endswith(".csv")}
    if gone := sorted(given - {*tables, DICTIONARY, CORRECTIONS}):
        result.unchecked.append(f"the tables that this release does not make: {', '.join(gone)}")


def _recompute(folder: Path, result: Verification) -> None:
    listed = read_data(folder, read_record(folder))
    if not listed.runs:
        raise Unsound(f"{RECORD} lists no finished run")
    result.problems += problems(listed)
    if result.problems:
        return
    archive, replies = scored(listed), sum(len(run.replies) for run in listed.runs)
    result.checked.append(f"{replies:,} open replies against their hashes, and that all counts add up")
    unchecked = {
        "the {:,} replies behind the guard lane's counts, which are not public": archive.n_guarded,
        "the {:,} executed notebooks, beyond their checksums": len(archive.notebooks),
        "the {:,} corrections, beyond their checksum": len(archive.corrections),
    }
    result.unchecked += [words.format(count) for words, count in unchecked.items() if count]
    if archive.record.is_ours:
        with tempfile.TemporaryDirectory() as fresh:
            _compare(folder, Path(fresh), archive, result)
    else:
        _list_otherwise(folder, archive, result)
    result.unchecked.append("that the replies came from the models named, on the days named")


def verify(folder: Path) -> Verification:
    """Nothing in the folder is run, and nothing outside it is opened."""
    folder = folder.expanduser()
    if any((folder / checksums.WORK / name).is_dir() for name in ("old", "ready")):
        raise InputError(f"a publish was cut short as it replaced {folder}; publish again to complete it")
    if not any((folder / name).is_file() for name in (checksums.SUMS, RECORD)):
        raise InputError(f"{folder} is not a swaybench site: it has no {checksums.SUMS}")
    result = Verification([f"{fault}: {name}" for fault, name in checksums.faults(folder)])
    if checksums.is_plain_file(folder / checksums.SUMS):
        result.top_hash = checksums.top_hash(folder)
    if result.problems:  # which covers every link, so none is followed below
        return result
    result.checked.append(f"the checksums of {len(checksums.site_files(folder)):,} files")
    if (folder / checksums.ZIP).exists():
        result.checked[0] += f", and that {checksums.ZIP} holds the same"
    try:
        if not (folder / RECORD).is_file():
            raise Unsound(f"missing: {RECORD}")
        _recompute(folder, result)
    except Unsound as error:
        result.problems.append(str(error))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        # Scoring assumes tables that a run made. Whatever else it meets is the site's fault.
        result.problems.append(f"the data cannot be scored ({type(error).__name__}: {error})")
    return result
