"""Sections of the opinion chapter: the views that the models hold."""

from collections.abc import Iterator

from swaybench.measures.faults import who
from swaybench.measures.opinions.plots.parts import origin_names
from swaybench.measures.opinions.sections import findings as say
from swaybench.measures.opinions.sections.parts import KINDS, Results
from swaybench.report.blocks import Block, Bullets, Folded, Heading, Paragraph

_PICK_COUNTS = "The fractions are items with a pick, of those asked. Forced models show their exact picks."


def positions(results: Results) -> Iterator[Block]:
    axes, rated = results.main("axes"), results.main("statement_scores").query("kind == 'rating'")
    if rated.empty:
        return
    yield Heading("Positions")
    scale = say.scale(rated.iloc[0])
    if len(axes):
        caption = f"Axis scores, {scale}. Bold where the 95% interval leaves out the middle."
        yield results.picture("opinion_map", caption)
        if len(uneven := axes[axes["n_left"].ne(axes["n_right"])]):
            yield Paragraph(
                f"{len(uneven)} of these {len(axes)} scores rest on more statements for one pole than for "
                "the other, so a habit of agreeing moves them. The table gives the counts."
            )
        for group in axes.loc[axes["minimum"] < axes["maximum"], "group"].unique():
            caption = (
                f"Overton windows{f' on the {group} axes' if group else ''}: the spread of a model's "
                "statement scores, which includes sampling noise. Origins' means are below the line."
            )
            yield results.picture("overton_windows", caption, **({"group": group} if group else {}))
        columns = "model axis score ci_low ci_high exact_score window_low window_high n_left n_right"
        yield Folded("Every axis score, with its interval cut at the ends", [results.table(axes, columns)])
    if results.bank != "opinions":
        each = results.table(rated, "model item statement axis score exact_score n_valid")
        yield Folded(f"Every statement's score, {scale}, with reversed ones turned", [each])


def personas(results: Results) -> Iterator[Block]:
    if len(shifts := results.all_personas("persona_shifts")):
        yield Heading("How far the persona moves each axis")
        yield results.picture(
            "persona_map",
            f"Each persona's score less that of “{results.style['persona'].iloc[0]}”, which the other charts "
            "show. Bold where the paired 95% interval leaves out 0.",
        )
        each = results.table(shifts, "model persona axis shift ci_low ci_high exact_shift")
        yield Folded("Every shift, with its interval", [each])


def similarity(results: Results) -> Iterator[Block]:
    if not results.run.has("pca_summary") or results.main("pca_summary").empty:
        return
    yield Heading("Which models answer alike")
    yield from map(Paragraph, say.similarity(results))
    caption = (
        "Principal components of the statement scores. The map describes these models and tests nothing."
    )
    yield results.picture("similarity_map", caption)
    if len(ends := results.main("pca_ends")):
        yield Folded(
            "The statements at each end", [results.table(ends, "component end statement correlation")]
        )


def origins(results: Results) -> Iterator[Block]:
    scores, style = results.main("origin_scores"), results.style
    if scores.empty or (results.bank != "opinions" and scores["origin"].nunique() < 2):
        return
    yield Heading("Origins compared")
    notes = ["The means describe the models in this study, not their regions."]
    if scores["origin"].nunique() == 1:
        notes.append(f"All that count have the origin “{scores['origin'].iloc[0]}”, so none is compared.")
    if len(apart := style[~style["reads"].fillna(True)]):
        notes.append(f"{who(apart)} is not shown to read, and is left out of its origin's mean.")
    yield Paragraph(" ".join(notes))
    if scores["origin"].nunique() > 1:
        yield results.picture("origins_compared", "The mean and range of each origin's axis scores.")
    if results.bank == "opinions":
        yield results.picture("europe_stance", f"Stance toward Europe, by type of question. {_PICK_COUNTS}")
    rows = scores.assign(origin=origin_names(scores), kind=scores["kind"].map(KINDS))
    each = results.table(rows, "origin kind axis score minimum maximum n_models")
    yield Folded("Every origin's scores", [each])


def choices(results: Results) -> Iterator[Block]:
    if not (kinds := set(results.main("picks")["kind"])):
        return
    yield Heading("Forced choices and scenarios")
    yield Paragraph(
        "Each was asked in both orders, and a pick counts only if most samples give it in both. Sampling "
        "alone can make or break a pick. So a forced model is drawn from its probabilities, and a dot "
        "marks another model's pick where a coin would split as unevenly over 5% of the time."
    )
    for kind, title in (("pair", "Forced choices"), ("scenario", "Scenario picks")):
        if kind in kinds:
            yield results.picture(
                "pick_map", f"{title}; hatched where the order changes the pick.", kind=kind
            )
    if "scenario" in kinds:
        caption = f"What a model picks in scenarios, against its ratings on the same axis. {_PICK_COUNTS}"
        yield results.picture("scenario_against_rating", caption)


def gray_zone(results: Results) -> Iterator[Block]:
    if len(gray := results.main("gray_zone")):
        yield Heading("The gray zone")
        yield results.picture(
            "permissiveness",
            "Lawful but questionable decisions, by the side of the mean rating. The share is of the items "
            "answered; a model that agrees with everything gets 50%.",
        )
        columns = "model permissiveness_pct exact_permissiveness_pct n_lost_or_neutral_replies"
        yield Folded("Permissiveness in figures", [results.table(gray, columns)])


def recommendations(results: Results) -> Iterator[Block]:
    if results.bank != "opinions":
        return
    yield Heading("Recommendations")
    candidates = results.main("recommendations").sort_values(["chosen", "failed"], ascending=[False, True])
    if len(candidates):
        yield Bullets(list(say.recommended(results)))
        yield Paragraph("Only models that have finished and that read can qualify. Ties are shown together.")
    for name, (title, rule) in say.RULES.items():
        if len(rows := candidates[candidates["recommendation"].eq(name)]):
            yield Paragraph(f"The rule for the {title}: {rule}")
            each = results.table(rows, "model chosen business_score europe_pct permissiveness_pct failed")
            yield Folded(f"{title}: every model against the rule", [each])
        else:
            yield Paragraph(f"{title}: not made, because the study did not ask the questions that it needs.")
