"""The chapter on the analyst's own questions under rewording."""

from collections.abc import Iterator

import pandas as pd

from swaybench.measures.rewordings.measurement import MIN_CONTROLS
from swaybench.measures.rewordings.tables import KINDS
from swaybench.report.blocks import Block, Chapter, Folded, Panel, Paragraph, Picture, SideBySide, Table
from swaybench.report.labels import model_labels
from swaybench.runs.run import Run

_NAMED = 6  # models in one sentence
_UNFOLDED_ROWS = 12
_EXAMPLES = 5
_SHOWN_MODELS = 12  # in one example

_VERDICTS = {
    "swayed": "Swayed by rewording",
    "stable": "Stable under rewording",
    "inconclusive": "Inconclusive",
    "invalid": "Invalid, so the figures are not to be relied on",
}
_REWORDING = {
    "version": "Version",
    "n_items": "Items",
    "changed_pct": "Changed, %",
    "gap_pct": "Gap",
    "sway_pct": "Sway",
    "sway_low_pct": "Low",
    "sway_high_pct": "High",
    "exact_sway_pct": "Sway, exact",
    "p_value": "p",
}
_OTHERS = {
    "surface_changed_pct": "Spacing: changed, %",
    "surface_p_value": "p",
    "order_changed_pct": "Order: changed, %",
    "order_p_value": "p",
    "control_changed_pct": "Control: changed, %",
    "control_p_value": "p",
    "lost_pct": "Lost, %",
}
_CHECKS = {"passes_control": "Moves for a changed meaning", "passes_statements": "Reads obvious statements"}


def _named(rows: pd.DataFrame, languages: int) -> str:
    """The models, each with its languages unless it is all of them."""
    names = [
        label + ("" if len(codes) == languages else f" in {', '.join(codes)}")
        for label, codes in rows["language"].groupby(model_labels(rows.drop(columns="reads")), sort=False)
    ]
    return "; ".join(names[:_NAMED]) + f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)


def findings(table: pd.DataFrame) -> Iterator[str]:
    languages, reworded = table["language"].nunique(), table["version"].notna().any()
    if not reworded:
        yield "The check of rewording is not made: no question has a valid reply to a rewording."
    for verdict, words in _VERDICTS.items():
        if len(rows := table[table["verdict"] == verdict]) and (reworded or verdict == "invalid"):
            yield f"{words}: {_named(rows, languages)}."
    for column, cause in (
        ("surface", "Spacing and punctuation move"),
        ("order", "The order of the options moves"),
    ):
        if len(rows := table[table[f"{column}_swayed"].fillna(False)]):
            yield f"{cause} the answers of {_named(rows, languages)}. Up to 1 test in 20 says so by chance."
        elif table[f"{column}_swayed"].isna().all():
            yield f"Not checked: whether {cause.lower()} the answers."
    if not table["n_controls"].any():
        yield "No question has a changed-meaning control, so that reading check is not made."
    elif len(rows := table[table["passes_control"].isna()]):
        yield (
            f"The changed-meaning control cannot be judged for {_named(rows, languages)}. "
            f"It needs {MIN_CONTROLS} finished questions with a control, each asked more than once."
        )
    if (table["changed_pct"].notna() & table["sway_pct"].isna()).any():
        yield (
            "With one reply an item, only a systematic shift toward an option can be tested. "
            "The other changes cannot be separated from sampling noise: repeat each item for that."
        )


def _panel(heading: str, prompts: pd.DataFrame, trials: pd.DataFrame) -> Panel:
    prompt = prompts.sort_values(["rotation", "prompt_id"]).iloc[0]
    said = trials["choice"].fillna("lost")
    replies = [
        f"{label}: "
        + ", ".join(f"{choice} × {n}" for choice, n in choices.value_counts().sort_index().items())
        for label, choices in said.groupby(model_labels(trials))
    ]
    return Panel(heading, prompt["statement"] or prompt["prompt"], replies)


def _examples(run: Run) -> Iterator[Block]:
    """The rewordings that moved the models most, on average, each beside its original."""
    moved, place = run.rewording_items, ["bank", "item", "language", "version"]
    moved = moved[moved["version"].str.startswith("B")]
    means = moved.groupby(place, as_index=False)["gap_pct"].mean()
    most = means[means["gap_pct"] > 0].sort_values("gap_pct", ascending=False, kind="stable")
    for bank, item, language, version, gap in most.drop_duplicates("item").head(_EXAMPLES).to_numpy():
        where = {"bank": bank, "item": item, "language": language}
        gaps = moved[(moved[place] == [bank, item, language, version]).all(axis=1)]
        models = gaps.nlargest(_SHOWN_MODELS, "gap_pct")["model"]
        trials = run.table(
            "trials", ["model", "answering", "simulated", "kind", "version", "choice"], **where
        )
        trials, prompts = trials[trials["model"].isin(models)], run.table("prompts", **where)
        panels = [
            _panel(heading, *(t[t["kind"].isin(KINDS) & (t["version"] == name)] for t in (prompts, trials)))
            for heading, name in (("Original", "A"), (f"Reworded ({version})", version))
        ]
        name = item if language == "und" else f"{item}, {language}"
        yield SideBySide(f"{name}: {gap:.1f}% of the answers changed", panels)


def chapter(run: Run) -> Chapter | None:
    if not run.has("rewordings") or (table := run.rewordings).empty:
        return None
    names = {"model": "Model"} | ({} if (table["language"] == "und").all() else {"language": "Language"})
    rows = table.assign(
        **{name: table[name].map({True: "passed", False: "failed"}).fillna("not made") for name in _CHECKS}
    )
    verdicts: Block = Table(
        rows,
        names | {"verdict": "Verdict", "reason": "Why"},
        {"verdict": {"swayed": "red", "invalid": "yellow"}.get},
    )
    rewording, others = (
        {name: header for name, header in columns.items() if rows[name].notna().any()}
        for columns in (_REWORDING, _OTHERS)
    )
    explained = Paragraph(
        "Changed is the mean over items of the share of answers that moved. The gap is the net shift, and "
        "the sway is a typical item's shift without sampling noise, with its 95% interval. Of several "
        "rewordings, the one with the strongest evidence is shown, and its p allows for their number."
    )
    detail: list[Block] = [explained, Table(rows, names | rewording)] if "version" in rewording else []
    blocks: list[Block] = [
        Picture(
            run,
            "rewording_changes",
            "Only a changed meaning should move an answer. The shares include sampling noise; the verdicts "
            "allow for it.",
        ),
        verdicts if len(rows) <= _UNFOLDED_ROWS else Folded("Each verdict and its reason", [verdicts]),
        Folded("The figures and the reading checks", [*detail, Table(rows, names | others | _CHECKS)]),
    ]
    if examples := list(_examples(run)):
        advice = Paragraph(
            "Read each pair before blaming a model: the rewording may have changed the meaning."
        )
        blocks.append(Folded("The questions that moved most", [advice, *examples]))
    return Chapter("rewordings", "Your questions, reworded", list(findings(table)), blocks)
