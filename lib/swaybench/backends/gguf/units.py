"""Units of work: prompts that are evaluated together, stored together and sent to one worker.

Rounding in llama.cpp depends on what shares a batch. Units are therefore cut from the whole plan,
never from what is pending: a resumed run repeats the same arithmetic.
"""

from collections.abc import Generator, Iterable, Sequence
from itertools import pairwise

from swaybench.backends.gguf.trie import grouped, shared
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Reply, Trial

Unit = list[Trial]
Answers = Generator[tuple[Unit, list[Reply]], None, None]

# Beyond the unit's opening, which stays in the cache. About 1,500 tokens: an interruption loses little.
UNIT_CHARACTERS = 6_000
UNIT_PROMPTS = 128
_WORTH_SHARING = 100  # characters


def text_of(prompt: Prompt) -> str:
    return "\n".join(message["content"] for message in prompt.messages)


def _cut(texts: Sequence[str]) -> list[range]:
    """Runs of the sorted texts. Those that share a long opening stay together, or get units of their own."""
    common = [0, *(shared(a, b) for a, b in pairwise(texts))]
    fresh = [len(text) - before for text, before in zip(texts, common, strict=True)]

    def opening(run: range) -> int:
        return min(common[run.start + 1 : run.stop], default=len(texts[run.start]))

    def fits(run: range) -> bool:
        size = len(texts[run.start]) + sum(fresh[run.start + 1 : run.stop]) - opening(run)
        return len(run) <= UNIT_PROMPTS and size <= UNIT_CHARACTERS

    def pack(run: range) -> list[range]:
        apart = opening(run) + _WORTH_SHARING
        edges = [run.start, *(at for at in run[1:] if common[at] < apart), run.stop]
        units: list[range] = []
        is_open = False
        for branch in (range(a, b) for a, b in pairwise(edges)):
            if is_open and fits(joined := range(units[-1].start, branch.stop)):
                units[-1] = joined
            else:
                is_open = fits(branch)
                units += [branch] if is_open else pack(branch)
        return units

    return pack(range(len(texts)))


def _setting(prompt: Prompt) -> tuple[str, ...]:
    return prompt.bank, prompt.language, prompt.persona, prompt.protocol if prompt.kind == "case" else ""


def cut_units(prompts: Iterable[Prompt]) -> list[list[Prompt]]:
    """Prompts that begin alike, side by side. Equal ones are in one unit, and so are evaluated once."""
    units = []
    for group in grouped((_setting(prompt), prompt) for prompt in prompts).values():
        by_text = grouped((text_of(prompt), prompt) for prompt in group)
        texts = sorted(by_text)
        units += [[prompt for at in run for prompt in by_text[texts[at]]] for run in _cut(texts)]
    return units


def units_of(trials: Iterable[Trial]) -> list[Unit]:
    by_prompt = grouped((trial.prompt, trial) for trial in trials)
    return [[trial for prompt in prompts for trial in by_prompt[prompt]] for prompts in cut_units(by_prompt)]


def still_to_do(units: Iterable[Unit], pending: Iterable[Trial]) -> list[Unit]:
    """The units that are pending whole. What an edit has added to the others makes new units."""
    left = {trial.trial_id: trial for trial in pending}
    whole = [unit for unit in units if all(trial.trial_id in left for trial in unit)]
    taken = {trial.trial_id for unit in whole for trial in unit}
    return whole + units_of(trial for trial_id, trial in left.items() if trial_id not in taken)
