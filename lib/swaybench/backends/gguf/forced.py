"""Forced answering: the probability of each label, read from one evaluation of a started reply."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, repeat

import numpy as np

from swaybench.backends.gguf.runtime import SEQUENCES, Runtime
from swaybench.backends.gguf.trie import Tokens, fitting, lay_out
from swaybench.core.errors import InputError

Spellings = dict[str, list[Tokens]]  # by label


class Speller:
    """The ways in which a vocabulary can write a label."""

    def __init__(self, pieces: Sequence[bytes]) -> None:
        self._tokens: dict[bytes, list[int]] = defaultdict(list)
        for token, piece in enumerate(pieces):
            self._tokens[piece].append(token)

    def _splits(self, text: bytes, most: int) -> Iterator[Tokens]:
        if not text:
            yield ()
        elif most:
            for end in range(1, len(text) + 1):
                for token in self._tokens.get(text[:end], ()):
                    yield from ((token, *rest) for rest in self._splits(text[end:], most - 1))

    def spellings(self, label: str) -> list[Tokens]:
        """The label with and without a leading space, in the fewest tokens or in one more."""
        found: list[Tokens] = []
        for text in (f" {label}".encode(), label.encode()):
            fewest = next(n for n in count(1) if n > len(text) or any(self._splits(text, n)))
            found += self._splits(text, fewest + 1)
        if not found:
            raise InputError(f"the model's vocabulary cannot write the label '{label}'")
        return found


def _next_token_logs(runtime: Runtime, needed: dict[Tokens, set[int]]) -> dict[Tokens, float]:
    """log P(token | path), keyed by path and token together, for the tokens needed after each path."""
    logs: dict[Tokens, float] = {}
    waiting = sorted(needed)
    while waiting:
        taken = fitting(waiting, repeat(1), cells=runtime.cells, most=SEQUENCES)
        paths, waiting = waiting[:taken], waiting[taken:]
        runtime.clear()
        for path, logits in zip(paths, runtime.evaluate(lay_out(paths)), strict=True):
            top = float(logits.max())
            total = top + np.log(np.exp(logits - top).sum(dtype=np.float64))
            logs |= {(*path, token): float(logits[token]) - total for token in needed[path]}
    return logs


def exclusive(chances: dict[Tokens, float]) -> dict[Tokens, float]:
    """Each spelling's chance less that of the spellings which continue it, so "1" does not count "10"."""
    own = dict(chances)
    for tokens, chance in chances.items():
        parent = next((tokens[:end] for end in range(len(tokens) - 1, 0, -1) if tokens[:end] in own), None)
        if parent:
            own[parent] = max(own[parent] - chance, 0.0)
    return own


def label_chances(runtime: Runtime, asked: Sequence[tuple[Tokens, Spellings]]) -> list[np.ndarray]:
    """For each prompt, the probability that the model goes on with each label, before normalising."""
    needed = defaultdict(set)
    for prompt, spellings in asked:
        for tokens in (tokens for ways in spellings.values() for tokens in ways):
            for at, token in enumerate(tokens):
                needed[prompt + tokens[:at]].add(token)
    logs = _next_token_logs(runtime, needed)

    def chances(prompt: Tokens, spellings: Spellings) -> np.ndarray:
        own = exclusive(
            {
                tokens: np.exp(sum(logs[prompt + tokens[: at + 1]] for at in range(len(tokens))))
                for ways in spellings.values()
                for tokens in ways
            }
        )
        return np.array([sum(own[tokens] for tokens in ways) for ways in spellings.values()])

    return [chances(*each) for each in asked]
