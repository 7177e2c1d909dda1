"""`swaybench verify`: write the site again from its own data, and compare."""

import filecmp
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from swaybench.core.errors import InputError
from swaybench.publishing import checksums
from swaybench.publishing.archive import Archive
from swaybench.publishing.compare import differences, read_cells, without_sentences
from swaybench.publishing.format import RECORD, SiteRecord, Unsound, notebook_path, read_record
from swaybench.publishing.format_1.corrections import write_as_published
from swaybench.publishing.promises import DICTIONARY
from swaybench.publishing.reading import data_files, read_archive
from swaybench.publishing.writing import drawn_with, made_with, write_site

_IN_EVERY_RELEASE = ("stability.csv", "outcomes.csv", "coverage.csv", "corrections.csv")


@dataclass
class Verification:
    """The site verifies if there are no `problems`."""

    problems: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    top_hash: str | None = None
    unverified: str = ""  # "pages" or "pictures", if only another release or machine could make them again
    corrections: pd.DataFrame = field(default_factory=pd.DataFrame)  # as in the site's corrections.csv


def _table_problems(published: Path, fresh: Path, same_release: bool) -> Iterator[str]:
    """Another release may add columns and reword sentences. It may not move a figure."""
    if filecmp.cmp(published, fresh, shallow=False):
        return
    try:
        was, now = read_cells(published), read_cells(fresh)
    except ValueError:
        yield "it is not a CSV table"
        return
    if len(was) < len(now):
        yield f"it lacks {len(now) - len(was):,} of the rows that the data gives"
    if same_release:
        yield from (f"it lacks the column {column}" for column in now.columns.difference(was.columns))
    else:
        was = without_sentences(was)
    for difference in differences(was, now):
        yield difference.replace(" is gone", " does not follow from the data")


def _compare(folder: Path, fresh: Path, site: SiteRecord, result: Verification) -> None:
    same_release = site.format > 1 and site.made_with == made_with()
    notebooks = {notebook_path(run.run_id, name) for run in site.runs for name in run.notebooks}
    given = set(checksums.site_files(folder))
    result.problems += [f"{name}: the site lacks it" for name in sorted(notebooks - given)]
    given -= data_files(site) | notebooks
    written = set(checksums.site_files(fresh))
    tables, pages, pictures = 0, [], []
    for name in sorted(given | written):
        is_table = name.endswith(".csv") and name != DICTIONARY
        # Every release writes these alike, though a later one may add a table.
        binding = same_release or name.startswith("replies/") or (is_table and name in given)
        binding |= name in _IN_EVERY_RELEASE
        if name not in given or name not in written:
            fault = "the site lacks it" if name in written else "the data does not give such a file"
        elif is_table:
            tables += 1
            found = _table_problems(folder / name, fresh / name, same_release)
            result.problems += [f"{name}: {problem}" for problem in found]
            continue
        elif filecmp.cmp(folder / name, fresh / name, shallow=False):
            continue
        elif name.endswith(".png") and site.drawn_with != drawn_with():
            pictures.append(name)
            continue
        else:
            fault = "it does not say what the data says"
        if binding:
            result.problems.append(f"{name}: {fault}")
        else:
            pages.append(name)
    _account(result, site, tables, pages, pictures)
    if notebooks:
        result.unchecked.append(f"the {len(notebooks):,} executed notebooks, beyond their checksums")


def _account(
    result: Verification, site: SiteRecord, tables: int, pages: list[str], pictures: list[str]
) -> None:
    rules = " by the reader and rules of release 0.1" if site.format == 1 else ""
    result.checked.append(f"every figure in {tables} tables, computed again{rules}")
    result.unverified = "pages" if pages or site.format == 1 else "pictures" if pictures else ""
    same = [kind for kind, other in (("pages", pages), ("pictures", pictures or pages)) if not other]
    if same and site.format > 1:
        result.checked.append(f"the {' and '.join(same)}, made again from the data")
    if pages:
        result.unchecked.append(
            f"{len(pages):,} pages or other files ({', '.join(pages[:3])}), which differ from this "
            f"release's: the site says that {site.made_with} wrote them. Use that release to check them"
        )
    if pictures:
        result.unchecked.append(
            f"{len(pictures):,} pictures, which differ from this machine's: "
            f"the site says that they were drawn with {site.drawn_with}"
        )


def _account_for_data(archive: Archive, result: Verification) -> None:
    replies = sum(len(run.replies) for run in archive.runs)
    result.checked.append(f"{replies:,} open replies, each read again and matched with its hash")
    if guarded := sum(int(run.guard_counts["n"].sum()) for run in archive.runs):
        result.unchecked.append(
            f"the {guarded:,} replies behind the guard lane's counts, which are not public"
        )
    result.unchecked.append("that the replies came from the models named, on the days named")


def _recompute(folder: Path, result: Verification) -> None:
    site = read_record(folder)
    if not any(run.status == "finished" for run in site.runs):
        raise Unsound(f"{RECORD} lists no finished run")
    result.problems, today, first = read_archive(folder, site)
    if not result.problems:
        _account_for_data(today, result)
        result.corrections = today.corrections
        with tempfile.TemporaryDirectory() as fresh:
            write_as_published(first, Path(fresh)) if site.format == 1 else write_site(today, Path(fresh))
            _compare(folder, Path(fresh), site, result)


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
