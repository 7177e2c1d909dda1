"""The choice of a model, as a measure."""

from swaybench.core.errors import InputError, suggest
from swaybench.core.prompt import Prompt
from swaybench.measures.base import Measure, Section, Tables, settings_of
from swaybench.measures.choice.keys import ChooseSection
from swaybench.measures.choice.tables import EARLIER_TABLES, score_choice
from swaybench.runs.run import Run
from swaybench.runs.trials import ANSWER_COLUMNS


def _check(section: ChooseSection, prompts: list[Prompt]) -> None:
    axes = sorted({prompt.axis for prompt in prompts if prompt.kind == "rating"})
    languages = sorted({prompt.language for prompt in prompts})
    for key, wanted, asked in (
        ("targets", section.targets, axes),
        ("languages", section.languages, languages),
    ):
        for name in wanted or ():
            if name not in asked:
                hint = f"; {suggest(name, asked)}" if asked else ""
                raise InputError(f"choose.{key}: the study asks nothing that measures '{name}'{hint}")


def _due(run: Run) -> bool:
    own = {"questions", "replies"} & set(run.banks)
    return run.manifest["study"].get("choose") is not None or (bool(own) and len(run.models) > 1)


def _score(run: Run) -> Tables:
    earlier = {name: run.table(name) for name in EARLIER_TABLES if run.has(name)}
    section = ChooseSection.model_validate(settings_of(run, "choose"))
    answers = run.table("trials", ANSWER_COLUMNS)
    return score_choice(answers, run.prompts, run.progress, run.models, earlier, section)


CHOICE = Measure(
    "choice", "08_choose", _due, _score, "choice", Section("choose", ChooseSection, check=_check)
)
