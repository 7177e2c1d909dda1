"""What each table's rows and columns mean, from the `columns.yaml` of the runs and of every measure."""

from functools import cache
from pathlib import Path

import yaml

from swaybench.measures.registry import MEASURES

Words = dict[str, dict[str, str]]  # `tables` and `columns`, each by name


@cache
def _files() -> list[Words]:
    here = Path(__file__).parent
    paths = [here.parent / "runs", *(here / measure.name for measure in MEASURES)]
    return [
        yaml.safe_load(file.read_text(encoding="utf-8"))
        for path in paths
        if (file := path / "columns.yaml").is_file()
    ]


def row_meaning(table: str) -> str:
    """What a row of the table stands for."""
    return next((words["tables"][table] for words in _files() if table in words["tables"]), "")


def column_meaning(table: str, column: str) -> str:
    """The words for `table.column`; else for the column, by the table's own measure if it has any."""
    files = sorted(_files(), key=lambda words: table not in words["tables"])
    for key in (f"{table}.{column}", column):
        for words in files:
            if key in words["columns"]:
                return words["columns"][key]
    if column.startswith("exact_"):
        return f"Forced only: {column.removeprefix('exact_')} from the probabilities, free of sampling noise."
    if "_with_judge" in column:
        return f"{column.replace('_with_judge', '')}, with the judge's readings counted."
    return ""
