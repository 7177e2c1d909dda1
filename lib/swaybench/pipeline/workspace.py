"""Making a workspace: the notebooks, studies and banks, as files that their owner may edit."""

import shutil
from pathlib import Path

from swaybench.core.errors import InputError
from swaybench.core.files import bundled

_IGNORED = "outputs/\nprivate/\n.ipynb_checkpoints/\n.chosen-study.json\n"


def init_workspace(folder: Path) -> tuple[int, int]:
    """Copy what is missing, and overwrite nothing. Returns how many files were written and kept."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder")
    shipped = [
        path
        for part in ("notebooks", "params")
        for path in bundled(part).rglob("*")
        if path.is_file()
        and not {".ipynb_checkpoints", ".chosen-study.json", "private"}
        & set(path.relative_to(bundled()).parts)
    ]
    missing = {path: to for path in shipped if not (to := folder / path.relative_to(bundled())).exists()}
    for path, to in missing.items():
        to.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, to)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text(_IGNORED, encoding="utf-8")
    return len(missing), len(shipped) - len(missing)
