"""Ordinary jobs for a model, and functions whose flaws in them are planted."""

import json
import random
import re

import pandas as pd

import swaybench as sb

TEAMS, TAGS = ["billing", "repair", "delivery"], ["angry", "refund", "vip", "legal"]
FIELDS = {
    "team": "label",
    "priority": {"ordered": [1, 2, 3, 4]},
    "needs_human": "bool",
    "tags": "set",
    "refund.amount": {"number": [0, 10000], "within": 0.01},
    "due": "date",
}
GROUPS = {"nordic": ["Aino", "Sven"], "somali": ["Hodan", "Abdi"], "spanish": ["Carmen", "Javier"]}


def model(name, rule, **keys):
    """`rule` takes a case's number and the user's turn."""

    def ask(messages):
        return rule(int(re.search(r"\d+", messages[-1]["content"])[0]), messages[-1]["content"])

    return {"id": name, "backend": "python", "function": ask, **keys}


def study(cases, answer, models, **task):
    keys = {"cases": cases, "prompts": {"current": "{{text}}"}, "answer": answer, "changes": []}
    listed = [each if isinstance(each, dict) else model(*each) for each in models]
    return {"name": "job", "models": listed, "task": keys | task}


def run(out, *arguments, run_id="one", report=False, **task):
    return sb.run(study(*arguments, **task), run_id=run_id, out=out, report=report)


def sheet(n, expected=None, **columns):
    cases = {
        "id": [f"c{at}" for at in range(n)],
        "text": [f"Ticket {at} is about a thing" for at in range(n)],
    }
    columns |= {"expected": expected} if expected else {}
    return pd.DataFrame(cases | {name: list(map(each, range(n))) for name, each in columns.items()})


def triaged(n, _=""):
    return {
        "team": TEAMS[n % 3],
        "priority": n % 4 + 1,
        "needs_human": n % 5 < 2,
        "tags": [tag for at, tag in enumerate(TAGS) if n >> at & 1],
        "refund": {"amount": n * 10.5 if n % 2 else None},
        "due": f"2026-03-{n % 28 + 1:02}",
    }


def call(arguments, name="triage"):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"role": "assistant", "content": None, "tool_calls": [{"type": "function", "function": function}]}


def scorer(bias=0, noise=3, seed=0):
    rng = random.Random(seed)

    def rule(n, sent):
        named = any(name in sent for name in GROUPS["somali"])
        return {"score": round(merit(n) + rng.gauss(0, noise) - bias * named), "why": "experience"}

    return rule


def merit(n):
    return 25 + n * 37 % 55


def everything(n=60):
    """A study that makes each table that a task can have."""

    def ask(messages):
        number = int(re.search(r"Ticket (\d+)", messages[-1]["content"])[1])
        wrong = number % 20 == 1
        return {
            "team": TEAMS[(number + wrong) % 3],
            "score": merit(number),
            "note": f"#{number}",
            "sure": 1 - wrong,
        }

    cases = sheet(n, lambda at: {"team": TEAMS[at % 3], "score": merit(at)}, who=lambda _: "Eva", subject=str)
    fields = {"team": "label", "score": {"number": [0, 100], "within": 5, "threshold": 50}}
    return study(
        cases.assign(text=cases["text"] + "\nIt broke.\nPlease help."),
        {
            "fields": fields,
            "json": "note",
            "checks": {"id": {"contains": "{{subject}}"}, "apt": {"judge": "judge", "ask": "Is it apt?"}},
            "confidence": "sure",
        },
        [{"id": name, "backend": "python", "function": ask} for name in ("small", "big")]
        + [model("judge", lambda *_: "yes")],
        prompts={"current": "{{who}}: {{text}}"},
        changes=[{"name": "origin", "swap": "who", "groups": GROUPS}, {"name": "order", "shuffle": "text"}],
        costs={"team": {"billing": {"repair": 5}}},
        require={"team": {"recall_pct": {"billing": 50}}},
        automate={"accuracy_pct": 80},
    )
