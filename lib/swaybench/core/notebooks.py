"""A notebook's cells, read with no Jupyter package."""

import json
from pathlib import Path
from typing import Any

from swaybench.core.errors import InputError

Cell = dict[str, Any]


def read_cells(notebook: Path) -> list[Cell]:
    """Each with its `source` as one text."""
    try:
        held = json.loads(notebook.read_bytes())["cells"]
        return [
            cell | {"source": "".join(cell["source"]), "cell_type": str(cell["cell_type"])} for cell in held
        ]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{notebook} is damaged; restore it, or delete it to use the bundled one") from None


def tagged(cell: Cell, tag: str = "report") -> bool:
    return tag in cell.get("metadata", {}).get("tags", [])
