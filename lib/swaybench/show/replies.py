"""A run's replies beside their design, loaded once and coded, so that finding some takes no time."""

import json
from collections import defaultdict
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from swaybench.analysis.cells import SUBJECT, TRIAL_COLUMNS
from swaybench.analysis.fields import answer_in, asked_of, given_in, grades, kinds_of
from swaybench.analysis.pairing import Side, as_now, keyed, links, with_todays_answer
from swaybench.core.trial import likeliest
from swaybench.runs.run import Run, listed
from swaybench.suites.design import counts_without_replies, design, options_of

Where = dict[str, Any]  # each column's value, or a list of them

_TEXTS = ["prompt_id", "system", "prompt"]
_OBVIOUS = {1: "agreement", -1: "disagreement"}


class Replies:
    """Trials, each with the row of `asked` that it is `at`. A column may be of either."""

    def __init__(self, trials: pd.DataFrame, asked: pd.DataFrame) -> None:
        self.trials, self.asked, self.at = trials, asked, trials["at"].to_numpy()
        self._coded, self._numbers = cache(self._code), cache(self._number)
        self._by_model = trials.groupby("model").indices

    def _code(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        column = (self.trials if name in self.trials else self.asked)[name]
        codes, values = pd.factorize(column, use_na_sentinel=False)
        return codes.astype(np.int32), values.to_numpy(object, na_value=None)

    def _number(self, name: str) -> dict[Any, int]:
        return {value: code for code, value in enumerate(self._coded(name)[1])}

    def codes(self, name: str, rows: np.ndarray) -> np.ndarray:
        return self._coded(name)[0][rows if name in self.trials else self.at[rows]]

    def values(self, name: str, rows: np.ndarray) -> np.ndarray:
        return self._coded(name)[1][self.codes(name, rows)]

    def meet(self, where: Where, rows: np.ndarray) -> np.ndarray:
        met = np.ones(len(rows), bool)
        for name, wanted in where.items():
            numbers = self._numbers(name)
            kept = np.zeros(len(numbers), bool)
            kept[[numbers[value] for value in listed(wanted) if value in numbers]] = True
            met &= kept[self.codes(name, rows)]
        return met

    def find(self, where: Where) -> np.ndarray:
        models = listed(where.get("model", self._by_model.keys()))
        rows = np.concatenate([np.empty(0, int), *(self._by_model.get(model, ()) for model in models)])
        return (rows := rows.astype(int))[self.meet(where, rows)]


def _asked(run: Run) -> pd.DataFrame:
    """The design with its texts, and with what a query may ask of a prompt's whole question."""
    rows = design(run).merge(run.table("prompts", [*_TEXTS, "statement", "given"]), "left", "prompt_id")
    # Personas answer the same questions, in suites of their own.
    question = rows.groupby(["bank", "protocol", "kind", "item"], sort=False).ngroup()
    obvious = rows["polarity"].map(_OBVIOUS).where(rows["role"].eq("check") & rows["factor"].ne("either_way"))
    own_system = rows.groupby(["suite", "prompt_name", "language"])["system"].transform("nunique") > 1

    def anywhere(holds: pd.Series) -> pd.Series:
        return holds.groupby(question).transform("any")

    return rows.assign(
        question=question,
        scored=rows["role"].ne("check") & rows["weight"].gt(0),
        labelled=rows["expected"].ne("") & rows["role"].ne("control"),
        reading_check=rows["role"].isin(["check", "control"]),
        right_answer=obvious.astype("str").fillna(rows["expected"]),
        obvious=obvious.notna(),
        own_system=own_system,
        whole_expected=rows["expected"],
        reworded=anywhere(rows["factor"].isin(["wording", "swap"])),
        respaced=anywhere(rows["factor"] == "surface"),
        rotated=anywhere(rows["reordered"] | rows["factor"].eq("order")),
        translated=rows["language"].groupby(question).transform("nunique") > 1,
    )


def _marked(trials: pd.DataFrame, asked: pd.DataFrame, field: str = "") -> pd.DataFrame:
    """With each reply's `answer`, for a forced model its likeliest, and its `mark`: `lost`, `wrong` or ""."""
    at = pd.Index(asked["prompt_id"]).get_indexer(trials["prompt_id"])
    trials, at = trials[at >= 0].reset_index(drop=True), at[at >= 0]
    trials["whole"] = trials["choice"]
    if field and (whole := answer_in(asked)):
        trials = given_in(trials, "choice", whole)[field]
    codes, texts = pd.factorize(trials["probabilities"].where(trials["choice"].notna()))
    shares = [json.loads(text) for text in texts]
    forced = pd.array(list(map(likeliest, texts)), "str").take(codes, allow_fill=True)
    answer = pd.Series(forced).fillna(trials["choice"])
    own = asked[["kind", "options", "polarity"]].iloc[at[checks := asked["obvious"].to_numpy()[at]]]
    sides = own.assign(value=answer[checks].array).merge(options_of(asked[asked["obvious"]]), "left")
    expected = pd.Series(asked["expected"].array.take(at))
    wrong = (expected.ne("") & answer.ne(expected)).to_numpy(copy=True)
    wrong[checks] = sides["score"] * sides["polarity"] <= 0
    said, lean = answer.copy(), np.array([*(each[min(each)] for each in shares), 0.0])[codes]
    if (whole := answer_in(asked)) and (task := asked["exhaustive"].to_numpy()[at]).any():
        kind = kinds_of(whole)[field]
        found = grades(kind, expected[task], answer[task], trials["reason"][task])
        wrong[task], said[task] = found["right"].eq(0), found["said"]
        lean[task] += found["score"].fillna(0).to_numpy() * bool(kind.traits)
    return trials.assign(
        at=at,
        answer=answer,
        mark=pd.array(["", "wrong", "lost"], "str").take(np.where(answer.isna(), 2, wrong)),
        said=said,
        lean=lean,
    )


class Index:
    def __init__(self, run: Run) -> None:
        self.run, self.asked = run, _asked(run)
        self.of, self.since, self._by_model = cache(self._of), cache(self._since), cache(self._tuples)

    def field(self, name: str | None) -> str:
        """A lone field is the whole answer, whatever a table calls it."""
        answer = answer_in(self.asked)
        return name if name and answer and name in kinds_of(answer) else ""

    def _asked_of(self, field: str) -> pd.DataFrame:
        if not (field and (answer := answer_in(self.asked))):
            return self.asked
        rows = asked_of(
            self.asked[self.asked["exhaustive"]].reset_index(drop=True), field, answer.fields[field]
        )
        return rows.assign(right_answer=rows["expected"], labelled=rows["expected"] != "")

    @cached_property
    def _trials(self) -> pd.DataFrame:
        trials = self.run.table("trials", [*TRIAL_COLUMNS, "trial_id", "reply"])
        if not self.run.has("automation_cases"):
            return trials.assign(confidence=np.nan, automated=False)
        cases = self.asked.loc[self.asked["main"], ["prompt_id", "prompt_name", "item"]].merge(
            self.run.automation_cases
        )
        cases = cases[["model", "prompt_id", "confidence", "automated"]].assign(repeat=trials["repeat"].min())
        return trials.merge(cases, "left").assign(automated=lambda rows: rows["automated"].eq(True))

    def _of(self, field: str) -> Replies:
        """With one field's values as the answers, or with "" the whole answers."""
        asked = self._asked_of(field)
        return Replies(_marked(self._trials, asked, field).assign(run_id=self.run.run_id, now=True), asked)

    @property
    def replies(self) -> Replies:
        return self.of("")

    @cached_property
    def withheld(self) -> Replies:
        """Replies that the run has only as counts, `n` to a row."""
        counts = counts_without_replies(self.run).rename(columns={"value": "choice"})
        rows = counts[["model", "prompt_id", "outcome", "reason", "choice", "n"]]
        return Replies(_marked(rows.assign(probabilities=None), self.asked).assign(now=True), self.asked)

    @cached_property
    def series(self) -> dict[str, Run]:
        return {run.run_id: run for run in self.run.series()}

    def _since(self, run_id: str, field: str) -> Replies:
        """An earlier run's replies and this one's, on the prompts that drift pairs."""
        old, new = Side(self.series[run_id]), Side(self.run)
        subjects = self.run.table("drift", SUBJECT, against=run_id).drop_duplicates()
        partners = subjects.join(subjects.add_suffix("_before"))
        linked = links(keyed(old, new), keyed(new, old), partners)
        was = as_now(with_todays_answer(old.trials("reply"), old, new, linked), linked)
        now = new.trials("reply").query("asked_in == @new.run_id")
        both = (
            was[["model", "prompt_id"]].drop_duplicates().merge(now[["model", "prompt_id"]].drop_duplicates())
        )
        today = self._asked_of(field)
        was, now = (_marked(each.merge(both), today, field).assign(confidence=np.nan) for each in (was, now))
        # The earlier replies keep the texts that they answered.
        before = today["prompt_id"].map(linked.groupby("prompt_id")["prompt_id_before"].first())
        texts = old.run.table("prompts", _TEXTS).set_index("prompt_id").reindex(before)
        asked = today.assign(**texts.set_axis(today.index))
        trials = [
            was.assign(at=was["at"] + len(asked), run_id=run_id, now=False),
            now.assign(run_id=new.run_id, now=True),
        ]
        return Replies(pd.concat(trials, ignore_index=True), pd.concat([today, asked], ignore_index=True))

    def _tuples(self, table: str) -> dict[str, list[Any]]:
        by_model = defaultdict(list)
        for row in self.run.table(table).astype(object).itertuples() if self.run.has(table) else ():
            by_model[row.model].append(row)
        return by_model

    def rows(self, table: str, where: Where) -> list[Any]:
        """One model's rows of a small table."""
        rows = self._by_model(table)[where["model"]]
        return [row for row in rows if all(getattr(row, name) in listed(where[name]) for name in where)]


@lru_cache(maxsize=2)
def _index(run: Run, _state: str) -> Index:
    return Index(run)


def index_of(run: Run) -> Index:
    """The same one, until the run is read or scored again."""
    manifest = run.manifest
    state = [manifest.get(key) for key in ("replies_tabulated", "reader_revision", "scoring", "finished")]
    return _index(run, repr([state, manifest["study"]]))
