"""The similarity map, as a measure. The opinion chapter shows it."""

import pandas as pd

from swaybench.measures.base import Measure, Tables, asks, stacked
from swaybench.measures.similarity.pca import map_opinions


def similarity_maps(statement_scores: pd.DataFrame) -> Tables:
    """`map_opinions` for each bank with rated statements, under its main persona (the first listed)."""
    banks = statement_scores[statement_scores["kind"].eq("rating")].groupby("bank", sort=False)
    return stacked(map_opinions(rows, rows["persona"].iloc[0]) for _, rows in banks)


SIMILARITY = Measure(
    "similarity",
    "06_pca_map",
    lambda run: asks(run, "rating"),
    lambda run: similarity_maps(run.statement_scores),
    needs=("opinions",),
)
