"""Putting a new site in the place of the old one, without harm to either."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from swaybench.publishing.checksums import HOST_FILES, WORK


def site_entries(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.name not in (WORK, *HOST_FILES)]


def _move(source: Path, target: Path) -> None:
    for path in site_entries(source):
        path.rename(target / path.name)


def settle(folder: Path) -> None:
    """Finish an exchange whose old site is all moved out, undo any other, and clear the work away."""
    work = folder / WORK
    if work.is_symlink() or not work.is_dir():
        return
    if (work / "ready").is_dir():
        _move(work / "ready", folder)
    elif (work / "old").is_dir():
        _move(work / "old", folder)
    if (work / "old").is_dir():  # a half-deleted old site must never be taken for one to put back
        (work / "old").rename(work / "spent")
    shutil.rmtree(work)


@contextmanager
def replacing_site(folder: Path) -> Iterator[Path]:
    """An empty folder whose contents take the place of the site in `folder` if the block succeeds.

    It is inside `folder`, which may be a mount point, a git checkout or the shell's own folder.
    """
    work, existed = folder / WORK, folder.exists()
    (work / "new").mkdir(parents=True)
    work.chmod(0o700)  # a web server must not serve what is not yet checked
    try:
        yield work / "new"
        (work / "old").mkdir()
        _move(folder, work / "old")
        (work / "new").rename(work / "ready")
    finally:
        settle(folder)
        if not existed:
            with suppress(OSError):
                folder.rmdir()  # only if it is empty
