"""The analyst's own sheet, as a measure."""

from swaybench.measures.base import Measure, Section
from swaybench.measures.questions.design import questions_design
from swaybench.measures.questions.keys import QuestionsSection

QUESTIONS = Measure(
    "questions",
    "04_score_stability",
    lambda run: False,
    lambda run: {},
    section=Section("questions", QuestionsSection, questions_design),
)
