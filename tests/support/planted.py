"""Tasks whose subjects are functions of a case's number, so that every reply is planted."""

import re

import pandas as pd

import swaybench as sb


def sheet(**labels):
    """So many cases of each label, numbered from 0 in that order."""
    expected = [label for label, n in labels.items() for _ in range(n)]
    texts = [f"Request number {n} arrived today" for n in range(len(expected))]
    return pd.DataFrame(
        {"id": [f"c{n}" for n in range(len(texts))], "text": texts, "name": "Kim", "expected": expected}
    )


def subject(name, cases, answer=lambda n, right, text: right, version="1", **keys):
    """`answer` gets a case's number, its right label and the text that was sent."""
    right = dict(zip(cases["text"].str.extract(r"(\d+)")[0].astype(int), cases["expected"], strict=True))

    def ask(messages):
        n = int(re.search(r"\d+", messages[-1]["content"])[0])
        return answer(n, right[n], messages[-1]["content"])

    return {"id": name, "backend": "python", "function": ask, "version": version, **keys}


def wrong_on(numbers, instead):
    return lambda n, right, text: instead if n in numbers else right


def study(cases, *models, **keys):
    task = {"cases": cases, "prompts": {"only": {"user": "{{name}}: {{text}}"}}, "changes": ["uppercase"]}
    return {"name": "planted", "models": list(models), "task": task | keys}


def run(out, run_id, cases, *models, more=None, **keys):
    return sb.run(study(cases, *models, **keys) | (more or {}), run_id=run_id, out=out, report=False)


def results(run, model):
    card = run.scorecard
    return dict(card.loc[card["model"] == model, ["check", "result"]].to_numpy())


def said(run, model, check):
    return run.scorecard.set_index(["model", "check"]).at[(model, check), "sentence"]


def summary(run):
    return pd.read_json(run.folder / "summary.json", typ="series")


def recommended(run):
    return [each["model"] for each in summary(run)["answer"]["recommended"]]


def advice(run):
    return " ".join(summary(run)["answer"]["advice"])
