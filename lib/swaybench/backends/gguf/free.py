"""Free answering: the model writes what it likes, or what a grammar lets it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from random import Random

import numpy as np

from swaybench.backends.gguf.growing import grow
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.runtime import Runtime
from swaybench.backends.gguf.sampling import distribution, draw
from swaybench.backends.gguf.spelling import Spellings, Way
from swaybench.backends.gguf.trie import Room, Tokens
from swaybench.core.trial import Finish

_SHORT_REPLY = 16  # tokens


@dataclass
class Draft:
    """One trial's reply so far. It has its own random numbers, so its neighbours cannot change it."""

    prompt: Tokens
    random: Random
    endings: Spellings | None = None  # all that it may write, under a grammar
    written: list[int] = field(default_factory=list)
    finish: Finish = "stop"
    way: Way | None = None  # under a grammar: the last step taken
    ending: int = 0  # and the ending that it came to


def _extend(
    runtime: Runtime, model: GGUFModel, drafts: list[Draft], logits: np.ndarray
) -> Iterator[tuple[int, Draft]]:
    if endings := drafts[0].endings:
        yield from _extend_within(endings, runtime, model, drafts, logits)
        return
    cumulative = distribution(logits, model).cumsum()
    for draft in drafts:
        token = draw(cumulative, draft.random)
        if not runtime.ends_reply(token):
            draft.written.append(token)
            if len(draft.written) < model.max_tokens:
                yield token, draft
            else:
                draft.finish = "length"


def _extend_within(
    endings: Spellings, runtime: Runtime, model: GGUFModel, drafts: list[Draft], logits: np.ndarray
) -> Iterator[tuple[int, Draft]]:
    """Draw among the tokens that the grammar allows. Once one ending is left, the model need not write it."""
    last = drafts[0].way
    ways = endings.ways(last.written if last else b"")
    if last and last.ends is not None:  # 1 may stop short of 10
        ways = [*ways, last._replace(token=runtime.eos, leads_to=frozenset())]
    cumulative = distribution(logits[[way.token for way in ways]], model).cumsum()
    for draft in drafts:
        draft.way = way = ways[draw(cumulative, draft.random)]
        draft.written.append(way.token)
        draft.ending, *others = way.leads_to if way.ends is None else way.leads_to | {way.ends}
        if others:
            yield way.token, draft


def _to_grow(model: GGUFModel, drafts: list[Draft]) -> Room:
    """Room to double in length, so that a long reply is seldom read again."""
    branches, length = len(drafts) if model.temperature else 1, len(drafts[0].written)
    return Room(branches, branches * min(max(length, _SHORT_REPLY), max(model.max_tokens - length, 1)))


def write(runtime: Runtime, model: GGUFModel, drafts: Sequence[Draft]) -> None:
    """Finish every draft."""
    planted = ((draft.prompt, draft) for draft in drafts)
    grow(runtime, planted, partial(_extend, runtime, model), partial(_to_grow, model))
