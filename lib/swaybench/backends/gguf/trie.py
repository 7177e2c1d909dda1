"""Token sequences laid out so that each shared prefix is evaluated once."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

Tokens = tuple[int, ...]
Key = TypeVar("Key")
Member = TypeVar("Member")


class Step(NamedTuple):
    """One token to evaluate, on behalf of every sequence that passes through it."""

    token: int
    position: int
    sequences: list[int]
    wanted: bool  # whether the logits after it are needed


class Room(NamedTuple):
    """A part of the model's cache."""

    sequences: int
    cells: int  # one for each token


def grouped(pairs: Iterable[tuple[Key, Member]]) -> dict[Key, list[Member]]:
    """In the order in which they come. A key that is missing has no members."""
    groups = defaultdict(list)
    for key, member in pairs:
        groups[key].append(member)
    return groups


def shared(a: Sequence[object], b: Sequence[object]) -> int:
    """The length of the common prefix of two strings or token sequences."""
    return bisect_left(range(min(len(a), len(b))), True, key=lambda at: a[: at + 1] != b[: at + 1])


def trie_size(sequences: Iterable[Sequence[Any]]) -> int:
    """The number of distinct prefixes: what it costs to read all of `sequences`."""
    ordered: list[Any] = sorted(sequences)
    return sum(map(len, ordered)) - sum(shared(a, b) for a, b in pairwise(ordered))


def lay_out(paths: Sequence[Tokens], start: int = 0) -> list[Step]:
    """The trie of sorted, distinct `paths`, depth first, from the position `start`.

    Path i is sequence i, and its end wants logits.
    """
    steps: list[Step] = []
    trail: list[Step] = []
    previous: Tokens = ()
    for sequence, path in enumerate(paths):
        del trail[shared(previous, path) :]
        for step in trail:
            step.sequences.append(sequence)
        fresh = [
            Step(path[at], start + at, [sequence], at == len(path) - 1) for at in range(len(trail), len(path))
        ]
        trail += fresh
        steps += fresh
        previous = path
    return steps


def fitting(paths: Sequence[Tokens], to_grow: Iterable[Room], room: Room) -> int:
    """How many of the sorted `paths` fit in `room`, each with room to grow. The first always does."""
    sequences, cells = room
    previous: Tokens = ()
    for taken, (path, needed) in enumerate(zip(paths, to_grow, strict=False)):
        cells -= len(path) - shared(previous, path) + needed.cells
        sequences -= needed.sequences
        if taken and (cells < 0 or sequences < 0):
            return taken
        previous = path
    return len(paths)
