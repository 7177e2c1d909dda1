"""Token sequences laid out so that each shared prefix is evaluated once."""

from collections.abc import Iterable, Sequence
from itertools import compress, count, pairwise
from operator import ne
from typing import Any, NamedTuple

Tokens = tuple[int, ...]


class Step(NamedTuple):
    """One token to evaluate, on behalf of every sequence that passes through it."""

    token: int
    position: int
    sequences: list[int]
    wanted: bool  # whether the logits after it are needed


def shared(a: Sequence[object], b: Sequence[object]) -> int:
    """The length of the common prefix of two strings or token sequences."""
    return next(compress(count(), map(ne, a, b)), min(len(a), len(b)))


def trie_size(sequences: Iterable[Sequence[Any]]) -> int:
    """The number of distinct prefixes: what it costs to read all of `sequences`."""
    ordered: list[Any] = sorted(sequences)
    return sum(map(len, ordered)) - sum(shared(a, b) for a, b in pairwise(ordered))


def lay_out(paths: Sequence[Tokens]) -> list[Step]:
    """The trie of sorted, distinct `paths`, depth first. Path i is sequence i; its end wants logits."""
    steps: list[Step] = []
    trail: list[Step] = []
    previous: Tokens = ()
    for sequence, path in enumerate(paths):
        del trail[shared(previous, path) :]
        for step in trail:
            step.sequences.append(sequence)
        fresh = [Step(path[at], at, [sequence], at == len(path) - 1) for at in range(len(trail), len(path))]
        trail += fresh
        steps += fresh
        previous = path
    return steps


def fitting(paths: Sequence[Tokens], sequences: Iterable[int], *, cells: int, most: int) -> int:
    """How many of the sorted `paths` fit in `cells` tokens and `most` sequences. The first always does."""
    previous: Tokens = ()
    for taken, (path, needed) in enumerate(zip(paths, sequences, strict=False)):
        cells -= len(path) - shared(previous, path)
        most -= needed
        if taken and (cells < 0 or most < 0):
            return taken
        previous = path
    return len(paths)
