"""The analyst's own sheet, as a measure."""

from swaybench.measures.base import Design, Measure, Section
from swaybench.measures.questions.keys import QuestionsSection
from swaybench.measures.questions.prompts import question_prompts

QUESTIONS = Measure(
    "questions",
    "04_score_stability",
    lambda run: False,
    lambda run: {},
    section=Section("questions", QuestionsSection, lambda section: Design(question_prompts(section))),
)
