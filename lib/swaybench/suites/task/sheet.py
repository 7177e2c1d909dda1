"""The sheet of a task's cases: reading it, finding its columns, and its cases' ids."""

from pathlib import Path

import pandas as pd

from swaybench.core.errors import InputError, suggest
from swaybench.core.files import digest
from swaybench.inputs.sheets.account import Account, Problem, Source, rows_named
from swaybench.inputs.sheets.cells import plain, tidy_cell
from swaybench.inputs.sheets.filling import check_all_shown
from swaybench.inputs.sheets.headers import mapped_headers
from swaybench.inputs.sheets.keys import IGNORE, FileKeys
from swaybench.inputs.sheets.records import opened
from swaybench.inputs.sheets.table import MAX_ROWS, among, read_table
from swaybench.suites.task.fields import stated
from swaybench.suites.task.keys import Marking, TaskSection


class Headers:
    """Finds the sheet's column for a name in the study, whatever its letter case and punctuation."""

    def __init__(self, account: Account, headers: list[str], columns: dict[str, str]) -> None:
        mapped, problems = mapped_headers(headers, columns, plain, ())
        self._renamed: dict[str | None, str] = {}
        for header, ours in mapped.items():
            if ours != IGNORE and (other := self._renamed.setdefault(ours, header)) != header:
                problems.append(f"`columns` maps both '{other}' and '{header}' to '{ours}'; keep one")
        if problems:
            raise account.refusal(*problems)
        self.source = account.where
        self.headers = [header for header in headers if mapped.get(header) != IGNORE]

    def find(self, name: str) -> str | None:
        if plain(name) in self._renamed:
            return self._renamed[plain(name)]
        alike = (
            [name] if name in self.headers else [each for each in self.headers if plain(each) == plain(name)]
        )
        if len(alike) > 1:
            raise InputError(
                f"{self.source}: the headers {' and '.join(alike)} could each be '{name}'; rename one"
            )
        return alike[0] if alike else None

    def need(self, name: str, by: str) -> str:
        if (found := self.find(name)) is None:
            raise InputError(
                f"{self.source}: the header row has no column '{name}', which {by} names. "
                f"Add it, or correct the name; {suggest(name, self.headers)}"
            )
        return found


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


def conflicts(ids: pd.Series, expected: pd.Series) -> list[Problem]:
    return [
        (row, f"row {row}: the same case as row {first}, with another `expected`; correct or delete one")
        for row, first in repeats(ids).items()
        if expected[row] != expected[first]
    ]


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


def read_cases(keys: TaskSection, sent: list[str], account: Account) -> pd.DataFrame:
    """`sent` are the columns that are taken as they are written."""
    source, sent = with_nulls(keys.cases, keys, keys, MAX_ROWS, account), sent + _as_values(keys)
    cells = read_table(source, ["id", "expected", *sent], keys, verbatim=sent, account=account)
    return cells.transform(lambda column: column.str.normalize("NFC")) if len(cells) else cells


def with_right_answers(
    cells: pd.DataFrame,
    ids: pd.Series,
    keys: TaskSection,
    headers: Headers,
    held: str | None,
    account: Account,
) -> pd.DataFrame:
    """The cases, with the answers that the sheet `right_answers` gives some of them.

    `held` is the column that has their own right answers, if any has.
    """
    assert keys.right_answers is not None
    own, wanted = Account(keys.right_answers, "task.right_answers"), answer_headers(keys)
    source = with_nulls(keys.right_answers, FileKeys(), keys, MAX_ROWS, own)
    given = read_table(source, ["id", *wanted], verbatim=_as_values(keys), account=own)
    check_all_shown(own)
    theirs = Headers(own, list(given), {})
    cases = given[theirs.need("id", "task.right_answers")].map(tidy_cell)
    strays = [(row, f"row {row}: no case has the id '{cases[row]}'") for row in cases.index[~cases.isin(ids)]]
    if problems := bad_ids(cases) or strays:
        raise own.refusal(*(text for _, text in sorted(problems)))
    if not (found := {name: header for name in wanted if (header := theirs.find(name))}):
        raise own.refusal(f"no column is headed {' or '.join(wanted)}")
    for name, header in found.items():
        answers = ids.map(given[header].set_axis(cases)).fillna("")
        column = (None if keys.answer.fields else held) or headers.find(name) or name
        headers.headers += [column] * (column not in headers.headers)
        account.numbers[column] |= own.numbers[header]
        cells = cells.assign(**{column: answers.mask(answers == "", cells.get(column, ""))})
    account.note("used", f"right answers from {own.name}, {rows_named(given.index)}", "right_answers")
    return cells
