"""The sheet of a task's cases: reading it, finding its columns, and its cases' ids."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from swaybench.core.errors import InputError, suggest
from swaybench.core.files import digest
from swaybench.inputs.sheets.account import Account, Problem, Source, rows_named
from swaybench.inputs.sheets.cells import plain, tidy_cell
from swaybench.inputs.sheets.headers import IGNORE, mapped_headers
from swaybench.inputs.sheets.keys import FileKeys
from swaybench.inputs.sheets.records import opened
from swaybench.inputs.sheets.table import MAX_ROWS, read_table
from swaybench.suites.task.fields import stated
from swaybench.suites.task.keys import Marking, TaskSection


class Headers:
    """Finds the sheet's column for a name in the study, whatever its letter case and punctuation."""

    def __init__(self, account: Account, headers: list[str], columns: dict[str, str]) -> None:
        mapped, problems = mapped_headers(headers, columns, plain, ())
        if problems:
            raise account.refusal(*problems)
        self.source = account.where
        self.headers = [header for header in headers if mapped.get(header) != IGNORE]
        self._renamed = {ours: header for header, ours in mapped.items() if ours != IGNORE}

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


def _with_renamed(names: Iterable[str], keys: Marking) -> set[str]:
    """Plain headers, with those that `columns` pairs them with."""
    own, pairs = set(map(plain, names)), [set(map(plain, pair)) for pair in keys.columns.items()]
    return own.union(*(pair for pair in pairs if pair & own))


def with_nulls(records: pd.DataFrame, keys: Marking, account: Account) -> pd.DataFrame:
    """In JSON, null says that a value should be absent. A row with nothing but nulls has no right answer."""
    wanted = _with_renamed(answer_headers(keys) * (not keys.answer.is_label), keys)
    own = records[[name for name in records if plain(name) in wanted]]
    nulls, known = own.map(lambda value: value is None), own.notna().any(axis=1)
    if len(rows := records.index[nulls.any(axis=1) & ~known]):
        cure = 'where a value should be absent, write "null" in quotes'
        account.note("assumed", f"{rows_named(rows)}: with only null, the right answer is unknown; {cure}")
    return records.assign(**own.mask(nulls & known.to_numpy()[:, None], "null"))


def is_json(source: Source) -> bool:
    return isinstance(source, Path) and "json" in source.suffix.lower()


def _opened(source: Source, file: FileKeys, keys: TaskSection, account: Account) -> Source:
    held = opened(source, file, MAX_ROWS, account) if is_json(source) else None
    return with_nulls(held, keys, account) if isinstance(held, pd.DataFrame) else source


def read_cases(keys: TaskSection, sent: list[str], account: Account) -> pd.DataFrame:
    """`sent` are the columns that are taken as they are written."""
    sent = list(_with_renamed(sent + answer_headers(keys) * (not keys.answer.is_label), keys))
    source = _opened(keys.cases, keys, keys, account)
    cells = read_table(source, ["id", "expected", *sent, *keys.columns], keys, verbatim=sent, account=account)
    return cells.transform(lambda column: column.str.normalize("NFC")) if len(cells) else cells


def with_right_answers(
    cells: pd.DataFrame, ids: pd.Series, keys: TaskSection, headers: Headers, account: Account
) -> pd.DataFrame:
    """The cases, with the answers that the sheet `right_answers` gives some of them."""
    assert keys.right_answers is not None
    own, wanted = Account(keys.right_answers, "task.right_answers"), answer_headers(keys)
    source = _opened(keys.right_answers, FileKeys(), keys, own)
    given = read_table(source, ["id", *wanted], verbatim=wanted * (not keys.answer.is_label), account=own)
    theirs = Headers(own, list(given), {})
    cases = given[theirs.need("id", "task.right_answers")].map(tidy_cell)
    strays = [(row, f"row {row}: no case has the id '{cases[row]}'") for row in cases.index[~cases.isin(ids)]]
    own.bad_rows(bad_ids(cases) or strays, skip=False)
    if not (found := {name: header for name in wanted if (header := theirs.find(name))}):
        raise own.refusal(f"no column is headed {' or '.join(wanted)}")
    for name, header in found.items():
        answers = ids.map(given[header].set_axis(cases)).fillna("")
        headers.headers += [name] * (headers.find(name) is None)
        column = headers.need(name, "task.right_answers")
        cells = cells.assign(**{column: answers.mask(answers == "", cells.get(column, ""))})
    account.note("used", f"right answers from {own.name}, {rows_named(given.index)}", "right_answers")
    return cells
