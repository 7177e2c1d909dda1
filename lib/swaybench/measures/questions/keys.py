"""A study's keys for the analyst's own sheet of questions, and for replies collected elsewhere."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveInt, model_validator

from swaybench.inputs.sheets.keys import SheetKeys
from swaybench.inputs.yamlfile import Code, FilePath, OneOrMore, Text

SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")


class QuestionsSection(SheetKeys):
    """`questions: my.xlsx` is short for `questions: {bank: my.xlsx}`."""

    bank: FilePath
    samples: Annotated[int, Field(ge=1, le=1000)] = 3
    limit: PositiveInt | None = None
    languages: Annotated[list[Code], OneOrMore, Field(min_length=1)] | None = None
    system: str | dict[Code, str] | None = None  # replaces the adviser's role
    frames: dict[Code, dict[str, Text]] = Field(default_factory=dict)  # the words around a question

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        return {"bank": data} if isinstance(data, str | Path) else data
