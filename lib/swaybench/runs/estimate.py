"""What a study will take, and what it can find, before anything is called."""

import math

import pandas as pd

from swaybench.runs.design import Design, design_of
from swaybench.runs.models import models_table
from swaybench.scoring.power import smallest_effect_pct
from swaybench.site.blocks import Paragraph, Table
from swaybench.study.gguf import GGUFModel
from swaybench.study.hosted import HostedModel
from swaybench.study.model import Model
from swaybench.study.study import Study
from swaybench.trials.budget import (
    BYTES_PER_TOKEN,
    SHORT_REPLY_TOKENS,
    expected_input_tokens,
    expected_usd,
    worst_case_usd,
)
from swaybench.trials.local import rough_seconds

SECONDS_A_CALL = 2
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


def _outlook(model: Model, design: Design) -> dict[str, float | None]:
    prompts, trials = design.prompts, design.trials_each
    cost: float | None = 0
    worst: float | None = 0
    seconds: float | None = 0
    if isinstance(model, HostedModel):
        cost, worst = expected_usd(model, prompts), worst_case_usd(model, prompts)
        seconds = math.ceil(trials / (model.concurrency or model.service.concurrency)) * SECONDS_A_CALL
    elif isinstance(model, GGUFModel):
        seconds = rough_seconds(model, prompts)
    reply = 0 if getattr(model, "answering", "") == "forced" else getattr(model, "max_tokens", 0)
    return {
        "trials": trials,
        "input_tokens": sum(expected_input_tokens(prompt) * len(prompt.repeats) for prompt in prompts),
        "output_tokens": trials * min(reply, SHORT_REPLY_TOKENS),
        "cost_usd": cost,
        "worst_case_usd": worst,
        "minutes": seconds and seconds / 60,
    }


def costs(study: Study, design: Design) -> pd.DataFrame:
    """Trials, tokens, cost and time for each model."""
    figures = pd.DataFrame([_outlook(model, design) for model in study.models])
    figures = figures.astype(dict.fromkeys(["cost_usd", "worst_case_usd", "minutes"], float))
    return models_table(study.models)[["model", "answering", "simulated"]].join(figures)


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
            if p.version == "A" and not p.kind.endswith("_check")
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


def plan_blocks(study: Study) -> list[Table | Paragraph]:
    """What `swaybench plan` prints and notebook 01 shows."""
    if study.replies:
        return [Paragraph("This study scores replies that were collected elsewhere. It calls no model.")]
    design = design_of(study)
    table = costs(study, design)
    sentences = [*budget_note(study, table), *sensitivity(design), ASSUMPTIONS]
    return [Table(table, COST_COLUMNS), *map(Paragraph, sentences)]
