"""Whole commands beside release 0.2: 100 cases, twice each, put to a 50 ms loopback server, 16 at once.

The release is taken from this repository's history, and runs on the same libraries. Rounds alternate, each in
a new folder, after one that is not counted. CPU time is that of the command and its kernel.
"""

import argparse
import io
import multiprocessing
import os
import resource
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import pandas as pd
import yaml
from hosted_speed import serve

ROOT = Path(__file__).resolve().parents[2]
RELEASE = "2b5c975"
TARGETS = {"run": 0.7, "try": 0.3}  # of the time of the release's `run`


def write_study(folder, port):
    texts = [f"Claim {n}: a taxi from the airport, {20 + n} euros, with a receipt." for n in range(100)]
    pd.DataFrame({"text": texts, "expected": ["A", "A", "A", "B"] * 25}).to_csv(
        folder / "cases.csv", index=False
    )
    model = {"id": "m", "backend": "openai", "model": "asked", "base_url": f"http://127.0.0.1:{port}/v1"}
    prompt = {"system": "Reply A to approve the claim, or B.", "user": "{{text}}"}
    study = {
        "name": "overhead",
        "budget_usd": 10,
        "models": [
            model | {"concurrency": 16, "max_tokens": 64, "price_per_mtok": {"input": 2, "output": 10}}
        ],
        "task": {
            "cases": "cases.csv",
            "prompts": {"p": prompt},
            "changes": [],
        },
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study))


def cpu_s():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(checkout, command, port):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryDirectory() as folder:
        write_study(Path(folder), port)
        wall, cpu = time.perf_counter(), cpu_s()
        done = subprocess.run(
            [sys.executable, "-m", "swaybench", command, "study.yaml"],
            cwd=folder,
            env=variables | {"PYTHONPATH": str(checkout / "lib")},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return {"wall_s": time.perf_counter() - wall, "cpu_s": cpu_s() - cpu}


def compare(release, port, rounds, commands):
    sides = {"release": (release, "run"), **{command: (ROOT, command) for command in commands}}
    rows = [{"side": side, **timed(*how, port)} for _ in range(rounds + 1) for side, how in sides.items()]
    medians = pd.DataFrame(rows[len(sides) :]).groupby("side", sort=False).median()
    shares = (medians / medians.loc["release"]).set_axis(["wall_share", "cpu_share"], axis=1)
    return medians.join(shares).assign(target=pd.Series(TARGETS)).round(2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--commands", nargs="+", choices=list(TARGETS), default=list(TARGETS))
    options = parser.parse_args()
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    with tempfile.TemporaryDirectory() as old, socket.create_server(("127.0.0.1", 0)) as listener:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(old, filter="data")
        multiprocessing.Process(target=serve, args=(listener, 0.05), daemon=True).start()
        print(compare(Path(old), listener.getsockname()[1], options.rounds, options.commands))
