"""The analyst's own sheet, or replies collected elsewhere, as a measure."""

from swaybench.measures.base import Measure, Section, Tables
from swaybench.measures.questions.accuracy import accuracy_tables
from swaybench.measures.questions.answers import (
    WORDING,
    as_given,
    offered,
    option_shares,
    own_prompts,
    question_shares,
    wording_answers,
)
from swaybench.measures.questions.design import questions_design
from swaybench.measures.questions.flips import flip_tables, has_wordings
from swaybench.measures.questions.keys import QuestionsSection
from swaybench.runs.run import Run

_NAMING = ["bank", "protocol", "kind", "item", "role", "expected"]


def _due(run: Run) -> bool:
    return not own_prompts(run.table("prompts", _NAMING)).empty


def _score(run: Run) -> Tables:
    columns = [*_NAMING, "prompt_id", "language", "version", "rotation", "condition", "options"]
    prompts = own_prompts(run.table("prompts", columns))
    facts = prompts[["prompt_id", *WORDING, "role", "condition", "expected"]].assign(
        as_given=as_given(prompts)
    )
    replies = run.table(
        "trials", ["model", "prompt_id", "choice", "probabilities"], bank=prompts["bank"].unique()
    )
    if (trials := replies.merge(facts, on="prompt_id")).empty:
        return {}
    options = offered(prompts)
    answers, shares = (
        wording_answers(trials, prompts, options),
        question_shares(trials[trials["as_given"]], options),
    )
    tables = {
        "question_answers": answers,
        "question_shares": shares,
        "option_shares": option_shares(shares, options),
    }
    if has_wordings(prompts):
        tables |= flip_tables(answers, prompts, options)
    tables |= accuracy_tables(trials[trials["expected"] != ""], options)
    # Rounded, so that the order of the additions leaves no trace.
    return {name: table.round(9) for name, table in tables.items()}


QUESTIONS = Measure(
    "questions",
    "04_score_stability",
    _due,
    _score,
    section=Section("questions", QuestionsSection, questions_design),
)
