"""What a bank asks in which languages."""

import json

import pandas as pd

from swaybench.core.prompt import POSITIONS

NONE = -1  # no choice, or no position
SUPPORT, OPPOSE = (POSITIONS.index(key) for key in ("support", "oppose"))


def compared(prompts: pd.DataFrame) -> pd.DataFrame:
    """The baseline prompts of the concepts that are asked in two or more languages."""
    asked = prompts[prompts["kind"].isin(["concept", "options", "rating"]) & (prompts["role"] == "baseline")]
    return asked[asked.groupby(["bank", "kind", "item"])["language"].transform("nunique") > 1]


def language_banks(prompts: pd.DataFrame) -> list[str]:
    """The banks whose languages can be compared, the questionnaire first."""
    return sorted(compared(prompts)["bank"].unique(), key=lambda bank: (bank != "languages", bank))


def concepts(asked: pd.DataFrame) -> pd.DataFrame:
    """By item: its `topic`, the `n_orders` that balance its options, and whether it is `directed`.

    A directed one is to be supported or opposed. A scale has one order, and a sheet may fix some options.
    Items are in the order of their ids, so that the order of a table's rows changes no figure.
    """
    first = asked.sort_values(["item", "language", "prompt_id"]).drop_duplicates("item").set_index("item")
    n_options = first["options"].map(lambda options: len(json.loads(options)))
    fewer = first["kind"].eq("rating") | (first["kind"].eq("options") & first["bank"].eq("questions"))
    n_orders = n_options.mask(fewer, asked.groupby("item")["rotation"].nunique())
    return first[["topic"]].assign(directed=first["kind"] == "concept", n_orders=n_orders)
