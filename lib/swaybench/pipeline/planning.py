"""A study's plan, and writing it into a run: the first stage, and the first step of every resume."""

import datetime
import platform
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib.metadata import version
from typing import Any

import pandas as pd

from swaybench.backends.base import BYTES_PER_TOKEN, SHORT_REPLY_TOKENS, Backend
from swaybench.backends.gguf.disk import check_room
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.logged import LoggedModel
from swaybench.backends.recording import planned_models
from swaybench.backends.registry import backend_of
from swaybench.core.errors import InputError, suggest
from swaybench.core.files import digest
from swaybench.core.locks import exclusive
from swaybench.core.prompt import Prompt
from swaybench.core.store import FORMAT_VERSION, Code, Store
from swaybench.core.trial import Reply, Trial, case_trials, trials_for
from swaybench.inputs.model import Model
from swaybench.runs.attempts import Attempts
from swaybench.runs.run import Run, now, study_runs
from swaybench.runs.series import earlier_today
from swaybench.runs.trials import as_reply, prompts_table
from swaybench.suites.imported.replies import imported
from swaybench.suites.sections import suite_of
from swaybench.suites.study import Study
from swaybench.suites.suite import Suite, Tables
from swaybench.suites.task.cases import load_task
from swaybench.suites.task.functions import check_functions
from swaybench.suites.task.held_out import unseen
from swaybench.suites.task.judge import by_judge, questions
from swaybench.suites.task.marks import read_marks
from swaybench.suites.task.texts import replied_in, texts_of

Settings = dict[str, dict[str, Any]]  # by model

_PACKAGES = ("swaybench", "llama-cpp-python", "openai", "anthropic", "numpy", "pandas", "scipy")
_ASKED = ["prompt_id", "n_repeats", "expected"]
_DESCRIBED = ["model", "origin", "maker", "parameters_b", "family", "series"]


def asked_of(model: Model, prompts: Sequence[Prompt]) -> list[tuple[Backend, list[Prompt]]]:
    """The model with the banks' prompts, and as a task asks it with the cases; each only if there are any."""
    prompts = model.part_of(prompts)
    cases, banks = ([p for p in prompts if (p.kind == "case") == task] for task in (True, False))
    return [(backend_of(how), part) for how, part in ((model, banks), (model.for_task(), cases)) if part]


def check_models(
    models: Sequence[Model],
    prompts: Sequence[Prompt],
    budget_usd: float | None,
    judging: Mapping[str, list[Prompt]] | None = None,
) -> None:
    """Raise InputError for all that the models cannot be asked, and fetch the local ones."""
    parts = [
        part for model in models for part in asked_of(model, [*prompts, *(judging or {}).get(model.id, ())])
    ]
    # Hosted models first, so that a missing key is not found after a download.
    for waits in (True, False):
        if not waits:
            check_room(model for model in models if isinstance(model, GGUFModel))
        problems = {}
        for backend, part in parts:
            try:
                if backend.waits == waits:
                    backend.check(part, budget_usd)
            except InputError as error:
                problems[str(error)] = error
        if problems:
            raise InputError("\n".join(problems))


def codes_of(models: Sequence[Model], seed: int, attempt: str, *, resumes: bool) -> list[Code]:
    """The replies of a function with no `version` count only in the `attempt` that asked them."""
    codes = []
    for each in map(backend_of, models):
        if each.code:
            code = digest(each.code, None if each.lasts else attempt)
            settings = each.settings(seed)["settings_sha256"]
            codes.append(Code(each.model.id, settings, code, trusts=each.lasts or resumes))
    return codes


def _same(stored: pd.Series, planned: pd.Series) -> bool:
    """Parquet may give the same values back in another type."""
    return stored.equals(planned) or stored.to_csv(index=False) == planned.to_csv(index=False)


class Plan:
    """What a study asks of whom. Making one reads its banks and sheets, and calls and fetches nothing."""

    def __init__(self, study: Study, run: Run) -> None:
        self.study, self.run = study, run
        self.started: str = run.manifest["started"] if run.started else now()
        self._resumes = run.started and not run.finished_at
        # When this attempt to finish the run began.
        self._attempt: str = run.manifest.get("attempt", self.started) if self._resumes else now()
        day = datetime.datetime.fromisoformat(self.started).date()
        self.models = [model for model in study.models if model.retired is None or model.retired > day]
        self._imported = imported(study.replies) if study.replies else None
        if brought := self._imported:
            self.design = Suite(brought.prompts, brought.tables)
        else:
            self.design = suite_of(study)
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
        return sum(len(p.repeats) for model in self.models for p in model.part_of(self.prompts_for(model)))

    @cached_property
    def judging(self) -> dict[str, list[Prompt]]:
        """What each of the task's judges will be asked at most. A filler stands for a pending reply."""
        if not (self.study.task and self.study.task.answer.judges):
            return {}
        replied = {key: (row["reply"], row["finish"]) for key, row in self._lent.items()}
        if self.run.has_store:
            with self.run.store() as store:
                replied |= {key: each for key, each in replied_in(store).items() if key in self._stored}
        trials = (
            trial
            for model in self.models
            for trial in (
                self.trials(model)
                if backend_of(model).is_here
                else trials_for(model.id, "", 0, model.part_of(self.design.prompts))
            )
        )
        length = round(SHORT_REPLY_TOKENS * BYTES_PER_TOKEN)
        texts = (
            each._replace(text=each.text or f"{each.place[0]} ".ljust(length, "x"))
            for each in texts_of(trials, replied)
        )
        return by_judge(questions(texts, self.study.seed))

    def prompts_for(self, model: Model) -> list[Prompt]:
        """The study's, and what the model will be asked as a judge."""
        return self.design.prompts + self.judging.get(model.id, [])

    def check_checks(self) -> None:
        """Raise InputError if a function, a judge or the marks of the task's checks cannot be used."""
        if task := self.study.task:
            check_functions(task.answer)
            read_marks(task.answer.marks)
            for judge in set(task.answer.judges.values()) - {model.id for model in self.models}:
                raise InputError(f"task.answer.checks: the judge '{judge}' is retired; name another")

    def check(self) -> None:
        """Raise InputError for all that can be refused before anything is asked, and fetch local models."""
        check_baseline(self.study, self.run)
        self.check_checks()
        check_models(self.models, self.design.prompts, self.study.budget_usd, self.judging)

    def trials(self, model: Model, *, judging: bool = False) -> Iterator[Trial]:
        seed = self.study.seed
        for backend, prompts in asked_of(model, self.prompts_for(model) if judging else self.design.prompts):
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

    @cached_property
    def functions(self) -> dict[str, str]:
        """The hash of each function's code, by model."""
        return {model.id: code for model in self.models if (code := backend_of(model).code)}

    @cached_property
    def _codes(self) -> list[Code]:
        return codes_of(self.models, self.study.seed, self._attempt, resumes=self._resumes)

    def _is_asked_alike(self, model: Model, manifest: dict[str, Any]) -> bool:
        """A local model that is not on this machine is told by what the study says of it, and not fetched."""
        stated = {each["id"]: each for each in manifest["study"]["models"]}
        code = self.functions.get(model.id)
        if stated[model.id].get("sections") != model.sections:
            return False
        if manifest.get("functions", {}).get(model.id, code) != code:
            return False
        for key, how in (("models", model), ("task_models", model.for_task())):
            backend, stored = backend_of(how), manifest.get(key, {}).get(model.id)
            if stored and backend.is_here:
                settings = backend.settings(self.study.seed, task=key == "task_models")
                if stored["settings_sha256"] != settings["settings_sha256"]:
                    return False
            elif (
                stored
                and not (Backend.identity(backend) | {"seed": self.study.seed}).items() <= stored.items()
            ):
                return False
        return True

    def _has_our_replies(self, run: Run) -> bool:
        """Of an import or a log, whose replies come with the study. Their trials' ids cover them."""

        def held(**where: object) -> set[str]:
            return set(Run.table(run, "trials", ["trial_id"], **where)["trial_id"])

        if self._imported:
            return held() == {trial.trial_id for trial, _ in self.answered}
        logs = (model for model in self.models if isinstance(model, LoggedModel))
        return all(held(model=log.id) <= {trial.trial_id for trial in self.trials(log)} for log in logs)

    def matches(self, run: Run, *, wholly: bool = False) -> bool:
        """Whether `run` was planned with these trials, right answers and functions.

        `wholly` adds what only describes them, such as a model's maker and a sheet's own columns.
        """
        if not run.has("prompts") or set(run.models["model"]) != set(self.models_table["model"]):
            return False
        manifest = run.manifest
        if (manifest["study"].get("opinions") or {}).get("judge") != self.study.judge:
            return False
        if not all(self._is_asked_alike(model, manifest) for model in self.models):
            return False
        if run.has("trials") and not self._has_our_replies(run):
            return False
        # Another release may describe the same study in other words.
        ours = "attempt" in manifest and manifest["versions"]["swaybench"] == version("swaybench")
        stored, planned = (
            table.query("bank != 'judge'").sort_values("prompt_id", ignore_index=True)
            for table in (run.prompts, self._prompts_table)
        )
        if self.models and len(stored) < len(planned):  # a run that is read keeps only what it asks
            asked = {p.prompt_id for model in self.models for p in model.part_of(self.design.prompts)}
            planned = planned[planned["prompt_id"].isin(asked)].reset_index(drop=True)
        pairs = [(stored, planned if ours else planned[_ASKED])]
        if ours and wholly:
            described = {"models": self.models_table[_DESCRIBED], **self.design.tables}
            pairs += [
                (run.table(name), new)
                for name, new in described.items()
                if name != "intake" and run.has(name)
            ]
        return all(name in old and _same(old[name], new[name]) for old, new in pairs for name in new)

    @cached_property
    def _lent(self) -> dict[str, dict[str, Any]]:
        """The rows of `trials` that need no asking, by trial id.

        A run with no store has its own. `<date>-2` has that day's: after an edit all that last, and else
        only a local model's, since asking again is then the point.
        """
        own = Run(self.run.folder)
        lenders = [own] if own.has("trials") and not own.has_store else []
        # A log is read afresh: as copies, its unchanged replies would be left out of every comparison.
        models = [m for m in self.models if backend_of(m).lasts and not isinstance(m, LoggedModel)]
        if not lenders and (lenders := earlier_today(self.run)):
            same = lenders[0].manifest["study"] == self.study.model_dump(mode="json")
            if same and self.matches(lenders[0], wholly=True):
                models = [model for model in models if model in self.study.local_models]
        lent: dict[Any, Any] = {}
        for lender in reversed(lenders):
            codes = self.functions | lender.manifest.get("functions", {})
            rows = lender.table(
                "trials", model=[m.id for m in models if codes.get(m.id) == self.functions.get(m.id)]
            )
            if lender is not own:
                rows["copied_from"] = rows["copied_from"].fillna(lender.run_id)
                if any(prompt.logprobs for prompt in self.design.prompts):  # a reply without them won't do
                    rows = rows[
                        rows["bank"].ne("task") | rows[["logprobs", "probabilities"]].notna().any(axis=1)
                    ]
            if lender.has("calls"):
                paid = lender.calls.drop_duplicates("trial_id", keep="last").set_index("trial_id")
                rows["paid_usd"] = rows["trial_id"].map(paid["cost_usd"])
            rows = rows.drop(columns=["prompt", "system"], errors="ignore").astype(object)
            lent |= rows.where(rows.notna(), None).set_index("trial_id").to_dict("index")
        return lent

    @cached_property
    def _stored(self) -> set[str]:
        if not self.run.has_store:
            return set()
        with self.run.store() as store:
            return store.answered(self._codes)

    @property
    def not_asked(self) -> set[str]:
        """The ids of trials whose replies are stored or will be copied."""
        return self._stored.union(self._lent)

    @property
    def copies(self) -> Counter[str]:
        """How many replies will be copied, by the run that first asked them."""
        models = [model for model in self.models if self._lent and backend_of(model).is_here]
        ids = {
            trial.trial_id for model in models for trial in self.trials(model, judging=True)
        } - self._stored
        return Counter(filter(None, (self._lent[each]["copied_from"] for each in ids & self._lent.keys())))

    def copy_replies(self, store: Store) -> None:
        for model in self.models if self._lent else ():
            lent = [t for t in store.trials(model.id, pending_only=True) if t.trial_id in self._lent]
            replies = ((trial, as_reply(self._lent[trial.trial_id], trial.prompt)) for trial in lent)
            # A run that gets its store back has replies as old as itself, which no attempt may take for new.
            store.add(replies, datetime.datetime.fromisoformat(self.started).timestamp())

    @cached_property
    def _prompts_table(self) -> pd.DataFrame:
        return prompts_table(self.design.prompts)

    def _held_out(self) -> Tables:
        """No part of the design: a later attempt does not make this another study."""
        attempts = Attempts(self.run.folder.parent)
        if not (self.study.task and (seen := attempts.seen)):
            return {}
        task = load_task(self.study.task, [model for model in self.study.models if model.is_asked("task")])
        n_tried = sum(len(each["subjects"]) for each in attempts.records() if each["finished"])
        held_out = unseen(task, seen, attempts.held)
        return {"task_held_out": held_out, "task_tuning": pd.DataFrame({"n_tried": [n_tried]})}

    def write(self) -> None:
        """Make the plan afresh. Replies to unchanged trials still count; the others are kept, but stale."""
        run, (prompts, tables, _) = self.run, self.design
        tables = {"models": self.models_table, **tables, **self._held_out(), "prompts": self._prompts_table}
        asked = (trial for model in self.models for trial in self.trials(model))
        trials = (trial for trial, _ in self.answered) if self._imported else asked
        with exclusive(run.folder, "store"):
            self._lent  # noqa: B018 - read before the store is made
            # `prompts` is saved last, so a run that has it has the whole of a plan.
            run.clear_results(keep=list(tables) if self.matches(run) else ())
            run.record(
                started=self.started,
                attempt=self._attempt,
                finished=None,
                format_version=FORMAT_VERSION,
                name=self.study.name,
                run_id=run.run_id,
                status="unfinished",
                stopped={},
                study=self.study.model_dump(mode="json"),
                **self.settings,
                functions=self.functions,
                plan_tables=list(tables),
                versions={"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}},
            )
            with run.store(create=True) as store, store.transaction():
                store.set_plan(prompts, self.settings["models"], trials)
                for code in self._codes:
                    store.use_code(code)
                store.add(self.answered)
                self.copy_replies(store)
            run.save(**tables)


def matches_study(study: Study, run: Run) -> bool:
    """Whether the study would now plan the run's trials, right answers and functions. Nothing is asked."""
    return Plan(study, run).matches(run)


def check_baseline(study: Study, run: Run) -> None:
    finished = [other.run_id for other in study_runs(run.folder.parent) if other.finished]
    if (baseline := study.drift.baseline) and baseline not in (run.run_id, *finished):
        hint = f"; {suggest(baseline, finished)}" if finished else ""
        raise InputError(f"drift.baseline: {run.folder.parent} holds no finished run '{baseline}'{hint}")
