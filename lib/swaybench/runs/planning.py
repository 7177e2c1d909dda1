"""Writing a study's plan into a run: the first stage, and the first step of every resume."""

import datetime
import platform
from collections.abc import Iterable
from importlib.metadata import version
from itertools import chain
from typing import Any

from swaybench.backends.gguf.source import resolve
from swaybench.errors import InputError
from swaybench.files import write_json
from swaybench.parsing.trials import prompts_table
from swaybench.runs.design import design_of
from swaybench.runs.history import study_runs
from swaybench.runs.locks import exclusive
from swaybench.runs.models import models_table, recorded_settings
from swaybench.runs.run import Run
from swaybench.sheets.replies import imported
from swaybench.study.gguf import GGUFModel
from swaybench.study.hosted import HostedModel
from swaybench.study.model import Model
from swaybench.study.study import Study
from swaybench.trials.hosted import check_ready
from swaybench.trials.store import FORMAT_VERSION
from swaybench.trials.trial import Trial, trials_for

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
    design_of(study)
    models = models_in_service(study, run)
    if not models:
        raise InputError("every model in the study is retired")
    finished = [other.run_id for other in study_runs(run.folder.parent) if other.finished]
    if (baseline := study.drift.baseline) not in (None, run.run_id, *finished):
        raise InputError(f"drift.baseline: {run.folder.parent} holds no finished run '{baseline}'")
    check_ready([model for model in models if isinstance(model, HostedModel)], study.budget_usd)
    for model in models:
        if isinstance(model, GGUFModel):
            resolve(model)


def plan_run(study: Study, run: Run) -> None:
    """Make the plan afresh. Replies to unchanged trials still count; the others are kept, but stale."""
    if study.replies:
        brought = imported(study.replies)
        prompts, answered, models = brought.prompts, brought.answered, brought.models
        tables = {} if brought.counts is None else {"imported_counts": brought.counts}
        settings = {
            model: {"backend": "imported", "settings_sha256": "imported"} for model in models["model"]
        }
        trials: Iterable[Trial] = (trial for trial, _ in answered)
    else:
        (prompts, tables), answered = design_of(study), []
        asked = models_in_service(study, run)
        models = models_table(asked)
        settings = {
            model.id: recorded_settings(
                model, study.seed, resolve(model).sha256 if isinstance(model, GGUFModel) else None
            )
            for model in asked
        }
        trials = chain.from_iterable(
            trials_for(model, recorded["settings_sha256"], study.seed, prompts)
            for model, recorded in settings.items()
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
            "plan_tables": ["models", "prompts", *tables],
            "versions": {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}},
        }
        write_json(run.folder / "manifest.json", manifest)
        run.clear_results(keep=())
        with run.store() as store, store.transaction():
            store.set_plan(prompts, settings, trials)
            store.add(answered)
        run.save(models=models, **tables, prompts=prompts_table(prompts))
