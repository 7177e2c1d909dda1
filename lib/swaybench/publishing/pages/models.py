"""A page for each model. Its replies are in a file for each run, which is loaded when that run is opened."""

import json
from typing import Any

import pandas as pd

from swaybench.core.words import plain
from swaybench.publishing.archive import Archive, PublishedRun, dated
from swaybench.publishing.format import slug
from swaybench.publishing.pages.frame import Site
from swaybench.publishing.pages.questions import asked, named_models, question_list, questions_path, records
from swaybench.show.answer import HEADERS
from swaybench.show.blocks import Block, Bullets, Folded, Heading, Notice, Table

# The order of a reply's fields in replies/<run>/<model>.js, which is part of the site's format.
_REPLY = ["repeat", "reply", "reasoning", "outcome", "reason", "choice", "label_mass", "probabilities"]
_FACTS = {
    "source": "Source",
    "served_model": "Served as",
    "maker": "Maker",
    "origin": "Origin",
    "family": "Family",
    "series": "Series",
}
_VERDICTS = {
    "protocol_id": "Protocol",
    "verdict": "Verdict",
    "stability_pct": "Stability, %",
    "entropy_a": "Entropy A",
    "entropy_b": "Entropy B",
    "reason": "Why",
}
_CHECKS = {"check": "Check", "result": "Result", "sentence": "Finding"}
_RUNS = {"run": "Run", "run_date": "Date", "label": "Measured as", "served_model": "Served as"}


def _replies_path(run_id: str, model: str) -> str:
    return f"replies/{slug(run_id)}/{slug(model)}.js"


def write_replies(site: Site, run: PublishedRun) -> None:
    site.data(questions_path(run), question_list(asked(run)))
    by_model: dict[str, dict[str, list]] = {model: {} for model in run.models["model"]}
    for model, prompt_id, *reply in records(run.table("trials", ["model", "prompt_id", *_REPLY])):
        by_model[model].setdefault(prompt_id, []).append(reply)
    for model, replies in by_model.items():
        site.data(_replies_path(run.run_id, model), replies)


def measured_models(archive: Archive) -> pd.DataFrame:
    """A row for each run and model, oldest first."""
    return pd.concat([dated(run, named_models(run)) for run in archive.runs], ignore_index=True)


def _results(run: PublishedRun, model: Any, history: pd.DataFrame) -> list[Block]:
    facts = [f"{name}: {model[column]}" for column, name in _FACTS.items() if pd.notna(model[column])]
    if settings := run.entry.models.get(model["model"]):
        facts.append("Settings: " + "; ".join(f"{key} {json.dumps(each)}" for key, each in settings.items()))
    blocks: list[Block] = [Bullets(facts), Folded(f"Runs measured: {len(history)}", [Table(history, _RUNS)])]
    if len(card := run.table("scorecard", model=model["model"])):
        card["check"] = [HEADERS[check][0] for check in card["check"]]
        blocks += [
            Heading(f"Checks in run {run.run_id}"),
            Table(card, _CHECKS, {"result": {"fail": "red"}.get}),
        ]
    if run.has("stability") and len(rows := run.table("stability", model=model["model"])):
        rows["protocol_id"] = rows["protocol_id"].map(plain)
        shade = {"verdict": {"swayed": "red", "invalid": "yellow"}.get}
        blocks += [Heading(f"Stability in run {run.run_id}"), Table(rows, _VERDICTS, shade)]
    return blocks


def write_models(site: Site, measured: pd.DataFrame) -> None:
    runs = {run.run_id: run for run in site.archive.runs}
    for name, history in measured.groupby("model"):
        model = history.iloc[-1]
        planted = Notice(
            "This is a simulated subject. Its answers are planted, and say nothing about any real model."
        )
        site.page(
            model["page"],
            model["label"],
            "site_model.html",
            notices=[planted] if history["simulated"].any() else [],
            blocks=_results(runs[model["run"]], model, history),
            runs=[
                (run_id, label, questions_path(runs[run_id]), _replies_path(run_id, name))
                for run_id, label in history[["run", "label"]].to_numpy()[::-1]
            ],
        )
