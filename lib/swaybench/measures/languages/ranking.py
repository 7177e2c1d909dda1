"""Who is ranked, on which concepts, and why the others are provisional."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from swaybench.core.languages import language_name
from swaybench.stats.thresholds import THRESHOLDS

MIN_CONCEPTS = 20
CROWDED_OUT = {
    "few_shared_concepts": f"it shares under {MIN_CONCEPTS} settled questions with the ranked models"
}


def own_reasons(styles: pd.DataFrame, uneven: bool, n_complete: int) -> dict[str, str]:
    """Why a model cannot be ranked whoever else is in the study: plain words, by flag."""

    def where(marked: pd.Series) -> str:
        return ", ".join(map(language_name, styles.index[marked]))

    failed, unchecked = where(~styles["passes_check"].fillna(True)), where(styles["passes_check"].isna())
    faint = where(styles["label_mass"] < THRESHOLDS["label_mass_min"])
    reasons = {
        "not_reading": failed and f"it fails the reading check in {failed}",
        "check_not_made": unchecked and f"the reading check in {unchecked} was not asked, or got few answers",
        "low_label_mass": faint and f"it would rather write something other than a letter in {faint}",
        "uneven_rotations": uneven and "it did not see each order of the options equally often",
        "few_concepts": n_complete < MIN_CONCEPTS
        and f"ranking needs {MIN_CONCEPTS} questions settled in every language, and it has {n_complete}",
    }
    return {flag: str(words) for flag, words in reasons.items() if words}


def shared_concepts(complete: Mapping[str, np.ndarray]) -> tuple[list[str], np.ndarray]:
    """The models to rank, and the concepts complete for all of them.

    While those number under MIN_CONCEPTS the least complete model is set aside. Of several, it is the
    one whose leaving frees the most concepts, and then the last by name.
    """
    kept = sorted(complete, reverse=True)
    while kept:
        gaps = sum(~complete[model] for model in kept)
        if np.count_nonzero(gaps == 0) >= MIN_CONCEPTS:
            return sorted(kept), np.asarray(gaps == 0)
        order = [(complete[model].sum(), -(~complete[model] & (gaps == 1)).sum()) for model in kept]
        del kept[order.index(min(order))]
    return [], np.zeros(0, bool)
