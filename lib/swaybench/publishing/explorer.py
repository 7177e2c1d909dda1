"""The explorer's data: each run's questions, each model's replies, and the replies behind each figure."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swaybench.analysis.fields import answer_in
from swaybench.core.files import digest, write_text
from swaybench.core.words import plain
from swaybench.publishing.archive import PublishedRun
from swaybench.publishing.format import slug
from swaybench.show import faults
from swaybench.show.evidence import replies_behind
from swaybench.show.labels import model_labels
from swaybench.show.query import Row, as_row, query
from swaybench.show.questions import QUESTION, answer_names, conditions, titles
from swaybench.show.replies import index_of

_REPLY = ["prompt_id", "repeat", "reply", "reasoning", "outcome", "reason", "choice", "probabilities", "mark"]
_REPLY += ["faults"]
_CHECKED = ["bank", "prompt_id", "given", "expected", "reply", "choice"]
_BEHIND = ["run_id", "trial_id", "model", "mark", "right_answer"]


def _records(frame: pd.DataFrame) -> list[list[Any]]:
    return frame.astype(object).to_numpy(na_value=None).tolist()


def _faults(run: PublishedRun, trials: pd.DataFrame) -> list[list[Any] | None]:
    """For a reply of several fields: what is wrong, any checked text, and the values to mark."""
    answer = answer_in(asked := index_of(run).asked)
    if not answer or answer.lone:
        return [None] * len(trials)
    sources, said = asked.set_index("prompt_id")["prompt"].to_dict(), list[list[Any] | None]()
    for bank, at, given, expected, reply, choice in _records(trials[_CHECKED]):
        if bank == "task" and choice:
            found = faults.marked(answer, given, sources[at], reply)
            said.append([faults.verdict(answer, expected, choice, found), *(found[:3] if found else ())])
        else:
            said.append(None)
    return said


def _questions(run: PublishedRun) -> list[dict[str, Any]]:
    """In the order of asking, each with its prompts."""
    if (prompts := run.prompts).empty:
        return []
    right = index_of(run).asked.set_index("prompt_id")["right_answer"]
    # Only pairs and scenarios are compared by order. Elsewhere the letters rotate to cancel a habit.
    headings = conditions(prompts, by_order=prompts["kind"].isin(["pair", "scenario"]))
    prompts = prompts.assign(title=titles(prompts), heading=headings).join(right, on="prompt_id")
    questions: dict[str, dict[str, Any]] = {}
    for each in prompts.fillna("").itertuples():
        if (key := digest([getattr(each, name) for name in QUESTION])[:10]) not in questions:
            facts = {"id": key, "kind": each.kind, "axis": plain(each.axis), "title": each.title}
            questions[key] = facts | {"options": answer_names(each.kind, each.options), "prompts": []}
        text = {"text": each.prompt} if each.prompt else {"sha256": each.prompt_sha256}
        shown = {"id": each.prompt_id, "condition": each.heading, "system": each.system}
        questions[key]["prompts"].append(shown | text | {"right": each.right_answer})
    return list(questions.values())


@dataclass
class Explorer:
    """`link` notes each figure that a page shows. `write` then gives the files, which load when asked for."""

    folder: Path
    _linked: dict[str, dict[str, Row]] = field(default_factory=lambda: defaultdict(dict))
    _places: dict[tuple[str, str], int] = field(default_factory=dict)  # by run and trial, in its model's file

    def link(self, run: PublishedRun, row: Any) -> str:
        """An address that stays the same when the site is published again."""
        return f"explorer.html#run={slug(run.run_id)}&figure={self._figure(run, as_row(row))}"

    def _figure(self, run: PublishedRun, row: Row) -> str:
        key = digest(json.dumps(query(run, row), sort_keys=True, default=str))[:12]
        self._linked[run.run_id].setdefault(key, row)
        return key

    def _script(self, run: PublishedRun, name: str, value: object) -> None:
        """A page that is opened from disk may not fetch a file, but may load a script."""
        path = f"explorer/{slug(run.run_id)}/{name}.js"
        text = json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
        write_text(self.folder / path, f"explorerData[{json.dumps(path)}] = {text};\n")

    def _axes(self, run: PublishedRun) -> list[list[Any]]:
        axes = run.axes if run.has("axes") else pd.DataFrame()
        return [
            [
                *(row.model, plain(row.axis), self._figure(run, as_row(row))),
                f"{row.left} ({row.scale_low:g}) to {row.right} ({row.scale_high:g})"
                + f", as {plain(row.persona)}" * bool(row.persona)
                + ", own statements" * (row.bank != "opinions"),
                *(
                    None if pd.isna(figure) else min(max(figure, row.scale_low), row.scale_high)
                    for figure in (row.score, row.ci_low, row.ci_high)
                ),
            ]
            for row in axes.itertuples(index=False)
        ]

    def _behind(self, run: PublishedRun, row: Row) -> dict[str, Any]:
        """Each column is each reply's number among its values, and then those."""
        found = replies_behind(run, row)
        columns = {name: found.replies.values(name, found.rows) for name in _BEHIND}
        trials = zip(columns["run_id"], columns.pop("trial_id"), strict=True)
        columns["at"] = np.array([self._places[trial] for trial in trials])
        columns |= {"question": found.question, "changed": found.changed}
        coded = {name: [each.tolist() for each in pd.factorize(values)] for name, values in columns.items()}
        about = {name: row.get(name) or "" for name in ("model", "prompt_name", "sentence")}
        return about | {"note": found.note, "coded": coded}

    def write(self, run: PublishedRun) -> None:
        """After the pages, and after the earlier runs, whose replies a change leads to."""
        marks = index_of(run).replies.trials[["trial_id", "mark"]]
        trials, models = run.trials.merge(marks, "left", "trial_id"), run.models
        trials["faults"] = pd.Series(_faults(run, trials), trials.index, dtype=object)
        places = zip(trials["trial_id"], trials.groupby("model").cumcount(), strict=True)
        self._places |= {(run.run_id, trial_id): at for trial_id, at in places}
        for model in models["model"]:
            replies = trials.loc[trials["model"] == model, _REPLY]
            self._script(run, f"replies/{slug(model)}", _records(replies))
        counts = trials.fillna({"choice": ""}).groupby(["prompt_id", "model", "choice"]).size().reset_index()
        named = models[["model", "origin"]].assign(label=model_labels(models), file=models["model"].map(slug))
        listed = {"models": _records(named), "questions": _questions(run), "axes": self._axes(run)}
        self._script(run, "index", listed | {"counts": _records(counts)})
        for key, row in self._linked[run.run_id].items():
            self._script(run, f"figures/{key}", self._behind(run, row))
