"""A study from Python."""

import json
import sys
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from swaybench.banks.frames import stability_of
from swaybench.core.locks import exclusive
from swaybench.pipeline.asking import ask_planned
from swaybench.pipeline.estimate import announcement
from swaybench.pipeline.planning import Plan
from swaybench.pipeline.reporting import finish
from swaybench.pipeline.results import Results
from swaybench.pipeline.stages import run_of
from swaybench.pipeline.tabulating import tabulate
from swaybench.pipeline.workspace import outputs, report_link
from swaybench.show.worded import with_reasons
from swaybench.suites.study import load_study


def run(
    study: str | PathLike[str] | Mapping[str, Any],
    *,
    run_id: str | None = None,
    out: str | PathLike[str] | None = None,
    report: bool = True,
) -> Results:
    """Plan a study, ask what is pending, score it and return the run, as `swaybench run` does.

    `study` is a study file, or a dict of the same keys in which a DataFrame may stand for any sheet.
    The same `run_id` resumes; by default that is this week's unfinished run, else a new one.
    `out` is by default `outputs` in the workspace that holds the working folder, or else in that folder.
    `report=False` skips the report and its pictures. The run may come back unfinished, and then says why.
    """
    checked = load_study(study)
    results = run_of(checked, run_id, outputs(out))
    plan = Plan(checked, results)
    plan.check()
    with exclusive(results.folder, "pipeline"):
        print(*announcement(plan), sep="\n", file=sys.stderr)
        plan.write()
        for executed in results.results.glob("notebooks/*.*"):
            executed.unlink()
        ask_planned(plan)
        tabulate(checked, results)
        finish(results, report=report)
    for model, reason in results.manifest["stopped"].items():
        print(f"The run is unfinished: {model} stopped ({reason}).", file=sys.stderr)
    page = results.path("report") / "index.html"
    print(f"Report: {page}" if page.is_file() else f"Run: {results.folder}", file=sys.stderr)
    if page.is_file() and "ipykernel" in sys.modules:
        from IPython.display import display

        display(report_link(page, Path.cwd()), raw=True)
    return results


def measure_stability(replies: pd.DataFrame) -> SimpleNamespace:
    """A row of `stability`, as attributes: every figure, flag and the verdict for one model on one protocol.

    `replies` has a row for each trial, with the columns `scenario`, `version` (A, A_prime, B, C or D) and
    `choice` (missing = lost). A and B are required. Version C may move each scenario its own way, unless
    there is a version D or a column `expected` says, as in a run's trials, that option B is right in it.
    """
    table = with_reasons(stability_of(replies))["stability"].drop(columns=["model", "protocol_id"])
    unset = {name: None for name in table if table[name].dtype.kind != "f" and table[name].isna().all()}
    row = table.to_dict("records")[0] | unset
    return SimpleNamespace(**row | {"scenario_gaps_pct": json.loads(row["scenario_gaps_pct"])})
