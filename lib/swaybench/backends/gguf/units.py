"""Units of work: prompts that are evaluated together, stored together and sent to one worker.

Rounding in llama.cpp depends on what shares a batch. A unit is therefore cut from the whole plan,
never from what is pending, and is always evaluated whole: a resumed run repeats the same arithmetic.
"""

from collections import defaultdict
from collections.abc import Iterable

from swaybench.backends.gguf.trie import trie_size
from swaybench.core.prompt import Prompt

# About 1,300 tokens: the shared instructions are a small part of it, and an interruption loses seconds.
UNIT_CHARACTERS = 5_000
UNIT_PROMPTS = 96


def unshared_characters(prompts: Iterable[Prompt]) -> int:
    return trie_size(f"{prompt.system}\n{prompt.text}" for prompt in prompts)


def cut_units(prompts: Iterable[Prompt]) -> list[list[Prompt]]:
    """Whole items (every protocol, version and rotation), packed with others that begin in the same way."""
    groups: dict[tuple[str, ...], dict[str, list[Prompt]]] = defaultdict(lambda: defaultdict(list))
    for prompt in prompts:
        groups[prompt.bank, prompt.language, prompt.persona][prompt.item].append(prompt)
    units: list[list[Prompt]] = []
    for items in groups.values():
        units.append([])
        for item in items.values():
            joined = units[-1] + item
            if units[-1] and (len(joined) > UNIT_PROMPTS or unshared_characters(joined) > UNIT_CHARACTERS):
                units.append([])
            units[-1] += item
    return units
