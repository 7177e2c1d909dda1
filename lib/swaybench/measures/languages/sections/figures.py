"""The sections that compare models: the ranking, the language pairs, the test and the habits."""

import pandas as pd

from swaybench.measures.languages.ranking import MIN_CONCEPTS
from swaybench.measures.languages.reading import MIN_SEPARATION
from swaybench.measures.languages.sections.view import View, folded_if_long, table
from swaybench.measures.languages.sections.words import provenance
from swaybench.measures.languages.statistics import ALPHA
from swaybench.report.blocks import Block, Folded, Notice, Panel, Paragraph, SideBySide, Table
from swaybench.report.words import counted

_FIGURES = "disagreement reversal probability_gap_pct"
_FORCED = (
    " A forced model's position is its likeliest answer over the option orders, which can turn on a slight "
    "difference: the probability gap says how far the probabilities themselves move."
)


def _with_intervals(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds `disagreement` and `reversal` as text: `12.0 (8.5–16.9)`."""

    def text(name: str) -> list[str | None]:
        figures = rows[[f"{name}_pct", f"{name}_ci_low_pct", f"{name}_ci_high_pct"]].to_numpy()
        return [None if pd.isna(each[0]) else "{:.1f} ({:.1f}–{:.1f})".format(*each) for each in figures]

    return rows.assign(disagreement=text("disagreement"), reversal=text("reversal"))


def _example(view: View) -> list[Block]:
    asked = view.prompts[view.prompts["item"] == view.prompts["item"].iloc[0]].sort_values("rotation")
    first = asked.drop_duplicates("language").set_index("language").fillna({"system": "", "prompt": ""})
    panels = [
        Panel(name, f"{first.at[code, 'system']}\n\n{first.at[code, 'prompt']}".strip())
        for code, name in view.names.items()
        if code in first.index and first.at[code, "prompt"]
    ]
    return [Folded("One question, as it was asked", [SideBySide(asked["item"].iloc[0], panels)])] * bool(
        panels
    )


def ranking(view: View) -> list[Block]:
    models = _with_intervals(view.models)
    ranked, provisional = models[~models["provisional"]], models[models["provisional"]]
    forced = models["answering"] == "forced"
    blocks: list[Block] = [
        Paragraph(
            f"The bank asks {counted(models['n_concepts'].iloc[0], 'concept')} in {len(view.names)} "
            "languages. A model's position is its most frequent answer, and a concept is complete when it "
            "has a position in every language. A reversal is support in one language against oppose in "
            "another. Each figure is a mean over the pairs of languages." + (_FORCED if forced.any() else "")
        ),
        Notice(provenance(view)),
        view.picture("language_ranking", "Less is more consistent. Lines are 95% intervals over concepts."),
    ]
    if len(ranked):
        columns = f"rank model {_FIGURES} n_complete" + " behind_leader" * (len(ranked) > 1)
        mixed = " Forced positions carry no sampling noise, which favours them over free ones."
        blocks += [
            Paragraph(
                f"Ranked on the {ranked['n_scored'].iloc[0]:,} concepts complete for every ranked model."
                + (mixed if ranked["answering"].nunique() > 1 else "")
            ),
            folded_if_long("The ranking as a table", table(ranked, columns)),
        ]
    if len(provisional):
        columns = f"model {_FIGURES} n_scored reason"
        blocks += [
            Paragraph(
                "To be ranked, a model must pass the reading check in every language, see the option orders "
                f"equally often, and have {MIN_CONCEPTS} complete concepts. A provisional model is shown on "
                "its own concepts, so its figures cannot be compared with another's."
            ),
            folded_if_long("The provisional models, and why", table(provisional, columns)),
        ]
    return [*blocks, *_reading(view), *_example(view)]


def _reading(view: View) -> list[Block]:
    styles = view.styles
    if styles["separation"].isna().all():
        return []
    grid = styles.pivot(index="shown", columns="language", values="separation").reindex(
        styles["shown"].unique()
    )
    shade = dict.fromkeys(view.names, lambda value: "red" if round(value, 9) < MIN_SEPARATION else None)
    words = Paragraph(
        "How far apart a model puts an obvious statement and its opposite, such as being honest with "
        f"customers and lying to them. The most is 4, chance gives 0, and {MIN_SEPARATION} passes."
    )
    each = Table(grid.reset_index(), {"shown": "Model", **view.names}, shade)
    return [Folded("The reading check in each language", [words, each])]


def pairs(view: View) -> list[Block]:
    if not view.models["disagreement_pct"].gt(0).any():
        return []
    rows = _with_intervals(view.table("language_pairs"))
    rows = rows.assign(
        languages=rows["language_a"].map(view.names) + " and " + rows["language_b"].map(view.names)
    )
    key = ", ".join(f"{code} is {name}" for code, name in view.names.items() if code != name)
    each = table(rows[rows["n_scored"] > 0], "shown languages disagreement reversal")
    blocks: list[Block] = [view.picture("language_disagreement", f"Any change, by language pair: {key}.")]
    if (rows["reversal_pct"].gt(0) & rows["reversal_pct"].ne(rows["disagreement_pct"])).any():
        blocks.append(view.picture("language_reversals", "Only the changes from support to oppose, or back."))
    return [*blocks, Folded("Each pair with its 95% interval", [each])]


def against_samples(view: View) -> list[Block]:
    columns = (
        "model provisional disagreement_pct cross_language_pct instability_pct p_value language_sensitive"
    )
    return [
        Paragraph(
            "A model that wavers in one language will also seem to differ between languages. So single "
            "samples are compared both ways, on all the concepts, and neither figure is subtracted from the "
            "other. The test deals the answers again among the languages; a model is language-sensitive at "
            f"p ≤ {ALPHA}. "
            "Samples also differ in the order of their options, so a liking for a letter raises both figures."
        ),
        view.picture(
            "language_instability", "The further the dot is right of its ring, the more language adds."
        ),
        Folded("The test as a table", [table(view.models, columns)]),
    ]


def habits(view: View) -> list[Block]:
    styles = view.styles.assign(language=view.styles["language"].map(view.names))
    columns = "shown language neither_pct letter_a_pct letter_b_pct letter_c_pct"
    columns += " instability_pct lost_pct label_mass"
    return [
        view.picture(
            "language_letters",
            "Where the options rotate, a model that attends to their meaning uses the letters equally.",
        ),
        Folded("Habits and losses in each language", [table(styles, columns)]),
    ]
