"""A run as its user holds it: the tables, with their figures and their columns' meanings."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from swaybench.core.errors import InputError, suggest
from swaybench.core.languages import language_code
from swaybench.runs.run import Run, listed, study_runs
from swaybench.show.columns import column_meaning
from swaybench.show.summary import overview

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class _Whole(pd.DataFrame):
    """A table that shows all of its rows and text."""

    def __repr__(self) -> str:
        return self.to_string()

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None, "display.max_rows", None):
            return super()._repr_html_()


def _as_stored(value: Any, field: pa.Field) -> Any:
    if isinstance(value, str) and field.name in ("language", "language_a", "language_b"):
        return language_code(value) or value
    if isinstance(value, str) and (pa.types.is_integer(field.type) or pa.types.is_floating(field.type)):
        with suppress(ValueError):
            return float(value)
    if pd.api.types.is_number(value) and pd.notna(value) and "string" in str(field.type):
        return str(value).removesuffix(".0")
    return value


class Results(Run):
    """Each table is an attribute: `run.trials`, `run.stability`. `run.tables` lists them."""

    def table(self, name: str, columns: Sequence[str] | None = None, **where: object) -> pd.DataFrame:
        """A table, or some columns of the rows that match: `run.table("trials", model=["a", "b"])`.

        A number matches its text, and a language's name its code. A model that the run does not have, or a
        value that is nearly one of the table's, is an error.
        """
        columns = [columns] if isinstance(columns, str) else columns
        if where and self.has(name):
            schema = self._schema(name)
            where |= {
                column: [_as_stored(value, schema.field(column)) for value in listed(given)]
                for column, given in where.items()
                if column in schema.names
            }
        rows = super().table(name, columns, **where)
        for column, given in where.items():
            if rows.empty or len(listed(given)) > 1:
                self._check_values(name, column, listed(given))
        return rows

    def _schema(self, name: str) -> pa.Schema:
        try:
            return pq.read_schema(self._path(name))
        except (OSError, pa.ArrowInvalid):
            super().table(name)  # which says what is wrong
            raise

    def _check_values(self, name: str, column: str, values: list[Any]) -> None:
        known = [each for each in super().table(name, [column])[column].unique() if isinstance(each, str)]
        known += self.models["model"].tolist() if column == "model" else []
        folded = {each.casefold(): each for each in known}
        for value in values:
            if not isinstance(value, str) or value in known:
                continue
            # Numbered names, such as s01 and s02, are all nearly one another.
            likeness = 1 if any(map(str.isdigit, value)) else 0.85
            near = get_close_matches(value.strip().casefold(), folded, 1, likeness)
            if near or column == "model":
                hint = f"did you mean '{folded[near[0]]}'?" if near else suggest(value, sorted(set(known)))
                raise InputError(f"table '{name}' has no {column} '{value}'; {hint}")

    def columns(self, table: str, column: str | None = None) -> pd.DataFrame | str:
        """Each column of a table with its meaning, or the meaning of one."""
        sheet = self._schema("task_sheet").names if table in ("task_sheet", "task_cases") else []
        own = dict.fromkeys(set(sheet) - {"case", "row", "expected"}, "A column of your own sheet.")
        meanings = {
            name: own.get(name) or column_meaning(table, name) or "Only an earlier release wrote this column."
            for name in self._schema(table).names
        }
        if column is None:
            return _Whole({"column": list(meanings), "meaning": list(meanings.values())})
        if column not in meanings:
            raise InputError(f"table '{table}' has no column '{column}'; {suggest(column, list(meanings))}")
        return meanings[column]

    def evidence(self, row: Any, column: str = "") -> pd.DataFrame:
        """The replies behind a row of any table, worst first, with the right answer beside each."""
        from swaybench.show.evidence import evidence

        return evidence(self, row, column)

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes for this run."""
        from swaybench.show.charts import available

        return available(self)

    @property
    def plot(self) -> Callable[..., "Figure | Axes"]:
        """A property, so that `help(run.plot)` lists figures that are loaded only when wanted."""
        from swaybench.show.charts import catalogue, draw

        def plot(name: str, **options: Any) -> "Figure | Axes":
            return draw(self, name, **options)

        plot.__doc__ = (
            f"A named figure; or with `ax=`, those axes with the figure drawn in them.\n\n{catalogue()}"
        )
        return plot

    def _repr_html_(self) -> str:
        return overview(self)._repr_html_()


def open_run(folder: str | Path) -> Results:
    """The run in `folder`, such as `outputs/quickstart/2026-01-31`."""
    run = Results(Path(folder).expanduser())
    run.manifest  # noqa: B018 - refuses what is not a run
    return run


def latest_run(out: str | Path) -> Results:
    """The finished run that started last, of any study."""
    runs = [run for folder in Path(out).glob("*/") for run in study_runs(folder) if run.finished]
    if not runs:
        raise InputError(f"{out} holds no finished run yet: make one with `swaybench run STUDY`")
    return Results(max(runs, key=lambda run: run.manifest["started"]).folder)
