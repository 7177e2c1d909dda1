"""What was understood of a file: used, ignored and assumed, each with the study key that overrides it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import pandas as pd

from swaybench.core.errors import InputError, problem_list
from swaybench.core.files import check_size, decoded
from swaybench.core.prompt import Prompt

Source: TypeAlias = Path | pd.DataFrame
Problem = tuple[int, str]  # a row, and the whole of what to say of it
Kind = Literal["used", "ignored", "assumed", "warning", "prompt"]

MAX_MB = 200
RARE = 3  # a name is rare beside one that is on this many times its rows
MAX_COMPARED = 300  # names; past it, only letter case and punctuation are compared


class Note(NamedTuple):
    file: str
    kind: Kind
    text: str
    key: str  # as the study would give it, such as `questions.columns`


def some(names: Iterable[object], shown: int = 8, quote: str = "'") -> str:
    """The first few names, and how many more there are."""
    every = [" ".join(str(name).split()) for name in names]
    listed = ", ".join(f"{quote}{name[:60]}{'…' * (len(name) > 60)}{quote}" for name in every[:shown])
    return listed + (f" and {len(every) - shown:,} more" if len(every) > shown else "")


def rows_named(rows: Collection[int]) -> str:
    """`row 3`, `rows 3, 4, 7 to 90`."""
    parts: list[object] = []
    for _, pairs in groupby(enumerate(sorted(rows)), lambda pair: pair[1] - pair[0]):
        run = [row for _, row in pairs]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 3 else run
    return f"row{'s' * (len(rows) > 1)} {some(parts, 50, quote='')}"


def near_duplicates(counts: Mapping[str, int]) -> dict[str, str]:
    """Each name that few rows carry, with the common one that it is nearly. `v8` and `v9` are not near."""
    bare = {
        name: re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold()) or name for name in counts
    }
    commonest = {bare[name]: name for name in sorted(counts, key=lambda name: counts[name])}

    def alike(one: str, other: str) -> bool:
        same_numbers = re.findall(r"\d+", one) == re.findall(r"\d+", other)
        return same_numbers and SequenceMatcher(None, one[:100], other[:100]).ratio() >= 0.8

    found = {}
    for name, n in counts.items():
        others = [commonest[bare[name]], *(commonest.values() if len(counts) <= MAX_COMPARED else ())]
        near = (each for each in others if counts[each] >= RARE * n and alike(bare[name], bare[each]))
        if meant := next(near, None):
            found[name] = meant
    return found


class Account:
    """The notes on one file. `section` is its part of the study, which a note's `key` is under.

    Errors name the file by its path, as `where`. Notes reach the report, so they hold only its name.
    """

    def __init__(self, source: Source | str, section: str = "") -> None:
        self.section = section
        self.where = f"the DataFrame of {section or 'the sheet'}"
        self.name = "DataFrame"
        if not isinstance(source, pd.DataFrame):
            self.where, self.name = str(source), Path(source).name
        self.notes: list[Note] = []
        # By header, the cells that the file holds as numbers. Their decimal mark is known to be a point.
        self.numbers = defaultdict[str, set[str]](set)

    def note(self, kind: Kind, text: str, key: str = "") -> None:
        note = Note(self.name, kind, text, f"{self.section}.{key}".lstrip(".") if key else "")
        if note not in self.notes:
            self.notes.append(note)

    def opening(self, path: Path) -> bytes:
        """The first bytes, which tell a file's format whatever its name."""
        check_size(path, MAX_MB)
        with path.open("rb") as file:
            return file.read(4)

    def text(self, path: Path, stated: str | None) -> str:
        text, encoding = decoded(path, MAX_MB, stated)
        if not (stated or encoding.lower().startswith("utf") or text.isascii()):
            letters = some(dict.fromkeys(re.findall(r"[^\x00-\x7f]", text)), 12, quote="")
            self.note("assumed", f"the encoding is {encoding}, which gives {letters}", "encoding")
        if text.startswith("```") and text.rstrip().endswith("```"):  # copied from a chat, with its fence
            return text.rstrip().removesuffix("```")[text.find("\n") :]
        return text.rstrip("\x1a")

    def columns(self, table: pd.DataFrame, roles: Mapping[str, str], why: str = "") -> None:
        """Which column became what, by header. Every other that holds anything is ignored."""
        used = [
            f"'{header}'" + (f" as {role}" if role != header.casefold() else "")
            for header, role in roles.items()
        ]
        self.note("used", f"columns {some(used, 30, quote='')}", "columns")
        filled = (table != "").any()
        if empty := [header for header in roles if not filled[header]]:
            self.note("warning", f"nothing stands under {some(empty)}", "columns")
        if others := [header for header in table if header not in roles and filled[header]]:
            self.note("ignored", f"column{'s' * (len(others) > 1)} {some(others, 30)}{why}", "columns")

    def check_names(self, what: str, names: pd.Series) -> None:
        """Warns of near duplicates among a column's cells, which are indexed by their rows."""
        for rare, meant in list(near_duplicates(names[names != ""].value_counts().to_dict()).items())[:20]:
            rows = rows_named(names.index[names == rare].tolist())
            self.note("warning", f"the {what} '{rare}' is only on {rows}; did you mean '{meant}'?")

    def refusal(self, *problems: str) -> InputError:
        return problem_list(self.where, problems)

    def bad_rows(self, problems: Sequence[Problem], skip: bool) -> set[int]:
        """Refuses the file for these problems or, with `skip`, lists them and returns their rows."""
        texts = list(dict.fromkeys(text for _, text in sorted(problems, key=lambda each: each[0])))
        if texts and not skip:
            cure = " (`skip_bad_rows: true` leaves such rows out, and lists them)" * bool(self.section)
            raise InputError(f"{self.refusal(*texts)}{cure}")
        self.notes += [Note(self.name, "ignored", text, f"{self.section}.skip_bad_rows") for text in texts]
        return {row for row, _ in problems}

    def show(self, prompt: Prompt) -> None:
        """One prompt, as it will be sent."""
        self.note("prompt", "\n\n".join(f"[{each['role']}]\n{each['content']}" for each in prompt.messages))


def intake_table(*accounts: Account) -> pd.DataFrame:
    """The table `intake`: a row for each note."""
    return pd.DataFrame([note for each in accounts for note in each.notes], columns=Note._fields, dtype="str")
