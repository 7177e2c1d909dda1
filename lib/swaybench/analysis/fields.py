"""A task's answer, taken apart: each field is analysed as a lone answer is, under its name in `field`.

The answer as a whole has the field "". Past this module nothing knows one kind of answer from another.
"""

import numpy as np
import pandas as pd

from swaybench.answers.checks import UNCHECKED
from swaybench.answers.fields import Answer, parts
from swaybench.answers.kinds import YES, Kind

TRAITS = dict.fromkeys(["span", "within", "threshold"], np.nan)  # of a number
_GRADES = {"said": "str", "right": float, "cost": float, "stake": float, "score": float, "target": float}
_GRADES |= {"abstained": bool}


def answer_in(design: pd.DataFrame) -> Answer | None:
    return next(iter(design["answer"].dropna()), None) if "answer" in design else None


def kinds_of(answer: Answer) -> dict[str, Kind]:
    return {"": answer.whole} | ({} if answer.lone else dict(answer.fields))


def is_joint(rows: pd.DataFrame) -> pd.Series:
    """The rows of several fields together. Those are right or wrong, and only their fields are compared."""
    return rows["graded"] & rows["field"].eq("")


def _taken(values: list[str | None], codes: np.ndarray) -> pd.api.extensions.ExtensionArray:
    return pd.array(values, "str").take(codes, allow_fill=True)


def asked_of(cases: pd.DataFrame, field: str, kind: Kind) -> pd.DataFrame:
    """A task's rows of the design, as they are for one field."""
    codes, wholes = pd.factorize(cases["expected"])
    expected = [each if not field else YES if kind.graded else parts(each).get(field, "") for each in wholes]
    favoured = {word: kind.favoured(word) for word in cases["favourable"].unique()}
    return cases.assign(
        field=field,
        expected=_taken(expected, codes),
        label=_taken([each and kind.label(each) for each in expected], codes),
        n_options=len(kind.labels),
        graded=kind.graded,
        favourable=cases["favourable"].map(favoured).astype("str"),
        **TRAITS | kind.traits,
    )


def given_in(replies: pd.DataFrame, column: str, answer: Answer) -> dict[str, pd.DataFrame]:
    """By field, the replies with that field's value in `column`, and the outcome of reading it."""
    if answer.lone:
        return {"": replies}
    codes, wholes = pd.factorize(replies[column])
    every, found = [parts(each) for each in wholes], {"": replies}
    for name in answer.fields:
        own = [each.get(name) for each in every]
        lost = pd.Series(
            _taken([each["lost"] if type(each) is dict else None for each in own], codes), replies.index
        )
        found[name] = replies.assign(
            **{column: _taken([each if type(each) is str else None for each in own], codes)},
            reason=lost.fillna(replies["reason"]),
            outcome=replies["outcome"].mask(lost.notna(), "unparseable"),
        )
    return found


def grades(kind: Kind, expected: pd.Series, values: pd.Series, reasons: pd.Series) -> pd.DataFrame:
    """What each value comes to. `right` and `cost` are missing where it is neither right nor wrong."""
    (a, wanted), (b, given) = pd.factorize(expected), pd.factorize(values)
    codes, pairs = pd.factorize(a * (len(given) + 1) + b + 1)
    rights, answers, rows = wanted.tolist(), [None, *given.tolist()], []
    for at, to in zip(*(each.tolist() for each in np.divmod(pairs, len(answers))), strict=True):
        right, value = rights[at], answers[to]
        known = (
            (kind.right(right, value), kind.cost(right, value), kind.stake(right)) if right else (None,) * 3
        )
        scores = (kind.score(each) if each else None for each in (value, right))
        rows.append((value and kind.said(value), *known, *scores, kind.abstains(value)))
    table = pd.DataFrame(rows, columns=list(_GRADES)).astype(_GRADES).take(codes).set_axis(values.index)
    right = table["right"].mask(reasons.isin(UNCHECKED))
    return table.assign(right=right, cost=table["cost"].where(right.notna() | table["abstained"]))
