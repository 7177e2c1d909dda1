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
from swaybench.backends.hosted.budget import UNASKED_USD, spending, uncollected
from swaybench.backends.hosted.usage import BATCH_SHARE
from swaybench.backends.registry import backend_of
from swaybench.core.errors import InputError
from swaybench.core.prompt import Prompt
from swaybench.core.tools import bare_schema, choice_of, declared, parameters_of
from swaybench.core.words import counted, listed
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
    "unbatched_usd": "Without batch, $",
    "worst_case_usd": "Worst case, $",
    "minutes": "Minutes",
}


def _is_batched(model: Model) -> bool:
    return getattr(model, "batch", False)


def _in_batches(run: Run) -> pd.DataFrame:
    if not run.has_store:
        return pd.DataFrame(columns=["model", "trial_id"])
    with run.store() as store:
        return uncollected(store)


def _pending(plan: Plan, model: Model, answered: Set[str]) -> list[Prompt]:
    """The prompts, each with those of its repeats that have no reply."""
    if not answered or not backend_of(model).is_here:
        return model.part_of(plan.prompts_for(model))
    waiting = defaultdict(list)
    for trial in plan.trials(model, judging=True):
        if trial.trial_id not in answered:
            waiting[trial.prompt.prompt_id].append(trial.repeat)
    return [
        replace(p, repeats=tuple(waiting[p.prompt_id]))
        for p in plan.prompts_for(model)
        if p.prompt_id in waiting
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
    figures["unbatched_usd"] = figures["cost_usd"] / (BATCH_SHARE if _is_batched(model) else 1)
    figures["trials"] = sum(len(prompt.repeats) for prompt in prompts)
    figures["input_tokens"] = sum(expected_input_tokens(prompt) * len(prompt.repeats) for prompt in prompts)
    return figures


def costs(plan: Plan) -> pd.DataFrame:
    """Trials, tokens, cost and time for each model, of what the run has yet to ask."""
    answered = plan.not_asked.union(_in_batches(plan.run)["trial_id"])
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
    held = " or reserved" * bool(len(_in_batches(plan.run)))
    used = f", of which ${spent:,.2f} is spent{held}," if spent else ""
    yield f"The budget is ${budget:,.2f}{used} against about ${needed:,.2f} to come: {outlook}."


def _batches(plan: Plan, table: pd.DataFrame) -> Iterator[str]:
    """What batches will save, and what those that are out hold: they are paid for, whatever happens next."""
    batched = table[[_is_batched(model) for model in plan.models]].query("trials > 0")
    if len(batched):
        cost, full, worst = batched[["cost_usd", "unbatched_usd", "worst_case_usd"]].sum(skipna=False)
        prices = "" if pd.isna(cost) else f" (about ${cost:,.2f} in place of ${full:,.2f})"
        yield f"Asked in batches, at half the price{prices}, within 24 hours: {listed(batched['model'])}."
        if plan.study.budget_usd is None:
            yield "A batch is not stopped halfway, so only a `budget_usd` bounds what it costs."
        elif worst > plan.study.budget_usd:
            yield (
                f"Batches reserve their worst case, ${worst:,.2f}, so under this budget they may go in turn. "
                "A lower `max_tokens` or a higher budget lets them go at once."
            )
    if len(out := _in_batches(plan.run)):
        models = [model for model in plan.models if model.id in set(out["model"])]
        planned = {trial.trial_id for model in models for trial in plan.trials(model, judging=True)}
        wanted = out["trial_id"].isin(planned) | (out["model"] == plan.study.judge)
        if wanted.any():
            yield f"Already sent in batches, and only to be collected: {counted(wanted.sum(), 'trial')}."
        if not wanted.all():
            yield (
                f"Sent in batches, but no longer asked: {counted((~wanted).sum(), 'trial')}. They count at "
                "their worst case, and are collected if the study asks the same again."
            )
    for other in study_runs(plan.run.folder.parent):
        unfinished = other.run_id != plan.run.run_id and not Run(other.folder, working=True).finished
        if unfinished and len(out := _in_batches(other)):
            yield (
                f"Run {other.run_id} has {counted(len(out), 'trial')} in batches that are paid for and not "
                "collected. This run does not use them: to collect them, give that run id."
            )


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
    if plan.judging:
        said.append(
            f"That counts the most that {listed(plan.judging)} may judge: a text is judged only once."
        )
    return [*said, *_what_goes(plan), *_budget(plan, cost), *_batches(plan, table)]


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
    plan.check_checks()
    table, batched = costs(plan), any(map(_is_batched, plan.models))
    columns = {name: title for name, title in COST_COLUMNS.items() if batched or name != "unbatched_usd"}
    return [
        *map(Paragraph, announcement(plan, table)),
        Table(table, columns),
        *map(Paragraph, [ASSUMPTIONS, *_as_written(plan), *sensitivity(plan.design)]),
        *account_blocks(plan.design),
    ]
