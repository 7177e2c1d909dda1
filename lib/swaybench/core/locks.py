"""One writer for each run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from swaybench.core.errors import InputError

# A kernel outlives a killed command by about a second, and a resume should not be refused for that.
_PATIENCE_S = 4


@contextmanager
def exclusive(folder: Path, part: str) -> Iterator[None]:
    """Holds `part` of a run. The system frees the lock when its process ends, however it ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / f"{part}.lock", thread_local=False)
    try:
        lock.acquire(timeout=_PATIENCE_S)
    except Timeout:
        raise InputError(
            f"{folder} is in use by another run or notebook, or by calls that are still in flight. "
            "Wait for it, stop it, or choose another run id."
        ) from None
    try:
        yield
    finally:
        lock.release()
