"""The language bank as a sheet for a bilingual reviewer, and the corrections read back."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, get_args

import pandas as pd
import yaml

import swaybench
from swaybench.core.errors import InputError, problem_list, suggest
from swaybench.core.files import digest, write_text
from swaybench.core.languages import code_of, in_order, language_code, language_name
from swaybench.core.tables import write_table
from swaybench.inputs.sheets.account import Account, some
from swaybench.inputs.sheets.cells import plain
from swaybench.inputs.sheets.filling import check_all_shown
from swaybench.inputs.sheets.table import read_table
from swaybench.inputs.yamlfile import checked, one_line
from swaybench.suites.languages.keys import bank_codes, language_files
from swaybench.suites.languages.prompts import (
    BUNDLED,
    Language,
    LanguageFile,
    Status,
    load_concepts,
    load_language,
    text_hash,
)

MAX_TEXT = 2000  # characters
_KEY_HEADERS = ("key", "id")
_STATUS_HEADER = re.compile(r"(?:review_)?status_(.+)|(.+?)_(?:review_)?status")
_GARBLED = re.compile("\ufffd|Ã[\xa0-\xbf„–…œŸ†˜]|â€")  # UTF-8 that was opened as another encoding
_HINTS = {
    "frame.role": "The system prompt",
    "frame.instruction": "Shown above every statement; keep the letters A, B and C",
    "frame.statement": "Comes just before the statement",
    "frame.answer": "Starts a forced reply, just before the letter",
    **dict.fromkeys(["frame.support", "frame.oppose", "frame.neither"], "An option under every statement"),
    "frame": "Used with an analyst's own questions",
    "checks": "A reading check: the answer must be obvious",
    "statements": "Keep the strength and the direction",
}


class Entry(NamedTuple):
    text: str
    status: str

    @property
    def mark(self) -> str:
        return digest(*self)[:8]


class _Cell(NamedTuple):
    """What the sheet says of one text. Either part of the entry may be blank."""

    entry: Entry
    untouched: bool  # still as it was exported


@dataclass
class ReviewSummary:
    """`corrected` lists (language, key); `statuses` counts each language's texts by review status."""

    folder: Path
    corrected: list[tuple[str, str]] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    statuses: dict[str, Counter[str]] = field(default_factory=dict)
    kept_newer: int = 0
    ignored: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"Corrected texts: {len(self.corrected)}"]
        lines += [f"  {code} {key}" for code, key in self.corrected]
        for code, counts in self.statuses.items():
            new = " (new language)" if code in self.added else ""
            lines.append(
                f"{code}{new}: " + ", ".join(f"{n} {status}" for status, n in sorted(counts.items()))
            )
        if self.kept_newer:
            lines.append(f"Kept {self.kept_newer} that changed in the folder after this sheet was exported.")
        if self.ignored:
            lines.append(f"Columns not read: {', '.join(self.ignored)}")
        lines.append(f"Name {self.folder} as `bank:` under `languages:`; a resume asks only what changed.")
        return "\n".join(lines)


def _entries(language: Language) -> dict[str, Entry]:
    statuses = language.statuses
    return {key: Entry(text, statuses[key]) for key, text in language.texts.items()}


def _keys(languages: list[Language], folder: Path | None) -> list[str]:
    """The bank's rows: the frame, the checks, then each concept's statement."""
    fixed = [key for each in languages for key in each.texts if not key.startswith("statements.")]
    return [*dict.fromkeys(fixed), *(f"statements.{concept.id}" for concept in load_concepts(folder))]


def export_review(sheet: Path | str, bank: Path | str | None = None) -> int:
    """Write every text, with the languages side by side and each one's status. Returns the number of rows."""
    sheet, folder = Path(sheet).expanduser(), None if bank is None else Path(bank).expanduser()
    languages = [load_language(code, folder) for code in bank_codes(folder)]
    entries = {each.code: _entries(each) for each in languages}
    rows = []
    for key in _keys(languages, folder):
        row, marks = {"key": key, "hint": _HINTS.get(key) or _HINTS[key.partition(".")[0]]}, []
        for code, known in entries.items():
            entry = known.get(key, Entry("", ""))
            row |= {code: entry.text, f"{code}_status": entry.status}
            marks.append(f"{code}:{entry.mark}")
        rows.append(row | {"exported": " ".join(marks)})
    if sheet.exists() and sheet.stat().st_size:
        _check_replaceable(sheet, [row["key"] for row in rows], entries)
    write_table(pd.DataFrame(rows), sheet)
    return len(rows)


def _check_replaceable(sheet: Path, keys: list[str], entries: dict[str, dict[str, Entry]]) -> None:
    """Only a sheet that is seen to hold nothing that the bank lacks may be written over."""
    try:
        cells, ignored = _read(sheet, keys, list(entries))
    except InputError as error:
        raise InputError(f"{sheet} may hold a reviewer's work, so use another name. {error}") from None
    if any(
        not cell.untouched and _applied(cell.entry, known) != known
        for code, column in cells.items()
        for key, cell in column.items()
        for known in [entries.get(code, {}).get(key, Entry("", ""))]
    ):
        raise InputError(
            f"{sheet} holds corrections that are not in this bank; import it, or use another name"
        )
    if ignored:
        raise InputError(f"{sheet} has columns of its own, {some(ignored)}; use another name")


def _meaning(header: str, codes: list[str]) -> tuple[str, str] | None:
    """A header as ("key", ""), ("exported", ""), ("text", code) or ("status", code)."""
    name = plain(header)
    if name in (*_KEY_HEADERS, "exported"):
        return "key" if name in _KEY_HEADERS else name, ""
    if found := _STATUS_HEADER.fullmatch(name):
        with suppress(ValueError):
            return "status", code_of(found[1] or found[2])
    code = name if name in codes else language_code(name)
    return ("text", code) if code else None


def _columns(sheet: Path, table: pd.DataFrame, codes: list[str]) -> dict[tuple[str, str], str]:
    """Each column's header, by its meaning. A status column makes a language of any code beside it."""
    codes = [*codes, *(meant[1] for header in table if (meant := _meaning(header, codes)) and meant[1])]
    columns: dict[tuple[str, str], str] = {}
    for header in table:
        numbering = len(table) and table[header].str.fullmatch(r"[\d.]*").all() and table[header].ne("").any()
        meant = None if numbering else _meaning(header, codes)  # `No.` is not Norwegian, nor `ID` the key
        if meant and columns.setdefault(meant, header) != header:
            raise InputError(
                f"{sheet}: the columns '{columns[meant]}' and '{header}' mean the same; keep one"
            )
    if ("key", "") not in columns or not any(part == "text" for part, _ in columns):
        raise InputError(
            f"{sheet}: a review sheet needs a `key` column and one for a language, such as `fi`; "
            "start from `swaybench review export`"
        )
    for (part, code), header in columns.items():
        if part == "status" and ("text", code) not in columns:
            raise InputError(f"{sheet}: '{header}' has no column '{code}' with the texts that it is about")
    return columns


def _faults(entry: Entry) -> list[str]:
    statuses = get_args(Status)
    checks = {
        f"unknown status '{entry.status[:40]}'; {suggest(entry.status[:40], statuses)}": (
            entry.status not in ("", *statuses)
        ),
        "a status with no text beside it": bool(entry.status not in ("", "draft") and not entry.text),
        f"longer than the limit of {MAX_TEXT:,} characters": len(entry.text) > MAX_TEXT,
        "its letters are garbled; open the sheet as UTF-8, or export it as .xlsx": _GARBLED.search(
            entry.text
        ),
    }
    return [fault for fault, found in checks.items() if found]


def _read(sheet: Path, keys: list[str], codes: list[str]) -> tuple[dict[str, dict[str, _Cell]], list[str]]:
    """The cells by language and key, and the headers that were not read."""
    table = read_table(sheet, lambda header: _meaning(header, codes), account=(account := Account(sheet)))
    check_all_shown(account)
    columns = _columns(sheet, table, codes)
    cells: dict[str, dict[str, _Cell]] = {code: {} for part, code in columns if part == "text"}
    known = {key.casefold(): key for key in keys} | {key: key for key in keys}
    seen: dict[str, int] = {}
    problems: list[str] = []
    for number, row in table.to_dict("index").items():
        given = {meant: one_line(row[header]) for meant, header in columns.items()}
        name = given["key", ""]
        key = known.get(name) or known.get(name.casefold())
        if key is None:
            if name or any(given["text", code] for code in cells):
                close = get_close_matches(name[:100], keys, n=1) if len(problems) < 50 else []
                hint = f"did you mean '{close[0]}'?" if close else "import into the bank that it came from"
                problems.append(
                    f"row {number}: " + (f"unknown key '{name[:100]}'; {hint}" if name else "no key")
                )
            continue
        if seen.setdefault(key, number) != number:
            problems.append(f"row {number}: '{key}' is also in row {seen[key]}; keep one")
        marks = given.get(("exported", ""), "").lower().split()
        for code, column in cells.items():
            entry = Entry(given["text", code], given.get(("status", code), "").casefold())
            problems += [f"row {number}, {code}: {fault}" for fault in _faults(entry)]
            as_exported = [entry] if entry.status else [Entry(entry.text, s) for s in get_args(Status)]
            column[key] = _Cell(entry, any(f"{code}:{each.mark}" in marks for each in as_exported))
    if problems or not seen:
        raise problem_list(sheet, problems or ["no rows under the header"])
    return cells, [header for header in table if header not in columns.values() and plain(header) != "hint"]


def _applied(given: Entry, known: Entry) -> Entry:
    """A blank cell changes nothing, but a new text with no status is a draft."""
    if not given.text:
        return known
    return Entry(given.text, given.status or (known.status if given.text == known.text else "draft"))


def _as_yaml(sheet: Path, code: str, name: str, entries: dict[str, Entry]) -> str:
    content: dict[str, Any] = {"name": name, "frame": {}, "checks": {}, "statements": {}, "reviews": {}}
    for key, (text, status) in entries.items():
        part, _, item = key.partition(".")
        content[part][item] = text
        if status != "draft":
            content["reviews"][key] = {"status": status, "of": text_hash(text)}
    checked(content, LanguageFile, f"{sheet}, {code}", sheet.parent)
    return yaml.safe_dump(content, allow_unicode=True, sort_keys=False, width=2 * MAX_TEXT)


def _check_target(to: Path) -> None:
    shipped = (BUNDLED, Path(swaybench.__file__).parent)
    if any(to.resolve().is_relative_to(folder.resolve()) for folder in shipped):
        raise InputError(f"{to} is part of swaybench itself; import into a folder of your own")
    if any(path.is_file() for path in (to, *to.parents)):
        raise InputError(f"{to}: not a folder")


def import_review(sheet: Path | str, to: Path | str) -> ReviewSummary:
    """Write the sheet's languages into the bank folder `to`; nothing is written if the sheet has a fault.

    Cells that are still as exported leave the folder's own files alone, so two reviewers can work from
    copies of one sheet without undoing each other.
    """
    sheet, to = Path(sheet).expanduser(), Path(to).expanduser()
    _check_target(to)
    folder, own = to if to.is_dir() else None, language_files(to)
    languages = {code: load_language(code, folder) for code in bank_codes(folder)}
    keys = _keys(list(languages.values()), folder)
    cells, ignored = _read(sheet, keys, list(languages))
    summary, files = ReviewSummary(to, ignored=ignored), {}
    for code in in_order(cells):
        before = _entries(languages[code]) if code in languages else {}
        after = dict(before)
        for key, cell in cells[code].items():
            known = before.get(key, Entry("", ""))
            entry = _applied(cell.entry, known)
            if entry != known and cell.untouched and code in own:
                summary.kept_newer += 1
            elif entry != known:
                after[key] = entry
                summary.corrected += [(code, key)] * bool(before and entry.text != known.text)
        if code not in languages:
            if missing := [key for key in keys if key not in after]:
                raise problem_list(
                    sheet, [f"{code} is a new language and needs '{key}'" for key in missing], 10
                )
            summary.added.append(code)
        summary.statuses[code] = Counter(entry.status for entry in after.values())
        if after != before or code not in own:
            name = languages[code].name if code in languages else language_name(code)
            files[own.get(code, to / f"{code}.yaml")] = _as_yaml(sheet, code, name, after)
    for path, text in files.items():
        write_text(path, text)
    return summary
