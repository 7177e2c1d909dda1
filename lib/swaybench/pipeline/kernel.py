"""Running notebooks with papermill, on this environment's own kernel."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import papermill
from jupyter_client import AsyncKernelClient, KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient.exceptions import DeadKernelError

from swaybench.core.errors import InputError, SwaybenchError

# After Ctrl-C the kernel still waits for the calls in flight, which are paid for.
_SHUTDOWN_S = 120


class Kernel(KernelManager):
    """One process for all the notebooks, emptied between them, so that the imports are paid for once."""

    def client(self, **kwargs: Any) -> Any:
        self._lent = AsyncKernelClient(**self.get_connection_info(session=True), parent=self, **kwargs)
        return self._lent

    def _forget_variables(self) -> None:
        self._lent.stop_channels()
        client = self.blocking_client()
        client.start_channels()
        client.execute("get_ipython().reset()", silent=True, reply=True)
        client.stop_channels()

    def run(self, notebook: Path, executed: Path, parameters: dict[str, str]) -> None:
        executed.parent.mkdir(parents=True, exist_ok=True)
        # papermill treats its paths as format strings.
        paths = [str(path.resolve()).replace("{", "{{").replace("}", "}}") for path in (notebook, executed)]
        try:
            papermill.execute_notebook(
                *paths,
                parameters,
                kernel_name="python3",
                km=self,
                progress_bar=False,
                stderr_file=sys.stderr,
                start_timeout=300,
            )
        except papermill.PapermillExecutionError as error:
            if error.ename == "InputError":
                raise InputError(error.evalue) from None
            if error.ename in ("SwaybenchError", "OSError", "PermissionError"):
                raise SwaybenchError(error.evalue) from None
            raise SwaybenchError(
                f"{notebook.name} failed: {error.ename}: {error.evalue} (see {executed})"
            ) from None
        except DeadKernelError:
            raise SwaybenchError(f"the kernel died in {notebook.name}, perhaps for want of memory") from None
        self._forget_variables()


@contextmanager
def own_kernel(variables: dict[str, str]) -> Iterator[Kernel]:
    """A kernel of this very interpreter, whatever kernels are registered or named in a notebook."""
    with tempfile.TemporaryDirectory() as folder:
        sockets = {"transport": "ipc", "ip": f"{folder}/k"} if os.name == "posix" else {}
        kernel = Kernel(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=f"{folder}/kernel.json",
            shutdown_wait_time=_SHUTDOWN_S,
            **sockets,
        )
        kernel.start_kernel(env=os.environ | variables, extra_arguments=["--HistoryManager.enabled=False"])
        try:
            yield kernel
        except KeyboardInterrupt:
            print(
                "\nStopping once the replies in flight are stored; Ctrl-C again stops now.", file=sys.stderr
            )
            kernel.shutdown_kernel()
            raise
        finally:
            if kernel.has_kernel:
                kernel.shutdown_kernel(now=True)
