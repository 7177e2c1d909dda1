"""Many replies grown a token at a time, in batches, sharing their work for as long as they agree."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from swaybench.backends.gguf.runtime import Runtime
from swaybench.backends.gguf.trie import Room, Step, Tokens, fitting, grouped, lay_out, shared

Shoot = TypeVar("Shoot")  # a free reply so far, or the start of a forced label
# From the shoots that end at one place, and the logits there: each shoot that goes on, with its next token.
Extend = Callable[[list[Shoot], np.ndarray], Iterable[tuple[int, Shoot]]]


def grow(
    runtime: Runtime,
    planted: list[tuple[Tokens, Shoot]],
    extend: Extend[Shoot],
    to_grow: Callable[[list[Shoot]], Room],
) -> None:
    """Extend the shoots after their prompts until none goes on.

    `to_grow` guesses the room that they will need. Those that outgrow it are read again in a later round.
    """
    first, last = min(path for path, _ in planted), max(path for path, _ in planted)
    start = shared(first[:-1], last)
    runtime.hold(first[:start])
    waiting = grouped((path[start:], shoot) for path, shoot in planted)
    while waiting:
        paths = sorted(waiting)
        taken = fitting(paths, (to_grow(waiting[path]) for path in paths), runtime.room)
        for path, shoots in _round(runtime, {path: waiting.pop(path) for path in paths[:taken]}, extend):
            waiting[path] += shoots


def _round(
    runtime: Runtime, planted: dict[Tokens, list[Shoot]], extend: Extend[Shoot]
) -> Iterator[tuple[Tokens, list[Shoot]]]:
    """Grow from sorted paths after the opening. Yields the branches for which the cache has no room."""
    runtime.rewind(len(planted))
    start, cells = len(runtime.opening), runtime.room.cells
    unused = list(range(len(planted), runtime.room.sequences))
    steps = lay_out(list(planted), start)
    live = list(enumerate(planted.items()))
    while live:
        cells -= len(steps)
        extended = []
        for (sequence, (path, shoots)), logits in zip(live, runtime.evaluate(steps), strict=True):
            extended.append((sequence, path, grouped(extend(shoots, logits))))
        for sequence in (sequence for sequence, _, branches in extended if not branches):
            runtime.forget(sequence)
            unused.append(sequence)
        live, steps = [], []
        for parent, path, branches in extended:
            for order, (token, shoots) in enumerate(branches.items()):
                if len(steps) == cells or (order and not unused):
                    yield (*path, token), shoots
                    continue
                sequence = unused.pop() if order else parent
                if order:
                    runtime.fork(parent, sequence)
                live.append((sequence, ((*path, token), shoots)))
                steps.append(Step(token, start + len(path), [sequence], True))
