"""Whether a model reads a bank's questions."""

import numpy as np
import pandas as pd

from swaybench.measures.languages.design import design_of, replies_by_model
from swaybench.measures.languages.positions import MIN_SEPARATION, TIE, option_shares, separation

_TYPES = {"bank": "str", "model": "str", "language": "str", "passed": "bool"}


def obvious_statements(answers: pd.DataFrame, prompts: pd.DataFrame) -> pd.DataFrame:
    """The languages' reading check, in any bank: a row for each model and language that has finished it.

    A model that loses too many replies to be scored has not `passed`.
    """
    rows = []
    checks = answers[answers["kind"] == "concept_check"]
    for bank, asked in prompts[prompts["kind"] == "concept_check"].groupby("bank"):
        plan, given = design_of(asked), checks[checks["bank"] == bank]
        names = pd.Index(sorted(given["model"].unique()))
        for name, replies in zip(names, replies_by_model(given, plan, names), strict=True):
            shares = option_shares(replies, forced=not np.isnan(replies.probabilities).all())
            passed = separation(shares, plan) >= MIN_SEPARATION - TIE
            finished = (replies.total() >= plan.planned).all(axis=0)
            rows += [
                (bank, name, *each) for each in zip(plan.languages[finished], passed[finished], strict=True)
            ]
    return pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)
