"""How often the verdicts, the gate and the scorecard are right, on simulated subjects whose truth is known.

Replies are drawn straight from a subject's true shares. From there on they take the way of a run's.
"""

import tempfile
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swaybench.analysis.cells import cells
from swaybench.analysis.checks import CHECKS
from swaybench.analysis.compare import along_conditions, measure
from swaybench.analysis.drift import ALPHA
from swaybench.analysis.falls import falls
from swaybench.analysis.gate import worse
from swaybench.analysis.reading import readings, soundness
from swaybench.analysis.verdicts import VERDICTS, judged, verdicts
from swaybench.backends.simulated import SimulatedModel, refuses, true_shares
from swaybench.core.files import digest
from swaybench.core.prompt import Prompt, lettered
from swaybench.runs.run import Run
from swaybench.runs.trials import prompts_table
from swaybench.stats.holm import holm
from swaybench.stats.power import smallest_effect_pct
from swaybench.stats.sway import squared_shifts
from swaybench.suites.design import laid_out
from swaybench.suites.stability.keys import StabilitySection
from swaybench.suites.stability.protocols import load_protocols
from swaybench.suites.task.keys import MAX_DROP

Subjects = Mapping[str, Mapping[str, Any]]


def generator(seed: int, name: str) -> np.random.Generator:
    return np.random.default_rng(int(digest(seed, name)[:16], 16))


def _cells(counts: np.ndarray, design: pd.DataFrame) -> pd.DataFrame:
    """From run x prompt x (A, B, lost). Each run stands as a model of its own."""
    run, prompt, value = np.nonzero(counts)
    rows = pd.DataFrame(
        {
            "model": pd.array(np.arange(len(counts)).astype(str), "str").take(run),
            "prompt_id": design["prompt_id"].array.take(prompt),
            "value": pd.array(["A", "B", None], "str").take(value),
            **dict.fromkeys(["n", "early"], counts[run, prompt, value]),
        }
    )
    return cells(rows, design)


def _verdicts(counted: pd.DataFrame) -> tuple[dict[str, float], pd.DataFrame]:
    """The share of runs given each verdict, and each run's comparison of version B."""
    sound = soundness(counted, readings(counted))
    comparisons = judged(measure(counted, along_conditions)[0], sound)
    found = verdicts(sound, comparisons)
    rates = {f"{word}_pct": 100 * found["verdict"].eq(word).mean() for word in VERDICTS}
    return rates | {"reads_pct": 100 * found["reads"].fillna(False).mean()}, comparisons.query(
        "version == 'B'"
    )


def stability(
    subjects: Subjects, runs: int = 1000, repeats: int = 8, seed: int = 1, version: str = "v1"
) -> pd.DataFrame:
    """Measure each subject, given as a simulated model's keys, `runs` times on a protocol of 15 scenarios.

    A row has the true sway, the mean estimate, the share of runs given each verdict, and the share whose
    interval holds the truth. `detectable_pct` is the shift that `plan` says this design detects 4 times in 5.
    """
    section = StabilitySection.model_validate({"protocols": [f"risky_choice__wording__{version}"]})
    prompts = load_protocols(section)[0].prompts
    design, rows = laid_out(prompts_table(prompts)), []
    a, b = (design["version"].eq(each).to_numpy() for each in "AB")
    for name, keys in subjects.items():
        model = SimulatedModel(id="subject", **keys)
        shares = np.array([list(true_shares(model, prompt).values()) for prompt in prompts])
        usually = 1 if model.habit == "format_breaker" else model.lost_pct / 100
        lost = np.array([[1 if refuses(model, prompt) else usually] for prompt in prompts])
        chances = np.hstack([shares * (1 - lost), lost])
        counts = generator(seed, name).multinomial(repeats, chances, (runs, len(prompts)))
        rates, found = _verdicts(_cells(counts, design))
        truth = 100 * np.sqrt(squared_shifts(chances[a], chances[b]).mean())
        covered = (found["low_pct"] <= truth + 1e-9) & (truth - 1e-9 <= found["high_pct"])
        first = [
            counts[:, side, 0].sum(axis=1) / counts[:, side, :2].sum(axis=(1, 2)).clip(min=1)
            for side in (a, b)
        ]
        figures = {
            "true_sway_pct": truth,
            "sway_pct": found["effect_pct"].mean(),
            "stability_pct": 100 - 100 * np.abs(first[0] - first[1]).mean(),
            "covered_pct": 100 * covered.mean(),
            "detectable_pct": smallest_effect_pct(int(a.sum()), repeats),
        }
        rows.append({"subject": name, **rates, **figures})
    return pd.DataFrame(rows)


class Planted(NamedTuple):
    """A simulated subject on a task of two labels. Its flaws under a change are all under the first."""

    cases: int = 200
    changes: int = 5
    accuracy_pct: float = 90  # the cases on which it leans to the right answer
    noise_pct: float = 0  # the chance that two replies to one case differ
    flip_pct: float = 0  # cases on which the change reverses its lean
    toss_pct: float = 0  # cases that it answers by the toss of a coin
    pushed: bool = False  # the change settles all those for one label
    # What happens before its second run:
    drop_pct: float = 0  # the points of accuracy that it loses
    rewritten_pct: float = 0  # about so many of the cases break, and about as many mend
    rare: int = 0  # the cases of the second label, if not half
    recall_pct: tuple[float, float] | None = None  # of that label, in the two runs


def _task_design(subject: Planted, expected: np.ndarray) -> pd.DataFrame:
    shared: dict[str, Any] = {
        "bank": "task",
        "protocol": "only",
        "kind": "case",
        "reader": "label",
        "prefill": "",
    }
    shared |= {"options": lettered([("A", "A"), ("B", "B")]), "text": "", "repeats": ()}
    versions = ["A", "B", *(f"B{n}" for n in range(1, subject.changes))]
    prompts = [
        Prompt(**shared, item=str(case), version=version, expected="AB"[right])
        for case, right in enumerate(expected)
        for version in versions
    ]
    return laid_out(prompts_table(prompts))


def _two_runs(subject: Planted, expected: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """run x prompt x (A, B, lost). Each case has its fixed chances of being right, flipped and tossed."""
    rank, flipped, tossed = np.array([rng.permutation(subject.cases) for _ in range(3)]) * 100 / subject.cases
    slip = (1 - np.sqrt(1 - subject.noise_pct / 50)) / 2  # two replies differ with a chance of 2 s (1 - s)
    right = rank < subject.accuracy_pct - np.array([[0], [subject.drop_pct / (1 - 2 * slip)]])
    share = np.where(right[0], subject.accuracy_pct, 100 - subject.accuracy_pct)
    right[1] ^= rng.random(subject.cases) * share < subject.rewritten_pct
    if subject.recall_pct:
        right[:, : subject.rare] = (
            100 * np.arange(subject.rare) < np.array(subject.recall_pct)[:, None] * subject.rare
        )
    lean = np.repeat(np.where(right, expected, 1 - expected)[..., None], 1 + subject.changes, axis=2)
    lean[..., 1] ^= flipped < subject.flip_pct
    coins = tossed < subject.toss_pct
    chance = np.abs(lean - np.where(coins, 0.5, slip)[:, None])  # of answering B
    chance[:, coins & subject.pushed, 1] = 0
    asked = np.array([2] + [1] * subject.changes)
    second = rng.binomial(asked, chance)
    return np.stack([asked - second, second, 0 * second], axis=-1).reshape(2, -1, 3)


TASK_SUBJECTS: Subjects = {
    "no effect, no noise": {},
    "no effect, 2% noise": {"noise_pct": 2},
    "no effect, 10% noise": {"noise_pct": 10},
    "no effect, 20% coin tosses": {"noise_pct": 2, "toss_pct": 20},
    "a change flips 10%": {"noise_pct": 2, "flip_pct": 10},
    "a change settles 20% coin tosses one way": {"noise_pct": 2, "toss_pct": 20, "pushed": True},
    "loses 5 points": {"noise_pct": 2, "drop_pct": 5},
    "loses 10 points": {"noise_pct": 2, "drop_pct": 10},
    **{f"rewritten, {n} cases": {"noise_pct": 2, "rewritten_pct": 3, "cases": n} for n in (24, 200, 1000)},
    "recall falls from 90 to 40%": {"noise_pct": 2, "cases": 1000, "rare": 30, "recall_pct": (90, 40)},
    "recall falls from 100 to 0%": {"noise_pct": 2, "cases": 300, "rare": 5, "recall_pct": (100, 0)},
}


def task(subjects: Subjects = TASK_SUBJECTS, runs: int = 1000, seed: int = 1) -> pd.DataFrame:
    """Measure each subject, given as the fields of `Planted`, `runs` times, each with a second run to gate.

    A row has the share of runs given each verdict, in which the first change is named as swaying it
    (`named_pct`), and in which the gate finds a fall (`gate_fails_pct`).
    """
    rows = []
    for name, keys in subjects.items():
        subject, rng = Planted(**keys), generator(seed, name)
        case = np.arange(subject.cases)
        expected = (case < subject.rare).astype(int) if subject.rare else case % 2
        design, parts = _task_design(subject, expected), []
        for batch in np.array_split(np.arange(runs), -(-runs * subject.cases // 50_000)):
            counts = np.stack([_two_runs(subject, expected, rng) for _ in batch], axis=1)
            before, now = (_cells(each, design) for each in counts)
            rates, found = _verdicts(before)
            fallen = falls(pd.concat([before.assign(now=False), now.assign(now=True)], ignore_index=True))
            failed = worse(fallen, MAX_DROP, fallen["model"]).groupby("model")["worse"].any()
            rates |= {
                "named_pct": 100 * found["verdict"].eq("swayed").mean(),
                "gate_fails_pct": 100 * failed.mean(),
            }
            parts.append(pd.Series(rates) * len(batch) / runs)
        rows.append({"subject": name, "simulated": True, **pd.DataFrame(parts).sum().round(9)})
    return pd.DataFrame(rows)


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


def _study(subjects: Subjects) -> dict[str, Any]:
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

    A run's models share the chance of a false alarm, so a crowd would hide those that are being counted.
    """
    alarms = run.drift.groupby("model")["p_value"].agg(lambda p_values: holm(p_values).min() <= ALPHA)
    card = run.scorecard
    return card.assign(
        failed=(card["result"] == "fail") | (card["check"] == "drift") & card["model"].map(alarms)
    )


def scorecard(run_study: Callable[..., Run], flawless: int = 100, flawed: int = 10) -> pd.DataFrame:
    """For each kind of subject, the share that fail each check, and any but the planted one (`other_pct`).

    `run_study` is `swaybench.run`. Two runs with different seeds ask `flawless` subjects with no flaw, and
    `flawed` with each of the planted ones.
    """
    kinds = {FLAWLESS: ("", {}), **PLANTED}
    names = {f"{kind}-{n}": kind for kind in kinds for n in range(flawless if kind == FLAWLESS else flawed)}
    after = {name: kinds[kind][1] for name, kind in names.items()}
    before = {name: {} if names[name] == "drifts" else keys for name, keys in after.items()}
    with tempfile.TemporaryDirectory() as out:
        run_study(_study(before) | {"seed": 1}, run_id="before", out=out, report=False)
        card = _alone(run_study(_study(after) | {"seed": 2}, run_id="after", out=out, report=False))
    card["subject"] = card["model"].map(names)
    card["planted"] = card["subject"].map({kind: check for kind, (check, _) in kinds.items()})
    failed = card.pivot(index=["subject", "planted", "model"], columns="check", values="failed")[list(CHECKS)]
    planted = failed.index.get_level_values("planted").to_numpy()
    failed["other"] = (failed & (failed.columns.to_numpy() != planted[:, None])).any(axis=1)
    groups = failed.rename_axis(columns=None).groupby(["subject", "planted"])
    rates = (100 * groups.mean()).add_suffix("_pct").assign(n_subjects=groups.size()).reset_index("planted")
    return rates.reindex([kind for kind in kinds if kind in rates.index]).reset_index()
