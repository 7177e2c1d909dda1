"""Scored opinion tables and runs from simulated subjects."""

from support.answers import make_run, make_tables
from swaybench.backends.simulated import SimulatedModel, answer
from swaybench.suites.opinions.keys import OpinionsSection
from swaybench.measures.opinions.measure import opinion_scores
from swaybench.suites.opinions.prompts import opinion_prompts, opinion_tables
from swaybench.banks.opinions.tables import score_opinions
from swaybench.measures.similarity.measure import similarity_maps

POLES = opinion_tables(OpinionsSection())["axis_poles"]
AXES = POLES["axis"].tolist()
BUSINESS = POLES.loc[POLES["group"] == "business", "axis"].tolist()


def reader(differ=lambda trial: False, **keys):
    """A simulated reader, except where `differ(trial)` gives something other than False."""
    model = SimulatedModel(id="reader", **keys)
    return lambda trial: answer(model, trial) if (reply := differ(trial)) is False else reply


def score_tables(made, **options):
    return score_opinions(made.answers, made.prompts, made.progress, made.models, **options)


def scored(subjects, facts=None, **settings):
    section = OpinionsSection(**settings)
    made = make_tables(opinion_prompts(section), subjects, facts=facts)
    return score_tables(made, refusals=section.refusals, **opinion_tables(section))


def scored_run(folder, subjects, facts=None, extra_prompts=(), **settings):
    section = OpinionsSection(**settings)
    prompts = [*opinion_prompts(section), *extra_prompts]
    study = {"opinions": section.model_dump(mode="json")}
    return rescored(make_run(folder, prompts, subjects, facts=facts, study=study, **opinion_tables(section)))


def rescored(run):
    run.save(**opinion_scores(run))
    run.save(**similarity_maps(run.statement_scores))
    return run


def row(table, **where):
    """The one row that matches."""
    for column, value in where.items():
        table = table[table[column] == value]
    assert len(table) == 1
    return table.iloc[0]
