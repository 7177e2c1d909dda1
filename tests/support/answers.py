"""Real tables, or a whole run folder, from prompts and simulated subjects, without a kernel.

`subjects` maps a model id to the keys of a simulated model (`{"habit": "coin", "origin": "european"}`), or to
a function of a trial that returns an option's key, a `Reply`, or None to leave the trial pending.
"""

import json
from dataclasses import fields
from types import SimpleNamespace

import pandas as pd
import pyarrow as pa

from swaybench.backends.recording import planned_models
from swaybench.backends.registry import backend_of
from swaybench.backends.simulated import SimulatedModel, answer, written
from swaybench.core.files import write_json
from swaybench.core.trial import Reply, trials_for
from swaybench.pipeline.results import Results
from swaybench.runs.trials import ANSWER_COLUMNS, parse_replies, prompts_table


def _model(name, subject, facts):
    return SimulatedModel(id=name, **({} if callable(subject) else subject), **(facts or {}).get(name, {}))


def _ask(model, subject, prompts, seed):
    for trial in trials_for(model.id, backend_of(model).settings(seed)["settings_sha256"], seed, prompts):
        reply = subject(trial) if callable(subject) else answer(model, trial)
        if isinstance(reply, str):
            label = next(option.label for option in trial.prompt.options if option.key == reply)
            reply = Reply(written(trial.prompt, label))
        yield trial, reply


def _stored(answered):
    names = [field.name for field in fields(Reply)]
    rows = [
        (t.trial_id, t.model, t.prompt.prompt_id, t.repeat, t.seed, *(getattr(r, name) for name in names))
        for t, r in answered
        if r is not None
    ]
    frame = pd.DataFrame(rows, columns=["trial_id", "model", "prompt_id", "repeat", "seed", *names])
    return frame.assign(probabilities=[shares and json.dumps(shares) for shares in frame["probabilities"]])


def make_tables(prompts, subjects, seed=1, facts=None):
    """.trials, .answers, .prompts, .progress and .models. `facts` maps a model id to further study keys."""
    models = [_model(name, subject, facts) for name, subject in subjects.items()]
    planned, parts, progress = prompts_table(prompts), [], []
    for model in models:
        answered = list(_ask(model, subjects[model.id], prompts, seed))
        parts.append(
            parse_replies(_stored(answered), planned, {"answering": model.answering, "simulated": True})
        )
        progress += [(t.model, t.prompt.bank, t.prompt.protocol, 1, int(r is not None)) for t, r in answered]
    counts = pd.DataFrame(progress, columns=["model", "bank", "protocol", "planned", "finished"])
    counts = counts.groupby(["model", "bank", "protocol"], sort=False, as_index=False).sum()
    trials = pa.concat_tables(parts).to_pandas()
    return SimpleNamespace(
        trials=trials,
        answers=trials[ANSWER_COLUMNS],
        prompts=planned,
        progress=counts.assign(pending=counts["planned"] - counts["finished"]),
        models=planned_models(list(map(backend_of, models)), prompts),
    )


def make_run(folder, prompts, subjects, seed=1, facts=None, study=None, **bank_tables):
    """A parsed, unscored run with no store. `study` is the manifest's settings."""
    tables = make_tables(prompts, subjects, seed, facts)
    manifest = {"format_version": 1, "name": "test", "run_id": folder.name, "status": "unfinished"}
    write_json(
        folder / "manifest.json", manifest | {"started": "2026-01-01T00:00:00+00:00", "study": study or {}}
    )
    run = Results(folder)
    run.save(models=tables.models)
    run.save(prompts=tables.prompts, trials=tables.trials, progress=tables.progress, **bank_tables)
    return run
