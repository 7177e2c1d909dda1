"""The analyst's own task, as a measure."""

from swaybench.measures.base import Measure, Section, asks
from swaybench.measures.task.design import task_design
from swaybench.measures.task.keys import TaskSection
from swaybench.measures.task.tables import score_task

TASK = Measure(
    "task",
    "04_score_task",
    lambda run: asks(run, "case"),
    score_task,
    "task",
    Section("task", TaskSection, task_design, scoring_keys=("margin_pct", "min_accuracy_pct")),
)
