"""Making a workspace: the notebooks, studies and banks, as files that their owner may edit."""

import itertools
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from swaybench.core.errors import InputError
from swaybench.core.files import bundled
from swaybench.core.notebooks import read_cells

_IGNORED = "outputs/\nprivate/\n.ipynb_checkpoints/\n.chosen-study.json\n"
_IMPORT = re.compile(
    r"^(?:from swaybench\b[\w.]* import (?:\([^)]*\)|[\w, ]+)|import swaybench\b[\w.]*)", re.M
)


def workspace_of(folders: Iterable[Path]) -> Path | None:
    """The first of these folders that is a workspace."""
    return next((each for each in folders if (each / "notebooks/01_generate_prompts.ipynb").is_file()), None)


def outputs(out: str | os.PathLike[str] | None) -> Path:
    """`out`, or else `outputs` in the workspace that holds the working folder, or else in that folder."""
    if out is not None:
        return Path(out).expanduser()
    return (workspace_of([Path.cwd(), *Path.cwd().parents]) or Path.cwd()) / "outputs"


def report_link(report: Path, here: Path) -> dict[str, str]:
    """For a notebook in the folder `here`, to display raw."""
    address = quote(Path(os.path.relpath(report, here)).as_posix())
    return {"text/html": f'<p><a href="{address}">Open the report</a></p>'}


def cells(notebook: Path, *kinds: str) -> list[str]:
    """The text of its cells of these kinds, which running and saving a notebook does not change."""
    return [
        cell["source"]
        for cell in read_cells(notebook)
        if cell["cell_type"] in kinds and cell["source"].strip()
    ]


def numbered(folder: Path) -> list[Path]:
    """The notebooks of the series, such as `11_costs.ipynb`, without the copies that JupyterLab makes."""
    return sorted(
        path for path in folder.glob("[0-9][0-9]_*.ipynb") if not re.search(r"-Copy\d+$", path.stem)
    )


def check_imports(notebook: Path) -> None:
    """Refuse a notebook that imports from swaybench what is not there."""
    for cell in cells(notebook, "code"):
        for statement in _IMPORT.findall(cell):
            try:
                exec(statement, {})
            except SyntaxError:
                continue
            except ImportError as error:
                raise InputError(
                    f"{notebook} imports what swaybench no longer has ({str(error).partition(' (')[0]}). Run "
                    f"`swaybench init --update` on its workspace, {notebook.parents[1]}: that refreshes the "
                    "notebooks, and keeps the old ones beside them"
                ) from None


def set_notebooks_aside(folder: Path) -> list[Path]:
    """Rename those that differ from the bundled ones, to names that nothing runs. Returns the new names."""
    if not (folder / "notebooks").is_dir():
        raise InputError(f"{folder} has no notebooks/ to update; name the workspace's folder")
    kept = []
    for new in sorted(bundled("notebooks").glob("*.ipynb")):
        if not (own := folder / "notebooks" / new.name).is_file():
            continue
        with suppress(InputError):
            if cells(own, "code", "markdown", "raw") == cells(new, "code", "markdown", "raw"):
                continue
        names = (own.with_name(f"old{n if n > 1 else ''}_{own.name}") for n in itertools.count(1))
        kept.append(own.rename(next(name for name in names if not name.exists())))
    return kept


def init_workspace(folder: Path, parts: Iterable[str] = ("notebooks", "params")) -> tuple[int, int]:
    """Copy what is missing, and overwrite nothing. Returns how many files were written and kept."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder")
    shipped = [
        path
        for part in parts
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
