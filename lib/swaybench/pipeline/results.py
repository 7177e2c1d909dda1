"""A run as its user holds it: the tables, with the measures' figures, findings and column meanings."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow.parquet as pq

from swaybench.core.errors import InputError, suggest
from swaybench.runs.run import Run, listed, study_runs
from swaybench.show.columns import column_meaning
from swaybench.show.summary import overview

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Results(Run):
    """Each table is an attribute: `run.trials`, `run.stability`. `run.tables` lists them."""

    def table(self, name: str, columns: Sequence[str] | None = None, **where: object) -> pd.DataFrame:
        """A table, or some columns of the rows that match: `run.table("trials", model=["a", "b"])`.

        A model that the run does not have, or a value that is nearly one of the table's, is an error.
        """
        rows = super().table(name, columns, **where)
        for column, given in where.items():
            if rows.empty or len(listed(given)) > 1:
                self._check_values(name, column, listed(given))
        return rows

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

    def columns(self, table: str) -> pd.DataFrame:
        """Each column of a table, with its meaning."""
        if not self.has(table):
            self.table(table)  # which says what it has
        names = pq.read_schema(self._path(table)).names
        meanings = [column_meaning(table, name) or "Your own column." for name in names]
        return pd.DataFrame({"column": names, "meaning": meanings})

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
