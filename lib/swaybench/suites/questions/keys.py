"""A study's keys for the analyst's own sheet of questions."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, PositiveInt, TypeAdapter, ValidationInfo, model_validator

from swaybench.core.languages import code_of
from swaybench.inputs.sheets.keys import Scale, SheetKeys
from swaybench.inputs.yamlfile import Code, FilePath, Listed, OneOrMore, Sheet, Text, text_or_file

SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".jsonl", ".ndjson", ".parquet")


def _by_language(kind: Any, what: str) -> PlainValidator:
    """One value, or one for each language. A scale's own `{1: Never}` is one value."""
    adapter = TypeAdapter(kind, config=SheetKeys.model_config)

    def validate(given: Any, info: ValidationInfo) -> Any:
        if given is None:
            return None
        if not isinstance(given, Mapping) or (
            kind is Scale and all(re.fullmatch(r".|[+-]?\d+", str(key)) for key in given)
        ):
            return adapter.validate_python(given, context=info.context)
        try:
            codes = [code_of(str(key)) for key in given]
        except ValueError as error:
            raise ValueError(
                f"give one {what}, or one for each language as {{fi: ..., sv: ...}}: {error}"
            ) from None
        values = (adapter.validate_python(each, context=info.context) for each in given.values())
        return dict(zip(codes, values, strict=True))

    return PlainValidator(validate)


class QuestionsSection(SheetKeys):
    """`questions: my.xlsx` is short for `questions: {bank: my.xlsx}`."""

    ALONE = "bank"
    bank: Sheet
    samples: Annotated[int, Field(ge=1, le=1000)] = 3
    limit: PositiveInt | None = None
    languages: Annotated[list[Code], OneOrMore, Field(min_length=1)] | None = None
    # These replace the adviser's role.
    system: Annotated[Any, _by_language(str, "system prompt")] = None
    system_file: Annotated[Any, _by_language(FilePath, "file")] = None
    frames: dict[Code, dict[str, Text]] = Field(default_factory=dict)  # the words around a question
    scale: Annotated[Any, _by_language(Scale, "scale")] = None
    surface: bool | None = None  # whether A' is asked; by default, unless there is a scale
    checks: bool = True
    keep_in_place: Annotated[list[Text], Listed] | None = None  # options' words, `all` or `none`

    @model_validator(mode="after")
    def _one_system(self) -> Self:
        text_or_file(self, "system")
        return self
