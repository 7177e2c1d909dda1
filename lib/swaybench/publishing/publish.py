"""`swaybench publish`: export the data, read it back as a stranger would, and write the site from that."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from swaybench.answers.replies import REVISION
from swaybench.core.errors import InputError, SwaybenchError, problem_list
from swaybench.core.files import write_json, write_text
from swaybench.core.locks import exclusive
from swaybench.publishing import checksums, earlier, export, leaks
from swaybench.publishing.archive import Archive
from swaybench.publishing.disclosure import OWN, Disclosure, needed_options
from swaybench.publishing.downloads import CORRECTIONS, download_tables
from swaybench.publishing.format import CELLS, FORMAT, RECORD, SiteRecord, made_with, notebook_path
from swaybench.publishing.reading import problems, read_data, scored
from swaybench.publishing.replacing import replacing_site, settle
from swaybench.publishing.writing import drawn_with, write_site
from swaybench.runs.run import Run, study_runs
from swaybench.suites.stability import lanes
from swaybench.suites.study import Study, load_study
from swaybench.suites.suite import Tables

_SHOWN = 10


class Published(NamedTuple):
    runs: list[str]  # none if the study has nothing that may go out, and then nothing is written
    notes: list[str]  # what was left out, removed or corrected
    leaves: list[str]
    top_hash: str = ""
    licence: str = ""


def _refuse(heading: str, reasons: Iterable[str], advice: str) -> None:
    if found := list(islice(reasons, _SHOWN + 1)):
        lines = [f"  - {checksums.printable(each)}" for each in found[:_SHOWN]]
        more = ["  ... and more"] if len(found) > _SHOWN else []
        raise SwaybenchError("\n".join([f"nothing was published, because {heading}:", *lines, *more, advice]))


def _export(
    runs: list[Run],
    site: SiteRecord,
    folder: Path,
    shown: Disclosure,
    old: Archive | None,
    forbidden: Collection[str],
) -> list[str]:
    """Write the data, and add the notebooks to the record. Returns notes on what was left out."""
    still_guarded = {name for run in runs for name in lanes.guarded(run, site.opened)}
    published, notes = {run.run_id: run for run in old.runs} if old else {}, list[str]()
    for run, record in zip(runs, site.runs, strict=True):
        tables, banks = export.plan(run, shown), shown.banks_of(run)
        if run.finished:
            closed = lanes.guarded(run, site.opened) if "stability" in banks else set()
            whole = lanes.with_all_texts(run, still_guarded, site.opened)
            prompts, trials = export.published_prompts(run, banks, closed, whole), export.trials_of(run)
            if before := published.get(run.run_id):
                trials, record.published_by = earlier.as_published(trials, before), before.entry.published_by
            tables |= export.facts(run, shown) | export.answers(trials, prompts, closed)
            if before:
                tables |= earlier.guard_as_published(tables, before, closed)
            pages, left_out = leaks.notebook_pages(run, prompts, shown, forbidden)
            for name, why in left_out.items():
                notes.append(f"Run {run.run_id}: notebook {name} is left out: {why}.")
            record.notebooks = list(pages)
            for name, page in pages.items():
                write_text(folder / notebook_path(run.run_id, name), page)
        else:
            notes.append(f"Run {run.run_id} is unfinished: it shows only as a gap in the coverage.")
        export.write(tables, folder, record, site.runs)
    write_json(folder / RECORD, site.model_dump(mode="json"))
    return notes


def _left_out(runs: list[Run], shown: Disclosure) -> list[str]:
    options = {option for run in runs for option in needed_options(run).values() if not shown.allows(option)}
    imported = any(run.manifest["study"].get("replies") and not needed_options(run) for run in runs)
    return [
        f"Your own {what} is left out, with its replies and the notebooks of its runs and all later ones. "
        f"Only --with-{option} makes it public."
        for option, what in OWN.items()
        if option in options
    ] + ["Replies that were collected elsewhere are published only if they have an `answer`."] * imported


def _leaves(archive: Archive, runs: list[Run], shown: Disclosure, sheet: str) -> Iterator[str]:
    own = {
        bank
        for run in runs
        for bank, option in needed_options(run).items()
        if option and shown.allows(option)
    }
    counts = archive.stacked("reply_hashes").groupby("bank")["n"].sum()
    guarded, pages = archive.n_guarded, archive.notebooks
    for bank, n in counts.items():
        only_counted = f", {guarded:,} of them only as counts" if bank == "stability" and guarded else ""
        yield f"{bank} ({'YOUR OWN' if bank in own else 'bundled'}): prompts, and {n:,} replies{only_counted}"
    if "task" in counts:
        yield sheet
    models = archive.stacked("models")
    yield f"the id, maker, family and sampling settings of {', '.join(models['model'].unique())}"
    if len(names := models[["source", "served_model"]].stack().dropna().unique()):
        yield f"the names {', '.join(names)}"
    if shown.findings:
        yield "the costs, the `choose` section and the choice of model"
    if notebooks := len(pages) - pages.count(CELLS):
        yield f"{notebooks:,} executed notebooks"
    if CELLS in pages:
        yield "YOUR OWN cells that are tagged `report`"


def _check_still_there(old: Archive, site: SiteRecord, finished: list[Run], study_folder: Path) -> None:
    found = [
        f"run {run.run_id} is already published, but is now missing or unfinished; restore or finish it"
        for run in old.runs
        if run.run_id not in [each.run_id for each in finished]
    ]
    found += [
        f"{name} is already published as opened, but {lanes.OPENED} does not list it; open it again"
        for name in old.record.opened
        if name not in site.opened
    ]
    if found:
        raise problem_list(study_folder, found)


def _record(study: Study, runs: list[Run], shown: Disclosure) -> SiteRecord:
    finished = [run.run_id for run in runs if run.finished]
    records = [export.run_record(run, shown, finished) for run in runs]
    models = {model for record in records for model in record.models}
    return SiteRecord(
        format=FORMAT,
        name=study.name,
        citation=study.citation,
        made_with=made_with(),
        drawn_with=drawn_with(),
        opened=lanes.read_opened(runs[0].folder.parent),
        retired={model.id: model.retired for model in study.models if model.retired and model.id in models},
        runs=records,
        reader_revision=REVISION,
        withheld=[] if shown.findings else ["choose"],
    )


def _succeed(old: Archive, to: Path, archive: Archive, tables: Tables, new: Path) -> Iterator[str]:
    """Give the archive its corrections, and say what the site in `to` loses."""
    archive.corrections = earlier.corrections(to, old, archive, tables)
    for each in earlier.withdrawn(old, archive):
        yield f"Removed from the site, as it is now withheld: {each}."
    lost = set(checksums.site_files(to)) - {*checksums.site_files(new), *tables}
    if files := sorted(name for name in lost if name.startswith(("data/", "notebooks/", "tables/"))):
        yield f"These files are no longer on the site: {', '.join(files)}."
    if (moved := len(archive.corrections) - len(old.corrections)) > 0:
        yield f"{moved:,} published figures have changed: {to / CORRECTIONS} lists the old and the new."


def publish(study_path: Path, to: Path, out: Path, shown: Disclosure) -> Published:
    """Write every finished run of a study to the site in `to`, which changes only if all goes well."""
    study = load_study(study_path)
    study_folder, to = out.expanduser() / study.name, to.expanduser()
    finished = lanes.finished_runs(study_folder)
    runs, notes = [run for run in study_runs(study_folder) if shown.banks_of(run)], _left_out(finished, shown)
    if not shown.names and any(run.manifest["study"].get("replies") for run in runs):
        raise InputError(
            "an import's models have no id but the name in its file, which may be a fine-tune's or a "
            "deployment's; check that each may be public, and add --with-names"
        )
    sheet = shown.sheet_account([run for run in finished if "task" in shown.banks_of(run)])
    forbidden = leaks.secrets(study, [out, study_path.parent])
    with exclusive(study_folder, "publish"):
        settle(to)
        old = earlier.earlier_site(to, study.name)
        if not any(run.finished for run in runs):
            if old:
                raise InputError(" ".join([f"all that {to} holds is now withheld; delete it.", *notes]))
            return Published([], ["Nothing was published: this study asks no bundled bank.", *notes], [])
        site = _record(study, runs, shown)
        if old:
            _check_still_there(old, site, finished, study_folder)
        with replacing_site(to) as new:
            notes += _export(runs, site, new, shown, old, forbidden)
            for run in old.runs if old else ():
                earlier.keep_files(to, new, run.run_id)
            listed = read_data(new, site)
            advice = "Make them again with `swaybench report`."
            _refuse("a run's tables are out of date", problems(listed), advice)
            tables = download_tables(archive := scored(listed))
            if old:
                notes += _succeed(old, to, archive, tables, new)
            write_site(archive, tables, new)
            _refuse("it would leak", leaks.leaked(new, forbidden), "Remove it from the study or the run.")
            checksums.write_sums(new)
            checksums.write_zip(new)
    run_ids, leaves = [run.run_id for run in archive.runs], list(_leaves(archive, runs, shown, sheet))
    return Published(run_ids, notes, leaves, checksums.top_hash(to), archive.licence)
