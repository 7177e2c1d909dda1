"""Runs in which tables have no rows are scored, and pass nobody."""

import pandas as pd
import pytest

import swaybench as sb
from support import planted
from support.studies import WORDING, simulated

SHEET = pd.DataFrame(
    {"text": ["One?", "Two?"], "rewording": ["1?", "2?"], "options": "stay|go", "expected": ["stay", "go"]}
)
SECTIONS = {
    "task": planted.study(planted.sheet(yes=2, no=2))["task"],
    "questions": {"bank": SHEET},
    "stability": {"protocols": [WORDING], "limit": 2, "repeats": 2},
}
DOWN = {"id": "m", "backend": "python", "function": lambda messages: 1 // 0}


@pytest.mark.parametrize(
    ("model", "verdict"),
    [(DOWN, ["inconclusive", "unfinished"]), (simulated("m", habit="refuser"), ["invalid", "lost"])],
    ids=["unanswered", "refused"],
)
def test_a_run_with_no_answer_passes_no_check(tmp_path, model, verdict):
    run = sb.run({"name": "s", "models": [model], **SECTIONS}, out=tmp_path, report=False)
    assert run.verdicts[["verdict", "cause"]].to_numpy().tolist() == [verdict] * len(SECTIONS)
    assert len(run.scorecard) and "pass" not in set(run.scorecard["result"])
    assert not planted.recommended(run)
