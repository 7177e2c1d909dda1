"""Any Python function as a model: `ask(messages) -> str`, such as a whole application."""

import inspect
import os
import re
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo

from swaybench.backends.base import Backend, Estimate, Sitting, Stop, WrongResult
from swaybench.core.errors import InputError
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Reply, Trial
from swaybench.inputs.model import Model
from swaybench.inputs.yamlfile import AnyCase, Text

Ask = Callable[[list[dict[str, str]]], object]


class Function(NamedTuple):
    name: str  # module:name
    load: Callable[[], Ask]  # reading a study imports nothing


def _imported(name: str, folder: Path) -> Ask:
    module, _, attribute = name.partition(":")
    sys.path[:0] = [place for place in map(str, (folder, Path.cwd())) if place not in sys.path]
    try:
        found = attrgetter(attribute)(import_module(module))
    except Exception as error:
        raise InputError(
            f"cannot load the function {name}: {_cause(error)}. Its module is looked for beside the study, "
            "in the working folder, and among the installed packages"
        ) from error
    if not callable(found):
        raise InputError(f"{name} is a {type(found).__name__}, not a function")
    return found


def _function(given: Any, info: ValidationInfo) -> Function:
    if callable(given):
        inner = getattr(given, "func", given)  # of a functools.partial
        named = inner if hasattr(inner, "__qualname__") else type(inner)
        return Function(f"{named.__module__}:{named.__qualname__}", lambda: given)
    if not isinstance(given, str) or not re.fullmatch(r"\w[\w.]*:\w[\w.]*", name := given.strip()):
        raise ValueError("name the function as `module:name`, such as app:ask for ask() in app.py")
    name, folder = name.replace(".py:", ":"), (info.context or {}).get("folder", Path.cwd())
    return Function(name, lambda: _imported(name, folder))


class PythonModel(Model):
    backend: Literal["python"]
    function: Annotated[Any, PlainValidator(_function), PlainSerializer(lambda function: function.name)]
    version: Text | None = None  # tells one state of the function from another
    concurrency: int = Field(1, ge=1, le=512)
    answering: Annotated[Literal["free"], AnyCase] = "free"

    SUBJECT: ClassVar[tuple[str, ...]] = ("function", "version")

    @property
    def seeded(self) -> bool:
        return False


def _cause(error: Exception) -> str:
    """The exception and where it was raised. It goes into the report, so any key in it is taken out."""
    frame, text = traceback.extract_tb(error.__traceback__)[-1], str(error)
    for variable, value in os.environ.items():
        if len(value) >= 8 and re.search("KEY|TOKEN|SECRET|PASSWORD", variable.upper()):
            text = text.replace(value, f"${variable}")
    return f"{type(error).__name__}: {text[:300]} (in {frame.name}, line {frame.lineno})"


class PythonBackend(Backend[PythonModel]):
    keys = PythonModel
    cost_usd = None

    @property
    def source(self) -> str:
        return " ".join(filter(None, (self.model.function.name, self.model.version)))

    def check(self, prompts: Sequence[Prompt], budget_usd: float | None) -> None:
        name = self.model.id
        if self.model.structured_output:
            raise InputError(f"model '{name}': a function shapes its own replies; remove `structured_output`")
        if inspect.iscoroutinefunction(self.model.function.load()):
            raise InputError(f"model '{name}': the function is async; give a plain one that waits for it")

    def estimate(self, prompts: Sequence[Prompt]) -> Estimate:
        return Estimate(cost_usd=None, worst_case_usd=None, seconds=None)

    def _reply(self, ask: Ask, trial: Trial) -> Reply | str:
        """The reply, or the cause of there being none."""
        started = time.perf_counter()
        try:
            result = ask(trial.prompt.messages)
        except Exception as error:
            return _cause(error)
        if not isinstance(result, str):
            raise WrongResult(
                f"model '{self.model.id}': {self.model.function.name} returned a {type(result).__name__}, "
                "not text. Return the reply as a str; for a dict, json.dumps(...) it"
            )
        return Reply(result, served_model=self.source, latency_s=time.perf_counter() - started)

    def answer(self, trials: list[Trial], sitting: Sitting) -> Stop | None:
        ask, causes = self.model.function.load(), list[str]()
        with sitting.progress(self.model.id, [1] * len(trials)) as advance:

            def call(trial: Trial) -> None:
                if sitting.stop.is_set():
                    return
                if isinstance(reply := self._reply(ask, trial), Reply):
                    sitting.store.add([(trial, reply)])
                else:
                    causes.append(reply)
                advance(1)

            if self.model.concurrency == 1:  # in the caller's own thread, which some libraries insist on
                for trial in trials:
                    call(trial)
            else:
                with ThreadPoolExecutor(self.model.concurrency) as pool:
                    list(pool.map(call, trials))
        if not causes:
            return None
        commonest = "; ".join(f"{n:,} with {cause}" for cause, n in Counter(causes).most_common(3))
        return f"exception: {len(causes):,} of {len(trials):,} calls failed, and are pending: {commonest}"
