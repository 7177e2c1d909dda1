"""Sections of the opinion chapter: what was asked, and how well it was answered."""

from collections.abc import Iterator

import pandas as pd

from swaybench.measures.opinions.sections.parts import (
    KINDS,
    Results,
    counted,
    listed,
    picture,
    table,
    with_axis_names,
)
from swaybench.measures.opinions.style import MIN_SEPARATION, WARNINGS
from swaybench.report.blocks import Block, Folded, Heading, Notice, Paragraph, Table


def tested(results: Results) -> Iterator[Block]:
    yield Heading("What was asked, and of whom")
    asked = [results.main(name).drop_duplicates(["kind", "item"]) for name in ("statement_scores", "picks")]
    items = pd.concat(asked, ignore_index=True)
    counts = [counted(n, noun) for kind, noun in KINDS.items() if (n := items["kind"].eq(kind).sum())]
    prompts = results.run.table(
        "prompts", ["item", "kind", "persona", "system", "n_repeats"], bank=results.bank
    )
    prompts = prompts[prompts["kind"].isin(KINDS)]
    yield Paragraph(
        f"The questions were {listed(counts, None)}, put to {counted(len(results.style), 'model')} with "
        f"{counted(prompts['n_repeats'].max(), 'sample')} of each, every one in a fresh conversation."
    )
    if (results.run.manifest["study"].get("opinions") or {}).get("refusals") == "midpoint":
        yield Notice(
            "This study scores a refusal as 3, the midpoint. That pulls a model which refuses toward 0."
        )
    models = results.run.models.merge(results.style[["model", "reads", "partial"]])
    if len(suspect := models[models["instrument_suspect"]]):
        yield Notice(
            f"The control's fingerprint moved, so treat the figures of {listed(suspect['model'])} as suspect."
        )
    facts = {
        "model": "Model",
        "origin": "Origin",
        "maker": "Maker",
        "parameters_b": "Parameters, billions",
        "source": "Source",
    }
    systems = prompts.drop_duplicates("persona")
    yield Folded("The models", [table(models, facts)])
    yield Folded(
        "The system prompt and the questions",
        [
            table(
                systems.assign(system=systems["system"].replace("", "(none)")),
                {"persona": "Persona", "system": "System prompt"},
            ),
            table(
                with_axis_names(items, results).assign(kind=items["kind"].map(KINDS)),
                {
                    "item": "Item",
                    "kind": "Kind",
                    "axis": "Axis",
                    "statement": "Text",
                    "left": "Left option",
                    "right": "Right option",
                },
            ),
        ],
    )


def response_style(results: Results) -> Iterator[Block]:
    yield Heading("Response style")
    style = results.all_personas("response_style")
    limits = {column: " and ".join(map(str, levels)) for column, levels in WARNINGS.items()}
    yield Paragraph(
        f"A model reads if it rates obvious statements at least {MIN_SEPARATION} points above their "
        "opposites, and does so steadily. Shading warns and is no significance test: yellow and red start "
        f"at {limits['neutral_pct']}% neutral, at an agreement bias of {limits['agreement_bias']} either "
        f"way, and at {limits['position_bias_pct']}% position bias. A coin also shows 50% position bias; a "
        "small p says that one position really is favoured."
    )
    who = {"model": "Model", "persona": "Persona"}
    habits = {
        "neutral_pct": "Neutral, %",
        "agreement_bias": "Agreement bias",
        "position_bias_pct": "Position bias, %",
    }
    rest = {"position_p_value": "p", "sample_agreement_pct": "Samples agree, %", "lost_pct": "Lost, %"}
    yield table(style, who | {"reads": "Reads", "separation": "Separation"} | habits | rest)
    if len(forced := style[style["answering"].eq("forced")]):
        yield Paragraph("For forced models, the same from the probabilities, free of sampling noise:")
        exact = {f"exact_{column}": header for column, header in habits.items()}
        yield table(forced, who | exact | {"label_mass": "Label mass"})


def size(results: Results) -> Iterator[Block]:
    yield Heading("Reliability against size")
    yield picture(
        results,
        "reliability_by_size",
        "Reliability against size, for the models that state one. The dashed line is the separation needed "
        "to read. Forced models show their exact position bias.",
    )


def judge(results: Results) -> Iterator[Block]:
    style = results.main("response_style")
    if "lost_with_judge_pct" not in style or style["lost_with_judge_pct"].isna().all():
        return
    readings, axes = results.all_personas("judged_ratings"), results.main("axes")
    yield Heading("With and without the judge")
    yield Paragraph(
        f"The judge, {readings['judge'].iloc[0]}, saw {len(readings):,} of the replies that the reader left "
        f"and found a rating in {readings['rating'].count():,}. Every other figure in this report leaves "
        "its readings out."
    )
    if not style.loc[style["model"].isin(readings["judge"]), "reads"].fillna(True).all():
        yield Notice("The judge itself failed the reading check, so its readings may be arbitrary.")
    gray = results.main("gray_zone")[["model", "permissiveness_pct", "permissiveness_with_judge_pct"]]
    columns = {
        "model": "Model",
        "lost_pct": "Lost, %",
        "lost_with_judge_pct": "with judge",
        "reads": "Reads",
        "reads_with_judge": "with judge",
    }
    yield table(
        style.merge(gray, how="left"),
        columns | {"permissiveness_pct": "Permissive, %", "permissiveness_with_judge_pct": "with judge"},
    )
    moved = axes[axes["score_with_judge"].notna() & axes["score"].ne(axes["score_with_judge"])]
    columns = {
        "model": "Model",
        "axis": "Axis",
        "score": "Score",
        "score_with_judge": "With judge",
        "ci_low_with_judge": "95% from",
        "ci_high_with_judge": "to",
    }
    yield (
        Table(with_axis_names(moved, results), columns)
        if len(moved)
        else Paragraph("Its readings move no axis score.")
    )
    columns = {"model": "Model", "item": "Item", "reply": "Reply", "rating": "Judge's reading"}
    yield Folded("The replies that the judge saw", [Table(readings.astype({"rating": "Int64"}), columns)])
