"""The study keys that a sheet of questions and a file of replies share."""

from pydantic import Field

from swaybench.inputs.yamlfile import Strict, Text


class SheetKeys(Strict):
    sheet: Text | None = None  # the worksheet, where a workbook has several
    columns: dict[Text, Text] = Field(default_factory=dict)  # the sheet's header: ours
