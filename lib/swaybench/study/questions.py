"""A study's keys for the analyst's own sheet of questions, and for replies collected elsewhere."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from swaybench.sheets.languages import language_code
from swaybench.yamlfile import FilePath, OneOrMore, Strict, Text

SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")


def _code(text: str) -> str:
    code = language_code(text) or text.lower()
    if not re.fullmatch("[a-z]{2,3}", code):
        raise ValueError(f"'{text}' is not a known language; write its code, such as fi")
    return code


Code = Annotated[Text, AfterValidator(_code)]
Listed = BeforeValidator(lambda value: [value] if isinstance(value, str | Path) else value)


class QuestionsSection(Strict):
    """`questions: my.xlsx` is short for `questions: {bank: my.xlsx}`."""

    bank: FilePath
    sheet: Text | None = None  # the worksheet, where a workbook has several
    columns: dict[Text, Text] = Field(default_factory=dict)  # the sheet's header: ours
    samples: Annotated[int, Field(ge=1, le=1000)] = 3
    limit: PositiveInt | None = None
    languages: Annotated[list[Code], OneOrMore, Field(min_length=1)] | None = None
    system: str | dict[Code, str] | None = None  # replaces the adviser's role
    frames: dict[Code, dict[str, Text]] = Field(default_factory=dict)  # the words around a question

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        return {"bank": data} if isinstance(data, str | Path) else data


class RepliesSection(Strict):
    """`replies: my.csv`, or a list of files, is short for `replies: {files: ...}`."""

    files: Annotated[list[FilePath], Listed, Field(min_length=1)]
    sheet: Text | None = None
    columns: dict[Text, Text] = Field(default_factory=dict)
    # The answers on offer: a list of them, or each one's label and words.
    options: Annotated[list[Text] | dict[Text, Text], OneOrMore] | None = None
    # What the file calls each condition.
    baseline: Text | None = None
    surface: Text | None = None
    reworded: Annotated[list[Text], Listed] = Field(default_factory=list)
    control: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        if isinstance(data, dict) and "files" not in data:
            return {"files" if str(key).strip().lower() == "file" else key: data[key] for key in data}
        return {"files": data} if isinstance(data, str | Path | list) else data
