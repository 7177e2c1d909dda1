"""Any Python function as a model: `ask(messages)`, such as a whole application."""

import asyncio
import inspect
import json
import os
import random
import re
import signal
import sys
import threading
import time
import traceback
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache, cached_property
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, cast

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo
from pydantic_core import to_jsonable_python

from swaybench.answers.calls import as_call
from swaybench.backends.base import WAITING, Backend, Estimate, Sitting, Stop
from swaybench.backends.code import callable_sha256, import_afresh, sources
from swaybench.core.errors import InputError
from swaybench.core.files import digest
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Reply, Trial
from swaybench.inputs.model import Model
from swaybench.inputs.yamlfile import AnyCase, Text

Ask = Callable[[list[dict[str, str]]], object]

# Failures in a row. After a few the next trials are taken from elsewhere, since the cases may be the cause.
_SCATTER_AFTER, _STOP_AFTER = 5, 20
_SUSPECT_ITEMS = 3  # when the last calls fail on this many items, the function may be down
_PROBES = 5


class Function:
    """A callable, or the name of one, which is imported only to be asked."""

    def __init__(self, name: str, folder: Path, given: Ask | None = None) -> None:
        self.name, self._folder, self._given = name, folder, given
        self._module, _, self._attribute = name.partition(":")

    @cached_property
    def ask(self) -> Ask:
        if self._given is not None:
            return self._given
        try:
            live = self._module == "__main__"
            module = sys.modules["__main__"] if live else import_afresh(self._module, self._folder)
            found = attrgetter(self._attribute)(module)
        except Exception as error:
            raise InputError(
                f"cannot load the function {self.name}: {_cause(error)}. Its module is looked for beside the "
                "study, in the working folder, and among the installed packages"
            ) from error
        if not callable(found):
            raise InputError(f"{self.name} is a {type(found).__name__}, not a function")
        return found

    @cached_property
    def sha256(self) -> str:
        if self._given is not None or self._module == "__main__":
            return callable_sha256(self.ask)
        return digest({name: file.sha256 for name, file in sources(self._module, self._folder).items()})

    def truth(self, *arguments: Any) -> bool | str:
        """What it returns as a check, or why that is neither true nor false."""
        try:
            result = _result(cast(Callable[..., object], self.ask)(*arguments))
        except (Exception, SystemExit) as error:
            return _cause(error).encode(errors="replace").decode()
        if isinstance(result, bool | np.bool_):
            return bool(result)
        return f"it returned {'None' if result is None else f'a {type(result).__name__}'}, not True or False"


def _function(given: Any, info: ValidationInfo) -> Function:
    folder = (info.context or {}).get("folder", Path.cwd())
    if callable(given):
        inner = getattr(given, "func", given)  # of a functools.partial
        named = inner if hasattr(inner, "__qualname__") else type(inner)
        return Function(f"{named.__module__}:{named.__qualname__}", folder, given)
    if not isinstance(given, str) or not re.fullmatch(r"\w+(\.\w+)*:\w[\w.]*", name := given.strip()):
        raise ValueError("name the function as `module:name`, such as app:ask for ask() in app.py")
    return Function(name.replace(".py:", ":"), folder)


Named = Annotated[Any, PlainValidator(_function), PlainSerializer(lambda given: given and given.name)]


class PythonModel(Model):
    backend: Literal["python"]
    function: Named
    version: Text | None = None  # stands for all that the function depends on besides its code
    concurrency: int = Field(1, ge=1, le=512)
    answering: Annotated[Literal["free"], AnyCase] = "free"

    SUBJECT: ClassVar[tuple[str, ...]] = ("function", "version")
    seeded: ClassVar[bool] = False


def _cause(error: BaseException) -> str:
    """The exception and where it was raised. It goes into the report, so any key in it is taken out."""
    frame, text = traceback.extract_tb(error.__traceback__)[-1], str(error)
    for variable, value in os.environ.items():
        if len(value) >= 8 and re.search("KEY|TOKEN|SECRET|PASSWORD", variable.upper()):
            text = text.replace(value, f"${variable}")
    return f"{type(error).__name__}: {text[:300]} (in {frame.name}, line {frame.lineno})"


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for all async functions, since a client keeps to the loop that it first ran on."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="swaybench-async", daemon=True).start()
    return loop


async def _awaited(result: Awaitable[object]) -> object:
    try:
        return await result
    except (SystemExit, KeyboardInterrupt) as error:  # these would end the loop
        return error


_starting = threading.Lock()


def _result(result: object) -> object:
    if inspect.isawaitable(result):
        with _starting:
            running = asyncio.run_coroutine_threadsafe(_awaited(result), _loop())
        result = running.result()
    if isinstance(result, BaseException):
        raise result
    return result


def _text(result: object) -> str | None:
    """What a function returned, as the text that a reader takes: anything but text goes as JSON."""
    result = _result(result)

    def array(value: Any) -> Any:
        if not hasattr(value, "tolist"):
            raise TypeError(f"it returned a {type(value).__name__}, which is neither text nor fit for JSON")
        return value.tolist()

    plain = result if type(result) is str else to_jsonable_python(result, fallback=array)
    return plain if isinstance(plain, str | None) else json.dumps(plain, ensure_ascii=False)


@contextmanager
def _stop_between_calls(stop: threading.Event) -> Iterator[None]:
    """Holds back the first interrupt, which would break into the user's function and lose its reply."""
    usual, held = signal.getsignal(signal.SIGINT), []
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return

    def hold(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        held.append(True)
        stop.set()
        print(WAITING, file=sys.stderr, flush=True)

    signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if held:
        raise KeyboardInterrupt


class PythonBackend(Backend[PythonModel]):
    keys = PythonModel
    cost_usd = None
    brings_tools = True

    @property
    def source(self) -> str:
        return " ".join(filter(None, (self.model.function.name, self.model.version)))

    @property
    def code(self) -> str:
        return self.model.function.sha256

    @property
    def lasts(self) -> bool:
        return self.model.version is not None

    @property
    def threaded(self) -> bool:
        """One call at a time is made in the caller's own thread, which some libraries insist on."""
        return self.model.concurrency > 1 or inspect.iscoroutinefunction(self.model.function.ask)

    def check(self, prompts: Sequence[Prompt], budget_usd: float | None) -> None:
        if self.model.structured_output:
            raise InputError(
                f"model '{self.model.id}': a function shapes its own replies; remove `structured_output`"
            )
        self.model.function.ask  # noqa: B018 - refuses what cannot be loaded

    def estimate(self, prompts: Sequence[Prompt]) -> Estimate:
        return Estimate(cost_usd=None, worst_case_usd=None, seconds=None)

    def _reply(self, prompt: Prompt) -> Reply:
        started = time.perf_counter()
        try:
            result = self.model.function.ask(prompt.messages)
            if (text := _text(result)) and not isinstance(result, str):
                text = as_call(text, prompt.tool)
            cause = "it returned None" if text is None else None
        except (Exception, SystemExit) as error:
            text, cause = None, _cause(error)
        seconds = time.perf_counter() - started
        return Reply(text, "error" if cause else "stop", cause, served_model=self.source, latency_s=seconds)

    def _replies(self, queue: deque[Trial], go_on: Callable[[], bool]) -> Iterator[tuple[Trial, Reply]]:
        """Takes trials from the queue while `go_on`, and yields each with its reply as that comes."""
        if self.model.concurrency == 1:
            while queue and go_on():
                yield (trial := queue.popleft()), self._reply(trial.prompt)
            return
        flying: dict[Future[Reply], Trial] = {}
        with ThreadPoolExecutor(self.model.concurrency) as pool:
            while flying or (queue and go_on()):
                while queue and len(flying) < self.model.concurrency and go_on():
                    trial = queue.popleft()
                    flying[pool.submit(self._reply, trial.prompt)] = trial
                for call in wait(flying, return_when=FIRST_COMPLETED).done:
                    yield flying.pop(call), call.result()

    def _is_up(self, sitting: Sitting) -> bool:
        """Whether the function still answers something that it answered before. That reply is not kept."""
        answered = sitting.store.replies(self.model.id).query("finish != 'error'")["prompt_id"].unique()
        prompts = sitting.store.prompts(self.model.id)
        probes = (prompts[each] for each in answered[:_PROBES] if not sitting.stop.is_set())
        return any(self._reply(prompt).finish != "error" for prompt in probes)

    def answer(self, trials: list[Trial], sitting: Sitting) -> Stop | None:
        """A failure is stored as a lost reply once another call shows that the function is not just down."""
        queue, failed, any_answered = deque(trials), list[tuple[Trial, Reply]](), False
        scatter = random.Random(0)

        def go_on() -> bool:
            return len(failed) < _STOP_AFTER and not sitting.stop.is_set()

        with _stop_between_calls(sitting.stop), sitting.progress(self.model.id, [1] * len(trials)) as advance:
            while queue and go_on():
                for trial, reply in self._replies(queue, go_on):
                    advance(1)
                    if reply.finish != "error":
                        sitting.store.add([*failed, (trial, reply)])
                        failed.clear()
                        any_answered = True
                        continue
                    failed.append((trial, reply))
                    if queue and len(failed) >= _SCATTER_AFTER:
                        queue.rotate(scatter.randrange(len(queue)))
                few = any_answered and len({trial.prompt.item for trial, _ in failed}) < _SUSPECT_ITEMS
                if not failed or few or self._is_up(sitting):
                    sitting.store.add(failed)
                    failed.clear()
                else:
                    causes = Counter(reply.detail for _, reply in failed).most_common(3)
                    return (
                        f"exception: the last {len(failed):,} calls all failed, so their trials and the rest "
                        f"are pending: {'; '.join(f'{n:,} with {cause}' for cause, n in causes)}"
                    )
        return None
