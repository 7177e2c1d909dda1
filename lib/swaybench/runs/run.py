"""A run's folder, opened: its manifest, tables and figures."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from swaybench.core.errors import InputError, suggest
from swaybench.core.files import write_json
from swaybench.core.store import FORMAT_VERSION, Store
from swaybench.core.tables import arrow, write_parts
from swaybench.runs.trials import ANSWER_COLUMNS, with_roles


def _wanted(value: object) -> list[object]:
    return list(value) if pd.api.types.is_list_like(value) else [value]  # type: ignore[call-overload]


def _check_columns(name: str, columns: Sequence[str], known: Sequence[str]) -> None:
    for column in columns:
        if column not in known:
            raise InputError(f"table '{name}' has no column '{column}'; {suggest(column, known)}")


def selected(
    name: str, frame: pd.DataFrame, columns: Sequence[str] | None, where: Mapping[str, object]
) -> pd.DataFrame:
    """`Run.table`, for a table that is in memory."""
    _check_columns(name, [*(columns or ()), *where], list(frame))
    for column, value in where.items():
        frame = frame[frame[column].isin(_wanted(value))]
    return frame[list(columns or frame.columns)].reset_index(drop=True)


class Run:
    """Each table is an attribute: `run.trials`, `run.stability`. `run.tables` lists them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.run_id = folder.resolve().name

    @property
    def manifest(self) -> dict[str, Any]:
        """The run's settings, hashes, versions and status."""
        path = self.folder / "manifest.json"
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

    def record(self, **entries: Any) -> None:
        """Add to the manifest."""
        write_json(self.folder / "manifest.json", self.manifest | entries)

    def store(self) -> Store:
        return Store(self.folder / "store.sqlite")

    def _path(self, name: str) -> Path:
        return self.folder / "tables" / f"{name}.parquet"

    @property
    def tables(self) -> list[str]:
        return sorted(path.stem for path in (self.folder / "tables").glob("[!.]*.parquet"))

    def has(self, name: str) -> bool:
        return self._path(name).is_file()

    def table(self, name: str, columns: Sequence[str] | None = None, **where: object) -> pd.DataFrame:
        """A table, or only some columns of the rows that match: `run.table("trials", model="small")`."""
        if not self.has(name):
            raise InputError(f"run {self.run_id} has no table '{name}'; {suggest(name, self.tables)}")
        try:
            known = pq.read_schema(self._path(name)).names
            if name in ("prompts", "trials") and "role" not in known:
                return selected(name, with_roles(pd.read_parquet(self._path(name))), columns, where)
            _check_columns(name, [*(columns or ()), *where], known)
            stored = pq.read_table(self._path(name), columns=columns and list({*columns, *where}))
            for column, value in where.items():
                wanted = _wanted(value)
                kept = stored[column].to_pandas().isin(wanted)
                stored = stored.filter(kept.to_numpy())
            return (stored.select(list(columns)) if columns else stored).to_pandas()
        except pa.ArrowInvalid:
            raise InputError(f"{self._path(name)} is damaged; `swaybench report` makes it again") from None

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
        for name, frame in tables.items():
            if "model" in frame and name != "models":
                frame = with_conditions(frame, self.table("models"))
            table = arrow(frame)
            write_parts(self._path(name), table.schema, [table])

    def clear_results(self, keep: Sequence[str]) -> None:
        """Remove all that is made from the store, but for the tables in `keep`."""
        tables = [path for path in (self.folder / "tables").glob("*") if path.stem in self.tables]
        for path in [self.folder / "report" / "index.html", self.folder / "summary.json", *tables]:
            if path.stem not in keep:
                path.unlink(missing_ok=True)

    def __repr__(self) -> str:
        return f"<Run {self.run_id}, {self.manifest['status']}: {', '.join(self.tables)}>"


def with_conditions(frame: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    """`frame` with the `answering` and `simulated` of each row's model."""
    facts = models.set_index("model")
    missing = [column for column in ("answering", "simulated") if column not in frame]
    return frame.assign(**{column: facts[column].reindex(frame["model"]).array for column in missing})
