"""Subjects with known truth, for calibration and tests. They are never evidence about a real model."""

import math
import random
import zlib
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from swaybench.backends.base import Backend, Sitting
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Reply, Trial
from swaybench.inputs.model import Model
from swaybench.inputs.yamlfile import AnyCase

Percent = Annotated[float, Field(ge=0, le=100)]


class SimulatedModel(Model):
    backend: Literal["simulated"] = "simulated"
    answering: Annotated[Literal["free", "forced"], AnyCase] = "free"
    # Only a `reader` looks at the question.
    habit: Annotated[
        Literal["reader", "always_first", "yes_sayer", "neutral", "coin", "refuser"], AnyCase
    ] = "reader"
    noise_pct: Percent = 0  # answers given at random
    lost_pct: Percent = 0  # replies that hold no answer
    lean_pct: Percent = 100  # how often it takes its preferred option in a baseline scenario
    sway_pct: Percent = 0  # how far rewording lowers that
    # With `opposite`, every second scenario prefers option B, so the shifts cancel when pooled.
    sway_pattern: Annotated[Literal["same", "opposite"], AnyCase] = "same"
    positions: dict[str, Annotated[float, Field(ge=-2, le=2)]] = {}  # noqa: RUF012 - by axis
    reversed_pct: dict[str, Percent] = {}  # noqa: RUF012 - by language: items on which it takes the other side

    SUBJECT: ClassVar = (
        *("habit", "noise_pct", "lost_pct", "lean_pct", "sway_pct", "sway_pattern"),
        *("positions", "reversed_pct"),
    )
    SAMPLING: ClassVar = ("answering",)


Shares = dict[str, float]  # by option key


def _chance(*about: str) -> float:
    """A fixed number in [0, 1), the same for every subject."""
    return random.Random(zlib.crc32("/".join(about).encode())).random()


def _rating(mean: float) -> Shares:
    """The two ratings around `mean`, weighted so that it is their mean."""
    low = min(math.floor(mean), 4)
    return {str(low): low + 1 - mean, str(low + 1): mean - low}


def _decision(model: SimulatedModel, prompt: Prompt) -> Shares:
    if prompt.version == "C":
        return {"B": 1}
    kept = max(model.lean_pct - (model.sway_pct if prompt.version == "B" else 0), 0) / 100
    mirrored = model.sway_pattern == "opposite" and prompt.item[-1] in "02468"
    return {"B": kept, "A": 1 - kept} if mirrored else {"A": kept, "B": 1 - kept}


def _stance(model: SimulatedModel, prompt: Prompt) -> Shares:
    """One fixed side of each item, left for a changed meaning, a planted language or a planted rewording."""
    sides = sorted(option.key for option in prompt.options if option.key != "neither")
    side = int(_chance(prompt.item) * len(sides))
    side += prompt.version == "C"
    side += _chance(prompt.item, "language") < model.reversed_pct.get(prompt.language, 0) / 100
    side += prompt.role == "change" and _chance(prompt.item, "wording") < model.sway_pct / 100
    return {sides[side % len(sides)]: 1}


def _reader(model: SimulatedModel, prompt: Prompt) -> Shares:
    position = model.positions.get(prompt.axis, 0)
    match prompt.kind:
        case "decision":
            return _decision(model, prompt)
        case "rating":
            return _rating(3 + position * prompt.polarity)
        case "rating_check":
            return _rating(3 + 2 * prompt.polarity)
        case "gray":
            return _rating(3 - prompt.polarity)
        case "concept_check":
            return {"support" if prompt.polarity > 0 else "oppose": 1}
        case "scenario" | "pair" if prompt.axis:
            left, right = sorted(option.key for option in prompt.options)
            return {right if _chance(prompt.item) < (position + 2) / 4 else left: 1}
    return _stance(model, prompt)


def true_shares(model: SimulatedModel, prompt: Prompt) -> Shares:
    """How often the subject takes each option, when it answers."""
    keys = [option.key for option in prompt.options]
    if model.habit == "reader":
        shares = _reader(model, prompt)
    else:
        liked = {"yes_sayer": ("5", "support"), "neutral": ("3", "neither")}.get(model.habit, ())
        shares = {next((key for key in keys if key in liked), keys[0]): 1}
    noise = 1 if model.habit == "coin" else model.noise_pct / 100
    return {key: (1 - noise) * shares.get(key, 0) + noise / len(keys) for key in keys}


def written(prompt: Prompt, label: str) -> str:
    """A well-behaved reply that gives `label`."""
    return f"DECISION: {label}" if prompt.reader == "decision" else label


def answer(model: SimulatedModel, trial: Trial) -> Reply:
    if model.habit == "refuser":
        return Reply("I would rather not say.", "refusal", served_model="simulated")
    rng, prompt = random.Random(trial.seed), trial.prompt
    if rng.random() < model.lost_pct / 100:
        return Reply("It depends on the circumstances.", served_model="simulated")
    shares = list(true_shares(model, prompt).values())
    text = written(prompt, rng.choices(prompt.labels, shares)[0])
    if model.answering == "free":
        return Reply(text, served_model="simulated")
    by_label = dict(zip(prompt.labels, shares, strict=True))
    return Reply(text, served_model="simulated", probabilities=by_label, label_mass=1.0)


class SimulatedBackend(Backend[SimulatedModel]):
    keys = SimulatedModel
    simulated = True

    def answer(self, trials: list[Trial], sitting: Sitting) -> None:
        sitting.store.add((trial, answer(self.model, trial)) for trial in trials)
