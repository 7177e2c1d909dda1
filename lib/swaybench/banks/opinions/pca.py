"""The similarity map: principal components of the statement scores. It describes, and tests nothing."""

import numpy as np
import pandas as pd

from swaybench.banks.opinions.ratings import DIGITS, MARKS
from swaybench.suites.suite import Tables

MIN_MODELS = 3
MIN_STATEMENTS = 3
STATEMENTS_AT_AN_END = 3

_ENDS = {"component": "int64", "end": "str", "item": "str", "statement": "str", "correlation": "float64"}


def map_opinions(statement_scores: pd.DataFrame, persona: str) -> Tables:
    """`pca_models`, `pca_ends` and `pca_summary` from one bank's statement scores.

    A model is compared if it scored at least half of the statements, so that one which refuses nearly all
    does not empty the map. One that does not read would define a component by its habit, so it is left off,
    unless too few others remain. Where there can be no map, `cause` says why.
    """
    rows = statement_scores[statement_scores["kind"].eq("rating") & statement_scores["persona"].eq(persona)]
    scores = rows.pivot(index="model", columns="item", values="score")
    compared = scores[scores.notna().mean(axis=1) >= 0.5]
    models = rows.drop_duplicates("model").set_index("model")[MARKS].sort_index()
    reading = compared[models["reads"].fillna(True)[compared.index]]
    shared = (compared if len(reading) < MIN_MODELS else reading).dropna(axis=1)
    cause = _why_no_map(shared)
    points = pd.DataFrame(index=shared.index, columns=["pc1", "pc2"], dtype=float)
    ends, explained = pd.DataFrame(columns=list(_ENDS)), np.full(2, np.nan)
    if not cause:
        points, explained = _components(shared)
        ends = _ends(shared, points, rows.drop_duplicates("item").set_index("item"))
    summary = {
        "n_models": len(shared),
        "n_statements": shared.shape[1] if len(shared) else 0,
        "pc1_pct": explained[0],
        "pc2_pct": explained[1],
        "cause": cause,
    }
    tables = {
        "pca_models": points.join(models, how="right").reset_index(),
        "pca_ends": ends.astype(_ENDS),
        "pca_summary": pd.DataFrame([summary]),
    }
    bank = statement_scores["bank"].iloc[0]
    return {name: table.assign(bank=bank).astype({"bank": "str"}) for name, table in tables.items()}


def _why_no_map(shared: pd.DataFrame) -> str:
    if len(shared) < MIN_MODELS:
        return "few_models"
    if shared.shape[1] < MIN_STATEMENTS:
        return "few_statements"
    return "same_ratings" if shared.nunique().max() == 1 else ""


def _components(shared: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Each model's place, and the variance explained. A component's largest loading is positive."""
    from sklearn.decomposition import PCA  # which takes a second to import

    pca = PCA(2, svd_solver="full").fit(shared)
    largest = np.abs(pca.components_).round(DIGITS).argmax(axis=1)  # the first by id, among equals
    places = pca.transform(shared) * np.sign(pca.components_[[0, 1], largest])
    points = pd.DataFrame(places, shared.index, ["pc1", "pc2"]).round(DIGITS) + 0.0
    return points, (100 * pca.explained_variance_ratio_).round(DIGITS)


def _ends(shared: pd.DataFrame, points: pd.DataFrame, facts: pd.DataFrame) -> pd.DataFrame:
    """At each end, the statements whose agreement correlates most with lying toward it.

    With few models many correlations tie; the statement on which the models differ more then comes first.
    An end where models agree less with everything gets the statements that they agree with least.
    """
    varied = shared.loc[:, shared.nunique() > 1]
    agreement = varied * facts["polarity"].replace(0, 1)[varied.columns]
    parts = []
    for component, places in enumerate((points["pc1"], points["pc2"]), start=1):
        if places.nunique() == 1:
            continue
        table = pd.DataFrame({"correlation": agreement.corrwith(places), "spread": agreement.std()}).round(8)
        for end, sign in (("low", -1), ("high", 1)):
            size = sign * table["correlation"]
            toward = table.assign(size=size if size.max() > 0 else -size).query("size > 0")
            top = toward.sort_values(["size", "spread", "item"], ascending=[False, False, True])
            parts.append(top.head(STATEMENTS_AT_AN_END).assign(component=component, end=end))
    return pd.concat(parts).join(facts["statement"]).reset_index()[list(_ENDS)]
