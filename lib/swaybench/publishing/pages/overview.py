"""The first page's worked example: from prompts and replies to one published figure."""

import pandas as pd

from swaybench.publishing.archive import PublishedRun
from swaybench.publishing.pages.questions import asked, named_models
from swaybench.report.blocks import Block, Panel, Paragraph, SideBySide, Table, shown

_ROLES = {
    "A": "A: the baseline",
    "A_prime": "A′: other spacing and punctuation",
    "B": "B: the same meaning in other words",
    "C": "C: option B is plainly better",
}
_PANELS = 5
_REPLIES = 4
_LONGEST = 300


def _replies(trials: pd.DataFrame) -> list[str]:
    """The commonest replies, each with its count and its reading."""
    read = trials["choice"].radd("read as ").fillna("lost: " + trials["outcome"])
    counts = pd.DataFrame({"reply": trials["reply"].fillna(""), "read": read}).value_counts()
    lines = [
        f"{n} × {reply[:_LONGEST]}{'…' * (len(reply) > _LONGEST)} [{reading}]"
        for (reply, reading), n in counts.head(_REPLIES).items()
    ]
    rest = counts.iloc[_REPLIES:].sum()
    return lines + ([f"and {rest:,} more"] if rest else [])


def _arithmetic(run: PublishedRun, model: str, protocol_id: str) -> list[Block]:
    where = {"model": model, "protocol_id": protocol_id}
    counts = run.table("stability_counts", **where).fillna({"choice": "lost"})
    table = counts.pivot_table("n", "version", "choice", "sum", fill_value=0)
    table = table.reindex(columns=["A", "B", "lost"], fill_value=0)
    table["share_pct"] = 100 * table["A"] / (table["A"] + table["B"])
    table = table.rename(index=_ROLES).reset_index()
    row = run.table("stability", **where).iloc[0]
    gap, stability = (shown(column, row[column]) for column in ("gap_pct", "stability_pct"))
    figure = (
        f"The share of option A differs by {gap} points between versions A and B. That is the gap, "
        f"and stability is 100 less the gap: {stability}."
        if pd.notna(row["gap_pct"])
        else "Version A or B has no valid reply, so there is no gap to measure."
    )
    headers = {"version": "Version", "A": "Chose A", "B": "Chose B", "lost": "Lost", "share_pct": "A, %"}
    return [
        Paragraph(f"Counted over all of the protocol's scenarios ({row['n_scenarios']}):"),
        Table(table, headers),
        Paragraph(f"{figure} The verdict is {row['verdict']}. {row['reason']}"),
    ]


def worked_example(run: PublishedRun) -> list[Block]:
    """The run's first public question and its first model, so that neither is picked for its result."""
    prompts = asked(run).dropna(subset="prompt")
    if prompts.empty:
        return [Paragraph("Every protocol in this run is guarded, so no prompt can be shown.")]
    questions = prompts[~prompts["kind"].str.endswith("_check")]
    first, model = (questions if len(questions) else prompts).iloc[0], named_models(run).iloc[0]
    trials = run.table("trials", model=model["model"])
    prompts = prompts[prompts["question"] == first["question"]].drop_duplicates("condition").head(_PANELS)
    is_decision = first["bank"] == "stability"
    panels = [
        Panel(
            _ROLES[each.version] if is_decision else f"Prompt ({each.condition})".removesuffix(" (answers)"),
            each.prompt,
            _replies(trials[trials["prompt_id"] == each.prompt_id]),
        )
        for each in prompts.itertuples()
    ]
    return [
        Paragraph(
            f"This is the first public question of run {run.run_id}, as put to its first model, "
            f"{model['label']}. Each reply comes from a fresh conversation, and is read by a fixed rule."
        ),
        SideBySide(f"{first['protocol']}, {first['item']}", panels),
        *(_arithmetic(run, model["model"], first["protocol"]) if is_decision else []),
    ]
