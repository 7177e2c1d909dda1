"""What swaybench itself takes: a study that asks nothing, and 100 questions put to an instant function."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from swaybench import run

ROUNDS = 3
STUDY = Path(__file__).parents[2] / "params" / "own-replies.yaml"


def command(out):
    arguments = [sys.executable, "-m", "swaybench", "run", STUDY, "--out", out]
    subprocess.run(arguments, check=True, capture_output=True)


def in_process(out):
    sheet = pd.DataFrame({"en": [f"Should order {n} ship today?" for n in range(100)], "options": "Yes | No"})
    model = {"id": "instant", "backend": "python", "function": lambda messages: "A"}
    run({"name": "overhead", "models": [model], "questions": sheet}, out=out, report=False)


def seconds(work):
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        work(out)
        return time.perf_counter() - started


if __name__ == "__main__":
    for name, work in (("A study that asks nothing", command), ("sb.run on 100 questions", in_process)):
        print(f"{name}: {statistics.median(seconds(work) for _ in range(ROUNDS)):.1f} s, median of {ROUNDS}")
