"""The data dictionary: every column of every download, with its type from the table itself."""

from collections.abc import Mapping

import pandas as pd
import pyarrow as pa

from swaybench.core.tables import arrow
from swaybench.publishing.archive import Archive
from swaybench.publishing.format import OPEN_LANE, TABLES
from swaybench.show.columns import column_meaning, row_meaning, words

DICTIONARY = "dictionary.csv"
OPEN_LANE_FILES = "open-lane/<year>.jsonl"
_TYPES = {
    "true or false": pa.types.is_boolean,
    "whole number": pa.types.is_integer,
    "number": pa.types.is_floating,
    "JSON list": pa.types.is_nested,
}


def _table(file: str) -> str:
    return "open_lane" if file == OPEN_LANE_FILES else file.rpartition("/")[2].partition(".")[0]


def described(file: str) -> str:
    """What a row of a file stands for."""
    return words(__package__)["tables"].get(_table(file)) or row_meaning(_table(file))


def _meaning(file: str, column: str) -> str:
    table, own = _table(file).replace("_recounts", "_counts"), words(__package__)["columns"]
    meaning = own.get(f"{table}.{column}") or own.get(column) or column_meaning(table, column)
    return meaning or ("A column of the task's own sheet." if table == "task_cases" else "")


def _type(kind: pa.DataType) -> str:
    return next((name for name, fits in _TYPES.items() if fits(kind)), "text")


def data_dictionary(archive: Archive, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    schemas = {name: arrow(table).schema for name, table in tables.items()}
    if archive.has("stability"):
        schemas[OPEN_LANE_FILES] = OPEN_LANE
    schemas |= {f"data/<run>/{name}.jsonl": each for name, each in TABLES.items() if archive.has(name)}
    rows = [
        (file, column.name, _type(column.type), _meaning(file, column.name))
        for file, schema in schemas.items()
        for column in schema
    ]
    return pd.DataFrame(rows, columns=["file", "column", "type", "meaning"], dtype="str")
