"""Study files, and two ways to run one: the real command, or its first stages in this process."""

import subprocess
import sys
from pathlib import Path

import yaml

from swaybench.pipeline.asking import run_trials
from swaybench.pipeline.planning import Plan
from swaybench.pipeline.stages import open_stage
from swaybench.pipeline.tabulating import tabulate

ROOT = Path(__file__).parents[2]
WORDING = "risky_choice__wording__v1"


def simulated(name, **keys):
    return {"id": name, "backend": "simulated", **keys}


def write_study(folder, **keys):
    """By default one simulated reader on one protocol. A key given as None is left out."""
    study = {"name": "pilot", "models": [simulated("steady")], "stability": {"protocols": [WORDING]}} | keys
    path = folder / "study.yaml"
    text = yaml.safe_dump({key: value for key, value in study.items() if value is not None}, sort_keys=False)
    path.write_text(text, encoding="utf-8")
    return path


def swaybench(*arguments, cwd, **options):
    command = [sys.executable, "-m", "swaybench", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False, **options)


def planned(path, run_id="r1"):
    study, run = open_stage(str(path), run_id, str(path.parent / "outputs"), planning=True)
    Plan(study, run).write()
    return study, run


def parsed(path, run_id="r1"):
    """What notebooks 01 to 03 do."""
    study, run = planned(path, run_id)
    run_trials(study, run)
    tabulate(study, run)
    return run
