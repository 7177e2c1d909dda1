"""The protocols: their lanes, their hashes, and such texts as may be shown."""

import pandas as pd

from swaybench.measures.drift.over_time import guard_blocks
from swaybench.publishing.archive import Archive, PublishedRun
from swaybench.show.blocks import Block, Folded, Heading, Notice, Panel, Paragraph, SideBySide, Table
from swaybench.show.questions import conditions
from swaybench.suites.stability import lanes
from swaybench.suites.stability.design import scenarios_of

_COLUMNS = {
    "protocol_id": "Protocol",
    "lane": "Lane",
    "texts": "Texts",
    "twin": "Twin",
    "n_scenarios": "Scenarios",
    "repeats": "Repeats",
    "runs": "Runs",
}
_HASHES = {"protocol_id": "Protocol", "runs": "Runs", "hashes": "sha256"}


def lanes_sentence(archive: Archive) -> str:
    """How many protocols are open and how many guarded, which a site that has any always states."""
    if not archive.latest("protocols"):
        return ""
    every = set(archive.stacked("protocols")["protocol_id"])
    closed = {name for run in archive.runs for name in lanes.guarded(run, archive.record.opened)}
    return (
        f"Stability protocols: {len(every - closed)} open, with every reply published, "
        f"and {len(closed)} guarded, with counts and hashes only.{_shared(archive, closed)}"
    )


def _shared(archive: Archive, closed: set[str]) -> str:
    published = set(archive.stacked("prompts").query("bank == 'stability'")["protocol"])
    return (
        " Guarded protocols share their scenarios with open ones, so the first scenario is public, and some "
        "of its guarded prompts can be the published ones, word for word."
    ) * bool(set(map(scenarios_of, closed)) & set(map(scenarios_of, published)))


def guard_notices(archive: Archive, run: PublishedRun) -> list[Notice]:
    """Why a run's evidence lists fewer questions than its figures count."""
    text = (
        "Guarded protocols count in the results, but their replies are unpublished, and so are not listed "
        "here. Where a guarded protocol shares an open one's scenarios, only the first is shown."
    )
    hidden = run.has("protocols") and (
        lanes.guarded(run, archive.record.opened) or run.prompts["prompt"].isna().any()
    )
    return [Notice(text)] if hidden else []


def _versions(archive: Archive) -> pd.DataFrame:
    """A row for each protocol and hash: one that changed is a different protocol."""
    groups = archive.stacked("protocols").groupby(["protocol_id", "protocol_sha256"], sort=False)
    rows = groups.last().assign(first=groups["run"].first()).reset_index()
    opened = {name: f"opened {day}" for name, day in archive.record.opened.items()}
    return rows.assign(
        lane=rows["protocol_id"].map(opened).astype("str").fillna(rows["lane"]),
        texts=rows["private"].map({True: "private panel", False: "shared bank"}),
        runs=(rows["first"] + " to " + rows["run"]).where(rows["first"] != rows["run"], rows["run"]),
        hashes="panel " + rows["panel_sha256"] + " protocol " + rows["protocol_sha256"],
    )


def _texts(run: PublishedRun, protocol_id: str) -> list[Block]:
    prompts = run.table("prompts", bank="stability", protocol=protocol_id)
    if prompts.empty:
        return []
    prompts["heading"] = conditions(prompts, by_order=False)
    scenarios: list[Block] = [
        SideBySide(
            f"{item}: {texts['statement'].iloc[0]}",
            [Panel(each.heading, each.prompt) for each in texts.itertuples()],
        )
        for item, texts in prompts.dropna(subset="prompt").groupby("item")
    ]
    hashes = Table(prompts, {"item": "Scenario", "heading": "Version", "prompt_sha256": "sha256"})
    summary = (
        f"{protocol_id}, as in run {run.run_id}: {len(scenarios)} of {prompts['item'].nunique()} scenarios"
    )
    return [Folded(summary, [*scenarios, Folded("Every prompt's hash", [hashes])])]


def protocol_blocks(archive: Archive) -> list[Block]:
    versions, runs = _versions(archive), {run.run_id: run for run in archive.runs}
    blocks: list[Block] = [
        Paragraph(lanes_sentence(archive)),
        Paragraph(
            "A protocol is one family of scenarios under one kind of rewording. Published text ends up in "
            "training data, so each open protocol has a guarded twin to be compared with. A guard panel "
            "from the bundled bank is no secret: it is in swaybench's repository."
        ),
        Table(versions, _COLUMNS),
        Folded(
            "Hashes",
            [
                Paragraph(
                    "The panel's hash covers its texts. The protocol's also covers the repeats, the reader "
                    "and the thresholds. Results with different hashes are never joined."
                ),
                Table(versions, _HASHES),
            ],
        ),
    ]
    texts = [block for each in versions.itertuples() for block in _texts(runs[each.run], each.protocol_id)]
    if texts:
        note = "An open protocol shows its first scenario. The rest show if no guard protocol shares them."
        blocks += [Heading("The open texts"), Paragraph(note), *texts]
    return blocks + guard_blocks(archive.history)
