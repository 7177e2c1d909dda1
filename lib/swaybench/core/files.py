"""Reading text, writing whole files, and hashing."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bs4 import UnicodeDammit

from swaybench.core.errors import InputError

_ENCODINGS = (None, "utf-8", "utf-16le", "utf-16be", "windows-1252")  # None: the file is empty


def bundled(*parts: str) -> Path:
    """A path among the shipped notebooks/ and params/: inside a wheel, or at the top of a checkout."""
    package = Path(__file__).parents[1]
    in_wheel = package / "workspace_files"
    return (in_wheel if in_wheel.is_dir() else package.parents[1]).joinpath(*parts)


def check_size(path: Path, limit_mb: int) -> None:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > limit_mb * 1_000_000:
        raise InputError(f"{path}: larger than the limit of {limit_mb} MB")


def read_text(path: Path, limit_mb: int) -> str:
    """A file that a person saved, in UTF-8, UTF-16 or Windows-1252."""
    check_size(path, limit_mb)
    # In this order, because guessing by content takes some valid UTF-8 for Windows-1252.
    read = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    if read.unicode_markup is None or read.original_encoding not in _ENCODINGS:
        raise InputError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252")
    return read.unicode_markup


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def digest(*parts: object) -> str:
    """The sha256 of JSON values. Trial ids and seeds come from it, so its form is part of the run format."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_name(name: str) -> str:
    """A study's name or a run id. Both name folders, on any system."""
    name = unicodedata.normalize("NFC", name)
    if not re.fullmatch(r"\w([\w .-]{0,78}\w)?", name):
        raise InputError(
            f"'{name}' cannot name a folder: use up to 80 letters, digits, spaces, `.`, `-` and `_`, "
            "with a letter or digit at each end"
        )
    return name
