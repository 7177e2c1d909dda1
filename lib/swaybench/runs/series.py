"""Finding a study's runs."""

import datetime
import itertools
import re
from pathlib import Path

from swaybench.backends.hosted.budget import last_batched
from swaybench.runs.run import Run, study_runs

_RESUMED_WITHIN = datetime.timedelta(days=7)


def resumable(study_folder: Path) -> Run | None:
    """The latest unfinished run, if it started within a week: replies that are months apart must not mix.

    For the study's last run, the week starts when its batches are collected, since they are paid for.
    """
    since = datetime.datetime.now(datetime.UTC) - _RESUMED_WITHIN
    runs = study_runs(study_folder)
    if not (run := next((each for each in reversed(runs) if not each.finished), None)):
        return None
    if datetime.datetime.fromisoformat(run.manifest["started"]) > since:
        return run
    if run is not runs[-1] or not run.has_store:
        return None
    with run.store() as store:
        return run if last_batched(store) > since.timestamp() else None


def default_run_id(study_folder: Path) -> str:
    """The run to resume, else the first of `<date>`, `<date>-2` and so on that is not taken."""
    if run := resumable(study_folder):
        return run.run_id
    today = datetime.date.today().isoformat()
    ids = (f"{today}-{n}" if n > 1 else today for n in itertools.count(1))
    return next(each for each in ids if not Run(study_folder / each).started)


def earlier_today(run: Run) -> list[Run]:
    """For today's `<date>-2` and so on, the finished runs before it that are named so too, latest first."""
    named = re.compile(rf"{datetime.date.today()}(?:-(\d+))?")
    if not (own := named.fullmatch(run.run_id)):
        return []
    runs = [(named.fullmatch(other.run_id), other) for other in reversed(study_runs(run.folder.parent))]
    return [other for name, other in runs if name and int(name[1] or 1) < int(own[1] or 1) and other.finished]
