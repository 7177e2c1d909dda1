"""A task's labels, and how a model is to write them: as text, or in a field of its JSON."""

import json
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from swaybench.answers.choice import folded
from swaybench.answers.task import PLAIN_FIELD
from swaybench.core.errors import InputError, suggest
from swaybench.core.prompt import Option
from swaybench.inputs.sheets.account import Account, Problem, near_duplicates, rows_named, some
from swaybench.inputs.sheets.cells import FAILED_FORMULAS, by_value, tidy_cell
from swaybench.suites.task.answer_keys import MAX_LABELS, AnswerKeys
from swaybench.suites.task.keys import Marking
from swaybench.suites.task.schemas import schema_of

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{1,15})?")
_LITERALS = {"true": True, "false": False, "null": None}
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
_LONGEST_LABEL = 4  # words, as a median, where no prompt names them and few repeat
FREE_TEXT = (
    "free text, which no reply will match. Say what a good reply does in `answer.checks`, such as "
    '`{amount: {contains: "{{amount}}"}, invented: no_new_numbers}`; or, if they are labels, list them '
    "in `labels`"
)
_PLACEHOLDER = re.compile(r"#?n/a|<?na>?|nan|null|tbd|todo|[-–—?.]+")


def _misspelt(counts: dict[str, int]) -> dict[str, str]:
    """Each rare name, with the one that it is nearly. A prefix, as in `disapprove`, makes another label."""
    return {
        rare: common
        for rare, common in near_duplicates(counts).items()
        if counts[rare] <= max(3, counts[common] / 10)
        and not (abs(len(rare) - len(common)) > 1 and (rare.endswith(common) or common.endswith(rare)))
    }


def label_key(label: str) -> str:
    """What two spellings of one label share. Numbers go by their value."""
    return by_value(folded(label))


def _stands_in(label: str, wording: str) -> bool:
    """Whether a prompt names the label. A longer word may be inflected there."""
    words = re.escape(folded(label.replace("_", " ")))
    end = r"(?![a-z0-9]|\.\d)" if len(label) < 4 or not label[-1].isalpha() else ""
    return bool(re.search(rf"(?<![a-z0-9]){words}{end}", wording))


def _offered(spelled: dict[str, str], wording: str) -> set[str]:
    """The labels that the prompts name, and those within a range of them, as in `1 to 5` or `A-D`."""
    named = {key for key, label in spelled.items() if _stands_in(key, wording) or _stands_in(label, wording)}
    numbers = {key: float(key) for key in spelled if _NUMBER.fullmatch(key)}
    letters = {key: float(ord(key)) for key in spelled if len(key) == 1}
    places = letters if len(letters) == len(spelled) else numbers
    ends = [places[key] for key in named & places.keys()]
    return named | {key for key, place in places.items() if ends and min(ends) <= place <= max(ends)}


def _doubts(
    spelled: dict[str, str], counts: dict[str, int], wording: str, account: Account
) -> dict[str, str]:
    """What is wrong with each of the sheet's answers that seems to be no label."""
    offered = _offered(spelled, wording)
    others = [key for key in spelled if key not in offered]
    doubts = dict.fromkeys(others if len(offered) > len(others) else (), "is not offered by any prompt")
    for key in others:
        longer = [each for each in spelled if each != key and each.isalpha() and each[0] == key]
        if longer:
            doubts[key] = f"may be short for '{spelled[longer[0]]}'"
        elif (tidy := unicodedata.normalize("NFKC", key).rstrip(".")) != key and tidy in spelled:
            doubts[key] = f"is nearly '{spelled[tidy]}'"
        elif _PLACEHOLDER.fullmatch(key):
            doubts[key] = "seems to say that the answer is not known"
    doubts |= {key: f"is rare, and nearly '{spelled[meant]}'" for key, meant in _misspelt(counts).items()}
    if len(offered) > 1 and (unnamed := [spelled[key] for key in others if key not in doubts]):
        account.note("warning", f"no prompt names {some(unnamed)}, which the sheet expects", "labels")
    return doubts


def _check_few(given: pd.Series, spelled: dict[str, str], wording: str) -> None:
    """Refuses right answers that are no labels, before a run loses every reply to that."""
    if given.str.match(r'\{\s*"').any():
        raise InputError(f"task: '{given.name}' holds JSON objects; name their keys in `answer.fields`")
    own = pd.Series([label for key, label in spelled.items() if not _stands_in(key, wording)], dtype="str")
    if 2 * len(own) > len(given) and own.str.split().str.len().median() > _LONGEST_LABEL:
        raise InputError(f"task: the right answers in '{given.name}' are {FREE_TEXT}")


def _inferred(given: pd.Series, wording: str, account: Account) -> tuple[list[str], list[Problem]]:
    """The labels that `expected` holds, each in its commonest spelling; and the rows that are in doubt."""
    spellings = given.value_counts(sort=False).sort_values(ascending=False, kind="stable").index
    spelled = {label_key(each): " ".join(each.split()) for each in spellings[::-1]}
    _check_few(given, spelled, wording)
    if len(spelled) > MAX_LABELS:
        raise InputError(
            f"task: '{given.name}' holds {len(spelled):,} different answers, past the limit of {MAX_LABELS} "
            "labels. If they are no labels, give the answer's kind, such as `answer: number`"
        )
    keys = given.map(label_key)
    doubts = _doubts(spelled, keys.value_counts().to_dict(), wording, account)
    cure = "correct it, leave it blank or, if it is a label of its own, list them all in `labels`"
    problems = []
    for key, doubt in doubts.items():
        rows = keys.index[keys == key].tolist()
        text = f"{rows_named(rows)}: '{spelled[key]}' {doubt}; {cure}"
        problems += [(row, text) for row in rows]
    return sorted((label for key, label in spelled.items() if key not in doubts), key=folded), problems


def _as_asked(labels: list[str], wording: str) -> list[str]:
    """pandas writes 1 as 1.0 where a cell is blank. The label is 1, unless a prompt asks for 1.0."""
    short = [
        by_value(each) if re.fullmatch(r"-?\d+[.,]0+", each) and not _stands_in(each, wording) else each
        for each in labels
    ]
    fractions = any(re.fullmatch(r"-?\d+\.\d+", by_value(each)) for each in labels)
    return labels if fractions or len(set(short)) < len(short) else short


def stated_labels(keys: Marking) -> list[str]:
    listed = keys.answer.ordered or keys.answer.labels or keys.labels
    return listed or list({folded(label): label for label in keys.answer.values.values()}.values())


def read_expected(
    column: pd.Series | None, stated: list[str], values: dict[str, str], wording: str, account: Account
) -> tuple[list[str], pd.Series, list[Problem]]:
    """The labels, the label of each row that has one, and what is wrong with the others.

    `stated` are the study's labels, `values` its words for them, and `wording` the text of all the prompts.
    """
    given = pd.Series(dtype="str") if column is None else column.map(tidy_cell).loc[lambda cells: cells != ""]
    wording = folded(wording.replace("_", " "))
    if failed := given.index[given.isin(FAILED_FORMULAS) & ~given.isin(stated)].tolist():
        account.note("warning", f"{rows_named(failed)}: a failed formula, so the right answer is not known")
        given = given.drop(index=failed)
    labels, problems = (stated, []) if stated else _inferred(given, wording, account)
    labels = labels if values else _as_asked(labels, wording)
    if len(labels) < 2:
        account.bad_rows(problems, skip=False)
        found = f"only '{labels[0]}' is named" if labels else "no `expected` column gives them"
        raise InputError(f"task.labels: list the answers that a model may give, since {found}")
    label_of = {folded(word): label for word, label in _written(labels, values).items()}
    label_of |= {folded(label): label for label in labels}
    label_of = {label_key(word): label for word, label in label_of.items()} | label_of
    expected = given.map(lambda cell: label_of.get(folded(cell)) or label_of.get(label_key(cell)))
    unknown = given[expected.isna()].drop(index=[row for row, _ in problems], errors="ignore")
    hints = {cell: f"; {suggest(cell, labels)}" for cell in unknown.unique()[:50]}
    cure = "Correct it, leave it blank, or add it to `labels`"
    problems += [
        (row, f"row {row}: the expected '{cell}' is no label. {cure}{hints.get(cell, '')}")
        for row, cell in unknown.items()
    ]
    return labels, expected.dropna().astype("str"), problems


class Answering(NamedTuple):
    """The fields of a `Prompt` that are the same for every case."""

    options: tuple[Option, ...]
    reader: str
    prefill: str
    schema: str


def _written(labels: Sequence[str], values: dict[str, str]) -> dict[str, str]:
    """What a model may write, with the label that it means. A label that `values` leaves out means itself."""
    spelling = {folded(label): label for label in labels}
    for value, label in values.items():
        if folded(label) not in spelling:
            raise InputError(f"task.answer.values.{value}: '{label}' is no label; {suggest(label, labels)}")
    meant = {value: spelling[folded(label)] for value, label in values.items()}
    taken = set(map(folded, meant))
    for label in [label for label in labels if label not in meant.values()]:
        if folded(label) in taken:
            raise InputError(f"task.answer.values: no value means '{label}'; add one")
        meant[label] = label
    return dict(sorted(meant.items(), key=lambda each: labels.index(each[1])))


def _json_values(words: Sequence[str]) -> list[Any]:
    """`TRUE` is JSON's true. Digits are a number only if all the words are numbers."""
    if all(map(_NUMBER.fullmatch, words)):
        return [json.loads(word) for word in words]
    return [_LITERALS.get(word.lower(), word) for word in words]


def _opening(path: Sequence[str]) -> str:
    """The JSON up to the answer's value."""
    steps = ("[" if step.isdecimal() else f"{{{json.dumps(step, ensure_ascii=False)}: " for step in path)
    return "".join(steps).rstrip()


def answering(labels: Sequence[str], keys: AnswerKeys) -> Answering:
    meant, path = _written(labels, keys.values), keys.json_
    values = _json_values(list(meant)) if path else list(meant)
    options = tuple(
        Option(json.dumps(value, ensure_ascii=False) if path else word, word, label)
        for value, (word, label) in zip(values, meant.items(), strict=True)
    )
    types = sorted({_TYPES[type(value)] for value in values})
    leaf = {"type": types[0] if len(types) == 1 else types, "enum": sorted(values, key=json.dumps)}
    schema = schema_of({path or PLAIN_FIELD: leaf}, keys.confidence_field)
    reader = ":".join(keys.place) if keys.place[0] else "label"
    return Answering(options, reader, _opening(path.split(".")) if path else "", schema)
