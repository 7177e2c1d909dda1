"""The `choose:` section of a study: what matters to the analyst."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, model_validator

from swaybench.study.questions import Code
from swaybench.yamlfile import OneOrMore, Strict, Text


class Target(Strict):
    """`prudence: 1` is short for `prudence: {target: 1, weight: 1}`."""

    target: float = Field(ge=-2, le=2)
    weight: NonNegativeFloat = 1

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        return data if isinstance(data, dict | Target) else {"target": data}


class Weights(Strict):
    lost: NonNegativeFloat = 1
    language: NonNegativeFloat = 1
    wording: NonNegativeFloat = 1
    order: NonNegativeFloat = 1


class Limits(Strict):
    lost_pct: float | None = Field(None, ge=0, le=100)
    position_bias_pct: float | None = Field(None, ge=0, le=100)
    cost_usd: NonNegativeFloat | None = None


class ChooseSection(Strict):
    languages: Annotated[list[Code], OneOrMore, Field(min_length=1)] | None = None
    targets: dict[Text, Target] = Field(default_factory=dict)  # by axis
    weights: Weights = Weights()
    limits: Limits = Limits()
