"""A sheet that swaybench starts and a person fills in. What the person wrote is never lost."""

from pathlib import Path

import pandas as pd

from swaybench.core.tables import write_table
from swaybench.inputs.sheets.account import Account
from swaybench.inputs.sheets.cells import plain
from swaybench.inputs.sheets.table import read_table


def check_all_shown(account: Account) -> None:
    """A filter would leave a sample that is not random, and what was written on its rows would be lost."""
    if hidden := [note.text for note in account.notes if note.kind == "warning" and "hidden" in note.text]:
        raise account.refusal(*hidden)


def read_filled(source: Path | pd.DataFrame, needed: list[str], account: Account) -> pd.DataFrame:
    """With the `needed` headers spelled as they are here."""
    table = read_table(source, needed, verbatim=lambda header: plain(header) != "id", account=account)
    table = table.rename(columns={old: new for new in needed for old in table if plain(old) == plain(new)})
    for name in needed:
        if list(table).count(name) != 1:
            raise account.refusal(f"one column must be headed `{name}`")
    check_all_shown(account)
    return table


def rewrite(table: pd.DataFrame, path: Path, account: Account) -> None:
    """`account` is that of reading the sheet."""
    if beside := [note.text for note in account.notes if note.kind == "ignored" or "sheet" in note.key]:
        raise account.refusal(
            f"it holds more than its table, and writing it again would lose that ({beside[0]}). "
            "Take that out, or go on in the sheet itself"
        )
    write_table(table, path)


def add_rows(path: Path, rows: pd.DataFrame, filled: list[str]) -> pd.DataFrame:
    """Add those whose `id` the sheet lacks, with the columns `filled` empty. Returns the whole sheet."""
    account, rows = Account(path), rows.assign(**dict.fromkeys(filled, ""))
    held = read_filled(path, ["id", *filled], account) if path.exists() else rows.head(0)
    new = rows[~rows["id"].str.lower().isin(held["id"].str.lower())]
    whole = pd.concat([held, new], ignore_index=True).fillna("")
    if len(new):
        rewrite(whole, path, account)
    return whole
