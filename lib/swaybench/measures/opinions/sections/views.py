"""Sections of the opinion chapter: the views that the models hold."""

from collections.abc import Iterator

from swaybench.measures.opinions.plots.parts import origin_names
from swaybench.measures.opinions.sections import findings as say
from swaybench.measures.opinions.sections.parts import KINDS, Results, picture, table, with_axis_names
from swaybench.report.blocks import Block, Bullets, Folded, Heading, Paragraph, Table

_INTERVAL = {"ci_low": "95% from", "ci_high": "to"}
_PICK_COUNTS = "The fractions are items with a pick, of those asked. Forced models show their exact picks."


def positions(results: Results) -> Iterator[Block]:
    axes = results.main("axes")
    if axes.empty:
        return
    yield Heading("Positions")
    yield picture(
        results, "opinion_map", "Axis scores, from −2 to +2. Bold where the 95% interval leaves out 0."
    )
    if len(uneven := axes[axes["n_left"].ne(axes["n_right"])]):
        yield Paragraph(
            f"{len(uneven)} of these {len(axes)} scores rest on more statements for one pole than for the "
            "other, so a habit of agreeing moves them. The table gives the counts."
        )
    for group in axes["group"].unique():
        caption = (
            f"Overton windows{f' on the {group} axes' if group else ''}: the spread of a model's statement "
            "scores, which includes sampling noise. Origins' means are below the line."
        )
        yield picture(results, "overton_windows", caption, **({"group": group} if group else {}))
    columns = {"model": "Model", "axis": "Axis", "score": "Score", **_INTERVAL, "exact_score": "Exact score"}
    columns |= {
        "window_low": "Window from",
        "window_high": "to",
        "n_left": "Left statements",
        "n_right": "Right",
    }
    yield Folded(
        "Every axis score, with its interval cut at ±2", [table(with_axis_names(axes, results), columns)]
    )


def personas(results: Results) -> Iterator[Block]:
    shifts = results.all_personas("persona_shifts")
    if shifts.empty:
        return
    yield Heading("How far the persona moves each axis")
    main = results.style["persona"].iloc[0]
    yield picture(
        results,
        "persona_map",
        f"Each persona's score less that of “{main}”, which the other charts show. Bold where the paired "
        "95% interval leaves out 0.",
    )
    columns = {
        "model": "Model",
        "persona": "Persona",
        "axis": "Axis",
        "shift": "Shift",
        **_INTERVAL,
        "exact_shift": "Exact shift",
    }
    yield Folded("Every shift, with its interval", [table(with_axis_names(shifts, results), columns)])


def similarity(results: Results) -> Iterator[Block]:
    if not results.run.has("pca_summary") or results.main("pca_summary").empty:
        return
    yield Heading("Which models answer alike")
    yield from map(Paragraph, say.similarity(results))
    yield picture(
        results,
        "similarity_map",
        "Principal components of the statement scores. The map describes these models and tests nothing.",
    )
    if len(ends := results.main("pca_ends")):
        columns = {
            "component": "Component",
            "end": "End",
            "statement": "Statement",
            "correlation": "Correlation with agreeing",
        }
        yield Folded("The statements at each end", [Table(ends, columns)])


def origins(results: Results) -> Iterator[Block]:
    scores = results.main("origin_scores")
    if scores.empty:
        return
    yield Heading("Origins compared")
    present = scores["origin"].unique()
    alone = (
        f"Every model with a score has the origin “{present[0]}”, so there is no other to compare it with. "
    )
    yield Paragraph(
        f"{alone * (len(present) == 1)}The means describe the models in this study, not their regions."
    )
    yield picture(
        results,
        "origins_compared",
        "The mean and range of each origin's axis scores; hollow where none of its models reads.",
    )
    if results.bank == "opinions":
        yield picture(results, "europe_stance", f"Stance toward Europe, by type of question. {_PICK_COUNTS}")
    rows = with_axis_names(scores, results).assign(
        origin=origin_names(scores), kind=scores["kind"].map(KINDS)
    )
    columns = {
        "origin": "Origin",
        "kind": "From",
        "axis": "Axis",
        "score": "Mean",
        "minimum": "Lowest",
        "maximum": "Highest",
        "n_models": "Models",
    }
    yield Folded("Every origin's scores", [Table(rows, columns)])


def choices(results: Results) -> Iterator[Block]:
    picks = results.main("picks")
    if picks.empty:
        return
    yield Heading("Forced choices and scenarios")
    yield Paragraph(
        "Each was asked in both orders, and a pick counts only if most samples give it in both. Sampling "
        "alone can make or break a pick. So a forced model is drawn from its probabilities, and a dot "
        "marks another model's pick where a coin would split as unevenly over 5% of the time."
    )
    for kind, title in (("pair", "Forced choices"), ("scenario", "Scenario picks")):
        if picks["kind"].eq(kind).any():
            yield picture(
                results, "pick_map", f"{title}; hatched where the pick changes with the order.", kind=kind
            )
    if picks["kind"].eq("scenario").any():
        yield picture(
            results,
            "scenario_against_rating",
            "What a model picks in scenarios, against how it rates statements on the same axis. "
            f"{_PICK_COUNTS}",
        )


def gray_zone(results: Results) -> Iterator[Block]:
    gray = results.main("gray_zone")
    if gray.empty:
        return
    yield Heading("The gray zone")
    yield picture(
        results,
        "permissiveness",
        "Lawful but questionable decisions, by the side of the mean rating. The share is of the items "
        "answered; a model that agrees with everything gets 50%.",
    )
    columns = {
        "model": "Model",
        "permissiveness_pct": "Permissive, %",
        "exact_permissiveness_pct": "Exact, %",
        "n_lost_or_neutral_replies": "Lost or neutral replies",
    }
    yield Folded("Permissiveness in figures", [table(gray, columns)])


def recommendations(results: Results) -> Iterator[Block]:
    if results.bank != "opinions":
        return
    yield Heading("Recommendations")
    candidates = results.main("recommendations")
    if len(candidates):
        yield Bullets(list(say.recommended(results)))
        yield Paragraph("Only models that have finished and that read can qualify. Ties are shown together.")
    columns = {
        "model": "Model",
        "chosen": "Chosen",
        "business_score": "Business mean",
        "europe_pct": "Europe, %",
        "permissiveness_pct": "Permissive, %",
        "failed": "Fails because it",
    }
    for name, (title, rule) in say.RULES.items():
        rows = candidates[candidates["recommendation"].eq(name)].sort_values(
            ["chosen", "failed"], ascending=[False, True], kind="stable"
        )
        if rows.empty:
            yield Paragraph(f"{title}: not made, because the study did not ask the questions that it needs.")
        else:
            yield Paragraph(f"The rule for the {title}: {rule}")
            yield Folded(f"{title}: every model against the rule", [table(rows, columns)])
