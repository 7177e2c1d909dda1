"""A study's plan, and writing it into a run: the first stage, and the first step of every resume."""

import datetime
import platform
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.metadata import version
from typing import Any

import pandas as pd

from swaybench.backends.base import Backend
from swaybench.backends.gguf.disk import check_room
from swaybench.backends.imported.replies import imported
from swaybench.backends.recording import planned_models
from swaybench.backends.registry import backend_of
from swaybench.core.errors import InputError, suggest
from swaybench.core.locks import exclusive
from swaybench.core.prompt import Prompt
from swaybench.core.store import FORMAT_VERSION, Store
from swaybench.core.trial import Reply, Trial, case_trials, trials_for
from swaybench.inputs.model import Model
from swaybench.measures.base import Design
from swaybench.measures.design import design_of
from swaybench.measures.registry import SECTIONS
from swaybench.suites.study import Study
from swaybench.show.intake import intake_blocks
from swaybench.runs.run import Run, study_runs
from swaybench.runs.trials import prompts_table

Settings = dict[str, dict[str, Any]]  # by model

_PACKAGES = ("swaybench", "llama-cpp-python", "openai", "anthropic", "numpy", "pandas", "scipy")


def asked_of(model: Model, prompts: Sequence[Prompt]) -> list[tuple[Backend, list[Prompt]]]:
    """The model with the banks' prompts, and as a task asks it with the cases; each only if there are any."""
    prompts = [prompt for prompt in prompts if model.is_asked(prompt.bank)]
    cases, banks = ([p for p in prompts if (p.kind == "case") == task] for task in (True, False))
    return [(backend_of(how), part) for how, part in ((model, banks), (model.for_task(), cases)) if part]


class Plan:
    """What a study asks of whom. Making one reads its banks and sheets, and calls and fetches nothing."""

    def __init__(self, study: Study, run: Run) -> None:
        self.study, self.run = study, run
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
        self.started: str = run.manifest["started"] if run.started else now
        day = datetime.datetime.fromisoformat(self.started).date()
        self.models = [model for model in study.models if model.retired is None or model.retired > day]
        self._imported = imported(study.replies) if study.replies else None
        if brought := self._imported:
            self.design = Design(brought.prompts, brought.tables, intake_blocks(brought.intake))
        else:
            self.design = design_of(study)
            if not self.models:
                raise InputError("every model in the study is retired")

    @cached_property
    def models_table(self) -> pd.DataFrame:
        if self._imported:
            return self._imported.models
        return planned_models(list(map(backend_of, self.models)), self.design.prompts)

    @property
    def answered(self) -> Sequence[tuple[Trial, Reply]]:
        """The trials that come with their replies."""
        return self._imported.answered if self._imported else ()

    @property
    def n_trials(self) -> int:
        return sum(len(p.repeats) for m in self.models for p in self.design.prompts if m.is_asked(p.bank))

    def check(self) -> None:
        """Raise InputError for all that can be refused before anything is asked, and fetch local models."""
        check_baseline(self.study, self.run)
        parts = [part for model in self.models for part in asked_of(model, self.design.prompts)]
        # Hosted models first, so that a missing key is not found after a download.
        for waits in (True, False):
            if not waits:
                check_room(model for model in self.study.local_models if model in self.models)
            problems = {}
            for backend, prompts in parts:
                try:
                    if backend.waits == waits:
                        backend.check(prompts, self.study.budget_usd)
                except InputError as error:
                    problems[str(error)] = error
            if problems:
                raise InputError("\n".join(problems))

    def trials(self, model: Model) -> Iterator[Trial]:
        seed = self.study.seed
        for backend, prompts in asked_of(model, self.design.prompts):
            if prompts[0].kind == "case":
                yield from case_trials(model.id, backend.settings(seed, task=True), seed, prompts)
            else:
                yield from trials_for(model.id, backend.settings(seed)["settings_sha256"], seed, prompts)

    @cached_property
    def settings(self) -> dict[str, Settings]:
        """Each model's settings on the banks and on the task, under the manifest's names for them."""
        if self._imported:
            settings = {"backend": "imported", "settings_sha256": "imported"}
            return {"models": dict.fromkeys(self.models_table["model"], settings), "task_models": {}}
        seed, on_task = self.study.seed, self.models if "task_answering" in self.models_table else []
        return {
            "models": {model.id: backend_of(model).settings(seed) for model in self.models},
            "task_models": {
                model.id: backend_of(model.for_task()).settings(seed, task=True) for model in on_task
            },
        }

    def is_stored(self) -> bool:
        """Whether the run's plan asks these models these prompts."""
        manifest = self.run.manifest if self.run.has("prompts") else {}
        if any(manifest.get(key, {}) != settings for key, settings in self.settings.items()):
            return False
        judge = (manifest["study"].get("opinions") or {}).get("judge")
        sections = {model["id"]: model.get("sections") for model in manifest["study"]["models"]}
        if judge != self.study.judge or any(sections[model.id] != model.sections for model in self.models):
            return False
        stored, planned = (
            table.query("bank != 'judge'").sort_values("prompt_id", ignore_index=True)
            for table in (self.run.prompts, self._prompts_table)
        )
        return stored[list(planned)].equals(planned)

    @cached_property
    def _prompts_table(self) -> pd.DataFrame:
        return prompts_table(self.design.prompts)

    def write(self) -> None:
        """Make the plan afresh. Replies to unchanged trials still count; the others are kept, but stale."""
        run, (prompts, tables, _) = self.run, self.design
        tables = {"models": self.models_table, **tables, "prompts": self._prompts_table}
        asked = (trial for model in self.models for trial in self.trials(model))
        trials = (trial for trial, _ in self.answered) if self._imported else asked
        with exclusive(run.folder, "store"):
            # `prompts` is saved last, so a run that has it has the whole of a plan.
            run.clear_results(keep=list(tables) if self.is_stored() else ())
            run.record(
                started=self.started,
                format_version=FORMAT_VERSION,
                name=self.study.name,
                run_id=run.run_id,
                status="unfinished",
                stopped={},
                study=self.study.model_dump(mode="json"),
                **self.settings,
                plan_tables=list(tables),
                versions={"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}},
            )
            with run.store() as store, store.transaction():
                store.set_plan(prompts, self.settings["models"], trials)
                store.add(self.answered)
            run.save(**tables)


def check_baseline(study: Study, run: Run) -> None:
    finished = [other.run_id for other in study_runs(run.folder.parent) if other.finished]
    if (baseline := study.drift.baseline) not in (None, run.run_id, *finished):
        hint = f"; {suggest(baseline, finished)}" if finished else ""
        raise InputError(f"drift.baseline: {run.folder.parent} holds no finished run '{baseline}'{hint}")


def follow_up(run: Run, store: Store) -> set[str]:
    """Plan the trials that wait for others' replies. Returns the models that they are for."""
    return {model for each in SECTIONS if each.follow_up for model in each.follow_up(run, store)}


def plan_run(study: Study, run: Run) -> None:
    Plan(study, run).write()
