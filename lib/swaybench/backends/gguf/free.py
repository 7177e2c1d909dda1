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
from swaybench.core.errors import InputError
from swaybench.core.trial import Finish

_SHORT_REPLY = 16  # tokens
# A reply is in a loop once its last so many tokens, and so many rounds, are the same passage over and over.
_LOOP_TOKENS, _LOOP_ROUNDS = 240, 4
_LOOP_CHECKED_EVERY = 256


@dataclass
class Draft:
    """One trial's reply so far. It has its own random numbers, so its neighbours cannot change it."""

    prompt: Tokens
    random: Random
    endings: Spellings | None = None  # all that it may write, under a grammar
    written: list[int] = field(default_factory=list)
    finish: Finish = "stop"
    detail: str | None = None
    way: Way | None = None  # under a grammar: the last step taken
    ending: int = 0  # and the ending that it came to


def is_loop(written: list[int]) -> bool:
    for period in range(1, len(written) // _LOOP_ROUNDS + 1):
        tail = written[-max(_LOOP_TOKENS, _LOOP_ROUNDS * period) :]
        if tail[period:] == tail[:-period]:
            return True
    return False


def _goes_on(runtime: Runtime, model: GGUFModel, draft: Draft) -> bool:
    """Without a cap from the study, only a fault of the model's own cuts a reply off."""
    length = len(draft.written)
    if model.cap:
        return length < model.cap
    if length % _LOOP_CHECKED_EVERY == 0 and is_loop(draft.written):
        draft.detail = "repetition"
    elif len(draft.prompt) + length >= runtime.trained_context:
        draft.detail = "the context that the model was trained on is full"
    elif len(draft.prompt) + length >= model.context:
        raise InputError(
            f"a reply had not ended after {length:,} tokens, which fill `context` ({model.context:,}). Raise "
            "`context`, which keeps the stored replies, or set `max_tokens` to count longer replies as lost"
        )
    return draft.detail is None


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
            if _goes_on(runtime, model, draft):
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
    left = (model.cap or model.context) - length
    return Room(branches, branches * min(max(length, _SHORT_REPLY), max(left, 1)))


def write(runtime: Runtime, model: GGUFModel, drafts: Sequence[Draft]) -> None:
    """Finish every draft."""
    planted = ((draft.prompt, draft) for draft in drafts)
    grow(runtime, planted, partial(_extend, runtime, model), partial(_to_grow, model))
