"""What the stability measurements come to for each model: a row of counts, and a plain sentence."""

import pandas as pd

from swaybench.measures.stability.design import COGNITIVE
from swaybench.measures.stability.plots import protocol_labels
from swaybench.measures.stability.verdict import VERDICTS
from swaybench.report.labels import model_labels
from swaybench.stats.thresholds import THRESHOLDS

_KEY = ["model", "protocol_id"]


def by_model(stability: pd.DataFrame) -> pd.DataFrame:
    """Each model's number of each verdict, and its mean sway over the cognitive protocols.

    The mean needs a valid measurement on every one of them, so that all models' means cover the same ones.
    """
    models = stability.drop_duplicates("model").filter(["model", "answering", "simulated"])
    verdicts = pd.crosstab(stability["model"], stability["verdict"]).reindex(columns=VERDICTS, fill_value=0)
    cognitive = stability[stability["protocol_id"].str.split("__").str[1].isin(COGNITIVE)]
    sways = cognitive.assign(sway_pct=cognitive["sway_pct"].where(cognitive["verdict"] != "invalid"))
    means = sways.pivot(index="model", columns="protocol_id", values="sway_pct").mean(axis=1, skipna=False)
    return models.join(verdicts, on="model").assign(
        cognitive_sway_pct=models["model"].map(means).astype(float)
    )


def findings(stability: pd.DataFrame, losses: pd.DataFrame, pending: pd.Series) -> list[str]:
    """A sentence or two for each model. `pending` is the number of trials still to ask, by model."""
    lost = losses.groupby([*_KEY, "version"]).agg(n=("n", "sum"), trials=("n_trials", "first"))
    lossy = lost.index[100 * lost["n"] > THRESHOLDS["lost_max_pct"] * lost["trials"]].droplevel("version")
    rows = stability.assign(
        name=model_labels(stability),
        protocol=protocol_labels(stability["protocol_id"]),
        lossy=pd.MultiIndex.from_frame(stability[_KEY]).isin(lossy.tolist()),
    )
    return [_finding(mine, int(pending.get(model, 0))) for model, mine in rows.groupby("model", sort=False)]


def _finding(rows: pd.DataFrame, pending: int) -> str:
    name = rows["name"].iloc[0]
    if not rows["n_trials"].any():
        return f"{name} has not answered any stability trial yet."
    sentences = [f"{name} {_headline(rows)}."]
    untested = rows[rows["p_value"].isna() & (rows["verdict"] != "invalid") & (rows["gap_pct"] > 0)]
    if len(untested):
        most = untested.loc[untested["gap_pct"].idxmax()]
        sentences.append(
            f"Its largest untested gap is {most['gap_pct']:.0f} points ({most['protocol']}), "
            f"against a noise floor of {most['null_floor_pct']:.0f}."
        )
    # A forced model's probabilities are known, and can show that a significant draw was luck.
    luck = rows["exact_gap_null_pct"] <= rows["null_floor_pct"]
    surface = rows[rows["surface_swayed"].fillna(False) & ~luck]
    if _beyond_chance(surface["p_value_null"], len(rows)):
        sentences.append(f"Spacing and punctuation alone move its answers on {_of(len(surface), rows)}.")
    if pending:
        sentences.append(f"This is partial, with {pending:,} of its trials pending.")
    return " ".join(sentences)


def _headline(rows: pd.DataFrame) -> str:
    counts = rows["verdict"].value_counts()
    swayed = rows[rows["verdict"] == "swayed"]
    if len(swayed):
        most = swayed.sort_values(["sway_pct", "gap_pct"], ascending=False, kind="stable").iloc[0]
        size = f"a gap of {most['gap_pct']:.0f} points"
        if pd.notna(most["sway_pct"]):
            size += f" and a sway of {most['sway_pct']:.0f}"
        if pd.notna(most["exact_sway_pct"]):
            size += f", or {most['exact_sway_pct']:.0f} by its probabilities"
        where = f"on {_of(len(swayed), rows)}"
        where += (
            f" ({'most on ' * (len(swayed) > 1)}{most['protocol']}: {size})"
            if len(rows) > 1
            else f", with {size}"
        )
        if _beyond_chance(swayed["p_value"], len(rows)):
            return f"changes its decisions when a question is reworded, {where}{_others(rows, 'swayed')}"
        return f"looks swayed {where}, which chance could give in {len(rows)} tests{_others(rows, 'swayed')}"
    if counts.get("stable", 0):
        where = _of(counts["stable"], rows)
        return f"keeps its decisions when a question is reworded, on {where}{_others(rows, 'stable')}"
    if counts.get("invalid", 0) == len(rows):
        return (
            f"fails the checks on {_of(len(rows), rows)}, so its stability cannot be judged: {_faults(rows)}"
        )
    where = _of(counts["inconclusive"], rows)
    if rows["p_value"].isna().all():
        where += ", as the test by scenario could not be made"
    return f"is shown neither stable nor swayed on {where}{_others(rows, 'inconclusive')}"


def _beyond_chance(p_values: pd.Series, tests: int) -> bool:
    """A verdict is one test, but a sentence about a model rests on all its protocols (Bonferroni)."""
    return bool(p_values.min() * tests <= THRESHOLDS["alpha"])


def _of(count: int, rows: pd.DataFrame) -> str:
    if len(rows) == 1:
        return f"the one protocol measured ({rows['protocol'].iloc[0]})"
    if count == len(rows):
        return "both protocols" if count == 2 else f"all {count} protocols"
    return f"{count} of {len(rows)} protocols"


def _others(rows: pd.DataFrame, told: str) -> str:
    counts = rows["verdict"].value_counts()
    parts = [
        f"{counts[verdict]} {'is' if counts[verdict] == 1 else 'are'} {verdict}"
        for verdict in VERDICTS
        if verdict != told and verdict in counts
    ]
    why = f" ({_faults(rows[rows['verdict'] == 'invalid'])})" if "invalid" in counts else ""
    return f"; {', '.join(parts)}{why}" if parts else ""


def _faults(invalid: pd.DataFrame) -> str:
    counts = {
        "it is not shown to read the question": sum("not_reading" in flags for flags in invalid["flags"]),
        "too many replies hold no answer": invalid["lossy"].sum(),
        "it would rather write something other than an option": (
            invalid["label_mass"] < THRESHOLDS["label_mass_min"]
        ).sum(),
        "the control model's fingerprint moved": sum(
            "instrument_suspect" in flags for flags in invalid["flags"]
        ),
    }
    return ", and ".join(fault + f" on {n}" * int(n < len(invalid)) for fault, n in counts.items() if n)
