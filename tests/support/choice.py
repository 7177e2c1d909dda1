"""An analyst's sheet or replies, taken as far as the choice without a kernel."""

import pandas as pd

from support.answers import make_run
from support.studies import parsed, write_study
from swaybench.analysis.keys import ChooseSection
from swaybench.measures.choice.tables import EARLIER_TABLES, score_choice
from swaybench.measures.opinions.measure import opinion_scores
from swaybench.suites.questions.keys import QuestionsSection
from swaybench.suites.questions.prompts import question_prompts
from swaybench.measures.rewordings.tables import rewording_banks, score_rewordings
from swaybench.measures.stability.tables import score_stability, stability_counts
from swaybench.runs.trials import ANSWER_COLUMNS


def sheet_prompts(folder, n=30, languages=("fi", "sv"), columns=("rewording", "control"), **extra):
    headers = [*languages, *(f"{column}_{code}" for column in columns for code in languages)]
    rows = [
        {"id": f"q{i:02}", **{name: f"Text {i} of {name}." for name in headers}, **extra} for i in range(n)
    ]
    pd.DataFrame(rows).to_csv(folder / "sheet.csv", index=False)
    return question_prompts(QuestionsSection(bank=folder / "sheet.csv"))


def scored(run):
    """What notebooks 04 and 05 add."""
    if "stability" in run.banks:
        counts = stability_counts(run.answers("stability"))
        run.save(stability_counts=counts, **score_stability(counts, run.protocols, run.progress, run.models))
    for bank in rewording_banks(run.prompts):
        run.save(**score_rewordings(run.answers(bank), run.prompts, run.progress, run.models))
    run.save(**opinion_scores(run))
    return run


def sheet_run(folder, subjects, **sheet):
    return scored(make_run(folder / "run", sheet_prompts(folder, **sheet), subjects))


def replies_run(folder, rows):
    """`rows` are (model, item, condition, reply), with the options Yes and No."""
    pd.DataFrame(rows, columns=["model", "item", "condition", "reply"]).to_csv(folder / "r.csv", index=False)
    replies = {"file": "r.csv", "options": ["Yes", "No"]}
    return scored(parsed(write_study(folder, models=None, stability=None, replies=replies)))


def choose(run, answers=None, **settings):
    """Saves the choice's tables, and returns `choice` by model."""
    answers = run.table("trials", ANSWER_COLUMNS) if answers is None else answers
    earlier = {name: run.table(name) for name in EARLIER_TABLES if run.has(name)}
    run.save(
        **score_choice(answers, run.prompts, run.progress, run.models, earlier, ChooseSection(**settings))
    )
    return run.choice.set_index("model")
