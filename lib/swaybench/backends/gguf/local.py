"""Asking a local model its pending trials, a unit at a time."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress

from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.source import ModelFile, already_here
from swaybench.backends.gguf.units import cut_units, unshared_characters
from swaybench.core.prompt import Prompt
from swaybench.core.store import Store
from swaybench.core.trial import Reply, Trial

Unit = list[Trial]
Answers = Generator[tuple[Unit, list[Reply]], None, None]


def units_of(trials: Sequence[Trial]) -> list[Unit]:
    by_prompt = defaultdict(list)
    for trial in trials:
        by_prompt[trial.prompt].append(trial)
    return [[trial for prompt in prompts for trial in by_prompt[prompt]] for prompts in cut_units(by_prompt)]


def _answer_here(model: GGUFModel, file: ModelFile, units: list[Unit], stop: threading.Event) -> Answers:
    from swaybench.backends.gguf.engine import Engine
    from swaybench.backends.gguf.runtime import Stopped

    with Engine(model, file) as engine, suppress(Stopped):
        engine.runtime.stop = stop
        # A prompt that is too long is reported now, not an hour into the run.
        for prompt in dict.fromkeys(trial.prompt for unit in units for trial in unit):
            engine.tokens(prompt)
        for unit in units:
            yield unit, engine.answer(unit)


def ask_local(
    store: Store,
    model: GGUFModel,
    file: ModelFile,
    *,
    advance: Callable[[int], None],
    stop: threading.Event,
    scheduler: str | None = None,
    cases: bool = False,
) -> None:
    """Answer the model's pending trials, here or on a Dask cluster, and free the model afterwards.

    Each unit is committed when it is done, and `advance` is told how many trials that finished.
    Setting `stop` leaves the rest pending. `cases` asks the task's trials, in place of the banks'.
    """
    pending = {trial.trial_id for trial in store.trials(model.id, pending_only=True)}
    if not pending or stop.is_set():
        return
    planned = [trial for trial in store.trials(model.id) if (trial.prompt.kind == "case") == cases]
    units = [unit for unit in units_of(planned) if any(t.trial_id in pending for t in unit)]
    if scheduler:
        from swaybench.backends.gguf.cluster import answer_on_cluster

        answers = answer_on_cluster(scheduler, model, file, units, stop)
    else:
        answers = _answer_here(model, file, units, stop)
    with closing(answers):
        for unit, replies in answers:
            new = [(t, reply) for t, reply in zip(unit, replies, strict=True) if t.trial_id in pending]
            store.add(new)
            advance(len(new))


# A planning guess, from SmolLM2 on two x86-64 cores.
_CHARACTERS_A_TOKEN = {"en": 3}  # and 2 in other languages
_TOKENS_A_CORE_SECOND = 42  # for a billion parameters
_QUANTISED_GAIN = 1.7
_WRITING_COST = 2  # a token written in a batch, in tokens read
_TYPICAL_REPLY = 30  # tokens
_BYTES_A_PARAMETER = 0.65  # of a file at four or five bits, the usual download


def _billions(model: GGUFModel) -> float | None:
    """The model's size: as the study states it, as its name does, or from the size of its file."""
    if model.parameters_b:
        return model.parameters_b
    if named := re.search(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([mb])(?![a-z\d])", model.source_name.lower()):
        return float(named[1]) / (1000 if named[2] == "m" else 1)
    path = already_here(model)
    return path.stat().st_size / _BYTES_A_PARAMETER / 1e9 if path else None


def _work(model: GGUFModel, unit: Sequence[Prompt]) -> float:
    """Roughly, in tokens read."""
    tokens = unshared_characters(unit) / _CHARACTERS_A_TOKEN.get(unit[0].language, 2)
    if model.answering == "free":
        tokens += sum(len(p.repeats) for p in unit) * min(model.max_tokens, _TYPICAL_REPLY) * _WRITING_COST
    return tokens


def trial_work(model: GGUFModel, trials: Sequence[Trial]) -> list[float]:
    """Each trial's share of the work, in the order of asking. Banks differ tenfold in work for each trial."""
    return [
        share
        for unit in units_of(trials)
        for share in [_work(model, list({trial.prompt for trial in unit})) / len(unit)] * len(unit)
    ]


def rough_seconds(model: GGUFModel, prompts: Sequence[Prompt]) -> float | None:
    """A guess at the time on this computer's CPU. None for a GPU, or a model of unknown size."""
    billions = _billions(model)
    if billions is None or model.gpu_layers:
        return None
    speed = _TOKENS_A_CORE_SECOND * (_QUANTISED_GAIN if model.weights in ("q6_k", "q4_0") else 1)
    return sum(_work(model, unit) for unit in cut_units(prompts)) * billions / (speed * model.thread_count)
