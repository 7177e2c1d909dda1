"""A model that runs on this computer, or on a Dask cluster, through llama.cpp.

llama.cpp is imported only where it is used: a study of other models never loads it.
"""

import threading
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from heapq import nlargest
from pathlib import Path
from typing import Any

from swaybench.backends.base import SHORT_REPLY_TOKENS, Backend, Estimate, Sitting, Stop, prompt_bytes
from swaybench.backends.gguf.kernels import differ, kernels_of
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.pace import rough_seconds, trial_work
from swaybench.backends.gguf.source import already_here, resolve
from swaybench.backends.gguf.units import Answers, Unit, still_to_do, units_of
from swaybench.core.prompt import Prompt
from swaybench.core.store import Store
from swaybench.core.trial import Trial

CUT_OFF = 8  # so many first prompts, if all their replies end at `max_tokens`, stop a model
_LONGEST_CHECKED = 50  # prompts; all are checked again when the model is loaded


def _shapes(prompts: Iterable[Prompt]) -> list[Prompt]:
    """One prompt for each shape of conversation and of answer."""
    shapes = {(p.bank, p.protocol, p.language, p.persona, bool(p.system), p.schema): p for p in prompts}
    return list(shapes.values())


def _is_hopeless(planned: list[Trial], finishes: dict[str, str]) -> bool:
    """Whether none of a model's replies ends by itself. Each of a task's prompts gets its chance."""
    if any(finish != "length" for finish in finishes.values()):
        return False
    asked = {trial.prompt for trial in planned if trial.trial_id in finishes}
    protocols = {trial.prompt.protocol for trial in planned if trial.prompt.kind == "case"}
    return len(asked) >= CUT_OFF and protocols <= {prompt.protocol for prompt in asked}


class GGUFBackend(Backend[GGUFModel]):
    keys = GGUFModel
    series = "open_weights"

    @property
    def source(self) -> str:
        return self.model.source_name

    @property
    def is_here(self) -> bool:
        return already_here(self.model) is not None

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"file_sha256": resolve(self.model).sha256}

    def check(self, prompts: Sequence[Prompt], budget_usd: float | None) -> None:
        self._check_answers(prompts)
        self._check_file(resolve(self.model).path, prompts)

    def estimate(self, prompts: Sequence[Prompt]) -> Estimate:
        self._check_answers(prompts)
        if path := already_here(self.model):
            self._check_file(path, prompts)
        reply = 0 if self.model.answering == "forced" else min(self.model.max_tokens, SHORT_REPLY_TOKENS)
        trials = sum(len(prompt.repeats) for prompt in prompts)
        return Estimate(trials * reply, seconds=rough_seconds(self.model, prompts))

    def _check_answers(self, prompts: Sequence[Prompt]) -> None:
        """Before any download."""
        if cases := _shapes(prompt for prompt in prompts if prompt.kind == "case"):
            from swaybench.backends.gguf.engine import check_answer

            for prompt in cases:
                check_answer(self.model, prompt)

    def _check_file(self, path: Path, prompts: Sequence[Prompt]) -> None:
        """Without the weights: the architecture, the template on each shape of conversation, the context."""
        from swaybench.backends.gguf.chat import Chat
        from swaybench.backends.gguf.engine import check_answer, check_thinking, fitted_tokens
        from swaybench.backends.gguf.runtime import Vocabulary

        with Vocabulary(path) as vocabulary:
            chat = Chat(vocabulary, self.model.thinking)
            for prompt in (*_shapes(prompts), *nlargest(_LONGEST_CHECKED, prompts, key=prompt_bytes)):
                check_answer(self.model, prompt, vocabulary)
                check_thinking(self.model, chat, prompt)
                fitted_tokens(self.model, chat, prompt)

    def answer(self, trials: list[Trial], sitting: Sitting) -> Stop | None:
        """Each unit is committed when it is done. The model is freed afterwards."""
        planned = self._planned(sitting.store, cases=trials[0].prompt.kind == "case")
        units = still_to_do(self._units(planned), trials)
        earlier = sitting.store.replies(self.model.id)
        own = earlier[earlier["trial_id"].isin({trial.trial_id for trial in planned})]
        finishes = own.set_index("trial_id")["finish"].to_dict()
        kernels = kernels_of(earlier["worker"].dropna().unique())
        with (
            sitting.progress(self.model.id, trial_work(self.model, units)) as advance,
            closing(self._answers(units, sitting)) as answers,
        ):
            for done, (unit, replies) in enumerate(answers, 1):
                now = kernels_of([replies[0].worker or ""])
                if differ(kernels := kernels or now, now):
                    return (
                        f"settings: its stored replies come from other kernels ({kernels}) than these "
                        f"({now}), and quantised weights answer differently under each. Finish the run on "
                        "CPUs and a build like the first, or start one with a new run id"
                    )
                sitting.store.add(zip(unit, replies, strict=True))
                advance(len(unit))
                finishes |= {each.trial_id: reply.finish for each, reply in zip(unit, replies, strict=True)}
                if self.model.cap and done < len(units) and _is_hopeless(planned, finishes):
                    return (
                        f"settings: the first {len(finishes):,} replies all ended at max_tokens "
                        f"({self.model.max_tokens}): raise `max_tokens`, set `thinking: false` if the model "
                        "reasons, or use `answering: forced`"
                    )
        return None

    def _planned(self, store: Store, *, cases: bool) -> list[Trial]:
        """The task's trials or the banks', each once: conditions that send the same share a trial."""
        trials = (trial for trial in store.trials(self.model.id) if (trial.prompt.kind == "case") == cases)
        return list({trial.trial_id: trial for trial in trials}.values())

    def _units(self, planned: list[Trial]) -> list[Unit]:
        """A free model's first unit is a small one, so that too low a cap shows at once."""
        first, *others = units_of(planned)
        if self.model.answering == "forced":
            return [first, *others]
        early = list(dict.fromkeys(trial.prompt for trial in first))[:CUT_OFF]
        cut = sum(trial.prompt in early for trial in first)
        return list(filter(None, [first[:cut], first[cut:], *others]))

    def _answers(self, units: list[Unit], sitting: Sitting) -> Answers:
        if not sitting.scheduler:
            return self._answer_here(units, sitting.stop)
        from swaybench.backends.gguf.cluster import answer_on_cluster

        return answer_on_cluster(sitting.scheduler, self.model, resolve(self.model), units, sitting.stop)

    def _answer_here(self, units: list[Unit], stop: threading.Event) -> Answers:
        from swaybench.backends.gguf.engine import Engine
        from swaybench.backends.gguf.runtime import Stopped

        with Engine(self.model, resolve(self.model)) as engine, suppress(Stopped):
            engine.runtime.stop = stop
            # A prompt that is too long is reported now, not an hour into the run.
            for prompt in dict.fromkeys(trial.prompt for unit in units for trial in unit):
                engine.tokens(prompt)
            for unit in units:
                yield unit, engine.answer(unit)
