"""`swaybench publish`: export the data, read it back as a stranger would, and write the site from that."""

import tempfile
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from swaybench.core.errors import InputError, SwaybenchError, problem_list
from swaybench.core.files import write_json, write_text
from swaybench.core.locks import exclusive
from swaybench.suites.stability import lanes
from swaybench.suites.study import Study, load_study
from swaybench.parsing.replies import REVISION
from swaybench.pipeline.stages import STAGES
from swaybench.publishing import checksums, export, leaks
from swaybench.publishing.downloads import download_tables, write_tables
from swaybench.publishing.export import Disclosure
from swaybench.publishing.format import FORMAT, RECORD, SiteRecord, notebook_path
from swaybench.publishing.promises import broken_promises, earlier_site
from swaybench.publishing.reading import Read, read_archive
from swaybench.publishing.replacing import replacing_site, settle
from swaybench.publishing.writing import drawn_with, made_with, write_site
from swaybench.show.notebooks import notebook_html
from swaybench.runs.run import Run, study_runs

# These show the analyst's own targets and limits.
_SHOW_THE_CHOICE = ("08_choose", "10_report")
_SHOWN = 10
# Each bank that may be confidential, and the option that publishes it.
_OWN = {"questions": ("sheet of questions", "--with-questions"), "task": ("task", "--with-task")}


class Published(NamedTuple):
    runs: list[str]
    notes: list[str]  # what was left out, and why
    top_hash: str
    licence: str
    corrections: int  # figures of release 0.1 that now come out otherwise


def _refuse(heading: str, problems: Iterable[str], advice: str) -> None:
    if found := list(islice(problems, _SHOWN + 1)):
        lines = [f"  - {checksums.printable(each)}" for each in found[:_SHOWN]]
        more = ["  ... and more"] if len(found) > _SHOWN else []
        raise SwaybenchError("\n".join([f"nothing was published, because {heading}:", *lines, *more, advice]))


def _export_notebooks(
    run: Run,
    prompts: pd.DataFrame,
    folder: Path,
    shown: Disclosure,
    forbidden: Collection[str],
    notes: list[str],
) -> list[str]:
    """Returns the names of those that pass the scan."""
    pages = {}
    for name in (stage.notebook for stage in STAGES):
        path = run.path("notebooks") / f"{name}.ipynb"
        if path.is_file() and (shown.findings or not (name in _SHOW_THE_CHOICE and run.has("choice"))):
            try:
                pages[name] = notebook_html(path)
            except ValueError:
                notes.append(f"Run {run.run_id}: notebook {name} is left out: it is damaged.")
    objections = leaks.notebook_objections(pages, run, prompts, forbidden) if pages else {}
    for name, objection in objections.items():
        notes.append(f"Run {run.run_id}: notebook {name} is left out: it holds {objection}.")
        del pages[name]
    for name, page in pages.items():
        write_text(folder / notebook_path(run.run_id, name), page)
    return list(pages)


def _export(
    runs: list[Run], site: SiteRecord, folder: Path, shown: Disclosure, forbidden: Collection[str]
) -> list[str]:
    """Write the data, and add the notebooks to the record. Returns notes on what was left out."""
    still_guarded = {name for run in runs for name in lanes.guarded(run, site.opened)}
    notes: list[str] = []
    unpublished: set[str] = set()
    for run, record in zip(runs, site.runs, strict=True):
        export.export_plan(run, folder, shown)
        if record.status != "finished":
            notes.append(f"Run {run.run_id} is unfinished: it shows only as a gap in the coverage.")
            continue
        closed = lanes.guarded(run, site.opened)
        whole = lanes.with_all_texts(run, still_guarded, site.opened)
        prompts = export.published_prompts(run, shown.banks, closed, whole)
        export.export_facts(run, folder, shown)
        export.export_answers(run, folder, prompts, closed, site.runs)
        # A notebook compares its run with earlier ones, so it may quote what they asked.
        asked = {bank for each in run.series() if each.has("prompts") for bank in each.banks}
        unpublished |= asked - shown.banks - {"judge"}
        if not unpublished:
            record.notebooks = _export_notebooks(run, prompts, folder, shown, forbidden, notes)
    notes += [
        f"Your own {what} may be confidential, so it is left out, with its replies and the notebooks of its "
        f"runs and all later ones. To publish it, add {option}."
        for bank, (what, option) in _OWN.items()
        if bank in unpublished
    ]
    write_json(folder / RECORD, site.model_dump(mode="json"))
    return notes


def _runs(study: Study, study_folder: Path, banks: set[str]) -> list[Run]:
    """The study's runs, less the finished ones that hold nothing to publish."""
    asked = {run.run_id: set(run.banks) for run in lanes.finished_runs(study_folder)}
    public = {run_id for run_id in asked if asked[run_id] & banks}
    if not public:
        own = [_OWN[bank] for bank in _OWN if any(bank in each for each in asked.values())]
        raise InputError(
            f"this study asks only your own {' and '.join(what for what, _ in own)}, which may be "
            f"confidential; to publish it with the replies, add {' and '.join(flag for _, flag in own)}"
            if own
            else "this study scores replies that were collected elsewhere, and those are never published"
        )
    return [run for run in study_runs(study_folder) if run.run_id in public or not run.finished]


def _check_still_there(earlier: SiteRecord, site: SiteRecord, study_folder: Path) -> None:
    finished = {run.run_id for run in site.runs if run.status == "finished"}
    problems = [
        f"run {run.run_id} is already published, but is now missing or unfinished; restore or finish it"
        for run in earlier.runs
        if run.status == "finished" and run.run_id not in finished
    ]
    problems += [
        f"{name} is already published as opened, but {lanes.OPENED} does not list it; open it again"
        for name in earlier.opened.keys() - site.opened.keys()
    ]
    if problems:
        raise problem_list(study_folder, problems)


def _record(study: Study, runs: list[Run], shown: Disclosure, earlier: SiteRecord | None) -> SiteRecord:
    finished = [run.run_id for run in runs if run.finished]
    formats = (
        {run.run_id: run.first_format for run in earlier.runs if run.status == "finished"} if earlier else {}
    )
    return SiteRecord(
        format=FORMAT,
        name=study.name,
        citation=study.citation,
        made_with=made_with(),
        drawn_with=drawn_with(),
        opened=lanes.read_opened(runs[0].folder.parent),
        retired={model.id: model.retired for model in study.models if model.retired},
        runs=[export.run_record(run, shown, finished, formats.get(run.run_id, FORMAT)) for run in runs],
        reader_revision=REVISION,
        withheld=shown.withheld,
    )


def _check_promises(old: Path, earlier: SiteRecord, new: Path, read: Read) -> None:
    """A figure of format 1 must still follow by that format's rules. If today's differ, the site says so."""
    with tempfile.TemporaryDirectory() as scratch:
        if earlier.format == 1:
            write_tables(download_tables(read.first), new := Path(scratch))
        _refuse(
            "a published number would change",
            broken_promises(old, new),
            "Restore the run and use the same options as before, or publish to a new folder.",
        )


def publish(
    study_path: Path,
    to: Path,
    out: Path,
    *,
    with_questions: bool = False,
    with_task: bool = False,
    with_findings: bool = False,
) -> Published:
    """Write every finished run of a study to the site in `to`, which changes only if all goes well."""
    study, shown = load_study(study_path), Disclosure(with_questions, with_task, with_findings)
    study_folder, to = out.expanduser() / study.name, to.expanduser()
    runs = _runs(study, study_folder, shown.banks)
    forbidden = leaks.secrets(study, [out, study_path.parent])
    with exclusive(study_folder, "publish"):
        settle(to)
        earlier = earlier_site(to, study.name)
        site = _record(study, runs, shown, earlier)
        if earlier:
            _check_still_there(earlier, site, study_folder)
        with replacing_site(to) as new:
            notes = _export(runs, site, new, shown, forbidden)
            read = read_archive(new, site)
            _refuse(
                "a run's tables are out of date", read.problems, "Make them again with `swaybench report`."
            )
            write_site(archive := read.today, new)
            _refuse("it would leak", leaks.leaked(new, forbidden), "Remove it from the study or the run.")
            if earlier:
                _check_promises(to, earlier, new, read)
            checksums.write_sums(new)
            checksums.write_zip(new)
    published = [run.run_id for run in archive.runs]
    return Published(published, notes, checksums.top_hash(to), archive.licence, len(archive.corrections))
