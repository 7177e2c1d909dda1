"""What a cell holds: any value as the text that its owner sees, and that text as a name or a number."""

import ast
import datetime
import json
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from swaybench.inputs.sheets.account import Problem

MAX_COLUMNS = 500
MAX_UNPACKED_MB = 300
MAX_TEXT = 50_000  # characters in a cell of a question or a case
FAILED_FORMULAS = ("#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#ERROR!", "#SPILL!")

_UNSEEN = re.compile("[\x00\u200b\ufeff]")
_NUMBER = re.compile(r"\+?([-−]?)(\d+)(?:\.(\d*)|,(\d\d?))?")  # not 1,000, which may be a thousand


def plain(header: str) -> str:
    """A header without its letter case and punctuation: `Option A:` is `option_a`."""
    return "_".join(re.findall(r"[^\W_]+", header.casefold())) or header.strip()


def tidy_cell(cell: str) -> str:
    """A name or a question without the unseen differences that copying and saving bring."""
    return _UNSEEN.sub("", unicodedata.normalize("NFC", cell).replace("\xa0", " ")).strip()


def by_value(cell: str) -> str:
    """One spelling of a number: `1.0`, `1,00` and `+01` are `1`. Other text stays as it is."""
    if not (number := _NUMBER.fullmatch(cell)):
        return cell
    digits = f"{number[2].lstrip('0') or 0}.{number[3] or number[4] or ''}".rstrip("0").rstrip(".")
    return f"-{digits}" if number[1] and digits != "0" else digits


def _for_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else as_text(value)


def as_text(value: Any, verbatim: bool = False) -> str:
    """7 and 2026-01-02, not 7.0 and 2026-01-02 00:00:00. A dict is JSON, and a list is parted by `|`.

    Space around text is dropped. If `verbatim`, an indent stays, and a list is JSON too.
    """
    if isinstance(value, str):
        text = value if value.isascii() else value.encode(errors="backslashreplace").decode()
        indent = text[: len(text) - len(text.lstrip())].rpartition("\n")[2] if verbatim else ""
        return (indent + text.strip()).rstrip() if indent.startswith(("  ", "\t")) else text.strip()
    if isinstance(value, list | tuple | np.ndarray) and not verbatim:
        return " | ".join(map(as_text, value))
    if isinstance(value, dict | list | tuple | np.ndarray):
        return as_text(json.dumps(value, ensure_ascii=False, default=_for_json))
    if pd.isna(value):
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float):
        return f"{value:.15g}"
    return str(value).removesuffix(".0") if isinstance(value, np.floating) else str(value)


def as_json(cell: str) -> str:
    """pandas saves a dict or a list as Python prints it. Any other text stays as it is."""
    try:
        return json.dumps(ast.literal_eval(cell), ensure_ascii=False) if re.match(r"\[?\{'", cell) else cell
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell


def unfit_cells(table: pd.DataFrame, headers: Iterable[str]) -> list[Problem]:
    """The cells under these headers that cannot be asked."""
    return [
        (row, f"row {row}, column '{header}': {problem}")
        for header in headers
        for problem, unfit in (
            (f"past the limit of {MAX_TEXT:,} characters", table[header].str.len() > MAX_TEXT),
            ("a failed formula, such as #N/A", table[header].isin(FAILED_FORMULAS)),
        )
        for row in table.index[unfit].tolist()
    ]
