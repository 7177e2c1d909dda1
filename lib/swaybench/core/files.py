"""Reading text, writing whole files, and hashing."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from swaybench.core.errors import InputError

# What spreadsheets and editors save today. Among rarer encodings, a short file is more often misjudged.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5"),
)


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


def _encoding_of(data: bytes) -> str:
    """Mostly UTF-8 is UTF-8, so that a stray byte is refused and does not garble every other letter."""
    if data.isascii() and b"\0" not in data:
        return "utf-8"
    import chardet  # which is slow to start

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, prefer_superset=True)
    if (encoding := found["encoding"] or "utf-8").lower().startswith("utf"):
        return encoding
    text = data.decode(errors="ignore")
    n_letters, n_strays = len(text) - len(text.encode("ascii", "ignore")), len(data) - len(text.encode())
    return "utf-8" if 2 * n_letters >= n_strays else encoding


def decoded(path: Path, limit_mb: int, encoding: str | None = None) -> tuple[str, str]:
    """The text of a file that a person saved, and the encoding that it was read in."""
    check_size(path, limit_mb)
    data = path.read_bytes()
    encoding = encoding or _encoding_of(data)
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except UnicodeDecodeError as error:
        lines = re.split(r"\r\n?|\n", error.object[: error.start].decode(encoding, "replace"))
        raise InputError(
            f"{path}, line {len(lines)}: the byte after '{lines[-1][-30:]}' is not text in {encoding}; "
            "retype that character and save the file as UTF-8, or give a sheet's `encoding`"
        ) from None


def read_text(path: Path, limit_mb: int) -> str:
    return decoded(path, limit_mb)[0]


def read_json(path: Path) -> str:
    """A user's schema or tools, with the keys in their order, and without the file's own spacing."""
    try:
        return json.dumps(json.loads(read_text(path, 2)), ensure_ascii=False, allow_nan=False)
    except (ValueError, RecursionError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{path}: not valid JSON: {error}") from None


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
