"""A run in brief: `summary.json` for programs, and the same in Jupyter and the terminal for people."""

import json
from typing import Any

from swaybench.core.store import FORMAT_VERSION
from swaybench.runs.run import Run
from swaybench.show import setup
from swaybench.show.answer import Answer, wrapped
from swaybench.show.blocks import Block, Bullets, Chapter, Folded, Heading, Paragraph


def machine_summary(run: Run, status: str, answer: Answer, findings: dict[str, list[str]]) -> dict[str, Any]:
    manifest, progress = run.manifest, run.progress
    return {
        "format_version": FORMAT_VERSION,
        **{key: manifest[key] for key in ("name", "run_id", "started")},
        "status": status,
        "trials": {key: int(progress[key].sum()) for key in ("planned", "finished", "pending")},
        "stopped": manifest.get("stopped", {}),
        "instrument_suspect": bool(run.models["instrument_suspect"].any()),
        "drift": manifest.get("drift"),
        "answer": answer.as_json(),
        "scorecard": answer.scorecard.to_dict("records"),
        "findings": findings,
    }


def read_summary(run: Run) -> dict[str, Any]:
    """`summary.json`, or nothing if the run has not reached its report."""
    path = run.path("summary.json")
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


def _stored_answer(run: Run) -> Answer | None:
    """A run that has not reached its report has none, nor has one that release 0.1 stored."""
    summary = read_summary(run)
    if "answer" not in summary or not run.has("scorecard"):
        return None
    stored = summary["answer"]
    return Answer(
        run.scorecard,
        stored["advice"],
        [(each["model"], each["prompt_name"]) for each in stored["recommended"]],
        stored["unfinished"],
        (summary["drift"] or {}).get("baseline") or "",
        setup.cautions(run),
    )


def _without_answer(run: Run) -> list[Block]:
    blocks: list[Block] = [*setup.notices(run)] if run.has("progress") else []
    for title, findings in read_summary(run).get("findings", {}).items():
        blocks += [Heading(title), Bullets(findings)]
    if run.finished:
        return [*blocks, Paragraph("`swaybench report` adds a scorecard to this run, and calls no model.")]
    return [*blocks, Paragraph("Nothing is recommended until the run is finished.")]


def last_lines(run: Run) -> str:
    """The report's first screen, for the terminal."""
    if answer := _stored_answer(run):
        return answer.as_text()
    return "\n\n".join(wrapped(block.as_text().splitlines()) for block in _without_answer(run))


def overview(run: Run) -> Chapter:
    """The report's first screen, for Jupyter."""
    answer = _stored_answer(run)
    blocks: list[Block] = [answer] if answer else _without_answer(run)
    if answer:
        findings = read_summary(run)["findings"]
        blocks += [Folded(title, [Bullets(sentences)]) for title, sentences in findings.items()]
    if run.has("progress"):
        blocks.append(Folded("The models", [setup.models_tested(run)]))
    blocks.append(Paragraph(f"Tables, each an attribute of the run: {', '.join(run.tables)}."))
    title = f"{run.manifest['name']}: run {run.run_id}, {run.manifest['status']}"
    return Chapter("overview", title, [], blocks)
