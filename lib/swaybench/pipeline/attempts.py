"""Trying a prompt: each case once and unchanged, with no notebook and no report."""

import datetime
import math
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from os import PathLike
from typing import Any

from swaybench.backends.base import Sitting
from swaybench.backends.hosted.budget import calls, forget_calls
from swaybench.backends.logged import LoggedModel
from swaybench.backends.registry import backend_of
from swaybench.core.errors import InputError, SwaybenchError
from swaybench.core.locks import exclusive
from swaybench.core.prompt import Prompt
from swaybench.core.store import Store
from swaybench.core.trial import case_trials
from swaybench.core.words import counted, price
from swaybench.inputs.model import Model
from swaybench.pipeline.asking import Stopped, ask, progress_bar
from swaybench.pipeline.attempt_scores import believed, compared, marked
from swaybench.pipeline.planning import asked_of, check_models, codes_of
from swaybench.pipeline.workspace import outputs
from swaybench.runs.attempts import Attempts, Record
from swaybench.runs.folder import STORE
from swaybench.show.attempt import Attempt
from swaybench.suites.judging import plan_for
from swaybench.suites.study import Study, load_study
from swaybench.suites.task.cases import Task
from swaybench.suites.task.checked import from_store, with_checked
from swaybench.suites.task.design import task_prompts
from swaybench.suites.task.functions import check_functions, run_functions
from swaybench.suites.task.held_out import held_out, known_by, text_columns
from swaybench.suites.task.judge import by_judge, judge_prompt, questions
from swaybench.suites.task.keys import TaskSection
from swaybench.suites.task.templates import as_written
from swaybench.suites.task.texts import Checked, replied_in, stores_verdicts, texts_of

DAY_S = 24 * 3600  # for so long a reply is reused, and a call counts against the budget


def _open_part(keys: TaskSection, models: Sequence[Model], attempts: Attempts) -> tuple[Task, list[str]]:
    """The task with no change and no held-out case, and the hash of each such case's text."""
    whole = Task(keys, models)
    hidden, task = held_out(whole, attempts.seen, attempts.held), whole.asked()
    task = task.part(task.ids.index[~task.ids.isin(hidden)])
    if task.ids.empty:
        raise InputError("every case is held out, or is a copy of one that is; add cases, or raise `limit`")
    task.edits = []
    return task, known_by(whole).loc[list(hidden), "text"].tolist()


def _begun(keys: TaskSection, records: list[Record]) -> Record:
    """The day's unfinished attempt at the same prompts, or else a new one."""
    prompts = {name: as_written(prompt) for name, prompt in keys.prompts.items()}
    last = records[-1] if records else {"attempt": 0, "finished": True}
    resumes = not last["finished"] and last["prompts"] == prompts and last["started"] > time.time() - DAY_S
    return {
        "attempt": last["attempt"] + (not resumes),
        "started": last["started"] if resumes else time.time(),
        "finished": False,
        "prompts": prompts,
        "subjects": [],
        "stopped": {},
        "cost_usd": math.nan,
    }


def _models(study: Study, keys: TaskSection) -> list[Model]:
    """The task's subjects and judges, with no batches."""
    today, judges = datetime.datetime.now(datetime.UTC).date(), set(keys.answer.judges.values())
    models = [
        model.model_copy(update={"batch": False}) if hasattr(model, "batch") else model
        for model in study.models
        if (model.is_asked("task") or model.id in judges) and (model.retired is None or model.retired > today)
    ]
    if judges - {model.id for model in models} or not any(model.is_asked("task") for model in models):
        raise InputError("a check's judge, or every model that is asked the task, is retired; name another")
    return models


class _Asking:
    """One sitting at an attempt, in the store that all of the study's attempts share."""

    def __init__(self, study: Study, models: list[Model], store: Store, held: ExitStack) -> None:
        self.models, self.store, self.seed, self._held = models, store, study.seed, held
        self._sitting = Sitting(store, threading.Event(), progress_bar, study.seed, study.budget_usd)
        self._since = time.time() - DAY_S
        self._called = [backend_of(model) for model in models if not isinstance(model, LoggedModel)]
        self._settings = {model.id: backend_of(model).settings(study.seed) for model in models}
        self._asked = Counter[str]()
        self._stopped: dict[str, str] = {}

    def plan(self, prompts: list[Prompt], started: float) -> None:
        """Leaves in the store only the replies that may be reused."""
        trials = (
            trial
            for model in self.models
            for backend, part in asked_of(model, prompts)
            for trial in case_trials(model.id, backend.settings(self.seed, task=True), self.seed, part)
        )
        with self.store.transaction():
            self.store.forget(self._since)
            forget_calls(self.store, self._since)
            self.store.set_plan(prompts, self._settings, trials)
            for code in codes_of(self.models, self.seed, str(started), resumes=False):
                self.store.use_code(code)

    def _borrow(self) -> None:
        for path in self.store.path.parents[1].glob(f"[!.]*/{STORE}"):
            with suppress(SwaybenchError, OSError):  # a damaged run lends nothing
                if any(each.stat().st_mtime > self._since for each in path.parent.glob(f"{STORE}*")):
                    with Store(path) as lender:
                        self.store.borrow(lender, self._since)

    def ask(self) -> None:
        """What is pending, and no run of the last day has a reply to."""
        self._borrow()
        asked, cost = Counter[str](), 0.0
        for backend in self._called:
            trials = self.store.trials(backend.model.id, pending_only=True)
            prompts = list({trial.trial_id: trial.prompt for trial in trials}.values())
            asked[backend.model.id] = len(prompts)
            if backend.waits and prompts:
                cost += math.nan if (usd := backend.estimate(prompts).cost_usd) is None else usd
        if asked.total():
            about = ", at an unknown price" if math.isnan(cost) else f", for about {price(cost)}" * (cost > 0)
            print(f"Asking {counted(asked.total(), 'trial')}{about}.", file=sys.stderr)
        self._asked += asked
        self._stopped = ask(self.models, self._sitting, self._held)

    def check(self, task: Task) -> Checked:
        """The verdicts of the task's functions and judges, once every reply is in."""
        if self._stopped or not stores_verdicts(task.answer):
            return {}
        trials = (trial for model in self.models for trial in self.store.trials(model.id))
        texts = list(texts_of(trials, replied_in(self.store)))
        run_functions(task.keys.answer, texts, self.store)
        for judge, prompts in by_judge(questions(texts, self.seed)).items():
            plan_for(judge, self._settings[judge]["settings_sha256"], self.seed, prompts, self.store)
        self.ask()
        return from_store(texts, self.store, self.seed)

    def account(self, started: float) -> Record:
        log, progress = calls(self.store, self.models), self.store.progress()
        spent = log.loc[log["sent"] >= started, "cost_usd"].astype(float).sum(skipna=False)
        # A function's own costs are its owner's to know.
        unknown = any(each.code and self._asked[each.model.id] for each in self._called)
        called = progress["model"].isin([each.model.id for each in self._called])
        return {
            "stopped": self._stopped,
            "n_pending": int(progress["pending"].sum()),
            "n_asked": self._asked.total(),
            "n_trials": int(progress.loc[called, "planned"].sum()),
            "cost_usd": math.nan if unknown else float(spent),
            "unversioned": [each.model.id for each in self._called if not each.lasts],
        }

    def replies(self, checked: Checked) -> Iterator[Mapping[Any, Any]]:
        for model in self.models:
            rows = with_checked(self.store.replies(model.id), checked).astype(object)
            yield from rows.where(rows.notna(), None).to_dict("records")


def attempt(
    study: str | PathLike[str] | Mapping[str, Any], *, out: str | PathLike[str] | None = None
) -> Attempt:
    """Ask each of the task's cases once, and compare with the last attempt, as `swaybench try` does.

    `study` and `out` are as for `run`. Some cases are held out, for a run to judge the prompt on.
    The attempt may come back unfinished, and then says why; the same call resumes it.
    """
    stated = load_study(study)
    if (keys := stated.task) is None:
        raise InputError("the study has no `task`, so there is no prompt to try; `swaybench run` asks banks")
    models = _models(stated, keys)
    attempts = Attempts(outputs(out) / stated.name)
    task, hidden = _open_part(keys, [model for model in stated.models if model.is_asked("task")], attempts)
    prompts = {each.prompt_id: replace(each, repeats=(0,)) for each in task_prompts(task)}
    check_functions(keys.answer)
    judging = {judge: [judge_prompt("", "")] for judge in keys.answer.judges.values()}
    check_models(models, list(prompts.values()), stated.budget_usd, judging)
    with ExitStack() as held:
        held.enter_context(exclusive(attempts.folder, "store"))
        asking = _Asking(stated, models, held.enter_context(Store(attempts.folder / STORE)), held)
        records, cases = attempts.records(), None
        record: Record = _begun(keys, records) | {
            "n_held_out": len(hidden),
            "text_columns": text_columns(task),
            "models": [model.id for model in models if model.is_asked("task")],
            "logged": [model.id for model in models if isinstance(model, LoggedModel)],
            "simulated": [model.id for model in models if backend_of(model).simulated],
        }
        attempts.see(known_by(task).to_numpy().ravel(), hidden)
        attempts.save(record)
        asking.plan(list(prompts.values()), record["started"])
        try:
            asking.ask()
            checked = asking.check(task)
        except Stopped:
            raise
        except KeyboardInterrupt:
            raise Stopped(
                "Stopped. The attempt is unfinished, with its replies; try again to resume."
            ) from None
        record |= asking.account(record["started"])
        if not record["n_pending"]:
            checked, record["disbelieved"] = believed(task.answer, checked)
            last = next((each for each in reversed(records) if each["finished"]), None)
            before = attempts.cases(last["attempt"]) if last else None
            cases = marked(task, prompts, asking.replies(checked))
            subjects, cases = compared(task.answer, cases, record, last, before)
            record |= {"subjects": subjects, "finished": True}
        attempts.save(record, cases)
    return Attempt(attempts, record, cases)
