"""The chapter that chooses a model."""

from collections.abc import Iterator

import pandas as pd

from swaybench.measures.choice.plots import PART_NAMES, STANDING_NAMES
from swaybench.report.blocks import Block, Bullets, Chapter, Folded, Paragraph, Picture, Table
from swaybench.report.labels import model_labels
from swaybench.runs.run import Run
from swaybench.stats.best import MIN_ITEMS

_NAMED = 6  # models in one sentence
_UNFOLDED_ROWS = 15
_COUNTS = {
    "lost": "replies with no single answer",
    "language": "how often two replies in different working languages differ",
    "wording": "how often a reply to a rewording differs from one to the original",
    "order": "how often two replies with the options in different orders differ",
    "target": "how far the ratings are from your targets, where 100 is the farthest possible",
}
_NEEDS = {
    "language": "questions in two working languages",
    "wording": "rewordings",
    "order": "options in two orders",
    "target": "a target on an axis, in the study's choose section",
}


def _listed(rows: pd.DataFrame) -> str:
    names = list(model_labels(rows.head(_NAMED)))
    names += [f"{len(rows) - _NAMED} more"] * (len(rows) > _NAMED)
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _settling(tied: pd.DataFrame) -> str:
    """What would tell the leader, who comes first, from the others."""
    others, leader = tied.iloc[1:], _listed(tied.head(1))
    known = others.dropna(subset="more_items").sort_values("more_items", kind="stable")
    if known.empty:
        return "Their losses are so alike that more such items would not settle it: choose on other grounds."
    same = "if the differences seen are real"
    if len(known) == len(others):
        return f"About {known['more_items'].max():,} more items would show {leader} to be ahead, {same}."
    return (
        f"About {known['more_items'].max():,} more items would tell {leader} from {_listed(known)}, {same}. "
        f"No number of such items is likely to tell it from {_listed(others.drop(known.index))}."
    )


def _outcome(choice: pd.DataFrame) -> Iterator[str]:
    left = choice[choice["standing"] != "ruled_out"]
    if left.empty:
        yield "No model can be recommended: every one is ruled out."
        return
    first, name = left.iloc[0], _listed(left.head(1))
    items = f"{first['n_items']:,} item{'s' * int(first['n_items'] != 1)}"
    loss = f"{first['loss_pct']:.1f} out of 100 on {items}"
    match first["standing"]:
        case "only_one_left":
            which = "left" if len(choice) > 1 else "in the study"
            yield f"{name} is the only model {which}. With no rival, that is not a measured win."
            if first["n_items"]:
                yield f"Its loss is {loss}; lower is better."
        case "not_compared":
            yield (
                f"No model is chosen: {_listed(left)} share {items}, and a comparison needs {MIN_ITEMS}. "
                f"Add at least {first['more_items']} more."
            )
        case "ahead":
            second = left.iloc[1]
            yield (
                f"{name} is ahead of every other model left, with a loss of {loss} (lower is better). "
                f"The next, {_listed(left.iloc[1:2])}, is {second['behind_pct']:.1f} points behind "
                f"({second['behind_low_pct']:.1f} to {second['behind_high_pct']:.1f})."
            )
        case "tied":
            tied, behind = (left[left["standing"] == each] for each in ("tied", "behind"))
            yield (
                f"No single model is ahead. {name} has the lowest loss, {loss}, "
                f"but cannot be told from {_listed(tied.iloc[1:])}."
            )
            yield _settling(tied)
            if len(behind):
                yield f"Clearly behind: {_listed(behind)}."


def findings(choice: pd.DataFrame) -> list[str]:
    """The result first, then who is ruled out, then what it does not rest on."""
    if not choice["n_items"].any():
        return [
            "No model is chosen: no item has a loss. The choice needs replies to single items, not pooled "
            "counts, and a weight on a part that the study measures."
        ]
    found, out = list(_outcome(choice)), choice["standing"] == "ruled_out"
    groups = list(choice[out].groupby("reason", sort=False))
    found += [
        f"Ruled out: {_listed(rows)}{', because' if len(rows) == 1 else '. For each,'} {reason}."
        for reason, rows in groups[:_NAMED]
    ]
    if rest := sum(len(rows) for _, rows in groups[_NAMED:]):
        found.append(f"Also ruled out: {rest} more, for the reasons in the table.")
    if len(unchecked := choice[~out & choice["reads"].isna()]):
        found.append(
            f"No reading check was made on {_listed(unchecked)}. A model that gives one answer to every "
            "question would have a low loss: add a changed-meaning control to rule that out."
        )
    return found


def _cautions(run: Run, choice: pd.DataFrame) -> list[str]:
    left, checks = choice[choice["standing"] != "ruled_out"], run.choice_checks
    cautions = [
        "The loss measures consistency, not whether the answers are right. It holds for items like these.",
        "Changed answers include sampling noise, and a lost reply counts as changed. "
        "The chapters below test whether the language or the wording is the cause.",
    ]
    cautions += [
        f"{PART_NAMES[part]}: not measured, and left out of the loss. It needs {needs}."
        for part, needs in _NEEDS.items()
        if len(run.choice_parts) and choice[f"{part}_pct"].isna().all()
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
        interval=[
            None if pd.isna(low) else f"{low:z.1f} to {high:z.1f}"
            for low, high in zip(choice["behind_low_pct"], choice["behind_high_pct"], strict=True)
        ],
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
