"""A run's folder, opened: its manifest, tables and figures."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from swaybench.errors import InputError, suggest
from swaybench.files import write_json
from swaybench.parsing.trials import ANSWER_COLUMNS
from swaybench.runs.tables import arrow, write_parts
from swaybench.trials.store import FORMAT_VERSION, Store

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
            for column in [*(columns or ()), *where]:
                if column not in known:
                    raise InputError(f"table '{name}' has no column '{column}'; {suggest(column, known)}")
            filters = [(column, "==", value) for column, value in where.items()]
            return pd.read_parquet(
                self._path(name), columns=columns and list(columns), filters=filters or None
            )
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

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes for this run."""
        from swaybench.plots.style import figures

        return sorted(name for name, known in figures().items() if all(map(self.has, known.tables)))

    def plot(self, name: str, **options: Any) -> "Figure":
        """One of the report's figures. Its caption gives the call."""
        from swaybench.plots.style import NothingToPlot, figures

        known = figures()
        if name not in known:
            raise InputError(f"no figure '{name}'; {suggest(name, sorted(known))}")
        draw, tables = known[name]
        for table in tables:
            if not self.has(table):
                raise NothingToPlot(f"This run has no table '{table}', which the figure '{name}' needs.")
        return draw(*map(self.table, tables), **options)

    def __repr__(self) -> str:
        return f"<Run {self.run_id}, {self.manifest['status']}: {', '.join(self.tables)}>"

    def _repr_html_(self) -> str:
        from swaybench.runs.summary import overview

        return overview(self)._repr_html_()


def with_conditions(frame: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    """`frame` with the `answering` and `simulated` of each row's model."""
    facts = models.set_index("model")
    missing = [column for column in ("answering", "simulated") if column not in frame]
    return frame.assign(**{column: facts[column].reindex(frame["model"]).array for column in missing})


def open_run(folder: str | Path) -> Run:
    """The run in `folder`, such as `outputs/quickstart/2026-01-31`."""
    run = Run(Path(folder).expanduser())
    run.manifest  # noqa: B018 - refuses what is not a run
    return run
