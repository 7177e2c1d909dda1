"""A study's attempts, in `OUT/<name>/.attempts`. With no manifest there, nothing takes one for a run."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from swaybench.core.errors import InputError
from swaybench.core.files import write_text

Record = dict[str, Any]
Parts = list[list[str]]  # a prompt as it is written: the name and the text of each part


class Attempts:
    """Each has a folder, named by its number, with its record, its marked cases and its prompts' texts."""

    def __init__(self, study_folder: Path) -> None:
        self.folder = study_folder / ".attempts"

    def _read(self, name: str) -> Any:
        try:
            return json.loads((self.folder / name).read_bytes())
        except (ValueError, FileNotFoundError):
            raise InputError(
                f"{self.folder / name} is damaged or missing. Restore it, or delete {self.folder}: runs then "
                "take every case for unseen"
            ) from None

    def _write(self, name: str, value: object) -> None:
        write_text(self.folder / name, json.dumps(value))

    def records(self) -> list[Record]:
        """Oldest first."""
        folders = (path.parent.name for path in self.folder.glob("*/attempt.json"))
        return [
            self._read(f"{each}/attempt.json") for each in sorted(filter(str.isdecimal, folders), key=int)
        ]

    def cases(self, number: int) -> pd.DataFrame:
        return pd.DataFrame(self._read(f"{number}/cases.json"))

    def files(self, record: Record) -> list[tuple[str, str, str, Path]]:
        """Each part of each prompt: their names, the text, and the file that holds the text alone."""
        parts = [(name, *part) for name, parts in record["prompts"].items() for part in parts]
        names = (
            re.sub(r"\W+", "-", f"{at} {name[:40]} {part}") for at, (name, part, _) in enumerate(parts, 1)
        )
        folder = self.folder / str(record["attempt"])
        return [(a, b, text, folder / f"{name}.txt") for (a, b, text), name in zip(parts, names, strict=True)]

    def save(self, record: Record, cases: pd.DataFrame | None = None) -> None:
        """The record goes last, so that an attempt which has one has the rest."""
        for *_, text, path in self.files(record):
            write_text(path, f"{text}\n")
        if cases is not None:
            self._write(f"{record['attempt']}/cases.json", cases.to_dict("list"))
        self._write(f"{record['attempt']}/attempt.json", record)

    @property
    def seen(self) -> set[str]:
        """The hashes of every id and text that any attempt has had."""
        begun = (self.folder / "seen.json").exists() or any(self.folder.glob("*/attempt.json"))
        return set(self._read("seen.json")) if begun else set()

    @property
    def held(self) -> set[str]:
        """The hashes of every text that any attempt has held out."""
        return set(self._read("held.json")) if (self.folder / "held.json").exists() else set()

    def see(self, hashes: Iterable[str], held: Iterable[str]) -> None:
        self._write("held.json", sorted(self.held.union(held)))
        self._write("seen.json", sorted(self.seen.union(hashes)))
