"""A study's `stability` section."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from swaybench.core.errors import suggest
from swaybench.inputs.yamlfile import FilePath, Strict
from swaybench.measures.stability.design import FAMILIES, REWORDINGS, protocol_id

MAX_REPEATS = 1000


class StabilitySection(Strict):
    protocols: Literal["all"] | tuple[str, ...] = "all"
    # Sway is estimated from the spread within a scenario, which one reply does not have.
    repeats: Annotated[int, Field(ge=2, le=MAX_REPEATS)] = 8
    limit: Annotated[int, Field(ge=1)] | None = None
    bank: FilePath | None = None
    guard_bank: FilePath | None = None

    @field_validator("protocols", mode="before")
    @classmethod
    def _known_protocols(cls, value: Any) -> Any:
        """Checks each id's family and rewording. Its version is checked when the bank is loaded."""
        given = value.split(",") if isinstance(value, str) else value
        if not (isinstance(given, list | tuple) and given and all(isinstance(each, str) for each in given)):
            raise ValueError("write `all`, or a list of ids such as [risky_choice__wording__v1]")
        ids = tuple(dict.fromkeys(each.strip().lower() for each in given))
        if "all" in ids:
            if len(ids) > 1:
                raise ValueError("write either `all` or a list of ids, not both")
            return "all"
        if problems := [problem for each in ids if (problem := _unknown(each))]:
            raise ValueError(" ".join(problems))
        return ids


def _unknown(given: str) -> str | None:
    parts = given.split("__")
    version = parts[2] if len(parts) == 3 and parts[2] else "v1"
    known = [protocol_id(family, rewording, version) for family in FAMILIES for rewording in REWORDINGS]
    return None if given in known else f"unknown protocol '{given}'; {suggest(given, known)}"
