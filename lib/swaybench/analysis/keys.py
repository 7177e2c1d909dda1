"""The `choose:` section of a study: what matters to the analyst."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from swaybench.inputs.yamlfile import Code, OneOrMore, Strict, Text

Amount = Annotated[float, Field(ge=0, le=1e9)]


class Target(Strict):
    """`prudence: 1` is short for `prudence: {target: 1, weight: 1}`."""

    target: float = Field(allow_inf_nan=False)  # on the axis's scale, which only the prompts know
    weight: Amount = 1

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        return data if isinstance(data, dict | Target) else {"target": data}


class Weights(Strict):
    lost: Amount = 1
    language: Amount = 1
    wording: Amount = 1
    order: Amount = 1
    surface: Amount | None = None  # by default that of `wording`
    error: Amount | None = None  # by default 1

    def of(self, part: str) -> float:
        given = getattr(self, part)
        return given if given is not None else self.wording if part == "surface" else 1


class Limits(Strict):
    lost_pct: float | None = Field(default=None, ge=0, le=100)
    position_bias_pct: float | None = Field(default=None, ge=0, le=100)
    cost_usd: Amount | None = None


class ChooseSection(Strict):
    languages: Annotated[list[Code], OneOrMore, Field(min_length=1)] | None = None
    targets: dict[Text, Target] = Field(default_factory=dict)  # by axis
    weights: Weights = Weights()
    limits: Limits = Limits()

    @model_validator(mode="after")
    def _something_matters(self) -> Self:
        if not any([*self.weights.model_dump().values(), *(each.weight for each in self.targets.values())]):
            raise ValueError("every weight is 0, so there is nothing to choose by; raise at least one")
        return self
