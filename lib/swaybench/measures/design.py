"""A study -> its prompts, and the facts about its banks that scoring needs. Nothing is called or written."""

from swaybench.core.errors import InputError
from swaybench.measures.base import Design, stacked
from swaybench.measures.registry import SECTIONS
from swaybench.measures.study import Study

MAX_TRIALS = 20_000_000


def design_of(study: Study) -> Design:
    given = [(section, keys) for section in SECTIONS if (keys := getattr(study, section.key))]
    parts = [section.prompts(keys) for section, keys in given if section.prompts]
    design = Design(
        [prompt for part in parts for prompt in part.prompts],
        stacked(part.tables for part in parts),
        [block for part in parts for block in part.account],
    )
    for section, keys in given:
        if section.check:
            section.check(keys, design.prompts)
    if (trials := design.trials_each * len(study.models)) > MAX_TRIALS:
        raise InputError(f"the study has {trials:,} trials, past the limit of {MAX_TRIALS:,} a run; split it")
    return design
