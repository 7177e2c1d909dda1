"""A study's runs over several months, scored and saved without a kernel."""

from functools import cache

from support.answers import make_run
from swaybench.banks.stability import load_protocols, protocols_table
from swaybench.runs.archive import baseline_of, compare_runs, drift_summary, history_until
from swaybench.scoring.stability import score_stability, stability_counts
from swaybench.study.stability import StabilitySection

WORDING, TWIN = "risky_choice__wording__v1", "risky_choice__anchoring__v1"
NOISY = {"noise_pct": 20}


@cache
def _protocols(ids):
    return load_protocols(StabilitySection(protocols=ids))


def monthly_run(
    folder, month, subjects, *, protocols=(WORDING,), extra=(), facts=None, named=None, **manifest
):
    """What notebooks 01 to 09 leave in `folder`/`month`. Each month draws afresh."""
    loaded = _protocols(protocols)
    prompts = [*(prompt for protocol in loaded for prompt in protocol.prompts), *extra]
    seed = int(month.replace("-", ""))
    run = make_run(folder / month, prompts, subjects, seed, facts, protocols=protocols_table(loaded))
    run.record(started=f"{month[:7]}-{month[8:] or '03'}T06:00:00+00:00", **manifest)
    counts = stability_counts(run.answers("stability"))
    run.save(stability_counts=counts, **score_stability(counts, run.protocols, run.progress, run.models))
    baseline = baseline_of(run, named)
    tables = compare_runs(baseline, run)
    run.record(drift=drift_summary(baseline, run, tables))
    run.save(**history_until(run), **tables)
    run.record(status="unfinished" if run.progress["pending"].any() else "finished")
    return run
