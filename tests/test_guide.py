"""The guide's commands, word for word, with a quick function in place of its local model."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

GUIDE = Path(__file__).parents[1] / "docs" / "guide.md"
STAND_IN = '''
import csv, difflib, json, pathlib

with (pathlib.Path(__file__).parent / "claims.csv").open(encoding="utf-8") as file:
    RIGHT = {row["text"]: row["expected"] for row in csv.DictReader(file)}


def ask(messages):
    """Right if it is given the rules, and otherwise approves. It answers in the field that it is told to."""
    system, claim = (message["content"] for message in messages)
    nearest = difflib.get_close_matches(claim, RIGHT, 1)[0]
    return json.dumps({system.split('"')[1]: RIGHT[nearest] if "personal" in system else "approve"})
'''


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)


def use_stand_in(folder):
    study = yaml.safe_load((folder / "claims.yaml").read_text())
    study["models"] = [{"id": "smollm2", "backend": "python", "function": "stand_in:ask"}]
    (folder / "claims.yaml").write_text(yaml.safe_dump(study))
    (folder / "stand_in.py").write_text(STAND_IN)


def test_the_guide_shows_the_files_that_init_gives():
    shipped = GUIDE.parents[1] / "params" / "claims"
    assert blocks("yaml")[0] in (shipped / "claims.yaml").read_text(encoding="utf-8")
    assert (shipped / "claims.csv").read_text(encoding="utf-8").startswith(blocks("csv")[0])
    assert (shipped / "rules.txt").read_text(encoding="utf-8") in blocks("text")


@pytest.mark.slow
def test_the_guides_commands_work_in_order(tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    folder, printed = tmp_path, ""
    for line in "".join(blocks("sh")).splitlines():
        if line.startswith("cd "):
            folder = folder / line.removeprefix("cd ")
            use_stand_in(folder / "params" / "claims")
        elif not line.startswith("pip install"):
            done = subprocess.run(
                ["sh", "-c", line], cwd=folder, env=environment, capture_output=True, text=True
            )
            assert done.returncode == (3 if line.endswith("# exits with 3") else 0), done.stdout + done.stderr
            printed += done.stdout
    assert re.findall(r"^(PASSED|FAILED)", printed, re.MULTILINE) == ["FAILED", "PASSED"]
    assert "smollm2 with the prompt “rules”" in printed
    assert "002, unchanged: expected reject, was reject, now (no answer)" in printed
    for code in blocks("python"):
        subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)
