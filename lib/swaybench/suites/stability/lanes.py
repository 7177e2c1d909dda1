"""What each protocol may show, and the opening of a guard protocol."""

import datetime
import json
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from swaybench.core.errors import InputError, suggest
from swaybench.core.files import write_json
from swaybench.runs.run import Run, study_runs
from swaybench.suites.stability.design import scenarios_of

GENERATIONS = 4
OPENED = "opened.json"

Opened = dict[str, datetime.date]


def read_opened(study_folder: Path) -> Opened:
    """The guard protocols that a person has opened, each with its day."""
    path = study_folder / OPENED
    try:
        return TypeAdapter(Opened).validate_json(path.read_bytes()) if path.exists() else {}
    except ValidationError:
        raise InputError(f"{path} is damaged; restore it from a copy") from None


def guarded(run: Run, opened: Collection[str]) -> set[str]:
    """The run's protocols that publish counts and hashes only."""
    if not run.has("protocols"):
        return set()
    return set(run.protocols.query("lane != 'open'")["protocol_id"]) - set(opened)


def with_all_texts(run: Run, still_guarded: Collection[str], opened: Collection[str]) -> set[str]:
    """The run's protocols whose every text is published, because no guard protocol needs their scenarios.

    `still_guarded` covers all of the study's runs. An open protocol also needs a twin from another bank:
    without one, a guard protocol that is added later would find its scenarios published.
    """
    taken = set(map(scenarios_of, still_guarded))
    return {
        each.protocol_id
        for each in (run.protocols.itertuples() if run.has("protocols") else ())
        if scenarios_of(each.protocol_id) not in taken
        and (
            each.protocol_id in opened
            or each.twin in opened
            or scenarios_of(each.twin) != scenarios_of(each.protocol_id)
        )
    }


def labels_only(options: str) -> str:
    """A prompt's options without their words. The decision reader needs no more."""
    return json.dumps([[label, "", key] for label, _, key in json.loads(options)])


def newer_generations(runs: Sequence[Run]) -> dict[str, int]:
    """For each guard protocol: the most model ids of one family that were first measured after its first."""
    first: dict[tuple[str, str], dict[str, int]] = {}
    for place, run in enumerate(runs):
        progress = run.table("progress", bank="stability")
        measured = progress[progress["protocol"].isin(guarded(run, ()))].merge(run.models, on="model")
        for each in measured.itertuples():
            first.setdefault((each.protocol, each.family), {}).setdefault(each.model, place)
    counts: dict[str, int] = {}
    for (protocol_id, _), places in first.items():
        newer = sum(place > min(places.values()) for place in places.values())
        counts[protocol_id] = max(newer, counts.get(protocol_id, 0))
    return counts


def guard_status(runs: Sequence[Run], opened: Opened) -> pd.DataFrame:
    """Each guard protocol of the finished `runs`, with its newer generations and whether it may be opened."""
    rows = []
    for name, newer in newer_generations(runs).items():
        closed = "eligible to open" if newer >= GENERATIONS else "guarded"
        rows.append((name, newer, f"opened on {opened[name]}" if name in opened else closed))
    return pd.DataFrame(rows, columns=["protocol_id", "newer_generations", "status"])


def finished_runs(study_folder: Path) -> list[Run]:
    if not (runs := [run for run in study_runs(study_folder) if run.finished]):
        raise InputError(
            f"{study_folder} holds no finished run; finish one with `swaybench run`, or check --out"
        )
    return runs


def open_guard(study_folder: Path, protocol_id: str) -> None:
    """Record that a guard protocol is open. The next publishing shows its replies, from every run."""
    newer, opened = newer_generations(finished_runs(study_folder)), read_opened(study_folder)
    if protocol_id not in newer:
        hint = f"; {suggest(protocol_id, list(newer))}" if newer else ""
        raise InputError(f"no finished run has a guard protocol '{protocol_id}'{hint}")
    if newer[protocol_id] < GENERATIONS:
        raise InputError(
            f"{protocol_id} stays guarded until {GENERATIONS} newer generations are measured on it "
            f"(model ids first measured later in one `family`); so far there are {newer[protocol_id]}"
        )
    opened.setdefault(protocol_id, datetime.date.today())
    write_json(study_folder / OPENED, {name: day.isoformat() for name, day in sorted(opened.items())})
