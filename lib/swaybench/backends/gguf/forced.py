"""Forced answering: the probability of each label, after a reply that is started for the model."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from swaybench.backends.gguf.growing import grow
from swaybench.backends.gguf.runtime import Runtime
from swaybench.backends.gguf.sampling import log_total
from swaybench.backends.gguf.spelling import Spellings
from swaybench.backends.gguf.trie import Room, Tokens
from swaybench.core.prompt import Prompt

# A half-written label is given up once it has less than this share of what the labels had after one token.
NEGLIGIBLE = 1e-4


class Begun(NamedTuple):
    """The first tokens of a label."""

    spellings: Spellings
    chances: np.ndarray  # the prompt's result so far, by label
    written: bytes = b""
    chance: float = 1.0
    least: float = 0.0  # the smallest chance that is followed
    passed: int | None = None  # a shorter label that these tokens have already completed


def _extend(begun: list[Begun], logits: np.ndarray) -> Iterator[tuple[int, Begun]]:
    total = log_total(logits)
    for spellings, chances, written, before, least, passed in begun:
        ways = spellings.ways(written)
        after = before * np.exp(logits[[way.token for way in ways]].astype(np.float64) - total)
        least = least or NEGLIGIBLE * after.sum()
        for way, chance in zip(ways, after.tolist(), strict=True):
            if way.ends is not None:
                chances[way.ends] += chance
                if passed is not None:  # "1" does not count "10"
                    chances[passed] -= chance
            if way.leads_to and chance > least:
                shorter = passed if way.ends is None else way.ends
                yield way.token, Begun(spellings, chances, way.written, chance, least, shorter)


def _to_grow(begun: list[Begun]) -> Room:
    """A label of one character can only follow a space. Longer ones branch."""
    spellings = begun[0].spellings
    branches = 1 if spellings.longest <= 2 else min(2 * spellings.count, 32)
    return Room(branches, branches * min(spellings.longest - 1, 3))


def label_chances(runtime: Runtime, asked: Sequence[tuple[Tokens, Spellings]]) -> list[np.ndarray]:
    """For each prompt, the probability that the model goes on with each label, before normalising."""
    planted = [(prompt, Begun(spellings, np.zeros(spellings.count))) for prompt, spellings in asked]
    grow(runtime, planted, _extend, _to_grow)
    return [begun.chances.clip(0) for _, begun in planted]


def reply_text(prompt: Prompt, label: str) -> str:
    """The reply that the prompt's reader reads as `label`. A prefill that it does not need is left out."""
    if prompt.reader.startswith("json:"):
        brackets = re.findall(r"[{\[]", re.sub(r'"(\\.|[^"\\])*"', "", prompt.prefill))
        return f"{prompt.prefill} {label}" + "".join("}" if each == "{" else "]" for each in brackets[::-1])
    return f"{prompt.prefill.rstrip()} {label}" if prompt.reader == "decision" else label
