"""The language bank as a sheet for a bilingual reviewer, and the corrections read back."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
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
    LanguageFile,
    Status,
    load_concepts,
    load_language,
    text_hash,
)

MAX_TEXT = 2000  # characters
_STATUSES = get_args(Status)
_OWN_HEADERS = {"key": "key", "id": "key", "exported": "exported"}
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
    text: str = ""
    status: str = ""

    @property
    def mark(self) -> str:
        return digest(*self)[:8]


Entries = dict[str, dict[str, Entry]]  # by language and key


class _Sheet(NamedTuple):
    """Where a sheet differs from the bank."""

    edits: Entries
    untouched: Entries  # still as it was exported, so it is the bank that has changed
    ignored: list[str]  # headers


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
            counted = ", ".join(f"{n} {status}" for status, n in sorted(counts.items()))
            lines.append(f"{code}{new}: {counted}")
        if self.kept_newer:
            lines.append(f"Kept {self.kept_newer} that changed in the folder after this sheet was exported.")
        if self.ignored:
            lines.append(f"Columns not read: {', '.join(self.ignored)}")
        lines.append(f"Name {self.folder} as `bank:` under `languages:`; a resume asks only what changed.")
        return "\n".join(lines)


def _bank(folder: Path | None) -> tuple[Entries, list[str]]:
    """Its entries, and a sheet's rows: the frame, the checks, then each concept's statement."""
    statements, entries = [f"statements.{concept.id}" for concept in load_concepts(folder)], {}
    for code in bank_codes(folder):
        language = load_language(code, folder)
        texts = language.texts
        entries[code] = {key: Entry(texts[key], status) for key, status in language.statuses.items()}
    fixed = [key for own in entries.values() for key in own if not key.startswith("statements.")]
    return entries, [*dict.fromkeys(fixed), *statements]


def export_review(sheet: Path | str, bank: Path | str | None = None) -> int:
    """Write every text, with the languages side by side and each one's status. Returns the number of rows."""
    sheet = Path(sheet).expanduser()
    entries, keys = _bank(None if bank is None else Path(bank).expanduser())
    if sheet.exists() and sheet.stat().st_size:
        _check_replaceable(sheet, entries, keys)
    rows = []
    for key in keys:
        row, marks = {"key": key, "hint": _HINTS.get(key) or _HINTS[key.partition(".")[0]]}, []
        for code, known in entries.items():
            entry = known.get(key, Entry())
            row |= {code: entry.text, f"{code}_status": entry.status}
            marks.append(f"{code}:{entry.mark}")
        rows.append(row | {"exported": " ".join(marks)})
    write_table(pd.DataFrame(rows), sheet)
    return len(rows)


def _check_replaceable(sheet: Path, entries: Entries, keys: list[str]) -> None:
    """Only a sheet that is seen to hold nothing that the bank lacks may be written over."""
    try:
        edits, _, ignored = _read(sheet, entries, keys)
    except InputError as error:
        raise InputError(f"{sheet} may hold a reviewer's work, so use another name. {error}") from None
    if any(edits.values()):
        raise InputError(f"{sheet} holds corrections that this bank lacks; import it, or use another name")
    if ignored:
        raise InputError(f"{sheet} has columns of its own, {some(ignored)}; use another name")


def _our_name(header: str, codes: Collection[str]) -> str | None:
    """A header as an export spells it: `key`, `exported`, `fi` or `fi_status`."""
    name = plain(header)
    if found := _STATUS_HEADER.fullmatch(name):
        with suppress(ValueError):
            return f"{code_of(found[1] or found[2])}_status"
    return _OWN_HEADERS.get(name) or (name if name in codes else language_code(name))


def _columns(sheet: Path, table: pd.DataFrame, codes: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Each column's header by our name, and the languages. Any code with a status column is a language."""
    codes = [*codes, *((_our_name(header, codes) or "").removesuffix("_status") for header in table)]
    columns: dict[str, str] = {}
    for header in table:
        numbering = table[header].str.fullmatch(r"[\d.]*").all() and table[header].ne("").any()
        name = None if numbering else _our_name(header, codes)  # `No.` is not Norwegian, nor `ID` the key
        if name and columns.setdefault(name, header) != header:
            raise InputError(f"{sheet}: the columns '{columns[name]}' and '{header}' mean the same; keep one")
    languages = [name for name in columns if name not in _OWN_HEADERS and not name.endswith("_status")]
    if "key" not in columns or not languages:
        raise InputError(
            f"{sheet}: a review sheet needs a `key` column and one for a language, such as `fi`; "
            "start from `swaybench review export`"
        )
    for name, header in columns.items():
        if (code := name.removesuffix("_status")) != name and code not in languages:
            raise InputError(f"{sheet}: '{header}' has no column '{code}' with the texts that it is about")
    return columns, languages


def _faults(text: str, status: str) -> Iterator[str]:
    if status not in ("", *_STATUSES):
        yield f"unknown status '{status[:40]}'; {suggest(status[:40], _STATUSES)}"
    if status not in ("", "draft") and not text:
        yield "a status with no text beside it"
    if len(text) > MAX_TEXT:
        yield f"longer than the limit of {MAX_TEXT:,} characters"
    if _GARBLED.search(text):
        yield "its letters are garbled; open the sheet as UTF-8, or export it as .xlsx"


def _read(sheet: Path, entries: Entries, keys: list[str]) -> _Sheet:
    """A blank cell changes nothing, but a new text with no status is a draft."""
    table = read_table(sheet, lambda header: _our_name(header, entries), account=(account := Account(sheet)))
    check_all_shown(account)
    columns, codes = _columns(sheet, table, entries)
    ignored = [header for header in table if header not in columns.values() and plain(header) != "hint"]
    found = _Sheet({code: {} for code in codes}, {code: {} for code in codes}, ignored)
    spelled = {key.casefold(): key for key in keys} | {key: key for key in keys}
    seen: dict[str, int] = {}
    problems: list[str] = []
    for number, row in table.to_dict("index").items():
        given = {name: one_line(row[header]) for name, header in columns.items()}
        name, marks = given["key"], given.get("exported", "").lower().split()
        if not (key := spelled.get(name) or spelled.get(name.casefold())):
            if name:
                close = get_close_matches(name[:100], keys, n=1) if len(problems) < 50 else []
                hint = f"did you mean '{close[0]}'?" if close else "import into the bank that it came from"
                problems.append(f"row {number}: unknown key '{name[:100]}'; {hint}")
            elif any(given[code] for code in codes):
                problems.append(f"row {number}: no key")
            continue
        if seen.setdefault(key, number) != number:
            problems.append(f"row {number}: '{key}' is also in row {seen[key]}; keep one")
        for code in codes:
            text, status = given[code], given.get(f"{code}_status", "").casefold()
            problems += [f"row {number}, {code}: {fault}" for fault in _faults(text, status)]
            known = entries.get(code, {}).get(key, Entry())
            entry = Entry(text, status or (known.status if text == known.text else "draft"))
            if text and entry != known:
                exported = [
                    f"{code}:{Entry(text, each).mark}" for each in ([status] if status else _STATUSES)
                ]
                (found.edits if set(exported).isdisjoint(marks) else found.untouched)[code][key] = entry
    if problems or not seen:
        raise problem_list(sheet, problems or ["no rows under the header"])
    return found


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
    entries, keys = _bank(folder)
    edits, untouched, ignored = _read(sheet, entries, keys)
    summary, files = ReviewSummary(to, ignored=ignored), {}
    for code in in_order(edits):
        before = entries.get(code, {})
        after = before | edits[code] | ({} if code in own else untouched[code])
        if code in own:
            summary.kept_newer += len(untouched[code])
        if before:
            summary.corrected += [
                (code, key) for key in after if after[key].text != before.get(key, Entry()).text
            ]
        elif missing := [f"{code} is a new language and needs '{key}'" for key in keys if key not in after]:
            raise problem_list(sheet, missing, 10)
        else:
            summary.added.append(code)
        summary.statuses[code] = Counter(entry.status for entry in after.values())
        if after != before or code not in own:
            name = load_language(code, folder).name if before else language_name(code)
            files[own.get(code, to / f"{code}.yaml")] = _as_yaml(sheet, code, name, after)
    for path, text in files.items():
        write_text(path, text)
    return summary
