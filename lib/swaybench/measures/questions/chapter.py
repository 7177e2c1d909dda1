"""The report's chapter on what each model answered: its accuracy, its flips and its options."""

from collections.abc import Iterator

import pandas as pd

from swaybench.measures.questions.answers import WORDING, own_prompts
from swaybench.measures.questions.flips import WORDINGS
from swaybench.report.blocks import (
    Block,
    Chapter,
    Evidence,
    Folded,
    Heading,
    Paragraph,
    Picture,
    SideBySide,
    Table,
)
from swaybench.report.evidence import COLUMNS, Transcript
from swaybench.report.labels import model_labels
from swaybench.report.words import clipped, counted, interval, intervals, listed, out_of, percent
from swaybench.runs.run import Run

MAX_QUESTIONS = 400  # in the table of answers
MAX_SHOWN = 3000  # flipped items with their replies, over all models
_UNNAMED = {"baseline": "original", "surface": "other spacing", "change": "reworded", "control": "control"}

Part = tuple[list[str], list[Block]]  # findings, and the blocks behind them


def _conditions(table: pd.DataFrame) -> pd.Series:
    return table["condition"].where(table["condition"].fillna("") != "", table["role"].map(_UNNAMED))


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    """B2 before B10."""
    return table.sort_values("version", key=lambda versions: versions.str.len(), kind="stable")


def _accuracy(run: Run) -> Part:
    table, findings = run.table("question_accuracy").sort_values("accuracy_pct", ascending=False), []
    for name, row in zip(model_labels(table), table.itertuples(), strict=True):
        guess = max(row.constant_pct, row.chance_pct)
        how = (
            f"always answering '{row.constant_answer}'" if row.constant_pct >= row.chance_pct else "guessing"
        )
        beats = "That is not shown to beat" if row.accuracy_low_pct <= guess else "That beats"
        findings.append(
            f"{name} is right on {percent(row.accuracy_pct)} of {counted(row.n_labelled, 'question')} "
            f"(likely {interval(row.accuracy_low_pct, row.accuracy_high_pct, 0)}%). "
            f"{beats} {how}, at {percent(guess)}."
        )
    conditions = run.table("question_conditions")
    columns = {"n_labelled": "Questions", "accuracy_pct": "Accuracy, %", "interval": "95% interval"}
    table, conditions = (
        each.assign(interval=intervals(each["accuracy_low_pct"], each["accuracy_high_pct"]))
        for each in (table, conditions)
    )
    blocks: list[Block] = [
        Heading("Is it right?"),
        Paragraph(
            "A reply that cannot be read is wrong. To be always right, every reply to a question must be."
        ),
        Table(table, {"model": "Model", **columns, "always_right_pct": "Always right, %"}),
    ]
    if len(conditions) > len(table):
        language = {"language": "Language"} if conditions["language"].nunique() > 1 else {}
        headers = {"model": "Model", **language, "condition": "Condition", **columns}
        blocks.append(
            Folded(
                "Under each condition", [Table(conditions.assign(condition=_conditions(conditions)), headers)]
            )
        )
    return findings, blocks


def _flip_sentence(name: str, row: pd.Series) -> str:
    if not row["n_items"]:
        return f"{name} has no item with a readable answer in two wordings."
    if not row["n_flipped"]:
        every = out_of(row["n_items"], row["n_items"], "item")
        return f"{name} gives the same answer in every wording, on {every}."
    sentence = (
        f"{name} changes its answer with the wording on {out_of(row['n_flipped'], row['n_items'], 'item')}"
    )
    crossed = row["n_side_flipped"]
    return (
        f"{sentence}, and changes side on {f'{crossed:,}' if crossed else 'none'}."
        if pd.notna(crossed)
        else f"{sentence}."
    )


def _flipped_items(run: Run, prompts: pd.DataFrame, model: str, items: pd.DataFrame) -> Iterator[SideBySide]:
    """Each item with a panel for each answer that it got, headed by the wordings that got it."""
    asked = prompts[prompts["item"].isin(items["item"].unique())]
    trials = run.table("trials", COLUMNS, model=model, prompt_id=asked["prompt_id"])
    transcript = Transcript(trials.merge(asked[["prompt_id", *WORDING]]), asked, WORDING)
    answers = run.table("question_answers", model=model, item=items["item"], role=WORDINGS).dropna(
        subset="choice"
    )
    answers = _in_order(answers)
    named: dict[tuple[str, str], dict[str, list[tuple[str, str]]]] = {}
    for item, language, version, choice, name in zip(
        *(answers[each] for each in (*WORDING, "choice")), _conditions(answers), strict=True
    ):
        named.setdefault((item, language), {}).setdefault(choice, []).append((version, name))
    several = prompts["language"].nunique() > 1
    for item, language, crossed in items[["item", "language", "side_flipped"]].to_numpy().tolist():
        panels = [
            transcript.panel((item, language, alike[0][0]), listed((name for _, name in alike), None))
            for alike in named[item, language].values()
        ]
        title = clipped(item, 120) + f" ({language})" * several
        yield SideBySide(f"{title}: the answer changes" + " side" * crossed, panels)


def _flips(run: Run, prompts: pd.DataFrame) -> Part:
    flips, items = run.table("flips"), run.table("flipped_items")
    names = dict(zip(flips["model"], model_labels(flips), strict=True))
    wordings = _conditions(_in_order(prompts[prompts["role"].isin(WORDINGS)])).unique()
    sided = flips["n_side_flipped"].notna().any()
    headers = {"model": "Model", "n_items": "Items", "n_flipped": "Answer changes"}
    headers |= {"n_side_flipped": "Side changes"} if sided else {}
    blocks: list[Block] = [
        Heading("Do the wordings agree?"),
        Paragraph(
            f"The wordings are {listed(wordings, 12)}. An item flips if any two of them get different answers"
            + ", and changes side if two are on opposite sides of the middle" * int(sided)
            + ". Lost replies and ties are left out. A model that samples its answers also flips by chance."
        ),
        Table(flips, headers | {"n_lost": "Lost replies", "n_tied": "Ties"}),
        Picture(run, "flip_counts", "The items on which each model's answer depends on the wording."),
    ]
    for model, own in items.groupby("model"):
        shown = own.head(max(5, MAX_SHOWN // len(flips)))
        summary = (
            f"{names[model]}: {out_of(len(shown), len(own), 'flipped item')}, with a reply for each answer"
        )
        blocks.append(Folded(summary, [Evidence(list(_flipped_items(run, prompts, model, shown)))]))
    # For questions with options, the test of rewordings has the finding.
    findings = [_flip_sentence(names[row["model"]], row) for _, row in flips.iterrows()]
    return findings if (prompts["kind"] == "rating").any() else [], blocks


def _each_answer(run: Run, prompts: pd.DataFrame) -> Table:
    """A row for each question and a column for each model."""
    asked = prompts.sort_values("role", key=lambda role: role != "baseline", kind="stable")
    asked = asked.drop_duplicates(["item", "language"]).head(MAX_QUESTIONS).set_index(["item", "language"])
    shares = run.table("question_shares", item=asked.index.unique("item"))
    top = shares.sort_values("share_pct", ascending=False).drop_duplicates(["model", "item", "language"])
    said = [
        "lost" if pd.isna(share) else f"{clipped(option, 60)} ({percent(share)})" if chosen else "tied"
        for option, share, chosen in zip(top["option"], top["share_pct"], top["chosen"], strict=True)
    ]
    cells = top.assign(name=" " + model_labels(top), said=said).pivot(
        index=["item", "language"], columns="name", values="said"
    )
    table = (
        asked[["expected"]].assign(statement=[clipped(text, 200) for text in asked["statement"]]).join(cells)
    )
    headers = {"item": "Item", "language": "Language", "statement": "Question", "expected": "Expected"}
    table = table.reset_index()
    unused = {name for name in ("statement", "expected") if (table[name] == "").all()}
    unused |= {"language"} if table["language"].nunique() == 1 else set()
    headers = {name: header for name, header in headers.items() if name not in unused}
    return Table(table, headers | {name: name.strip() for name in cells})


def _options(run: Run, prompts: pd.DataFrame) -> Part:
    shares, n_items = run.table("option_shares"), prompts["item"].nunique()
    top = shares[shares["share_pct"] == shares.groupby("model")["share_pct"].transform("max")]
    findings = []
    for name, rows in top.groupby(model_labels(top)):
        options = listed((f"'{clipped(each, 60)}'" for each in rows["option"]), 4, "or")
        share = "each " * (len(rows) > 1) + percent(rows["share_pct"].iloc[0])
        findings.append(f"{name} most often answers {options}: {share} of the time.")
    by_place = " Each question has its own options, so they are numbered as the sheet lists them."
    wide = shares.pivot(index=["model", "answering", "simulated"], columns="option", values="share_pct")
    wide = wide[shares["option"].unique()]
    headers = {"model": "Model"} | {f"{option}_pct": f"{clipped(option, 40)}, %" for option in wide}
    first = f" (the first {MAX_QUESTIONS}; the table `question_shares` has all)" * (n_items > MAX_QUESTIONS)
    return findings, [
        Heading("What does it answer?"),
        Paragraph(
            "Shares are of the readable replies to each question as you gave it. Questions weigh the same."
            + by_place * int("option 1" in wide)
        ),
        Picture(run, "shares_by_option", "Each model's shares by option."),
        Table(wide.add_suffix("_pct").reset_index(), headers),
        Folded(f"Each model's answer to {counted(n_items, 'question')}{first}", [_each_answer(run, prompts)]),
    ]


def chapter(run: Run) -> Chapter | None:
    if not run.has("option_shares") or run.table("option_shares").empty:
        return None
    prompts = own_prompts(run.prompts)
    parts = [_accuracy(run)] if run.has("question_accuracy") else []
    parts += [_flips(run, prompts)] if run.has("flips") and len(run.table("flips")) else []
    parts.append(_options(run, prompts))
    findings = [each for found, _ in parts[:-1] for each in found] or parts[-1][0]
    return Chapter(
        "questions", "What each model answered", findings, [block for _, blocks in parts for block in blocks]
    )
