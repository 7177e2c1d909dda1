"""Disagreement between languages, as a measure."""

import pandas as pd

from swaybench.measures.base import Design, Measure, Section, Tables
from swaybench.measures.languages.design import language_banks
from swaybench.measures.languages.keys import LanguagesSection
from swaybench.measures.languages.prompts import language_prompts, language_tables
from swaybench.measures.languages.tables import score_languages
from swaybench.runs.run import Run


def _score(run: Run) -> Tables:
    prompts = run.prompts
    answers = pd.concat([run.answers(bank) for bank in language_banks(prompts)])
    return score_languages(answers, prompts, run.progress, run.models)


LANGUAGES = Measure(
    "languages",
    "07_language_disagreement",
    lambda run: bool(language_banks(run.table("prompts", ["bank", "kind", "item", "role", "language"]))),
    _score,
    "languages",
    Section(
        "languages",
        LanguagesSection,
        lambda section: Design(language_prompts(section), language_tables(section)),
        scoring_keys=("focus",),
    ),
)
