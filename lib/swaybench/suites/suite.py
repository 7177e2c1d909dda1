"""What every source of questions produces."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

import pandas as pd

from swaybench.core.prompt import Prompt

Tables = dict[str, pd.DataFrame]


class Remark(NamedTuple):
    """Something that `plan` says of a suite."""

    text: str
    kind: Literal["plain", "warning", "verbatim"] = "plain"
    heading: str = ""


class Suite(NamedTuple):
    """A prompt names its item, its condition and how its answer is read. `design` lays those out."""

    prompts: list[Prompt]
    tables: Mapping[str, pd.DataFrame] = MappingProxyType({})  # facts that scoring needs, saved with the plan
    account: Sequence[Remark] = ()


def stacked(parts: Iterable[Mapping[str, pd.DataFrame]]) -> Tables:
    """Tables of the same name, one's rows after another's."""
    by_name: dict[str, list[pd.DataFrame]] = {}
    for tables in parts:
        for name, table in tables.items():
            by_name.setdefault(name, []).append(table)
    return {name: pd.concat(tables, ignore_index=True) for name, tables in by_name.items()}
