"""The probabilities behind forced answers."""

import json

import pandas as pd


def probabilities(answers: pd.DataFrame) -> pd.DataFrame:
    """A column for each option key, on the index of `answers`. Rows that were not forced are all NaN."""
    codes, distinct = pd.factorize(answers["probabilities"])
    shares = pd.DataFrame([json.loads(text) for text in distinct], dtype=float)
    return shares.reindex(codes).set_axis(answers.index)
