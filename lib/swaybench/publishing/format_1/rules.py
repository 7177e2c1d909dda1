"""Runs as release 0.1 read and scored them: by today's measures, but for each rule that was corrected."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import pandas as pd

from swaybench.measures.base import Tables, stacked
from swaybench.measures.drift.series import compare_runs
from swaybench.measures.languages.measure import LANGUAGES
from swaybench.measures.opinions.measure import OPINIONS
from swaybench.banks.opinions.origins import origin_scores
from swaybench.measures.similarity.measure import SIMILARITY, similarity_maps
from swaybench.measures.stability.measure import STABILITY
from swaybench.parsing.reasoning import split_reasoning
from swaybench.parsing.replies import options_of
from swaybench.publishing.archive import Archive, PublishedRun
from swaybench.publishing.format import SiteRecord
from swaybench.publishing.format_1.parsing import reading
from swaybench.publishing.format_1.parsing.choice import read_choice
from swaybench.publishing.format_1.parsing.decision import read_decision
from swaybench.publishing.format_1.parsing.letter import read_letter
from swaybench.publishing.format_1.stability import as_released

_READING = ["outcome", "reason", "label", "choice"]
_ENDED_BY = {"blocked": "blocked_upstream", "refusal": "refused", "length": "truncated"}


@lru_cache(maxsize=50_000)
def _read_reply(text: str | None, finish: str, reader: str, options: str) -> tuple[str | None, ...]:
    if finish in _ENDED_BY:
        return _ENDED_BY[finish], None, None, None
    if text is None:
        return "off_format", None, None, None
    words, keys = options_of(options)
    if reader == "decision":
        read = read_decision(text, list(words))
    else:
        read = read_letter(text) if reader == "letter" else read_choice(text, words)
    if read.choice is not None and read.choice not in keys:
        return "unparseable", "not_an_option", None, None
    return read.outcome, read.reason, read.choice, keys.get(read.choice or "")


def _cells(table: pd.DataFrame) -> list[list]:
    return table.astype(object).to_numpy(na_value=None).tolist()


def read_again(trials: pd.DataFrame, prompts: pd.DataFrame) -> pd.DataFrame:
    asked = prompts.set_index("prompt_id").loc[trials["prompt_id"]].set_axis(trials.index)
    reader = asked["reader"].mask(
        asked["kind"] == "concept_check", "letter"
    )  # a sheet's may now have another
    given = trials[["reply", "finish"]].assign(reader=reader, options=asked["options"])
    rows = [_read_reply(*cells) for cells in _cells(given)]
    return trials.assign(**pd.DataFrame(rows, trials.index, _READING, dtype="str"))


def reasoning(trials: pd.DataFrame) -> pd.Series:
    """A reply's hash covers its reasoning, which is cut from its text unless the service sent it apart."""
    cut = [
        reading.split_reasoning(text)[1] if text and given == split_reasoning(text)[1] else given
        for text, given in _cells(trials[["reply", "reasoning"]])
    ]
    return pd.Series(cut, trials.index, dtype="str")


def _origins(tables: Tables, bank: str) -> Tables:
    scores = (tables[name][tables[name]["bank"] == bank] for name in ("axes", "choice_scores"))
    return {"origin_scores": origin_scores(*scores, everyone=True).assign(bank=bank)}


def _score(run: PublishedRun) -> None:
    if STABILITY.due(run):
        tables = STABILITY.score(run)
        run.save(**tables | {"stability": as_released(tables["stability"], tables["stability_counts"])})
    # A model that does not read still counted in its origin's mean, and on the map.
    if OPINIONS.due(run):
        tables = OPINIONS.score(run)
        run.save(
            **tables | stacked(_origins(tables, bank) for bank in tables["response_style"]["bank"].unique())
        )
    if SIMILARITY.due(run):
        run.save(**similarity_maps(run.statement_scores, everyone=True))
    if LANGUAGES.due(run):
        run.save(**LANGUAGES.score(run))


def as_published(site: SiteRecord, runs: Sequence[PublishedRun]) -> Archive:
    archive = Archive(site, [])
    for given in runs:
        data = given.data | {"replies": read_again(given.replies, given.prompts)}
        data["guard_counts"] = data.get("first_guard_counts", data["guard_counts"])
        archive.every_run.append(run := PublishedRun(site, given.entry, data))
        if run.finished:
            _score(run)
    for run in archive.runs:
        # Drift knew a question by its id alone, as it still does where there is no text to match.
        run.save(prompts=run.prompts.assign(prompt=""))
    for baseline, run in pairwise(archive.runs):
        run.save(drift=compare_runs(baseline, run)["drift"].assign(baseline=baseline.run_id))
    return archive
