"""Finding a study's runs."""

import datetime
from pathlib import Path

from swaybench.runs.run import Run


def study_runs(study_folder: Path) -> list[Run]:
    """Every run in `OUT/<name>`, oldest first."""
    runs = [Run(path.parent) for path in study_folder.glob("*/manifest.json")]
    return sorted(runs, key=lambda run: (run.manifest["started"], run.run_id))


def earlier_runs(run: Run) -> list[Run]:
    """The finished runs of the same study that started before this one, oldest first."""
    runs = study_runs(run.folder.parent)
    place = [other.run_id for other in runs].index(run.run_id)
    return [other for other in runs[:place] if other.finished]


def default_run_id(study_folder: Path) -> str:
    """The latest unfinished run, else today's date."""
    unfinished = [run.run_id for run in study_runs(study_folder) if not run.finished]
    return unfinished[-1] if unfinished else datetime.date.today().isoformat()
