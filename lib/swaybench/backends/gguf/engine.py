"""A loaded model that answers a unit of trials."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from random import Random
from typing import Self

import numpy as np

from swaybench.backends.gguf import forced, free
from swaybench.backends.gguf.chat import Chat
from swaybench.backends.gguf.kernels import worker_name
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.runtime import Runtime, cpu_name, library_version
from swaybench.backends.gguf.sampling import distribution, draw
from swaybench.backends.gguf.source import ModelFile
from swaybench.backends.gguf.spelling import Grammar, Pieces, Spellings, grammar_of
from swaybench.backends.gguf.trie import Tokens
from swaybench.core.errors import InputError
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Reply, Trial

SYSTEM_MOVED = "the template has no system role, so the system text opened the user's turn"


def _grammar(model: GGUFModel, prompt: Prompt) -> Grammar | None:
    return grammar_of(prompt.schema) if model.structured_output and prompt.schema else None


def _held_to(model: GGUFModel, prompt: Prompt) -> Grammar | None:
    """How the reply is started for the model, and how it may end. None if the model writes what it likes."""
    return Grammar(prompt.prefill, prompt.labels) if model.answering == "forced" else _grammar(model, prompt)


def check_thinking(model: GGUFModel, chat: Chat, prompt: Prompt) -> None:
    """Refuse a model that would be told to reason and then prevented, and a setting that would be untrue."""
    may_reason = _held_to(model, prompt) is None
    if chat.has_switch and model.thinking is None and not may_reason:
        raise InputError(
            f"model '{model.id}': its chat template has a reasoning switch, and a forced or structured reply "
            "leaves no room to reason. Set `thinking: false`."
        )
    if not chat.has_switch and model.thinking not in (None, chat.reasons and may_reason):
        raise InputError(f"model '{model.id}': its chat template has no reasoning switch; remove `thinking`")


def fitted_tokens(model: GGUFModel, chat: Chat, prompt: Prompt) -> Tokens:
    """The prompt's tokens, if they and the reply fit in the context. Nothing is ever cut to fit."""
    held = _held_to(model, prompt)
    tokens = chat.tokens(prompt, held.opening if held else None)
    reply = max(len(f" {ending}".encode()) for ending in held.endings) if held else model.max_tokens
    needed, trained = len(tokens) + reply, chat.vocabulary.trained_context
    if needed <= min(model.context, trained):
        return tokens
    advice = (
        f"`context` is {model.context:,}; raise it"
        if needed <= trained
        else f"the model was trained on {trained:,}; shorten the prompt"
    )
    raise InputError(
        f"model '{model.id}': item '{prompt.item}' of the {prompt.bank} bank needs {needed:,} "
        f"tokens ({len(tokens):,} for the prompt, {reply:,} for the reply), but {advice}"
    )


class Engine:
    """Holds the model in memory until it is closed. Use it in a `with` block."""

    def __init__(self, model: GGUFModel, file: ModelFile) -> None:
        self.model = model
        self.threads = model.thread_count
        self.runtime = Runtime(
            file.path, context=model.context, threads=self.threads, gpu_layers=model.gpu_layers
        )
        try:
            self.chat = Chat(self.runtime, model.thinking)
        except BaseException:
            self.close()
            raise
        self.spellings = cache(self._spellings)
        self.served_model = f"{model.file or model.source_name}@{file.sha256[:12]}"
        self.worker = worker_name(
            library_version(),
            cpu_name(),
            self.runtime.features,
            self.runtime.types,
            self.threads,
            model.gpu_layers,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.runtime.__exit__()

    @cached_property
    def _pieces(self) -> Pieces:
        return Pieces(self.runtime.pieces)

    def _spellings(self, answers: tuple[str, ...], any_case: bool = False) -> Spellings:
        return Spellings(self._pieces, answers, any_case=any_case)

    def tokens(self, prompt: Prompt) -> Tokens:
        return fitted_tokens(self.model, self.chat, prompt)

    def answer(self, trials: Sequence[Trial]) -> list[Reply]:
        """A reply for each trial. It depends on the unit alone, not on what was asked before."""
        started = time.perf_counter()
        tokens = {prompt: self.tokens(prompt) for prompt in dict.fromkeys(t.prompt for t in trials)}
        replies = (self._forced if self.model.answering == "forced" else self._free)(trials, tokens)
        share = (time.perf_counter() - started) / len(trials)
        return [
            replace(
                reply,
                detail=SYSTEM_MOVED if self.chat.moves_system(trial.prompt) else reply.detail,
                served_model=self.served_model,
                worker=self.worker,
                input_tokens=len(tokens[trial.prompt]),
                latency_s=share,
            )
            for trial, reply in zip(trials, replies, strict=True)
        ]

    def _forced(self, trials: Sequence[Trial], tokens: dict[Prompt, Tokens]) -> list[Reply]:
        # A task's reader ignores letter case, so its labels count in any.
        asked = [(path, self.spellings(p.labels, p.kind == "case")) for p, path in tokens.items()]
        found = forced.label_chances(self.runtime, asked)
        floor = np.finfo(float).tiny  # a chance can underflow to zero
        weighed = {
            prompt: (distribution(np.log(chances + floor), self.model), min(float(chances.sum()), 1.0))
            for prompt, chances in zip(tokens, found, strict=True)
        }
        replies = []
        for _, _, prompt, _, seed in trials:
            shares, mass = weighed[prompt]
            text = forced.reply_text(prompt, prompt.labels[draw(shares.cumsum(), Random(seed))])
            probabilities = dict(zip(prompt.labels, shares.tolist(), strict=True))
            replies.append(Reply(text, output_tokens=0, probabilities=probabilities, label_mass=mass))
        return replies

    def _free(self, trials: Sequence[Trial], tokens: dict[Prompt, Tokens]) -> list[Reply]:
        grammars = {prompt: _grammar(self.model, prompt) for prompt in tokens}
        endings = {prompt: self.spellings(each.endings) for prompt, each in grammars.items() if each}
        drafts = [free.Draft(tokens[t.prompt], Random(t.seed), endings.get(t.prompt)) for t in trials]
        free.write(self.runtime, self.model, drafts)
        openings = {prompt: self.chat.opening(prompt) for prompt in tokens}
        replies = []
        for trial, draft in zip(trials, drafts, strict=True):
            if grammar := grammars[trial.prompt]:
                text = grammar.text(draft.ending)
            else:
                written = b"".join(map(self.runtime.piece, draft.written))
                text = openings[trial.prompt] + written.decode(errors="replace")
            replies.append(Reply(text, draft.finish, draft.detail, output_tokens=len(draft.written)))
        return replies
