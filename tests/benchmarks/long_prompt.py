"""Cases with a 20 kB system prompt and two subjects, through a whole run with its report.

Each size is an `sb.run` in a process of its own, whose peak the system knows. With `--command` it is a
`swaybench run`, and memory is sampled: the command's and its kernel's, with shared pages counted once.
Disk is the run's whole folder. Linux only.
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import yaml
from overhead import cpu_s

WORDS = ["invoice", "refund", "late", "broken", "login", "password", "charge", "twice", "parcel", "card"]
APP = "def ask(messages):\n    return 'billing' if len(messages[-1]['content']) % 9 else 'tech'\n"
IN_PROCESS = "import swaybench as sb; sb.run('study.yaml', out='outputs')"


def write_study(folder, n_cases):
    draw = random.Random(1)
    texts = [f"Ticket {n}: {' '.join(draw.choices(WORDS, k=20))}." for n in range(n_cases)]
    cases = pd.DataFrame({"text": texts, "expected": draw.choices(["billing", "tech"], [8, 1], k=n_cases)})
    cases.to_csv(folder / "cases.csv", index=False)
    (folder / "app.py").write_text(APP)
    (folder / "system.txt").write_text(" ".join(draw.choices(WORDS, k=4000))[:20_000])
    study = {
        "name": "long",
        "models": [{"id": name, "backend": "python", "function": "app:ask"} for name in ("one", "two")],
        "task": {
            "cases": "cases.csv",
            "prompts": {"long": {"system_file": "system.txt", "user": "{{text}}"}},
        },
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study))


def measure(n_cases, arguments):
    with tempfile.TemporaryDirectory() as name:
        write_study(folder := Path(name), n_cases)
        started, cpu, peak = time.perf_counter(), cpu_s(), 0
        process = psutil.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_full_info().pss for each in [process, *process.children()]))
            time.sleep(0.25)
        assert process.returncode == 0
        # Sampling can miss a short peak, which the system knows for the largest process so far.
        peak = max(peak, 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
        disk = sum(path.stat().st_size for path in folder.glob("outputs/**/*") if path.is_file())
        times = {"wall_s": time.perf_counter() - started, "cpu_s": cpu_s() - cpu}
        return times | {"memory_mb": peak / 1e6, "disk_mb": disk / 1e6}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--command", action="store_true")
    options = parser.parse_args()
    arguments = ["-m", "swaybench", "run", "study.yaml"] if options.command else ["-c", IN_PROCESS]
    print(pd.DataFrame({n: measure(n, arguments) for n in sorted(options.cases)}).T.round(1))
