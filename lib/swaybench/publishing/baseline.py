"""`swaybench baseline`: what the gate needs of a run, as a run's folder that is fit to commit."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from swaybench.answers.checks import without_causes
from swaybench.core.errors import InputError
from swaybench.core.files import write_json
from swaybench.core.tables import write_parquet
from swaybench.pipeline.gating import check_settled, current_run
from swaybench.publishing.checksums import LITTER
from swaybench.publishing.disclosure import Disclosure, settings_of
from swaybench.publishing.export import TASK_FACTS
from swaybench.publishing.replacing import replacing_site, settle, site_entries
from swaybench.runs.folder import MANIFEST
from swaybench.runs.run import Run, study_runs
from swaybench.runs.trials import ANSWER_COLUMNS
from swaybench.suites.study import load_study
from swaybench.suites.suite import Tables

_BANKS = {"task"}
_MANIFEST_KEYS = (
    "format_version",
    "name",
    "run_id",
    "started",
    "finished",
    "status",
    "reader_revision",
    "versions",
    "functions",
    "replies_copied",
)
# The others, such as a service's errors and its name for the model, are left empty.
_TRIAL_COLUMNS = [
    *ANSWER_COLUMNS,
    "prompt",
    "system",
    "finish",
    "latency_s",
    "copied_from",
    "logprobs",
    "checked",
]


def _tables(run: Run, shown: Disclosure) -> Tables:
    trials = run.table("trials", bank="task")
    trials["checked"] = trials["checked"].map(without_causes, "ignore").astype("str")
    for name in trials.columns.difference(_TRIAL_COLUMNS):
        trials[name] = trials[name].where(pd.Series(False, trials.index))
    return {
        "task_sheet": shown.sheet(run),
        **{name: run.table(name) for name in TASK_FACTS if run.has(name)},
        **{name: run.table(name, bank="task") for name in ("prompts", "progress")},
        "trials": trials,
        "models": shown.models(run, _BANKS),
    }


def _check_replaceable(folder: Path, study_folder: Path) -> None:
    if folder.resolve().is_relative_to(study_folder.resolve()):
        raise InputError(f"{folder} is among the study's runs; name a folder of its own")
    if folder.is_file():
        raise InputError(f"{folder} is a file; name a folder for the baseline")
    settle(folder)
    names = {path.name for path in site_entries(folder)} - set(LITTER) if folder.exists() else set()
    if names and (
        names != {MANIFEST, "tables"}
        or any(
            each.suffix != ".parquet" and each.name not in LITTER for each in (folder / "tables").iterdir()
        )
    ):
        raise InputError(
            f"{folder} holds more than a baseline, which would be lost; empty it, or name another"
        )


def write_baseline(
    study_path: Path, to: Path, out: Path, run_id: str | None = None, columns: Sequence[str] = ()
) -> tuple[str, list[str]]:
    """Returns the run's id, and what the baseline holds."""
    checked, shown = load_study(study_path), Disclosure(task=True, columns=columns)
    study_folder = out / checked.name
    if not (runs := study_runs(study_folder)):
        raise InputError(f"{study_folder} holds no run; make one with `swaybench run {study_path}`")
    run = Run(study_folder / run_id) if run_id else current_run(checked, runs)
    check_settled(run)
    if not run.finished:
        raise InputError(f"run {run.run_id} is unfinished; `swaybench run` resumes it, or give --run-id")
    if "task" not in run.banks:
        raise InputError(f"run {run.run_id} has no task, and the gate compares only tasks")
    account, tables, manifest = shown.sheet_account([run]), _tables(run, shown), run.manifest
    settings = {key: settings_of(run, _BANKS, key, "settings_sha256") for key in ("models", "task_models")}
    study = {
        "task": shown.scoring_keys(run, _BANKS)["task"],
        "models": [{"id": each} for each in settings["models"]],
    }
    kept = {key: manifest[key] for key in _MANIFEST_KEYS if key in manifest}
    planned = [name for name in manifest["plan_tables"] if name in tables]
    _check_replaceable(to, study_folder)
    with replacing_site(to) as new:
        write_json(new / MANIFEST, kept | settings | {"study": study, "stopped": {}, "plan_tables": planned})
        (new / "tables").mkdir()
        for name, table in tables.items():
            write_parquet(table, new / "tables" / f"{name}.parquet")
    return run.run_id, [
        f"the prompts as they were sent, and {len(tables['trials']):,} replies",
        account,
        f"the ids and sampling settings of {', '.join(settings['models'])}",
    ]
