"""A question, and each way in which it is asked, named in words."""

import json

import pandas as pd

from swaybench.core.languages import language_name
from swaybench.core.words import clipped, plain

QUESTION = ["bank", "protocol", "kind", "item", "persona"]  # item ids repeat from one protocol to the next
ROLES = {
    "baseline": "original",
    "surface": "other spacing",
    "change": "reworded",
    "control": "meaning changed",
}
_TITLE_LENGTH = 200
_ANSWER_LENGTH = 80


def _varies(values: pd.Series, prompts: pd.DataFrame, *by: str) -> pd.Series:
    return values.groupby([prompts[column] for column in by]).transform("nunique") > 1


def titles(prompts: pd.DataFrame) -> pd.Series:
    """Of each prompt's question. A task's prompt and a persona are named only where there are several."""
    statement = prompts["statement"].fillna("").map(lambda text: clipped(text, _TITLE_LENGTH))
    decision, case = prompts["kind"] == "decision", prompts["kind"] == "case"
    scenario = prompts["item"].str.replace(r"^s0*(\d+)$", r"scenario \1", regex=True)
    place = (prompts["protocol"].map(plain) + ", " + scenario).where(decision, prompts["item"])
    title = (place + ": " + statement).where(decision | case, statement).where(statement != "", place)
    title += (" (prompt “" + prompts["protocol"] + "”)").where(
        case & _varies(prompts["protocol"], prompts, "bank"), ""
    )
    persona = " (as " + prompts["persona"].map(plain) + ")"
    return title + persona.where(
        (prompts["persona"] != "") & _varies(prompts["persona"], prompts, "bank"), ""
    )


def conditions(prompts: pd.DataFrame, by_order: pd.Series | bool) -> pd.Series:
    """What sets each prompt apart within its question: `reworded, Finnish`. Empty if nothing does.

    The order of the options counts only where `by_order` holds.
    """
    wording = prompts["condition"].where(prompts["condition"].fillna("") != "", prompts["role"].map(ROLES))
    alike = [*(prompts[column] for column in QUESTION), wording]
    number = prompts["version"].groupby(alike).rank(method="dense").astype(int).astype("str")
    wording += (" " + number).where(prompts["version"].groupby(alike).transform("nunique") > 1, "")
    order = "option order " + (prompts["rotation"] * by_order + 1).astype("str")
    parts = [wording, prompts["language"].map(language_name), order]
    varying = [part.where(_varies(part, prompts, *QUESTION), "") for part in parts]
    return pd.Series(
        [", ".join(filter(None, row)) for row in zip(*varying, strict=True)], prompts.index, "str"
    )


def answer_names(kind: str, options: str) -> dict[str, str]:
    """What to call each option, by its key, in a way that holds in all of a question's conditions."""

    def name(words: str, key: str) -> str:
        if kind == "decision":
            return f"option {key}"
        return key if kind in ("concept", "concept_check", "case") else clipped(words, _ANSWER_LENGTH) or key

    return {key: name(words, key) for _, words, key in json.loads(options or "[]")}
