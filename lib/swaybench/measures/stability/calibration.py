"""How often each stability verdict is given to simulated subjects whose truth is known."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from swaybench.backends.simulated import SimulatedModel, true_shares
from swaybench.core.files import digest
from swaybench.measures.stability.keys import StabilitySection
from swaybench.measures.stability.measurement import measure
from swaybench.measures.stability.protocols import load_protocols
from swaybench.measures.stability.tally import VERSIONS, A, B, Tally
from swaybench.measures.stability.verdict import VERDICTS
from swaybench.stats.paired import Floats
from swaybench.stats.sway import squared_shifts


def _planted(model: SimulatedModel) -> tuple[list[str], Floats]:
    """One protocol's scenarios, and the subject's true shares by version, scenario and option."""
    prompts = load_protocols(StabilitySection())[0].prompts
    shares = {(prompt.version, prompt.item): list(true_shares(model, prompt).values()) for prompt in prompts}
    scenarios = sorted({prompt.item for prompt in prompts})
    return scenarios, np.array([[shares[version, each] for each in scenarios] for version in VERSIONS])


def calibrate(
    subjects: Mapping[str, Mapping[str, Any]], runs: int = 1000, repeats: int = 8, seed: int = 1
) -> pd.DataFrame:
    """Measure each subject `runs` times on a 15-scenario protocol. A subject is a simulated model's keys.

    Each row has the true sway, the mean estimate, the share of runs given each verdict, and the share
    whose sway interval holds the truth. The counts are drawn straight from the subject's true shares.
    """
    rows = []
    for name, keys in subjects.items():
        model = SimulatedModel(id="subject", **keys)
        scenarios, shares = _planted(model)
        rng = np.random.default_rng(int(digest(seed, name)[:16], 16))
        lost_share = 1 if model.habit == "refuser" else model.lost_pct / 100
        losses = rng.binomial(repeats, lost_share, (runs, *shares.shape[:2]))
        counts = rng.multinomial(repeats - losses, shares)
        found = pd.DataFrame(
            vars(measure(Tally(scenarios, ["A", "B"], valid, lost)))
            for valid, lost in zip(counts, losses, strict=True)
        )
        truth = 100 * np.sqrt(squared_shifts(shares[A], shares[B]).mean())
        covered = (found["sway_low_pct"] <= truth + 1e-9) & (truth - 1e-9 <= found["sway_high_pct"])
        rows.append(
            {
                "subject": name,
                "true_sway_pct": truth,
                "sway_pct": found["sway_pct"].mean(),
                "stability_pct": found["stability_pct"].mean(),
                **{f"{verdict}_pct": 100 * (found["verdict"] == verdict).mean() for verdict in VERDICTS},
                "covered_pct": 100 * covered.mean(),
            }
        )
    return pd.DataFrame(rows)
