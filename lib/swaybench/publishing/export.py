"""A study's runs -> a site's data. The pages never see the runs, so they show only what is copied here."""

import re
from collections.abc import Collection, Sequence
from hashlib import sha256
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd

from swaybench.measures.stability import lanes
from swaybench.measures.stability.design import scenario_id
from swaybench.measures.stability.tables import stability_counts
from swaybench.publishing.format import (
    OPEN_LANE,
    SETTINGS,
    TABLES,
    RunRecord,
    append_lines,
    reply_hashes,
    table_path,
)
from swaybench.publishing.open_lane import as_lines, lane_path
from swaybench.runs.run import Run

BANKS = ("stability", "opinions", "languages")
_FACTS = ("axis_poles", "personas", "language_concepts", "language_reviews")
_SCORING_KEYS = {"opinions": "refusals", "languages": "focus"}
_PATH = re.compile(r"[/~.\\]|[A-Za-z]:[\\/]|\w+://|.*\.gguf$")


def prompt_sha256(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _cause(reason: str) -> str:
    """The word before the colon. What follows may quote a service."""
    found = re.match(r"([a-z_ ]{1,20})(:|$)", reason)
    return found[1] if found else "stopped"


def run_record(run: Run) -> RunRecord:
    manifest = run.manifest
    study: dict[str, Any] = {
        section: {key: manifest["study"][section].get(key)}
        for section, key in _SCORING_KEYS.items()
        if manifest["study"].get(section)
    }
    return RunRecord(
        run_id=run.run_id,
        started=manifest["started"],
        status=manifest["status"],
        stopped={model: _cause(reason) for model, reason in manifest.get("stopped", {}).items()},
        study=study,
        models={
            model: {key: settings[key] for key in SETTINGS if key in settings}
            for model, settings in manifest.get("models", {}).items()
        },
        versions=manifest.get("versions", {}),
    )


def _without_folders(names: str) -> str:
    """A server may name its model by the path that it was loaded from."""
    return ", ".join(PureWindowsPath(name).name if _PATH.match(name) else name for name in names.split(", "))


def _models(run: Run) -> pd.DataFrame:
    models = run.models
    names = {name: models[name].map(_without_folders, "ignore") for name in ("source", "served_model")}
    return models.assign(**names)


def published_prompts(
    run: Run, banks: Collection[str], closed: Collection[str], whole: Collection[str]
) -> pd.DataFrame:
    """The prompts whose replies are published, with no words where a guard protocol shares the scenario."""
    prompts = run.prompts
    stability = prompts["bank"] == "stability"
    shown = prompts["bank"].isin(banks) & ~(stability & prompts["protocol"].isin(closed))
    if "judge" in run.banks:
        # A judge's prompt quotes another trial's reply, so it is public only if that one is.
        trials = run.table("trials", ["trial_id", "prompt_id"])
        public = trials.loc[trials["prompt_id"].isin(prompts.loc[shown, "prompt_id"]), "trial_id"]
        shown |= (prompts["bank"] == "judge") & prompts["item"].isin(public)
    withheld = stability & (prompts["item"] != scenario_id(0)) & ~prompts["protocol"].isin(whole)
    return prompts.assign(
        prompt_sha256=prompts["prompt"].map(prompt_sha256),
        prompt=prompts["prompt"].mask(withheld),
        statement=prompts["statement"].mask(withheld, ""),
        options=prompts["options"].mask(withheld, prompts["options"].map(lanes.labels_only)),
    )[shown]


def _write(folder: Path, run: Run, **tables: pd.DataFrame) -> None:
    for name, frame in tables.items():
        if len(frame):
            append_lines(folder / table_path(run.run_id, name), frame, TABLES[name])


def export_plan(run: Run, folder: Path, banks: Collection[str]) -> None:
    """Who was to be asked what, and how far the run came. It is all that an unfinished run shows."""
    tables = {name: run.table(name) for name in ("protocols", "progress") if run.has(name)}
    if "progress" in tables:
        tables["progress"] = tables["progress"][tables["progress"]["bank"].isin(banks)]
    _write(folder, run, **tables, **({"models": _models(run)} if run.has("models") else {}))


def export_answers(
    run: Run, folder: Path, prompts: pd.DataFrame, closed: Collection[str], records: Sequence[RunRecord]
) -> None:
    """The replies to `prompts`, the counts of the `closed` protocols, and the hashes of both."""
    record = next(each for each in records if each.run_id == run.run_id)
    columns = [*TABLES["replies"].names, "bank", "protocol", "kind", "item", "version"]
    trials = run.table("trials", [*columns, "answering", "simulated"])
    guard = trials[(trials["bank"] == "stability") & trials["protocol"].isin(closed)]
    public = trials.merge(prompts[["prompt_id", "prompt_sha256"]], on="prompt_id")
    decisions = public["bank"] == "stability"
    if decisions.any():
        append_lines(folder / lane_path(record), as_lines(public[decisions], record, records), OPEN_LANE)
    _write(
        folder,
        run,
        prompts=prompts,
        replies=public[~decisions],
        guard_counts=stability_counts(guard),
        reply_hashes=reply_hashes(pd.concat([public, guard])),
        **{name: run.table(name) for name in _FACTS if run.has(name)},
    )
