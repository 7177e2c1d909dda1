"""What was understood of each file, as `plan`, notebook 01 and the report show it."""

import pandas as pd

from swaybench.show.blocks import Block, Bullets, Notice, Paragraph, Verbatim
from swaybench.suites.suite import Suite

_LEADS = {"used": "Used", "ignored": "Ignored", "assumed": "Assumed"}
MAX_LINES = 25  # of each kind, for a file


def _lines(notes: pd.DataFrame, lead: str) -> list[str]:
    lines = [
        f"{lead}: {text}" + (f" [{key}]" if key else "")
        for text, key in zip(notes["text"], notes["key"].fillna(""), strict=True)
    ]
    more = [f"{lead}: {len(lines) - MAX_LINES:,} more, which the table `intake` lists"]
    return lines[:MAX_LINES] + more * (len(lines) > MAX_LINES)


def intake_blocks(intake: pd.DataFrame) -> list[Block]:
    blocks: list[Block] = []
    for file, notes in intake.groupby("file", sort=False):
        kinds = {kind: notes[notes["kind"] == kind] for kind in (*_LEADS, "warning", "prompt")}
        blocks.append(Paragraph(f"How {file} was read (in brackets, the study key that changes it):"))
        blocks.append(Bullets([line for kind, lead in _LEADS.items() for line in _lines(kinds[kind], lead)]))
        blocks += map(Notice, _lines(kinds["warning"], "Warning"))
        blocks += [Verbatim(text, "One prompt, as it is sent") for text in kinds["prompt"]["text"]]
    return blocks


def account_blocks(suite: Suite) -> list[Block]:
    """All that `plan` says of a study's questions."""
    blocks = intake_blocks(suite.tables["intake"]) if "intake" in suite.tables else []
    for text, kind, heading in suite.account:
        worded = Notice if kind == "warning" else Paragraph
        blocks.append(Verbatim(text, heading) if kind == "verbatim" else worded(text))
    return blocks
