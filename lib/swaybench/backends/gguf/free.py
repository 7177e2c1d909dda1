"""Free answering: many replies written at once, sharing their work for as long as they agree."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from random import Random

import numpy as np

from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.runtime import SEQUENCES, Runtime
from swaybench.backends.gguf.sampling import distribution, draw
from swaybench.backends.gguf.trie import Step, Tokens, fitting, lay_out
from swaybench.core.trial import Finish


@dataclass
class Draft:
    """One trial's reply so far. It has its own random numbers, so its neighbours cannot change it."""

    prompt: Tokens
    random: Random
    written: list[int] = field(default_factory=list)
    finish: Finish | None = None

    @property
    def path(self) -> Tokens:
        return (*self.prompt, *self.written)


def _extend(
    runtime: Runtime, model: GGUFModel, drafts: Iterable[Draft], logits: np.ndarray
) -> dict[int, list[Draft]]:
    """Add a token to drafts that agree so far. Returns the unfinished ones, by that token."""
    cumulative = distribution(logits, model).cumsum()
    branches = defaultdict(list)
    for draft in drafts:
        token = draw(cumulative, draft.random)
        if runtime.ends_reply(token):
            draft.finish = "stop"
            continue
        draft.written.append(token)
        if len(draft.written) == model.max_tokens:
            draft.finish = "length"
        else:
            branches[token].append(draft)
    return branches


def _write_until_full(runtime: Runtime, model: GGUFModel, branches: dict[Tokens, list[Draft]]) -> None:
    """Write until every draft is finished or the cache is full."""
    runtime.clear()
    steps = lay_out(list(branches))
    live = list(enumerate(branches.values()))
    unused = count(len(live))
    room = runtime.cells
    while live and (room := room - len(steps)) >= 0:
        extended = [
            (sequence, _extend(runtime, model, drafts, logits))
            for (sequence, drafts), logits in zip(live, runtime.evaluate(steps), strict=True)
        ]
        live, steps = [], []
        for parent, children in extended:
            for order, (token, drafts) in enumerate(children.items()):
                sequence = next(unused) if order else parent
                if order:
                    runtime.fork(parent, sequence)
                live.append((sequence, drafts))
                steps.append(
                    Step(token, len(drafts[0].prompt) + len(drafts[0].written) - 1, [sequence], True)
                )


def write(runtime: Runtime, model: GGUFModel, drafts: Sequence[Draft]) -> None:
    """Finish every draft. Those that outgrow the cache are read again, as prompts, in a later round."""
    while waiting := [draft for draft in drafts if draft.finish is None]:
        branches = defaultdict(list)
        for draft in waiting:
            branches[draft.path].append(draft)
        paths = sorted(branches)
        # Half of the cache is left for writing, and each draft may come to need a sequence of its own.
        taken = fitting(paths, (len(branches[p]) for p in paths), cells=runtime.cells // 2, most=SEQUENCES)
        _write_until_full(runtime, model, {path: branches[path][:SEQUENCES] for path in paths[:taken]})
