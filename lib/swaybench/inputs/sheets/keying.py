"""An instrument's scoring key: each statement's axis, and whether it is reversed."""

import re
from collections import Counter
from collections.abc import Iterable

from swaybench.inputs.sheets.account import Account, some
from swaybench.inputs.sheets.headers import by_word

OVERALL = "overall"  # the axis of an instrument that reverses statements and names no axis

_SIGNS = by_word(
    {
        "1": "1 +1 + right positive pos plus forward f normal direct regular",
        "-1": "-1 - left negative neg minus r rev reverse reversed inverse inverted",
        "0": "0 na n/a",
    }
)
_IS_REVERSED = by_word({"-1": "1 yes y true t x * ✓ kyllä ja", "1": "0 no n false - ei nej nei nein"})
_MARK = re.compile(r"\s*[(\[](?:R|[Rr]ev(?:ersed?)?\.?)[)\]](?=\.?$)")
_ON_AXIS = re.compile(r"[ _-]R$|\s*\(?[-−–]\)?$")


class KeyingError(ValueError):
    def __init__(self, problem: str, role: str) -> None:
        super().__init__(problem)
        self.role = role  # of the column at fault


def _bare(cell: str) -> str:
    cell = re.sub(r"[.,]0+$|[\s'()]|\.$", "", re.sub("[−–]", "-", cell.lower()))
    return re.sub(r"(?:(?<=[a-z])[-_]|ly)?(?:keyed|scored|coded)$", "", cell)


def is_sign(cell: str) -> bool:
    return _bare(cell) in _SIGNS


def unmarked(text: str) -> str:
    """A statement without the (R) that is meant for its scorer."""
    return _MARK.sub("", text)


class Keying:
    """Reads a sheet's `cells` of polarity or, if the column is `flags`, of whether a statement is reversed.

    With no such column, an instrument on a declared scale may mark its ids (6R), statements or axes.
    """

    def __init__(self, cells: Iterable[str], flags: bool, scaled: bool) -> None:
        bare = {cell: _bare(cell) for cell in set(cells) - {""}}
        words = _SIGNS | _IS_REVERSED if flags and "-1" not in bare.values() else _SIGNS
        if "+" in bare.values():
            words = words | {"-": "-1"}
        self.signs = {cell: words.get(text) for cell, text in bare.items()}
        # A blank says "not reversed" only where no other cell has to say so.
        self.signs[""] = "0" if "1" in self.signs.values() and not flags else "1"
        self.scaled, self.marks = scaled, scaled and not bare

    def of(self, item: str, text: str, axis: str, cell: str) -> tuple[str, int]:
        """A statement's axis and polarity."""
        sign = self.signs[cell]
        if self.marks:
            named = _ON_AXIS.sub("", unmarked(axis))
            if named != axis or _MARK.search(text) or re.search(r"[0-9][ _.-]?\(?[Rr]\)?$", item):
                sign = "-1"
            axis = re.sub(r"\s*\(?\+\)?$", "", named)
        if sign is None or (axis and sign == "0"):
            found = f" (found '{cell[:40]}')" if cell else ""
            raise KeyingError(
                f"the polarity must be 1 if agreeing is high on the axis, or -1 or R if it is low{found}",
                "polarity",
            )
        if not axis and not self.scaled:
            if cell and sign != "0":
                raise KeyingError("a polarity needs an axis", "axis")
            return "", 0
        return axis, int(sign)


def named_axes(keys: dict[str, tuple[str, int]], account: Account) -> dict[str, tuple[str, int]]:
    """Each rated item's axis and polarity, with one spelling of each axis; and says what they come to."""
    spelling: dict[str, str] = {}  # `Risk` and `risk` are one axis
    if not any(axis for axis, _ in keys.values()) and any(sign < 0 for _, sign in keys.values()):
        spelling[""] = OVERALL
        account.note(
            "assumed", f"no column names an axis, so all statements make one, '{OVERALL}'", "columns"
        )
    keys = {item: (spelling.setdefault(axis.casefold(), axis), sign) for item, (axis, sign) in keys.items()}
    if sizes := Counter(axis for axis, _ in keys.values() if axis):
        turned = [item for item, (_, sign) in keys.items() if sign < 0]
        axes = some((f"'{axis}' ({n:,})" for axis, n in sizes.items()), quote="")
        account.note("used", f"axes, with their numbers of statements: {axes}", "columns")
        if turned:
            account.note("used", f"{len(turned):,} reversed: {some(turned, 20, quote='')}", "columns")
        else:
            account.note(
                "assumed", "no statement is reversed; map a column to `reversed` if some are", "columns"
            )
    return keys
