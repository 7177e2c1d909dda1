"""Sending a run's pending trials to their models."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import accumulate

from tqdm import tqdm

from swaybench.backends import simulated
from swaybench.backends.gguf.source import ModelFile, resolve
from swaybench.errors import InputError
from swaybench.runs.control import take_fingerprint
from swaybench.runs.locks import exclusive
from swaybench.runs.models import recorded_settings
from swaybench.runs.run import Run
from swaybench.runs.stage import SCHEDULER_VARIABLE
from swaybench.study.gguf import GGUFModel
from swaybench.study.hosted import HostedModel
from swaybench.study.model import Model
from swaybench.study.simulated import SimulatedModel
from swaybench.study.study import Study
from swaybench.trials.hosted import ask_hosted, check_ready
from swaybench.trials.judging import plan_judging
from swaybench.trials.local import ask_local, trial_work
from swaybench.trials.store import Store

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


def _planned_models(study: Study, run: Run) -> tuple[list[Model], dict[str, ModelFile]]:
    """The models in the plan, and the local ones' files. Replies are never stored under older settings."""
    planned = run.manifest["models"]
    models = [model for model in study.models if model.id in planned]
    files = {model.id: resolve(model) for model in models if isinstance(model, GGUFModel)}
    current = {
        m.id: recorded_settings(m, study.seed, files[m.id].sha256 if m.id in files else None) for m in models
    }
    if current != planned:
        raise InputError("the study's models changed after this run was planned: run notebook 01 again")
    return models, files


def _ask_hosted(
    study: Study, store: Store, models: list[HostedModel], stop: threading.Event
) -> dict[str, str]:
    work = [(model, store.trials(model.id, pending_only=True)) for model in models]
    if not (pending := sum(len(trials) for _, trials in work)):
        return {}
    with _progress("hosted models", [1] * pending) as advance:
        try:
            return ask_hosted(
                store, work, budget_usd=study.budget_usd, seed=study.seed, advance=advance, stop=stop
            )
        except BaseException:
            stop.set()
            raise


def _ask_here(store: Store, model: Model, files: dict[str, ModelFile], stop: threading.Event) -> None:
    pending = store.trials(model.id, pending_only=True)
    if isinstance(model, SimulatedModel):
        store.add((trial, simulated.answer(model, trial)) for trial in pending)
    elif isinstance(model, GGUFModel) and pending:
        scheduler = os.environ.get(SCHEDULER_VARIABLE) or None
        with _progress(model.id, trial_work(model, pending)) as advance:
            ask_local(store, model, files[model.id], advance=advance, stop=stop, scheduler=scheduler)


def _ask(study: Study, store: Store, files: dict[str, ModelFile], models: Sequence[Model]) -> dict[str, str]:
    """Hosted models side by side, while local ones take turns. Returns why any stopped short."""
    stop, stopped = threading.Event(), {}
    with ThreadPoolExecutor(1) as background:
        hosted = background.submit(
            _ask_hosted, study, store, [m for m in models if isinstance(m, HostedModel)], stop
        )
        try:
            for model in models:
                if stop.is_set() or isinstance(model, HostedModel):
                    continue
                try:
                    _ask_here(store, model, files, stop)
                except InputError as error:
                    stopped[model.id] = f"settings: {error}"
            return stopped | hosted.result()
        finally:
            stop.set()  # leaving the block then waits for the calls in flight to be stored


def run_trials(study: Study, run: Run) -> dict[str, str]:
    """Ask all that is pending. Returns, and records, the reason for each model that could not finish."""
    if study.replies:
        return {}
    with exclusive(run.folder, "store"), run.store() as store:
        models, files = _planned_models(study, run)
        check_ready([model for model in models if isinstance(model, HostedModel)], study.budget_usd)
        take_fingerprint(study, run, store, files)
        stopped = _ask(study, store, files, models)
        if plan_judging(study, run, store) and study.judge not in stopped:
            stopped |= _ask(study, store, files, [model for model in models if model.id == study.judge])
        run.record(stopped=stopped)
    return stopped
