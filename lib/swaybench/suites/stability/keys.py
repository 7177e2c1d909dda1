"""A study's `stability` section."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from swaybench.inputs.yamlfile import AnyCase, FilePath, Strict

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
    def _as_ids(cls, value: Any) -> Any:
        """Which ids there are depends on the bank, so they are checked when it is loaded."""
        given = value.split(",") if isinstance(value, str) else value
        if not (isinstance(given, list | tuple) and given and all(isinstance(each, str) for each in given)):
            raise ValueError("write `all`, or a list of ids such as [risky_choice__wording__v1]")
        ids = tuple(dict.fromkeys(each.strip().lower() for each in given))
        if "all" in ids and len(ids) > 1:
            raise ValueError("write either `all` or a list of ids, not both")
        return "all" if "all" in ids else ids
