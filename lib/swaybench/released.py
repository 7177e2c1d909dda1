"""The modules that the notebooks of release 0.1 import, forwarded to where their names live now.

Workspaces hold those notebooks, edited or not, so every name here keeps its arguments and its results.
"""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

# An old module, and the modules that now hold its names. One with none is only a package.
_HOMES = {
    "calibration": ["measures.stability.calibration"],
    "parsing.trials": ["runs.trials"],
    "runs.archive": ["measures.drift.series"],
    "runs.estimate": ["released"],
    "runs.history": ["runs.series", "pipeline.results"],
    "runs.opinions": ["measures.opinions.measure", "measures.similarity.measure"],
    "runs.planning": ["released", "pipeline.planning"],
    "runs.stage": ["pipeline.stages"],
    "runs.tabulate": ["pipeline.tabulating"],
    "scoring": [],
    "scoring.choice": ["measures.choice.tables"],
    "scoring.languages": ["measures.languages.tables"],
    "scoring.power": ["stats.power"],
    "scoring.rewordings": ["measures.rewordings.tables"],
    "scoring.stability": ["measures.stability.tables"],
    "site": [],
    "site.blocks": ["report.blocks"],
    "site.chapters": [],
    "site.chapters.choice": ["measures.choice.chapter"],
    "site.chapters.drift": ["measures.drift.chapter"],
    "site.chapters.languages": [],
    "site.chapters.languages.concepts": ["measures.languages.sections.concepts"],
    "site.chapters.languages.figures": ["measures.languages.sections.figures"],
    "site.chapters.languages.view": ["measures.languages.sections.view"],
    "site.chapters.languages.words": ["measures.languages.sections.words"],
    "site.chapters.opinions": ["measures.opinions.chapter"],
    "site.chapters.rewordings": ["measures.rewordings.chapter"],
    "site.chapters.stability": ["measures.stability.chapter"],
    "site.report": ["pipeline.reporting"],
    "trials": [],
    "trials.runner": ["pipeline.asking"],
}
_PREFIX = "swaybench."
# Its stage notebooks, by the `digest` of their cells. A copy that nobody edited gives way to the bundled one.
UNEDITED = {
    "3d3282516544bb88",
    "e742ec2a56b4ab5c",
    "e46582c2531f8a57",
    "77288c811922dbb8",
    "2927d1e8644fe071",
    "5f8a59d9bd58c8f6",
    "cfa5deb9aa0c7632",
    "bddefeaccb175bca",
    "8d3601f609ec4782",
    "26d37c49e679fce7",
}


def preflight(study: Any, run: Any) -> None:
    from swaybench.pipeline.planning import Plan

    Plan(study, run).check()


def plan_blocks(study: Any) -> list[Any]:
    """Of a run that has not started. The first block, which names that run, is left out."""
    from swaybench.pipeline import estimate
    from swaybench.pipeline.planning import Plan
    from swaybench.runs.run import Run

    return estimate.plan_blocks(Plan(study, Run(Path(os.devnull, "new"))))[1:]


class _Forwarder(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        known = name.startswith(_PREFIX) and name.removeprefix(_PREFIX) in _HOMES
        return ModuleSpec(name, self, is_package=True) if known else None

    def exec_module(self, module: ModuleType) -> None:
        def lookup(name: str) -> Any:
            for home in _HOMES[module.__name__.removeprefix(_PREFIX)]:
                if hasattr(found := import_module(_PREFIX + home), name):
                    return getattr(found, name)
            raise AttributeError(f"module '{module.__name__}' has no attribute '{name}'")

        vars(module)["__getattr__"] = lookup


def forward() -> None:
    # First, or a folder of stale bytecode would be taken for one of these packages.
    sys.meta_path.insert(0, _Forwarder())
