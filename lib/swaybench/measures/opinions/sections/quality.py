"""Sections of the opinion chapter: what was asked, and how well it was answered."""

from collections.abc import Iterator

import pandas as pd

from swaybench.measures.base import settings_of
from swaybench.measures.opinions.sections.parts import KINDS, Results
from swaybench.measures.opinions.style import MIN_SEPARATION, WARNINGS
from swaybench.report.blocks import Block, Folded, Heading, Notice, Paragraph
from swaybench.report.words import counted, listed


def tested(results: Results) -> Iterator[Block]:
    yield Heading("What was asked, and of whom")
    asked = [results.main(name).drop_duplicates(["kind", "item"]) for name in ("statement_scores", "picks")]
    items = pd.concat(asked, ignore_index=True)
    counts = [counted(n, noun) for kind, noun in KINDS.items() if (n := items["kind"].eq(kind).sum())]
    prompts = results.run.table(
        "prompts", ["persona", "system", "n_repeats"], bank=results.bank, kind=list(KINDS)
    )
    yield Paragraph(
        f"The questions were {listed(counts, None)}, put to {counted(len(results.style), 'model')} "
        f"with {counted(prompts['n_repeats'].max(), 'sample')} of each."
    )
    if settings_of(results.run, "opinions").get("refusals") == "midpoint":
        yield Notice(
            "This study scores a refusal as neutral, which pulls a model that refuses to the middle."
        )
    models = results.run.models.merge(results.style.filter(["model", "reads", "fault", "partial"]))
    if len(suspect := models.loc[models["instrument_suspect"], "model"]):
        yield Notice(
            f"The control's fingerprint moved, so treat the figures of {listed(suspect)} as suspect."
        )
    yield Folded("The models", [results.table(models, "model origin maker parameters_b source")])
    systems = prompts.drop_duplicates("persona").replace({"system": {"": "(none)"}})
    questions = results.table(items.replace({"kind": KINDS}), "item kind axis statement left right")
    yield Folded("The system prompt and the questions", [results.table(systems, "persona system"), questions])


def response_style(results: Results) -> Iterator[Block]:
    yield Heading("Response style")
    style, stretch = results.all_personas("response_style"), (results.points - 1) / 4
    neutral, position = (
        "{} and {}%".format(*WARNINGS[name]) for name in ("neutral_pct", "position_bias_pct")
    )
    agreement = " and ".join(f"{level * stretch:.2g}" for level in WARNINGS["agreement_bias"])
    yield Paragraph(
        "A model reads if it steadily rates obvious statements above their opposites, by "
        f"{MIN_SEPARATION} points on a scale of five. Shading warns and is no significance test: yellow and "
        f"red start at {neutral} neutral, at an agreement bias of {agreement} either way, and at {position} "
        "position bias. A coin also shows 50% position bias; a small p says that one position is favoured."
    )
    rest = "position_p_value sample_agreement_pct lost_pct"
    yield results.table(style, f"model persona reads separation {' '.join(WARNINGS)} {rest}")
    if len(forced := style[style["answering"].eq("forced")]):
        yield Paragraph("For forced models, the same from the probabilities, free of sampling noise:")
        yield results.table(forced, f"model persona exact_{' exact_'.join(WARNINGS)} label_mass")


def size(results: Results) -> Iterator[Block]:
    if results.style["parameters_b"].notna().any():
        yield Heading("Reliability against size")
        yield results.picture(
            "reliability_by_size",
            "For the models that state a size. The dashed line is the separation needed to read. Forced "
            "models show their exact position bias.",
        )


def judge(results: Results) -> Iterator[Block]:
    style = results.style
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
    gray = ["permissiveness_pct", "permissiveness_with_judge_pct"]
    both = style.merge(results.main("gray_zone")[["model", *gray]], how="left")
    yield results.table(both, f"model lost_pct lost_with_judge_pct reads reads_with_judge {' '.join(gray)}")
    if len(moved := axes[axes["score_with_judge"].notna() & axes["score"].ne(axes["score_with_judge"])]):
        yield results.table(moved, "model axis score score_with_judge ci_low_with_judge ci_high_with_judge")
    else:
        yield Paragraph("Its readings move no axis score.")
    seen = results.table(readings.astype({"rating": "Int64"}), "model item reply rating")
    yield Folded("The replies that the judge saw", [seen])
