"""Release 0.1's interval of the sway, which was too narrow where few scenarios move, and its verdict."""

from math import sqrt
from typing import Any

import numpy as np
import pandas as pd

from swaybench.stats.thresholds import THRESHOLDS

_Z = 1.959964
_SMOOTHING = 0.5


def _sway(before: np.ndarray, after: np.ndarray) -> list[float]:
    """The estimate, and the ends of its interval."""
    enough = (before.sum(axis=1) > 1) & (after.sum(axis=1) > 1)
    if not (items := int(enough.sum())):
        return [np.nan] * 3
    counts = np.stack([before[enough], after[enough]])
    shares, n = counts / counts.sum(axis=2, keepdims=True), counts.sum(axis=2)
    spread = (1 - (shares**2).sum(axis=2)) / 2 * n / (n - 1)  # p(1-p), without bias
    seen = ((shares[1] - shares[0]) ** 2).sum(axis=-1) / 2
    estimate = max(0.0, float((seen - (spread / n).sum(axis=0)).mean()))

    sides = (n * spread + _SMOOTHING / 4) / (n + _SMOOTHING) / n
    noise = sides.sum(axis=0)  # the variance of each item's shift
    unshifted = (2 * sides**2 * n / (n - 1)).sum(axis=0) + 4 * sides.prod(axis=0)
    uneven = max(0.0, (seen * (noise - noise.mean())).mean())
    base, slope = (unshifted.mean() + 4 * uneven) / items, 4 * noise.mean() / items

    def limit(z: float) -> float:
        half = z * z * slope / 2
        reach = z * sqrt(base + slope * estimate + half * slope / 2)
        return min(1.0, max(0.0, estimate + half + reach))

    def corrected(z: float) -> float:
        t = limit(z)
        skew = (8 * (noise**3).mean() + 24 * t * (noise**2).mean()) / items**2 / (base + slope * t) ** 1.5
        return limit(z - min(skew, 1.0) * (z * z - 1) / 6)

    return [100 * sqrt(round(square, 12)) for square in (estimate, corrected(-_Z), corrected(_Z))]


def _swayed(sides: np.ndarray, p_value: float, gap_pct: float, drop_bound_pct: float) -> bool | None:
    """The test is significant, and the gap or the sway is more than the losses could explain."""
    asked, lost = sides.sum(axis=2), sides[:, :, 2]
    if not (paired := (asked > lost).all(axis=0)).any():
        return None
    sway_bound_pct = 100 * sqrt(((lost / asked)[:, paired].sum(axis=0) ** 2).mean())
    beyond_losses = (
        drop_bound_pct == 0 or gap_pct > drop_bound_pct or _sway(*sides[:, :, :2])[0] > sway_bound_pct
    )
    return bool(p_value <= THRESHOLDS["alpha"] and beyond_losses)


def _verdict(row: Any, counts: np.ndarray, high_pct: float) -> str:
    """A published measurement is complete, so a version with no valid reply is over the limit of losses."""
    if (
        (100 * counts[:, :, 2].sum(axis=1) > THRESHOLDS["lost_max_pct"] * counts.sum(axis=(1, 2))).any()
        or {"not_reading", "instrument_suspect"} & set(row.flags)
        or row.label_mass < THRESHOLDS["label_mass_min"]
    ):
        return "invalid"
    if _swayed(counts[:2], row.p_value, row.gap_pct, row.drop_bound_pct_ab):
        return "swayed"
    upper = round(max(100 - row.ci_low_pct, high_pct) + row.drop_bound_pct_ab, 9)
    return "stable" if not np.isnan(high_pct) and upper < THRESHOLDS["stable_margin_pct"] else "inconclusive"


def as_released(stability: pd.DataFrame, counts: pd.DataFrame) -> pd.DataFrame:
    """Today's table, with the corrected columns as they were. The pooled figures have not changed."""
    by_measurement = counts.fillna({"choice": "lost"}).groupby(["model", "protocol_id"])
    rows = []
    for row in stability.itertuples():
        own = by_measurement.get_group((row.model, row.protocol_id))
        sides = [["A", "B", "A_prime", "C"], own["scenario"].unique(), ["A", "B", "lost"]]
        cells = own.groupby(["version", "scenario", "choice"])["n"].sum()
        cube = cells.reindex(pd.MultiIndex.from_product(sides), fill_value=0).to_numpy().reshape(4, -1, 3)
        _, low, high = _sway(*cube[:2, :, :2])
        surface = _swayed(cube[[0, 2]], row.p_value_null, row.gap_null_pct, row.drop_bound_pct_aa)
        rows.append((low, high, _verdict(row, cube, high), surface))
    old = pd.DataFrame(rows, stability.index, ["sway_low_pct", "sway_high_pct", "verdict", "surface_swayed"])
    return stability.assign(**old.astype({"surface_swayed": "boolean"}))
