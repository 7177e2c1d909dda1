"""A run's files. A finished run's results are replaced only by whole new ones.

New results are made in `draft/`. Once whole, that becomes `.ready/`, and its parts take the old ones' places.
"""

import filecmp
import json
import shutil
from collections.abc import Collection
from pathlib import Path

MANIFEST = "manifest.json"
STORE = "store.sqlite"
DRAFT = "draft"
_READY = ".ready"
_PARTS = ("tables", "report", "notebooks", "summary.json", MANIFEST)


def part(folder: Path, name: str) -> Path:
    """A part of the results, also in an exchange that was killed halfway."""
    waiting = folder / _READY / name
    return waiting if waiting.exists() else folder / name


def settle(folder: Path) -> None:
    """Complete an exchange."""
    ready = folder / _READY
    if not ready.is_dir():
        return
    for name in _PARTS:
        if (ready / name).is_dir() and (folder / name).exists():
            (folder / name).rename(ready / f"old-{name}")
        if (ready / name).exists():
            (ready / name).replace(folder / name)
    shutil.rmtree(ready)


def begin_draft(folder: Path, tables: Collection[str]) -> None:
    """A draft with the finished run's manifest and executed notebooks, and these of its tables."""
    settle(folder)
    scratch = folder / f".{DRAFT}.partial"
    shutil.rmtree(scratch, ignore_errors=True)
    for name in ("tables", "report", "notebooks"):
        (scratch / name).mkdir(parents=True)
    kept = [path for path in folder.glob("tables/*") if path.stem in tables]
    for path in [folder / MANIFEST, *kept, *folder.glob("notebooks/*.*")]:
        if path.is_file():
            shutil.copyfile(path, scratch / path.relative_to(folder))
    scratch.rename(folder / DRAFT)


def _keep_what_holds(folder: Path) -> None:
    """A draft with no report or notebooks keeps the old ones, if its study and tables are unchanged."""
    draft = folder / DRAFT
    old, new = (json.loads((each / MANIFEST).read_bytes())["study"] for each in (folder, draft))
    names = [path.name for path in draft.glob("tables/*.parquet")]
    if old != new or filecmp.cmpfiles(folder / "tables", draft / "tables", names, shallow=False)[0] != names:
        return
    for name in ("report", "notebooks"):
        if any(folder.glob(f"{name}/*")) and not any(draft.glob(f"{name}/*")):
            shutil.copytree(folder / name, draft / name, dirs_exist_ok=True)
            if name == "report":  # the summary holds its findings
                shutil.copyfile(folder / "summary.json", draft / "summary.json")


def replace_by_draft(folder: Path) -> None:
    _keep_what_holds(folder)
    (folder / DRAFT).rename(folder / _READY)
    settle(folder)
