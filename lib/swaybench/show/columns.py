"""What each table's rows and columns mean."""

from functools import cache
from importlib.resources import files

import yaml


@cache
def words(package: str = "swaybench.show") -> dict[str, dict[str, str]]:
    """A package's `tables` and `columns`, each by name."""
    return yaml.safe_load(files(package).joinpath("columns.yaml").read_text(encoding="utf-8"))


def row_meaning(table: str) -> str:
    """What a row of the table stands for."""
    return words()["tables"].get(table, "")


def column_meaning(table: str, column: str) -> str:
    columns = words()["columns"]
    if meaning := columns.get(f"{table}.{column}") or columns.get(column):
        return meaning
    if column.startswith("exact_") and (meaning := column_meaning(table, column.removeprefix("exact_"))):
        return f"{meaning} Forced only, from the probabilities."
    if "_with_judge" in column and (meaning := column_meaning(table, column.replace("_with_judge", ""))):
        return f"{meaning} The judge's readings are counted."
    return ""
