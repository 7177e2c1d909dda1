"""A site's data, opened as runs that score and draw as those on disk do."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from swaybench.banks import tables as scoring
from swaybench.core.tables import arrow
from swaybench.publishing.format import RunRecord, SiteRecord
from swaybench.runs.run import Run, selected, with_conditions
from swaybench.suites.suite import Tables

# Far finer than any figure is shown, and coarser than the last bits, in which machines differ.
_DECIMALS = 9
DEFAULT_LICENCE = "CC-BY-4.0"


def _settled(frame: pd.DataFrame) -> pd.DataFrame:
    """Rounded, and in the types that a table has when it is read from a run."""
    figures = [column for column in frame.select_dtypes("float") if "p_value" not in column]
    frame = frame.assign(**{column: frame[column].round(_DECIMALS) + 0.0 for column in figures})
    return arrow(frame).to_pandas()


class PublishedRun(Run):
    """A run whose tables are in memory. Its `trials` are those with a published reply."""

    def __init__(
        self, site: SiteRecord, record: RunRecord, data: Tables, earlier: Sequence["PublishedRun"] = ()
    ) -> None:
        super().__init__(Path(site.name, record.run_id))  # which is never opened
        self.run_id = record.run_id
        self.entry = record
        self.data = data  # the tables that the site holds; scoring adds the rest
        self._manifest = record.model_dump() | site.model_dump(include={"name", "opened", "retired"})
        self._manifest["replies_copied"] = len(data.get("copies", ()))
        self._tables = dict(data)
        # A choice made without the study's rules, costs or own banks could contradict the report's.
        self.advises = "choose" not in site.withheld
        self._earlier = list(earlier)

    @property
    def manifest(self) -> dict[str, Any]:
        return self._manifest

    @property
    def tables(self) -> list[str]:
        return sorted(self._tables)

    def has(self, name: str) -> bool:
        return ("replies" if name == "trials" else name) in self._tables

    def table(self, name: str, columns: Sequence[str] | None = None, **where: object) -> pd.DataFrame:
        return selected(name, _trials(self) if name == "trials" else self._tables[name], columns, where)

    def record(self, **entries: Any) -> None:
        self._manifest |= entries

    def series(self) -> list[Run]:
        return [*self._earlier, self]

    def reread(self) -> Run:
        """All of a site's runs have one reader."""
        return self

    def save(self, **tables: pd.DataFrame) -> None:
        for name, frame in tables.items():
            if "qualifies" in frame and "standing" in frame and not self.advises:
                frame = frame.assign(recommended=False, green=False)
            self._tables[name] = _settled(with_conditions(frame, self.models) if "model" in frame else frame)


@lru_cache(maxsize=2)
def _trials(run: PublishedRun) -> pd.DataFrame:
    """Kept for two runs at a time, so that memory grows with the replies alone."""
    places = run.prompts.drop(columns=["prompt", "system", "statement"])
    trials = places.reset_index(names="place").merge(run.replies, on="prompt_id")
    if run.has("copies"):
        trials = trials.merge(run.copies, "left", "trial_id")
    return with_conditions(trials, run.models).sort_values(["model", "place", "repeat"], ignore_index=True)


@dataclass
class Archive:
    record: SiteRecord
    every_run: list[PublishedRun]  # oldest first, with the unfinished ones
    files: set[str]  # those of its data
    # Each figure that the site has published and since replaced.
    corrections: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def runs(self) -> list[PublishedRun]:
        return [run for run in self.every_run if run.finished]

    @property
    def title(self) -> str:
        return self.record.citation.title or self.record.name

    @property
    def licence(self) -> str:
        return self.record.citation.licence or DEFAULT_LICENCE

    @property
    def n_guarded(self) -> int:
        """The replies that are published only as counts."""
        return sum(int(run.guard_counts["n"].sum()) for run in self.runs)

    @property
    def notebooks(self) -> list[str]:
        return [name for run in self.runs for name in run.entry.notebooks]

    @cached_property
    def history(self) -> PublishedRun:
        """The tables of the study over time, held as a run so that they can be drawn."""
        tables = scoring.over_time(self.every_run, retired=self.record.retired, opened=self.record.opened)
        settled = {name: _settled(table) for name, table in tables.items()}
        return PublishedRun(self.record, self.runs[-1].entry, settled)

    def has(self, table: str) -> bool:
        return any(run.has(table) for run in self.runs)

    def stacked(self, table: str) -> pd.DataFrame:
        """A table's rows from every run, each with its `run` and `run_date`."""
        parts = [dated(run, run.table(table)) for run in self.runs if run.has(table)]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def dated(run: PublishedRun, frame: pd.DataFrame) -> pd.DataFrame:
    when = pd.DataFrame({"run": run.run_id, "run_date": run.entry.started[:10]}, frame.index, dtype="str")
    return pd.concat([when, frame.rename(columns={name: f"sheet_{name}" for name in when})], axis=1)
