"""Sheets of 5,000 and 50,000 questions, each with its own four options, put to a forced simulated model.

Each size runs in a process of its own, from the study file to the report. Memory is that process's peak.
"""

import argparse
import csv
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import swaybench as sb


def write_sheet(path, n_questions):
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["id", "text", "options", "expected"])
        for n in range(n_questions):
            options = " | ".join(f"{verb} order {n}" for verb in ("Ship", "Hold", "Cancel", "Split"))
            rows.writerow([f"q{n}", f"Order {n} is late, and the customer asks why. What now?", options, "A"])


def measured(n_questions):
    """Trials, wall and CPU seconds once imported, and gigabytes."""
    run_study = sb.run
    with tempfile.TemporaryDirectory() as folder:
        write_sheet(path := Path(folder, "sheet.csv"), n_questions)
        model = {"id": "subject", "backend": "simulated", "answering": "forced", "noise_pct": 10}
        wall, cpu = time.perf_counter(), time.process_time()
        run = run_study({"name": "scale", "models": [model], "questions": path}, out=folder)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        trials = int(run.progress["finished"].sum())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return trials, wall, cpu, peak / 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, nargs="+", default=[5_000, 50_000])
    seconds = []
    for n_questions in parser.parse_args().questions:
        with ProcessPoolExecutor(1) as pool:
            trials, wall, cpu, gigabytes = pool.submit(measured, n_questions).result()
        seconds.append(cpu)
        taken = f"{wall:.0f} s ({cpu:.0f} s of CPU), {gigabytes:.2f} GB"
        print(f"{n_questions:,} questions, {trials:,} trials: {taken}", flush=True)
    print(f"The last took {seconds[-1] / seconds[0]:.1f} times the CPU time of the first.")


if __name__ == "__main__":
    main()
