"""The explorer: the latest run, question by question."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from swaybench.core.words import plain
from swaybench.publishing.archive import PublishedRun
from swaybench.publishing.pages.frame import Site, byline
from swaybench.publishing.pages.questions import asked, named_models, questions_path, records
from swaybench.show.blocks import Chapter
from swaybench.show.setup import notices

_DATA = "questions/explorer.data.js"  # no run's file has a second dot


def _answers(run: PublishedRun) -> dict[str, Any]:
    """Trials by question, model, condition and choice. A lost trial's choice is the empty text."""
    place = ["question", "model", "heading", "choice"]
    trials = run.table("trials", ["prompt_id", "model", "choice"]).fillna({"choice": ""})
    counts = trials.merge(asked(run)[["prompt_id", "question", "heading"]]).groupby(place).size()
    nested: dict[str, Any] = {}
    for (question, model, condition, choice), n in counts.items():
        nested.setdefault(question, {}).setdefault(model, {}).setdefault(condition, {})[choice] = int(n)
    return nested


def _axes(run: PublishedRun) -> list[list[Any]]:
    if not run.has("axes") or run.axes.empty:
        return []
    axes = run.axes
    low, high = axes["scale_low"], axes["scale_high"]
    poles = axes["left"] + low.map(" ({:g}) to ".format) + axes["right"] + high.map(" ({:g})".format)
    notes = ("as " + axes["persona"].map(plain)).where(axes["persona"] != "")
    own = pd.Series("own statements", axes.index).where(axes["bank"] != "opinions")
    names = [", ".join(filter(None, parts)) for parts in records(pd.concat([poles, notes, own], axis=1))]
    figures = axes[["score", "ci_low", "ci_high"]].clip(low, high, axis=0).round(2) + 0.0
    return records(axes[["model"]].assign(axis=axes["axis"].map(plain), poles=names).join(figures))


def write_explorer(site: Site, chapters: Sequence[Chapter]) -> None:
    run = site.archive.runs[-1]
    models = named_models(run)[["model", "label", "origin", "page"]]
    site.data(_DATA, {"models": records(models), "axes": _axes(run), "answers": _answers(run)})
    site.page(
        "explorer.html",
        "Explorer",
        "site_explorer.html",
        byline=byline(run),
        notices=notices(run),
        chapters=chapters,
        answers=_DATA,
        questions=questions_path(run),
    )
