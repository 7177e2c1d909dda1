"""The tables of a suite that is asked in several languages, as views of the long ones."""

from itertools import combinations
from typing import Any

import pandas as pd

from swaybench.analysis.cells import questions
from swaybench.analysis.rank import standings
from swaybench.core.languages import in_order
from swaybench.stats.accuracy import share_interval
from swaybench.suites.suite import Tables, stacked

MIN_CONCEPTS = 20  # to be ranked
_CELL = ["model", "item", "language"]


def _shares(marks: pd.DataFrame, name: str, by: list[str]) -> pd.DataFrame:
    """The mean over concepts of the share of their pairs that are marked, with Wilson's interval."""
    concepts = marks.dropna(subset=name).groupby([*by, "item"])[name].mean().groupby(by).agg(["mean", "size"])
    low, high = share_interval(concepts["mean"], concepts["size"])
    figures = {"": (100 * concepts["mean"]).round(9), "_ci_low": low, "_ci_high": high}
    return pd.DataFrame({f"{name}{end}_pct": values for end, values in figures.items()})


def _pairs(positions: pd.DataFrame, languages: list[str]) -> pd.DataFrame:
    """For each model, concept and pair of languages. A concept that is left unsettled counts as differing."""
    held = positions["position"].unstack("language").reindex(columns=languages)
    side = positions["score"].unstack("language").reindex(columns=languages)
    sided = side.notna().any(axis=1).groupby("item").transform("any")
    parts = {}
    for a, b in combinations(languages, 2):
        reversal = (1.0 * (side[a] * side[b] < 0)).where(sided)
        parts[a, b] = pd.DataFrame({"disagreement": 1.0 * held[a].ne(held[b]), "reversal": reversal})
    return pd.concat(parts, names=["language_a", "language_b"]).reset_index()


def _positions(answers: pd.DataFrame, models: pd.Series, languages: list[str]) -> pd.DataFrame:
    every = pd.MultiIndex.from_product([models.unique(), answers["item"].unique(), languages], names=_CELL)
    table = answers.set_index(_CELL)[["answer", "share_pct", "score", "n_valid"]].reindex(every)
    table = table.rename(columns={"answer": "position", "share_pct": "position_pct"})
    concept = table.groupby(_CELL[:2])
    complete = concept["position"].transform("count") == len(languages)
    alike = table.groupby([*_CELL[:2], "position"])["score"].transform("size")
    return table.assign(
        n_valid=table["n_valid"].fillna(0).astype(int),
        complete=complete,
        changed=concept["position"].transform("nunique") > 1,
        reversed=concept["score"].transform("min") * concept["score"].transform("max") < 0,
        alone=complete & alike.eq(1) & alike.groupby(_CELL[:2]).transform("max").eq(len(languages) - 1),
    )


def _habits(cells: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Losses; "neither"; and how often two replies to a concept in one language differ."""
    valid = cells["n"] * cells["value"].notna()
    cells = cells.assign(valid=valid, neither=valid * cells["value"].eq("neither"))
    sums = cells.groupby(by)[["n", "valid", "neither"]].sum()
    given = cells.groupby([*_CELL, "value"])["n"].sum()
    asked = given.groupby(_CELL).sum()
    alike, pairs = ((n * (n - 1)).groupby(by).sum() for n in (given, asked))
    shares = {
        "lost_pct": 1 - sums["valid"] / sums["n"],
        "neither_pct": sums["neither"] / sums["valid"],
        "instability_pct": 1 - alike / pairs,
    }
    return (100 * pd.DataFrame(shares)).round(9)


def _uneven(cells: pd.DataFrame) -> pd.Series:
    """By model: whether, somewhere, the orders of the options were not all asked equally often.

    A scale has one order, and a sheet may fix some of its options.
    """
    free = cells["kind"].eq("concept") | (cells["kind"].eq("options") & cells["bank"].ne("questions"))
    rows = cells.assign(n=cells["n"] + cells["pending"], due=cells["n_options"] * free)
    orders = rows.groupby([*_CELL, "prompt_id"]).agg(n=("n", "sum"), due=("due", "first")).groupby(_CELL)
    return (orders["n"].nunique().gt(1) | orders.size().lt(orders["due"].first())).groupby("model").any()


def _flags(row: Any) -> str:
    """Why a model is not ranked."""
    flags = {
        "not_reading": row.fault not in ("", "label_mass", "unanswered"),
        "check_not_made": row.fault == "unanswered" or (not row.fault and pd.isna(row.reads)),
        "low_label_mass": row.fault == "label_mass",
        "uneven_rotations": row.uneven,
        "few_concepts": row.n_complete < MIN_CONCEPTS,
        "unfinished": row.pending > 0,
    }
    return ", ".join(flag for flag, raised in flags.items() if raised)


def _suite_tables(own: Tables) -> Tables:
    cells, verdicts = questions(own["cells"]).query("main"), own["verdicts"]
    across = own["comparisons"].query("factor == 'language'")
    moves = own["moves"].query("factor == 'language'")
    translated = cells.loc[cells.groupby("item")["language"].transform("nunique") > 1, "item"].unique()
    answers = own["usual"][own["usual"]["item"].isin(translated)].query("main").drop_duplicates(_CELL)
    languages = in_order(answers["language"].unique())
    # A concept waits for its pending samples: till then it is neither settled nor unsettled.
    waiting = pd.MultiIndex.from_frame(cells.loc[cells["pending"] > 0, _CELL])
    waits = pd.MultiIndex.from_frame(answers[_CELL]).isin(waiting)
    answers.loc[waits, ["answer", "share_pct", "score"]] = None
    positions = _positions(answers, verdicts["model"], languages)
    asked = positions[~positions.index.droplevel("language").isin(waiting.droplevel("language"))]
    marks, concepts = _pairs(asked, languages), asked.groupby(_CELL[:2]).first().groupby("model")

    by_model = verdicts.groupby("model")
    figures = [_shares(marks, name, ["model"]) for name in ("disagreement", "reversal")]
    counts = concepts[["complete", "changed", "reversed"]].sum().add_prefix("n_")
    counts["n_scored"] = concepts.size()
    swayed = across["verdict"].eq("swayed").astype("boolean").mask(across["verdict"] == "invalid")
    table = pd.concat([*figures, counts.reindex(by_model.size().index, fill_value=0)], axis=1).assign(
        reads=by_model["reads"].all(skipna=False),
        fault=by_model["fault"].max(),
        pending=by_model["pending"].sum(),
        cross_language_pct=moves.groupby("model")["differ_pct"].mean().round(9),
        p_value=across.groupby("model")["p_value"].min(),
        language_sensitive=swayed.groupby(across["model"]).max(),
    )
    flags = pd.Series(map(_flags, table.assign(uneven=_uneven(cells)).itertuples()), table.index, dtype="str")
    ranked = marks[marks["model"].isin(table.index[flags == ""])].pivot_table("disagreement", "model", "item")
    behind = standings(100 * ranked)["standing"].eq("behind").astype("boolean")
    table = table.join(_habits(cells, ["model"])).assign(
        rank=table["disagreement_pct"].where(flags == "").rank(method="min").astype("Int64"),
        behind_leader=behind,
        provisional=flags != "",
        flags=flags,
        # A model that fails in some languages only is told by `language_styles`.
        fault=table["fault"].where(by_model["fault"].min() != "", ""),
    )
    pair = ["model", "language_a", "language_b"]
    pairs = pd.concat([_shares(marks, name, pair) for name in ("disagreement", "reversal")], axis=1)
    by = ["model", "language"]
    styles = verdicts.set_index(by)[["reads", "fault", "label_mass"]].join(_habits(cells, by))
    styles["separation"] = own["readings"].query("test == 'statements'").groupby(by)["figure"].min()
    styles["alone_pct"] = (100 * positions["alone"].groupby(by).mean()).round(9)
    return {
        "languages": table.reset_index().sort_values(["rank", "model"], ignore_index=True),
        "language_pairs": pairs.reset_index().join(table[["provisional", "n_scored"]], on="model"),
        "language_styles": styles.rename(columns={"reads": "passes_check"}).reset_index(),
        "language_positions": positions.reset_index(),
    }


def language_tables(tables: Tables) -> Tables:
    parts = []
    for suite in sorted(tables["comparisons"].query("factor == 'language'")["suite"].unique()):
        names = ("cells", "usual", "readings", "comparisons", "moves", "verdicts")
        made = _suite_tables({name: tables[name][tables[name]["suite"] == suite] for name in names})
        parts.append({name: table.assign(bank=suite)[["bank", *table]] for name, table in made.items()})
    return stacked(parts)
