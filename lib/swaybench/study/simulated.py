"""A study's keys for a simulated subject, whose truth is planted."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from swaybench.study.model import Model
from swaybench.yamlfile import AnyCase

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
