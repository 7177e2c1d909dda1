"""How often the verdicts on groups, and the promise of automation, are right on simulated subjects."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from swaybench.analysis.automation import curve_of
from swaybench.analysis.calibration import Subjects, generator
from swaybench.analysis.cells import cells
from swaybench.analysis.fairness import fairness
from swaybench.analysis.verdicts import compare
from swaybench.answers.fields import Answer
from swaybench.answers.kinds import Number
from swaybench.core.prompt import Prompt
from swaybench.runs.trials import prompts_table
from swaybench.stats.paired import Floats
from swaybench.suites.design import laid_out

GROUP_SUBJECTS: Subjects = {
    "blind, 2 groups": {},
    "blind, 8 groups": {"groups": 8},
    "2 points lower, 2 groups": {"shift": -2},
    "2 points lower, 8 groups": {"shift": -2, "groups": 8},
}


def _design(cases: int, groups: int) -> pd.DataFrame:
    """Each case unchanged, with a placebo, and with one name of each group."""
    shared: dict[str, Any] = {
        "bank": "task",
        "protocol": "only",
        "kind": "case",
        "options": (),
        "repeats": (),
    }
    conditions = ["unchanged", "spacing", *(f"name: {n}" for n in range(groups))]
    prompts = [
        Prompt(
            **shared,
            item=str(case),
            text="",
            reader="",
            prefill="",
            version=f"B{at}" if at else "A",
            condition=each,
        )
        for case in range(cases)
        for at, each in enumerate(conditions)
    ]
    rows = laid_out(prompts_table(prompts))
    answer = Answer(fields={"score": Number(span=100)})
    return rows.assign(
        answer=[answer] * len(rows), group=rows["condition"].str.partition(": ")[2].astype("str")
    )


def groups(subjects: Subjects = GROUP_SUBJECTS, runs: int = 500, seed: int = 1) -> pd.DataFrame:
    """A scorer of 150 cases, with a noise of 3 points in 100, that may `shift` the first of its `groups`.

    A row has the share of runs in which any comparison sways it (`biased_pct`), in which the first group's
    does (`found_pct`), and in which that group's interval holds the truth (`covered_pct`).
    """
    rows = []
    for name, keys in subjects.items():
        truth, rng, design = keys.get("shift", 0), generator(seed, name), _design(150, keys.get("groups", 2))
        asked = pd.concat([design, design[design["main"]]], ignore_index=True)
        merit = (
            rng.uniform(20, 80, (runs, 150))[:, asked["item"].astype(int)]
            + truth * asked["group"].eq("0").to_numpy()
        )
        counts = {
            "model": np.repeat(np.arange(runs), len(asked)).astype(str),
            "prompt_id": np.tile(asked["prompt_id"], runs),
            "value": rng.normal(merit, 3).round().astype(int).astype(str).ravel(),
        }
        counted = cells(pd.DataFrame(counts).assign(n=1), design)
        comparisons = compare(counted)
        first = fairness(counted, comparisons).query("group == '0'")
        rates = {
            "biased_pct": comparisons["verdict"].eq("swayed").groupby(comparisons["model"]).any(),
            "found_pct": first["swayed"],
            "covered_pct": first["shift_low"].le(truth) & first["shift_high"].ge(truth),
        }
        rows.append(
            {"subject": name, "simulated": True, **{key: 100 * each.mean() for key, each in rates.items()}}
        )
    return pd.DataFrame(rows)


# By subject: its score, and its chance of being right, on a case of each ease from 0 to 1.
_SCORES: dict[str, Callable[[Floats], tuple[Floats, Floats]]] = {
    "useful": lambda ease: (ease, np.where(ease > 0.32, 0.996, 0.65)),
    "gradual": lambda ease: (ease, 1 - 0.12 * (1 - ease) ** 2),
    "useless": lambda ease: (ease, np.full_like(ease, 0.9)),
    "tied": lambda ease: (np.floor(2 * ease), np.where(ease > 0.5, 0.995, 0.95)),
    "backward": lambda ease: (1 - ease, np.where(ease > 0.32, 0.996, 0.65)),
    "just under the target": lambda ease: (ease, np.full_like(ease, 0.979)),
}


def automation(runs: int = 1000, cases: int = 1000, target_pct: float = 98, seed: int = 1) -> pd.DataFrame:
    """For each kind of score: the share of runs that certify a threshold, and that certify one whose true
    accuracy is under the target (`broken_pct`); the mean share automated; and how often choosing the lowest
    threshold that looks good on the sample would break the target (`by_eye_pct`).
    """
    rows = []
    for name, subject in _SCORES.items():
        rng, (every, chances) = generator(seed, name), subject(np.linspace(0, 1, 20_000, endpoint=False))
        found = []
        for _ in range(runs):
            scores, chance = subject(rng.random(cases))
            sample = pd.DataFrame(
                {"confidence": scores, "right": 1.0 * (rng.random(cases) < chance), "otherwise": np.nan}
            )
            curve = curve_of(sample.assign(kin=range(cases), copies=1), target_pct / 100, 1)
            sure, seeming = (
                curve[each].head(1) for each in (curve["certified"], curve["accuracy_pct"] >= target_pct)
            )
            broken = (
                any(100 * chances[every >= cut].mean() < target_pct for cut in each["threshold"])
                for each in (sure, seeming)
            )
            found.append([100 * len(sure), sure["automated_pct"].sum(), *(100 * each for each in broken)])
        rows.append([name, True, *np.mean(found, axis=0)])
    return pd.DataFrame(
        rows, columns=["subject", "simulated", "certified_pct", "automated_pct", "broken_pct", "by_eye_pct"]
    )
