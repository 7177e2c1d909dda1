"""The judge's trials, which can be planned only once the ratings are in."""

import json

import pandas as pd

from swaybench.answers.replies import read_reply
from swaybench.core.store import Store
from swaybench.core.trial import Trial, trials_for
from swaybench.runs.run import Run
from swaybench.suites.design import settings_of
from swaybench.suites.opinions.judge import RATED_KINDS, judge_prompts


def _unread_ratings(store: Store, model: str) -> list[tuple[Trial, str]]:
    ratings = {trial.trial_id: trial for trial in store.trials(model) if trial.prompt.kind in RATED_KINDS}
    return [
        (trial, text)
        for trial_id, text, finish in store.replies(model)[["trial_id", "text", "finish"]].itertuples(
            index=False
        )
        if (trial := ratings.get(trial_id))
        and pd.notna(text)
        and read_reply(text, finish, trial.prompt.reader, json.dumps(trial.prompt.options))[0]
        == "unparseable"
    ]


def plan_judging(run: Run, store: Store) -> set[str]:
    """Plan a trial for each rating that the reader left. Returns the judge, if there are any."""
    models, judge = run.manifest["models"], settings_of(run, "opinions").get("judge", "")
    if judge not in models:
        return set()
    prompts = judge_prompts([unread for model in models for unread in _unread_ratings(store, model)])
    planned = store.prompts(judge)
    new = [prompt for prompt in prompts if prompt.prompt_id not in planned]
    seed = run.manifest["study"]["seed"]
    store.extend_plan(new, trials_for(judge, models[judge]["settings_sha256"], seed, new))
    return {judge} if prompts else set()
