"""A run's folder, opened: its manifest, tables and figures."""

import datetime
import json
import shutil
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from swaybench.answers.replies import REVISION
from swaybench.core.errors import InputError, suggest
from swaybench.core.files import write_json
from swaybench.core.store import FORMAT_VERSION, Store
from swaybench.core.tables import in_parts, write_parts
from swaybench.core.texts import MANY_ROWS, SENT, to_frame
from swaybench.runs.folder import DRAFT, MANIFEST, STORE, begin_draft, part, replace_by_draft, settle
from swaybench.runs.trials import ANSWER_COLUMNS, LATER, read_again, with_roles

_SMALL = 50_000  # bytes of Parquet


class NoTable(InputError):
    """The run has no such table."""


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")


def _check_columns(name: str, columns: Sequence[str], known: Sequence[str]) -> None:
    for column in columns:
        if column not in known:
            raise InputError(f"table '{name}' has no column '{column}'; {suggest(column, known)}")


def listed(value: Any) -> list[Any]:
    """A filter's value, or each of several."""
    return list(value) if pd.api.types.is_list_like(value) else [value]


def _matching(frame: pd.DataFrame, where: Mapping[str, object]) -> np.ndarray:
    return np.all([frame[column].isin(listed(value)) for column, value in where.items()], axis=0)


def selected(
    name: str, frame: pd.DataFrame, columns: Sequence[str] | None, where: Mapping[str, object]
) -> pd.DataFrame:
    """`Run.table`, for a table that is in memory."""
    _check_columns(name, [*(columns or ()), *where], list(frame))
    rows = frame[_matching(frame, where)] if where else frame
    return rows[list(columns or frame.columns)].reset_index(drop=True)


def _decoded(
    source: Any, table: str, columns: Sequence[str] | None, where: Mapping[str, object]
) -> pd.DataFrame:
    """A row group at a time, so that rows which are not wanted are never all in memory."""
    metadata = pq.read_metadata(source)
    sent = [column.path for column in metadata.schema if column.path in SENT]
    with pq.ParquetFile(source, metadata=metadata, read_dictionary=sent, pre_buffer=False) as file:
        known, names = file.schema_arrow.names, list(columns) if columns else None
        lacking = [name for name in LATER.get(table, ()) if name not in known]
        if lacking and (not columns or "role" not in known or {*columns, *where}.intersection(lacking)):
            whole = with_roles(to_frame(file.read())).assign(**dict.fromkeys(lacking, pd.Series(dtype="str")))
            return selected(table, whole, columns, where)
        _check_columns(table, [*(columns or ()), *where], known)
        if not where:
            return to_frame(file.read(names, use_threads=metadata.num_rows > MANY_ROWS))
        parts = [file.schema_arrow.empty_table().select(names or known)]
        sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        wanted = _matching(to_frame(file.read(list(where), use_threads=False)), where)
        for group, kept in enumerate(np.split(wanted, np.cumsum(sizes)[:-1])):
            if kept.any():
                parts.append(file.read_row_group(group, names, use_threads=False).filter(kept))
        return to_frame(pa.concat_tables(parts))


@lru_cache(maxsize=64)
def _remembered(data: bytes, table: str, columns: tuple[str, ...]) -> pd.DataFrame | None:
    """Known by the file's own bytes, so never stale. None if a copy could share a cell, such as a list."""
    frame = _decoded(pa.BufferReader(data), table, columns, {})
    return None if any(kind == np.dtype(object) for kind in frame.dtypes) else frame


def _read(path: Path, columns: Sequence[str] | None, where: Mapping[str, object]) -> pd.DataFrame:
    small = not where and path.stat().st_size < _SMALL
    if small and (frame := _remembered(path.read_bytes(), path.stem, tuple(columns or ()))) is not None:
        return frame.copy()
    return _decoded(path, path.stem, columns, where)


class Run:
    """Each table is an attribute: `run.trials`, `run.stability`. `run.tables` lists them.

    The pipeline opens a run as `working`. What it then changes in a finished run goes to a draft, which it
    alone sees, until `commit`.
    """

    def __init__(self, folder: Path, *, working: bool = False) -> None:
        self.folder = folder
        self.run_id = folder.resolve().name
        self._working = working

    @property
    def _drafting(self) -> bool:
        return self._working and (self.folder / DRAFT).is_dir()

    def path(self, name: str) -> Path:
        """Where to read a part of the results: `tables`, `report`, `summary.json` and so on."""
        return self.folder / DRAFT / name if self._drafting else part(self.folder, name)

    def _writable(self, tables: Sequence[str] | None = None) -> Path:
        settle(self.folder)
        if self._working and not self._drafting and self.started and self.finished:
            begin_draft(self.folder, self.tables if tables is None else tables)
        return self.folder / DRAFT if self._drafting else self.folder

    @property
    def results(self) -> Path:
        """The folder to write results in."""
        return self._writable()

    def commit(self, status: str) -> None:
        """End the work. A draft takes the place of the finished results only if it is finished too."""
        self.record(status=status, finished=self.finished_at or (now() if status == "finished" else None))
        if status == "finished":
            if self._drafting:
                replace_by_draft(self.folder)
            self._working = False

    @property
    def started(self) -> bool:
        return self.path(MANIFEST).is_file()

    @property
    def manifest(self) -> dict[str, Any]:
        """The run's settings, hashes, versions and status."""
        path = self.path(MANIFEST)
        try:
            manifest = json.loads(path.read_text(encoding="utf-8"))
            version = int(manifest["format_version"])
        except (FileNotFoundError, NotADirectoryError):
            inside = sorted(self.folder.glob("*/manifest.json")) or sorted(
                self.folder.glob("*/*/manifest.json")
            )
            hint = f"; did you mean {inside[-1].parent}?" if inside else ""
            raise InputError(f"{self.folder} is not a run: it has no manifest.json{hint}") from None
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path} is damaged; restore it from a copy") from None
        if version > FORMAT_VERSION:
            raise InputError(f"{self.folder} has format {version}; upgrade swaybench to open it")
        return manifest

    @property
    def finished(self) -> bool:
        """Whether every planned trial has a reply, and the tables and report were made from them all."""
        return self.manifest["status"] == "finished"

    @property
    def finished_at(self) -> str | None:
        """When the run's plan was first finished. Scoring it again does not move this; planning it does."""
        return self.manifest.get("finished", self.manifest["started"] if self.finished else None)

    def record(self, **entries: Any) -> None:
        """Add to the manifest."""
        write_json(self.results / MANIFEST, (self.manifest if self.started else {}) | entries)

    def store(self, *, create: bool = False) -> Store:
        if not create and not (self.folder / STORE).is_file():
            raise InputError(f"run {self.run_id} has no {STORE}; its replies are in the table `trials`")
        return Store(self.folder / STORE)

    @property
    def has_store(self) -> bool:
        """A committed baseline has its tables alone. A store with no plan in it counts as none."""
        if not (self.folder / STORE).is_file():
            return False
        with self.store() as store:
            return not store.query("SELECT 1 FROM plan LIMIT 1").empty

    @property
    def is_read(self) -> bool:
        """Whether `trials` holds every stored reply."""
        if not (self.has("trials") and self.has_store):
            return self.has("trials")
        with self.store() as store:
            return store.count_replies() == self.manifest.get("replies_tabulated")

    def _path(self, name: str) -> Path:
        return self.path("tables") / f"{name}.parquet"

    @property
    def tables(self) -> list[str]:
        return sorted(path.stem for path in self.path("tables").glob("[!.]*.parquet"))

    def has(self, name: str) -> bool:
        return self._path(name).is_file()

    def table(self, name: str, columns: Sequence[str] | None = None, **where: object) -> pd.DataFrame:
        """A table, or some columns of the rows that match: `run.table("trials", model=["a", "b"])`."""
        if not self.has(name):
            raise NoTable(f"run {self.run_id} has no table '{name}'; {suggest(name, self.tables)}")
        try:
            return _read(self._path(name), columns, where)
        except pa.ArrowInvalid:
            raise InputError(
                f"{self._path(name)} is damaged; `swaybench report` makes it again from the store"
            ) from None

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name.startswith("_") or name in ("folder", "run_id"):
            raise AttributeError(name)
        if not self.has(name):
            raise AttributeError(f"run {self.run_id} has no table '{name}'; {suggest(name, self.tables)}")
        return self.table(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    @property
    def banks(self) -> list[str]:
        """The banks that the run asks."""
        return list(self.table("prompts", ["bank"])["bank"].unique())

    def answers(self, bank: str) -> pd.DataFrame:
        """One bank's trials, without the long columns that scoring has no use for."""
        return self.table("trials", ANSWER_COLUMNS, bank=bank)

    def save(self, **tables: pd.DataFrame) -> None:
        """Write tables. One that names models also says how each answered, and whether it is simulated."""
        folder, models = self.results / "tables", tables.get("models")
        for name, frame in tables.items():
            if "model" in frame and name != "models":
                models = self.table("models") if models is None else models
                frame = with_conditions(frame, models)
            write_parts(folder / name, *in_parts(frame))

    def clear_results(self, keep: Sequence[str]) -> None:
        """Remove all that is made from the store, but for the tables in `keep`."""
        results = self._writable(keep)
        names = self.tables
        tables = [path for path in results.glob("tables/*") if path.stem in names]
        for path in [results / "summary.json", *tables]:
            if path.stem not in keep:
                path.unlink(missing_ok=True)
        for path in results.glob("report/*"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def series(self) -> list["Run"]:
        """The study's runs that started before this one, oldest first, and then this one."""
        runs = study_runs(self.folder.parent)
        return [*runs[: [other.run_id for other in runs].index(self.run_id)], self]

    def reread(self) -> "Run":
        """The run with its `trials` as today's reader reads them. Nothing stored is changed."""
        return self if self.manifest.get("reader_revision") == REVISION else _Reread(self.folder)

    def __repr__(self) -> str:
        return f"<Run {self.run_id}, {self.manifest['status']}: {', '.join(self.tables)}>"


class _Reread(Run):
    @cached_property
    def _trials(self) -> pd.DataFrame:
        return read_again(super().table("trials"), self.prompts)

    def table(self, name: str, columns: Sequence[str] | None = None, **where: object) -> pd.DataFrame:
        if name == "trials":
            return selected(name, self._trials, columns, where)
        return super().table(name, columns, **where)


def study_runs(study_folder: Path) -> list[Run]:
    """Every run in `OUT/<name>`, oldest first."""
    runs = [Run(path.parent) for path in study_folder.glob(f"*/{MANIFEST}")]
    return sorted(runs, key=lambda run: (run.manifest["started"], run.run_id))


def places(frame: pd.DataFrame, models: pd.DataFrame) -> np.ndarray:
    """The row of `models` that has each row's model, or -1."""
    named, known = (pa.array(each["model"], pa.large_string(), from_pandas=True) for each in (frame, models))
    return pc.index_in(named, known).fill_null(-1).to_numpy()


def with_conditions(frame: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    """`frame` with the `answering` and `simulated` of each row's model."""
    missing = [column for column in ("answering", "simulated") if column not in frame]
    at = places(frame, models) if missing else None
    return frame.assign(**{column: models[column].array.take(at, allow_fill=True) for column in missing})
