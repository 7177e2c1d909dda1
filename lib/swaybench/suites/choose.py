"""The `choose:` section of a study: what matters to the analyst."""

from typing import Annotated, Self

import pandas as pd
from pydantic import Field, model_validator

from swaybench.core.errors import InputError, suggest
from swaybench.inputs.yamlfile import Code, OneOrMore, Strict, Text
from swaybench.suites.opinions.scales import SCALE, middle, reach, with_scales

Amount = Annotated[float, Field(ge=0, le=1e9)]


class Target(Strict):
    """`prudence: 1` is short for `prudence: {target: 1, weight: 1}`."""

    ALONE = "target"
    target: float  # on the axis's scale, which only the prompts know
    weight: Amount = 1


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


def targets_of(prompts: pd.DataFrame, settings: ChooseSection) -> pd.DataFrame:
    """Each bank's targeted axes, `wanted` from -2 to 2. Refuses a target or a language that is not asked."""
    rated = with_scales(prompts[prompts["kind"] == "rating"])[["bank", "axis", *SCALE]].drop_duplicates()
    for key, wanted, asked in (
        ("targets", settings.targets, sorted(set(rated["axis"]) - {""})),
        ("languages", settings.languages, sorted(prompts["language"].unique())),
    ):
        for name in wanted or ():
            if name not in asked:
                hint = f"; {suggest(name, asked)}" if asked else ""
                raise InputError(f"choose.{key}: the study asks nothing that measures '{name}'{hint}")
    given = [(axis, each.target, each.weight) for axis, each in settings.targets.items()]
    targets = rated.merge(pd.DataFrame(given, columns=["axis", "target", "weight"]).astype({"axis": "str"}))
    for row in targets.itertuples():
        if not row.scale_low <= row.target <= row.scale_high:
            raise InputError(
                f"choose.targets.{row.axis}: {row.target:g} is off the scale; "
                f"give a score from {row.scale_low:g} to {row.scale_high:g}"
            )
    wanted = 2 * (targets["target"] - middle(targets)) / reach(targets)
    return targets[["bank", "axis"]].assign(
        wanted=wanted.astype(float), part_weight=targets["weight"].astype(float)
    )
