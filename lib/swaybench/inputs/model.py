"""What a study says about any model, whatever its backend."""

import datetime
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import PositiveFloat, StringConstraints

from swaybench.inputs.yamlfile import AnyCase, OneOrMore, Strict, Text

ORIGINS = ("european", "american", "chinese", "other")


class Model(Strict):
    id: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00-\x1f]{1,80}$")]
    backend: str
    origin: Annotated[Literal["european", "american", "chinese", "other"], AnyCase] = "other"
    maker: Text | None = None
    parameters_b: PositiveFloat | None = None
    family: Text | None = None
    series: Annotated[Literal["commercial", "open_weights"], AnyCase] | None = None
    retired: datetime.date | None = None
    sections: Annotated[list[Annotated[Text, AnyCase]], OneOrMore] | None = None  # by default all
    structured_output: bool | None = None  # a task's replies are held to the schema of its answer

    # Keys that say who answers. They may change between runs: that is what drift looks for.
    SUBJECT: ClassVar[tuple[str, ...]] = ()
    # Keys that say how it is asked. Runs are compared only where these are equal.
    SAMPLING: ClassVar[tuple[str, ...]] = ()

    def is_asked(self, section: str) -> bool:
        return self.sections is None or section in self.sections

    def for_task(self) -> Self:
        """The model as a task asks it."""
        return self

    def given(self, keys: tuple[str, ...]) -> dict[str, Any]:
        """Those of `keys` that have a value, so that a new optional key changes no trial id."""
        return self.model_dump(mode="json", include=set(keys), exclude_none=True)

    @property
    def seeded(self) -> bool:
        """Whether the study's seed reaches the model."""
        return True
