"""A study's `languages` section."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, PositiveInt, field_validator, model_validator

from swaybench.errors import InputError
from swaybench.sheets.languages import language_code
from swaybench.yamlfile import FilePath, OneOrMore, Strict

BUNDLED_CODES = ("en", "de", "sv", "nb", "fi")
DEFAULT_FOCUS = "fi"


def in_order(codes: Iterable[str]) -> list[str]:
    """The order of languages in every table and chart: the bundled five, then the rest by code."""
    given = set(codes)
    return [code for code in BUNDLED_CODES if code in given] + sorted(given - set(BUNDLED_CODES))


def _code(text: str) -> str:
    """A language with no known name is still usable, by a code of two or three letters."""
    word = text.strip().lower()
    code = language_code(word) or (
        word if word.isascii() and word.isalpha() and 2 <= len(word) <= 3 else None
    )
    if code is None:
        raise ValueError(f"'{text}' is not a known language; write its code, such as en, de, sv, nb or fi")
    return code


def language_files(folder: Path | None) -> dict[str, Path]:
    """A bank folder's language files by code: `fi.yaml`, and also `no.yml` or `Finnish.yaml`."""
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()) if folder and folder.is_dir() else []:
        if path.suffix.lower() not in (".yaml", ".yml"):
            continue
        try:
            code = _code(path.stem)
        except ValueError:
            continue
        if found.setdefault(code, path) != path:
            raise InputError(f"{folder}: {found[code].name} and {path.name} are the same language; keep one")
    return found


def bank_codes(folder: Path | None) -> list[str]:
    """The bundled languages and those that the folder adds."""
    return in_order([*BUNDLED_CODES, *language_files(folder)])


Code = Annotated[str, AfterValidator(_code)]


class LanguagesSection(Strict):
    bank: FilePath | None = None
    codes: Annotated[list[Code], OneOrMore] = Field(default_factory=lambda keys: bank_codes(keys.get("bank")))
    samples: Annotated[int, Field(ge=1, le=300)] = 3
    limit: PositiveInt | None = None
    focus: Code = Field(default_factory=lambda keys: default_focus(keys.get("codes", BUNDLED_CODES)))

    @field_validator("codes")
    @classmethod
    def _two_or_more(cls, codes: list[str]) -> list[str]:
        if len(set(codes)) < len(codes):
            raise ValueError(f"'{max(codes, key=codes.count)}' is listed twice")
        if len(codes) < 2:
            raise ValueError("list two or more languages to compare, such as [en, fi]")
        return in_order(codes)

    @model_validator(mode="after")
    def _focus_is_asked(self) -> Self:
        if self.focus not in self.codes:
            raise ValueError(f"focus '{self.focus}' is not among the codes: {', '.join(self.codes)}")
        return self


def default_focus(codes: Iterable[str]) -> str:
    """Finnish, or else the last of the languages."""
    ordered = in_order(codes)
    return DEFAULT_FOCUS if DEFAULT_FOCUS in ordered else ordered[-1]
