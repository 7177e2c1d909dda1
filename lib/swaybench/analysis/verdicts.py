"""The one rule of the verdict."""

import numpy as np
import pandas as pd

from swaybench.analysis.cells import FIELD, PLACE
from swaybench.analysis.compare import MARGIN_PCT, along_conditions, along_languages, measure
from swaybench.analysis.reading import readings, soundness
from swaybench.stats.holm import holm
from swaybench.stats.thresholds import THRESHOLDS

VERDICTS = ("swayed", "stable", "inconclusive", "invalid")
EXACT_MARGIN_PCT = 10  # a shift in the probabilities that counts as swayed
# Beside rewordings, spacing and the options' order take this share of the 5% that a verdict may err by.
_ASIDES_SHARE = 0.2
_WORST = ["version", "condition", "method", "p_value", "effect_pct", "low_pct", "high_pct", "margin_pct"]


def decide(fault: pd.Series, swayed: pd.Series, doubt: pd.Series) -> dict[str, pd.Series]:
    """The first that fits: `invalid` with a fault, `swayed`, `inconclusive` with a doubt, or `stable`."""
    fits = [fault != "", swayed, doubt != ""]
    verdict = np.select(fits, ["invalid", "swayed", "inconclusive"], "stable")
    found = {"verdict": verdict, "cause": np.select(fits, [fault, "", doubt], "")}
    return {name: pd.Series(values, fault.index, dtype="str") for name, values in found.items()}


def _first(**reasons: pd.Series) -> pd.Series:
    """For each row, the name of the first reason that holds, or ""."""
    holds = [each.fillna(False).astype(bool) for each in reasons.values()]
    return pd.Series(np.select(holds, list(reasons), ""), holds[0].index, dtype="str")


def judged(measured: pd.DataFrame, sound: pd.DataFrame, margin_pct: float = MARGIN_PCT) -> pd.DataFrame:
    """`measure`'s rows with their corrected p-values and verdicts. `sound` is `soundness`'s table."""
    facts = sound.set_index(PLACE)[["fault", "pending", "reads", "unvaried"]]
    own = measured[PLACE].join(facts, on=PLACE)
    across = measured["factor"] == "language"
    other = measured[FIELD].assign(language=measured["against"].where(across, measured["language"]))
    other = other.join(facts, on=PLACE)

    aside = ~across & measured["role"].ne("change")
    # An answer's fields share one correction.
    family = measured.assign(field="", language=measured["language"].mask(across, "")).groupby(PLACE).ngroup()
    mixed = aside.groupby(family).transform("nunique") > 1
    share = np.where(mixed, np.where(aside, _ASIDES_SHARE, 1 - _ASIDES_SHARE), 1)
    p_value = (measured["raw_p_value"].groupby([family, aside]).transform(holm) / share).clip(upper=1)

    method = measured["method"]
    margin = method.map({"exact": EXACT_MARGIN_PCT, "single": margin_pct}).astype(float)
    margin = (
        margin.mask(measured["shift"].notna(), margin_pct)
        .mask(aside & method.eq("single"))
        .fillna(THRESHOLDS["stable_margin_pct"])
    )
    swayed = (p_value <= THRESHOLDS["alpha"]) | (method.eq("exact") & (measured["effect_pct"] >= margin))
    doubt = _first(
        unfinished=own["pending"] + other["pending"] > 0,
        one_answer=own["unvaried"] | other["unvaried"],
        pooled=method == "pooled",
        one_reply=measured["high_pct"].isna(),
        # Answers that differ between cases, and hold within that design's narrow margin, show reading.
        unchecked=(own["reads"].isna() | other["reads"].isna()) & (method != "single"),
        unsettled=across & (100 * measured["n_unsettled"] >= margin * measured["n_items"]),
        few_cases=measured["high_pct"] >= margin,
    )
    fault = own["fault"].where(own["fault"] != "", other["fault"])
    table = measured.assign(p_value=p_value, margin_pct=margin, **decide(fault, swayed, doubt))
    return table.assign(more_cases=table["more_cases"].where(table["cause"] == "few_cases"))


def compare(cells: pd.DataFrame, margin_pct: float = MARGIN_PCT) -> pd.DataFrame:
    """A row for each subject and harmless change or pair of languages, with its effect and its verdict."""
    measured, _ = measure(cells, along_conditions, along_languages, margin_pct=margin_pct)
    return judged(measured, soundness(cells, readings(cells)), margin_pct)


def worst_first(comparisons: pd.DataFrame) -> pd.DataFrame:
    """What sways a subject, by its flips; then rewordings, the unbounded first; then spacing and order."""
    swayed, stable = (comparisons["verdict"] == word for word in ("swayed", "stable"))
    size = (
        comparisons["flipped_pct"].where(swayed, comparisons["effect_pct"]).fillna(comparisons["changed_pct"])
    )
    keys = [
        -comparisons["high_pct"],
        -comparisons["effect_pct"],
        -size,
        stable,
        ~swayed & comparisons["role"].ne("change"),
        ~swayed,
    ]
    return comparisons.iloc[np.lexsort(keys)]


def verdicts(sound: pd.DataFrame, comparisons: pd.DataFrame) -> pd.DataFrame:
    """For each subject, suite and language: its verdict, and the comparison that it rests on.

    `stable` bounds every rewording. Spacing and order must only not sway it, nor seem to move it by a margin.
    """
    rows = worst_first(comparisons[comparisons["factor"] != "language"])
    reworded = rows["role"] == "change"
    open_ = rows["verdict"].eq("inconclusive") & (reworded | (rows["effect_pct"] >= rows["margin_pct"]))
    rows = pd.concat([rows[rows["verdict"] == "swayed"], rows[open_], rows[reworded], rows])
    worst = rows.assign(doubt=rows["cause"].where(open_, "")).drop_duplicates(PLACE).set_index(PLACE)
    table = (
        sound[~sound["joint"]]
        .drop(columns="joint")
        .reset_index(drop=True)
        .join(worst[[*_WORST, "verdict", "doubt"]], on=PLACE)
    )
    changes = comparisons[comparisons["role"] == "change"].groupby(PLACE)
    table = table.join(changes.agg(n_changes=("version", "size"), more_cases=("more_cases", "max")), on=PLACE)
    reworded_most = (
        2 * table.join(changes["n_items"].max().rename("most"), on=PLACE)["most"] >= table["n_items"]
    )
    doubt = _first(
        unfinished=table["pending"] > 0,
        one_answer=table["unvaried"],
        no_change=table["n_changes"].isna(),
        few_reworded=~reworded_most & ~table.pop("exhaustive"),
    )
    found = decide(table["fault"], table["verdict"] == "swayed", doubt.where(doubt != "", table.pop("doubt")))
    more_cases = table["more_cases"].where(found["cause"] == "few_cases")
    return table.assign(**found, n_changes=table["n_changes"].fillna(0).astype(int), more_cases=more_cases)
