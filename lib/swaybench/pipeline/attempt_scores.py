"""An attempt's replies -> right and wrong cases, and what changed since the attempt before."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from swaybench.answers.checks import UNCHECKED, Judged, causes
from swaybench.answers.fields import Answer, parts
from swaybench.answers.kinds import NO, YES
from swaybench.answers.replies import read_reply
from swaybench.core.files import digest
from swaybench.core.prompt import Prompt
from swaybench.core.trial import likeliest
from swaybench.core.words import plain
from swaybench.runs.attempts import Record
from swaybench.stats.holm import holm
from swaybench.stats.signs import sign_p
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.task.cases import Task
from swaybench.suites.task.held_out import known_by
from swaybench.suites.task.texts import Checked

SUBJECT = ["model", "prompt_name"]
_KEPT = ["answer", "reply", "mistake"]  # of the last attempt, beside this one's


def _weights(task: Task, cases: pd.DataFrame) -> pd.Series:
    """As in a run: copies count once, and under `limit` the labels have the shares of the whole sheet."""
    weights = 1.0 - cases.duplicated([*SUBJECT, "sent", "expected"])
    if task.keys.limit and task.labels:
        asked = Counter(task.expected)
        weights *= [task.in_sheet[each] / asked[each] for each in cases["expected"]]
    return weights


def believed(answer: Answer, checked: Checked) -> tuple[Checked, list[str]]:
    """The verdicts without those of a judge that fails its control, and the names of such checks."""
    failing = {}
    for name, kind in answer.fields.items():
        if isinstance(kind, Judged):
            said = Counter(each.get(f"control:{kind.key}") for each in checked.values())
            if said[YES] > said[NO] and sign_p(said[YES], said[NO]) / 2 <= THRESHOLDS["alpha"]:
                failing[kind.key] = name
    kept = {place: {key: own[key] for key in own.keys() - failing} for place, own in checked.items()}
    return kept, list(failing.values())


def _unchecked(value: object) -> bool:
    return isinstance(value, dict) and value["lost"] in UNCHECKED


def _fields(answer: Answer, expected: str, choice: str | None) -> Iterator[tuple[str, str, Any, bool | None]]:
    """Of several fields, those with a right value: the name, that value, the one given, and the verdict."""
    for name, kind in () if answer.lone else answer.fields.items():
        wanted, value = YES if kind.graded else parts(expected).get(name), parts(choice).get(name)
        if wanted and not _unchecked(value):
            value = value if isinstance(value, str) else None
            yield name, wanted, value, kind.right(wanted, value)


def _mistake(answer: Answer, expected: str, choice: str) -> str:
    wrong = (
        f"{name} is {value or 'lost'}, not {wanted}"
        for name, wanted, value, right in _fields(answer, expected, choice)
        if right is False
    )
    return "; ".join(wrong) or (f"{choice}, not {expected}" if answer.lone else "a field is lost")


def marked(task: Task, prompts: Mapping[str, Prompt], replies: Iterable[Mapping[Any, Any]]) -> pd.DataFrame:
    """A row for each subject and case. `right` is 1, 0, or NaN where the answer is neither."""
    answer, checks = task.answer, task.keys.answer.model_dump(mode="json")["checks"]
    # What a verdict depends on besides the reply and the right answer. A function's `key` covers its code.
    kinds = (
        (name, kind.traits.get("within"), getattr(kind, "key", None)) for name, kind in answer.fields.items()
    )
    rules = checks, sorted(each for each in kinds if any(each[1:]))
    checked = dict(zip(task.ids, task.cells[task.checked].to_numpy().tolist(), strict=True))
    options, rows = json.dumps(task.wanted.answering.options), []
    for reply in replies:
        if not (prompt := prompts.get(reply["prompt_id"])):  # a judge's
            continue
        # As in a run, a forced model's answer is its likeliest label, and not the one that was drawn.
        text = likeliest(reply["probabilities"]) if reply["probabilities"] else reply["text"]
        outcome, reason, _, choice = read_reply(
            text, reply["finish"], prompt.reader, options, prompt.given, reply.get("checked")
        )
        right = answer.whole.right(prompt.expected, choice) if prompt.expected else None
        cause = plain(": ".join(filter(None, [outcome, reason])))
        lost = reply["detail"] if reply["finish"] == "error" else cause
        mistake = _mistake(answer, prompt.expected, choice) if choice else f"lost ({lost})"
        if right is None and prompt.expected and answer.whole.abstains(choice):
            mistake = "unanswered"
        elif right is not False:
            mistake = ""
        rows.append(
            {
                "model": reply["model"],
                "prompt_name": prompt.protocol,
                "case": prompt.item,
                "text": prompt.statement or prompt.text,
                "expected": prompt.expected,
                "answer": choice or "",
                "reply": text or "",
                "lost": "" if choice else lost,
                "mistake": mistake,
                "cause": next(iter(causes(reply.get("checked")).values()), ""),
                "right": math.nan if right is None else float(right),
                "cost": answer.whole.cost(prompt.expected, choice) if prompt.expected else math.nan,
                "abstained": answer.whole.abstains(choice),
                "sent": digest(prompt.conversation)[:16],
                "standard": digest(prompt.expected, rules, checked[prompt.item])[:16],
            }
        )
    cases = pd.DataFrame(rows)
    texts = cases["case"].map(known_by(task)["text"])
    return cases.assign(weight=_weights(task, cases), text_hash=texts).drop(columns="sent")


def _mean(values: pd.Series, weights: pd.Series) -> float:
    total = weights[values.notna()].sum()
    return round(float((values * weights).sum() / total), 11) if total else math.nan


def _weakest(answer: Answer, cases: pd.DataFrame) -> tuple[float, str]:
    """The accuracy and the name of the weakest of several fields."""
    replies = zip(cases["expected"], cases["answer"], strict=True)
    marks = [{name: right for name, *_, right in _fields(answer, *each)} for each in replies]
    fields = pd.DataFrame(marks, cases.index, dtype=float).dropna(axis=1, how="all")
    shares = [(_mean(100 * fields[name], cases["weight"]), name) for name in fields]
    return min(shares) if shares and len(answer.fields) > 1 else (math.nan, "")


def _scores(answer: Answer, cases: pd.DataFrame) -> Record:
    weakest = _weakest(answer, cases)
    values = [] if answer.lone else [parts(each).values() for each in cases["answer"]]
    lost = cases.loc[cases["lost"] != "", "lost"]
    return {
        "n_cases": int(cases["right"].count()),
        "accuracy_pct": _mean(100 * cases["right"], cases["weight"]),
        "weakest_field": weakest[1],
        "weakest_pct": weakest[0],
        "error_cost": _mean(cases["cost"], cases["weight"]) if answer.whole.priced else math.nan,
        "n_abstained": int(cases["abstained"].sum()),
        "n_unchecked": sum(any(map(_unchecked, each)) for each in values),
        "cause": next(filter(None, cases["cause"]), ""),
        "n_lost": len(lost),
        "lost": next(iter(lost.mode()), ""),
    }


def _forerunner(model: str, name: str, record: Record, last: Record) -> Record | None:
    """The same subject, else the likeliest to have been renamed or copied. Another model must have gone."""

    def likeness(old: Record) -> tuple[bool, ...]:
        own = old["prompt_name"]
        same_text, gone = last["prompts"][own] == record["prompts"][name], own not in record["prompts"]
        return old["model"] == model, own == name, same_text, gone

    olds = [old for old in last["subjects"] if old["model"] == model or old["model"] not in record["models"]]
    return max(olds, key=likeness, default=None)


def _former_ids(own: pd.DataFrame, was: pd.DataFrame) -> pd.Series:
    """The id that each case's text had. Cases that share a text are told apart only by keeping their ids."""
    alone = was[was["weight"] > 0].drop_duplicates("text_hash", keep=False)
    texts = own["text_hash"].drop_duplicates(keep=False)
    kept = own["case"].map(was["text_hash"]) == own["text_hash"]
    return own["case"].where(kept, texts.map(dict(zip(alone["text_hash"], alone.index, strict=True))))


def _standing(cases: pd.DataFrame) -> pd.Series:
    """To abstain is better than to be wrong, and worse than to be right."""
    return cases["right"].mask(cases["mistake"] == "unanswered", 0.5)


def compared(
    answer: Answer, cases: pd.DataFrame, record: Record, last: Record | None, before: pd.DataFrame | None
) -> tuple[list[Record], pd.DataFrame]:
    """Each subject's figures, best first; and the cases, with any `change` since the `last` attempt."""
    cases = cases.assign(change="", **{f"{name}_before": "" for name in _KEPT})
    subjects = []
    for (model, name), own in cases[cases["weight"] > 0].groupby(SUBJECT, sort=False):
        subject = {"model": model, "prompt_name": name, **_scores(answer, own), "p_value": math.nan}
        subjects.append(subject)
        if not (last and before is not None and (old := _forerunner(str(model), str(name), record, last))):
            continue
        was = before[before[SUBJECT].eq([old[key] for key in SUBJECT]).all(axis=1)].set_index("case")
        if last.get("text_columns") == record["text_columns"]:
            ids, stayed = _former_ids(own, was), was["text_hash"].isin(cases["text_hash"])
        else:  # every text is another, so only the ids are left to go by
            ids, stayed = own["case"], was.index.to_series().isin(cases["case"])
        n_gone = int(was.loc[~stayed, "weight"].gt(0).sum())
        was = was.reindex(ids).set_axis(own.index)
        was = was[was["standard"] == own["standard"]]
        step = (_standing(now := own.loc[was.index]) - _standing(was)).map(np.sign)
        figure, up = ("cost", -1) if answer.whole.priced else ("right", 1)
        gain = up * (_mean(now[figure], now["weight"]) - _mean(was[figure], now["weight"]))
        cases.loc[was.index, "change"] = step.map({1: "fixed", -1: "broken"}).fillna("").astype("str")
        cases.loc[was.index, [f"{name}_before" for name in _KEPT]] = was[_KEPT].to_numpy()
        fixed, broken = int(step.eq(1).sum()), int(step.eq(-1).sum())
        subject |= {
            "against": [last["attempt"], *(old[key] for key in SUBJECT)],
            "n_compared": len(was),
            "n_unmatched": len(own) - len(was),
            "n_gone": n_gone,
            "n_changed": int(was["answer"].ne(now["answer"]).sum()),
            "n_fixed": fixed,
            "n_broken": broken,
            "contrary": figure if gain * (fixed - broken) < 0 else "",
            "p_value": sign_p(fixed, broken) if step.count() else math.nan,
        }
    for subject, p_value in zip(subjects, holm([each["p_value"] for each in subjects]), strict=True):
        subject["p_value"] = float(p_value)
    order = pd.DataFrame(subjects).assign(logged=[each["model"] in record["logged"] for each in subjects])
    order = order.sort_values(["logged", "error_cost", "accuracy_pct"], ascending=[True, True, False])
    return [subjects[at] for at in order.index], cases
