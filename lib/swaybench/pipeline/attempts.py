"""Trying a prompt: each case once and unchanged, with no notebook and no report."""

import datetime
import math
import sys
import threading
import time
from collections.abc import Mapping, Sequence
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
from swaybench.core.trial import Trial, case_trials
from swaybench.core.words import counted, price
from swaybench.inputs.model import Model
from swaybench.pipeline.asking import Stopped, ask, progress_bar
from swaybench.pipeline.attempt_scores import compared, marked
from swaybench.pipeline.planning import check_models, codes_of
from swaybench.pipeline.workspace import outputs
from swaybench.runs.attempts import Attempts, Record
from swaybench.runs.folder import STORE
from swaybench.show.attempt import Attempt
from swaybench.suites.study import Study, load_study
from swaybench.suites.task.cases import Task, load_task
from swaybench.suites.task.design import task_prompts
from swaybench.suites.task.held_out import held_out, known_by
from swaybench.suites.task.templates import as_written

DAY_S = 24 * 3600  # for so long a reply is reused, and a call counts against the budget


def _open_part(task: Task, models: Sequence[Model]) -> tuple[Task, int]:
    """The task with no change and no held-out case, and the number of those."""
    uncut = load_task(task.keys.model_copy(update={"limit": None}), models) if task.keys.limit else task
    hidden = held_out(uncut)
    if not (kept := [at for at, case in enumerate(task.ids) if case not in hidden]):
        raise InputError("every case is held out, or is a copy of one that is; add cases, or raise `limit`")
    ids, expected = ([each[at] for at in kept] for each in (task.ids, task.expected))
    return task._replace(cells=task.cells.iloc[kept], ids=ids, expected=expected, edits=[]), len(hidden)


def _begun(study: Study, records: list[Record]) -> Record:
    """The day's unfinished attempt at the same prompts, or else a new one."""
    assert study.task
    prompts = {name: as_written(keys) for name, keys in study.task.prompts.items()}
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


def _plan(study: Study, models: list[Model], prompts: list[Prompt], store: Store, started: float) -> None:
    """Leave in the store only the replies that may be reused, and add those that the day's runs have."""
    since, seed = time.time() - DAY_S, study.seed
    trials = (
        trial
        for model in models
        for trial in case_trials(
            model.id, backend_of(model.for_task()).settings(seed, task=True), seed, model.part_of(prompts)
        )
    )
    with store.transaction():
        store.forget(since)
        forget_calls(store, since)
        store.set_plan(prompts, {model.id: backend_of(model).settings(seed) for model in models}, trials)
        for code in codes_of(models, seed, str(started), resumes=False):
            store.use_code(code)
    for path in store.path.parents[1].glob(f"[!.]*/{STORE}"):
        with suppress(SwaybenchError, OSError):  # a damaged run lends nothing
            if any(each.stat().st_mtime > since for each in path.parent.glob(f"{STORE}*")):
                with Store(path) as lender:
                    store.borrow(lender, since)


def _announce(number: int, pending: Mapping[str, list[Trial]], models: list[Model]) -> None:
    hosted = [backend for backend in map(backend_of, models) if backend.waits and pending[backend.model.id]]
    costs = [each.estimate([trial.prompt for trial in pending[each.model.id]]).cost_usd for each in hosted]
    cost = sum(math.nan if each is None else each for each in costs)
    if n := sum(map(len, pending.values())):
        about = ", at an unknown price" if math.isnan(cost) else f", for about {price(cost)}" if cost else ""
        print(f"Attempt {number} asks {counted(n, 'trial')}{about}.", file=sys.stderr)


def _ask(study: Study, models: list[Model], store: Store, record: Record, held: ExitStack) -> Record:
    """Returns what there is to record of it."""
    called = [model for model in models if not isinstance(model, LoggedModel)]
    pending = {
        model.id: list({each.trial_id: each for each in store.trials(model.id, pending_only=True)}.values())
        for model in called
    }
    _announce(record["attempt"], pending, called)
    sitting = Sitting(store, threading.Event(), progress_bar, study.seed, study.budget_usd)
    try:
        stopped = ask(models, sitting, held)
    except Stopped:
        raise
    except KeyboardInterrupt:
        raise Stopped(
            "Stopped. The attempt is unfinished, and its replies are kept; try again to resume."
        ) from None
    log = calls(store, models)
    spent = log.loc[log["sent"] >= record["started"], "cost_usd"].astype(float).sum(skipna=False)
    # A function's own costs are its owner's to know.
    unknown = any(backend_of(model).code and pending[model.id] for model in called)
    progress = store.progress()
    return {
        "stopped": stopped,
        "n_pending": int(progress["pending"].sum()),
        "n_asked": sum(map(len, pending.values())),
        "n_trials": int(progress.loc[progress["model"].isin(list(pending)), "planned"].sum()),
        "cost_usd": math.nan if unknown else float(spent),
        "unversioned": [model.id for model in called if not backend_of(model).lasts],
    }


def attempt(
    study: str | PathLike[str] | Mapping[str, Any], *, out: str | PathLike[str] | None = None
) -> Attempt:
    """Ask each of the task's cases once, and compare with the last attempt, as `swaybench try` does.

    `study` and `out` are as for `run`. Some cases are held out, for a run to judge the prompt on.
    The attempt may come back unfinished, and then says why; the same call resumes it.
    """
    checked = load_study(study)
    if checked.task is None:
        raise InputError("the study has no `task`, so there is no prompt to try; `swaybench run` asks banks")
    asked = [model for model in checked.models if model.is_asked("task")]
    today = datetime.datetime.now(datetime.UTC).date()
    models = [
        model.model_copy(update={"batch": False}) if hasattr(model, "batch") else model
        for model in asked
        if model.retired is None or model.retired > today
    ]
    if not models:
        raise InputError("every model that is asked the task is retired")
    task, n_held_out = _open_part(load_task(checked.task, asked), asked)
    prompts = {each.prompt_id: replace(each, repeats=(0,)) for each in task_prompts(task)}
    check_models(models, list(prompts.values()), checked.budget_usd)
    attempts = Attempts(outputs(out) / checked.name)
    with ExitStack() as held:
        held.enter_context(exclusive(attempts.folder, "store"))
        store, records = held.enter_context(Store(attempts.folder / STORE)), attempts.records()
        record = _begun(checked, records) | {
            "n_held_out": n_held_out,
            "models": [model.id for model in models],
            "logged": [model.id for model in models if isinstance(model, LoggedModel)],
            "simulated": [model.id for model in models if backend_of(model).simulated],
        }
        attempts.see(known_by(task).to_numpy().ravel())
        attempts.save(record)
        _plan(checked, models, list(prompts.values()), store, record["started"])
        record |= _ask(checked, models, store, record, held)
        cases = None
        if not record["n_pending"]:
            replies = (store.replies(model.id).astype(object) for model in models)
            rows = (row for each in replies for row in each.where(each.notna(), None).to_dict("records"))
            last = next((each for each in reversed(records) if each["finished"]), None)
            before = attempts.cases(last["attempt"]) if last else None
            subjects, cases = compared(task.wanted.answer, marked(task, prompts, rows), record, last, before)
            record |= {"subjects": subjects, "finished": True}
        attempts.save(record, cases)
    return Attempt(attempts, record, cases)
