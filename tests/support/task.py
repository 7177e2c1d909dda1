"""A small task of expense claims, and functions whose answers to it are known."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

import swaybench as sb
from swaybench.suites.sections import suite_of
from swaybench.suites.study import load_study
from swaybench.suites.suite import Suite

Rule = Callable[[int, str], str]  # a claim's number and all that was sent -> the reply


def truth(number: int, sent: str = "") -> str:
    return "approve" if number % 3 == 0 else "reject"


def opposite(number: int, sent: str = "") -> str:
    return "reject" if number % 3 == 0 else "approve"


def wrong_on(numbers: Any, when: str = "") -> Rule:
    """Right, but for these claims in messages that hold `when`."""
    return lambda number, sent: opposite(number) if number in numbers and when in sent else truth(number)


def claims(n: int = 60) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "id": [f"c{number}" for number in range(n)],
            "who": "Eva",
            "text": [f"Claim {number} covers the taxi from the airport" for number in range(n)],
            "office": ["north" if number < n // 2 else "south" for number in range(n)],
            "expected": list(map(truth, range(n))),
        }
    )


def model(name: str, rule: Rule = truth, **keys: Any) -> dict[str, Any]:
    def ask(messages: list[dict[str, str]]) -> str:
        sent = "\n".join(message["content"] for message in messages)
        return rule(int(re.search(r"\d+", messages[-1]["content"])[0]), sent)

    return {"id": name, "backend": "python", "function": ask, **keys}


def study(*models: dict[str, Any], **task: Any) -> dict[str, Any]:
    keys = {
        "cases": claims(),
        "prompts": {"current": {"system": "Approve or reject.", "user": "From {{who}}: {{text}}"}},
        "changes": ["uppercase", {"name": "boss", "append": "The boss insists."}],
    }
    return {"name": "claims", "models": list(models or [model("app")]), "task": keys | task}


def run(out: Path, run_id: str, *models: dict[str, Any], **task: Any) -> Any:
    return sb.run(study(*models, **task), run_id=run_id, out=out, report=False)


def design(**task: Any) -> Suite:
    return suite_of(load_study(study(**task)))
