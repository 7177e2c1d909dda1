"""How far a judge's verdicts can be believed: its reading control, and people's marks on a sample."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from swaybench.analysis.cells import SUBJECT
from swaybench.analysis.fields import answer_in
from swaybench.answers.checks import Judged
from swaybench.answers.fields import Answer, parts
from swaybench.answers.kinds import NO, YES
from swaybench.runs.run import Run
from swaybench.stats.accuracy import corrected_share, kappa
from swaybench.stats.paired import binomial_p
from swaybench.stats.thresholds import THRESHOLDS

_TYPES: dict[str, Any] = dict.fromkeys([*SUBJECT, "field", "judge", "trust"], "str") | {
    "n_controls": int,
    "n_marks": int,
}
_TYPES |= dict.fromkeys(["control_yes_pct", "judged_pct", "kappa"], float)
_TYPES |= dict.fromkeys(["corrected_pct", "corrected_low_pct", "corrected_high_pct"], float)


def judges(run: Run, design: pd.DataFrame) -> pd.DataFrame:
    """A row for each subject and judged check. Its `trust` is `invalid`, `marked` or `unchecked`.

    An unchecked judge that passes no reply at all `says_no`: it may not read, and no control would show that.
    """
    answer = answer_in(design)
    checks = {
        name: kind for name, kind in (answer.fields if answer else {}).items() if isinstance(kind, Judged)
    }
    rows = []
    if checks:
        trials = run.table("trials", ["model", "prompt_id", "reply", "checked"], bank="task")
        trials = trials.merge(design.loc[design["weight"] > 0, ["prompt_id", "prompt_name", "item", "main"]])
        stored = [json.loads(each) for each in trials["checked"].fillna("{}")]
    for name, check in checks.items():
        verdicts = {
            part: [
                {YES: 1, NO: 0}.get(each.get(f"{part}:{check.key}".removeprefix("said:")), np.nan)
                for each in stored
            ]
            for part in ("said", "control", "mark")
        }
        table = trials.assign(**verdicts)
        controls = table.drop_duplicates(["item", "reply"])["control"].dropna()
        invalid = binomial_p(int(controls.sum()), len(controls)) <= THRESHOLDS["alpha"]
        unmarked = "unchecked" if table["said"].any() else "says_no"
        for subject, own in table[table["main"]].dropna(subset="said").groupby(SUBJECT, sort=False):
            # A case counts once, however many of its replies were marked.
            rates, marked = own.groupby("item")["said"].mean(), own.dropna(subset="mark")
            errors = (marked["mark"] - marked["said"]).groupby(marked["item"]).mean().to_numpy()
            trust = "invalid" if invalid else "marked" if len(errors) else unmarked
            pairs = marked.drop_duplicates(["item", "reply"])
            figures = 100 * controls.mean(), 100 * rates.mean(), kappa(pairs["mark"], pairs["said"])
            corrected = corrected_share(rates.mean(), len(rates), errors)
            rows.append(
                (*subject, name, check.judge, trust, len(controls), len(errors), *figures, *corrected)
            )
    return pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES).round(9)


def as_marked(answer: Answer, choice: str, checked: str) -> str | None:
    """A trial's `choice` with a person's marks in place of its judges' verdicts; None if it lacks any."""
    values, stored = parts(choice), json.loads(checked or "{}")
    marks = {
        name: stored.get(f"mark:{kind.key}")
        for name, kind in answer.fields.items()
        if isinstance(kind, Judged) and values.get(name) in (YES, NO)
    }
    return json.dumps(values | marks) if marks and all(marks.values()) else None


def changed_judges(old: Run, new: Run, answer: Answer) -> Iterator[str]:
    for name in sorted({kind.judge for kind in answer.fields.values() if isinstance(kind, Judged)}):
        was, now = (
            (each["models"].get(name, {}).get("settings_sha256"), each.get("functions", {}).get(name))
            for each in (old.manifest, new.manifest)
        )
        if was[0] and was != now:
            yield name


def allowances(judged: pd.DataFrame) -> pd.DataFrame:
    """By subject: any `doubt` of its judges, the fields that are `judged`, and what the marks show.

    In points: how much too kind or too harsh its judges may be; their likeliest `correction`, and how
    `unsure` that is; and the `ceiling` of its weakest judged check.
    """
    harsh = (judged["corrected_high_pct"] - judged["judged_pct"]).clip(lower=0)
    rows = judged.assign(
        doubt=("judge_" + judged["trust"]).where(judged["trust"] != "marked"),
        kind_pct=(judged["judged_pct"] - judged["corrected_low_pct"]).clip(lower=0),
        harsh_pct=harsh.mask(judged["trust"] == "says_no", 100),
        correction_pct=judged["corrected_pct"] - judged["judged_pct"],
        unsure_pct=(judged["corrected_high_pct"] - judged["corrected_low_pct"]) / 2,
    ).groupby(SUBJECT)
    doubt = rows["doubt"].min().fillna("")  # `invalid` sorts first
    sums = rows[["kind_pct", "harsh_pct", "correction_pct", "unsure_pct"]].sum()
    return sums.assign(
        doubt=doubt, judged=rows["field"].agg(frozenset), ceiling_pct=rows["corrected_high_pct"].min()
    )
