"""The first page: the scorecard over time, the findings, and a worked example from prompt to figure."""

from collections.abc import Sequence

import pandas as pd

from swaybench.measures.drift.over_time import coverage_blocks
from swaybench.publishing.archive import PublishedRun
from swaybench.publishing.pages import scorecards
from swaybench.publishing.pages.frame import Site
from swaybench.publishing.pages.protocols import lanes_sentence
from swaybench.publishing.pages.questions import asked, named_models
from swaybench.show.blocks import Block, Chapter, Paragraph, SideBySide, Table, shown
from swaybench.show.evidence import Transcript

_PANELS = 6
_RECENT_RUNS = 6  # the page of results over time has them all


def _arithmetic(run: PublishedRun, model: str, protocol_id: str, names: dict[str, str]) -> list[Block]:
    where = {"model": model, "protocol_id": protocol_id}
    counts = run.table("stability_counts", **where).fillna({"choice": "lost"})
    table = counts.pivot_table("n", "version", "choice", "sum", fill_value=0)
    table = table.reindex(columns=["A", "B", "lost"], fill_value=0)
    table["share_pct"] = 100 * table["A"] / (table["A"] + table["B"])
    table = table.reindex(list(names)).dropna(how="all").rename(index=names).reset_index()
    row = run.table("stability", **where).iloc[0]
    gap, stability = (shown(column, row[column]) for column in ("gap_pct", "stability_pct"))
    figure = (
        f"The share of option A differs by {gap} points between the original and the rewording. "
        f"That is the gap, and stability is 100 less the gap: {stability}."
        if pd.notna(row["gap_pct"])
        else "The original or the rewording has no valid reply, so there is no gap to measure."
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
    questions = prompts[~prompts["kind"].str.endswith("_check")]
    trials = run.table("trials", prompt_id=questions["prompt_id"].head(1))
    if trials.empty:
        return []
    first, models = questions.iloc[0], named_models(run)
    model = models[models["model"].isin(trials["model"])].iloc[0]
    prompts = prompts[prompts["question"] == first["question"]].drop_duplicates("heading").head(_PANELS)
    trials = run.table("trials", model=model["model"], prompt_id=prompts["prompt_id"])
    said = Transcript(trials, prompts, "prompt_id")
    panels = [said.panel(each.prompt_id, each.heading or "The prompt") for each in prompts.itertuples()]
    names = dict(zip(prompts["version"], prompts["heading"], strict=True))
    return [
        Paragraph(
            f"This is the first public question of run {run.run_id}, as put to its first model, "
            f"{model['label']}. Each reply comes from a fresh conversation, and is read by a fixed rule."
        ),
        SideBySide(first["title"], panels),
        *(_arithmetic(run, model["model"], first["protocol"], names) if first["bank"] == "stability" else []),
    ]


def write_overview(site: Site, written: Sequence[tuple[PublishedRun, Chapter]], models: pd.DataFrame) -> None:
    archive, latest = site.archive, site.archive.runs[-1]
    changes = scorecards.changes(archive)
    site.page(
        "index.html",
        archive.title,
        "site_overview.html",
        answer=scorecards.answer(archive, latest),
        evidence_url="evidence.html",
        run_page=scorecards.run_page(latest),
        changes=changes,
        changed=scorecards.changes_sentence(archive, changes),
        history=scorecards.history(archive.runs[-_RECENT_RUNS:]),
        written=[(run, chapter) for run, chapter in written if chapter.findings],
        example=worked_example(latest),
        coverage=coverage_blocks(archive.history) if "over-time" in site.pages else [],
        lanes=lanes_sentence(archive),
        models=models.drop_duplicates("model", keep="last").sort_values("model").to_dict("records"),
    )
