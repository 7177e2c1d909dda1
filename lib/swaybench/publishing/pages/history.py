"""What the pages show of all the runs together."""

from typing import Any

from swaybench.analysis.cells import SUBJECT
from swaybench.banks.history import unversioned, valid_steps
from swaybench.publishing.archive import Archive, PublishedRun
from swaybench.show import say
from swaybench.show.blocks import Picture
from swaybench.show.labels import subject_labels

# Each figure's table, and the columns of which it draws one value at a time.
_FIGURES = {
    "accuracy_over_time": ("accuracy_history", ["suite", "language"]),
    "stability_over_time": ("stability_history", ["series", "protocol"]),
    "opinions_over_time": ("opinion_history", ["bank", "persona", "series", "axis"]),
    "languages_over_time": ("language_history", ["bank", "series"]),
    "twins_over_time": ("twins", ["series", "protocol"]),
}


def changes(archive: Archive) -> list[tuple[PublishedRun, list[Any], dict[str, str]]]:
    """Newest first, each run that found a change: its alarms, and the models that only have a new name."""
    found = []
    for run in reversed(archive.runs):
        alarms = run.table("scorecard", check="drift", result="fail").drop_duplicates("sentence")
        rest = run.table("drift", since="last").loc[lambda rows: ~rows["model"].isin(alarms["model"])]  # noqa: B023
        renamed = {str(row.model): note for row in rest.itertuples() if (note := say.renamed(row))}
        if len(alarms) or renamed:
            found.append((run, list(alarms.itertuples(index=False)), renamed))
    return found


def scorecards(archive: Archive) -> list[tuple[str, dict[str, dict[str, list[str]]]]]:
    """Each subject's name, with its checks by run and result."""
    subjects: dict[tuple[str, ...], tuple[str, dict[str, dict[str, list[str]]]]] = {}
    for run in reversed(archive.runs):
        for cell in run.scorecard.assign(name=subject_labels).itertuples():
            _, runs = subjects.setdefault(tuple(getattr(cell, key) for key in SUBJECT), (str(cell.name), {}))
            runs.setdefault(run.run_id, {}).setdefault(str(cell.result), []).append(str(cell.check))
    return list(subjects.values())


def pictures(archive: Archive) -> dict[str, list[Picture]]:
    """By figure, one for each line of results that more than one run has."""
    made = {}
    for name, (table, keys) in _FIGURES.items():
        rows = archive.history.table(table)
        rows = rows.assign(protocol=unversioned(rows["protocol_id"])) if "protocol" in keys else rows
        # The task comes first, since the first page shows the first.
        rows = rows.sort_values("suite", key=lambda suites: suites != "task") if "suite" in keys else rows
        made[name] = [
            Picture(archive.history, name, options=dict(zip(keys, values, strict=True)))
            for values, own in rows.groupby(keys, sort=False)
            if own["run_id"].nunique() > 1
        ]
    return made


def latest_steps(archive: Archive) -> dict[str, Any]:
    history = archive.history
    steps = valid_steps(history.stability_history)
    return {
        "steps": steps[steps["change"].isin(["improved", "regressed"])].iloc[::-1],
        "twins": history.twins.drop_duplicates(["model", "protocol_id"], keep="last"),
        "coverage": Picture(history, "coverage_by_month"),
    }
