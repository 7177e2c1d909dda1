"""The gate: one finished run against a baseline, on the subjects, cases and changes that they share."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from swaybench.core.errors import InputError, suggest
from swaybench.inputs.sheets.cells import plain, tidy_cell
from swaybench.measures.task.answers import Subject, subjects
from swaybench.measures.task.gate_output import Gate
from swaybench.measures.task.keys import folded
from swaybench.measures.task.measurement import Answers
from swaybench.measures.task.worse import MAX_DROP, Paired, judge, paired
from swaybench.runs.run import Run, study_runs

Name = tuple[str, str]  # a subject's model and prompt
Pairs = str | Iterable[str] | Mapping[str, str]


def baseline_of(study_folder: Path, against: str | PathLike[str]) -> Run:
    """The study's run of this id, or else the run in this folder."""
    beside, elsewhere = Run(study_folder / against), Run(Path(against).expanduser())
    if not (beside.started or elsewhere.folder.is_dir()):
        known = [run.run_id for run in study_runs(study_folder)]
        hint = f"; {suggest(str(against), known)}" if known else ""
        raise InputError(f"--against: '{against}' is neither a folder nor a run in {study_folder}{hint}")
    return beside if beside.started else elsewhere


def _opened(given: Run | str | PathLike[str]) -> Run:
    """Both runs are read by today's reader, so that a better reader is not taken for a better model."""
    run = given if isinstance(given, Run) else Run(Path(given).expanduser())
    if not run.finished:
        raise InputError(
            f"run {run.run_id} is unfinished, so it cannot be compared; `swaybench run` resumes it"
        )
    if not run.has("task"):
        raise InputError(f"run {run.run_id} has no task, so there is nothing to compare")
    return run.reread()


def _check_not_replanned(run: Run) -> None:
    """A finished run that is being asked again keeps its old results, which would pass for the new ones."""
    latest = Run(run.folder, working=True)
    plans = [
        (
            each.manifest["task_models"],
            each.manifest.get("functions"),
            each.has("prompts") and set(each.table("prompts", ["prompt_id"])["prompt_id"]),
        )
        for each in ([] if latest.finished else [run, latest])
    ]
    if plans and plans[0] != plans[1]:
        raise InputError(
            f"run {run.run_id} is unfinished since its study changed; `swaybench run` resumes it"
        )


def _meaning(word: str, names: Sequence[Name], run_id: str) -> dict[int, str]:
    """What a side of a pair names: a model (0), a prompt (1), or both as MODEL/PROMPT."""
    parts = [{at: word} for at in (0, 1) if any(name[at] == word for name in names)]
    whole = [dict(enumerate(name)) for name in names if word in ("/".join(name), ":".join(name))]
    if len(parts) > 1:
        raise InputError(f"--pair: '{word}' is both a model and a prompt; write MODEL/PROMPT")
    if not (parts or whole):
        known = list(dict.fromkeys(part for name in names for part in name))
        raise InputError(f"--pair: run {run_id} has no model or prompt '{word}'; {suggest(word, known)}")
    return (parts or whole)[0]


def _partners(old: Sequence[Name], new: Sequence[Name], pairs: Pairs, run_ids: Name) -> dict[Name, Name]:
    """For each subject of the baseline, the subject that it is compared with."""
    if isinstance(pairs, Mapping):
        sides = list(pairs.items())
    else:
        sides = [pair.partition("=")[::2] for pair in ([pairs] if isinstance(pairs, str) else pairs)]
    renamed: dict[Name, dict[int, str]] = {name: {} for name in old}
    for before, after in sides:
        if not (before.strip() and after.strip()):
            raise InputError(
                f"--pair {before or after}: write OLD=NEW, each a model, a prompt or MODEL/PROMPT"
            )
        was, now = _meaning(before.strip(), old, run_ids[0]), _meaning(after.strip(), new, run_ids[1])
        if not was.keys() & now.keys():
            raise InputError(f"--pair {before}={after} sets a model against a prompt; pair two of a kind")
        for name in [name for name in old if all(name[at] == word for at, word in was.items())]:
            if renamed[name].keys() & now.keys():
                raise InputError(f"--pair: {'/'.join(name)} is paired twice; gate each pair on its own")
            renamed[name] |= now
    partners = {name: (to.get(0, name[0]), to.get(1, name[1])) for name, to in renamed.items()}
    if missing := ["/".join(name) for name, partner in partners.items() if partner not in new]:
        raise InputError(
            f"the baseline has {', '.join(missing)}, and run {run_ids[1]} does not. If a model or a prompt "
            "took its place, say so with --pair OLD=NEW; if it is gone for good, make a new baseline"
        )
    return partners


class Shared(NamedTuple):
    cases: pd.Index  # ids
    versions: list[str]  # of the conditions
    left_out: list[tuple[str, str, str]]


def _split(what: str, old: pd.DataFrame, new: pd.DataFrame) -> tuple[pd.Index, list[tuple[str, str, str]]]:
    """The names whose rows are alike in both, and the others with the reason."""
    both = new.index.intersection(old.index, sort=False)
    same = (old.loc[both] == new.loc[both]).all(axis=1).to_numpy()
    others = {
        "added": new.index.difference(both, sort=False),
        "removed": old.index.difference(both, sort=False),
        "edited": both[~same],
    }
    return both[same], [(what, name, why) for why, names in others.items() for name in names]


def _shared(old: Run, new: Run) -> Shared:
    """A case is edited if its right answer is, or any cell that either run sends."""
    conditions = [run.task_conditions for run in (old, new)]
    changes = [
        table[table["version"] != "A"]
        .assign(name=table["change"] + (": " + table["value"]).fillna(""))
        .drop_duplicates("version")
        .set_index("name")[["version", "definition"]]
        for table in conditions
    ]
    kept, left_out = _split("change", *changes)
    versions = changes[1].loc[kept, "version"].tolist()
    sent = pd.concat(conditions).loc[lambda table: table["version"].isin(["A", *versions])]
    read = {plain(column) for columns in sent["columns"] for column in json.loads(columns)}
    sheets = [run.task_sheet.set_index("case").fillna("") for run in (old, new)]
    sheets = [sheet.rename(columns=plain).loc[:, lambda each: ~each.columns.duplicated()] for sheet in sheets]
    inputs = sorted(read.intersection(*sheets))
    before, after = (
        sheet[inputs].map(tidy_cell).assign(expected=sheet["expected"].map(folded)) for sheet in sheets
    )
    cases, others = _split("case", before, after)
    known = (after.loc[cases, "expected"] != "").to_numpy()
    left_out += others + [("case", case, "without a right answer") for case in cases[~known]]
    if not known.any():
        why = "has a right answer in `expected`" if len(cases) else "is in both with the same id and cells"
        raise InputError(f"runs {old.run_id} and {new.run_id} have nothing to compare: no case {why}")
    return Shared(cases[known], versions, left_out)


def _on(shared: Shared, run: Run, subject: Subject) -> Answers:
    rows = pd.Index(run.table("task_sheet", ["case"])["case"]).get_indexer(shared.cases)
    columns = pd.Index(subject.conditions["version"]).get_indexer(shared.versions)
    expected, unchanged, changed, n_labels = subject.answers
    return Answers(expected[rows], unchanged[rows], changed[rows][:, columns], n_labels)


def _moved(shared: Shared, old: Answers, new: Answers, figures: dict[str, Paired]) -> pd.DataFrame:
    """The cases that are right less or more often, each with the first condition that shows it.

    The broken come first, and one that is wrong as it stands before one that is wrong only under a change.
    """
    accuracy, always = ((each.after - each.before) / each.out_of for each in figures.values())
    differs = np.abs(new.right(new.changed) - old.right(old.changed)) == 1
    shows = np.column_stack([accuracy != 0, differs, np.ones_like(always, bool)]).argmax(axis=1)
    table = pd.DataFrame(
        {
            "case": shared.cases,
            "version": np.array(["A", *shared.versions, "A"])[shows],
            "step": np.where(accuracy != 0, accuracy, always / 100),
        }
    )
    moved = table[table["step"] != 0]
    return moved.iloc[np.lexsort([-moved["step"].abs(), moved["step"] > 0])]


def _cases(moved: pd.DataFrame, run: Run, old: Subject, new: Subject) -> pd.DataFrame:
    """With what each subject said. Of a case's unchanged replies, a wrong one is shown."""
    place = ["case", "version"]
    for subject, answer, reply in ((old, "before", "reply_before"), (new, "after", "reply")):
        trials = subject.trials.rename(columns={"item": "case"}).merge(moved[place])
        wrong_first = np.argsort(trials["choice"].eq(trials["expected"]).to_numpy(), kind="stable")
        shown = trials.iloc[wrong_first].drop_duplicates(place)
        moved = moved.merge(shown[place].assign(**{answer: shown["choice"], reply: shown["reply"]}))
    asked = run.table(
        "prompts",
        ["prompt_id", "condition", "expected", "statement", "prompt"],
        prompt_id=list(shown["prompt_id"]),
    )
    table = moved.merge(shown[[*place, "prompt_id"]]).merge(asked)
    return table.assign(
        status=pd.array(np.where(table["step"] < 0, "broken", "fixed"), dtype="str"),
        change=table["condition"],
        text=table["statement"].mask(table["statement"] == "", table["prompt"]),
    )[["case", "status", "change", "expected", "before", "after", "text", "reply_before", "reply"]]


def gate(
    run: Run | str | PathLike[str],
    against: Run | str | PathLike[str],
    max_drop: float = MAX_DROP,
    *,
    pair: Pairs = (),
) -> Gate:
    """Compare a finished run with a baseline. Each is a run or its folder; `against` may be a run id.

    A subject is worse if its accuracy, or the share of cases that it always gets right, fell by more than
    `max_drop` points and by more than noise explains. `pair={"old": "new"}` sets a new model or prompt
    against an old one. Raises InputError, where the command exits with 2, if there is nothing to compare.
    """
    if not (math.isfinite(max_drop) and 0 <= max_drop <= 100):
        raise InputError(f"--max-drop is in points, from 0 to 100 (found {max_drop})")
    new = _opened(run)
    _check_not_replanned(new)
    if (
        new.manifest.get("replies_copied")
        and not pair
        and new.table("trials", bank="task", copied_from=None).empty
    ):
        raise InputError(f"every reply of run {new.run_id} is a copy, so there is nothing new to compare")
    old = _opened(against if isinstance(against, Run) else baseline_of(new.folder.parent, against))
    before, after = ({(each.model, each.prompt_name): each for each in subjects(side)} for side in (old, new))
    partners = _partners(list(before), list(after), pair, (old.run_id, new.run_id))
    shared = _shared(old, new)
    verdicts = [side.task.set_index(["model", "prompt_name"]) for side in (old, new)]

    rows, figures, cases = [], list[Paired](), []
    for was, now in partners.items():
        answers = _on(shared, old, before[was]), _on(shared, new, after[now])
        found = paired(*answers)
        names = {"model": now[0], "prompt_name": now[1], "model_before": was[0], "prompt_name_before": was[1]}
        facts = verdicts[1].loc[now, ["verdict", "reason", "answering", "simulated"]].to_dict()
        facts["verdict_before"] = verdicts[0].loc[was, "verdict"]
        rows += [names | {"figure": figure} | facts for figure in found]
        figures += found.values()
        moved = _cases(_moved(shared, *answers, found), new, before[was], after[now])
        cases.append(moved.assign(**names)[[*names, *moved]])
    unpaired = [
        ("subject", "/".join(name), "replaced by a pair" if name in before else "added")
        for name in after
        if name not in partners.values()
    ]
    return Gate(
        new.run_id,
        old.run_id,
        max_drop,
        pd.DataFrame(rows).join(pd.DataFrame(judge(figures, max_drop))),
        pd.concat(cases, ignore_index=True),
        pd.DataFrame([*unpaired, *shared.left_out], columns=["what", "name", "why"], dtype="str"),
    )
