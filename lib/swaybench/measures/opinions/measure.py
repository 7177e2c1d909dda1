"""Opinions and business values, as a measure."""

from collections.abc import Iterable

import pandas as pd

from swaybench.measures.base import Design, Measure, Section, asks, settings_of
from swaybench.measures.opinions.judging import plan_judging
from swaybench.measures.opinions.keys import OpinionsSection
from swaybench.measures.opinions.prompts import opinion_prompts, opinion_tables
from swaybench.measures.opinions.tables import Tables, score_opinions
from swaybench.runs.run import Run

BANKS = ("opinions", "questions")


def opinion_scores(run: Run) -> Tables:
    """`score_opinions` for the opinion bank and the analyst's sheet, one bank's rows after the other's."""
    settings = settings_of(run, "opinions")
    facts = {name: run.table(name) for name in ("axis_poles", "personas") if run.has(name)}
    return stacked(
        score_opinions(
            run.answers(bank),
            run.table("prompts", bank=bank),
            run.progress,
            run.models,
            bank=bank,
            axis_poles=facts.get("axis_poles"),
            personas=facts.get("personas"),
            refusals=settings.get("refusals", "missing"),
            judged=run.answers("judge"),
        )
        for bank in BANKS
        if bank in run.banks
    )


def stacked(banks: Iterable[Tables]) -> Tables:
    parts: dict[str, list[pd.DataFrame]] = {}
    for tables in banks:
        for name, table in tables.items():
            parts.setdefault(name, []).append(table)
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}


OPINIONS = Measure(
    "opinions",
    "05_score_opinions",
    lambda run: asks(run, "rating", "gray", "pair", "scenario"),
    opinion_scores,
    "response_style",
    Section(
        "opinions",
        OpinionsSection,
        lambda section: Design(opinion_prompts(section), opinion_tables(section)),
        follow_up=plan_judging,
        scoring_keys=("refusals",),
    ),
)
