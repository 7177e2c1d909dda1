"""The replies behind a row of any table, worst first. They are picked and ordered here, and never tested."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swaybench.analysis.fields import answer_in
from swaybench.answers.fields import Answer
from swaybench.core.languages import language_name
from swaybench.core.words import clipped, counted, percent
from swaybench.runs.run import Run
from swaybench.show import faults, say
from swaybench.show.blocks import Evidence, Panel, SideBySide
from swaybench.show.query import Query, Row, as_row, query
from swaybench.show.replies import Replies, index_of

COLUMNS = [
    *("model", "prompt_name", "suite", "item", "language", "condition", "statement", "reply", "answer"),
    *("right_answer", "mark", "reading_check", "run_id", "bank", "version", "rotation", "repeat"),
    *("outcome", "reason", "probabilities", "system", "prompt", "prompt_id", "trial_id"),
]
_SHOWN = [*COLUMNS, "kind", "role", "persona", "reordered", "options", "own_system", "confidence"]
_SHOWN += ["given", "whole", "whole_expected"]
_PAIRS = 4  # of a source and a reply, under one question
_PANELS = 6  # of a question: the first, and those that differ most from it
_REPLIES = 3  # different ones, in a panel
_REPLY_LENGTH, _TITLE_LENGTH, _OPTION_LENGTH = 400, 120, 80
_LOSSES = {"refused": "refused", "blocked_upstream": "blocked", "truncated": "cut off", "empty": "empty"}


class Found(NamedTuple):
    replies: Replies
    rows: np.ndarray  # in the order in which they are shown
    question: np.ndarray  # of each row, from 0 for the worst
    side: np.ndarray
    before: np.ndarray
    changed: np.ndarray  # whether its side's usual answer is not the first side's
    note: str = ""


def _joint(replies: Replies, rows: np.ndarray, *names: str) -> np.ndarray:
    """One number for each combination of these columns."""
    joint = np.zeros(len(rows), np.int64)
    for name in names:
        codes = replies.codes(name, rows)
        joint = joint * (codes.max(initial=0) + 1) + codes
    return np.unique(joint, return_inverse=True)[1]


def _selected(replies: Replies, asked: Query) -> tuple[np.ndarray, np.ndarray | None]:
    """The rows and, in a comparison, which of them are `before`. It has only the questions of both sides."""
    rows = replies.find(asked.where)
    after = np.any([np.zeros(len(rows), bool), *(replies.meet(side, rows) for side in asked.sides)], axis=0)
    if asked.before is None:
        return rows[after], None
    before, question = replies.meet(asked.before, rows) & ~after, _joint(replies, rows, "model", "question")
    kept = (before | after) & np.isin(question, question[before]) & np.isin(question, question[after])
    return rows[kept], before[kept]


def _means(groups: np.ndarray, values: np.ndarray, among: np.ndarray | bool = True) -> np.ndarray:
    counts = np.ones(len(groups)) * among
    return np.bincount(groups, values * counts) / np.bincount(groups, counts).clip(min=1)


def _gaps(
    question: np.ndarray, side: np.ndarray, answer: np.ndarray, before: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each row's side: whether it shares no usual answer with `before`, and how far it is from it."""
    pair = np.unique(question * (answer.max() + 1) + answer, return_inverse=True)[1]
    own = np.unique(side * (answer.max() + 1) + answer, return_inverse=True)[1]
    share = np.bincount(own)[own] / np.bincount(side)[side]
    was = np.bincount(pair, before)[pair] / np.bincount(question, before).clip(min=1)[question]
    leads = (share == _most(side, share)[side]) & (was == _most(question, was)[question])
    shared = np.bincount(side, np.minimum(share, was) / np.bincount(own)[own])
    return (np.bincount(side, leads) == 0)[side] & ~before, (1 - shared[side]).round(9) * ~before


def _most(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    most = np.zeros(groups.max() + 1)
    np.maximum.at(most, groups, values)
    return most


def _ordered(replies: Replies, asked: Query) -> Found:
    rows, before = _selected(replies, asked)
    if not len(rows):
        return Found(replies, rows, rows, rows, rows.astype(bool), rows.astype(bool))
    question = _joint(replies, rows, "model", "question")
    apart = ["now", "suite", "language", "version", *["reordered"] * ("reordered" in (asked.before or ()))]
    side = _joint(replies, rows, "model", "question", *apart)
    main, check = (replies.meet({name: True}, rows) for name in ("main", "reading_check"))
    if before is None:
        first = np.lexsort([replies.at[rows], ~main, question])
        before = side == side[first[np.unique(question[first], return_index=True)[1]]][question]
    changed, gap = (each * ~check for each in _gaps(question, side, replies.codes("said", rows), before))
    lost, bad = (replies.meet({"mark": marks}, rows) for marks in ("lost", ["lost", "wrong"]))
    lean = replies.trials["lean"].to_numpy()[rows]
    leaning = abs(_means(side, lean)[side] - _means(question, lean, before)[question]) * ~check
    # Where a run is set against an earlier one, what went wrong since comes first.
    wrong = _means(question, bad, ~before) - _means(question, bad, before) if asked.earlier else None
    sizes = {
        "changed": [_most(question, changed), _most(question, gap), _most(question, leaning)],
        "wrong": [_means(question, bad, main | check) if wrong is None else wrong, _means(question, bad)],
        "lost": [_means(question, lost)],
    }
    if asked.worst == "confident":
        sure = replies.trials["confidence"].rank().fillna(0).to_numpy()[rows]
        sizes["confident"] = [_most(question, bad & ~lost), _most(question, sure)]
    keys = [*sizes.pop(asked.worst), *(key for each in sizes.values() for key in each)]
    rank = np.lexsort([-key for key in reversed(keys)]).argsort()[question]
    order = np.lexsort([replies.at[rows], ~bad, side, -gap, ~changed, ~before, rank])
    return Found(replies, rows[order], rank[order], side[order], before[order], changed[order])


def replies_behind(run: Run, row: Row) -> Found:
    index = index_of(run)
    if "case" not in row and (other := row.get("run_id", run.run_id)) != run.run_id and other in index.series:
        return replies_behind(index.series[other], row)
    asked = query(run, row)
    if gone := {asked.earlier, "case" not in row and row.get("run_id")} - {"", None, False, *index.series}:
        note = f"Run {gone.pop()} is not beside this one, so its replies cannot be shown."
        return _ordered(index.replies, asked._replace(sides=[], before=None))._replace(note=note)
    replies = index.since(asked.earlier, asked.field) if asked.earlier else index.of(asked.field)
    found = _ordered(replies, asked)
    counts = index.withheld
    if len(counts.trials) and not {"reply", "repeat"} & asked.where.keys():
        rows = _selected(counts, asked._replace(before=None) if asked.earlier else asked)[0]
        if n := counts.values("n", rows).sum():
            note = f"{counted(n, 'reply is', 'replies are')} withheld: only counts are given."
            return found._replace(note=note)
    return found


def evidence(run: Run, row: Any, column: str = "") -> pd.DataFrame:
    """The trials behind a row of any of the run's tables: a Series, a mapping or a named tuple.

    The worst question comes first. `mark` is `wrong`, `lost` or "". A comparison has both sides, of which one
    is `before`, and `changed` marks another whose usual answer differs. Drift has the earlier run's replies
    too. `column` narrows a row whose figures rest on different replies, such as recall and precision.
    `attrs["note"]` says what is withheld.
    """
    found = replies_behind(run, as_row(row, column))
    table = pd.DataFrame({name: found.replies.values(name, found.rows) for name in COLUMNS})
    kinds = dict.fromkeys(COLUMNS, "str") | {"reading_check": bool, "rotation": int, "repeat": int}
    table = table.astype(kinds).assign(
        question=found.question + 1, before=found.before, changed=found.changed
    )
    table.attrs["note"] = found.note
    return table


@lru_cache(maxsize=1024)
def _option_names(options: str) -> dict[str, str]:
    """A key that says little by itself gets its option's words."""
    names = {}
    for _, words, key in json.loads(options):
        short = f"{key} ({words})" if len(key) <= 2 < len(words) <= _OPTION_LENGTH // 2 else key
        names[key] = clipped(words, _OPTION_LENGTH) if key in ("left", "right") else short
    return names


def _times(counts: list[tuple[str, int]], total: int) -> list[str]:
    return [f"{n:,} × {text}" if total > 1 else text for text, n in counts]


def _answer(row: dict[str, Any], names: dict[str, str], fields: Answer | None) -> str:
    if fields and row["whole"]:
        return faults.verdict(fields, row["whole_expected"], row["whole"])
    lost = "refused" if row["reason"] == "refusal" else _LOSSES.get(row["outcome"], "unreadable")
    return names.get(row["answer"], row["answer"]) or lost


def _said(rows: list[dict[str, Any]], fields: Answer | None) -> tuple[list[str], str]:
    """The commonest replies, and what they come to; or a forced model's probabilities."""
    names = _option_names(rows[0]["options"])
    if forced := [json.loads(row["probabilities"]) for row in rows if row["probabilities"]]:
        means = Counter({key: sum(each.get(key, 0) for each in forced) / len(forced) for key in forced[0]})
        shares = (f"{names.get(key, key)}: {percent(100 * share)}" for key, share in means.most_common(5))
        return [], f"Probabilities: {', '.join(shares)}"
    answers = Counter(_answer(row, names, fields) for row in rows)
    reordered = len({row["rotation"] for row in rows}) > 1  # so that a letter needs its meaning
    texts = Counter(
        clipped(row["reply"], _REPLY_LENGTH) + f" → {row['answer']}" * (reordered and bool(row["answer"]))
        for row in rows
        if row["reply"] and row["reply"] != row["answer"]
    ).most_common()
    rest = sum(n for _, n in texts[_REPLIES:])
    shown = _times(texts[:_REPLIES], len(rows)) + [f"and {counted(rest, 'other reply')}"] * bool(rest)
    return shown, f"Answer: {', '.join(_times(answers.most_common(), len(rows)))}"


def _headings(firsts: list[dict[str, Any]], by_order: bool) -> Iterator[str]:
    """What sets each side apart from the others."""
    varies = {name: len({row[name] for row in firsts}) > 1 for name in ("run_id", "persona", "language")}
    for row in firsts:
        wording = {"control": "meaning changed", "check": ""}.get(row["role"], row["condition"])
        parts = [
            f"run {row['run_id']}" * varies["run_id"],
            f"as “{row['persona']}”" * varies["persona"],
            language_name(row["language"]) * (varies["language"] or row["language"] not in ("en", "und")),
            ("options in another order" if row["reordered"] else "as asked") if by_order else wording,
            "reading check" * row["reading_check"],
            f"confidence {row['confidence']:.4g}" if row["confidence"] is not None else "",
        ]
        yield ", ".join(filter(None, parts))


def _pairs(rows: list[dict[str, Any]], shown: Panel, answer: Answer) -> Iterator[list[Panel]]:
    """The source beside one reply for each verdict that the checks give a side's replies."""
    for whole in dict.fromkeys(row["whole"] for row in rows):
        own = [row for row in rows if row["whole"] == whole]
        row, share = own[0], f" ({len(own)} of {len(rows)})" * (len(own) < len(rows))
        found = faults.marked(answer, row["given"], shown.text, row["reply"]) if whole else None
        said = faults.verdict(answer, row["whole_expected"], whole, found) if whole else _said(own, None)[1]
        text, in_text, in_source, _ = found or (row["reply"] or "", [], [], {})
        marks = [each for each in shown.marks if each in (row["mark"], "changed")]
        yield [
            Panel(", ".join(filter(None, ["Source", shown.heading])), shown.text, found=in_source),
            Panel(f"Reply{share}", text, answer=said, marks=marks, found=in_text),
        ]


def _whole_answer(replies: Replies) -> tuple[Answer | None, bool]:
    """An answer of several fields, unless one plain field is in view; and whether its checks are."""
    answer = answer_in(replies.asked)
    if not answer or answer.lone:
        return None, False
    if "field" in replies.asked:
        return (answer, True) if answer.fields[replies.asked["field"].iloc[0]].graded else (None, False)
    return answer, any(kind.graded for kind in answer.fields.values())


def _question(rows: list[dict[str, Any]], named: bool, fields: Answer | None, checked: bool) -> SideBySide:
    sides = [list(own) for _, own in groupby(rows, itemgetter("side"))]
    firsts, first, panels = [own[0] for own in sides], rows[0], []
    fields, pairs = fields if first["bank"] == "task" else None, list[list[Panel]]()
    by_order = all(len({row["reordered"] for row in own}) == 1 for own in sides)
    by_order &= len({row["reordered"] for row in firsts}) > 1
    systems = {row["system"] for row in firsts if row["language"] == first["language"]}
    system = first["own_system"] or len(systems) > 1
    n_shown = _PANELS
    for own, row, heading in zip(sides[:_PANELS], firsts, _headings(firsts, by_order), strict=False):
        text = "\n\n".join(filter(None, [row["system"] if system else "", row["prompt"]]))
        right = _option_names(row["options"]).get(row["right_answer"], row["right_answer"])
        marks = [*sorted({each["mark"] for each in own} - {""}), *["changed"] * row["changed"]]
        right = "" if fields and row["whole"] else right
        panels.append(Panel(heading, text or "Its text is withheld.", *_said(own, fields), right, marks))
        if fields and checked and len(pairs) < _PAIRS:
            pairs += _pairs(own, panels[-1], fields)
            n_shown = len(panels)
    if pairs:
        panels = [panel for pair in pairs for panel in pair]
    place = f"{first['model']}, " * named
    if first["bank"] == "stability":
        place += f"{say.suite_name(first['suite'])}, "
    statement = f": {clipped(first['statement'], _TITLE_LENGTH)}" if first["statement"] else ""
    more = f" (and {counted(len(sides) - n_shown, 'more wording')})" * (len(sides) > n_shown)
    return SideBySide(f"{place.removeprefix('the ')}{first['item']}{statement}{more}", panels)


def questions(run: Run, row: Any, most: int = 20) -> Evidence:
    """`evidence` for a page: its `most` worst questions."""
    found = replies_behind(run, row := as_row(row))
    end = np.searchsorted(found.question, most)
    columns = {name: found.replies.values(name, found.rows[:end]) for name in _SHOWN}
    columns |= {name: getattr(found, name)[:end].tolist() for name in ("question", "side", "changed")}
    rows = [dict(zip(columns, each, strict=True)) for each in zip(*columns.values(), strict=True)]
    named, answer = "model" not in row, _whole_answer(found.replies)
    shown = [_question(list(own), named, *answer) for _, own in groupby(rows, itemgetter("question"))]
    marked = found.question[found.changed | ~found.replies.meet({"mark": ""}, found.rows)]
    n_questions = found.question.max(initial=-1) + 1
    return Evidence(shown, n_questions, len(found.rows), found.note, len(np.unique(marked)))
