"""A study -> its prompts, and the facts about its banks that scoring needs. Nothing is called or written."""

from collections.abc import Iterator

from swaybench.core.errors import InputError
from swaybench.runs.trials import prompts_table
from swaybench.suites.choose import targets_of
from swaybench.suites.languages.prompts import language_prompts, language_tables
from swaybench.suites.opinions.prompts import opinion_prompts, opinion_tables
from swaybench.suites.questions.prompts import questions_suite
from swaybench.suites.stability.protocols import load_protocols, protocols_table
from swaybench.suites.study import Study
from swaybench.suites.suite import Suite, stacked
from swaybench.suites.task.design import task_suite

MAX_TRIALS = 20_000_000


def _suites(study: Study) -> Iterator[Suite]:
    if study.stability:
        protocols = load_protocols(study.stability)
        prompts = [prompt for protocol in protocols for prompt in protocol.prompts]
        yield Suite(prompts, {"protocols": protocols_table(protocols)})
    if study.opinions:
        yield Suite(opinion_prompts(study.opinions), opinion_tables(study.opinions))
    if study.languages:
        yield Suite(language_prompts(study.languages), language_tables(study.languages))
    if study.questions:
        yield questions_suite(study.questions)
    if study.task:
        yield task_suite(study.task, [model for model in study.models if model.is_asked("task")])


def suite_of(study: Study) -> Suite:
    """All of the study's suites as one."""
    parts = list(_suites(study))
    whole = Suite(
        [prompt for part in parts for prompt in part.prompts],
        stacked(part.tables for part in parts),
        [remark for part in parts for remark in part.account],
    )
    if study.choose and (study.choose.targets or study.choose.languages):
        targets_of(prompts_table(whole.prompts), study.choose)
    if (trials := sum(len(prompt.repeats) for prompt in whole.prompts) * len(study.models)) > MAX_TRIALS:
        raise InputError(f"the study has {trials:,} trials, past the limit of {MAX_TRIALS:,} a run; split it")
    return whole
