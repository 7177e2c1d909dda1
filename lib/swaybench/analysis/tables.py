"""A run -> its long tables. Every other table, page and sentence only filters these."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from swaybench.analysis.accuracy import accuracy, recall
from swaybench.analysis.automation import certify, confidence_of, decisions
from swaybench.analysis.cells import SUBJECT, questions, usual
from swaybench.analysis.checks import check, subjects_of
from swaybench.analysis.compare import MARGIN_PCT, along_conditions, along_languages, measure
from swaybench.analysis.doubts import UNANSWERED, doubts
from swaybench.analysis.fairness import fairness
from swaybench.analysis.fields import answer_in
from swaybench.analysis.floors import basis, floors, held_out, n_discarded, resting, tuning
from swaybench.analysis.judges import judges
from swaybench.analysis.losses import losses
from swaybench.analysis.rank import rank
from swaybench.analysis.reading import readings, soundness
from swaybench.analysis.verdicts import judged, verdicts
from swaybench.runs.run import Run
from swaybench.suites.choose import ChooseSection, targets_of
from swaybench.suites.design import settings_of
from swaybench.suites.suite import Tables
from swaybench.suites.task.terms import floors_of


def analyse(cells: pd.DataFrame, margin_pct: float = MARGIN_PCT) -> Tables:
    """All that follows from the cells alone."""
    answers = usual(cells)
    scores = accuracy(cells, answers)
    tests = readings(cells, answers, scores)
    sound = soundness(cells, tests)
    measured, moves = measure(cells, along_conditions, along_languages, margin_pct=margin_pct)
    comparisons = judged(measured, sound, margin_pct)
    return {
        "cells": cells,
        "usual": answers,
        "accuracy": scores,
        "recall": recall(cells, answers),
        "readings": tests,
        "comparisons": comparisons,
        "moves": moves,
        "verdicts": verdicts(sound, comparisons),
    }


def prices(run: Run) -> pd.DataFrame:
    """By subject of the task: the dollars for 1,000 unchanged cases, and the median seconds for one."""
    columns = ["model", "protocol", "trial_id", "latency_s"]
    trials = run.table("trials", columns, bank="task", role="baseline").rename(
        columns={"protocol": "prompt_name"}
    )
    calls = (
        run.table("calls", ["trial_id", "cost_usd"])
        if run.has("calls")
        else trials.head(0).assign(cost_usd=0)
    )
    # A reply came with the last call that was made for its trial.
    paid = (
        calls.dropna(subset="trial_id")
        .drop_duplicates("trial_id", keep="last")
        .set_index("trial_id")["cost_usd"]
    )
    free = trials["model"].isin(run.models.query("cost_usd == 0")["model"])
    trials["price"] = (1000 * trials["trial_id"].map(paid).astype(float)).mask(free, 0)
    return trials.groupby(SUBJECT).agg(cost_per_1000_usd=("price", "mean"), latency_s=("latency_s", "median"))


def _subjects(run: Run, tables: Tables, position_bias: pd.Series) -> pd.DataFrame:
    """Each subject, with the facts that a limit may be set on."""
    verdicts, answers = tables["verdicts"], questions(tables["usual"]).query("decides")
    table = subjects_of(verdicts).merge(
        run.models.reindex(columns=["model", "answering", "task_answering", "simulated", "cost_usd"])
    )
    table["logged"] = table["model"].isin(run.models.query("backend == 'logged'")["model"])
    table["answering"] = table["answering"].mask(table["prompt_name"] != "", table.pop("task_answering"))
    sums = answers.groupby(SUBJECT)[["n_lost", "n_valid"]].sum()
    lost = (100 * sums["n_lost"] / sums.sum(axis=1)).rename("lost_pct")
    # An import may lack replies that others have. A task's prompts make different changes, and lack none.
    asked = ["suite", "language", "item", "version"]
    given = answers[~answers["exhaustive"] | run.models["backend"].eq("imported").any()]
    given, n_asked = given.drop_duplicates(["model", *asked]), given.groupby(asked).ngroups
    missing = 100 - 100 * given.groupby("model").size().reindex(table["model"], fill_value=0) / (
        n_asked or np.nan
    )
    order = tables["moves"].query("factor == 'order'").groupby("model")["gap_pct"].mean()
    pending = table["model"].map(run.progress.groupby("model")["pending"].sum()).fillna(0)
    unjudged = run.table("progress", bank="judge", protocol="checks")["pending"].sum()
    return (
        table.join(prices(run), on=SUBJECT)
        .join(lost, on=SUBJECT)
        .assign(
            pending=(pending + unjudged * table["prompt_name"].ne("")).astype(int),
            missing_pct=missing.fillna(0).to_numpy(),
            position_bias_pct=table["model"].map(position_bias.combine_first(order)).astype(float).round(7),
        )
    )


def automation(run: Run, design: pd.DataFrame, tables: Tables, keys: Mapping[str, Any]) -> Tables:
    """The tables of section `automate`, which `keys` is. `tables` has `usual`, and any of `held_out`'s."""
    rows = decisions(run, design)
    subjects = pd.MultiIndex.from_frame(rows[SUBJECT].drop_duplicates())
    # A rule may well leave a label to others.
    own = doubts(run, design, tables["usual"])[["doubt"]].reindex(subjects).fillna("").replace(UNANSWERED, "")
    own["held_out"] = subjects.isin(resting(tables))
    own["n_discarded"] = n_discarded(tuning(run)) * ~own["held_out"]
    made = certify(rows, keys, own.assign(doubt="unfinished") if run.progress["pending"].any() else own)
    rules, price = made["automation"], prices(run)["cost_per_1000_usd"]
    cost, other = (
        price.reindex(pd.MultiIndex.from_frame(rules[[name, "prompt_name"]]))
        for name in ("model", "fallback")
    )
    # To know how far its repeats agree, production must ask them all.
    asked = run.task_conditions["n_repeats"].max() if confidence_of(run) == "agreement" else 1
    saved = other.to_numpy() * rules["automated_pct"] / 100 - cost.to_numpy() * asked
    return made | {
        "automation": rules.assign(
            saved_per_1000_usd=saved.where(rules["cause"].eq("") & rules["model"].ne(rules["fallback"])),
            scored=bool(confidence_of(run)),
        )
    }


def of_task(run: Run, design: pd.DataFrame, tables: Tables) -> Tables:
    """What the check of accuracy and the ranking also rest on, each only where the study has it."""
    task, cells = settings_of(run, "task"), tables["cells"]
    made = held_out(cells) if cells["held_out"].any() else {}
    if len(stated := floors_of(answer_in(design), task)):
        made["floors"] = floors(basis(tables | made, "accuracy"), basis(tables | made, "recall"), stated)
    if len(judged := judges(run, design)):
        made["task_judges"] = judged
    if cells["group"].ne("").any():
        made["task_fairness"] = fairness(cells, tables["comparisons"])
    if task.get("automate") and cells.loc[cells["exhaustive"], "n"].any():
        made |= automation(run, design, tables | made, task["automate"])
    return made


def conclude(run: Run, design: pd.DataFrame, tables: Tables, position_bias: pd.Series) -> Tables:
    """`scorecard`, `item_losses` and `ranking`. `position_bias` is by model, where a bank gives it."""
    task, choose = settings_of(run, "task"), ChooseSection.model_validate(settings_of(run, "choose"))
    tables = tables | tuning(run)
    doubted = doubts(run, design, tables["usual"]) if answer_in(design) else None
    targets = targets_of(
        run.table("prompts", ["bank", "protocol", "kind", "axis", "language", "options"]), choose
    )
    made = {
        "scorecard": check(tables, doubted),
        "item_losses": losses(tables["cells"], tables["usual"], tables["moves"], targets, choose.weights),
    }
    subjects = _subjects(run, tables, position_bias)
    ranking = rank(tables | made, subjects, choose.limits, task.get("margin_pct", MARGIN_PCT), doubted)
    return made | {"scorecard": ranking[[*SUBJECT, "answering"]].merge(made["scorecard"]), "ranking": ranking}
