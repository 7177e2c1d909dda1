"""The `swaybench` command. Each command imports its work when called, so that `--help` is quick."""

import atexit
import errno
import gc
import io
import os
import sys

import typer

from swaybench.cli import archive, banks, studies, task
from swaybench.cli.common import BAD_INPUT, UNFINISHED
from swaybench.core.errors import InputError, SwaybenchError

app = typer.Typer(
    help="Measure whether a language model can be trusted with decisions.",
    epilog="Exit status: 0 finished; 2 bad input, nothing spent; 3 a failed gate, or drift with "
    "--fail-on-drift; 4 waiting for a batch; any other, unfinished and resumable.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, keys among them
)
app.add_typer(studies.app)
app.add_typer(task.app)
app.add_typer(archive.app)
app.add_typer(banks.app)


def _fail(message: object, status: int) -> None:
    print(f"swaybench: {message}", file=sys.stderr)
    sys.exit(status)


def main() -> None:
    gc.set_threshold(50_000)  # importing makes many objects, and collects none
    atexit.register(gc.freeze)  # nor need they be searched on the way out
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own holds on to 100 MB that is free
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # idle threads spin for 2^20 cycles, not 0.1 s
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a finished run must not fail on printing a finding
    try:
        app()
    except InputError as error:
        _fail(error, BAD_INPUT)
    except SwaybenchError as error:
        _fail(error, UNFINISHED)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            _fail(
                "the disk is full. Stored replies are safe: free some space and run the same command again.",
                UNFINISHED,
            )
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error, UNFINISHED)
