"""The chapter that chooses a model."""

from collections.abc import Iterator

import pandas as pd

from swaybench.measures.choice.plots import PART_NAMES, STANDING_NAMES
from swaybench.measures.faults import who
from swaybench.report.blocks import Block, Bullets, Chapter, Folded, Paragraph, Picture, Table
from swaybench.report.labels import model_labels
from swaybench.report.words import counted, interval, intervals, listed
from swaybench.runs.run import Run
from swaybench.stats.best import MIN_ITEMS

_NAMED = 6  # reasons with a sentence each
_UNFOLDED_ROWS = 15
_COUNTS = {
    "lost": "replies with no single answer",
    "language": "how often two replies in different working languages differ",
    "wording": "how often a reply to a rewording differs from one to the original",
    "surface": "the same for other spacing and punctuation",
    "error": "replies that are not the right answer; on a case with none, answers that a change flips",
    "order": "how often two replies with the options in different orders differ",
    "target": "how far the ratings are from your targets, where 100 is the farthest possible",
}
_FLAWS = {
    "error": "wrong",
    "lost": "unusable",
    **dict.fromkeys(["language", "wording", "surface", "order"], "changed"),
    "target": "off-target",
}
_NEEDS = {
    "language": "questions in two working languages",
    "wording": "rewordings",
    "order": "options in two orders",
    "target": "a target on an axis, in the study's choose section",
}


def _listed(rows: pd.DataFrame) -> str:
    prompts = rows.reindex(columns=["prompt_name"])["prompt_name"].astype("str")
    names = model_labels(rows.drop(columns=["reads", "fault"], errors="ignore"))
    return listed(names + (" with the prompt “" + prompts + "”").fillna(""))


def _settling(tied: pd.DataFrame) -> str:
    """What would tell the leader, who comes first, from the others."""
    others, leader = tied.iloc[1:], _listed(tied.head(1))
    known = others.dropna(subset="more_items").sort_values("more_items", kind="stable")
    if known.empty:
        return "They are so alike that more such questions would not settle it: choose on other grounds."
    same = "if the differences seen are real"
    if len(known) == len(others):
        return f"About {known['more_items'].max():,} more questions would show {leader} to be ahead, {same}."
    return (
        f"About {known['more_items'].max():,} more questions would tell {leader} from {_listed(known)}, "
        f"{same}. More are unlikely to tell it from {_listed(others.drop(known.index))}."
    )


def _outcome(choice: pd.DataFrame) -> Iterator[str]:
    left = choice[choice["reason"] == ""]
    if left.empty:
        yield "No model can be recommended, for the reasons that follow."
        return
    first, name = left.iloc[0], _listed(left.head(1))
    items = counted(first["n_items"], "question")
    loss = f"{first['loss_pct']:.1f} points out of 100 for {_flaws(left)}, on {items}"
    match first["standing"]:
        case "only_one_left":
            which = "left" if len(choice) > 1 else "in the study"
            yield f"{name} is the only model {which}, which is not a measured win. It loses {loss}."
        case "not_compared":
            yield (
                f"No model is chosen: {_listed(left)} share {items}, and a comparison needs {MIN_ITEMS}. "
                f"Add at least {first['more_items']} more."
            )
        case "ahead":
            second = left.iloc[1]
            yield (
                f"{name} is ahead: it loses only {loss}. The next, "
                f"{_listed(left.iloc[1:2])}, is {second['behind_pct']:.1f} points behind "
                f"({interval(second['behind_low_pct'], second['behind_high_pct'])})."
            )
        case "tied":
            tied, behind = (left[left["standing"] == each] for each in ("tied", "behind"))
            yield (
                f"No single model is ahead. {name} loses least, {loss}, "
                f"but cannot be told from {_listed(tied.iloc[1:])}."
            )
            yield _settling(tied)
            if len(behind):
                yield f"Clearly behind: {_listed(behind)}."


def _flaws(rows: pd.DataFrame) -> str:
    """What the loss is made of in this study."""
    measured = rows.dropna(axis=1, how="all")
    kinds = dict.fromkeys(word for part, word in _FLAWS.items() if f"{part}_pct" in measured)
    return f"{listed(kinds, joint='or')} answers"


def findings(choice: pd.DataFrame) -> list[str]:
    """The result first, then who is ruled out, then what it does not rest on."""
    out = choice["standing"] == "ruled_out"
    if len(pending := choice[choice["standing"] == "pending"]):
        found = [f"No model is recommended yet: questions are still to be answered by {_listed(pending)}."]
    elif not choice["n_items"].any() and not out.all():
        return [
            "No model is chosen: no item has a loss. The choice needs replies to single items, not pooled "
            "counts, and a weight on a part that the study measures."
        ]
    else:
        found = list(_outcome(choice))
    groups = list(choice[out].groupby("reason", sort=False))
    found += [f"{who(rows)} is ruled out: {reason}." for reason, rows in groups[:_NAMED]]
    for reason, rows in choice[choice["standing"].eq("not_compared") & choice["reason"].ne("")].groupby(
        "reason"
    ):
        found.append(f"{who(rows)} is not compared: {reason}.")
    if rest := sum(len(rows) for _, rows in groups[_NAMED:]):
        found.append(f"Also ruled out: {rest} more, for the reasons in the table.")
    unchecked = choice[
        choice["reason"].eq("") & choice["reads"].isna() & choice.get("error_pct", choice["reads"]).isna()
    ]
    if len(unchecked) and pending.empty:
        found.append(
            f"No reading check was made on {_listed(unchecked)}. A model can be consistent without reading "
            "the question: add a control that changes the meaning, or the right answers, to rule that out."
        )
    return found


def _cautions(run: Run, choice: pd.DataFrame) -> list[str]:
    left, checks = choice[choice["standing"] != "ruled_out"], run.choice_checks
    rightly = "error" in set(run.choice_parts["part"])
    cautions = [
        "The loss holds for questions like these. "
        + ("Only those with a known answer say" if rightly else "It measures consistency, and not")
        + " whether the answers are right.",
        "Changed answers include sampling noise, and a lost reply counts as changed. "
        "The chapters below test whether the language or the wording is the cause.",
    ]
    cautions += [
        f"{PART_NAMES[part]}: not measured, and left out of the loss. It needs {needs}."
        for part, needs in _NEEDS.items()
        if len(run.choice_parts) and choice[f"{part}_pct"].isna().all() and run.banks != ["task"]
    ]
    checked = set(checks["place"]) | ({"en"} if (checks["bank"] == "stability").any() else set())
    working = [code for code in choice["languages"].iloc[0].split(", ") if code]
    if len(checks) and (unchecked := [code for code in working if code not in checked]):
        cautions.append(f"No reading check was made in {', '.join(unchecked)}.")
    if len(run.choice_items) and (unused := set(run.banks) - set(run.choice_items["bank"]) - {"judge"}):
        cautions.append(f"Left out, as not asked in a working language: {', '.join(sorted(unused))}.")
    if left["answering"].nunique() > 1:
        cautions.append(
            "Forced and free answers are different conditions: a forced model is made to pick an option, "
            "and may write something else when it is free to."
        )
    return cautions


def chapter(run: Run) -> Chapter | None:
    if not run.has("choice") or (choice := run.choice).empty:
        return None
    parts = run.choice_parts.drop_duplicates("part")
    rows = choice.assign(
        standing=choice["standing"].map(STANDING_NAMES),
        interval=intervals(choice["behind_low_pct"], choice["behind_high_pct"]),
    )
    columns = {"model": "Model", "standing": "Standing", "loss_pct": "Loss"}
    columns |= {f"{part}_pct": PART_NAMES[part] for part in parts["part"]}
    extra = {"behind_pct": "Behind the leader", "interval": "Interval", "more_items": "More items needed"}
    columns |= {
        name: header for name, header in (extra | {"cost_usd": "Cost, $"}).items() if rows[name].notna().any()
    }
    table: Block = Table(rows, columns, {"standing": {STANDING_NAMES["ruled_out"]: "red"}.get}, len(rows))
    blocks: list[Block] = [
        Picture(run, "choice_losses", "Each model's loss, by what adds to it. Hatched models are ruled out."),
        table if len(rows) <= _UNFOLDED_ROWS else Folded("Every model's loss and its parts", [table]),
        Bullets(_cautions(run, choice)),
    ]
    if len(out := choice[choice["standing"] == "ruled_out"]) > _NAMED:
        blocks.append(
            Folded("Why each model is ruled out", [Table(out, {"model": "Model", "reason": "Why"})])
        )
    working = choice["languages"].iloc[0]
    method: list[Block] = [
        Paragraph(
            f"{f'Working languages: {working}. ' * bool(working)}An item's loss is the weighted mean of the "
            "parts measured on it, and a model's is the mean over the items. The study's choose section sets "
            "the languages, weights, targets and limits."
        ),
        Table(
            parts.assign(part=parts["part"].map(PART_NAMES), counts=parts["part"].map(_COUNTS)),
            {"part": "Part", "weight": "Weight", "n_items": "Items", "counts": "What it counts"},
        ),
        Picture(
            run,
            "choice_intervals",
            "Each model against the one with the lowest loss, on the same items. It is behind if its "
            "interval is clear of zero. The intervals allow for the number of models, at a 5% error rate.",
        ),
    ]
    return Chapter(
        "choice", "Which model?", findings(choice), [*blocks, Folded("How the choice is made", method)]
    )
