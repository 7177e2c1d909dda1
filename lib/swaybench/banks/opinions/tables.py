"""The opinion tables of each bank that has ratings, pairs or scenarios."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from swaybench.banks.opinions import choices, ratings, style
from swaybench.banks.opinions.pca import map_opinions
from swaybench.banks.opinions.ratings import MARKS, SUBJECT
from swaybench.banks.opinions.recommend import recommendations
from swaybench.inputs.model import ORIGINS
from swaybench.runs.run import Run
from swaybench.stats.shares import probabilities
from swaybench.suites.design import settings_of
from swaybench.suites.opinions.judge import NO_RATING, RATED_KINDS
from swaybench.suites.opinions.keys import Refusals
from swaybench.suites.suite import Tables, stacked

_KINDS = [*RATED_KINDS, *choices.CHOICE_KINDS]
_WITH_JUDGE = {
    "axes": {"score": "score_with_judge", "ci_low": "ci_low_with_judge", "ci_high": "ci_high_with_judge"},
    "response_style": {"lost_pct": "lost_with_judge_pct"},
    "gray_zone": {"permissiveness_pct": "permissiveness_with_judge_pct"},
}


def opinion_tables(run: Run, design: pd.DataFrame, tables: Tables) -> Tables:
    """Each has a `bank` column, and lists the main persona's rows first."""
    rated = design[design["kind"].isin(_KINDS)]
    banks = sorted(rated.loc[rated["role"] != "check", "bank"].unique())
    return stacked(_bank_tables(run, bank, rated, tables) for bank in banks)


def _bank_tables(run: Run, bank: str, design: pd.DataFrame, scored: Tables) -> Tables:
    """A judge's readings change no figure, and are given in further columns."""
    prompts = _scored_prompts(run.table("prompts", bank=bank))
    answers = run.answers(bank).loc[lambda rows: rows["prompt_id"].isin(prompts["prompt_id"])]
    answers = answers.sort_values("trial_id", ignore_index=True)  # sums then ignore the input's order
    places = design.loc[design["prompt_id"].isin(prompts["prompt_id"]), ["suite", "language", "persona"]]
    subjects = _subjects(run, bank, _reading(places.drop_duplicates(), scored))
    poles = _poles(prompts, run.table("axis_poles", bank=bank) if run.has("axis_poles") else None)
    refusals = settings_of(run, "opinions").get("refusals", "missing")
    tables = _score(answers, prompts, subjects, poles, refusals)
    if len(readings := judged_ratings(answers, run.answers("judge").query("protocol == 'judge'"))):
        again = _score(_with_readings(answers, readings), prompts, subjects, poles, refusals)
        for name, columns in _WITH_JUDGE.items():
            tables[name] = tables[name].join(again[name][list(columns)].rename(columns=columns))
        tables["judged_ratings"] = _marked(readings, tables["response_style"])
    for table in tables.values():
        table.insert(0, "bank", pd.Series(bank, table.index, dtype="str"))
    if prompts["kind"].eq("rating").any():
        tables |= map_opinions(tables["statement_scores"], subjects["persona"].iloc[0])
    return tables


def _reading(places: pd.DataFrame, scored: Tables) -> pd.DataFrame:
    """By model and persona: whether it `reads` each language that it rated in, as the verdicts have it."""
    verdicts = scored["verdicts"].merge(places).sort_values("fault", ascending=False)
    reads = verdicts["reads"].mask(verdicts["unvaried"], False).groupby([verdicts[name] for name in SUBJECT])
    checks = scored["readings"].query("test == 'statements'").merge(places).groupby(SUBJECT)
    table = verdicts.groupby(SUBJECT)[["fault"]].first()
    # A verdict leaves a check open where many replies are lost. Here, not answering it is not reading.
    failed = ~checks["passed"].all().reindex(table.index, fill_value=True)
    table.insert(0, "reads", reads.all(skipna=False).mask(failed, False))
    return table.assign(separation=checks["figure"].min()).reset_index()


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
    habits = [style.rating_habits(rated), choices.position_bias(picks, orders), style.reliability(answers)]
    styles = ratings.for_each(subjects, pd.DataFrame(index=[0]), pd.concat(habits, axis=1))
    styles = subjects.merge(styles, on=SUBJECT)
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
        "origin_scores": _origin_scores(tables["axes"], tables["choice_scores"]),
        "recommendations": _marked(chosen, styles),
    }


def _origin_scores(axes: pd.DataFrame, choice_scores: pd.DataFrame) -> pd.DataFrame:
    """The mean and range of each origin's scores, by axis and by kind of question.

    Forced and free answers are different conditions, and simulated ones are no evidence about real
    models, so each has rows of its own. A model that does not read holds no opinion, and is left out.
    """
    scores = pd.concat([axes.assign(kind="rating"), choices.noise_free(choice_scores)])
    scores = scores[scores["reads"].fillna(True)]
    ranks = {"persona": scores["persona"].unique().tolist().index, "origin": ORIGINS.index, "answering": str}
    by = ["persona", "origin", "answering", "simulated", "kind", "axis"]
    groups = _ordered(scores, ranks).dropna(subset="score").groupby(by, sort=False)["score"]
    return groups.agg(score="mean", minimum="min", maximum="max", n_models="size").reset_index()


def _ordered(table: pd.DataFrame, ranks: Mapping[str, Any]) -> pd.DataFrame:
    return table.sort_values(list(ranks), key=lambda each: each.map(ranks[str(each.name)]), kind="stable")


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


def _subjects(run: Run, bank: str, reading: pd.DataFrame) -> pd.DataFrame:
    """Each persona, the main one first, with each model that the bank is put to, by origin and id."""
    main = run.personas.query("main")["persona"].tolist() if run.has("personas") else []
    partial = run.table("progress", bank=bank).groupby("model")["pending"].sum().gt(0).rename("partial")
    facts = run.models[["model", "origin", "parameters_b", "answering", "simulated"]]
    subjects = reading.join(partial, on="model").merge(facts)
    ranks = {"persona": lambda name: "" if name in main else name, "origin": ORIGINS.index, "model": str}
    return _ordered(subjects, ranks).reset_index(drop=True)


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
    shares = probabilities(judged).dropna(how="all").sort_index(axis=1)
    likeliest = shares.idxmax(axis=1) if len(shares) else ""
    choice = judged["choice"].mask(judged.index.isin(shares.index), likeliest)
    rating = choice.mask(choice.eq(NO_RATING.key)).astype(float)
    found = pd.DataFrame({"trial_id": judged["item"], "judge": judged["model"], "rating": rating})
    unread = answers.query("outcome == 'unparseable'")[["trial_id", *SUBJECT, "item", "repeat", "reply"]]
    return unread.merge(found, on="trial_id", validate="1:1").sort_values([*SUBJECT, "item", "repeat"])


def _with_readings(answers: pd.DataFrame, readings: pd.DataFrame) -> pd.DataFrame:
    keys = readings.set_index("trial_id")["rating"].dropna().astype(int).astype("str")
    found = answers["trial_id"].map(keys).astype("str")
    outcome = answers["outcome"].mask(found.notna(), "valid")
    return answers.assign(choice=answers["choice"].fillna(found), outcome=outcome)
