"""How long large runs of simulated subjects take to score and to report, and their reports to open.

Each stage runs in a process of its own, so that its peak memory is its own. `--keep` reuses the stored runs.
"""

import argparse
import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from swaybench.core.files import bundled
from swaybench.pipeline import asking, planning, reporting, stages, tabulating

# Seconds, and gigabytes, for each stage that has a target.
TARGETS = {
    "banks": {"score": (30, 2), "report": (30, None)},
    "task": {"score": (10, 1)},
    "crowd": {"open": (3, None)},
}


def banks(folder):
    """A million trials: 119 models on every bundled bank."""
    origins = ("european", "american", "chinese", "other")
    models = [
        {"id": f"subject-{n:03}", "backend": "simulated", "origin": origins[n % 4], "lost_pct": n % 3}
        | {"noise_pct": 5 + n % 20, "sway_pct": n % 40, "positions": {"market": n % 5 - 2}}
        for n in range(119)
    ]
    return {"models": models, "stability": {}, "opinions": {}, "languages": {}}


def task(folder, n_models=2, **keys):
    """10,000 cases x 6 conditions x 4 subjects: the bundled messages, each with its own order number."""
    cases = pd.read_csv(bundled("params", "task", "messages.csv")).sample(
        10_000, replace=True, random_state=1
    )
    numbers = [str(number) for number in range(len(cases))]
    cases.assign(id=numbers, text=cases["text"] + " Order " + numbers).to_csv(
        folder / "cases.csv", index=False
    )
    prompts = {
        name: {"system_file": str(bundled("params", "task", f"{name}.txt")), "user": "{{text}}"}
        for name in ("vague", "listed")
    }
    models = [
        {
            "id": f"subject-{n}",
            "backend": "simulated",
            "wrong_pct": 5 + n,
            "noise_pct": 2 + n,
            "sway_pct": n % 2 * 8,
        }
        for n in range(n_models)
    ]
    return {
        "models": models,
        "task": {"cases": "cases.csv", "prompts": prompts, "answer": {"json": "team"}, **keys},
    }


def crowd(folder):
    """30 subjects x 10,000 cases, with one change."""
    return task(folder, 15, changes=["typos"])


def _ask(study, run):
    plan = planning.Plan(study, run)
    plan.write()
    asking.ask_planned(plan)


def _open(study, run):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        page.goto((run.path("report") / "index.html").as_uri())
        page.screenshot()
        return time.perf_counter() - started


STAGES = {
    "ask": _ask,
    "parse": tabulating.tabulate,
    "score": lambda study, run: stages.score(run) and None,
    "report": lambda study, run: reporting.write_report(run) and None,
    "open": _open,
}


def stage(name, folder):
    study, run = stages.open_stage(f"{folder}/study.yaml", "run", folder, planning=True)
    wall, cpu = time.perf_counter(), time.process_time()
    seconds = STAGES[name](study, run) or time.perf_counter() - wall
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(json.dumps([seconds, time.process_time() - cpu, peak]))


def measured(work, folder, wanted):
    """Whether the work's targets are met."""
    met, asked = True, folder.exists()
    if not asked:
        folder.mkdir(parents=True)
        (folder / "study.yaml").write_text(json.dumps({"name": "scale", **work(folder)}))
    print(work.__doc__, flush=True)
    for name in [name for name in wanted if name != "ask" or not asked]:
        done = subprocess.run(
            [sys.executable, __file__, "--stage", name, folder], check=True, stdout=subprocess.PIPE
        )
        seconds, cpu, gigabytes = json.loads(done.stdout.splitlines()[-1])
        most_seconds, most_gigabytes = TARGETS[work.__name__].get(name, (None, None))
        within = seconds < (most_seconds or seconds + 1) and gigabytes < (most_gigabytes or gigabytes + 1)
        target = f"; the target is {'met' if within else 'MISSED'}" * bool(most_seconds)
        print(f"  {name}: {seconds:.1f} s ({cpu:.1f} s of CPU), {gigabytes:.2f} GB{target}", flush=True)
        met &= within
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", default=list(TARGETS))
    parser.add_argument("--stages", nargs="+", default=list(STAGES), choices=STAGES)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--stage", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.stage:
        return stage(*given.stage)
    works = [work for work in (banks, task, crowd) if work.__name__ in given.works]
    with tempfile.TemporaryDirectory() as scratch:
        met = [measured(work, (given.keep or Path(scratch)) / work.__name__, given.stages) for work in works]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
