"""The judges' trials, which can be planned only once the replies that they read are in."""

from swaybench.core.prompt import Prompt
from swaybench.core.store import Store
from swaybench.core.trial import trials_for
from swaybench.runs.run import Run
from swaybench.suites.design import settings_of
from swaybench.suites.opinions.judge import judge_prompts, unread_ratings
from swaybench.suites.task.judge import by_judge, questions
from swaybench.suites.task.texts import stored_texts


def plan_for(judge: str, settings_sha256: str, seed: int, prompts: list[Prompt], store: Store) -> None:
    planned = store.prompts(judge)
    new = [prompt for prompt in prompts if prompt.prompt_id not in planned]
    store.extend_plan(new, trials_for(judge, settings_sha256, seed, new))


def plan_judging(run: Run, store: Store) -> set[str]:
    """Plan a trial for each rating that the reader left, and each judged text. Returns the judges of any."""
    manifest = run.manifest
    models, seed = manifest["models"], manifest["study"]["seed"]
    asked: dict[str, list[Prompt]] = by_judge(questions(stored_texts(run, store), seed))
    if (judge := settings_of(run, "opinions").get("judge", "")) in models:
        unread = [each for model in models for each in unread_ratings(store, model)]
        asked[judge] = judge_prompts(unread) + asked.get(judge, [])
    asked = {judge: prompts for judge, prompts in asked.items() if prompts and judge in models}
    for judge, prompts in asked.items():
        plan_for(judge, models[judge]["settings_sha256"], seed, prompts, store)
    return set(asked)
