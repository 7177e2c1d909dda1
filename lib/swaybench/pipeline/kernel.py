"""Running notebooks with papermill, on this environment's own kernel."""

import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty
from typing import Any

from jupyter_client import AsyncKernelClient, KernelManager
from jupyter_client.kernelspec import KernelSpecManager

from swaybench.core.errors import InputError, SwaybenchError
from swaybench.pipeline import PIPELINE_VARIABLE, SCHEDULER_VARIABLE

_RESUME = "Stopped. The stored replies are kept; run this again to resume."
# Importing makes many objects, and collects none. No debugger attaches here, and ipykernel does without one.
_LAUNCH = """import gc, runpy, sys
gc.set_threshold(50_000)
sys.modules["debugpy"] = None
runpy.run_module("ipykernel_launcher", run_name="__main__")"""
# It imports while the command checks the study. Emptying it collects garbage, but for what is frozen.
_START = """del __import__("sys").modules["debugpy"]
__import__("swaybench.notebook"); __import__("gc").freeze()"""
_ARGUMENTS = ["--HistoryManager.enabled=False", f"--IPKernelApp.code_to_run={_START}"]


def _end(status: int | None) -> str:
    """How a process ended, from its exit status."""
    if status is None:
        return ""
    if status >= 0:
        return f", with exit status {status}"
    name = {each.value: each.name for each in signal.Signals}.get(-status, -status)
    hint = "; the system sends it when memory runs out" if name == "SIGKILL" else ""
    return f", of signal {name} ({signal.strsignal(-status)}){hint}"


class Interrupted(SwaybenchError):
    """By Ctrl-C."""


class _Client(AsyncKernelClient):
    """Stays connected from one notebook to the next. A new connection waits 0.2 s for silence."""

    _heard = False

    def start_channels(self, *_: Any, **__: Any) -> None:
        super().start_channels(stdin=False, hb=False, control=False)

    async def wait_for_ready(self, timeout: float | None = None) -> None:
        """Until outputs reach it. The kernel then takes requests in their order, whenever it can."""
        while not self._heard:
            if not await self.is_alive():
                raise RuntimeError("the kernel died")
            self.kernel_info()
            with suppress(Empty):
                self._heard = bool(await self.iopub_channel.get_msg(timeout=0.5))


class Kernel(KernelManager):
    """One process for all the notebooks, emptied between them, so that the imports are paid for once."""

    interrupts = 0
    _lent: _Client | None = None

    def format_kernel_cmd(self, extra_arguments: list[str] | None = None) -> list[str]:
        return [sys.executable, "-c", _LAUNCH, "-f", self.connection_file, *_ARGUMENTS]

    def client(self, **_: Any) -> Any:
        self._lent = self._lent or _Client(**self.get_connection_info(session=True), parent=self)
        return self._lent

    async def _async_wait(self, pollinterval: float = 0.1) -> None:
        await super()._async_wait(pollinterval / 20)  # for a killed kernel to be gone

    def _interrupt(self, *_: object) -> None:
        """Ctrl-C is Jupyter's Stop, and a second ends the kernel. Raised here, it would break sockets."""
        self.interrupts += 1
        process = self.provisioner.process  # type: ignore[union-attr]
        if self.interrupts > 1:
            process.kill()
        elif os.name == "posix":
            process.send_signal(signal.SIGINT)
            print("\nStopping. Ctrl-C again stops now, and loses any calls in flight.", file=sys.stderr)
        else:
            self.interrupt_kernel()

    def _unless_interrupted(self, **_: object) -> None:
        if self.interrupts:
            raise Interrupted(_RESUME)

    def meanwhile(self, code: str) -> None:
        """Have it run this before its next notebook, and do not wait."""
        self.client().execute(code, silent=True)

    def run(self, notebook: Path, executed: Path, parameters: dict[str, str]) -> None:
        import papermill  # here, so that the kernel is starting meanwhile
        from nbclient.exceptions import DeadKernelError

        executed.parent.mkdir(parents=True, exist_ok=True)
        # papermill treats its paths as format strings.
        paths = [str(path.resolve()).replace("{", "{{").replace("}", "}}") for path in (notebook, executed)]
        process = self.provisioner.process  # type: ignore[union-attr]
        usual = signal.signal(signal.SIGINT, self._interrupt)
        try:
            papermill.execute_notebook(
                *paths,
                parameters,
                kernel_name="python3",
                language="python",
                km=self,
                progress_bar=False,
                request_save_on_cell_execute=False,
                stderr_file=sys.stderr,
                on_cell_start=self._unless_interrupted,
            )
        except papermill.PapermillExecutionError as error:
            if error.ename == "Stopped":
                raise Interrupted(error.evalue) from None
            self._unless_interrupted()
            if error.ename == "InputError":
                raise InputError(error.evalue) from None
            if error.ename in ("SwaybenchError", "OSError", "PermissionError"):
                raise SwaybenchError(error.evalue) from None
            raise SwaybenchError(
                f"{notebook.name} failed: {error.ename}: {error.evalue} (see {executed})"
            ) from None
        except (DeadKernelError, RuntimeError):
            self._unless_interrupted()
            raise SwaybenchError(f"the kernel died in {notebook.name}{_end(process.poll())}") from None
        finally:
            signal.signal(signal.SIGINT, usual)
        self._unless_interrupted()
        self.meanwhile("get_ipython().reset()")


@contextmanager
def own_kernel(scheduler: str | None = None) -> Iterator[Kernel]:
    """A kernel of this very interpreter, whatever kernels are registered or named in a notebook."""
    # nbformat would import these by way of jsonschema, and wait 2 s for grammars that no notebook needs.
    for name in ("rfc3987_syntax", "rfc3986_validator", "isoduration"):
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    variables = {PIPELINE_VARIABLE: "1", "TQDM_MININTERVAL": "1" if sys.stderr.isatty() else "30"}
    variables |= {SCHEDULER_VARIABLE: scheduler} if scheduler else {}
    with tempfile.TemporaryDirectory() as folder:
        sockets = {"transport": "ipc", "ip": f"{folder}/k"} if os.name == "posix" else {}
        kernel = Kernel(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=f"{folder}/kernel.json",
            **sockets,
        )
        kernel.start_kernel(env=os.environ | variables)
        try:
            yield kernel
        except KeyboardInterrupt:
            raise Interrupted(_RESUME) from None
        finally:
            kernel.client().stop_channels()
            if kernel.has_kernel:
                kernel.shutdown_kernel(now=True)
