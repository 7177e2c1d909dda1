"""Local-model units as Dask tasks. Workers only compute: the caller alone writes the store."""

import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from swaybench.backends.gguf.hub import say
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.source import ModelFile, resolve
from swaybench.backends.gguf.units import Answers, Unit
from swaybench.core.errors import InputError, SwaybenchError
from swaybench.core.trial import Reply

if TYPE_CHECKING:
    from swaybench.backends.gguf.engine import Engine

CONNECT_SECONDS = 10
_POLL_SECONDS = 0.5
_RESUME = "The stored replies are safe: run the same command again."
_LOST = f"the connection to the Dask cluster was lost. {_RESUME}"

# On a worker: the one model that it holds. Its tasks take turns, and llama.cpp uses all its threads.
_turn = threading.Lock()
_loaded: dict[GGUFModel, "Engine"] = {}


def _unload() -> None:
    while _loaded:
        _loaded.popitem()[1].close()


def _release() -> None:
    """Dask calls this on a worker's event loop, which must not wait for a running task."""

    def in_turn() -> None:
        with _turn:
            _unload()

    threading.Thread(target=in_turn).start()


def _answer(unit: Unit, model: GGUFModel, release: str) -> list[Reply]:
    """A worker's task. It finds or fetches its own copy of the file, which must have the model's sha256."""
    from distributed import get_worker

    from swaybench.backends.gguf.engine import Engine

    if version("swaybench") != release:
        raise InputError(f"it has swaybench {version('swaybench')}, and this run uses {release}")
    model = model.model_copy(update={"threads": model.threads or get_worker().state.nthreads})
    with _turn:
        if model not in _loaded:
            _unload()
            _loaded[model] = Engine(model, resolve(model))
        return _loaded[model].answer(unit)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'swaybench[cluster]'") from None
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(
            f"'{scheduler}' is not a scheduler's address, such as tcp://host:8786: {error}"
        ) from None
    except OSError:
        raise SwaybenchError(f"no Dask scheduler answers at {scheduler}. {_RESUME}") from None


def _result(future: Any) -> list[Reply]:
    from distributed import KilledWorker

    try:
        return future.result()
    except SwaybenchError as error:
        raise type(error)(f"on a Dask worker: {error}") from None
    except ImportError as error:
        raise SwaybenchError(f"install swaybench on the Dask scheduler and every worker ({error})") from None
    except KilledWorker:
        raise SwaybenchError(f"Dask workers keep dying; give them more memory. {_RESUME}") from None
    except (CancelledError, OSError):
        raise SwaybenchError(_LOST) from None


def answer_on_cluster(
    scheduler: str, model: GGUFModel, file: ModelFile, units: list[Unit], stop: threading.Event
) -> Answers:
    """Each unit with its replies, as they finish. Dask gives a dead worker's units to the others."""
    pinned = model.model_copy(update={"sha256": file.sha256})
    finished: SimpleQueue[Any] = SimpleQueue()
    with _connect(scheduler) as client:
        waiting = {}
        try:
            for unit in units:
                # Bound in advance, or Dask would search every trial for tasks to run.
                future = client.submit(partial(_answer, unit, pinned, version("swaybench")), pure=False)
                waiting[future] = unit
                future.add_done_callback(finished.put)
            had_workers = True
            while waiting and not stop.is_set():
                try:
                    future = finished.get(timeout=_POLL_SECONDS)
                except Empty:
                    has_workers = _has_workers(client)
                    if had_workers and not has_workers:
                        say(f"Waiting for a Dask worker to join {scheduler}.")
                    had_workers = has_workers
                else:
                    yield waiting.pop(future), _result(future)
        finally:
            with suppress(Exception):  # a cluster that has gone holds no model
                client.cancel(list(waiting))
                client.run(_release, on_error="ignore")


def _has_workers(client: Any) -> bool:
    with suppress(OSError, CancelledError):
        if client.status == "running":
            return bool(client.nthreads())
    raise SwaybenchError(_LOST)
