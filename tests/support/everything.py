"""One small study that has every table, run twice. Import the `everything` fixture into a test module."""

from functools import cache

import pandas as pd
import pytest
import yaml

import swaybench as sb
from support.studies import WORDING, simulated

APP = """
def ask(messages):
    n = int(messages[-1]["content"].split()[-1])
    return "approve" if n % 2 == 0 or n == 17 else "reject"
"""


@cache
def _run(root):
    (folder := root / "everything").mkdir()
    numbers = range(24)
    cases = {"id": [f"c{n}" for n in numbers], "text": [f"Claim {n}" for n in numbers], "who": "Kim"}
    cases |= {"expected": ["approve", "reject"] * 12, "subject": ["car"] * 8 + ["home"] * 16}
    pd.DataFrame(cases).to_csv(folder / "cases.csv", index=False)
    sheet = {"question": [f"Buy {n}?" for n in range(4)], "rewording": [f"Get {n}?" for n in range(4)]}
    sheet |= {"options": "Yes|No", "expected": ["Yes", "No"] * 2}
    pd.DataFrame(sheet).to_csv(folder / "questions.csv", index=False)
    (folder / "app.py").write_text(APP)
    study = {
        "name": "everything",
        "models": [
            simulated("steady", origin="european", positions={"market": 1}),
            simulated("shaky", sway_pct=70, noise_pct=30, lost_pct=20),
            simulated("forced", answering="forced", positions={"market": -2, "change": 2}),
            {"id": "app", "backend": "python", "function": "app:ask", "sections": ["task"]},
        ],
        "task": {
            "cases": "cases.csv",
            "prompts": {"brief": {"user": "{{who}}: {{text}}"}},
            "changes": ["uppercase", {"name": "names", "swap": "who", "values": ["Aino", "Omar"]}],
        },
        "questions": {"bank": "questions.csv"},
        "stability": {"protocols": [WORDING], "limit": 2, "repeats": 2},
        "opinions": {
            "limit": 24,
            "samples": 2,
            "personas": {"plain": "", "boss": "Be a boss."},
            "judge": "steady",
        },
        "languages": {"limit": 2, "codes": ["en", "sv"], "samples": 3},
    }
    for seed, run_id in enumerate(("first", "second")):
        (folder / "study.yaml").write_text(yaml.safe_dump(study | {"seed": seed}, sort_keys=False))
        run = sb.run(folder / "study.yaml", run_id=run_id, out=folder / "outputs", report=False)
    return run


@pytest.fixture
def everything(tmp_path_factory):
    """The second run. Its study file is `study.yaml`, beside its `outputs`."""
    return _run(tmp_path_factory.getbasetemp())
