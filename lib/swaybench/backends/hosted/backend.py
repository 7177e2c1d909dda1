"""Asking hosted models: the checks before anything is spent, and the run itself."""

import math
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from pathlib import PurePath
from typing import Self

from swaybench.backends.base import SECONDS_A_CALL, SHORT_REPLY_TOKENS, Backend, Estimate, Sitting, Stop
from swaybench.backends.hosted.budget import expected_usd, worst_case_usd
from swaybench.backends.hosted.keys import read_key
from swaybench.backends.hosted.model import AnthropicModel, HostedModel, OpenAIModel
from swaybench.core.errors import InputError
from swaybench.core.prompt import Prompt
from swaybench.core.store import Store
from swaybench.core.trial import Trial


def _problems(model: HostedModel, budget_usd: float | None) -> Iterable[str]:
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


def check_ready(models: Iterable[HostedModel], budget_usd: float | None) -> None:
    """Raise InputError for all that would stop these models before their first call. Sends nothing."""
    problems = [problem for model in models for problem in _problems(model, budget_usd)]
    if problems:
        raise InputError("\n".join(problems))


def ask_hosted(
    store: Store,
    work: list[tuple[HostedModel, list[Trial]]],
    *,
    budget_usd: float | None,
    seed: int,
    advance: Callable[[int], None],
    stop: threading.Event,
) -> dict[str, str]:
    """Ask the given pending trials and store their replies, calling `advance` with each number stored.

    Returns "cause: explanation" for each model left unfinished. Once `stop` is set nothing more is
    sent, and the calls in flight are stored. A failure of the store ends all sending and is raised.
    Include finished models, with no trials: their prices apply to calls that were logged without one.
    """
    if not work:
        return {}
    check_ready([model for model, trials in work if trials], budget_usd)
    from swaybench.backends.hosted.dispatch import (
        Dispatcher,  # slow to import, and most commands call nothing
    )

    outcome: Future[dict[str, str]] = Future()

    def dispatch() -> None:
        try:
            outcome.set_result(Dispatcher(store, work, budget_usd, seed).run(advance, stop))
        except BaseException as error:
            outcome.set_exception(error)

    # Ctrl-C lands in the main thread. Kept out of it, no reply is dropped halfway to the store.
    threading.Thread(target=dispatch, name="swaybench-hosted", daemon=True).start()
    try:
        wait([outcome])
    except KeyboardInterrupt:
        stop.set()
        wait([outcome])
        raise
    return outcome.result()


class HostedBackend(Backend[HostedModel]):
    cost_usd = None
    waits = True

    @property
    def source(self) -> str:
        name = self.model.model
        return PurePath(name).name if name.lower().endswith(".gguf") else name

    def check(self, prompts: Sequence[Prompt], budget_usd: float | None) -> None:
        check_ready([self.model], budget_usd)

    def estimate(self, prompts: Sequence[Prompt]) -> Estimate:
        model, trials = self.model, sum(len(prompt.repeats) for prompt in prompts)
        return Estimate(
            trials * min(model.max_tokens, SHORT_REPLY_TOKENS),
            expected_usd(model, prompts),
            worst_case_usd(model, prompts),
            math.ceil(trials / (model.concurrency or model.service.concurrency)) * SECONDS_A_CALL,
        )

    def answer(self, trials: list[Trial], sitting: Sitting) -> Stop | None:
        return self.answer_all([(self, trials)], sitting).get(self.model.id)

    @classmethod
    def answer_all(cls, work: Sequence[tuple[Self, list[Trial]]], sitting: Sitting) -> dict[str, Stop]:
        """Side by side, under one budget."""
        if not (pending := sum(len(trials) for _, trials in work)):
            return {}
        with sitting.progress("hosted models", [1] * pending) as advance:
            return ask_hosted(
                sitting.store,
                [(backend.model, trials) for backend, trials in work],
                budget_usd=sitting.budget_usd,
                seed=sitting.seed,
                advance=advance,
                stop=sitting.stop,
            )


class OpenAIBackend(HostedBackend):
    keys = OpenAIModel


class AnthropicBackend(HostedBackend):
    keys = AnthropicModel
