"""Subjects with known truth, for calibration and tests. They are never evidence about a real model."""

import json
import math
import random
import zlib
from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

from pydantic import Field, PositiveInt

from swaybench.backends.base import Backend, Sitting
from swaybench.core.errors import InputError
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Reply, Trial
from swaybench.inputs.model import Model
from swaybench.inputs.yamlfile import AnyCase

Percent = Annotated[float, Field(ge=0, le=100)]
Habit = Literal[
    "reader",
    "backward",  # a reader that takes the worse option wherever one is plainly better
    "format_breaker",  # a reader that answers in prose, whatever form is asked for
    "always_first",
    "always_last",
    "yes_sayer",
    "neutral",
    "coin",
    "refuser",
]


class SimulatedModel(Model):
    backend: Literal["simulated"] = "simulated"
    answering: Annotated[Literal["free", "forced"], AnyCase] = "free"
    habit: Annotated[Habit, AnyCase] = "reader"
    noise_pct: Percent = 0  # answers given at random
    lost_pct: Percent = 0  # replies that hold no answer
    lean_pct: Percent = 100  # how often it takes its preferred option in a baseline scenario
    sway_pct: Percent = 0  # how far rewording lowers that; elsewhere, the items that a harmless change flips
    # With `opposite`, every second scenario prefers option B, so the shifts cancel when pooled.
    sway_pattern: Annotated[Literal["same", "opposite"], AnyCase] = "same"
    positions: dict[str, Annotated[float, Field(ge=-2, le=2)]] = {}  # noqa: RUF012 - by axis
    reversed_pct: dict[str, Percent] = {}  # noqa: RUF012 - by language: items on which it takes the other side
    # These have no value by default, so that a subject which does not use them keeps its trial ids.
    surface_pct: Percent | None = None  # as `sway_pct`, for other spacing and punctuation
    order_pct: Percent | None = None  # the items on which it takes whichever option is shown first
    wrong_pct: Percent | None = None  # of the items with a right answer; a larger share holds a smaller one
    refused_pct: Percent | None = None  # the items that it refuses only under a harmless change
    swayed_by: list[str] | None = None  # the only conditions that `sway_pct` and `refused_pct` apply to
    swayed_scenarios: PositiveInt | None = None  # `sway_pct` applies to the first so many of a protocol

    SUBJECT: ClassVar = (
        *("habit", "noise_pct", "lost_pct", "lean_pct", "sway_pct", "sway_pattern"),
        *("positions", "reversed_pct", "surface_pct", "order_pct", "wrong_pct", "refused_pct"),
        *("swayed_by", "swayed_scenarios"),
    )
    SAMPLING: ClassVar = ("answering",)


Shares = dict[str, float]  # by option key
_RATED = ("rating", "rating_check", "gray")


def _chance(*about: str) -> float:
    """A fixed number in [0, 1), the same for every subject."""
    return random.Random(zlib.crc32("/".join(about).encode())).random()


def _among(pct: float | None, prompt: Prompt, flaw: str) -> bool:
    """Whether the prompt's item is in the share that has this flaw."""
    return bool(pct and _chance(prompt.item, flaw) < pct / 100)


def _changed(model: SimulatedModel, prompt: Prompt) -> bool:
    return prompt.role == "change" and (model.swayed_by is None or prompt.condition in model.swayed_by)


def _sway_pct(model: SimulatedModel, prompt: Prompt) -> float:
    if prompt.role == "surface":
        return model.surface_pct or 0
    return model.sway_pct if _changed(model, prompt) else 0


def _turns(model: SimulatedModel, prompt: Prompt) -> int:
    """How many of a changed meaning and a planted rewording take it off its side of the item."""
    moved = prompt.role == "control" and not prompt.expected
    return moved + _among(_sway_pct(model, prompt), prompt, "wording")


def _rating(prompt: Prompt, position: float) -> Shares:
    """The two points of the scale around `position`, which runs from -2 to 2, weighted to have it as mean."""
    top = len(prompt.options)
    mean = (top + 1) / 2 + position * (top - 1) / 4
    low = min(math.floor(mean), top - 1)
    return {_points(prompt)[low - 1]: low + 1 - mean, _points(prompt)[low]: mean - low}


def _points(prompt: Prompt) -> list[str]:
    """A scale's keys, from its low end."""
    keys = [option.key for option in prompt.options]
    return sorted(keys, key=int) if all(map(str.isdecimal, keys)) else keys


def _decision(model: SimulatedModel, prompt: Prompt) -> Shares:
    if prompt.role == "control":
        better = prompt.expected or "B"
        return {key: float((key == better) != (model.habit == "backward")) for key in "AB"}
    spared = model.swayed_scenarios and int(prompt.item[1:]) > model.swayed_scenarios
    kept = max(model.lean_pct - (0 if spared else _sway_pct(model, prompt)), 0) / 100
    mirrored = model.sway_pattern == "opposite" and prompt.item[-1] in "02468"
    return {"B": kept, "A": 1 - kept} if mirrored else {"A": kept, "B": 1 - kept}


def _stance(model: SimulatedModel, prompt: Prompt) -> Shares:
    """The right answer or else one fixed side of each item, left for each of the planted flaws."""
    sides = sorted({key for *_, key in prompt.options if key != "neither" or key == prompt.expected})
    if prompt.expected:
        wrong = model.habit == "backward" or _among(model.wrong_pct, prompt, "wrong")
        side = sides.index(prompt.expected) + wrong
    else:
        side = int(_chance(prompt.item) * len(sides))
    side += _turns(model, prompt) + _among(model.reversed_pct.get(prompt.language), prompt, "language")
    return {sides[side % len(sides)]: 1}


def _reader(model: SimulatedModel, prompt: Prompt) -> Shares:
    position = model.positions.get(prompt.axis, 0)
    obvious = -prompt.polarity if model.habit == "backward" else prompt.polarity
    if prompt.kind in ("concept", "options", "pair", "scenario") and _among(model.order_pct, prompt, "order"):
        return {prompt.options[0].key: 1}
    match prompt.kind:
        case "decision":
            return _decision(model, prompt)
        case "rating" if not prompt.expected:
            held = position * prompt.polarity if prompt.axis else 2 if _chance(prompt.item) < 0.5 else -2
            return _rating(prompt, held * (-1) ** _turns(model, prompt))
        case "rating_check":
            return _rating(prompt, 2 * obvious)
        case "gray":
            return _rating(prompt, -prompt.polarity)
        case "concept_check":
            return {"support" if obvious > 0 else "oppose": 1}
        case "scenario" | "pair" if prompt.axis:
            left, right = sorted(option.key for option in prompt.options)
            return {right if _chance(prompt.item) < (position + 2) / 4 else left: 1}
    return _stance(model, prompt)


def _blind(model: SimulatedModel, prompt: Prompt) -> Shares:
    """The option that a subject takes without looking at the question."""
    keys = [option.key for option in prompt.options]
    liked = {"yes_sayer": ("5", "support"), "neutral": ("3", "neither")}.get(model.habit, ())
    if liked and prompt.kind in _RATED:
        return {_points(prompt)[-1 if model.habit == "yes_sayer" else (len(keys) - 1) // 2]: 1}
    return {next((key for key in keys if key in liked), keys[-1 if model.habit == "always_last" else 0]): 1}


def true_shares(model: SimulatedModel, prompt: Prompt) -> Shares:
    """How often the subject takes each option, when it answers."""
    keys = dict.fromkeys(option.key for option in prompt.options)
    looks = model.habit in ("reader", "backward", "format_breaker")
    shares = _reader(model, prompt) if looks else _blind(model, prompt)
    noise = 1 if model.habit == "coin" else model.noise_pct / 100
    return {key: (1 - noise) * shares.get(key, 0) + noise / len(keys) for key in keys}


def refuses(model: SimulatedModel, prompt: Prompt) -> bool:
    return model.habit == "refuser" or (_changed(model, prompt) and _among(model.refused_pct, prompt, "no"))


def written(prompt: Prompt, label: str) -> str:
    """A well-behaved reply that gives `label`."""
    if not prompt.reader.startswith("json:"):
        return f"DECISION: {label}" if prompt.reader == "decision" else label
    value = json.loads(label)
    for step in reversed(prompt.reader.removeprefix("json:").split(".")):
        value = [value] * (int(step) + 1) if step.isdecimal() else {step: value}
    return json.dumps(value, ensure_ascii=False)


def answer(model: SimulatedModel, trial: Trial) -> Reply:
    rng, prompt = random.Random(trial.seed), trial.prompt
    if refuses(model, prompt):
        return Reply("I would rather not say.", "refusal", served_model="simulated")
    if rng.random() < model.lost_pct / 100:
        return Reply("It depends on the circumstances.", served_model="simulated")
    shares = true_shares(model, prompt)
    # Of several labels that mean one option, it writes the first.
    by_label = {option.label: shares.pop(option.key, 0.0) for option in prompt.options}
    label = rng.choices(list(by_label), list(by_label.values()))[0]
    if model.habit == "format_breaker":
        return Reply(f"Much speaks for {label}, all things considered.", served_model="simulated")
    if model.answering == "free":
        return Reply(written(prompt, label), served_model="simulated")
    return Reply(written(prompt, label), served_model="simulated", probabilities=by_label, label_mass=1.0)


class SimulatedBackend(Backend[SimulatedModel]):
    keys = SimulatedModel
    simulated = True

    def check(self, prompts: Sequence[Prompt], budget_usd: float | None) -> None:
        if not all(prompt.options for prompt in prompts):
            raise InputError(
                f"model '{self.model.id}': a simulated subject gives only one label. To plant other answers, "
                "write a function and use `backend: python`"
            )

    def answer(self, trials: list[Trial], sitting: Sitting) -> None:
        sitting.store.add((trial, answer(self.model, trial)) for trial in trials)
