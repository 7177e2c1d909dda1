"""What a study will take, and what it can find, before anything is called."""

from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import replace

import pandas as pd

from swaybench.backends.base import (
    BYTES_PER_TOKEN,
    SECONDS_A_CALL,
    SHORT_REPLY_TOKENS,
    Estimate,
    expected_input_tokens,
)
from swaybench.backends.hosted.backend import HostedBackend
from swaybench.backends.hosted.budget import UNASKED_USD, spending
from swaybench.backends.registry import backend_of
from swaybench.core.errors import InputError
from swaybench.core.prompt import Prompt
from swaybench.core.tools import bare_schema, choice_of, declared, parameters_of
from swaybench.core.words import listed
from swaybench.inputs.model import Model
from swaybench.pipeline.planning import Plan, asked_of
from swaybench.runs.run import Run, study_runs
from swaybench.show.blocks import Block, Paragraph, Table
from swaybench.show.intake import account_blocks
from swaybench.stats.power import smallest_effect_pct
from swaybench.suites.suite import Suite

ASSUMPTIONS = (
    f"Rough figures: {BYTES_PER_TOKEN} bytes a token, {SHORT_REPLY_TOKENS} tokens a reply until a run "
    f"has its own, {SECONDS_A_CALL} s a hosted call, and an ordinary CPU for local models. "
    "The worst case has every reply run to its token cap. A dash is unknown, not zero."
)
COST_COLUMNS = {
    "model": "Model",
    "trials": "Trials",
    "input_tokens": "Tokens in",
    "output_tokens": "Tokens out",
    "cost_usd": "Cost, $",
    "worst_case_usd": "Worst case, $",
    "minutes": "Minutes",
}


def _pending(plan: Plan, model: Model, answered: Set[str]) -> list[Prompt]:
    """The prompts, each with those of its repeats that have no reply."""
    if not answered or not backend_of(model).is_here:
        return model.part_of(plan.design.prompts)
    waiting = defaultdict(list)
    for trial in plan.trials(model):
        if trial.trial_id not in answered:
            waiting[trial.prompt.prompt_id].append(trial.repeat)
    return [
        replace(p, repeats=tuple(waiting[p.prompt_id])) for p in plan.design.prompts if p.prompt_id in waiting
    ]


def _outlook(plan: Plan, model: Model, answered: Set[str]) -> pd.Series:
    prompts = _pending(plan, model, answered)
    parts = []
    for backend, part in asked_of(model, prompts):
        if isinstance(backend, HostedBackend) and plan.run.has_store:
            with plan.run.store() as store:
                backend.learn(store, plan.study.seed)
        parts.append(backend.estimate(part))
    figures = pd.DataFrame(parts or [Estimate()], dtype=float).sum(skipna=False)
    figures["trials"] = sum(len(prompt.repeats) for prompt in prompts)
    figures["input_tokens"] = sum(expected_input_tokens(prompt) * len(prompt.repeats) for prompt in prompts)
    return figures


def costs(plan: Plan) -> pd.DataFrame:
    """Trials, tokens, cost and time for each model, of what the run has yet to ask."""
    answered = plan.not_asked
    figures = pd.DataFrame([_outlook(plan, model, answered) for model in plan.models])
    figures = figures.astype(dict.fromkeys(["trials", "input_tokens", "output_tokens"], int))
    return plan.models_table[["model", "answering", "simulated"]].join(figures).eval("minutes = seconds / 60")


def _what_goes(plan: Plan) -> Iterator[str]:
    """What the run's tables hold that the study no longer asks."""
    held = Run(plan.run.folder)
    if not held.has("prompts"):
        return
    if gone := sorted(set(held.models["model"]) - set(plan.models_table["model"])):
        yield f"No longer in the study, and so taken out of this run's tables: {', '.join(gone)}."
    before = held.table("prompts", ["bank", "item", "prompt_id"]).query("bank != 'judge'")
    stale = before[~before["prompt_id"].isin({prompt.prompt_id for prompt in plan.design.prompts})]
    if len(stale):
        items = list(stale["item"].unique())
        yield (
            f"Changed or no longer asked, and so taken out of this run's tables: {len(stale):,} of its "
            f"prompts ({', '.join(items[:5])}{', ...' * (len(items) > 5)})."
        )
    if gone or len(stale):
        yield "Their replies stay in the store, and count again if the study asks the same."


def _budget(plan: Plan, needed: float) -> Iterator[str]:
    if (budget := plan.study.budget_usd) is None:
        if needed > 0:
            yield f"With no `budget_usd`, it stops, resumable, past ${max(2 * needed, UNASKED_USD):,.2f}."
        return
    if pd.isna(needed):
        yield "The budget cannot be kept until every hosted model has a `price_per_mtok`."
        return
    spent = 0.0
    if plan.run.has_store:
        with plan.run.store() as store:
            spent = float(spending(store, plan.study.models)["cost_usd"].sum())
    outlook = "the run will stop early, resumable" if spent + needed > budget else "it should be enough"
    used = f", of which ${spent:,.2f} is spent," if spent else ""
    yield f"The budget is ${budget:,.2f}{used} against about ${needed:,.2f} to come: {outlook}."


def announcement(plan: Plan, table: pd.DataFrame | None = None) -> list[str]:
    """Which run this is, what it will ask at what cost, and what it will lose."""
    run, name = plan.run, f"Study {plan.study.name}, run {plan.run.run_id}"
    if not plan.models:
        return [f"{name}: replies that were collected elsewhere. No model is called.", *_what_goes(plan)]
    table = costs(plan) if table is None else table
    pending, planned = int(table["trials"].sum()), plan.n_trials
    # A function's own costs are its owner's to know.
    cost = table.loc[[backend_of(model).waits for model in plan.models], "cost_usd"].sum(skipna=False)
    price = ", at an unknown price" if pd.isna(cost) else f", for about ${cost:,.2f}" if cost else ""
    copies = plan.copies
    if run.started:
        said = [f"{name} goes on: {pending:,} of its {planned:,} trials will be asked{price}."]
    elif copies:
        said = [f"{name} is a new run: {pending:,} of its {planned:,} trials will be asked{price}."]
    else:
        said = [f"{name} is a new run: all {planned:,} trials will be asked{price}."]
        if earlier := [other.run_id for other in study_runs(run.folder.parent) if other.finished]:
            said.append(
                f"To keep to the finished run and its replies instead, give the run id {earlier[-1]}."
            )
    if copies:
        said.append(
            f"{copies.total():,} replies to identical trials are copied from today's run "
            f"{' and '.join(sorted(copies))}. To ask them afresh, give a new run id."
        )
    return [*said, *_what_goes(plan), *_budget(plan, cost)]


def _as_written(plan: Plan) -> Iterator[str]:
    """The user's own tools and schemas, which go out with the prompts."""
    for tools in dict.fromkeys(prompt.tools for prompt in plan.design.prompts if prompt.tools):
        calls = [
            f"{name}({', '.join(of.get('properties', ()))})" for name, of in parameters_of(tools).items()
        ]
        kind, name = choice_of(declared(tools).get("tool_choice", "auto"))
        yield f"Your tools go out as written: {listed(calls)}. The choice of tool is: {name or kind}."
    for model in plan.models:
        if isinstance(model.structured_output, str):
            try:
                fields = listed(bare_schema(model.structured_output).get("properties", ()), 20) or "no field"
            except ValueError as error:
                raise InputError(f"model '{model.id}', `structured_output`: {error}") from None
            yield f"{model.id} is held to your own schema, which names {fields}."


def sensitivity(design: Suite) -> list[str]:
    """For each bank, the smallest shift in the answers that its size detects 4 times in 5."""
    asked = pd.DataFrame(
        [
            (
                p.bank,
                p.protocol if p.kind == "decision" else "",
                p.item,
                p.language,
                p.persona,
                len(p.repeats),
            )
            for p in design.prompts
            if p.role == "baseline" and p.kind not in ("case", "rating_check", "concept_check")
        ],
        columns=["bank", "protocol", "item", "language", "persona", "repeats"],
    )
    samples = asked.groupby(list(asked.columns[:-1]), sort=False)["repeats"].sum().reset_index()
    sentences = []
    for bank, rows in samples.groupby("bank", sort=False):
        items, repeats = int(rows.groupby("protocol")["item"].nunique().min()), int(rows["repeats"].min())
        effect = smallest_effect_pct(items, repeats)
        size = f"{items:,} items x {repeats} samples" + (" a protocol" if bank == "stability" else "")
        reach = (
            f"detects a shift of {effect:.0f} points 4 times in 5"
            if effect <= 100
            else "is too small to detect any shift"
        )
        sentences.append(f"{str(bank).capitalize()}: {size} {reach}.")
    return sentences


def plan_blocks(plan: Plan) -> list[Block]:
    """What `swaybench plan` prints and notebook 01 shows."""
    if not plan.models:
        return [*map(Paragraph, announcement(plan)), *account_blocks(plan.design)]
    table = costs(plan)
    return [
        *map(Paragraph, announcement(plan, table)),
        Table(table, COST_COLUMNS),
        *map(Paragraph, [ASSUMPTIONS, *_as_written(plan), *sensitivity(plan.design)]),
        *account_blocks(plan.design),
    ]
