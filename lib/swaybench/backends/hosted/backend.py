"""Asking hosted models: the checks before anything is spent, and the run itself."""

import logging
import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Self

import numpy as np

from swaybench.backends.base import SECONDS_A_CALL, Backend, Estimate, Sitting, Stop
from swaybench.backends.hosted.budget import reply_tokens
from swaybench.backends.hosted.keys import read_key
from swaybench.backends.hosted.model import MOST_CAP, AnthropicModel, HostedModel, OpenAIModel
from swaybench.backends.hosted.usage import Tokens, cost_usd, expected_tokens, worst_tokens
from swaybench.core.errors import InputError
from swaybench.core.prompt import Prompt
from swaybench.core.store import Store
from swaybench.core.tools import bare_schema, declared, parameters_of
from swaybench.core.trial import Trial

log = logging.getLogger(__name__)


def _problems(model: HostedModel, budget_usd: float | None) -> Iterable[str]:
    from swaybench.backends.hosted.connection import Connection  # most studies need no HTTP client

    try:
        Connection(model).http.close()
    except InputError as error:
        yield f"model '{model.id}' cannot be reached: {error}"
    try:
        read_key(model)
    except InputError as error:
        yield str(error)
    if budget_usd is not None and model.price_per_mtok is None:
        yield (
            f"model '{model.id}' has no price, so budget_usd cannot be held: add "
            "`price_per_mtok: {input: ..., output: ...}` in US dollars, with zeros if it is free"
        )
    # The SDKs obey this variable, so whoever set it has a key, and perhaps prompts, meant for another place.
    variable = f"{model.backend.upper()}_BASE_URL"
    elsewhere = os.environ.get(variable, "").strip().rstrip("/") not in ("", model.url)
    if elsewhere and model.base_url is None and model.key_variable and not getattr(model, "preset", None):
        yield (
            f"model '{model.id}': {variable} is set, but only the study says where a model is: "
            f"give it a `base_url` (the provider's own is {model.url})"
        )


def _unsendable(model: HostedModel, prompts: Sequence[Prompt]) -> Iterable[str]:
    if isinstance(model, AnthropicModel) and any(prompt.logprobs for prompt in prompts):
        yield "Anthropic gives no logprobs: take `confidence` from a field or from `agreement`"
    elif any(prompt.logprobs and prompt.tool for prompt in prompts):
        yield "logprobs do not cover a tool's arguments: take `confidence` from a field or from `agreement`"
    for tools in {prompt.tools for prompt in prompts} - {""}:
        try:
            parameters_of(tools)
        except ValueError as error:
            yield f"the tools file cannot be sent: {error}"
            continue
        for name in sorted(declared(tools).keys() & (model.extra_body or {})):
            yield f"the tools file and `extra_body` both set `{name}`: keep one"
    if isinstance(model.structured_output, str):
        try:
            bare_schema(model.structured_output)
        except ValueError as error:
            yield f"the file of `structured_output` cannot be sent: {error}"


class HostedBackend(Backend[HostedModel]):
    cost_usd = None
    waits = True
    _reply_tokens: int | None = None

    @property
    def source(self) -> str:
        name = self.model.model
        return PurePath(name).name if name.lower().endswith(".gguf") else name

    def check(self, prompts: Sequence[Prompt], budget_usd: float | None) -> None:
        problems = [f"model '{self.model.id}': {each}" for each in _unsendable(self.model, prompts)]
        if problems := [*_problems(self.model, budget_usd), *problems]:
            raise InputError("\n".join(problems))
        for name in set(self.model.service.ignores) & set(self.model.extra_body or ()):
            log.warning(
                "%s: this server ignores `%s` in a request: remove it from `extra_body`, and set it in the "
                "server's own settings for the model",
                self.model.id,
                name,
            )

    def learn(self, store: Store, study_seed: int) -> None:
        """Let estimates follow the replies that the run already has."""
        self._reply_tokens = reply_tokens(store, self.model.id, self.settings(study_seed)["settings_sha256"])

    def estimate(self, prompts: Sequence[Prompt]) -> Estimate:
        model, repeats = self.model, np.array([len(prompt.repeats) for prompt in prompts], dtype=int)

        def in_all(each: list[Tokens]) -> Tokens:
            return Tokens(*(repeats @ np.array(each, dtype=int).reshape(-1, 2)).tolist())

        expected = in_all([expected_tokens(model, prompt, self._reply_tokens) for prompt in prompts])
        worst = in_all([worst_tokens(model, prompt, model.max_tokens or MOST_CAP) for prompt in prompts])
        rounds = math.ceil(repeats.sum() / (model.concurrency or model.service.concurrency))
        return Estimate(
            expected.output,
            cost_usd(model, expected, model.batch),
            cost_usd(model, worst, model.batch),
            None if model.batch and rounds else rounds * SECONDS_A_CALL,
        )

    def answer(self, trials: list[Trial], sitting: Sitting) -> Stop | None:
        return self.answer_all([(self, trials)], sitting).get(self.model.id)

    @classmethod
    def answer_all(cls, work: Sequence[tuple[Self, list[Trial]]], sitting: Sitting) -> dict[str, Stop]:
        """Side by side, under one budget. A failure of the store ends all sending and is raised.

        Include finished models, with no trials: their prices apply to the calls that they have made.
        """
        if not (pending := sum(len(trials) for _, trials in work)):
            return {}
        from swaybench.backends.hosted.dispatch import Dispatcher  # most commands call nothing

        asked = [(backend.model, trials) for backend, trials in work]
        announced_usd = 0.0
        for backend, trials in work:
            prompts = [replace(trial.prompt, repeats=(trial.repeat,)) for trial in trials]
            backend.learn(sitting.store, sitting.seed)
            announced_usd += backend.estimate(prompts).cost_usd or 0
        with sitting.progress("hosted models", [1] * pending) as advance:
            return Dispatcher(asked, sitting, announced_usd).run(advance)


class OpenAIBackend(HostedBackend):
    keys = OpenAIModel


class AnthropicBackend(HostedBackend):
    keys = AnthropicModel
