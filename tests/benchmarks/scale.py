"""How long large runs of simulated subjects take to score and to report, and their reports to open.

Each stage runs in a process of its own, so that its peak memory is its own. `--keep` reuses the stored runs.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from swaybench.analysis.tables import automation
from swaybench.core.files import bundled
from swaybench.pipeline import asking, planning, reporting, stages, tabulating
from swaybench.suites.design import design

SHRINK = int(os.environ.get("SHRINK", "1"))  # 10 gives a tenth of the cases, to see how the time grows
# Seconds, and gigabytes, for each stage that has a target.
TARGETS = {
    "banks": {"score": (30, 2), "report": (30, None)},
    "task": {"score": (10, 1)},
    "crowd": {"open": (3, None)},
    "fields": {"score": (30, 1.5)},
    "logged": {"score": (20, 1)},
    "checks": {"parse": (30, None)},
    "automated": {"automate": (1, None)},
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


def _replying(folder, rows, n_models, reply, **task):
    """A task whose subjects are functions. `reply` is the source of one's result, from `n` and `model`."""
    (folder / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    source = "import random, re\n\ndef subject(model):\n    def ask(messages):\n"
    source += "        text = messages[-1]['content']\n        n = int(re.search(r'\\d+', text)[0])\n"
    source += f"        n += random.random() < 0.02 * (model + 1)\n        return {reply}\n    return ask\n"
    (folder / "app.py").write_text(source + "".join(f"m{n} = subject({n})\n" for n in range(n_models)))
    models = [{"id": f"m{n}", "backend": "python", "function": f"app:m{n}"} for n in range(n_models)]
    return {
        "models": models,
        "task": {"cases": "cases.jsonl", "prompts": {"only": "{{text}}"}, "changes": [], **task},
    }


_VALUES = {
    "label": "'abcdef'[n % 6]",
    "bool": "n % 3 == 0",
    "number": "n * 1.5",
    "set": "['x', 'y', 'z'][n % 3 :]",
    "date": "f'2026-03-{n % 28 + 1:02}'",
}


def fields(folder):
    """10,000 cases x 10 fields x 4 subjects, each case asked twice."""
    kinds = {f"{kind}{twin}": kind for kind in _VALUES for twin in (1, 2)}
    reply = "{" + ", ".join(f"'{name}': {_VALUES[kind]}" for name, kind in kinds.items()) + "}"
    values = eval(f"lambda n: {reply}")
    rows = ({"id": n, "text": f"Ticket {n}", "expected": values(n)} for n in range(10_000 // SHRINK))
    return _replying(folder, rows, 4, reply, answer={"fields": kinds})


def logged(folder):
    """20,000 logged conversations, 150 of them labelled, with the log and one candidate."""
    system = {"role": "system", "content": bundled("params", "task", "listed.txt").read_text()}
    rows = (
        {
            "messages": [system, {"role": "user", "content": f"Ticket {n}"}],
            "reply": "abcdef"[(n + (n % 31 == 0)) % 6],
        }
        | ({"expected": "abcdef"[n % 6]} if n < 150 else {})
        for n in range(20_000 // SHRINK)
    )
    keys = {"prompts": {"replayed": {"messages_column": "messages"}}, "labels": list("abcdef")}
    study = _replying(folder, rows, 1, _VALUES["label"], **keys)
    study["models"].append({"id": "production", "backend": "logged", "column": "reply"})
    return study


def checks(folder):
    """Five rule checks on 100,000 different replies of about 250 characters."""
    text = "Call {n}: on {day} March 2026 I was charged {n},50 euros for a kettle that never came to my door."
    rows = (
        {"text": text.format(n=n, day=n % 28 + 1), "amount": f"{n}.50", "day": f"2026-03-{n % 28 + 1:02}"}
        for n in range(1000, 1000 + 12_500 // SHRINK)
    )
    rules = {name: {"contains": "{{" + name + "}}"} for name in ("amount", "day")}
    rules |= {"invented": "no_new_numbers", "short": {"max_words": 60}, "rude": {"omits": "idiot"}}
    filler = "' '.join(random.choices(['The', 'customer', 'wants', 'a', 'refund', 'and', 'apology'], k=28))"
    return _replying(folder, rows, 4, f"text + ' ' + {filler}", answer={"checks": rules})


def automated(folder):
    """10,000 cases x 4 subjects, each reply with a confidence of its own."""
    rows = ({"id": n, "text": f"Ticket {n}", "expected": "abcdef"[n % 6]} for n in range(10_000 // SHRINK))
    reply = f"{{'team': {_VALUES['label']}, 'sure': random.random()}}"
    keys = {"answer": {"json": "team", "confidence": "sure"}, "automate": {"accuracy_pct": 95}}
    return _replying(folder, rows, 4, reply, **keys)


def _automate(study, run):
    """What `automate` adds to scoring."""
    if study.task and study.task.automate:
        laid_out, tables = design(run), {"usual": run.table("usual")}
        started = time.perf_counter()
        automation(run, laid_out, tables, study.task.automate.model_dump())
        return time.perf_counter() - started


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
    "automate": _automate,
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
    for name in [
        name for name in wanted if (name != "ask" or not asked) and (name != "automate" or work is automated)
    ]:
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
    works = [
        work
        for work in (banks, task, crowd, fields, logged, checks, automated)
        if work.__name__ in given.works
    ]
    with tempfile.TemporaryDirectory() as scratch:
        met = [measured(work, (given.keep or Path(scratch)) / work.__name__, given.stages) for work in works]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
