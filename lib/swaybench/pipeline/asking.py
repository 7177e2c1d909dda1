"""Sending a run's pending trials to their models."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from itertools import accumulate

from tqdm import tqdm

from swaybench.backends.base import WAITING, Backend, Sitting, Stop, only_waiting
from swaybench.backends.registry import backend_of
from swaybench.core.errors import InputError
from swaybench.core.locks import exclusive
from swaybench.core.store import Store
from swaybench.core.trial import Trial
from swaybench.inputs.model import Model
from swaybench.pipeline import ABANDON_VARIABLE, SCHEDULER_VARIABLE, WAIT_VARIABLE
from swaybench.pipeline.planning import Plan
from swaybench.runs.control import take_fingerprint
from swaybench.runs.run import Run
from swaybench.suites.judging import plan_judging
from swaybench.suites.study import Study
from swaybench.suites.task.functions import run_functions
from swaybench.suites.task.texts import stored_texts

Work = list[tuple[Backend, list[Trial]]]

_BAR = "{desc} {percentage:3.0f}%|{bar:20}| {elapsed} gone, {remaining} left"


@contextmanager
def progress_bar(name: str, work: Sequence[float]) -> Iterator[Callable[[int], None]]:
    """A bar over each trial's work. Yields the function to call with a number of finished trials."""
    ends, done = [round(end) for end in accumulate(work, initial=0)], 0
    with tqdm(
        desc=f"{name}, {len(work):,} trials", total=ends[-1], bar_format=_BAR, smoothing=0, miniters=0
    ) as bar:

        def advance(trials: int) -> None:
            nonlocal done
            done = min(done + trials, len(work))
            bar.update(ends[done] - bar.n)

        yield advance


def _pending(model: Model, store: Store) -> Work:
    """Conditions of a task that send the same share a trial, which is asked once."""
    trials = list({trial.trial_id: trial for trial in store.trials(model.id, pending_only=True)}.values())
    if backend_of(model).waits:
        return [(backend_of(model), trials)]
    cases, banks = ([t for t in trials if (t.prompt.kind == "case") == task] for task in (True, False))
    return [(backend_of(model), banks), (backend_of(model.for_task()), cases)]


class Stopped(KeyboardInterrupt):
    """The user's own interrupt, with what became of the run."""

    def _render_traceback_(self) -> list[str]:
        """IPython's hook: a notebook shows the message alone."""
        return [str(self)]


class _Interrupt(KeyboardInterrupt):
    """One that has been waited out, with where it left the hosted models."""

    def __init__(self, stopped: dict[str, Stop]) -> None:
        self.stopped = stopped


def _in_background(work: Work, sitting: Sitting) -> Future[dict[str, Stop]]:
    """An interrupt lands in the main thread. Kept out of it, no paid reply misses the store."""
    outcome: Future[dict[str, Stop]] = Future()

    def answer() -> None:
        try:
            outcome.set_result(work[0][0].answer_all(work, sitting) if work else {})
        except BaseException as error:
            sitting.stop.set()
            outcome.set_exception(error)

    threading.Thread(target=answer, name="swaybench-asking", daemon=True).start()
    return outcome


def ask(models: Sequence[Model], sitting: Sitting, held: ExitStack) -> dict[str, Stop]:
    """Hosted models side by side, while the others take turns. Returns why any stopped short.

    A second interrupt returns at once, and what is `held` passes to the calls still in flight.
    """
    work = [each for model in models for each in _pending(model, sitting.store)]
    waiting, others = ([each for each in work if each[0].waits == waits] for waits in (True, False))
    threaded, here = ([each for each in others if each[0].threaded == off] for off in (True, False))
    far = [_in_background(waiting, sitting)]
    try:
        stopped = Backend.answer_all(here, sitting)
        far.append(_in_background(threaded, sitting))
        return stopped | far[1].result() | far[0].result()
    except BaseException as error:
        sitting.stop.set()
        try:
            if not all(each.done() for each in far):
                print(WAITING, file=sys.stderr, flush=True)
            wait(far)
        except KeyboardInterrupt:
            kept = held.pop_all()
            far[0].add_done_callback(lambda _: far[-1].add_done_callback(lambda _: kept.close()))
            raise Stopped(
                "Stopped. The calls in flight will be stored as they end, as long as Python keeps running. "
                "Then run this again to resume."
            ) from None
        if isinstance(error, KeyboardInterrupt) and not far[0].exception():
            raise _Interrupt(far[0].result()) from None
        raise


def _wait_until() -> float:
    try:
        return time.monotonic() + 60 * float(os.environ.get(WAIT_VARIABLE) or "inf")
    except ValueError:
        raise InputError(f"{WAIT_VARIABLE} must be a number of minutes") from None


def ask_planned(plan: Plan) -> dict[str, Stop]:
    """Ask all that is pending. Returns, and records, the reason for each model that could not finish."""
    study, run = plan.study, plan.run
    with ExitStack() as held:
        held.enter_context(exclusive(run.folder, "store"))
        store = held.enter_context(run.store())
        scheduler = os.environ.get(SCHEDULER_VARIABLE) or None
        sitting = Sitting(store, threading.Event(), progress_bar, study.seed, study.budget_usd, scheduler)
        sitting = sitting._replace(wait_until=_wait_until(), abandon=os.environ.get(ABANDON_VARIABLE))
        stopped: dict[str, Stop] = {}
        try:
            take_fingerprint([m for m in study.local_models if m in plan.models], study.control, run, store)
            stopped = ask(plan.models, sitting, held)
            if study.task and any(check.python for check in study.task.answer.checks.values()):
                run_functions(study.task.answer, stored_texts(run, store), store)
            if later := plan_judging(run, store) - stopped.keys():
                plan.copy_replies(store)
                stopped |= ask([model for model in plan.models if model.id in later], sitting, held)
        except Stopped:
            raise
        except KeyboardInterrupt as interrupt:
            stopped |= interrupt.stopped if isinstance(interrupt, _Interrupt) else {}
            progress = store.progress()
            if only_waiting(stopped.get(model, "") for model in progress.query("pending > 0")["model"]):
                run.record(stopped=stopped)
            kept, pending = progress[["finished", "pending"]].sum()
            raise Stopped(
                f"Stopped. {kept:,} replies are kept and {pending:,} trials are pending; "
                "run this again to resume."
            ) from None
        run.record(stopped=stopped)
    return stopped


def run_trials(study: Study, run: Run) -> dict[str, Stop]:
    """`ask_planned`, if the run's plan is still the study's. No call is made on a stale one."""
    if study.replies:
        return {}
    plan = Plan(study, run)
    plan.check()
    if not plan.matches(run, wholly=True):
        raise InputError(
            "the study changed after this run was planned, so nothing is asked: run notebook 01 again"
        )
    return ask_planned(plan) if run.has_store else {}
