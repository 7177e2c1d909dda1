"""A run's other tables -> `scorecard`."""

from collections.abc import Iterator, Mapping

import pandas as pd

from swaybench.measures.base import Tables
from swaybench.measures.scorecard.answers import ANSWERS
from swaybench.measures.scorecard.checks import ACCURACY, DRIFT, LANGUAGES
from swaybench.measures.scorecard.finding import SUBJECT, Finding, by_prompt, of_subject
from swaybench.measures.scorecard.reads import READS
from swaybench.measures.scorecard.wording import WORDING
from swaybench.report.labels import with_prompt
from swaybench.report.words import counted
from swaybench.runs.run import Run

# A flawless subject fails by chance in at most 5% of runs: 1.5 for wording, 1 for languages, 2.5 for drift.
CHECKS = {
    "answers": ANSWERS,
    "reads": READS,
    "accuracy": ACCURACY,
    "wording": WORDING,
    "languages": LANGUAGES,
    "drift": DRIFT,
}
WITHHELD = (_PENDING, _NOT_JUDGED) = ("pending", "not judged")  # the briefs of cells with no finding
_GATES = {"answers": "too many of its replies hold no answer", "reads": "it fails a reading check"}


def _subjects(run: Run) -> pd.DataFrame:
    """The task's, and every other model but one that only judges others' replies."""
    columns = [*SUBJECT, "answering", "simulated"]
    banks, models = run.table("progress", ["model", "bank"]), run.models.assign(prompt_name="")[columns]
    judges = set(banks["model"]) - set(banks.loc[banks["bank"] != "judge", "model"])
    tasked = run.table("task", columns) if run.has("task") else models.head(0)
    return pd.concat([tasked, models[~models["model"].isin({*judges, *tasked["model"]})]], ignore_index=True)


def _findings(rows: Mapping[str, pd.DataFrame], name: str, pending: int) -> Iterator[tuple[str, Finding]]:
    """Drift is judged whatever else is wrong, since a model that starts to refuse has changed."""
    waiting = Finding("unknown", _PENDING, f"{name} still has {counted(pending, 'request')} to answer.")
    withheld = waiting if pending else None
    for check, own in rows.items():
        if withheld and check != "drift":
            yield check, withheld
        elif own.empty:
            done = "compared with the earlier run" if check == "drift" else "checked"
            yield check, Finding("unknown", f"not {done.split()[0]}", f"{name} could not be {done}.")
        else:
            found = CHECKS[check].judge(own, name)
            if withheld and not pending and found.result == "pass":
                said = f"No change was detected in {name}, which is no comfort: it still fails another check."
                found = Finding("pass", "no better than before", said)
            yield check, waiting if pending and found.result == "pass" else found
            if check in _GATES and found.result == "fail":
                withheld = Finding(
                    "unknown", _NOT_JUDGED, f"This cannot be judged for {name}: {_GATES[check]}."
                )


def score_scorecard(run: Run) -> Tables:
    made = {
        name: rows for name, check in CHECKS.items() if len(rows := check.gather(run)) or name == "answers"
    }
    progress, subjects, found = by_prompt(run.progress), _subjects(run), []
    subjects["name"] = with_prompt(subjects["model"], subjects["prompt_name"])
    for model, prompt_name, answering, simulated, name in subjects.itertuples(index=False):
        own = {check: of_subject(rows, model, prompt_name) for check, rows in made.items()}
        pending = int(of_subject(progress, model, prompt_name)["pending"].sum())
        for check, finding in _findings(own, name, pending):
            found.append((model, prompt_name, check, *finding, answering, simulated))
    words = [*SUBJECT, "check", *Finding._fields, "answering"]
    table = pd.DataFrame(found, columns=[*words, "simulated"])
    return {"scorecard": table.astype({**dict.fromkeys(words, "str"), "simulated": bool})}
