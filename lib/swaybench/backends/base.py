"""The one interface between a run and whatever answers its prompts."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from swaybench.core.errors import InputError
from swaybench.core.files import digest
from swaybench.core.prompt import Prompt
from swaybench.core.store import Store
from swaybench.core.trial import Trial
from swaybench.inputs.model import Model

Stop = str  # why a model is left unfinished, as "cause: explanation"
Keys = TypeVar("Keys", bound=Model)

# What a plan assumes.
BYTES_PER_TOKEN = 3.5
SHORT_REPLY_TOKENS = 100
SECONDS_A_CALL = 2

WAITING = "\nStopping: waiting for the calls in flight, which are paid for."


def only_waiting(stops: Iterable[Stop]) -> bool:
    """Whether these models lack nothing but the end of their batches."""
    return {stop.partition(":")[0] for stop in stops} == {"waiting"}


def prompt_bytes(prompt: Prompt) -> int:
    """Of all that a model reads: the messages, any tool calls in them, and the tools."""
    calls = [part for turn in prompt.conversation for part in turn[2:]]
    texts = [*(message["content"] for message in prompt.messages), *calls, prompt.tools]
    return sum(len(text.encode(errors="replace")) for text in texts)


def expected_input_tokens(prompt: Prompt) -> int:
    return math.ceil(prompt_bytes(prompt) / BYTES_PER_TOKEN) + 10


class Estimate(NamedTuple):
    """What one model's trials will take. None is unknown, not zero."""

    output_tokens: int = 0
    cost_usd: float | None = 0
    worst_case_usd: float | None = 0
    seconds: float | None = 0


class Sitting(NamedTuple):
    """What all backends share while a run is being asked."""

    store: Store
    stop: threading.Event  # once it is set, nothing more is sent, and what is in flight is stored
    # Opens a bar with a name and each trial's share of the work. Call what it yields with each number stored.
    progress: Callable[[str, Sequence[float]], AbstractContextManager[Callable[[int], None]]]
    seed: int = 1
    budget_usd: float | None = None
    scheduler: str | None = None
    wait_until: float = math.inf  # by `time.monotonic`: after this, batches are left for a later sitting
    abandon: str | None = None  # a batch whose trials are to be asked again


class Backend(ABC, Generic[Keys]):
    """One model of a study. A subclass names its `keys`, and has a line in registry.py."""

    keys: ClassVar[type[Model]]
    series: ClassVar[str] = "commercial"
    cost_usd: ClassVar[float | None] = 0  # before any call is logged
    simulated: ClassVar[bool] = False
    brings_tools: ClassVar[bool] = False  # so that it needs no `tools_file` to answer by a tool call
    waits: ClassVar[bool] = False  # on a network, so it is asked in the background, beside the others

    def __init__(self, model: Keys) -> None:
        self.model = model

    @property
    def source(self) -> str | None:
        """What answers, as it may be published: never a local path."""
        return None

    @property
    def code(self) -> str | None:
        """The hash of the user's own code, where that answers. It is no part of a trial's id."""
        return None

    @property
    def lasts(self) -> bool:
        """Whether the identity and the code stand for all that answers, so that replies outlast a run."""
        return True

    @property
    def threaded(self) -> bool:
        """Whether it takes its turn off the caller's thread, where no interrupt can lose a reply."""
        return False

    def identity(self) -> dict[str, Any]:
        """All that can change the model's replies, and so makes its trials its own."""
        return {"backend": self.model.backend, **self.model.given(self.model.SUBJECT + self.model.SAMPLING)}

    def settings(self, study_seed: int, *, task: bool = False) -> dict[str, Any]:
        """The identity as a run records it. Its hash is part of every trial's id."""
        settings = self.identity() | ({"seed": study_seed} if self.model.seeded else {})
        if task and (own := self.model.structured_output):
            settings["structured_output"] = own is True or digest(own)
        return settings | {"settings_sha256": digest(settings)}

    @property
    def is_here(self) -> bool:
        """Whether `identity` is known without fetching anything."""
        return True

    def check(self, prompts: Sequence[Prompt], budget_usd: float | None) -> None:
        """Raise InputError for all that can be refused before anything is asked."""

    def estimate(self, prompts: Sequence[Prompt]) -> Estimate:
        """Calls nothing and fetches nothing."""
        return Estimate()

    @abstractmethod
    def answer(self, trials: list[Trial], sitting: Sitting) -> Stop | None:
        """Store a reply to each of the model's pending `trials`, or say why some stay pending."""

    @classmethod
    def answer_all(cls, work: Sequence[tuple[Self, list[Trial]]], sitting: Sitting) -> dict[str, Stop]:
        """Several models, in turn. Returns why any is left unfinished."""
        stopped = {}
        for backend, trials in work:
            try:
                if trials and not sitting.stop.is_set() and (stop := backend.answer(trials, sitting)):
                    stopped[backend.model.id] = stop
            except InputError as error:
                stopped[backend.model.id] = f"settings: {error}"
        return stopped
