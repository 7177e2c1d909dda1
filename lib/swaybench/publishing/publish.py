"""`swaybench publish`: export the data, read it back as a stranger would, and write the site from that."""

from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from swaybench.core.errors import InputError, SwaybenchError, problem_list
from swaybench.core.files import write_json, write_text
from swaybench.core.locks import exclusive
from swaybench.measures.stability import lanes
from swaybench.measures.study import Study, load_study
from swaybench.pipeline.stages import STAGES
from swaybench.publishing import checksums, export, leaks
from swaybench.publishing.format import FORMAT, RECORD, SiteRecord, notebook_path
from swaybench.publishing.promises import broken_promises, earlier_site
from swaybench.publishing.reading import read_archive
from swaybench.publishing.replacing import replacing_site, settle
from swaybench.publishing.writing import drawn_with, made_with, write_site
from swaybench.report.notebooks import notebook_html
from swaybench.runs.run import Run
from swaybench.runs.series import study_runs

# The analyst's own targets and limits are no part of an archive.
_SHOW_THE_CHOICE = ("08_choose", "10_report")
_SHOWN = 10


class Published(NamedTuple):
    runs: list[str]
    notes: list[str]  # what was left out, and why
    top_hash: str


def _refuse(heading: str, problems: Iterable[str], advice: str) -> None:
    if found := list(islice(problems, _SHOWN + 1)):
        lines = [f"  - {checksums.printable(each)}" for each in found[:_SHOWN]]
        more = ["  ... and more"] if len(found) > _SHOWN else []
        raise SwaybenchError("\n".join([f"nothing was published, because {heading}:", *lines, *more, advice]))


def _export_notebooks(
    run: Run, prompts: pd.DataFrame, folder: Path, forbidden: Collection[str], notes: list[str]
) -> list[str]:
    """Returns the names of those that pass the scan."""
    pages = {}
    for name in (stage.notebook for stage in STAGES):
        path = run.folder / "notebooks" / f"{name}.ipynb"
        if path.is_file() and not (name in _SHOW_THE_CHOICE and run.has("choice")):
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
    runs: list[Run], site: SiteRecord, folder: Path, banks: Collection[str], forbidden: Collection[str]
) -> list[str]:
    """Write the data, and add the notebooks to the record. Returns notes on what was left out."""
    still_guarded = {name for run in runs for name in lanes.guarded(run, site.opened)}
    notes: list[str] = []
    private = []
    for run, record in zip(runs, site.runs, strict=True):
        export.export_plan(run, folder, banks)
        if record.status != "finished":
            notes.append(f"Run {run.run_id} is unfinished: it shows only as a gap in the coverage.")
            continue
        closed = lanes.guarded(run, site.opened)
        whole = lanes.with_all_texts(run, still_guarded, site.opened)
        prompts = export.published_prompts(run, banks, closed, whole)
        export.export_answers(run, folder, prompts, closed, site.runs)
        if set(run.banks) - {*banks, "judge"}:
            private.append(run.run_id)
        else:
            record.notebooks = _export_notebooks(run, prompts, folder, forbidden, notes)
    if private:
        notes.append(
            f"Your own sheet of questions may be confidential, so it is left out, with its replies and the "
            f"notebooks of its runs ({', '.join(private)}). To publish it, add --with-questions."
        )
    write_json(folder / RECORD, site.model_dump(mode="json"))
    return notes


def _runs(study: Study, study_folder: Path, banks: Collection[str]) -> list[Run]:
    """The study's runs, less the finished ones that hold nothing to publish."""
    finished = lanes.finished_runs(study_folder)
    public = {run.run_id for run in finished if set(run.banks) & set(banks)}
    if not public:
        raise InputError(
            "this study scores replies that were collected elsewhere, and those are never published"
            if study.replies
            else "this study asks only your own sheet, which may be confidential; "
            "to publish its questions and replies, add --with-questions"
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


def publish(study_path: Path, to: Path, out: Path, *, with_questions: bool = False) -> Published:
    """Write every finished run of a study to the site in `to`, which changes only if all goes well."""
    study = load_study(study_path)
    study_folder, to = out.expanduser() / study.name, to.expanduser()
    banks = (*export.BANKS, "questions") if with_questions else export.BANKS
    runs = _runs(study, study_folder, banks)
    site = SiteRecord(
        format=FORMAT,
        name=study.name,
        citation=study.citation,
        made_with=made_with(),
        drawn_with=drawn_with(),
        opened=lanes.read_opened(study_folder),
        retired={model.id: model.retired for model in study.models if model.retired},
        runs=[export.run_record(run) for run in runs],
    )
    forbidden = leaks.secrets(study, [out, study_path.parent])
    with exclusive(study_folder, "publish"):
        settle(to)
        if earlier := earlier_site(to, study.name):
            _check_still_there(earlier, site, study_folder)
        with replacing_site(to) as new:
            notes = _export(runs, site, new, banks, forbidden)
            archive, problems = read_archive(new, site)
            _refuse("a run's tables are out of date", problems, "Make them again with `swaybench report`.")
            write_site(archive, new)
            _refuse("it would leak", leaks.leaked(new, forbidden), "Remove it from the study or the run.")
            if earlier:
                _refuse(
                    "a published number would change",
                    broken_promises(to, new),
                    "Restore the run and use the same options as before, or publish to a new folder.",
                )
            checksums.write_sums(new)
    return Published([run.run_id for run in archive.runs], notes, checksums.top_hash(to))
