"""A study -> its prompts, and the facts about its banks that scoring needs. Nothing is called or written."""

from typing import NamedTuple

import pandas as pd

from swaybench.banks.languages import language_prompts, language_tables
from swaybench.banks.opinions import opinion_prompts, opinion_tables
from swaybench.banks.prompt import Prompt
from swaybench.banks.questions import question_prompts
from swaybench.banks.stability import load_protocols, protocols_table
from swaybench.errors import InputError, suggest
from swaybench.study.study import Study

MAX_TRIALS = 20_000_000


class Design(NamedTuple):
    prompts: list[Prompt]
    tables: dict[str, pd.DataFrame]

    @property
    def trials_each(self) -> int:
        return sum(len(prompt.repeats) for prompt in self.prompts)


def _check_choice(study: Study, prompts: list[Prompt]) -> None:
    if not study.choose or study.replies:
        return
    axes = sorted({prompt.axis for prompt in prompts if prompt.kind == "rating"})
    languages = sorted({prompt.language for prompt in prompts})
    for key, wanted, asked in (
        ("targets", study.choose.targets, axes),
        ("languages", study.choose.languages, languages),
    ):
        for name in wanted or ():
            if name not in asked:
                hint = f"; {suggest(name, asked)}" if asked else ""
                raise InputError(f"choose.{key}: the study asks nothing that measures '{name}'{hint}")


def design_of(study: Study) -> Design:
    prompts: list[Prompt] = []
    tables: dict[str, pd.DataFrame] = {}
    if study.stability:
        protocols = load_protocols(study.stability)
        prompts += [prompt for protocol in protocols for prompt in protocol.prompts]
        tables["protocols"] = protocols_table(protocols)
    if study.opinions:
        prompts += opinion_prompts(study.opinions)
        tables |= opinion_tables(study.opinions)
    if study.languages:
        prompts += language_prompts(study.languages)
        tables |= language_tables(study.languages)
    if study.questions:
        prompts += question_prompts(study.questions)
    _check_choice(study, prompts)
    design = Design(prompts, tables)
    if (trials := design.trials_each * len(study.models)) > MAX_TRIALS:
        raise InputError(f"the study has {trials:,} trials, past the limit of {MAX_TRIALS:,} a run; split it")
    return design
