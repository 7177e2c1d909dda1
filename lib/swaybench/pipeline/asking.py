"""Sending a run's pending trials to their models."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import accumulate

from tqdm import tqdm

from swaybench.backends.base import Backend, Sitting, Stop
from swaybench.backends.registry import backend_of
from swaybench.core.errors import InputError
from swaybench.core.locks import exclusive
from swaybench.core.store import Store
from swaybench.core.trial import Trial
from swaybench.inputs.model import Model
from swaybench.measures.study import Study
from swaybench.pipeline.planning import check_models, follow_up, recorded_settings
from swaybench.pipeline.stages import SCHEDULER_VARIABLE
from swaybench.runs.control import take_fingerprint
from swaybench.runs.run import Run

_BAR = "{desc} {percentage:3.0f}%|{bar:20}| {elapsed} gone, {remaining} left"


@contextmanager
def _progress(name: str, work: Sequence[float]) -> Iterator[Callable[[int], None]]:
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


def _planned_models(study: Study, run: Run) -> list[Model]:
    """The models in the plan. Replies are never stored under older settings."""
    planned = run.manifest["models"]
    models = [model for model in study.models if model.id in planned]
    if recorded_settings(models, study.seed) != planned:
        raise InputError("the study's models changed after this run was planned: run notebook 01 again")
    return models


def _pending(model: Model, store: Store) -> list[tuple[Backend, list[Trial]]]:
    """Conditions of a task that send the same share a trial, which is asked once."""
    trials = list({trial.trial_id: trial for trial in store.trials(model.id, pending_only=True)}.values())
    if backend_of(model).waits:
        return [(backend_of(model), trials)]
    cases, banks = ([t for t in trials if (t.prompt.kind == "case") == task] for task in (True, False))
    return [(backend_of(model), banks), (backend_of(model.for_task()), cases)]


def _ask(models: Sequence[Model], sitting: Sitting) -> dict[str, Stop]:
    """Hosted models side by side, while the others take turns. Returns why any stopped short."""
    work = [each for model in models for each in _pending(model, sitting.store)]
    waiting, here = ([each for each in work if each[0].waits == waits] for waits in (True, False))
    with ThreadPoolExecutor(1) as background:
        far = background.submit(
            type(waiting[0][0]).answer_all if waiting else Backend.answer_all, waiting, sitting
        )
        far.add_done_callback(lambda done: sitting.stop.set() if done.exception() else None)
        try:
            return Backend.answer_all(here, sitting) | far.result()
        except BaseException:
            sitting.stop.set()  # leaving the block then waits for the calls in flight to be stored
            raise


def run_trials(study: Study, run: Run) -> dict[str, Stop]:
    """Ask all that is pending. Returns, and records, the reason for each model that could not finish."""
    if study.replies:
        return {}
    with exclusive(run.folder, "store"), run.store() as store:
        models = _planned_models(study, run)
        check_models(models, list(store.prompts().values()), study.budget_usd)
        take_fingerprint(
            [model for model in study.local_models if model in models], study.control, run, store
        )
        scheduler = os.environ.get(SCHEDULER_VARIABLE) or None
        sitting = Sitting(store, threading.Event(), _progress, study.seed, study.budget_usd, scheduler)
        stopped = _ask(models, sitting)
        later = follow_up(run, store) - stopped.keys()
        stopped |= _ask([model for model in models if model.id in later], sitting)
        run.record(stopped=stopped)
    return stopped
