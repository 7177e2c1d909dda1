"""The judge's trials, which can be planned only once the ratings are in."""

import json

import pandas as pd

from swaybench.banks.judge import judge_prompts
from swaybench.parsing.trials import read_reply
from swaybench.runs.run import Run
from swaybench.study.study import Study
from swaybench.trials.store import Store
from swaybench.trials.trial import Trial, trials_for


def _unread_ratings(store: Store, model: str) -> list[tuple[Trial, str]]:
    ratings = {
        t.trial_id: t for t in store.trials(model) if t.prompt.kind in ("rating", "gray", "rating_check")
    }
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


def plan_judging(study: Study, run: Run, store: Store) -> bool:
    """Plan a trial for each rating that the reader left. Returns whether there are any."""
    models = run.manifest["models"]
    if study.judge is None or study.judge not in models:
        return False
    prompts = judge_prompts([unread for model in models for unread in _unread_ratings(store, model)])
    planned = store.prompts(study.judge)
    new = [prompt for prompt in prompts if prompt.prompt_id not in planned]
    store.extend_plan(new, trials_for(study.judge, models[study.judge]["settings_sha256"], study.seed, new))
    return bool(prompts)
