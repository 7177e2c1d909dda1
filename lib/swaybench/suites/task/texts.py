"""The texts that a task's functions, judges and people check, each with what is known of its case."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import pandas as pd

from swaybench.answers.checks import Function, Judged
from swaybench.answers.fields import Answer, answer_of
from swaybench.core.store import Store
from swaybench.core.trial import Trial
from swaybench.runs.run import Run

Replied = Mapping[str, tuple[str | None, str]]  # by trial: its reply and its `finish`
Checked = dict[tuple[str, str], dict[str, str]]  # by a text's `place`: what becomes the trial's `checked`


class Text(NamedTuple):
    place: tuple[str, str]  # the ids of its trial and its prompt
    subject: tuple[str, str]
    case: str
    unchanged: bool
    answer: Answer
    given: str
    row: str
    text: str | None  # None until the reply is in

    @property
    def judged(self) -> Iterator[tuple[str, Judged, dict[str, str]]]:
        """Each judged check that has something to ask, with its `ask` and any `source`."""
        given = json.loads(self.given or "{}")
        for name, kind in self.answer.fields.items():
            if isinstance(kind, Judged) and given[name]["ask"]:
                yield name, kind, given[name]


def stores_verdicts(answer: Answer) -> bool:
    """Whether it has a check by a function or a judge."""
    return any(isinstance(kind, Function) for kind in answer.fields.values())


def _checked_answer(run: Run) -> Answer | None:
    """That of the run's task, if it stores verdicts."""
    if not run.manifest["study"].get("task"):
        return None
    answers = (answer_of(each, "[]") for each in run.table("prompts", ["reader"], bank="task")["reader"][:1])
    return next(filter(stores_verdicts, answers), None)


def _seen(answer: Answer, reply: Any, finish: str) -> str | None:
    return answer.checked_text(reply) if finish == "stop" and isinstance(reply, str) else None


def texts_of(trials: Iterable[Trial], replied: Replied) -> Iterator[Text]:
    """A lost reply has none."""
    for trial_id, model, prompt, *_ in trials:
        if prompt.kind != "case":
            continue
        answer = answer_of(prompt.reader, "[]")
        text = _seen(answer, *replied[trial_id]) if trial_id in replied else None
        if text or trial_id not in replied:
            about = (trial_id, prompt.prompt_id), (model, prompt.protocol), prompt.item
            yield Text(*about, prompt.role == "baseline", answer, prompt.given, prompt.row, text)


def replied_in(store: Store) -> Replied:
    rows = store.query("SELECT trial_id, text, finish FROM replies").to_numpy()
    return {trial_id: (text, finish) for trial_id, text, finish in rows}


def stored_texts(run: Run, store: Store) -> list[Text]:
    if not _checked_answer(run):
        return []
    trials = (trial for model in run.manifest["models"] for trial in store.trials(model))
    return list(texts_of(trials, replied_in(store)))


def tabled_texts(run: Run) -> list[Text]:
    """From the table `trials`, which has no case's row."""
    if not (answer := _checked_answer(run)):
        return []
    columns = ["trial_id", "prompt_id", "model", "protocol", "item", "role", "reply", "finish"]
    prompts = run.table("prompts", ["prompt_id", "given"], bank="task")
    rows: pd.DataFrame = run.table("trials", columns, bank="task").merge(prompts)
    return [
        Text((trial_id, prompt_id), (model, name), case, role == "baseline", answer, given, "", text)
        for trial_id, prompt_id, model, name, case, role, reply, finish, given in rows.to_numpy()
        if (text := _seen(answer, reply, finish))
    ]
