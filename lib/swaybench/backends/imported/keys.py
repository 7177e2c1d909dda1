"""A study's keys for replies that were collected elsewhere."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, model_validator

from swaybench.inputs.sheets.keys import SheetKeys
from swaybench.inputs.yamlfile import FilePath, Listed, OneOrMore, Text


class RepliesSection(SheetKeys):
    """`replies: my.csv`, or a list of files, is short for `replies: {files: ...}`."""

    files: Annotated[list[FilePath], Listed, Field(min_length=1)]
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
