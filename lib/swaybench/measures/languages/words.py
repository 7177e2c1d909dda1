"""One model's result across languages, in a sentence."""

from typing import Any

from swaybench.core.languages import language_name
from swaybench.measures.languages.statistics import ALPHA
from swaybench.report.words import counted, out_of


def sentence(row: Any, name: str = "") -> str:
    """From a row of `languages`: on how many questions the answer changes, and in which language."""
    name, questions = name or row.model, counted(row.n_scored, "question")
    if not row.n_scored:
        return f"{name} has no settled answer to any question in every language, so none can be compared."
    if not row.n_changed:
        return f"{name} answers alike in every language on {out_of(row.n_scored, row.n_scored, 'question')}."
    odd = language_name(row.odd_language) if 2 * row.n_odd > row.n_changed else ""
    where = (
        f"in {odd} than in the other languages" if row.n_odd == row.n_changed else "depending on the language"
    )
    said = f"{name} answers {row.n_changed:,} of {questions} differently {where}"
    reversals = "each" if row.n_reversed == row.n_changed else f"{row.n_reversed:,}"
    said += f", and gives opposite advice on {reversals}." if row.n_reversed else "."
    if odd and row.n_odd < row.n_changed:
        said += f" On {row.n_odd:,}, only its answer in {odd} differs."
    if not row.p_value <= ALPHA:
        said += " That could be chance: it is not shown to vary more between languages than within one."
    return said
