"""A study's `languages` section."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveInt, ValidationInfo, field_validator

from swaybench.core.errors import InputError
from swaybench.core.languages import BUNDLED_CODES, code_of, in_order
from swaybench.inputs.yamlfile import FilePath, OneOrMore, Strict

DEFAULT_FOCUS = "fi"


def language_files(folder: Path | None) -> dict[str, Path]:
    """A bank folder's language files by code: `fi.yaml`, and also `no.yml` or `Finnish.yaml`."""
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()) if folder and folder.is_dir() else []:
        if path.suffix.lower() not in (".yaml", ".yml"):
            continue
        try:
            code = code_of(path.stem)
        except ValueError:
            continue
        if found.setdefault(code, path) != path:
            raise InputError(f"{folder}: {found[code].name} and {path.name} are the same language; keep one")
    return found


def bank_codes(folder: Path | None) -> list[str]:
    """The bundled languages and those that the folder adds."""
    return in_order([*BUNDLED_CODES, *language_files(folder)])


class LanguagesSection(Strict):
    """The defaults of `codes` and `focus` follow from the keys above them."""

    bank: FilePath | None = None
    codes: Annotated[list[str], OneOrMore] = Field(default=None, validate_default=True)
    samples: Annotated[int, Field(ge=1, le=300)] = 3
    limit: PositiveInt | None = None
    focus: str = Field(default="", validate_default=True)

    @field_validator("codes", mode="wrap")
    @classmethod
    def _two_or_more(cls, given: Any, as_list: Callable[[Any], list[str]], info: ValidationInfo) -> list[str]:
        if given is None or given == "all":
            return bank_codes(info.data.get("bank"))
        codes = [code_of(text) for text in as_list(given)]
        if len(set(codes)) < len(codes):
            raise ValueError(f"'{max(codes, key=codes.count)}' is listed twice")
        if len(codes) < 2:
            raise ValueError("list two or more languages to compare, such as [en, fi]")
        return in_order(codes)

    @field_validator("focus")
    @classmethod
    def _among_the_codes(cls, given: str, info: ValidationInfo) -> str:
        codes = info.data.get("codes")  # absent when they had an error of their own
        if not given:
            return codes[-1] if codes and DEFAULT_FOCUS not in codes else DEFAULT_FOCUS
        focus = code_of(given)
        if codes and focus not in codes:
            raise ValueError(f"'{focus}' is not among the codes: {', '.join(codes)}")
        return focus
