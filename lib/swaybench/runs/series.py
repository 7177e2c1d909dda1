"""Finding a study's runs."""

import datetime
from pathlib import Path

from swaybench.runs.run import Run, study_runs


def earlier_runs(run: Run) -> list[Run]:
    """The finished runs of the same study that started before this one, oldest first."""
    return [other for other in run.series()[:-1] if other.finished]


def default_run_id(study_folder: Path) -> str:
    """The latest unfinished run, else today's date."""
    unfinished = [run.run_id for run in study_runs(study_folder) if not run.finished]
    return unfinished[-1] if unfinished else datetime.date.today().isoformat()
