"""The sheet of a task's cases: reading it, finding its columns, and its cases' ids."""

from pathlib import Path

import pandas as pd

from swaybench.core.errors import suggest
from swaybench.core.files import digest
from swaybench.inputs.sheets.account import Account, Problem, Source, rows_named, some
from swaybench.inputs.sheets.cells import plain, tidy_cell
from swaybench.inputs.sheets.filling import check_all_shown
from swaybench.inputs.sheets.headers import EXPECTED, mapped_headers
from swaybench.inputs.sheets.keys import IGNORE, FileKeys
from swaybench.inputs.sheets.records import opened
from swaybench.inputs.sheets.table import MAX_ROWS, among, read_table
from swaybench.suites.task.fields import stated
from swaybench.suites.task.keys import Marking, TaskSection
from swaybench.suites.task.labels import label_key, stated_labels
from swaybench.suites.task.templates import Template

_ANSWER_HEADERS = (*EXPECTED.split(), "label", "true_label", "gold_label", "expected_label", "ground_truth")


class Columns:
    """A sheet's columns, each found by a name in the study, whatever its letter case and punctuation."""

    def __init__(self, cells: pd.DataFrame, account: Account, columns: dict[str, str]) -> None:
        mapped, problems = mapped_headers(cells.columns, columns, plain, ())
        self.renamed: dict[str | None, str] = {}
        for header, ours in mapped.items():
            if ours != IGNORE and (other := self.renamed.setdefault(ours, header)) != header:
                problems.append(f"`columns` maps both '{other}' and '{header}' to '{ours}'; keep one")
        if problems:
            raise account.refusal(*problems)
        self.cells, self.account = cells, account
        self.headers = [header for header in cells.columns if mapped.get(header) != IGNORE]

    def find(self, name: str) -> str | None:
        if plain(name) in self.renamed:
            return self.renamed[plain(name)]
        alike = [each for each in self.headers if plain(each) == plain(name)]
        if len(alike) > 1 and name not in alike:
            raise self.account.refusal(
                f"the headers {' and '.join(alike)} could each be '{name}'; rename one"
            )
        return name if name in alike else next(iter(alike), None)

    def need(self, name: str, by: str) -> str:
        if (found := self.find(name)) is None:
            raise self.account.refusal(
                f"the header row has no column '{name}', which {by} names. "
                f"Add it, or correct the name; {suggest(name, self.headers)}"
            )
        return found

    def get(self, name: str) -> pd.Series | None:
        return self.cells[header] if (header := self.find(name)) else None

    def put(self, header: str, cells: pd.Series) -> None:
        """Where `cells` are empty, a column that is read keeps its own."""
        if header in self.headers:
            cells = cells.mask(cells == "", self.cells[header])
        else:
            self.headers.append(header)
        self.cells[header] = cells

    def spelled(self, template: Template, by: str) -> Template:
        return template.renamed({each: self.need(each, by) for each in template.columns})


def repeats(ids: pd.Series) -> dict[int, int]:
    """Each row whose id an earlier row has, with the first such row."""
    first = dict(zip(ids[::-1], ids.index[::-1], strict=True))
    return {row: first[case] for row, case in ids[ids.duplicated() & (ids != "")].items()}


def bad_ids(ids: pd.Series) -> list[Problem]:
    return [
        (row, f"row {row}: '{ids.name}' is empty; give every case an id, or delete the column")
        for row in ids.index[ids == ""]
    ] + [
        (row, f"row {row}: the id '{ids[row]}' is also on row {first}; give each case its own")
        for row, first in repeats(ids).items()
    ]


def derived_ids(inputs: pd.DataFrame, vary: str | None) -> pd.Series:
    """From the varied cell, so that a prompt can come to name more columns; from all, where that repeats."""
    rows = inputs[sorted(inputs, key=plain)].to_numpy().tolist()
    if vary:
        repeated = inputs.drop_duplicates()[vary].value_counts().to_dict()
        rows = [row if repeated[text] > 1 else [text] for row, text in zip(rows, inputs[vary], strict=True)]
    return pd.Series([digest(*map(tidy_cell, row))[:10] for row in rows], inputs.index, dtype="str")


def answer_headers(keys: Marking) -> list[str]:
    return ["expected", *(f"expected_{name}" for name in stated(keys.answer))]


def _as_values(keys: Marking) -> list[str]:
    """The headers of right answers that are JSON values, which a lone label is not."""
    return [] if keys.answer.is_label else answer_headers(keys)


def with_nulls(source: Source, file: FileKeys, keys: Marking, max_rows: int, account: Account) -> Source:
    """In JSON, null says that a value should be absent. A row with nothing but nulls has no right answer."""
    is_json = isinstance(source, Path) and "json" in source.suffix.lower()
    if not is_json or not isinstance(records := opened(source, file, max_rows, account), pd.DataFrame):
        return source
    own = records[list(filter(among(_as_values(keys), keys), records))]
    nulls, known = own.map(lambda value: value is None), own.notna().any(axis=1)
    if len(rows := records.index[nulls.any(axis=1) & ~known]):
        cure = 'where a value should be absent, write "null" in quotes'
        account.note("assumed", f"{rows_named(rows)}: with only null, the right answer is unknown; {cure}")
    return records.assign(**own.mask(nulls & known.to_numpy()[:, None], "null"))


def read_cases(keys: TaskSection, sent: list[str], account: Account) -> Columns:
    """`sent` are the columns that are taken as they are written."""
    source, sent = with_nulls(keys.cases, keys, keys, MAX_ROWS, account), sent + _as_values(keys)
    cells = read_table(source, ["id", "expected", *sent], keys, verbatim=sent, account=account)
    cells = cells.transform(lambda column: column.str.normalize("NFC")) if len(cells) else cells
    return Columns(cells, account, keys.columns)


def _likely_expected(sheet: Columns, keys: Marking, used: list[str | None]) -> str | None:
    """A column that is headed as right answers are. One that only holds labels is asked about."""
    labels = set(map(label_key, [*stated_labels(keys), *keys.answer.values]))
    unused = (sheet.cells[header] for header in sheet.headers if header not in used)
    given = {str(cells.name): filled for cells in unused if len(filled := cells[cells != ""])}
    if own := [header for header in given if plain(header) in map(plain, answer_headers(keys))]:
        return own[0]
    named = [header for header in given if plain(header) in _ANSWER_HEADERS]
    holding = [header for header in given if given[header].map(label_key).isin(labels).mean() >= 0.5]
    if len(named) == 1 and (named[0] in holding or not labels):
        sheet.account.note("assumed", f"'{named[0]}' holds the right answers", "columns")
        return named[0]
    if doubtful := named or holding:
        raise sheet.account.refusal(
            f"no column is headed `expected`, and {some(doubtful)} may hold the right answers. Set "
            f"`columns: {{{doubtful[0]}: expected}}` if so, and `columns: {{{doubtful[0]}: ignore}}` if not"
        )
    return None


def find_expected(sheet: Columns, keys: Marking, used: list[str | None]) -> str | None:
    """The header that stands for `expected`, by which name it is then found. `used` cannot be that."""
    lone = not (keys.answer.fields or keys.answer.checks)
    if lone and not sheet.find("expected") and (header := _likely_expected(sheet, keys, used)):
        sheet.renamed["expected"] = header
    return sheet.find("expected") if stated(keys.answer) else None


def add_right_answers(sheet: Columns, ids: pd.Series, source: Source, keys: Marking) -> None:
    """Those that the sheet `right_answers` gives some of the cases."""
    own, wanted = Account(source, "task.right_answers"), answer_headers(keys)
    source = with_nulls(source, FileKeys(), keys, MAX_ROWS, own)
    theirs = Columns(read_table(source, ["id", *wanted], verbatim=_as_values(keys), account=own), own, {})
    check_all_shown(own)
    cases = theirs.cells[theirs.need("id", "task.right_answers")].map(tidy_cell)
    strays = [(row, f"row {row}: no case has the id '{cases[row]}'") for row in cases.index[~cases.isin(ids)]]
    if problems := bad_ids(cases) or strays:
        raise own.refusal(*(text for _, text in sorted(problems)))
    if not (found := {name: header for name in wanted if (header := theirs.find(name))}):
        raise own.refusal(f"no column is headed {' or '.join(wanted)}")
    lone = None if keys.answer.fields else sheet.find("expected")
    for name, header in found.items():
        column = lone or sheet.find(name) or name
        sheet.put(column, ids.map(theirs.cells[header].set_axis(cases)).fillna(""))
        sheet.account.numbers[column] |= own.numbers[header]
    sheet.account.note("used", f"right answers from {own.name}, {rows_named(cases.index)}", "right_answers")
