"""The store -> the tables that all scoring starts from. Replies are read afresh each time."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from swaybench.answers.replies import REVISION
from swaybench.backends.hosted.budget import calls
from swaybench.core.locks import exclusive
from swaybench.core.store import Store
from swaybench.core.tables import write_parts
from swaybench.core.texts import slices
from swaybench.pipeline.planning import check_baseline
from swaybench.runs.control import instrument_suspect, kernels
from swaybench.runs.run import Run
from swaybench.runs.trials import TRIALS, parse_replies, prompts_table, read_again
from swaybench.suites.judging import plan_judging
from swaybench.suites.study import SCORING_KEYS, Study
from swaybench.suites.task.checked import from_store, from_table, with_checked
from swaybench.suites.task.marks import add_marks, read_sample
from swaybench.suites.task.texts import stored_texts, tabled_texts

_JUDGES_TRIALS = """
SELECT trial_id FROM (SELECT trial_id, prompt_id FROM plan UNION ALL SELECT trial_id, prompt_id FROM replies)
WHERE prompt_id IN (SELECT prompt_id FROM prompts WHERE json_extract(prompt, '$.bank') = 'judge')"""


def _with_scoring_keys(planned: dict[str, Any], study: Study) -> dict[str, Any]:
    """The planned study, with today's values of the keys that change no trial."""
    current = study.model_dump(mode="json")
    updated = planned | {key: current[key] for key in ("citation", "choose", "drift")}
    for key, names in SCORING_KEYS.items():
        if planned.get(key) and current[key]:
            updated[key] = planned[key] | {name: current[key][name] for name in names}
    return updated


def _readings_changed(stored: Run) -> int:
    """The replies in which today's reader finds another answer than the run's tables hold, or none."""
    if not stored.has("trials") or (today := stored.reread()) is stored:
        return 0
    was, now = (each.table("trials", ["choice"])["choice"].fillna("") for each in (stored, today))
    return int((was != now).sum())


def _prompts(run: Run, store: Store) -> pd.DataFrame:
    """The plan's own table, unless another version wrote it or the store has other prompts, as a judge's."""
    ours = run.manifest["versions"]["swaybench"] == version("swaybench")
    if ours and (planned := run.table("prompts"))["prompt_id"].tolist() == store.prompt_ids():
        return planned
    return prompts_table(store.prompts().values())


def _calls(study: Study, store: Store) -> pd.DataFrame:
    """The log, and what copied replies cost: a model is no cheaper for having been asked earlier."""
    log = calls(store, study.models)
    copied = store.query(
        "SELECT model, trial_id, received AS sent, 'copied' AS result, paid_usd AS cost_usd, 0 AS assumed, "
        "IFNULL(input_tokens, 0) AS input_tokens, IFNULL(output_tokens, 0) AS output_tokens FROM replies "
        "WHERE paid_usd NOT NULL AND trial_id IN (SELECT trial_id FROM plan)"
    )
    copied["call_id"] = copied.index + len(log) + 1
    return pd.concat([log, copied.reindex(columns=list(log)).astype(log.dtypes)], ignore_index=True)


def _spent(models: pd.DataFrame, attempts: pd.DataFrame, store: Store, judges: set[str]) -> pd.DataFrame:
    """What a model's judging cost is no part of its own price."""
    if attempts.empty and not judges:
        return models
    judging = attempts["trial_id"].isin(store.query(_JUDGES_TRIALS)["trial_id"])
    own = attempts["cost_usd"].mask(judging, 0).groupby(attempts["model"]).sum(skipna=False)
    spent = models["cost_usd"].mask(models["model"].isin(own.index), models["model"].map(own))
    models = models.assign(cost_usd=spent.astype(float))
    if not (judges or judging.any()):
        return models
    fees = attempts[judging].groupby("model")["cost_usd"].sum(skipna=False)
    return models.assign(judging_usd=models["model"].map(fees).astype(float))


def _from_store(study: Study, run: Run, store: Store, marks: dict[str, str]) -> None:
    judges, texts = plan_judging(run, store), stored_texts(run, store)
    checked = from_store(texts, store, run.manifest["study"]["seed"])
    run.record(**add_marks(checked, texts, marks, run.manifest["study"]["seed"]))
    models, prompts = run.models, _prompts(run, store)
    served, ids = {}, pd.Index(prompts["prompt_id"])

    def parsed() -> Iterator[pa.Table]:
        for model in models.to_dict("records"):
            replies = with_checked(store.replies(model["model"]), checked)
            served[model["model"]] = ", ".join(sorted(replies["served_model"].dropna().unique())) or None
            at = ids.get_indexer(replies["prompt_id"])
            for rows in slices(prompts.iloc[at]):
                yield parse_replies(replies.iloc[rows], prompts.iloc[np.unique(at[rows])], model)

    write_parts(run.results / "tables" / "trials", TRIALS, parsed())
    attempts = _calls(study, store)
    run.record(kernels=(used := kernels(run)))
    run.save(
        models=_spent(models, attempts, store, judges).assign(
            served_model=pd.Series(models["model"].map(served), dtype="str"),
            kernels=pd.Series(models["model"].map(used), dtype="str"),
            instrument_suspect=(models["backend"] == "gguf") & instrument_suspect(run),
        ),
        prompts=prompts,
        progress=store.progress(),
    )
    if len(attempts):
        run.save(calls=attempts)
    copied = int(store.query("SELECT COUNT(copied_from) FROM replies").iat[0, 0])
    run.record(replies_tabulated=store.count_replies(), replies_copied=copied)


def tabulate(study: Study, run: Run) -> None:
    """Write `trials`, `progress`, `models` and `calls`, and drop every result made from older ones.

    A run with no store keeps its own, and the replies in its `trials` are read again.
    """
    check_baseline(study, run)
    marks = read_sample(study.task.answer.marks) if study.task else {}
    with exclusive(run.folder, "store"):
        changed, finished = _readings_changed(Run(run.folder)), run.finished_at
        stored = run.has_store or not run.has("trials")  # an import of counts alone plans no trial
        trials = None if stored else read_again(run.table("trials"), run.prompts)
        texts = [] if stored else tabled_texts(run)
        run.clear_results(keep=run.manifest["plan_tables"] + ["trials", "progress", "calls"] * (not stored))
        run.record(
            status="unfinished", finished=finished, study=_with_scoring_keys(run.manifest["study"], study)
        )
        if trials is None:
            with run.store() as store:
                _from_store(study, run, store, marks)
        else:
            checked = from_table(trials)
            run.record(**add_marks(checked, texts, marks, run.manifest["study"]["seed"]))
            run.save(trials=with_checked(trials, checked))
        run.record(reader_revision=REVISION, readings_changed=changed)
