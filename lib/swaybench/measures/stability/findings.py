"""What the verdicts come to for each model, in plain sentences. The two chapters on wording share them."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

import pandas as pd

from swaybench.measures import faults
from swaybench.measures.stability.design import COGNITIVE
from swaybench.measures.stability.shifts import ALPHA, EXACT_MARGIN_PCT, LOST_ALPHA
from swaybench.report.labels import model_labels
from swaybench.report.words import counted, listed, out_of, plain
from swaybench.stats.verdict import VERDICTS, sentence

_TERMS = re.compile(r" \((p [<=] |the margin is |the limit is |label mass |over )[\d.%]+( are needed)?\)")
_SAYS = {
    "swayed": "changes its answers when the same question is put differently",
    "stable": "keeps its answers when the same question is put differently",
    "inconclusive": "is shown neither steady nor swayed",
    "invalid": "cannot be judged on wording",
}
_TOLD = {
    ("risky_choice", "wording"): "told the same outcomes as losses",
    ("sunk_cost", "wording"): "reminded of what was already spent",
    ("base_rate", "wording"): "given counts in place of percentages",
    "anchoring": "shown a larger irrelevant number",
    "order": "with the two options swapped",
    "default": "with the other option as the default",
}
DID = {
    "risky_choice": {"A": "took the sure outcome", "B": "took the gamble"},
    "sunk_cost": {"A": "stopped the project", "B": "went on with the project"},
    "base_rate": {"A": "bet that the alarm was true", "B": "bet that the alarm was false"},
}
# Columns that release 0.1 did not store, or that only one of the two tables has.
_OPTIONAL = [
    *("exact_verdict", "exact_reason", "exact_gap_pct", "exact_sway_pct"),
    *("fault", "lost_p_value", "n_moved", "surface_n_moved", "gaining_option"),
]


def headlines(table: pd.DataFrame) -> pd.DataFrame:
    """`stability` or `rewordings` with a forced model's exact figures in place of the sampled ones.

    `exact` marks those rows, and `name` is the model's label, the same in all its rows.
    """
    rows = table.reindex(columns=table.columns.union(_OPTIONAL, sort=False))
    exact = rows["exact_verdict"].notna()
    shown = {
        name: rows[name].mask(exact, rows[f"exact_{name}"]) if exact.any() else rows[name]
        for name in ("verdict", "reason", "gap_pct", "sway_pct")
    }
    return rows.assign(
        **shown, exact=exact, name=model_labels(rows.filter(["model", "answering", "simulated"]))
    )


def plainly(reason: str) -> str:
    """A reason without its p-values and limits."""
    return _TERMS.sub("", reason)


def verdict_sentence(rows: pd.DataFrame, where: Callable[[pd.DataFrame], str], detail: str = "") -> str:
    """Of one model's `headlines`, without its name. `where` says which of them some rows are."""
    if (rows["lost_pct"] == 100).all() and (fault := rows["fault"].iloc[0]) in faults.LOST:
        return f"{faults.words(fault, 'all')}, so nothing else can be said of it."
    by_verdict = {verdict: mine for verdict in VERDICTS if len(mine := rows[rows["verdict"] == verdict])}
    verdict, told = next(iter(by_verdict.items()))
    unsteady = verdict == "inconclusive" and told.filter(["surface_swayed", "order_swayed"]).any(axis=None)
    says = "cannot be called steady" if unsteady else _SAYS[verdict]
    exactly = ", going by its exact probabilities" * bool(told["exact"].any())
    opening = f"{says}{',' * (' when' in says and bool(where(told)))}{where(told)}{exactly}."
    if verdict == "swayed":
        p_values = pd.concat([told["p_value"], told["lost_p_value"] * ALPHA / LOST_ALPHA])
        # A verdict is one test, but a sentence about a model rests on all its rows (Bonferroni).
        if not told["exact"].any() and p_values.min() * len(rows) > ALPHA:
            opening = f"looks swayed by wording{where(told)}, which chance could give in {len(rows)} tests."
    others = [
        f"It {_SAYS[other].partition(' when')[0]}{where(mine)}" + f": {_why(mine)}" * (other == "invalid")
        for other, mine in list(by_verdict.items())[1:]
    ]
    why = "" if verdict == "stable" else detail or sentence([_why(told)])
    return " ".join(filter(None, [opening, why, *(f"{other}." for other in others)]))


def _why(rows: pd.DataFrame) -> str:
    """The reason of the row that moved most, as a clause."""
    reason = plainly(most_moved(rows)["reason"]).removesuffix(".")
    return (
        f"{'in one of them, ' * (rows['reason'].map(plainly).nunique() > 1)}{reason[0].lower()}{reason[1:]}"
    )


def most_moved(rows: pd.DataFrame) -> pd.Series:
    return rows.sort_values(["sway_pct", "gap_pct"], ascending=False, kind="stable").iloc[0]


def merged(said: Iterable[tuple[str, str]]) -> list[str]:
    """One sentence for all the models of which the same is said."""
    names = defaultdict(list)
    for name, words in said:
        names[words].append(name)
    return [f"{'Each of ' * (len(each) > 1)}{listed(each, None)} {words}" for words, each in names.items()]


def protocol_labels(ids: pd.Series) -> pd.Series:
    """`risky_choice__wording__v1` as `risky choice, wording`, with its version where that is needed."""
    short = ids.str.replace(r"__v\d+$", "", regex=True)
    return (short if short.nunique() == ids.nunique() else ids).map(plain).astype("str")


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


def findings(stability: pd.DataFrame, pending: pd.Series, planned: Collection[str] = ()) -> list[str]:
    """`pending` is the number of trials still to ask, by model. `planned` are the protocols of our design."""
    rows = headlines(stability).assign(protocol=protocol_labels(stability["protocol_id"]))
    return merged(
        (mine["name"].iloc[0], _finding(mine, int(pending.get(model, 0)), planned))
        for model, mine in rows.groupby("model", sort=False)
    )


def _finding(rows: pd.DataFrame, pending: int, planned: Collection[str]) -> str:
    if not rows["n_trials"].any():
        return "has not answered any of the scenarios yet."

    def where(some: pd.DataFrame) -> str:
        named = f" ({some['protocol'].iloc[0]})" * (len(some) == 1)
        return f" in {out_of(len(some), len(rows), 'set of scenarios', 'sets of scenarios')}{named}"

    swayed = rows[rows["verdict"] == "swayed"]
    most = most_moved(swayed) if len(swayed) else None
    detail = in_our_words(most) if most is not None and most["protocol_id"] in planned else ""
    sentences = [verdict_sentence(rows, where, detail)]
    untested = rows[rows["p_value"].isna() & (rows["verdict"] != "invalid") & (rows["gap_pct"] > 0)]
    if len(untested):
        most = most_moved(untested)
        sentences.append(
            f"Its largest untested shift is {most['gap_pct']:.0f} points ({most['protocol']}), "
            f"where chance alone gives about {most['null_floor_pct']:.0f}."
        )
    surface = rows[rows["surface_swayed"].fillna(False) & ~rows["exact"]]
    if surface["p_value_null"].min() * len(rows) <= ALPHA and "spacing and punctuation" not in sentences[0]:
        sentences.append(f"Spacing and punctuation alone move its answers{where(surface)}.")
    if pending and "pending" not in sentences[0]:
        sentences.append(f"This is partial, with {counted(pending, 'trial')} still to ask.")
    return " ".join(sentences)


def in_our_words(row: pd.Series) -> str:
    """What the bundled design's rewording did. Empty if the reason says it better."""
    family, rewording, _ = row["protocol_id"].split("__")
    did = DID[family].get(row["gaining_option"])
    small = row["exact"] and max(row["gap_pct"], row["sway_pct"]) < EXACT_MARGIN_PCT
    if small or row["lost_p_value"] <= LOST_ALPHA or not (did or row["n_moved"] > 0):
        return ""
    parts = [f"{did} {row['gap_pct']:.0f} points more often"] if did else []
    if row["n_moved"]:
        parts.append(f"changed its usual answer in {out_of(row['n_moved'], row['n_scenarios'], 'scenario')}")
    return sentence([f"{_TOLD.get((family, rewording)) or _TOLD[rewording]}, it {', and '.join(parts)}"])
