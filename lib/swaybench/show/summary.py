"""A run in brief: `summary.json` for programs, and the same in Jupyter and the terminal for people."""

import json
from typing import Any

import pandas as pd

from swaybench.analysis.automation import confidence_of
from swaybench.analysis.cells import SUBJECT
from swaybench.analysis.fields import answer_in
from swaybench.answers.confidence import spans_of
from swaybench.answers.kinds import Label
from swaybench.core.store import FORMAT_VERSION
from swaybench.runs.run import Run
from swaybench.show import setup
from swaybench.show.answer import Answer, first_screen
from swaybench.show.blocks import Block, Bullets, Chapter, Folded, Heading, Notice, Paragraph, Table
from swaybench.suites.design import design, settings_of


def _rules(run: Run) -> list[dict[str, Any]]:
    """Each subject's rule, with all that an application needs to apply it."""
    if not run.has("automation"):
        return []
    answer, how = answer_in(design(run)), confidence_of(run)
    assert answer
    if how == "probability":
        score: dict[str, Any] = {"kind": how, "spans": spans_of(answer)}
    elif how == "agreement":
        score = {"kind": how, "repeats": int(run.task_conditions["n_repeats"].max())}
    else:
        score = {"kind": "field", "path": how} if how else {"kind": "answered"}
    labels = {
        name: [each for each in kind.labels if each != kind.abstain] + [None] * kind.nullable
        for name, kind in answer.fields.items()
        if isinstance(kind, Label) and kind.labels
    }
    table = run.automation.merge(run.table("ranking", [*SUBJECT, "qualifies", "recommended"]))
    rules = json.loads(table.to_json(orient="records"))
    for rule, threshold in zip(rules, table["threshold"], strict=True):
        usable = rule["qualifies"] and not rule["cause"]
        rule["threshold"] = threshold if usable else None  # which `to_json` rounds
        rule |= {"labels": labels, "abstain": settings_of(run, "task")["answer"]["abstain"]}
        forced = how == "probability" and rule["answering"] == "forced"
        rule["score"] = {"kind": "likeliest_label"} if forced else score
    return rules


def machine_summary(run: Run, status: str, answer: Answer, findings: dict[str, list[str]]) -> dict[str, Any]:
    manifest, progress = run.manifest, run.progress
    return {
        "format_version": FORMAT_VERSION,
        **{key: manifest[key] for key in ("name", "run_id", "started")},
        "status": "waiting" if setup.is_waiting(run) else status,
        "trials": {key: int(progress[key].sum()) for key in ("planned", "finished", "pending")},
        "stopped": manifest.get("stopped", {}),
        "instrument_suspect": bool(run.models["instrument_suspect"].any()),
        "drift": manifest.get("drift"),
        "answer": answer.as_json(),
        "scorecard": run.scorecard.to_dict("records"),
        "automation": _rules(run),
        "findings": findings,
        "text": answer.as_text(),
    }


def read_summary(run: Run) -> dict[str, Any]:
    """`summary.json`, or nothing if the run has not reached its report."""
    path = run.path("summary.json")
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


def _opening(run: Run) -> list[Block]:
    """The first screen or, for a run that has no ranking, what its stored summary says."""
    if run.has("ranking") and run.has("scorecard"):
        return [first_screen(run)]
    blocks: list[Block] = (
        [*map(Notice, setup.pending_work(run) + setup.cautions(run))] if run.has("progress") else []
    )
    stored = read_summary(run)
    answer = stored.get("answer", {})
    blocks += map(Paragraph, [*answer.get("changed", ()), *answer.get("advice", ())])
    if stored.get("scorecard"):
        columns = {"model": "Model", "prompt_name": "Prompt", "check": "Check", "result": "Result"}
        blocks.append(Table(pd.DataFrame(stored["scorecard"]), columns | {"brief": "Finding"}))
    for title, said in stored.get("findings", {}).items():
        blocks += [Heading(title), Bullets(said)]
    if run.finished:
        return [*blocks, Paragraph("`swaybench report` scores this run again, and calls no model.")]
    return [*blocks, Paragraph("Nothing is recommended until the run is finished.")]


def overview(run: Run) -> Chapter:
    """The report's first screen and its findings, for Jupyter."""
    blocks = _opening(run)
    if run.has("ranking"):
        findings = read_summary(run).get("findings", {})
        blocks += [Folded(title, [Bullets(said)]) for title, said in findings.items()]
    if run.has("progress"):
        blocks.append(Folded("The models", [setup.models_tested(run)]))
    blocks.append(Paragraph(f"Tables, each an attribute of the run: {', '.join(run.tables)}."))
    title = f"{run.manifest['name']}: run {run.run_id}, {run.manifest['status']}"
    return Chapter("overview", title, [], blocks)
