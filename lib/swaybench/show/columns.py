"""What each table's rows and columns mean."""

from functools import cache
from pathlib import Path

import yaml

Words = dict[str, dict[str, str]]  # `tables` and `columns`, each by name


@cache
def _words() -> Words:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))


def row_meaning(table: str) -> str:
    """What a row of the table stands for."""
    return _words()["tables"].get(table, "")


def column_meaning(table: str, column: str) -> str:
    columns = _words()["columns"]
    if meaning := columns.get(f"{table}.{column}") or columns.get(column):
        return meaning
    if column.startswith("exact_") and (meaning := column_meaning(table, column.removeprefix("exact_"))):
        return f"{meaning} Forced only, from the probabilities."
    if "_with_judge" in column and (meaning := column_meaning(table, column.replace("_with_judge", ""))):
        return f"{meaning} The judge's readings are counted."
    return ""
