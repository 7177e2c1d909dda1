"""A run in brief: `summary.json` for programs, and the same in a notebook cell for people."""

import json
from typing import Any

from swaybench.core.store import FORMAT_VERSION
from swaybench.report import setup
from swaybench.report.blocks import Block, Bullets, Chapter, Heading, Paragraph
from swaybench.runs.run import Run


def machine_summary(run: Run, status: str, findings: dict[str, list[str]]) -> dict[str, Any]:
    manifest, progress = run.manifest, run.progress
    return {
        "format_version": FORMAT_VERSION,
        **{key: manifest[key] for key in ("name", "run_id", "started")},
        "status": status,
        "trials": {key: int(progress[key].sum()) for key in ("planned", "finished", "pending")},
        "stopped": manifest.get("stopped", {}),
        "instrument_suspect": bool(run.models["instrument_suspect"].any()),
        "drift": manifest.get("drift"),
        "findings": findings,
    }


def read_summary(run: Run) -> dict[str, Any]:
    """`summary.json`, or nothing if the run has not reached its report."""
    path = run.path("summary.json")
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


def overview(run: Run) -> Chapter:
    blocks: list[Block] = [*setup.notices(run), setup.models_tested(run)] if run.has("progress") else []
    for title, findings in read_summary(run).get("findings", {}).items():
        blocks += [Heading(title), Bullets(findings)]
    blocks.append(Paragraph(f"Tables, each an attribute of the run: {', '.join(run.tables)}."))
    return Chapter(
        "overview", f"{run.manifest['name']}: run {run.run_id}, {run.manifest['status']}", [], blocks
    )
