"""A model that runs on this computer, or on a Dask cluster, through llama.cpp."""

from collections.abc import Sequence
from typing import Any

from swaybench.backends.base import SHORT_REPLY_TOKENS, Backend, Estimate, Sitting
from swaybench.backends.gguf.local import ask_local, rough_seconds, trial_work
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.source import resolve
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Trial


class GGUFBackend(Backend[GGUFModel]):
    keys = GGUFModel
    series = "open_weights"

    @property
    def source(self) -> str:
        return self.model.source_name

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"file_sha256": resolve(self.model).sha256}

    def check(self, prompts: Sequence[Prompt], budget_usd: float | None) -> None:
        resolve(self.model)

    def estimate(self, prompts: Sequence[Prompt]) -> Estimate:
        reply = 0 if self.model.answering == "forced" else min(self.model.max_tokens, SHORT_REPLY_TOKENS)
        trials = sum(len(prompt.repeats) for prompt in prompts)
        return Estimate(trials * reply, seconds=rough_seconds(self.model, prompts))

    def answer(self, trials: list[Trial], sitting: Sitting) -> None:
        with sitting.progress(self.model.id, trial_work(self.model, trials)) as advance:
            ask_local(
                sitting.store,
                self.model,
                resolve(self.model),
                advance=advance,
                stop=sitting.stop,
                scheduler=sitting.scheduler,
                cases=trials[0].prompt.kind == "case",
            )
