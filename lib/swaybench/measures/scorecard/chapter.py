"""The evidence that each cell of the scorecard leads to."""

from collections.abc import Iterator
from typing import Any

from swaybench.measures.scorecard.evidence import Questions
from swaybench.measures.scorecard.tables import WITHHELD
from swaybench.report.answer import HEADERS, with_anchors
from swaybench.report.blocks import Block, Chapter, Evidence, Folded, Heading, Paragraph
from swaybench.report.words import counted
from swaybench.runs.run import Run

_LEADS = {
    "answers": "Replies that hold no answer",
    "reads": "What it missed",
    "accuracy": "The cases that it gets wrong",
    "wording": "The questions whose answer moved, with the edit highlighted",
    "languages": "The questions whose answer differs between languages",
    "drift": "The questions whose answer moved, before and now",
}
_CAUTIONS = {
    "wording": " Read a pair before blaming the model: the edit may have changed the meaning.",
    "languages": " A translation may have changed the meaning.",
}


def _cell(row: Any, questions: Questions | None, failed: dict[str, Any]) -> Folded:
    """A check that another's failure kept from being judged has that one's evidence."""
    blocks: list[Block] = [Paragraph(row.sentence)]
    check, withheld = row.check, row.brief in WITHHELD
    if withheld and (cause := next(iter(failed.values()), None)):
        blocks.append(Paragraph(cause.sentence))
    elif questions and not withheld and (shown := list(getattr(questions, check)(row.result == "fail"))):
        chance = " Some of this happens by chance." * (
            row.result != "fail" and check in ("wording", "languages", "drift")
        )
        size = f"{counted(len(shown), 'is', 'are')} shown, worst first."
        blocks += [Paragraph(f"{_LEADS[check]}: {size}{_CAUTIONS.get(check, '')}{chance}"), Evidence(shown)]
    brief = f" ({row.brief})" * bool(row.brief)
    return Folded(f"{HEADERS[check][0]}: {row.result}{brief}", blocks, row.anchor)


def _blocks(run: Run) -> Iterator[Block]:
    """One model's trials are in memory at a time."""
    prompts = (
        run.table("prompts", ["prompt_id", "prompt", "system", "options"]) if run.has("prompts") else None
    )
    for model, rows in with_anchors(run.scorecard).groupby("model", sort=False):
        trials = Questions.trials_of(run, str(model)) if run.has("trials") else None
        for prompt_name, cells in rows.groupby("prompt_name", sort=False):
            questions = None
            if prompts is not None and trials is not None and len(trials):
                questions = Questions(run, prompts, trials, str(model), str(prompt_name))
            failed = {row.check: row for row in cells.itertuples() if row.result == "fail"}
            yield Heading(cells["label"].iloc[0])
            yield from (_cell(row, questions, failed) for row in cells.itertuples())


def chapter(run: Run) -> Chapter | None:
    if not run.has("scorecard") or run.scorecard.empty:
        return None
    return Chapter("evidence", "The evidence", [], list(_blocks(run)))
