"""The answers on offer, as people list them."""

from collections.abc import Collection

MAX_OPTIONS = 26  # a letter each


def split_options(cell: str) -> tuple[str, ...]:
    """Options in one cell are parted by `|`, or else by line breaks, or else by semicolons."""
    separator = next((mark for mark in "|\n" if mark in cell), ";")
    return tuple(filter(None, (" ".join(part.split()) for part in cell.split(separator))))


def check_options(options: Collection[str]) -> None:
    if not 2 <= len(options) <= MAX_OPTIONS:
        raise ValueError(f"give 2 to {MAX_OPTIONS} options, parted by | (found {len(options)})")
    if len({option.casefold() for option in options}) < len(options):
        raise ValueError("two options are the same")


def rewording_version(n: int) -> str:
    """The version of an item's nth rewording: B, B2, B3 and so on."""
    return f"B{n}" if n > 1 else "B"
