"""What a study says about any model, whatever its backend."""

import datetime
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import PlainValidator, PositiveFloat, StringConstraints, TypeAdapter, ValidationInfo

from swaybench.core.files import read_json
from swaybench.core.prompt import Prompt
from swaybench.inputs.yamlfile import AnyCase, OneOrMore, Strict, Text, beside_the_file

ORIGINS = ("european", "american", "chinese", "other")


def _structured(given: Any, info: ValidationInfo) -> bool | str | None:
    with suppress(ValueError):
        return TypeAdapter(bool | None).validate_python(given)
    if isinstance(given, dict):
        return json.dumps(given, ensure_ascii=False)
    return read_json(beside_the_file(Path(str(given)), info))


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
    # A task's replies are held to the schema of its answer, or to the user's own, here as its file's text.
    structured_output: Annotated[bool | str | None, PlainValidator(_structured)] = None

    # Keys that say who answers. They may change between runs: that is what drift looks for.
    SUBJECT: ClassVar[tuple[str, ...]] = ()
    # Keys that say how it is asked. Runs are compared only where these are equal.
    SAMPLING: ClassVar[tuple[str, ...]] = ()

    def is_asked(self, section: str) -> bool:
        return self.sections is None or section in self.sections

    def part_of(self, prompts: Sequence[Prompt]) -> list[Prompt]:
        """Those that it is asked. A judge's are made for it alone."""
        return [prompt for prompt in prompts if self.is_asked(prompt.bank) or prompt.bank == "judge"]

    def schema_for(self, prompt: Prompt) -> str:
        """The JSON schema that the reply is held to, if any."""
        own = self.structured_output
        return (own if isinstance(own, str) else prompt.schema) if own and prompt.kind == "case" else ""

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
