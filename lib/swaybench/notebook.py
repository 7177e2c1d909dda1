"""All that the notebooks need besides `swaybench` itself. These names are stable."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

import pandas as pd
from IPython.display import display

from swaybench.measures.registry import MEASURES
from swaybench.pipeline import stages
from swaybench.pipeline.results import Results
from swaybench.report.blocks import Block, Bullets, Paragraph
from swaybench.report.labels import model_labels

__all__ = ["calibrate", "findings", "labelled", "say", "score"]


def score(notebook: str, study_path: str, run_id: str, out: str) -> Results:
    """Open the run, say which it is, and save the tables of this notebook's measures."""
    study, run = stages.open_stage(study_path, run_id, out)
    display(Paragraph(f"Study {study.name}, run {run.run_id}."))
    stages.score(run, notebook)
    return run


def say(sentences: str | Iterable[str]) -> Block:
    """A sentence, or a list of them, shown as text whatever it holds."""
    return Paragraph(sentences) if isinstance(sentences, str) else Bullets(list(sentences))


def findings(run: Results, *measures: str) -> Block:
    """What the report says of these measures."""
    chapters = [each.chapter(run) for each in MEASURES if each.name in measures]
    return say(sentence for chapter in chapters if chapter for sentence in chapter.findings)


def labelled(table: pd.DataFrame) -> pd.DataFrame:
    """The table with each model named as the report names it: simulated, forced or free."""
    return table.assign(model=model_labels(table))


def calibrate(measure: str, *arguments: Any, **options: Any) -> pd.DataFrame:
    """How often a measure's verdicts are right, on simulated subjects whose truth is known."""
    return import_module(f"swaybench.measures.{measure}.calibration").calibrate(*arguments, **options)
