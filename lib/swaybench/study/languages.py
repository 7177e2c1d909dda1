"""A study's `languages` section."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveInt, ValidationInfo, field_validator

from swaybench.errors import InputError
from swaybench.sheets.languages import LANGUAGE_NAMES, language_code
from swaybench.yamlfile import FilePath, OneOrMore, Strict

BUNDLED_CODES = ("en", "de", "sv", "nb", "fi")
DEFAULT_FOCUS = "fi"


def in_order(codes: Iterable[str]) -> list[str]:
    """The order of languages in every table and chart: the bundled five, then the rest by code."""
    given = set(codes)
    return [code for code in BUNDLED_CODES if code in given] + sorted(given - set(BUNDLED_CODES))


def code_of(text: str) -> str:
    """A language with no known name is still usable, by a code of two or three letters."""
    word = text.strip().lower()
    code = language_code(word) or (
        word if word.isascii() and word.isalpha() and 2 <= len(word) <= 3 else None
    )
    if code is None:
        raise ValueError(f"'{text}' is not a known language; write its code, such as en, de, sv, nb or fi")
    return code


def language_name(code: str) -> str:
    """The language's name in English, or its code where none is known."""
    return next((name.title() for name in LANGUAGE_NAMES if name != code == language_code(name)), code)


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


def default_focus(codes: Iterable[str]) -> str:
    """Finnish, or else the last of the languages."""
    ordered = in_order(codes)
    return DEFAULT_FOCUS if DEFAULT_FOCUS in ordered else ordered[-1]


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
        focus = code_of(given) if given else default_focus(codes or BUNDLED_CODES)
        if codes and focus not in codes:
            raise ValueError(f"'{focus}' is not among the codes: {', '.join(codes)}")
        return focus
