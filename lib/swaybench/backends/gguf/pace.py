"""A guess at how long a local model will take, for the plan and the progress bar."""

import re
from collections.abc import Iterable, Iterator, Sequence

from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.source import already_here
from swaybench.backends.gguf.trie import trie_size
from swaybench.backends.gguf.units import Unit, cut_units, text_of
from swaybench.core.prompt import Prompt

# A planning guess, from SmolLM2 on two x86-64 cores.
_CHARACTERS_A_TOKEN = {"en": 4}  # and 2 in other languages
_TOKENS_OF_A_TURN = 12  # the marks that end the question and start the reply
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


def _work(model: GGUFModel, units: Iterable[Sequence[Prompt]]) -> Iterator[float]:
    """Each unit's, roughly, in tokens read. An opening that the unit before has read costs nothing."""
    before = ""
    for unit in units:
        texts = {text_of(prompt) for prompt in unit}
        tokens = (trie_size([before, *texts]) - len(before)) / _CHARACTERS_A_TOKEN.get(unit[0].language, 2)
        tokens += len(texts) * _TOKENS_OF_A_TURN
        if model.answering == "free":
            replies = sum(len(prompt.repeats) for prompt in unit) if model.temperature else len(texts)
            tokens += replies * min(model.max_tokens, _TYPICAL_REPLY) * _WRITING_COST
        before = max(texts)
        yield tokens


def trial_work(model: GGUFModel, units: Sequence[Unit]) -> list[float]:
    """Each trial's share of the work, in the order of asking. Banks differ tenfold in work for each trial."""
    work = _work(model, (list({trial.prompt for trial in unit}) for unit in units))
    return [tokens / len(unit) for unit, tokens in zip(units, work, strict=True) for _ in unit]


def rough_seconds(model: GGUFModel, prompts: Sequence[Prompt]) -> float | None:
    """A guess at the time on this computer's CPU. None for a GPU, or a model of unknown size."""
    billions = _billions(model)
    if billions is None or model.gpu_layers:
        return None
    speed = _TOKENS_A_CORE_SECOND * (_QUANTISED_GAIN if model.weights in ("q6_k", "q4_0") else 1)
    return sum(_work(model, cut_units(prompts))) * billions / (speed * model.thread_count)
