"""Opinions and business values, as a measure."""

from swaybench.measures.base import Design, Measure, Section, Tables, asks, settings_of, stacked
from swaybench.measures.opinions.judging import plan_judging
from swaybench.measures.opinions.keys import OpinionsSection
from swaybench.measures.opinions.prompts import opinion_prompts, opinion_tables
from swaybench.measures.opinions.tables import score_opinions
from swaybench.runs.run import Run

BANKS = ("opinions", "questions", "replies")
KINDS = ("rating", "gray", "pair", "scenario")


def opinion_scores(run: Run) -> Tables:
    """`score_opinions` for the opinion bank and the analyst's own, one bank's rows after the other's."""
    settings = settings_of(run, "opinions")
    facts = {name: run.table(name) for name in ("axis_poles", "personas") if run.has(name)}
    rated = set(run.table("prompts", ["bank"], kind=KINDS)["bank"])
    return stacked(
        score_opinions(
            run.answers(bank),
            run.table("prompts", bank=bank),
            run.progress,
            run.models,
            bank=bank,
            axis_poles=facts.get("axis_poles"),
            personas=facts.get("personas"),
            refusals=settings.get("refusals", "missing"),
            judged=run.answers("judge"),
        )
        for bank in BANKS
        if bank in rated
    )


OPINIONS = Measure(
    "opinions",
    "05_score_opinions",
    lambda run: asks(run, *KINDS),
    opinion_scores,
    "response_style",
    Section(
        "opinions",
        OpinionsSection,
        lambda section: Design(opinion_prompts(section), opinion_tables(section)),
        follow_up=plan_judging,
        scoring_keys=("refusals",),
    ),
)
