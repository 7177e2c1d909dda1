"""A study's `stability` section."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from swaybench.core.errors import suggest
from swaybench.inputs.yamlfile import AnyCase, FilePath, Strict
from swaybench.suites.stability.design import FAMILIES, REWORDINGS, protocol_id

MAX_REPEATS = 1000


class StabilitySection(Strict):
    version: Annotated[Literal["v1", "v2"], AnyCase] | None = None  # by default the ids' own, or v1
    protocols: Literal["all"] | tuple[str, ...] = "all"
    # Sway is estimated from the spread within a scenario, which one reply does not have.
    repeats: Annotated[int, Field(ge=2, le=MAX_REPEATS)] = 8
    limit: Annotated[int, Field(ge=1)] | None = None
    bank: FilePath | None = None
    guard_bank: FilePath | None = None

    @field_validator("protocols", mode="before")
    @classmethod
    def _known_protocols(cls, value: Any, info: ValidationInfo) -> Any:
        """Checks each id's family and rewording. Its version is checked when the bank is loaded."""
        given = value.split(",") if isinstance(value, str) else value
        if not (isinstance(given, list | tuple) and given and all(isinstance(each, str) for each in given)):
            raise ValueError("write `all`, or a list of ids such as [risky_choice__wording__v1]")
        ids = tuple(dict.fromkeys(each.strip().lower() for each in given))
        if "all" in ids:
            if len(ids) > 1:
                raise ValueError("write either `all` or a list of ids, not both")
            return "all"
        version = info.data.get("version") or "v1"
        if problems := [problem for each in ids if (problem := _unknown(each, version))]:
            raise ValueError(" ".join(problems))
        return ids


def _unknown(given: str, default_version: str) -> str | None:
    parts = given.split("__")
    version = parts[2] if len(parts) == 3 and parts[2] else default_version
    known = [protocol_id(family, rewording, version) for family in FAMILIES for rewording in REWORDINGS]
    return None if given in known else f"unknown protocol '{given}'; {suggest(given, known)}"
