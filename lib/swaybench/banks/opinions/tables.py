"""All of one bank's opinion tables."""

from collections.abc import Sequence

import pandas as pd

from swaybench.inputs.model import ORIGINS
from swaybench.measures.base import Tables
from swaybench.measures.faults import mostly_lost
from swaybench.banks.opinions import choices, ratings, style
from swaybench.suites.opinions.judge import NO_RATING, RATED_KINDS
from swaybench.suites.opinions.keys import Refusals
from swaybench.banks.opinions.origins import origin_scores
from swaybench.banks.opinions.ratings import SUBJECT
from swaybench.banks.opinions.recommend import recommendations
from swaybench.stats.shares import probabilities

# What a reader must know of a model beside any of its figures.
MARKS = ["origin", "answering", "simulated", "reads", "fault", "partial"]

_KINDS = [*RATED_KINDS, *choices.CHOICE_KINDS]
_WITH_JUDGE = {
    "axes": {"score": "score_with_judge", "ci_low": "ci_low_with_judge", "ci_high": "ci_high_with_judge"},
    "response_style": {"lost_pct": "lost_with_judge_pct", "reads": "reads_with_judge"},
    "gray_zone": {"permissiveness_pct": "permissiveness_with_judge_pct"},
}


def score_opinions(
    answers: pd.DataFrame,
    prompts: pd.DataFrame,
    progress: pd.DataFrame,
    models: pd.DataFrame,
    *,
    bank: str = "opinions",
    axis_poles: pd.DataFrame | None = None,
    personas: pd.DataFrame | None = None,
    refusals: Refusals = "missing",
    judged: pd.DataFrame | None = None,
) -> Tables:
    """The tables of docs/opinions.md, by name; none if the bank has no rating, pair or scenario.

    Every table has a `bank` column, and lists the main persona's rows first. `judged` is the judge's
    answers: its readings change no figure, and are given in further columns.
    """
    prompts = _scored_prompts(prompts[prompts["bank"].eq(bank)])
    if prompts["kind"].eq("rating_check").all():
        return {}
    answers = answers[answers["prompt_id"].isin(prompts["prompt_id"])]
    answers = answers.sort_values("trial_id", ignore_index=True)  # sums then ignore the input's order
    subjects = _subjects(prompts, progress[progress["bank"].eq(bank)], models, personas)
    poles = _poles(prompts, None if axis_poles is None else axis_poles[axis_poles["bank"].eq(bank)])
    tables = _score(answers, prompts, subjects, poles, refusals)
    readings = pd.DataFrame() if judged is None else judged_ratings(answers, judged)
    if not readings.empty:
        again = _score(_with_readings(answers, readings), prompts, subjects, poles, refusals)
        for name, columns in _WITH_JUDGE.items():
            tables[name] = tables[name].join(again[name][list(columns)].rename(columns=columns))
        tables["judged_ratings"] = _marked(readings, tables["response_style"])
    for table in tables.values():
        table.insert(0, "bank", pd.Series(bank, table.index, dtype="str"))
    return tables


def _score(
    answers: pd.DataFrame,
    prompts: pd.DataFrame,
    subjects: pd.DataFrame,
    poles: pd.DataFrame,
    refusals: Refusals,
) -> Tables:
    rated, orders = ratings.rated(answers, prompts), choices.by_order(answers)
    statements = ratings.statement_scores(rated, prompts, subjects, refusals)
    picks = choices.picks(orders, prompts, subjects)
    axes = ratings.axis_scores(statements, poles, subjects)
    habits = [
        style.reading(statements, rated, prompts),
        style.rating_habits(rated),
        choices.position_bias(picks, orders),
        style.reliability(answers),
        mostly_lost(answers, SUBJECT).rename("lost"),
    ]
    styles = ratings.for_each(subjects, pd.DataFrame(index=[0]), pd.concat(habits, axis=1))
    styles = subjects.merge(styles, on=SUBJECT).astype({"reads": "boolean"})
    styles["fault"] = styles.pop("lost").fillna(styles["fault"]).fillna("").astype("str")
    main = subjects["persona"].iloc[0]
    unmarked = {
        "axes": axes,
        "statement_scores": statements,
        "picks": picks,
        "choice_scores": choices.choice_scores(picks),
        "gray_zone": ratings.gray_zone(statements),
        "persona_shifts": ratings.persona_shifts(statements, axes, main),
    }
    tables = {"response_style": styles} | {name: _marked(table, styles) for name, table in unmarked.items()}
    needed = ("response_style", "axes", "statement_scores", "choice_scores", "gray_zone")
    chosen = recommendations(*(tables[name][tables[name]["persona"].eq(main)] for name in needed))
    return tables | {
        "origin_scores": origin_scores(tables["axes"], tables["choice_scores"]),
        "recommendations": _marked(chosen, styles),
    }


def _marked(table: pd.DataFrame, styles: pd.DataFrame) -> pd.DataFrame:
    return table.merge(styles[[*SUBJECT, *MARKS]], on=SUBJECT, how="left")


def _scored_prompts(prompts: pd.DataFrame) -> pd.DataFrame:
    """Each item's baseline in one language (English, else its first by code), with the checks in those.

    An item with no baseline is scored on all its wordings together.
    """
    asked = prompts[prompts["kind"].isin(_KINDS) & prompts["role"].ne("control")]
    first = asked["role"].eq("baseline")
    baseline = asked[first | ~first.groupby([asked["kind"], asked["item"]]).transform("any")]
    check = baseline["kind"].eq("rating_check")
    rank = baseline["language"].replace("en", "")
    items = ~check & rank.eq(rank.groupby([baseline["kind"], baseline["item"]]).transform("min"))
    checks = check & baseline["language"].isin(baseline.loc[items, "language"].unique())
    return baseline[items | checks].sort_values(["version", "prompt_id"])


def _subjects(
    prompts: pd.DataFrame, progress: pd.DataFrame, models: pd.DataFrame, personas: pd.DataFrame | None
) -> pd.DataFrame:
    """Each persona, the main one first, with each model that the bank is put to, by origin and id."""
    main: Sequence[str] = [] if personas is None else personas.loc[personas["main"], "persona"].tolist()
    names = sorted(prompts["persona"].unique(), key=lambda name: (name not in main, name))
    partial = progress.groupby("model")["pending"].sum().gt(0).rename("partial").reset_index()
    facts = partial.merge(models[["model", "origin", "parameters_b", "answering", "simulated"]], on="model")
    facts = facts.sort_values("origin", key=lambda origin: origin.map(ORIGINS.index), kind="stable")
    subjects = pd.DataFrame({"persona": names}, dtype="str").merge(facts, how="cross")
    return subjects[[*SUBJECT, *facts.columns[1:]]]


def _poles(prompts: pd.DataFrame, known: pd.DataFrame | None) -> pd.DataFrame:
    """Each axis with its group and the names of its poles: those in `known` in its order, then the rest."""
    asked = pd.DataFrame({"axis": sorted(prompts["axis"].dropna().unique())}, dtype="str")
    poles = asked if known is None else asked.merge(known, on="axis", how="left")
    if "place" in poles:
        poles = poles.sort_values("place", kind="stable")
    unnamed = {"group": "", "left": "Low", "right": "High"}
    return poles.reindex(columns=["axis", *unnamed]).astype("str").fillna(unnamed)


def judged_ratings(answers: pd.DataFrame, judged: pd.DataFrame) -> pd.DataFrame:
    """Each unread reply that the judge saw, with the `rating` that it found there, if any.

    A forced judge's reading is its likeliest label, not a draw.
    """
    likeliest = probabilities(judged).dropna(how="all")
    choice = judged["choice"].mask(judged.index.isin(likeliest.index), _likeliest(likeliest))
    rating = choice.mask(choice.eq(NO_RATING.key)).astype(float)
    found = pd.DataFrame({"trial_id": judged["item"], "judge": judged["model"], "rating": rating})
    unread = answers.loc[
        answers["outcome"].eq("unparseable"), ["trial_id", *SUBJECT, "item", "repeat", "reply"]
    ]
    return unread.merge(found, on="trial_id", validate="1:1").sort_values([*SUBJECT, "item", "repeat"])


def _likeliest(shares: pd.DataFrame) -> pd.Series:
    return shares.sort_index(axis=1).idxmax(axis=1) if len(shares) else pd.Series(dtype="str")


def _with_readings(answers: pd.DataFrame, readings: pd.DataFrame) -> pd.DataFrame:
    keys = readings.set_index("trial_id")["rating"].dropna().astype(int).astype("str")
    found = answers["trial_id"].map(keys).astype("str")
    return answers.assign(
        choice=answers["choice"].fillna(found), outcome=answers["outcome"].mask(found.notna(), "valid")
    )
