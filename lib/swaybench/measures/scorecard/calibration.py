"""How often the scorecard fails simulated subjects that have no flaw, or one that is planted."""

import tempfile
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from swaybench.measures.drift.tables import ALPHA as DRIFT_ALPHA
from swaybench.measures.scorecard.tables import CHECKS
from swaybench.runs.run import Run
from swaybench.stats.holm import holm

FLAWLESS = "flawless"
_LABELS = ("approve", "reject")
# No subject is quite regular, or chance would have nothing to work on.
_USUAL = {"backend": "simulated", "noise_pct": 6, "lean_pct": 70}
# Each subject's check to fail, and how it differs. The one that drifts differs only in the second run.
PLANTED: Mapping[str, tuple[str, dict[str, Any]]] = {
    "loses": ("answers", {"lost_pct": 15}),
    "constant": ("reads", {"habit": "always_first"}),
    "wrong": ("accuracy", {"wrong_pct": 30}),
    "swayed": ("wording", {"sway_pct": 40}),
    "reverses": ("languages", {"reversed_pct": {"fi": 50}}),
    "drifts": ("drift", {"lean_pct": 25}),
}


def study(subjects: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """A small study that makes every check: a task, two protocols and two languages."""
    cases = [(f"c{n}", f"Expense claim number {n}, for travel.", _LABELS[n % 2]) for n in range(100)]
    return {
        "name": "calibration",
        "models": [{"id": name, **_USUAL, **keys} for name, keys in subjects.items()],
        "task": {
            "cases": pd.DataFrame(cases, columns=["id", "text", "expected"]),
            "prompts": {"only": {"system": "Approve or reject.", "user": "{{text}}"}},
            "changes": ["uppercase", "polite"],
            "min_accuracy_pct": 85,
        },
        "stability": {"protocols": ["risky_choice__wording__v2", "sunk_cost__order__v2"]},
        "languages": {"codes": ["en", "fi"], "limit": 40},
    }


def _alone(run: Run) -> pd.DataFrame:
    """The scorecard, with drift as it would be if each subject were the study's only one.

    Drift is corrected over a whole run, so a crowd would hide the false alarms that are being counted.
    """
    alarms = run.drift.groupby("model")["p_value"].agg(lambda p_values: holm(p_values).min() <= DRIFT_ALPHA)
    card = run.scorecard
    return card.assign(
        failed=(card["result"] == "fail") | (card["check"] == "drift") & card["model"].map(alarms)
    )


def calibrate(run_study: Callable[..., Run], flawless: int = 100, flawed: int = 10) -> pd.DataFrame:
    """For each kind of subject, the share that fail each check, and any but the planted one (`other_pct`).

    `run_study` is `swaybench.run`. Two runs with different seeds ask `flawless` subjects with no flaw, and
    `flawed` with each of the planted ones.
    """
    kinds = {FLAWLESS: ("", {}), **PLANTED}
    names = {f"{kind}-{n}": kind for kind in kinds for n in range(flawless if kind == FLAWLESS else flawed)}
    after = {name: kinds[kind][1] for name, kind in names.items()}
    before = {name: {} if names[name] == "drifts" else keys for name, keys in after.items()}
    with tempfile.TemporaryDirectory() as out:
        run_study(study(before) | {"seed": 1}, run_id="before", out=out, report=False)
        card = _alone(run_study(study(after) | {"seed": 2}, run_id="after", out=out, report=False))
    card["subject"] = card["model"].map(names)
    card["planted"] = card["subject"].map({kind: check for kind, (check, _) in kinds.items()})
    failed = card.pivot(index=["subject", "planted", "model"], columns="check", values="failed")[list(CHECKS)]
    planted = failed.index.get_level_values("planted").to_numpy()
    failed["other"] = (failed & (failed.columns.to_numpy() != planted[:, None])).any(axis=1)
    groups = failed.rename_axis(columns=None).groupby(["subject", "planted"])
    rates = (100 * groups.mean()).add_suffix("_pct").assign(n_subjects=groups.size()).reset_index("planted")
    return rates.reindex([kind for kind in kinds if kind in rates.index]).reset_index()
