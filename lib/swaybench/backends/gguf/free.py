"""Free answering: the model writes what it likes, or what a grammar lets it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random

import numpy as np

from swaybench.backends.gguf.growing import grow
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.runtime import Parser, Runtime
from swaybench.backends.gguf.sampling import distribution, draw, log_total
from swaybench.backends.gguf.spelling import Spellings, Way
from swaybench.backends.gguf.trie import Room, Tokens, grouped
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
    # All that it may write, where the answer is one label, or its place in any other schema.
    held: Spellings | Parser | None = None
    logprobs: list[float] | None = None  # of the tokens written, if they are wanted
    written: list[int] = field(default_factory=list)
    finish: Finish = "stop"
    detail: str | None = None
    way: Way | None = None  # among the endings: the last step taken
    ending: int = 0  # and the ending that it came to

    def add(self, token: int, logprob: float) -> None:
        self.written.append(token)
        if self.logprobs is not None:
            self.logprobs.append(float(logprob))


Going = Iterator[tuple[int, Draft]]  # the drafts that go on, each after its new token


def is_loop(written: list[int]) -> bool:
    for period in range(1, len(written) // _LOOP_ROUNDS + 1):
        tail = written[-max(_LOOP_TOKENS, _LOOP_ROUNDS * period) :]
        if tail[period:] == tail[:-period]:
            return True
    return False


@dataclass
class Writer:
    runtime: Runtime
    model: GGUFModel

    def write(self, drafts: Sequence[Draft]) -> None:
        """Finish every draft."""
        grow(self.runtime, [(draft.prompt, draft) for draft in drafts], self._extend, self._to_grow)

    def _to_grow(self, drafts: list[Draft]) -> Room:
        """Room to double in length, so that a long reply is seldom read again."""
        branches, length = len(drafts) if self.model.temperature else 1, len(drafts[0].written)
        left = (self.model.cap or self.model.context) - length
        return Room(branches, branches * min(max(length, _SHORT_REPLY), max(left, 1)))

    def _extend(self, drafts: list[Draft], logits: np.ndarray) -> Going:
        total = log_total(logits) if any(draft.logprobs is not None for draft in drafts) else 0.0
        # Two prompts can have the same tokens and other schemas.
        for held, group in grouped((draft.held, draft) for draft in drafts).items():
            if isinstance(held, Spellings):
                yield from self._within(held, group, logits, total)
            else:
                yield from self._openly(held, group, logits, total)

    def _tokens(self, parser: Parser | None, drafts: list[Draft], logits: np.ndarray) -> list[int]:
        """A token that the grammar forbids is drawn again from those it allows, which are slow to find."""
        cumulative = distribution(logits, self.model).cumsum()
        tokens = [draw(cumulative, draft.random) for draft in drafts]
        if not parser:
            return tokens
        kept = set(parser.allowed([token for token in tokens if self.runtime.writable[token]]))
        if kept.issuperset(tokens):
            return tokens
        allowed = parser.allowed(np.flatnonzero(self.runtime.writable))
        if not len(allowed):
            raise InputError("the model's vocabulary cannot write what the schema asks for")
        cumulative = distribution(logits[allowed], self.model).cumsum()
        return [
            token if token in kept else int(allowed[draw(cumulative, draft.random)])
            for draft, token in zip(drafts, tokens, strict=True)
        ]

    def _openly(self, parser: Parser | None, drafts: list[Draft], logits: np.ndarray, total: float) -> Going:
        runtime, tokens = self.runtime, self._tokens(parser, drafts, logits)
        after = {token: parser.after(token) for token in set(tokens)} if parser else {}
        for draft, token in zip(drafts, tokens, strict=True):
            if runtime.ends_reply(token):
                continue
            draft.add(token, logits[token] - total)
            draft.held = after.get(token)
            # The model need not be asked to end JSON that is whole, but a bare number may go on.
            is_whole = draft.held and len(draft.held.allowed([runtime.eos]))
            if is_whole and not runtime.piece(token)[-1:].isdigit():
                continue
            if self._goes_on(draft):
                yield token, draft
            else:
                draft.finish = "length"

    def _goes_on(self, draft: Draft) -> bool:
        """Without a cap from the study, only a fault of the model's own cuts a reply off."""
        length, context = len(draft.written), self.model.context
        if self.model.cap:
            return length < self.model.cap
        if length % _LOOP_CHECKED_EVERY == 0 and is_loop(draft.written):
            draft.detail = "repetition"
        elif len(draft.prompt) + length >= self.runtime.trained_context:
            draft.detail = "the context that the model was trained on is full"
        elif len(draft.prompt) + length >= context:
            raise InputError(
                f"a reply had not ended after {length:,} tokens, which fill `context` ({context:,}). Raise "
                "`context`, which keeps the stored replies, or set `max_tokens` to count longer replies as "
                "lost"
            )
        return draft.detail is None

    def _within(self, endings: Spellings, drafts: list[Draft], logits: np.ndarray, total: float) -> Going:
        """Draw among the tokens of the endings. Once one is left, the model need not write it."""
        last = drafts[0].way
        ways = endings.ways(last.written if last else b"")
        if last and last.ends is not None:  # 1 may stop short of 10
            ways = [*ways, last._replace(token=self.runtime.eos, leads_to=frozenset())]
        cumulative = distribution(logits[[way.token for way in ways]], self.model).cumsum()
        before = len(last.open) if last else endings.count
        for draft in drafts:
            draft.way = way = ways[draw(cumulative, draft.random)]
            # A token that rules out no ending, such as the opening quote, says nothing about the label.
            draft.add(way.token, logits[way.token] - total if len(way.open) < before else 0)
            draft.ending, *others = way.open
            if others:
                yield way.token, draft
