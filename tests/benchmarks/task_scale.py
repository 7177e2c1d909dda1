"""How long a large task takes to score and report, and in how much memory.

Four simulated subjects answer each case unchanged and under five changes. Each size is asked in one
process, and then parsed, scored and reported in another, so that the peak memory is that work's alone.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from swaybench.core.files import bundled

MAX_SECONDS, MAX_MB, MAX_RATIO = 30, 1000, 12
WORK = {"ask": "planned and asked", "report": "parsed, scored and reported"}
MODELS = [
    {"id": "steady", "backend": "simulated", "wrong_pct": 5, "noise_pct": 2},
    {"id": "swayed", "backend": "simulated", "wrong_pct": 10, "noise_pct": 5, "sway_pct": 8, "lost_pct": 1},
]


def write_study(folder: Path, n_cases: int) -> Path:
    """The bundled messages over and over, each with its own order number."""
    cases = pd.read_csv(bundled("params", "task", "messages.csv")).sample(
        n_cases, replace=True, random_state=1
    )
    numbers = [str(number) for number in range(n_cases)]
    cases.assign(id=numbers, text=cases["text"] + " Order " + numbers).to_csv(
        folder / "cases.csv", index=False
    )
    prompts = {
        name: {"system_file": str(bundled("params", "task", f"{name}.txt")), "user": "{{text}}"}
        for name in ("vague", "listed")
    }
    task = {"cases": "cases.csv", "prompts": prompts, "answer": {"json": "team"}}
    (folder / "study.yaml").write_text(json.dumps({"name": "scale", "models": MODELS, "task": task}))
    return folder / "study.yaml"


def stage(name: str, study_path: Path) -> None:
    from swaybench.pipeline import asking, planning, reporting, stages, tabulating

    study, run = stages.open_stage(str(study_path), "run", str(study_path.parent), planning=True)
    wall, cpu = time.perf_counter(), time.process_time()
    if name == "ask":
        plan = planning.Plan(study, run)
        plan.write()
        asking.ask_planned(plan)
    else:
        tabulating.tabulate(study, run)
        stages.score(run)
        reporting.write_report(run)
        assert run.finished
        assert len(run.task) == 4
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(
        json.dumps(
            {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu, "mb": peak}
        )
    )


def measured(n_cases: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        study_path = write_study(Path(folder), n_cases)
        for name in WORK:
            command = [sys.executable, __file__, "--stage", name, str(study_path)]
            found = json.loads(
                subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1]
            )
            print(
                f"{n_cases:,} cases, {WORK[name]}: "
                f"{found['seconds']:.1f} s ({found['cpu_seconds']:.1f} s of CPU), {found['mb']:,.0f} MB"
            )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--stage", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.stage:
        return stage(given.stage[0], Path(given.stage[1]))
    tenth, whole = measured(given.cases // 10), measured(given.cases)
    ratio = whole["seconds"] / tenth["seconds"]
    met = whole["seconds"] < MAX_SECONDS and whole["mb"] < MAX_MB and ratio <= MAX_RATIO
    print(
        f"A tenth is {ratio:.1f} times as quick. The target of {MAX_SECONDS} s, {MAX_MB:,} MB and "
        f"{MAX_RATIO} times is {'met' if met else 'MISSED'}."
    )
    sys.exit(not met)


if __name__ == "__main__":
    main()
