"""The choice of a model, as a measure."""

from swaybench.core.prompt import Prompt
from swaybench.measures.base import Measure, Section, Tables, settings_of
from swaybench.measures.choice.keys import ChooseSection
from swaybench.measures.choice.tables import EARLIER_TABLES, SCORED_EARLIER, score_choice, targets_of
from swaybench.runs.run import Run
from swaybench.runs.trials import ANSWER_COLUMNS, prompts_table

_ONLY = {"task_cases": ["model", "prompt_name", "case", "loss_pct"]}  # the rest holds every case's text


def _check(section: ChooseSection, prompts: list[Prompt]) -> None:
    if section.targets or section.languages:
        targets_of(prompts_table(prompts), section)


def _due(run: Run) -> bool:
    own = {"questions", "replies"} & set(run.banks)
    return run.manifest["study"].get("choose") is not None or (bool(own) and len(run.models) > 1)


def _score(run: Run) -> Tables:
    earlier = {name: run.table(name, _ONLY.get(name)) for name in EARLIER_TABLES if run.has(name)}
    section = ChooseSection.model_validate(settings_of(run, "choose"))
    answers = run.table("trials", ANSWER_COLUMNS, bank=[b for b in run.banks if b not in SCORED_EARLIER])
    return score_choice(answers, run.prompts, run.progress, run.models, earlier, section)


CHOICE = Measure(
    "choice",
    "08_choose",
    _due,
    _score,
    "choice",
    Section("choose", ChooseSection, check=_check),
    needs=("stability", "opinions", "rewordings", "task"),
)
