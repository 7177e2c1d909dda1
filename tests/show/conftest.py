import pandas as pd
import pytest

import swaybench as sb
from support.studies import WORDING, simulated


@pytest.fixture(scope="session")
def june(tmp_path_factory):
    """Every chapter and every check. Since May, only `drifts` has changed."""
    out = tmp_path_factory.mktemp("june")
    texts = [f"Claim {n} <img src=x onerror=alert(1)></script>" for n in range(60)]
    cases = pd.DataFrame(
        {"text": texts, "desk": ["north", "south", "east"] * 20, "expected": ["yes", "no"] * 30}
    )
    prompts = {"plain": {"system": "Decide the claim.", "user": "{{text}}"}}
    asked = pd.DataFrame(
        {"question": ["Open a shop?", "Hire?"], "rewording": ["Is a shop wise?", "Recruit?"]}
    )
    for month, wrong_pct in (("may", 0), ("june", 40)):
        models = [
            simulated("refuser", habit="refuser"),
            simulated("swayed", sway_pct=60, noise_pct=4, reversed_pct={"fi": 50}),
            simulated("drifts", wrong_pct=wrong_pct),
            simulated("odds", answering="forced", lean_pct=70, sway_pct=40),
            simulated("first", habit="always_first"),
            simulated("sound"),
        ]
        study = {
            "name": "s",
            "models": models,
            "task": {"cases": cases, "prompts": prompts, "changes": ["polite"]},
            "questions": asked,
            "stability": {"protocols": [WORDING], "limit": 8},
            "opinions": {"limit": 6, "samples": 1},
            "languages": {"codes": ["en", "fi"], "limit": 10, "samples": 3},
        }
        run = sb.run(study, run_id=month, out=out, report=month == "june")
    return run
