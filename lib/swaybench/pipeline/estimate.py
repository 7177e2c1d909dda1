"""What a study will take, and what it can find, before anything is called."""

import pandas as pd

from swaybench.backends.base import BYTES_PER_TOKEN, SECONDS_A_CALL, SHORT_REPLY_TOKENS, expected_input_tokens
from swaybench.backends.recording import planned_models
from swaybench.backends.registry import backend_of
from swaybench.core.prompt import Prompt
from swaybench.inputs.model import Model
from swaybench.measures.base import Design
from swaybench.measures.design import design_of
from swaybench.measures.study import Study
from swaybench.pipeline.planning import asked_of
from swaybench.report.blocks import Block, Paragraph, Table
from swaybench.stats.power import smallest_effect_pct

ASSUMPTIONS = (
    f"Rough figures: {BYTES_PER_TOKEN} bytes a token, {SHORT_REPLY_TOKENS} tokens a reply and no reasoning, "
    f"{SECONDS_A_CALL} s a hosted call, and an ordinary CPU for local models. "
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


def _outlook(model: Model, prompts: list[Prompt]) -> pd.Series:
    parts = [backend.estimate(part) for backend, part in asked_of(model, prompts)]
    return pd.DataFrame(parts, dtype=float).sum(skipna=False)


def costs(study: Study, design: Design) -> pd.DataFrame:
    """Trials, tokens, cost and time for each model."""
    figures = pd.DataFrame([_outlook(model, design.prompts) for model in study.models])
    models = planned_models(list(map(backend_of, study.models)), design.prompts)
    return models[["model", "answering", "simulated"]].assign(
        trials=design.trials_each,
        input_tokens=sum(expected_input_tokens(prompt) * len(prompt.repeats) for prompt in design.prompts),
        output_tokens=figures["output_tokens"].astype(int),
        cost_usd=figures["cost_usd"],
        worst_case_usd=figures["worst_case_usd"],
        minutes=figures["seconds"] / 60,
    )


def budget_note(study: Study, table: pd.DataFrame) -> list[str]:
    if study.budget_usd is None:
        return []
    if table["cost_usd"].isna().any():
        return ["The budget cannot be kept until every hosted model has a `price_per_mtok`."]
    total = table["cost_usd"].sum()
    outlook = "the run will stop early, resumable" if total > study.budget_usd else "it should be enough"
    return [f"The budget is ${study.budget_usd:,.2f} against about ${total:,.2f}: {outlook}."]


def sensitivity(design: Design) -> list[str]:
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


def plan_blocks(study: Study) -> list[Block]:
    """What `swaybench plan` prints and notebook 01 shows."""
    if study.replies:
        return [Paragraph("This study scores replies that were collected elsewhere. It calls no model.")]
    design = design_of(study)
    table = costs(study, design)
    sentences = [*budget_note(study, table), *sensitivity(design), ASSUMPTIONS]
    return [Table(table, COST_COLUMNS), *map(Paragraph, sentences), *design.account]
