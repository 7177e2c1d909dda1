"""How often each stability verdict is given to simulated subjects whose truth is known."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from swaybench.backends.simulated import SimulatedModel, refuses, true_shares
from swaybench.core.files import digest
from swaybench.measures.stability.design import EDITIONS
from swaybench.measures.stability.keys import StabilitySection
from swaybench.measures.stability.measurement import Panel, measure
from swaybench.measures.stability.protocols import load_protocols
from swaybench.measures.stability.verdict import Circumstances
from swaybench.stats.counts import Tally
from swaybench.stats.paired import Floats
from swaybench.stats.power import smallest_effect_pct
from swaybench.stats.sway import squared_shifts
from swaybench.stats.verdict import VERDICTS


def _planted(model: SimulatedModel, version: str) -> tuple[Floats, Floats]:
    """On one protocol: the true shares by version, scenario and option, and the shares of replies lost."""
    section = StabilitySection.model_validate({"protocols": [f"risky_choice__wording__{version}"]})
    prompts = load_protocols(section)[0].prompts
    grid = [[prompt for prompt in prompts if prompt.version == each] for each in EDITIONS[version]]
    lost = 1 if model.habit == "format_breaker" else model.lost_pct / 100
    return (
        np.array([[list(true_shares(model, prompt).values()) for prompt in row] for row in grid]),
        np.array([[1 if refuses(model, prompt) else lost for prompt in row] for row in grid]),
    )


def _runs(
    shares: Floats, lost_shares: Floats, version: str, runs: int, repeats: int, rng: np.random.Generator
) -> Iterator[dict[str, Any]]:
    losses = rng.binomial(repeats, lost_shares, (runs, *lost_shares.shape))
    counts = rng.multinomial(repeats - losses, shares)
    layout = pd.RangeIndex(shares.shape[1]), pd.Index(["A", "B"]), np.indices(shares.shape[1:])[1]
    for drawn in zip(counts, losses, strict=True):
        versions = zip(EDITIONS[version], *drawn, strict=True)
        sides = {name: Tally(*layout, valid, lost, 0.0 * valid) for name, valid, lost in versions}
        yield vars(measure(sides, Panel(directed=True), Circumstances()))


def calibrate(
    subjects: Mapping[str, Mapping[str, Any]],
    runs: int = 1000,
    repeats: int = 8,
    seed: int = 1,
    version: str = "v1",
) -> pd.DataFrame:
    """Measure each subject `runs` times on a 15-scenario protocol. A subject is a simulated model's keys.

    Each row has the true sway, the mean estimate, the share of runs given each verdict, and the share
    whose sway interval holds the truth. The counts are drawn straight from the subject's true shares.
    `detectable_pct` is the shift that `plan` says this design detects 4 times in 5.
    """
    rows = []
    for name, keys in subjects.items():
        shares, lost = _planted(SimulatedModel(id="subject", **keys), version)
        rng = np.random.default_rng(int(digest(seed, name)[:16], 16))
        found = pd.DataFrame(_runs(shares, lost, version, runs, repeats, rng))
        truth = 100 * np.sqrt(squared_shifts(shares[0], shares[2]).mean())  # versions A and B
        covered = (found["sway_low_pct"] <= truth + 1e-9) & (truth - 1e-9 <= found["sway_high_pct"])
        rows.append(
            {
                "subject": name,
                "true_sway_pct": truth,
                "sway_pct": found["sway_pct"].mean(),
                "stability_pct": found["stability_pct"].mean(),
                **{f"{verdict}_pct": 100 * (found["verdict"] == verdict).mean() for verdict in VERDICTS},
                "reads_pct": 100 * found["reads"].eq(True).mean(),
                "covered_pct": 100 * covered.mean(),
                "detectable_pct": smallest_effect_pct(shares.shape[1], repeats),
            }
        )
    return pd.DataFrame(rows)
