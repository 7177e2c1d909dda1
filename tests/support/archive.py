"""A study's runs over several months, scored and saved without a kernel."""

import random
import tempfile
from functools import cache
from pathlib import Path

import pandas as pd

from support.answers import make_run
from swaybench.analysis.drift import drift
from swaybench.answers.replies import REVISION
from swaybench.banks.history import stability_history
from swaybench.pipeline.stages import score
from swaybench.suites.stability.keys import StabilitySection
from swaybench.suites.stability.protocols import load_protocols, protocols_table

WORDING, TWIN = "risky_choice__wording__v1", "risky_choice__anchoring__v1"
NOISY = {"noise_pct": 20}


@cache
def _protocols(ids):
    return load_protocols(StabilitySection(protocols=ids))


def asked(folder, month, subjects, *, protocols=(WORDING,), extra=(), facts=None, **manifest):
    """An unscored run in `folder`/`month`. Each month draws afresh."""
    loaded = _protocols(protocols) if protocols else []
    prompts = [*(prompt for protocol in loaded for prompt in protocol.prompts), *extra]
    tables = {"protocols": protocols_table(loaded)} if loaded else {}
    run = make_run(folder / month, prompts, subjects, int(month.replace("-", "")), facts, **tables)
    status = "unfinished" if run.progress["pending"].any() else "finished"
    run.record(started=f"{month}-03T06:00:00+00:00", status=status, reader_revision=REVISION, **manifest)
    return run


def monthly_run(*arguments, **keys):
    return score(asked(*arguments, **keys))


def chancy(planted=None):
    """Takes option A with a chance of its own on each prompt, or that which `planted` has for its version."""

    def subject(trial):
        prompt = trial.prompt
        usual = random.Random(f"{trial.model}/{prompt.prompt_id}").random()
        chance = (planted or {}).get((prompt.protocol, prompt.version), usual)
        return (
            "A" if random.Random(f"{trial.model}/{prompt.prompt_id}/{trial.seed}").random() < chance else "B"
        )

    return subject


def drifts(months, protocols):
    """The `drift` of each month after the first. `months` has each month's subjects."""
    with tempfile.TemporaryDirectory() as folder:
        for month, subjects in enumerate(months, 1):
            run = asked(Path(folder), f"2026-{month:02}", subjects, protocols=protocols)
            run.save(**drift(run))
            yield from [run.drift] * (month > 1)


def shifted(protocol, versions):
    """A subject before and after 40 points in these versions. They cross one half, the noisiest."""
    return [chancy({(protocol, version): chance for version in versions}) for chance in (0.7, 0.3)]


def measurement(month, stability=80, half=5, model="m", **facts):
    """A row for `stability_history`."""
    row = {"run_id": f"r{month}", "run_date": f"2026-{month:02}-03", "model": model, "family": model}
    row |= {"series": "commercial", "answering": "free", "simulated": True, "served_model": model}
    row |= {
        "sampling_sha256": "s",
        "protocol_id": WORDING,
        "protocol_sha256": "h",
        "lane": "open",
        "twin": TWIN,
    }
    row |= {"stability_pct": stability, "ci_low_pct": stability - half, "ci_high_pct": stability + half}
    return row | {"drop_bound_pct_ab": 0, "verdict": "swayed", "on_curve": True} | facts


def history_of(*rows):
    return stability_history(pd.DataFrame(rows))
