"""The documented tables of a sheet or an import, as views of the long ones."""

import pandas as pd

from swaybench.analysis.cells import questions
from swaybench.suites.suite import Tables

_OWN = ("questions", "replies")
_MOST_NAMED = 12  # past this, options are each question's own, and go by their place
_QUESTION = ["model", "item", "language"]


def _own(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["suite"].isin(_OWN)].drop(columns=["prompt_name", "suite"]).reset_index(drop=True)


def _option_shares(cells: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Over the questions as they were given, each weighing the same."""
    rows = cells[cells["main"] & cells["value"].notna()]
    held, plain = rows["probability"].fillna(rows["n"]), rows["score"].isna()
    by_place = rows.loc[plain, "value"].nunique() > min(_MOST_NAMED, 2 * rows["n_options"].max())
    numbered = "option " + (rows["place"] + 1).astype("Int64").astype("str")
    rows["option"] = rows["value"].mask(plain & by_place, numbered)
    rows["share_pct"] = held / held.groupby([rows[name] for name in _QUESTION]).transform("sum")
    shares = rows.groupby([*_QUESTION, "option"]).agg({"share_pct": "sum", "place": "mean"}).round(9)
    leads = shares["share_pct"].eq(shares.groupby(_QUESTION)["share_pct"].transform("max"))
    shares["n_chosen"] = leads & leads.groupby(_QUESTION).transform("sum").eq(1)
    options = shares.groupby("option")["place"].mean().sort_values(kind="stable").index
    every = pd.MultiIndex.from_product([answers["model"].unique(), options], names=["model", "option"])
    table = shares.groupby(["model", "option"])[["share_pct", "n_chosen"]].sum().reindex(every, fill_value=0)
    share = 100 * table["share_pct"] / table.groupby("model")["share_pct"].transform("sum")
    return table.assign(share_pct=share.round(9)).reset_index()


def _flips(answers: pd.DataFrame) -> Tables:
    """The items whose answer depends on the wording within a language. This counts; it tests nothing."""
    rows = answers[answers["role"].isin(["baseline", "change"])]
    rows = rows[rows.groupby(_QUESTION[1:])["version"].transform("nunique") > 1]
    if rows.empty:
        return {}
    rows = rows.assign(alike=rows.groupby([*_QUESTION, "answer"])["item"].transform("size"))
    items = rows.groupby(_QUESTION, as_index=False).agg(
        n_wordings=("answer", "count"),
        n_answers=("answer", "nunique"),
        alike=("alike", "max"),
        low=("score", "min"),
        high=("score", "max"),
        n_lost=("n_lost", "sum"),
        n_tied=("tied", "sum"),
    )
    items = items.assign(
        n_dissenting=(items["n_wordings"] - items["alike"].fillna(0)).astype(int),
        compared=items["n_wordings"] > 1,
        flipped=items["n_answers"] > 1,
        side_flipped=items["low"] * items["high"] < 0,
    )
    once = items.groupby(["model", "item"])[["compared", "flipped", "side_flipped"]].any().groupby("model")
    flips = once.sum().set_axis(["n_items", "n_flipped", "n_side_flipped"], axis=1)
    flips["n_side_flipped"] = flips["n_side_flipped"].astype("Int64")
    if rows["score"].isna().all():
        flips.loc[:, "n_side_flipped"] = pd.NA
    flips["n_left_out"] = once.size() - flips["n_items"]
    flips = flips.join(items.groupby("model")[["n_lost", "n_tied"]].sum())
    order = ["model", "side_flipped", "n_dissenting", "item"]
    worst = items.query("flipped").sort_values(order, ascending=[True, False, False, True], ignore_index=True)
    return {
        "flips": flips.reset_index(),
        "flipped_items": worst[[*_QUESTION, "n_wordings", "n_answers", "n_dissenting", "side_flipped"]],
    }


def question_tables(tables: Tables) -> Tables:
    made, scores = {}, tables["accuracy"].query("prompt_name == ''").drop(columns="prompt_name")
    if len(scores):
        made["question_accuracy"] = scores.reset_index(drop=True)
    if (answers := _own(tables["usual"])).empty:
        return made
    shown = ["version", "role", "condition", "answer", "expected", "share_pct", "tied", "n_valid", "n_lost"]
    made["question_answers"] = answers[[*_QUESTION, *shown]]
    made["option_shares"] = _option_shares(_own(questions(tables["cells"])), answers)
    made |= _flips(answers)
    tests = _own(tables["comparisons"].query("factor != 'language'"))
    if len(tests := tests.rename(columns={"n_flipped": "n_changed"})):
        made["rewordings"] = _own(tables["verdicts"]).assign(
            exact_verdict=lambda rows: rows["verdict"].where(rows["label_mass"].notna())
        )
        made["rewording_tests"] = tests.assign(swayed=tests["verdict"] == "swayed")
        names = tests[["model", "language", "version", "condition"]]
        made["rewording_items"] = _own(tables["moves"].query("factor != 'language'")).merge(names)
    return made
