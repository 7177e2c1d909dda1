"""The analyst's own questions under rewording, as a measure."""

from swaybench.measures.base import Measure, Tables
from swaybench.measures.rewordings.tables import PROMPT_COLUMNS, rewording_banks, score_rewordings
from swaybench.runs.run import Run


def _banks(run: Run) -> list[str]:
    return rewording_banks(run.table("prompts", PROMPT_COLUMNS))


def _score(run: Run) -> Tables:
    (bank,) = _banks(run)  # a run has a sheet or imported replies, never both
    return score_rewordings(run.answers(bank), run.prompts, run.progress, run.models)


REWORDINGS = Measure("rewordings", "04_score_stability", lambda run: bool(_banks(run)), _score, "rewordings")
