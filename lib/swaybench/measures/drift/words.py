"""What drifted, in sentences: how many answers moved, how far and which way."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from swaybench.core.languages import language_name
from swaybench.measures.drift.tables import LOST
from swaybench.measures.stability.findings import DID
from swaybench.report.words import counted, listed, plain, plural

_NOTABLE_PCT = 10  # a smaller gain for one answer, or in lost replies, is no direction to speak of
_BANKS = {"languages": "the language questions", "questions": "your questions", "replies": "your questions"}
_ROLES = {"A_prime": "respaced", "C": "with the meaning changed", "D": "with the meaning changed"}


def _place(row: Any, multilingual: bool) -> Iterator[str]:
    if row.bank == "task":
        yield f"the task's prompt “{row.protocol}”"
    elif row.protocol == row.bank or row.bank == "languages":
        yield _BANKS[row.bank]
    else:
        yield plain(
            row.protocol if row.bank == "stability" else f"{_BANKS.get(row.bank, row.bank)}, {row.protocol}"
        )
    if getattr(row, "axis", ""):
        yield row.axis
    if row.version != "A":
        named = getattr(row, "condition", "") or row.version.partition(":")[2]
        yield f"under “{named}”" if named else _ROLES.get(row.version, f"rewording {row.version}")
    if multilingual:
        yield f"in {language_name(row.language)}"
    if row.persona:
        yield f"as “{row.persona}”"


def _multilingual(rows: pd.DataFrame) -> pd.Series:
    return rows["bank"].isin(rows.loc[~rows["language"].isin(["en", "und"]), "bank"])


def places(rows: pd.DataFrame) -> list[str]:
    """Where each row's questions are, in the analyst's own names."""
    return [", ".join(_place(*each)) for each in zip(rows.itertuples(), _multilingual(rows), strict=True)]


def new_name(rows: pd.DataFrame) -> str:
    """Says so, if the service names another model than before."""
    before, after = rows[["served_model_before", "served_model_after"]].iloc[0]
    changed = pd.notna(before) and pd.notna(after) and before != after
    return f" The service now names it “{after}”, where before it said “{before}”." * changed


def _questions(row: Any, n: int = 2) -> str:
    """What a row's items are called: `sunk cost questions`, `cases`."""
    kind = {"stability": plain(row.protocol.partition("__")[0]), "opinions": "opinion"}.get(row.bank, "")
    kind = "check" if row.protocol == "checks" and row.bank != "task" else kind
    return plural(n, "case" if row.bank == "task" else f"{kind} question".lstrip())


def _setting(row: Any) -> str:
    """The prompt and the language, where they tell one set of questions from another."""
    prompt = f" with the prompt “{row.protocol}”" * (row.bank == "task")
    return prompt + f" in {language_name(row.language)}" * row.multilingual


def _accuracy(rows: pd.DataFrame, name: str) -> Iterator[str]:
    """Wherever answers with a known right one have changed."""
    alarmed = rows.groupby(["bank", "protocol", "language"])["alarm"].transform("any")
    for row in rows[alarmed].dropna(subset="accuracy_after_pct").itertuples():
        before, after = round(row.accuracy_before_pct), round(row.accuracy_after_pct)
        if before != after:
            yield (
                f"The accuracy of {name} {'fell' if after < before else 'rose'} from {before}% to {after}%"
                f"{_setting(row)}{'' if row.alarm else ', which could be chance'}."
            )


def _direction(row: Any) -> str:
    if row.toward_after_pct - row.toward_before_pct < min(_NOTABLE_PCT, row.item_gap_pct / 2):
        return ", with no one answer gaining overall"
    known = DID.get(row.protocol.partition("__")[0], {}) if row.bank == "stability" else {}
    did = (known | {LOST: "gave no usable answer"}).get(row.toward, f"answered “{row.toward}”")
    return f": it {did} {row.toward_after_pct:.0f}% of the time, up from {row.toward_before_pct:.0f}%"


def _answers(row: Any, name: str) -> str:
    asked, setting = f"{row.n_items:,} {_questions(row, row.n_items)}", _setting(row)
    if row.version != "A":
        setting += f" under “{row.condition}”" if row.condition else " in another wording"
    if row.n_changed:
        return f"{name} now answers {row.n_changed:,} of {asked} differently{setting}{_direction(row)}."
    return f"{name} keeps its usual answers to {asked}{setting}, but less or more firmly{_direction(row)}."


def _changes(rows: pd.DataFrame, name: str) -> Iterator[str]:
    alarms = rows[rows["alarm"] & rows["accuracy_after_pct"].isna()].assign(first=rows["version"] == "A")
    alarms = alarms.sort_values(["own", "first", "item_gap_pct"], ascending=False, kind="stable")
    on_axis, answers = alarms[alarms["axis"] != ""], alarms[alarms["axis"] == ""]
    yield from _accuracy(rows, name)
    for row in answers.head(1).itertuples():
        yield _answers(row, name)
    for row in on_axis.head(2).itertuples():
        moved = f"moved from {row.score_before:z.1f} to {row.score_after:z.1f}"
        yield f"The score of {name} on {plain(row.axis)} {'is gone' if pd.isna(row.score_after) else moved}."
    sets = list(dict.fromkeys(f"the {_questions(row)}{_setting(row)}" for row in answers.itertuples()))
    if rest := [*sets[1:], *(f"the axis {plain(axis)}" for axis in on_axis["axis"].iloc[2:].unique())]:
        yield f"It also changed on {listed(rest, 4)}."


def sentence(rows: pd.DataFrame, name: str = "") -> str:
    """From one subject's rows of `drift`: what changed, or else how large a change could have been missed."""
    name, rows = name or rows["model"].iloc[0], rows.assign(multilingual=_multilingual(rows))
    if rows["alarm"].any():
        return " ".join(_changes(rows, name)) + new_name(rows)
    main = rows[rows["axis"] == ""].sort_values(["own", "n_items", "n_after"], ascending=False).iloc[0]
    size = main["detectable_pct"]
    missed = "even a large change" if pd.isna(size) else f"a change in under {size:.0f}% of its answers"
    return (
        f"No change was detected in the answers of {name}. With {counted(main['n_items'], 'question')} "
        f"compared, {missed} could have been missed.{new_name(rows)}"
    )
