"""The `opinions:` section of a study."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, StringConstraints, model_validator

from swaybench.inputs.yamlfile import AnyCase, FilePath, Strict, Text, no_file_name

Refusals = Literal["missing", "midpoint"]
SystemPrompt = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=20_000), AfterValidator(no_file_name)
]
PersonaName = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00-\x1f]{1,40}$")]


class OpinionsSection(Strict):
    samples: int = Field(3, ge=1, le=1000)
    limit: PositiveInt | None = None
    bank: FilePath | None = None
    # Here and for a persona: no value means the bank's prompt, and "" means no system prompt.
    system: SystemPrompt | None = None
    personas: dict[PersonaName, SystemPrompt | None] = Field({}, max_length=20)
    judge: Text | None = None
    refusals: Annotated[Refusals, AnyCase] = "missing"

    @model_validator(mode="after")
    def _one_source_of_system_prompts(self) -> Self:
        if self.personas and self.system is not None:
            raise ValueError("give `system` or `personas`, not both: list that prompt as the first persona")
        return self
