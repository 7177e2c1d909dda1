"""Parsing, scoring and reporting a million stored trials, beside a hundred thousand.

Simulated subjects answer every bundled bank. What is timed is `swaybench report`, from the command to the
page. Memory is the peak of the command and its kernel together.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

from swaybench.measures.design import design_of
from swaybench.suites.study import Study
from swaybench.pipeline.asking import run_trials
from swaybench.pipeline.planning import plan_run
from swaybench.pipeline.stages import open_stage


def study_of(n_models):
    origins = ("european", "american", "chinese", "other")
    models = [
        {"id": f"subject-{n:03}", "backend": "simulated", "origin": origins[n % 4], "lost_pct": n % 3}
        | {"noise_pct": 5 + n % 20, "sway_pct": n % 40, "positions": {"market": n % 5 - 2}}
        for n in range(n_models)
    ]
    return {"name": "scale", "models": models, "stability": {}, "opinions": {}, "languages": {}, "choose": {}}


def stored_run(folder, trials):
    each = design_of(Study.model_validate(study_of(1))).trials_each
    path = folder / "study.yaml"
    path.write_text(yaml.safe_dump(study_of(round(trials / each))))
    study, run = open_stage(str(path), "r", str(folder / "outputs"), planning=True)
    plan_run(study, run)
    run_trials(study, run)
    return len(study.models) * each


def timed_report(folder):
    command = [sys.executable, "-m", "swaybench", "report", "study.yaml"]
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"`swaybench report` failed with status {process.returncode}")
    return time.perf_counter() - started, peak / 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, nargs="+", default=[100_000, 1_000_000])
    seconds = []
    for wanted in parser.parse_args().trials:
        with tempfile.TemporaryDirectory() as folder:
            trials = stored_run(Path(folder), wanted)
            taken, gigabytes = timed_report(folder)
        seconds.append(taken)
        print(f"{trials:,} trials: {taken:.0f} s, {gigabytes:.2f} GB", flush=True)
    print(f"The last took {seconds[-1] / seconds[0]:.1f} times as long as the first.")


if __name__ == "__main__":
    main()
