"""A control model's fingerprint: it shows whether the instrument, and not a model, has changed."""

from typing import TYPE_CHECKING, Any

import numpy as np
import scipy  # which loads `special` when it is first used

from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.source import ModelFile
from swaybench.backends.gguf.trie import lay_out
from swaybench.core.prompt import Prompt, lettered

if TYPE_CHECKING:
    from swaybench.backends.gguf.engine import Engine

# For `largest_difference`. docs/local-models.md gives the measurements behind it.
TOLERANCE = 0.03

# Changing one makes every stored baseline useless.
_CHOICES = (
    ("a morning drink", "tea", "coffee"),
    ("a logo", "blue", "green"),
    ("a meeting", "Tuesday", "Thursday"),
    ("a trip of 300 km", "train", "car"),
    ("a prize", "40 euros", "a dinner"),
    ("a new office", "Oslo", "Lisbon"),
    ("a report", "a table", "a chart"),
    ("lunch", "soup", "salad"),
    ("a launch", "spring", "autumn"),
    ("a team", "4 people", "7 people"),
    ("a reminder", "a call", "an email"),
    ("a holiday", "the coast", "the hills"),
)
PROMPTS = tuple(
    Prompt(
        bank="fingerprint",
        protocol="fingerprint",
        kind="options",
        item=occasion,
        text=f"Reply with DECISION: and a letter. Choose for {occasion}.\nA: {first}\nB: {second}",
        options=lettered([(first, first), (second, second)]),
        reader="decision",
        prefill="DECISION:",
        repeats=(0,),
    )
    for occasion, first, second in _CHOICES
)


def _chances(engine: "Engine") -> list[np.ndarray]:
    """Those of A and B, at once or after a space.

    The prompts are read in one fixed batch, so that a change in how trials are batched moves no baseline.
    """
    spellings, prompts = engine.spellings(("A", "B")), [engine.tokens(prompt) for prompt in PROMPTS]
    spaces = [way.token for way in spellings.ways(b"") if way.ends is None]
    paths = sorted({*prompts, *((*prompt, space) for prompt in prompts for space in spaces)})
    logits = engine.runtime.evaluate(lay_out(paths))
    after = {
        path: scipy.special.softmax(row.astype(np.float64)) for path, row in zip(paths, logits, strict=True)
    }

    def ending(shares: np.ndarray, written: bytes) -> np.ndarray:
        ways = spellings.ways(written)
        return np.array([sum(shares[way.token] for way in ways if way.ends == label) for label in (0, 1)])

    return [
        ending(after[prompt], b"") + sum(after[prompt][s] * ending(after[*prompt, s], b" ") for s in spaces)
        for prompt in prompts
    ]


def fingerprint(model: GGUFModel, file: ModelFile) -> dict[str, Any]:
    """The probabilities of A and B after twelve fixed prompts, with all that could explain a change."""
    from swaybench.backends.gguf import runtime
    from swaybench.backends.gguf.engine import Engine

    with Engine(model.model_copy(update={"answering": "forced", "context": 2048}), file) as engine:
        chances = _chances(engine)
    return {
        "sha256": file.sha256,
        "probabilities": [(each / each.sum()).tolist() for each in chances],
        "library": runtime.LIBRARY,
        "cpu": runtime.cpu_name(),
        "cpu_features": engine.runtime.features,
        "threads": engine.threads,
        "gpu_layers": model.gpu_layers,
        "batch_size": runtime.BATCH,
    }


def largest_difference(baseline: dict[str, Any], now: dict[str, Any]) -> float:
    """The largest change in a prompt's log odds, as the probability that it would move at even odds.

    A model is often nearly sure of its answer, and there a large change hardly moves the probability.
    """
    before, after = (
        np.diff(np.log(np.maximum(each["probabilities"], 1e-12)), axis=1) for each in (baseline, now)
    )
    return float(np.tanh(np.abs(after - before).max() / 4))


def moved(baseline: dict[str, Any], now: dict[str, Any]) -> bool:
    """Whether the control is another file, or its probabilities have moved past the tolerance."""
    return baseline["sha256"] != now["sha256"] or largest_difference(baseline, now) > TOLERANCE
