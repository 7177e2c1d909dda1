"""What a measure is. Its folder also holds `chapter`, `plots` and `columns.yaml`, found by those names."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from types import MappingProxyType
from typing import Any, NamedTuple

import pandas as pd

from swaybench.core.prompt import Prompt
from swaybench.core.store import Store
from swaybench.inputs.yamlfile import Strict
from swaybench.report.blocks import Block, Chapter
from swaybench.runs.run import Run

Tables = dict[str, pd.DataFrame]


class Design(NamedTuple):
    """What a section of a study asks."""

    prompts: list[Prompt]
    tables: Mapping[str, pd.DataFrame] = MappingProxyType({})  # facts that scoring needs, saved with the plan
    account: Sequence[Block] = ()  # what `plan` and notebook 01 say of it

    @property
    def trials_each(self) -> int:
        return sum(len(prompt.repeats) for prompt in self.prompts)


class Section(NamedTuple):
    """A measure's part of the study file."""

    key: str
    schema: type[Strict]
    prompts: Callable[[Any], Design] | None = None  # from the checked section
    check: Callable[[Any, list[Prompt]], None] | None = None  # the section against all that the study asks
    # Trials that can be planned only once others are answered. It returns the models that they are for.
    follow_up: Callable[[Run, Store], list[str]] | None = None
    scoring_keys: tuple[str, ...] = ()  # keys that change no trial, so that `report` takes their new values
    always: bool = False  # its defaults hold in a study that leaves it out


class Measure(NamedTuple):
    name: str  # of its folder
    notebook: str
    due: Callable[[Run], bool]
    # From the run's tables and manifest alone, with no model or study file, so that `verify` can repeat it.
    score: Callable[[Run], Tables]
    makes: str | None = None  # a table that it always gives when due; without it the run is unfinished
    section: Section | None = None
    needs: tuple[str, ...] = ()  # the measures whose tables it reads, where they are due

    def chapter(self, run: Run) -> Chapter | None:
        """Imported only now, because a run with no report draws nothing."""
        module = f"{__package__}.{self.name}.chapter"
        return import_module(module).chapter(run) if find_spec(module) else None


def asks(run: Run, *kinds: str) -> bool:
    """Whether the run has a prompt of one of these kinds."""
    return bool(run.table("prompts", ["kind"])["kind"].isin(kinds).any())


def settings_of(run: Run, key: str) -> dict[str, Any]:
    """A section of the study, as the run recorded it."""
    return run.manifest["study"].get(key) or {}


def stacked(parts: Iterable[Mapping[str, pd.DataFrame]]) -> Tables:
    """Tables of the same name, one's rows after another's."""
    by_name: dict[str, list[pd.DataFrame]] = {}
    for tables in parts:
        for name, table in tables.items():
            by_name.setdefault(name, []).append(table)
    return {name: pd.concat(tables, ignore_index=True) for name, tables in by_name.items()}
