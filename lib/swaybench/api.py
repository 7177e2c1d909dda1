"""A study from Python."""

import shutil
import sys
from collections.abc import Mapping
from os import PathLike
from typing import Any

from swaybench.core.locks import exclusive
from swaybench.suites.study import load_study
from swaybench.pipeline.asking import ask_planned
from swaybench.pipeline.estimate import announcement
from swaybench.pipeline.planning import Plan
from swaybench.pipeline.reporting import finish
from swaybench.pipeline.results import Results
from swaybench.pipeline.stages import run_of, score
from swaybench.pipeline.tabulating import tabulate


def run(
    study: str | PathLike[str] | Mapping[str, Any],
    *,
    run_id: str | None = None,
    out: str | PathLike[str] = "outputs",
    report: bool = True,
) -> Results:
    """Plan a study, ask what is pending, score it and return the run, as `swaybench run` does.

    `study` is a study file, or a dict of the same keys in which a DataFrame may stand for any sheet.
    The same `run_id` resumes; by default that is the latest unfinished run, else today's date.
    `report=False` skips the report and its pictures. The run may come back unfinished, and then says why.
    """
    checked = load_study(study)
    results = run_of(checked, run_id, out)
    plan = Plan(checked, results)
    plan.check()
    with exclusive(results.folder, "pipeline"):
        print(*announcement(plan), sep="\n", file=sys.stderr)
        plan.write()
        shutil.rmtree(results.results / "notebooks", ignore_errors=True)
        ask_planned(plan)
        tabulate(checked, results)
        score(results)
        finish(results, report=report)
    for model, reason in results.manifest["stopped"].items():
        print(f"The run is unfinished: {model} stopped ({reason}).", file=sys.stderr)
    return results
