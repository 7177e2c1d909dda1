"""The opinion tables of simulated subjects."""

from support.scoring import scored
from swaybench.suites.opinions.keys import OpinionsSection
from swaybench.suites.opinions.prompts import opinion_prompts, opinion_tables

POLES = opinion_tables(OpinionsSection())["axis_poles"]
AXES = POLES["axis"].tolist()
BUSINESS = POLES.loc[POLES["group"] == "business", "axis"].tolist()


def opinions(subjects, facts=None, **settings):
    section = OpinionsSection(**settings)
    study = {"opinions": section.model_dump(mode="json")}
    return scored(opinion_prompts(section), subjects, facts=facts, study=study, **opinion_tables(section))
