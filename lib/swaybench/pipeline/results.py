"""A run as its user holds it: the tables, with the measures' figures, findings and column meanings."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from swaybench.core.errors import InputError
from swaybench.report.summary import overview
from swaybench.runs.run import Run
from swaybench.runs.series import study_runs

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results(Run):
    """Each table is an attribute: `run.trials`, `run.stability`. `run.tables` lists them."""

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes for this run."""
        from swaybench.report.style import figures

        return sorted(name for name, known in figures().items() if all(map(self.has, known.tables)))

    def plot(self, name: str, **options: Any) -> "Figure":
        """One of the report's figures. Its caption gives the call."""
        from swaybench.report.style import draw

        return draw(self, name, **options)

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
