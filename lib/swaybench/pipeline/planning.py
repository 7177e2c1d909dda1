"""Writing a study's plan into a run: the first stage, and the first step of every resume."""

import datetime
import platform
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from itertools import chain
from typing import Any

import pandas as pd

from swaybench.backends.base import Backend
from swaybench.backends.imported.replies import imported
from swaybench.backends.recording import planned_models
from swaybench.backends.registry import backend_of
from swaybench.core.errors import InputError
from swaybench.core.files import write_json
from swaybench.core.locks import exclusive
from swaybench.core.prompt import Prompt
from swaybench.core.store import FORMAT_VERSION, Store
from swaybench.core.trial import Trial, case_trials, trials_for
from swaybench.inputs.model import Model
from swaybench.measures.design import design_of
from swaybench.measures.registry import SECTIONS
from swaybench.measures.study import Study
from swaybench.runs.run import Run
from swaybench.runs.series import study_runs
from swaybench.runs.trials import prompts_table

_PACKAGES = (
    "swaybench",
    "llama-cpp-python",
    "openai",
    "anthropic",
    "numpy",
    "pandas",
    "scipy",
    "scikit-learn",
)


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")


def _kept(run: Run) -> dict[str, Any]:
    """The manifest so far, or a new run's."""
    return run.manifest if (run.folder / "manifest.json").exists() else {"started": now()}


def models_in_service(study: Study, run: Run) -> list[Model]:
    """All but those that were retired by the day that the run started."""
    day = datetime.datetime.fromisoformat(_kept(run)["started"]).date()
    return [model for model in study.models if model.retired is None or model.retired > day]


def preflight(study: Study, run: Run) -> None:
    """Raises InputError for all that can be found wrong before a kernel starts, and fetches local models."""
    if study.replies:
        imported(study.replies)
        return
    prompts, models = design_of(study).prompts, models_in_service(study, run)
    if not models:
        raise InputError("every model in the study is retired")
    finished = [other.run_id for other in study_runs(run.folder.parent) if other.finished]
    if (baseline := study.drift.baseline) not in (None, run.run_id, *finished):
        raise InputError(f"drift.baseline: {run.folder.parent} holds no finished run '{baseline}'")
    check_models(models, prompts, study.budget_usd)


def asked_of(model: Model, prompts: Sequence[Prompt]) -> list[tuple[Backend, list[Prompt]]]:
    """The model with the banks' prompts, and as a task asks it with the cases; each only if there are any."""
    cases, banks = ([p for p in prompts if (p.kind == "case") == task] for task in (True, False))
    return [(backend_of(how), part) for how, part in ((model, banks), (model.for_task(), cases)) if part]


def check_models(models: Sequence[Model], prompts: Sequence[Prompt], budget_usd: float | None) -> None:
    """Hosted models come first, all in one message, so that a missing key is not found after a download."""
    problems: dict[str, None] = {}
    for backend, part in sorted(
        (each for model in models for each in asked_of(model, prompts)), key=lambda each: not each[0].waits
    ):
        if problems and not backend.waits:
            break
        try:
            backend.check(part, budget_usd)
        except InputError as error:
            problems[str(error)] = None
    if problems:
        raise InputError("\n".join(problems))


def recorded_settings(models: Sequence[Model], seed: int, *, task: bool = False) -> dict[str, dict[str, Any]]:
    return {m.id: backend_of(m.for_task() if task else m).settings(seed, task=task) for m in models}


def plan_run(study: Study, run: Run) -> None:
    """Make the plan afresh. Replies to unchanged trials still count; the others are kept, but stale."""
    if study.replies:
        brought = imported(study.replies)
        prompts, answered, models = brought.prompts, brought.answered, brought.models
        tables: Mapping[str, pd.DataFrame] = (
            {} if brought.counts is None else {"imported_counts": brought.counts}
        )
        settings = {
            model: {"backend": "imported", "settings_sha256": "imported"} for model in models["model"]
        }
        on_task = {}
        trials: Iterable[Trial] = (trial for trial, _ in answered)
    else:
        (prompts, tables, _), answered = design_of(study), []
        asked = models_in_service(study, run)
        models = planned_models(list(map(backend_of, asked)), prompts)
        cases, banks = ([p for p in prompts if (p.kind == "case") == task] for task in (True, False))
        settings = recorded_settings(asked, study.seed)
        on_task = recorded_settings(asked, study.seed, task=True) if cases else {}
        trials = chain(
            *(trials_for(m, each["settings_sha256"], study.seed, banks) for m, each in settings.items()),
            *(case_trials(m, each, study.seed, cases) for m, each in on_task.items()),
        )

    with exclusive(run.folder, "store"):
        manifest = _kept(run) | {
            "format_version": FORMAT_VERSION,
            "name": study.name,
            "run_id": run.run_id,
            "status": "unfinished",
            "stopped": {},
            "study": study.model_dump(mode="json"),
            "models": settings,
            "task_models": on_task,
            "plan_tables": ["models", "prompts", *tables],
            "versions": {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}},
        }
        write_json(run.folder / "manifest.json", manifest)
        run.clear_results(keep=())
        with run.store() as store, store.transaction():
            store.set_plan(prompts, settings, trials)
            store.add(answered)
        run.save(models=models, **tables, prompts=prompts_table(prompts))


def follow_up(run: Run, store: Store) -> set[str]:
    """Plan the trials that wait for others' replies. Returns the models that they are for."""
    return {model for each in SECTIONS if each.follow_up for model in each.follow_up(run, store)}
