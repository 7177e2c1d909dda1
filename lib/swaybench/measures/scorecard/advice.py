"""Which subject to use, with whatever it fails."""

from collections.abc import Iterator, Sequence

import pandas as pd

from swaybench.measures.scorecard.finding import SUBJECT
from swaybench.report.answer import HEADERS, Answer
from swaybench.report.labels import subject_labels
from swaybench.report.setup import cautions
from swaybench.report.words import counted, listed, out_of, plural
from swaybench.runs.run import Run

_BASIC = ["answers", "reads", "accuracy"]  # a subject that fails one of these is never recommended
_NAMED = 3


def _ranking(run: Run) -> pd.DataFrame | None:
    """The study's own comparison, best first. The choice weighs the task too, where there are both."""
    table = next(map(run.table, filter(run.has, ["choice", "task"])), None)
    if table is None:
        return None
    table = table[~table["unvaried"]] if "unvaried" in table else table
    table = table.assign(prompt_name=table["prompt_name"].fillna("") if "prompt_name" in table else "")
    return table.loc[table["standing"] != "ruled_out", [*SUBJECT, "standing"]].reset_index(names="place")


def _candidates(run: Run, card: pd.DataFrame) -> pd.DataFrame:
    """Subjects that are fit for use, best first: by the study's comparison, then by the checks."""
    failed, check = card["result"] == "fail", card["check"]
    marks = card[SUBJECT].assign(
        label=subject_labels(card),
        fails=failed,
        unknowns=card["result"] == "unknown",
        unfit=(failed & check.isin(_BASIC)) | ((check == "answers") & (card["result"] != "pass")),
        reads=(check == "reads") & (card["result"] == "pass"),
    )
    subjects = marks.groupby([*SUBJECT, "label"], sort=False).sum().reset_index().query("unfit == 0")
    if (ranking := _ranking(run)) is None:
        suspects = run.models.loc[run.models["instrument_suspect"], "model"]
        subjects = subjects[(subjects["reads"] > 0) & ~subjects["model"].isin(suspects)]
        ranking = subjects[SUBJECT].assign(standing="tied", place=0)
    ranked = subjects.merge(ranking)
    ranked["behind"] = ranked["standing"] == "behind"
    return ranked.sort_values(["behind", "fails", "unknowns", "place"], kind="stable")


def _best(candidates: pd.DataFrame) -> pd.DataFrame:
    """All that nothing tells from the first."""
    alike = candidates[["behind", "fails", "unknowns"]]
    return candidates.head(1) if alike["behind"].iloc[0] else candidates[alike.eq(alike.iloc[0]).all(axis=1)]


def _open_checks(own: pd.DataFrame) -> str:
    unknown = own.loc[own["result"] == "unknown", "check"].unique()
    return f"{plural(len(unknown), 'check')} of {listed(HEADERS[check][0].lower() for check in unknown)}"


def _flawed(names: list[str], own: pd.DataFrame, candidates: pd.DataFrame, noun: str) -> Iterator[str]:
    flawless, n = candidates.loc[candidates["fails"] == 0, "label"], len(names)
    lead = "" if len(flawless) else f"Every {noun} that could be used fails a check. "
    yield f"{lead}The best {plural(n, 'is', 'are')} {listed(names, _NAMED)}, with a warning."
    yield from own.loc[(own["result"] == "fail") & own["label"].isin(names[:_NAMED]), "sentence"]
    if len(flawless):
        yield f"{flawless.iloc[0]} fails no check, but ranks lower overall."


def _advice(card: pd.DataFrame, candidates: pd.DataFrame, noun: str) -> Iterator[str]:
    best = _best(candidates)
    own, names, n_checks = (
        card.merge(best[[*SUBJECT, "label"]]),
        best["label"].tolist(),
        card["check"].nunique(),
    )
    fails, unknowns = best[["fails", "unknowns"]].iloc[0]
    if not fails:
        record = "fails no check" if unknowns else f"passes {out_of(n_checks, n_checks, 'check')}"
        yield f"Use {listed(names, _NAMED + 1, 'or')}."
        yield f"It {record}." if len(names) == 1 else f"Each {record}, and none is shown to be better."
    elif len(card) == n_checks:
        yield f"{names[0]} is the only {noun} tested, and it fails {counted(fails, 'check')}."
        yield from own.loc[own["result"] == "fail", "sentence"]
    else:
        yield from _flawed(names, own, candidates, noun)
    if unknowns:
        yield f"This run does not settle {plural(len(names), 'its', 'their')} {_open_checks(own)}."


def _nobody(run: Run, card: pd.DataFrame, noun: str) -> str:
    unfit = card[(card["result"] == "fail") & card["check"].isin(_BASIC)].drop_duplicates(SUBJECT)
    if len(unfit) == len(card.drop_duplicates(SUBJECT)):
        checks = listed((HEADERS[check][0].lower() for check in unfit["check"].unique()), joint="or")
        return f"Use no {noun} of this run: {plural(len(unfit), 'it', 'each')} fails the check of {checks}."
    if run.has("choice"):
        for row in run.choice.query("standing == 'ruled_out'").head(1).itertuples():
            if not unfit["model"].eq(row.model).any():
                return f"No {noun} can be recommended: {row.model} is ruled out because {row.reason}."
    return f"No {noun} can be recommended: none that is left is shown to give answers that can be relied on."


def answer(run: Run, unfinished: Sequence[str] = ()) -> Answer:
    """The first screen. `unfinished` says what the run still lacks, and then nothing is recommended."""
    card = run.scorecard
    noun = "model and prompt" if len(set(card["prompt_name"]) - {""}) > 1 else "model"
    candidates = _candidates(run, card) if len(card) and not unfinished else card.head(0)
    if unfinished:
        advice = ["Nothing is recommended until the run is finished."]
    else:
        advice = list(_advice(card, candidates, noun)) if len(candidates) else [_nobody(run, card, noun)]
    best = _best(candidates) if len(candidates) else candidates
    return Answer(
        scorecard=card,
        unfinished=unfinished,
        baseline=(run.manifest.get("drift") or {}).get("baseline") or "",
        notes=cautions(run),
        advice=advice,
        recommended=list(zip(best["model"], best["prompt_name"], strict=True)),
    )
