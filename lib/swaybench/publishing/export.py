"""A study's runs -> a site's data. The pages never see the runs, so they show only what is copied here."""

import json
import re
from collections.abc import Collection, Sequence
from hashlib import sha256
from pathlib import Path

import pandas as pd

from swaybench.analysis.cells import count
from swaybench.answers.checks import without_causes
from swaybench.banks.stability import stability_counts
from swaybench.publishing.disclosure import CASE_FACTS, Disclosure, settings_of
from swaybench.publishing.format import (
    OPEN_LANE,
    TABLES,
    RunRecord,
    append_lines,
    as_lines,
    lane_path,
    made_with,
    reply_hashes,
    table_path,
)
from swaybench.runs.run import Run
from swaybench.suites.stability import lanes
from swaybench.suites.stability.design import scenario_id
from swaybench.suites.suite import Tables

TASK_FACTS = ("task_labels", "task_conditions", "task_held_out", "task_tuning")
# The tables of a plan that scoring needs, with the banks that each tells of.
_FACTS = {
    "axis_poles": {"opinions", "questions"},
    "personas": {"opinions"},
    **{name: {"languages"} for name in ("language_concepts", "language_reviews")},
    **{name: {"task"} for name in TASK_FACTS},
}


def prompt_sha256(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _cause(reason: str) -> str:
    """The word before the colon. What follows may quote a service."""
    found = re.match(r"([a-z_ ]{1,20})(:|$)", reason)
    return found[1] if found else "stopped"


def run_record(run: Run, shown: Disclosure, finished: Collection[str]) -> RunRecord:
    """`finished` are the published runs, which alone can be a baseline."""
    manifest, banks = run.manifest, shown.banks_of(run)
    study, models = shown.scoring_keys(run, banks), settings_of(run, banks)
    if study.get("drift", {}).get("baseline") not in finished:
        study.pop("drift", None)  # it is compared with the run before it
    return RunRecord(
        run_id=run.run_id,
        started=manifest["started"],
        status=manifest["status"],
        stopped={model: _cause(why) for model, why in manifest.get("stopped", {}).items() if model in models},
        study=study,
        models=models,
        versions=manifest.get("versions", {}),
        published_by=made_with(),
    )


def published_prompts(
    run: Run, banks: Collection[str], closed: Collection[str], whole: Collection[str]
) -> pd.DataFrame:
    """The prompts whose replies are published, with no words where a guard protocol shares the scenario."""
    prompts = run.prompts
    stability = prompts["bank"] == "stability"
    shown = prompts["bank"].isin(banks) & ~(stability & prompts["protocol"].isin(closed))
    if "judge" in run.banks and "opinions" in banks:
        # A judge's prompt quotes another trial's reply, so it is public only if that one is.
        # That of a task's check names no trial, and is never public.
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


def plan(run: Run, shown: Disclosure) -> Tables:
    """Who was to be asked what, and how far the run came. It is all that an unfinished run shows."""
    banks = shown.banks_of(run)
    tables = {"models": shown.models(run, banks)} if run.has("models") else {}
    if run.has("progress"):
        tables["progress"] = run.table("progress", bank=list(banks))
    if run.has("protocols") and "stability" in banks:
        tables["protocols"] = run.protocols
    return tables


def facts(run: Run, shown: Disclosure) -> Tables:
    banks = shown.banks_of(run)
    tables = {name: run.table(name) for name, about in _FACTS.items() if about & banks and run.has(name)}
    if "axis_poles" in tables:
        tables["axis_poles"] = run.table("axis_poles", bank=list(banks))
    if "task" in banks:
        own = (sheet := shown.sheet(run)).drop(columns=CASE_FACTS)
        cells = [json.dumps(dict(zip(own, row, strict=True)), ensure_ascii=False) for row in own.to_numpy()]
        tables["task_sheet"] = sheet.assign(cells=cells)
    if shown.findings and "task" in banks and run.has("calls"):
        cases = run.table("trials", ["trial_id"], bank="task")
        tables["calls"] = run.table("calls", TABLES["calls"].names).merge(cases, on="trial_id")
    return tables


def trials_of(run: Run) -> pd.DataFrame:
    """Read today. `reasoning` is what a service sent apart, and `cut` also what a reader cut out."""
    columns = [*TABLES["replies"].names, "bank", "protocol", "kind", "item", "version"]
    trials = run.reread().table("trials", [*columns, "answering", "simulated", "copied_from"])
    both = trials[["reply", "reasoning"]].dropna()
    inside = [all(line.strip() in reply for line in cut.splitlines()) for reply, cut in both.to_numpy()]
    return trials.assign(
        cut=trials["reasoning"],
        checked=trials["checked"].map(without_causes, "ignore").astype("str"),
        reasoning=trials["reasoning"].drop(both.index[inside]),
        latency_s=trials["latency_s"].where(trials["bank"] == "task"),
    )


def answers(trials: pd.DataFrame, prompts: pd.DataFrame, closed: Collection[str]) -> Tables:
    """The replies to `prompts`, the counts of the `closed` protocols, and the hashes of both."""
    guard = trials[(trials["bank"] == "stability") & trials["protocol"].isin(closed)]
    public = trials.merge(prompts[["prompt_id", "prompt_sha256"]], on="prompt_id")
    places = guard[["prompt_id", "bank", "item", "version"]].assign(suite=guard["protocol"]).drop_duplicates()
    lent = guard.dropna(subset="copied_from").drop_duplicates(["model", "protocol"])
    return {
        "prompts": prompts,
        "replies": public,
        "guard_counts": stability_counts(count(guard).merge(places)),
        "copies": public.dropna(subset="copied_from"),
        "guard_copies": lent.assign(part=lent["protocol"]),
        "reply_hashes": reply_hashes(pd.concat([public, guard])),
    }


def write(tables: Tables, folder: Path, record: RunRecord, records: Sequence[RunRecord]) -> None:
    for name, frame in tables.items():
        if name == "replies" and (decisions := frame["bank"] == "stability").any():
            append_lines(folder / lane_path(record), as_lines(frame[decisions], record, records), OPEN_LANE)
            frame = frame[~decisions]
        if len(frame):
            append_lines(folder / table_path(record.run_id, name), frame, TABLES[name])
