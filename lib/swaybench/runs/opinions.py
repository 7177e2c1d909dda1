"""A run's opinion tables, computed from its other tables. Nothing is written."""

from collections.abc import Iterable

import pandas as pd

from swaybench.runs.run import Run
from swaybench.scoring.opinions.pca import map_opinions
from swaybench.scoring.opinions.score import Tables, score_opinions

BANKS = ("opinions", "questions")


def opinion_scores(run: Run) -> Tables:
    """`score_opinions` for the opinion bank and the analyst's sheet, one bank's rows after the other's."""
    settings = run.manifest["study"].get("opinions") or {}
    facts = {name: run.table(name) for name in ("axis_poles", "personas") if run.has(name)}
    return _stacked(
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


def similarity_maps(statement_scores: pd.DataFrame) -> Tables:
    """`map_opinions` for each bank with rated statements, under its main persona (the first listed)."""
    banks = statement_scores[statement_scores["kind"].eq("rating")].groupby("bank", sort=False)
    return _stacked(map_opinions(rows, rows["persona"].iloc[0]) for _, rows in banks)


def _stacked(banks: Iterable[Tables]) -> Tables:
    parts: dict[str, list[pd.DataFrame]] = {}
    for tables in banks:
        for name, table in tables.items():
            parts.setdefault(name, []).append(table)
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}
