"""A study's runs -> a site's data. The pages never see the runs, so they show only what is copied here."""

import json
import re
from collections.abc import Collection, Sequence
from hashlib import sha256
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import pandas as pd

from swaybench.measures.registry import SECTIONS
from swaybench.suites.stability import lanes
from swaybench.suites.stability.design import scenario_id
from swaybench.measures.stability.tables import stability_counts
from swaybench.publishing.format import (
    FORMAT,
    OPEN_LANE,
    SETTINGS,
    TABLES,
    RunRecord,
    append_lines,
    reply_hashes,
    table_path,
)
from swaybench.publishing.format_1 import rules as format_1
from swaybench.publishing.open_lane import as_lines, lane_path
from swaybench.runs.run import Run

# The tables of a plan that scoring needs, with the banks that each tells of.
_FACTS = {
    "axis_poles": {"opinions", "questions"},
    "personas": {"opinions"},
    **{name: {"languages"} for name in ("language_concepts", "language_reviews")},
    **{name: {"task"} for name in ("task_sheet", "task_labels", "task_conditions")},
}
_PATH = re.compile(r"[/~.\\]|[A-Za-z]:[\\/]|\w+://|.*\.gguf$")


class Disclosure(NamedTuple):
    """What the analyst has asked to publish of their own. The findings need all of it."""

    questions: bool = False
    task: bool = False
    findings: bool = False  # the `choose` section and the costs, from which the choice of a model follows

    @property
    def banks(self) -> set[str]:
        own = {"questions": self.questions, "task": self.task}
        return {"stability", "opinions", "languages", *(bank for bank in own if own[bank] or self.findings)}

    @property
    def withheld(self) -> list[str]:
        return [] if self.findings else ["choose"]


def prompt_sha256(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _cause(reason: str) -> str:
    """The word before the colon. What follows may quote a service."""
    found = re.match(r"([a-z_ ]{1,20})(:|$)", reason)
    return found[1] if found else "stopped"


def _scoring_keys(study: dict[str, Any], shown: Disclosure) -> dict[str, Any]:
    """The keys that scoring reads, of the published sections. One that asks nothing has no others."""
    return {
        section.key: {key: keys.get(key) for key in section.scoring_keys} if section.prompts else keys
        for section in SECTIONS
        if (keys := study.get(section.key)) is not None
        and (section.key in shown.banks if section.prompts else section.key not in shown.withheld)
    }


def run_record(
    run: Run, shown: Disclosure, finished: Collection[str], first_format: int = FORMAT
) -> RunRecord:
    """`finished` are the published runs, which alone can be a baseline."""
    manifest = run.manifest
    study = _scoring_keys(manifest["study"], shown)
    if first_format == 1 or study.get("drift", {}).get("baseline") not in finished:
        study.pop("drift", None)  # it is compared with the run before it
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
        first_format=first_format,
    )


def _without_folders(names: str) -> str:
    """A server may name its model by the path that it was loaded from."""
    return ", ".join(PureWindowsPath(name).name if _PATH.match(name) else name for name in names.split(", "))


def _models(run: Run, shown: Disclosure) -> pd.DataFrame:
    hidden = [] if shown.findings else ["cost_usd"]
    hidden += [] if "task" in shown.banks else ["task_answering", "task_sampling_sha256"]
    models = run.models.drop(columns=hidden, errors="ignore")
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


def export_plan(run: Run, folder: Path, shown: Disclosure) -> None:
    """Who was to be asked what, and how far the run came. It is all that an unfinished run shows."""
    tables = {name: run.table(name) for name in ("protocols", "progress") if run.has(name)}
    if "progress" in tables:
        tables["progress"] = tables["progress"][tables["progress"]["bank"].isin(shown.banks)]
    _write(folder, run, **tables, **({"models": _models(run, shown)} if run.has("models") else {}))


def export_facts(run: Run, folder: Path, shown: Disclosure) -> None:
    banks = shown.banks & set(run.banks)
    facts = {name: run.table(name) for name, about in _FACTS.items() if about & banks and run.has(name)}
    facts |= {name: table[table["bank"].isin(banks)] for name, table in facts.items() if name == "axis_poles"}
    if "task_sheet" in facts:
        own = facts["task_sheet"].drop(columns=["case", "row", "expected"])
        cells = [json.dumps(dict(zip(own, row, strict=True)), ensure_ascii=False) for row in own.to_numpy()]
        facts["task_sheet"] = facts["task_sheet"].assign(cells=cells)
    if shown.findings and "task" in banks and run.has("calls"):
        cases = run.table("trials", ["trial_id"], bank="task")
        facts["calls"] = run.table("calls", TABLES["calls"].names).merge(cases, on="trial_id")
    _write(folder, run, **facts)


def export_answers(
    run: Run, folder: Path, prompts: pd.DataFrame, closed: Collection[str], records: Sequence[RunRecord]
) -> None:
    """The replies to `prompts`, the counts of the `closed` protocols, and the hashes of both."""
    record = next(each for each in records if each.run_id == run.run_id)
    columns = [*TABLES["replies"].names, "bank", "protocol", "kind", "item", "version"]
    trials = run.reread().table("trials", [*columns, "answering", "simulated"])
    trials["latency_s"] = trials["latency_s"].where(trials["bank"] == "task")
    if record.first_format == 1:
        trials["reasoning"] = format_1.reasoning(trials)
    guard = trials[(trials["bank"] == "stability") & trials["protocol"].isin(closed)]
    if record.first_format == 1:
        _write(folder, run, first_guard_counts=stability_counts(format_1.read_again(guard, run.prompts)))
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
    )
