"""People's own verdicts on a sample of a task's texts: the sheet `answer.marks`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path

import pandas as pd

from swaybench.answers.kinds import NO, YES
from swaybench.core.errors import InputError
from swaybench.core.files import digest
from swaybench.inputs.sheets.account import Account
from swaybench.inputs.sheets.cells import by_value, tidy_cell
from swaybench.inputs.sheets.filling import read_filled, rewrite
from swaybench.runs.run import Run
from swaybench.suites.task.texts import Checked, Text, tabled_texts

# With the words of the bundled languages, and those in which their spreadsheets save TRUE and FALSE.
_MARKS = dict.fromkeys("yes y 1 true ja kyllä wahr sant sann tosi".split(), YES)  # noqa: SIM905
_MARKS |= dict.fromkeys("no n 0 false nein nej nei ei falsch falskt usann epätosi".split(), NO)  # noqa: SIM905
_LEAST_LISTED = 0.9
_MOST_MISSED = 2  # unmarked cases among a subject's marked ones that are taken for accidents


def mark_id(text: Text, given: Mapping[str, str]) -> str:
    """Of the case, the question and the text. It opens with a letter, so no spreadsheet makes it a number."""
    return f"m{digest(text.case, given, text.text)[:11]}"


def read_sample(source: Path | pd.DataFrame | None) -> dict[str, str]:
    """Every row's mark by its id, which is "" until it is given. A file that is not yet written has none."""
    if source is None or (isinstance(source, Path) and not source.exists()):
        return {}
    account, marks, problems = Account(source), dict[str, str](), []
    table = read_filled(source, ["id", "mark"], account)[["id", "mark"]].map(tidy_cell)
    for row, key, written in table[table["mark"] != ""].itertuples():
        if not (mark := _MARKS.get(by_value(written.lower().rstrip(".")))):
            problems.append(
                (row, f"row {row}: the mark '{written}' is neither yes nor no; correct or clear it")
            )
        elif not key:
            problems.append((row, f"row {row}: the mark has no `id`, which tells the reply that it is for"))
        elif marks.setdefault(key.lower(), mark) != mark:
            problems.append((row, f"row {row}: an earlier row gives '{key}' the other mark; clear one"))
    account.bad_rows(problems, skip=False)
    return dict.fromkeys(table["id"].str.lower(), "") | marks


def read_marks(source: Path | pd.DataFrame | None) -> dict[str, str]:
    return {key: mark for key, mark in read_sample(source).items() if mark}


def _lot(text: Text, seed: int) -> str:
    return digest(seed, "marks", text.case)


def _as_drawn(texts: Iterable[Text], seed: int) -> list[Text]:
    own = (text for text in texts if text.unchanged and any(text.judged))
    return sorted(own, key=lambda text: _lot(text, seed))


def _is_random(listed: Iterable[bool]) -> bool:
    """Whether the sheet still has the first cases of the draw. The replies that outlast an edit of the prompt
    are no random sample: the judge may err on just the others."""
    places = [at for at, each in enumerate(listed, 1) if each]
    return bool(places) and len(places) >= _LEAST_LISTED * places[-1]


def _unbroken(marked: list[bool]) -> int:
    """How many of the cases, as drawn, are a random sample.

    Rows that are blank, are deleted or no longer fit their replies may be just the bad ones.
    """
    gaps = [at for at, each in enumerate(marked) if not each]
    skips = len(gaps) > _MOST_MISSED and any(marked[gaps[_MOST_MISSED] :])
    return gaps[0] if skips else len(marked)


def add_marks(checked: Checked, texts: Iterable[Text], sheet: Mapping[str, str], seed: int) -> dict[str, int]:
    """From `read_sample`. Counts the marks that are left out: for a skipped row, and for changed replies."""
    samples = defaultdict[tuple[tuple[str, str], str], dict[str, list[tuple[Text, str]]]](dict)
    for text in _as_drawn(texts, seed) if sheet else ():
        for _, check, given in text.judged:
            rows = samples[text.subject, check.key].setdefault(text.case, [])
            if (key := mark_id(text, given)) in sheet:
                rows.append((text, key))
    used, current = set[str](), set[str]()
    for (_, name), cases in samples.items():
        drawn = list(cases.values())
        if not _is_random(map(bool, drawn)):
            continue
        n_random = _unbroken([bool(rows) and all(sheet[key] for _, key in rows) for rows in drawn])
        current.update(key for _, key in chain(*drawn) if sheet[key])
        for text, key in chain(*drawn[:n_random]):
            if sheet[key]:
                checked.setdefault(text.place, {})[f"mark:{name}"] = sheet[key]
                used.add(key)
    return {
        "marks_after_gap": len(current - used),
        "marks_unused": sum(map(bool, sheet.values())) - len(current),
    }


def set_mark(path: Path, key: str, mark: str, was: str = "") -> bool:
    """Only if the sheet's mark is still `was`. Returns whether it was."""
    if read_marks(path).get(key, "") != was:
        return False
    table = read_filled(path, ["id", "mark"], account := Account(path))
    if not (own := table["id"].str.lower() == key).any():
        raise InputError(f"{path} no longer has the row '{key}'; draw the sample again")
    rewrite(table.assign(mark=table["mark"].mask(own, mark)), path, account)
    return True


def _sources(run: Run) -> dict[str, str]:
    """By case. One prompt's wording stands for all, so that it tells no subject apart."""
    rows = run.table("prompts", ["item", "protocol", "system", "prompt"], bank="task", role="baseline")
    rows = rows[rows["protocol"] == rows["protocol"].iloc[0]]
    texts = rows["system"] + "\n\n" + rows["prompt"] if rows["system"].nunique() > 1 else rows["prompt"]
    return dict(zip(rows["item"], texts, strict=True))


def sample(run: Run, n_each: int) -> pd.DataFrame:
    """One unchanged reply to each of `n_each` random cases, from every subject, with each judged question.

    A larger sample holds a smaller. The cases stand as drawn, so any first part is a random sample too.
    """
    seed = run.manifest["study"]["seed"]
    if not (texts := _as_drawn(tabled_texts(run), seed)):
        raise InputError(f"run {run.run_id} has no reply that a judge checks; `swaybench run` makes them")
    sources, cases, rows = _sources(run), defaultdict[tuple[str, str], set[str]](set), set()
    for text in texts:
        if len(drawn := cases[text.subject]) < n_each and text.case not in drawn:
            drawn.add(text.case)
            for _, _, given in text.judged:
                source = given.get("source") or sources[text.case]
                rows.add((_lot(text, seed), mark_id(text, given), given["ask"], source, text.text))
    table = [row[1:] for row in sorted(rows)]
    return pd.DataFrame(table, columns=["id", "question", "source", "reply"], dtype="str")
