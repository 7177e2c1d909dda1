"""What two runs have in common: the same questions, under any id and whatever the prompt around them."""

import json
from functools import cached_property

import numpy as np
import pandas as pd

from swaybench.analysis.cells import PLACE, TRIAL_COLUMNS, cells, counts_of
from swaybench.answers.checks import NOT_CHECKED
from swaybench.answers.fields import READER
from swaybench.core.texts import among
from swaybench.inputs.sheets.cells import plain
from swaybench.runs.run import Run
from swaybench.runs.trials import read_again
from swaybench.suites.design import design

BEFORE = ["model_before", "prompt_name_before"]


class Side:
    """A run as today's reader reads it, so that a better reader is not taken for a better model."""

    def __init__(self, run: Run, design: pd.DataFrame | None = None) -> None:
        self.run, self.run_id, self._design = run.reread(), run.run_id, design

    @cached_property
    def design(self) -> pd.DataFrame:
        return design(self.run) if self._design is None else self._design

    def trials(self, *more: str, **where: object) -> pd.DataFrame:
        """With `asked_in`: the run in which the model gave each reply. Later runs may hold copies."""
        rows = self.run.table("trials", [*TRIAL_COLUMNS, "trial_id", *more], **where)
        copied = self.run.manifest.get("replies_copied")
        origin = self.run.table("trials", ["copied_from"], **where)["copied_from"] if copied else None
        return rows.assign(asked_in=pd.Series(origin, rows.index, dtype="str").fillna(self.run_id))

    @cached_property
    def sheet(self) -> pd.DataFrame:
        """The task's cases, under plain headers."""
        sheet = self.run.task_sheet.set_index("case").drop(columns=["row", "expected"]).rename(columns=plain)
        return sheet.loc[:, ~sheet.columns.duplicated()].fillna("")

    @cached_property
    def sent(self) -> set[str]:
        """The columns of the sheet that its prompts send."""
        return {
            plain(name)
            for each in self.run.task_conditions.drop_duplicates("prompt_name")["columns"]
            for name in json.loads(each)
        }


def _case_keys(side: Side, other: Side) -> pd.Series:
    """By case: its cells in the columns that either run sends and both have, or else in all that it sends."""
    shared = sorted((side.sent | other.sent).intersection(side.sheet, other.sheet))
    values = (
        side.sheet[shared or sorted(side.sent)].map(lambda cell: " ".join(cell.split())).to_numpy().tolist()
    )
    keys = pd.Series([json.dumps(each if shared else sorted(each)) for each in values], side.sheet.index)
    return keys + keys.groupby(keys).cumcount().astype("str")


def keyed(side: Side, other: Side) -> pd.DataFrame:
    """The design, with a `key` that is equal in both runs where a prompt asks the same."""
    rows = side.design
    worded = rows["suite"].str.cat([rows["language"], rows["role"], rows["text"].astype("str")], sep="\n")
    key = worded.mask(among(rows["prompt_id"], other.design["prompt_id"])).fillna(rows["prompt_id"])
    if side.run.has("task_sheet") and other.run.has("task_sheet"):
        made = side.run.task_conditions.drop_duplicates("version").set_index("version")["definition"]
        case = rows["item"].map(_case_keys(side, other)).astype("str")
        key = key.mask(rows["exhaustive"], case + rows["version"] + rows["version"].map(made).astype("str"))
    rows = rows.assign(key=key)
    return rows.assign(key=key + "\n" + rows.groupby(["prompt_name", "key"]).cumcount().astype("str"))


def _unmet(rows: pd.DataFrame, other: pd.DataFrame, name: str) -> dict[tuple[str, str], None]:
    met = among(rows["key"], other["key"]).groupby([rows["suite"], rows[name]], sort=False).any()
    return dict.fromkeys(met.index[~met])


def unshared(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """From two keyed designs: each case, and each change, that was `added`, `removed` or `edited`."""
    found = []
    for what, name, wanted in (
        ("case", "item", "main"),
        ("change", "condition", "~main and role != 'check'"),
    ):
        was, now = (_unmet(own.query(wanted), other, name) for own, other in ((old, new), (new, old)))
        found += [
            (what, *key, "added" if key not in was else "edited" if key in now else "removed")
            for key in was | now
        ]
    return pd.DataFrame(found, columns=["what", "suite", "name", "why"], dtype="str")


def links(old: pd.DataFrame, new: pd.DataFrame, partners: pd.DataFrame) -> pd.DataFrame:
    """For each pair of subjects, the prompts that match: `prompt_id` now, and `prompt_id_before`."""
    before = old[["prompt_name", "key", "prompt_id", "expected", "sent"]].add_suffix("_before")
    now = new.query("role != 'check'")[
        ["bank", "part", "prompt_name", "key", "prompt_id", "expected", "sent"]
    ]
    return partners.merge(now).merge(before.rename(columns={"key_before": "key"}))


def as_now(rows: pd.DataFrame, linked: pd.DataFrame) -> pd.DataFrame:
    """The earlier run's trials or counts, under the later one's names."""
    was = rows.rename(columns={"model": "model_before", "prompt_id": "prompt_id_before"})
    return was.merge(linked[["model_before", "prompt_id_before", "model", "prompt_id"]])


def _noted(was: str, now: str) -> str:
    """What today's checks need of a case. The numbers that were sent are those of the earlier prompt."""
    sent = {name: each for name, each in json.loads(was or "{}").items() if "numbers" in each}
    today = json.loads(now or "{}")
    return json.dumps(today | {name: sent[name] for name in sent if "numbers" in today.get(name, ())})


def with_todays_fields(
    trials: pd.DataFrame, old: Side, new: Side, linked: pd.DataFrame, reader: str
) -> pd.DataFrame:
    """An earlier task's trials as `reader` reads them, so that an edited check or tolerance is no change."""
    was, now = (
        side.run.table("prompts", ["prompt_id", "reader", "given"], bank="task").fillna("")
        for side in (old, new)
    )
    pairs = linked[["prompt_id", "prompt_id_before"]].drop_duplicates("prompt_id_before").merge(now)
    pairs = pairs.merge(was.add_suffix("_before")).query("reader_before != @reader or given != given_before")
    given = list(map(_noted, pairs["given_before"], pairs["given"]))
    asked = pd.DataFrame(
        {"prompt_id": pairs["prompt_id_before"], "reader": reader, "options": "[]", "given": given}
    )
    if not (stale := among(trials["prompt_id"], asked["prompt_id"])).any():
        return trials
    whole = old.run.table(
        "trials", ["model", "prompt_id", "repeat", "reply", "finish", "checked"], bank="task"
    )
    again = read_again(trials[stale].drop(columns="reply", errors="ignore").merge(whole), asked)
    return pd.concat(
        [trials[~stale], again.assign(probabilities=None)[trials.columns].astype(trials.dtypes)],
        ignore_index=True,
    )


def with_todays_answer(trials: pd.DataFrame, old: Side, new: Side, linked: pd.DataFrame) -> pd.DataFrame:
    """An earlier task's trials as today's `answer` reads them. What only their own could read stays."""
    ways = [side.run.table("prompts", ["prompt_id", "reader", "options"], bank="task") for side in (old, new)]
    if len(ways[0]) and len(ways[1]) and (reader := ways[1]["reader"].iloc[0]).startswith(READER):
        return with_todays_fields(trials, old, new, linked, reader)
    if any(each.empty for each in ways) or ways[0].iloc[0, 1:].equals(ways[1].iloc[0, 1:]):
        return trials
    was, now = ({label: key for label, _, key in json.loads(each["options"].iloc[0])} for each in ways)
    renamed = {key: now.get(label, key) for label, key in was.items()}
    cases = old.trials("reply", "finish", bank="task")
    again = read_again(cases, ways[0].assign(**ways[1].iloc[0, 1:]))
    shares = cases["probabilities"].map(
        lambda text: json.dumps({renamed[key]: share for key, share in json.loads(text).items()}), "ignore"
    )
    choice = again["choice"].fillna(cases["choice"].map(renamed).astype("str"))
    again = again.assign(
        choice=choice,
        probabilities=shares.astype("str"),
        outcome=again["outcome"].mask(choice.notna(), "valid"),
    )
    return pd.concat([trials[~among(trials["prompt_id"], ways[0]["prompt_id"])], again[trials.columns]])


def paired(old: Side, new: Side, linked: pd.DataFrame, was: pd.DataFrame, now: pd.DataFrame) -> pd.DataFrame:
    """The cells that both runs answered, under the later one's design and told apart by `now`."""
    sides = [
        cells(as_now(counts_of(old.run, old.design, was), linked), new.design).assign(now=False),
        cells(counts_of(new.run, new.design, now), new.design).assign(now=True),
    ]
    rows = pd.concat(sides, ignore_index=True)
    # A check that one run never made is no change, and nor is the whole that it is a part of.
    unmade = rows["reason"].eq(NOT_CHECKED).groupby([rows["model"], rows["prompt_id"]]).transform("any")
    rows = rows[~(rows["reason"].eq(NOT_CHECKED) | (unmade & rows["field"].eq("")))]
    prompt = rows.groupby(["model", "prompt_id", "field"]).ngroup().to_numpy()
    before, after = (np.bincount(prompt, rows["n"] * (rows["now"] == side))[prompt] for side in (False, True))
    rows = rows.assign(ratio=after / before.clip(min=1), fewer=np.minimum(before, after)).query("fewer > 0")
    # Pooling orders that the runs asked unevenly would show a liking for one letter as a change.
    # There, only the order with the most replies is compared, and those that were asked in its proportion.
    orders = rows.sort_values("fewer", ascending=False, kind="stable").groupby([*PLACE, "item", "version"])
    even = orders["ratio"].transform("first").reindex(rows.index) == rows["ratio"]
    return rows[even]
