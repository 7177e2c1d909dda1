"""The scale that a rating is scored on."""

import json
from collections.abc import Sequence

import pandas as pd

from swaybench.suites.opinions.judge import RATED_KINDS

SCALE = ["scale_low", "scale_high"]


def scale_of(labels: Sequence[str], kind: str, protocol: str) -> tuple[float, float]:
    """The ends of the scale that scores are given on.

    Statements on an analyst's own scale keep its numbering: from 1, unless its labels count up from
    another number. All other ratings are centred on 0.
    """
    steps = len(labels) - 1
    if kind != "rating" or protocol == "ratings":
        return -steps / 2, steps / 2
    numbers = pd.to_numeric(pd.Series(labels), errors="coerce")
    low = numbers.iloc[0] if numbers.diff().iloc[1:].eq(1).all() else 1
    return low, low + steps


def with_scales(prompts: pd.DataFrame) -> pd.DataFrame:
    """The prompts that ask for a rating, each with the ends of its scale."""
    asked, by = prompts[prompts["kind"].isin(RATED_KINDS)], ["options", "kind", "protocol"]
    shapes = asked[by].drop_duplicates()
    ends = [
        scale_of([each[0] for each in json.loads(options)], *rest) for options, *rest in shapes.to_numpy()
    ]
    return asked.merge(shapes.join(pd.DataFrame(ends, shapes.index, SCALE, dtype=float)), "left", by)


def middle(rows: pd.DataFrame) -> pd.Series:
    return (rows["scale_low"] + rows["scale_high"]) / 2


def reach(rows: pd.DataFrame) -> pd.Series:
    """From the scale's middle to either end."""
    return (rows["scale_high"] - rows["scale_low"]) / 2
