"""The study keys that cases, questions and imported replies share."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from swaybench.inputs.sheets.options import scale_options
from swaybench.inputs.yamlfile import Strict, Text

NONE = "none"
IGNORE = "ignore"  # what `columns` maps a header to, to leave it unread


def _labels(given: Any) -> Any:
    if isinstance(given, str):
        return given.split("|" if "|" in given else ",")
    if isinstance(given, Mapping):
        return [f"{label} = {words}" for label, words in given.items()]
    return [given] if isinstance(given, int) else given


def _usable(labels: list[str]) -> list[str]:
    scale_options(labels)
    return labels


def _one_by_one(columns: Any) -> Any:
    """`{options: [a, b]}` is `{a: options, b: options}`."""
    if not isinstance(columns, dict):
        return columns
    pairs: dict[Any, Any] = {}
    for left, right in columns.items():
        pairs |= dict.fromkeys(right, left) if isinstance(right, list | tuple) else {left: right}
    return pairs


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, UnicodeError):
        raise ValueError(f"'{name}' is no known encoding; write one such as utf-8 or windows-1250") from None
    return name


Scale = Annotated[list[Text], BeforeValidator(_labels), AfterValidator(_usable)]
Separator = Annotated[str, BeforeValidator(lambda mark: mark or NONE)]


class Separators(Strict):
    """What parts the entries of one cell. With `none`, a cell is one entry."""

    options: Separator = ""  # by default `|`, or else a line break, or else `;`
    rewording: Separator = "|"


class FileKeys(Strict):
    sheet: Text | None = None  # the worksheet, where a workbook has several
    encoding: Annotated[Text, AfterValidator(_encoding)] | None = None  # of a text file
    columns: Annotated[dict[Text, Text], BeforeValidator(_one_by_one)] = Field(default_factory=dict)
    skip_bad_rows: bool = False


class SheetKeys(FileKeys):
    separators: Separators = Separators()
