"""A loaded model that answers a unit of trials."""

import json
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, cached_property
from random import Random

import numpy as np

from swaybench.backends.gguf import forced, free, logprobs
from swaybench.backends.gguf.chat import Chat
from swaybench.backends.gguf.gbnf import gbnf_of
from swaybench.backends.gguf.kernels import worker_name
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.runtime import LIBRARY, Runtime, Vocabulary, cpu_name
from swaybench.backends.gguf.sampling import distribution, draw
from swaybench.backends.gguf.source import ModelFile
from swaybench.backends.gguf.spelling import Grammar, Pieces, Spellings, grammar_of
from swaybench.backends.gguf.trie import Tokens
from swaybench.core.errors import InputError
from swaybench.core.prompt import Prompt
from swaybench.core.tools import bare_schema, parameters_of
from swaybench.core.trial import Reply, Trial

SYSTEM_MOVED = "the template has no system role, so the system text opened the user's turn"


def _held_to(model: GGUFModel, prompt: Prompt) -> Grammar | str | None:
    """The reply's start and its few endings, or any other schema. None if the model writes what it likes."""
    if model.answering == "forced":
        if prompt.tool or not prompt.options:
            raise InputError(
                f"model '{model.id}': `answering: forced` picks one label, and the task's answer is "
                f"{'a tool call' if prompt.tool else 'not one label'}. Set `answering: free`."
            )
        return Grammar(prompt.prefill, prompt.labels)
    if prompt.tool:
        return json.dumps(parameters_of(prompt.tools)[prompt.tool])
    if not (schema := model.schema_for(prompt)):
        return None
    if model.structured_output is not True:
        return json.dumps(bare_schema(schema))
    return (prompt.options and grammar_of(schema)) or schema


def check_answer(model: GGUFModel, prompt: Prompt, vocabulary: Vocabulary | None = None) -> None:
    """Refuse an answer that the model cannot be held to. With a vocabulary, llama.cpp has its say too."""
    if not isinstance(held := _held_to(model, prompt), str):
        return
    try:
        rules = gbnf_of(held)
        if vocabulary:
            vocabulary.parser(rules)
    except InputError as error:
        name = f"the parameters of the tool '{prompt.tool}'" if prompt.tool else "its schema"
        raise InputError(f"model '{model.id}' cannot be held to {name}: {error}") from None


def check_thinking(model: GGUFModel, chat: Chat, prompt: Prompt) -> None:
    """Refuse a model that would be told to reason and then prevented, and a setting that would be untrue."""
    may_reason = _held_to(model, prompt) is None
    if chat.has_switch and model.thinking is None and not may_reason:
        raise InputError(
            f"model '{model.id}': its chat template has a reasoning switch, and a forced or structured reply "
            "or a tool call leaves no room to reason. Set `thinking: false`."
        )
    if not chat.has_switch and model.thinking not in (None, chat.reasons and may_reason):
        raise InputError(f"model '{model.id}': its chat template has no reasoning switch; remove `thinking`")


def fitted_tokens(model: GGUFModel, chat: Chat, prompt: Prompt) -> Tokens:
    """The prompt's tokens, if they and the reply fit in the context. Nothing is ever cut to fit."""
    held = _held_to(model, prompt)
    if isinstance(held, Grammar):
        tokens = chat.tokens(prompt, held.opening)
        reply = max(len(f" {ending}".encode()) for ending in held.endings)
    else:
        tokens, reply = chat.tokens(prompt, "" if held else None), model.max_tokens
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


class Engine(ExitStack):
    """Holds the model in memory until it is closed. Use it in a `with` block."""

    def __init__(self, model: GGUFModel, file: ModelFile) -> None:
        super().__init__()
        self.model, self.threads, layers = model, model.thread_count, model.gpu_layers
        self.runtime = runtime = Runtime(file.path, model.context, self.threads, layers)
        self.callback(runtime.close)
        try:
            self.chat = Chat(runtime, model.thinking)
        except BaseException:
            self.close()
            raise
        self.spellings = cache(self._spellings)
        self._parser = cache(runtime.parser)
        self.served_model = f"{model.file or model.source_name}@{file.sha256[:12]}"
        self.worker = worker_name(LIBRARY, cpu_name(), runtime.features, runtime.types, self.threads, layers)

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
        held = {prompt: _held_to(self.model, prompt) for prompt in tokens}
        drafts = [self._draft(trial, tokens[trial.prompt], held[trial.prompt]) for trial in trials]
        free.Writer(self.runtime, self.model).write(drafts)
        openings = {prompt: "" if held[prompt] else self.chat.opening(prompt) for prompt in tokens}
        replies = []
        for (_, _, prompt, _, _), draft in zip(trials, drafts, strict=True):
            pieces = [(openings[prompt], 0.0), *self._written(draft, held[prompt])]
            pieces = logprobs.as_call(prompt.tool, pieces) if prompt.tool else pieces
            reply = Reply(
                "".join(text for text, _ in pieces),
                draft.finish,
                draft.detail,
                output_tokens=len(draft.written),
                logprobs=logprobs.stored(pieces) if prompt.logprobs else None,
            )
            replies.append(reply)
        return replies

    def _draft(self, trial: Trial, tokens: Tokens, held: Grammar | str | None) -> free.Draft:
        draft = free.Draft(tokens, Random(trial.seed), logprobs=[] if trial.prompt.logprobs else None)
        if isinstance(held, Grammar):
            draft.held = self.spellings(held.endings)
        elif held:
            draft.held = self._parser(gbnf_of(held))
        return draft

    def _written(self, draft: free.Draft, held: Grammar | str | None) -> list[logprobs.Piece]:
        found = draft.logprobs or [0.0] * len(draft.written)
        if isinstance(held, Grammar):
            return [(f"{held.opening} ".lstrip(), 0.0), (held.endings[draft.ending], sum(found))]
        written = list(map(self.runtime.piece, draft.written))
        if held:
            written[0] = written[0].lstrip(b" ")
        return logprobs.decoded(zip(written, found, strict=True))
