"""What a check is, and what it finds."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

import pandas as pd

from swaybench.runs.run import Run

SUBJECT = ["model", "prompt_name"]


class Finding(NamedTuple):
    result: Literal["pass", "fail", "unknown"]
    brief: str
    sentence: str


class Check(NamedTuple):
    # Rows by model and prompt_name, which is empty where they hold for all of a model's prompts.
    # With no rows, the study did not make the check.
    gather: Callable[[Run], pd.DataFrame]
    judge: Callable[[pd.DataFrame, str], Finding]  # from one subject's rows, and its name


def rows(run: Run, table: str, *added_later: str) -> pd.DataFrame:
    """A table, with empty columns for those that release 0.1 did not store."""
    found = run.table(table)
    return found.assign(**{column: float("nan") for column in added_later if column not in found})


def gathered(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    kept = [part.assign(prompt_name=part.get("prompt_name", "")) for part in parts if len(part)]
    return pd.concat(kept, ignore_index=True) if kept else pd.DataFrame(columns=SUBJECT)


def by_prompt(table: pd.DataFrame) -> pd.DataFrame:
    """Rows that have a bank and a protocol, with their `prompt_name`."""
    return table.assign(prompt_name=table["protocol"].where(table["bank"] == "task", ""))


def of_subject(table: pd.DataFrame, model: str, prompt_name: str) -> pd.DataFrame:
    return table[(table["model"] == model) & table["prompt_name"].isin(["", prompt_name])]
