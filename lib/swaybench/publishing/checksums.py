"""Checks a swaybench site's files against its SHA256SUMS: python verify.py [FOLDER]

Every site holds a copy of this file as verify.py, so it uses the standard library alone.
"""

from __future__ import annotations

import hashlib
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

SUMS = "SHA256SUMS"
ZIP = "site.zip"  # all the rest, with the checksums, as one download
ZIPPED = "site/"  # the one folder in it
WORK = ".swaybench-work"  # where a new site is made, before it takes the old one's place
LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")  # what a file browser leaves in any folder
# At the top of the folder, these belong to whoever hosts the site. They are kept, and not checked.
HOST_FILES = (".git", ".gitattributes", ".github", ".nojekyll", "CNAME")
CAVEAT = (
    "Checksums prove nothing unless this hash is kept elsewhere: whoever can change a file can make them "
    "again. Compare it with the hash that was recorded when the site was published."
)


def _digest(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    with file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def sha256(path: Path) -> str:
    return _digest(path.open("rb"))


def is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def _walk(path: Path) -> Iterator[Path]:
    if path.is_dir() and not path.is_symlink():
        for inner in path.iterdir():
            yield from _walk(inner)
    elif path.name not in LITTER:
        yield path


def site_files(folder: Path) -> list[str]:
    """The files that have checksums, or should have. No link is followed."""
    tops = [path for path in folder.iterdir() if path.name not in (SUMS, ZIP, WORK, *HOST_FILES)]
    return sorted(path.relative_to(folder).as_posix() for top in tops for path in _walk(top))


def write_sums(folder: Path) -> None:
    """In the format of sha256sum."""
    lines = [f"{sha256(folder / name)}  {name}\n" for name in site_files(folder)]
    (folder / SUMS).write_bytes("".join(lines).encode())


def write_zip(folder: Path) -> None:
    """With no times or owners in it, so that the same site gives the same file."""
    with zipfile.ZipFile(folder / ZIP, "w") as archive:
        for name in [SUMS, *site_files(folder)]:
            entry = zipfile.ZipInfo(ZIPPED + name)
            entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o100644 << 16
            entry.file_size = (folder / name).stat().st_size
            with (folder / name).open("rb") as source, archive.open(entry, "w") as target:
                shutil.copyfileobj(source, target)


def _zip_matches(folder: Path, listed: dict[str, str]) -> bool:
    """Nothing is unpacked, and no entry is read that is not of its file's size."""
    try:
        with zipfile.ZipFile(folder / ZIP) as archive:
            top = "" if SUMS in archive.namelist() else ZIPPED  # formats 1 and 2 have no folder
            return sorted(archive.namelist()) == sorted(top + name for name in listed) and all(
                archive.getinfo(top + name).file_size == (folder / name).stat().st_size
                and _digest(archive.open(top + name)) == expected
                for name, expected in listed.items()
            )
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError):
        return False


def top_hash(folder: Path) -> str:
    return sha256(folder / SUMS)


def faults(folder: Path) -> list[tuple[str, str]]:
    """Each file that is changed, missing or added. A name in SHA256SUMS is compared, and never opened."""
    if not is_plain_file(folder / SUMS):
        return [("missing", SUMS)]
    lines = (folder / SUMS).read_text(encoding="utf-8", errors="replace").splitlines()
    entries = [re.fullmatch(r"([0-9a-f]{64}) [ *](?:\./)?(.+)", line) for line in lines]
    listed = {entry[2]: entry[1] for entry in entries if entry}
    if not listed or len(listed) != len(lines):
        return [("changed", SUMS)]
    present = site_files(folder)
    found = [("missing", name) for name in sorted(listed.keys() - set(present))]
    for name in present:
        if name not in listed:
            found.append(("added", name))
        elif not is_plain_file(folder / name) or sha256(folder / name) != listed[name]:
            found.append(("changed", name))
    if not found and ((folder / ZIP).exists() or (folder / ZIP).is_symlink()):
        whole = is_plain_file(folder / ZIP) and _zip_matches(folder, listed | {SUMS: top_hash(folder)})
        return [] if whole else [("changed", ZIP)]
    return found


def printable(text: str) -> str:
    """Text from the folder must not steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def main(folder: Path) -> int:
    if found := faults(folder):
        for fault, name in found:
            print(f"{fault}: {printable(name)}")
        print("FAILED: the files are not those that the checksums list.")
        return 1
    print(f"All {len(site_files(folder)):,} files match their checksums.")
    print(f"Top hash: {top_hash(folder)}\n{CAVEAT}")
    print("To read the replies again and recompute the numbers: swaybench verify .")
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent))
