"""A loaded model that answers a unit of trials."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import Self

import numpy as np

from swaybench.backends.gguf import free
from swaybench.backends.gguf.chat import Chat
from swaybench.backends.gguf.forced import Speller, Spellings, label_chances
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.runtime import Runtime, cpu_features, cpu_name, library_version
from swaybench.backends.gguf.sampling import distribution, draw
from swaybench.backends.gguf.source import ModelFile
from swaybench.backends.gguf.trie import Tokens
from swaybench.core.errors import InputError
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Reply, Trial


class Engine:
    """Holds the model in memory until it is closed. Use it in a `with` block."""

    def __init__(self, model: GGUFModel, file: ModelFile) -> None:
        self.model = model
        self.threads = model.thread_count
        self.runtime = Runtime(
            file.path, context=model.context, threads=self.threads, gpu_layers=model.gpu_layers
        )
        try:
            self.chat = Chat(self.runtime)
        except BaseException:
            self.close()
            raise
        self._spell = cache(Speller(self.runtime.pieces).spellings)
        self.served_model = f"{model.file or model.source_name}@{file.sha256[:12]}"
        gpu = f"; gpu_layers={model.gpu_layers}" if model.gpu_layers else ""
        self.worker = (
            f"{library_version()}; {cpu_name()}; {' '.join(cpu_features())}; threads={self.threads}{gpu}"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.runtime.__exit__()

    def _spellings(self, prompt: Prompt) -> Spellings:
        return {label: self._spell(label) for label in prompt.labels}

    def tokens(self, prompt: Prompt) -> Tokens:
        """The prompt's tokens, if they and the reply fit in the context. Nothing is ever cut to fit."""
        forced = self.model.answering == "forced"
        tokens = self.chat.tokens(prompt, forced=forced)
        if forced:
            reply = max(len(way) for ways in self._spellings(prompt).values() for way in ways)
        else:
            reply = self.model.max_tokens
        needed, trained = len(tokens) + reply, self.runtime.trained_context
        if needed <= min(self.model.context, trained):
            return tokens
        advice = (
            f"`context` is {self.model.context:,}; raise it"
            if needed <= trained
            else f"the model was trained on {trained:,}; shorten the prompt"
        )
        raise InputError(
            f"model '{self.model.id}': item '{prompt.item}' of the {prompt.bank} bank needs {needed:,} "
            f"tokens ({len(tokens):,} for the prompt, {reply:,} for the reply), but {advice}"
        )

    def chances(self, prompts: Iterable[Prompt]) -> list[np.ndarray]:
        """Each prompt's label probabilities after its prefill, before normalising."""
        return label_chances(self.runtime, [(self.tokens(p), self._spellings(p)) for p in prompts])

    def answer(self, trials: Sequence[Trial]) -> list[Reply]:
        """A reply for each trial. It depends on the unit alone, not on what was asked before."""
        started = time.perf_counter()
        tokens = {prompt: self.tokens(prompt) for prompt in dict.fromkeys(t.prompt for t in trials)}
        replies = (self._forced if self.model.answering == "forced" else self._free)(trials, tokens)
        share = (time.perf_counter() - started) / len(trials)
        return [
            replace(
                reply,
                served_model=self.served_model,
                worker=self.worker,
                input_tokens=len(tokens[trial.prompt]),
                latency_s=share,
            )
            for trial, reply in zip(trials, replies, strict=True)
        ]

    def _forced(self, trials: Sequence[Trial], tokens: dict[Prompt, Tokens]) -> list[Reply]:
        found = label_chances(self.runtime, [(path, self._spellings(p)) for p, path in tokens.items()])
        floor = np.finfo(float).tiny  # a chance can underflow to zero
        weighed = {
            prompt: (distribution(np.log(chances + floor), self.model), min(float(chances.sum()), 1.0))
            for prompt, chances in zip(tokens, found, strict=True)
        }
        replies = []
        for _, _, prompt, _, seed in trials:
            shares, mass = weighed[prompt]
            label = prompt.labels[draw(shares.cumsum(), Random(seed))]
            # Only the decision reader needs its marker, and the others' prefills come in any language.
            text = f"{prompt.prefill.rstrip()} {label}" if prompt.reader == "decision" else label
            probabilities = dict(zip(prompt.labels, shares.tolist(), strict=True))
            replies.append(Reply(text, output_tokens=0, probabilities=probabilities, label_mass=mass))
        return replies

    def _free(self, trials: Sequence[Trial], tokens: dict[Prompt, Tokens]) -> list[Reply]:
        drafts = [free.Draft(tokens[trial.prompt], Random(trial.seed)) for trial in trials]
        free.write(self.runtime, self.model, drafts)
        openings = {prompt: self.chat.opening(prompt) for prompt in tokens}
        return [
            Reply(
                openings[trial.prompt]
                + b"".join(self.runtime.pieces[token] for token in draft.written).decode(errors="replace"),
                finish=draft.finish or "length",
                output_tokens=len(draft.written),
            )
            for trial, draft in zip(trials, drafts, strict=True)
        ]
