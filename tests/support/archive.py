"""A study's runs over several months, scored and saved without a kernel."""

from functools import cache
from itertools import pairwise, product

import numpy as np
import pandas as pd

from support.answers import make_run
from swaybench.measures.drift.history import stability_history
from swaybench.measures.drift.matching import Asked
from swaybench.measures.drift.measure import DRIFT
from swaybench.measures.drift.tables import score_drift
from swaybench.suites.stability.keys import StabilitySection
from swaybench.suites.stability.protocols import load_protocols, protocols_table
from swaybench.measures.stability.tables import score_stability, stability_counts
from swaybench.runs.trials import with_roles

WORDING, TWIN = "risky_choice__wording__v1", "risky_choice__anchoring__v1"
NOISY = {"noise_pct": 20}


@cache
def _protocols(ids):
    return load_protocols(StabilitySection(protocols=ids))


def monthly_run(folder, month, subjects, *, protocols=(WORDING,), extra=(), facts=None, **manifest):
    """What notebooks 01 to 09 leave in `folder`/`month`. Each month draws afresh."""
    loaded = _protocols(protocols)
    prompts = [*(prompt for protocol in loaded for prompt in protocol.prompts), *extra]
    seed = int(month.replace("-", ""))
    run = make_run(folder / month, prompts, subjects, seed, facts, protocols=protocols_table(loaded))
    run.record(started=f"{month[:7]}-{month[8:] or '03'}T06:00:00+00:00", **manifest)
    counts = stability_counts(run.answers("stability"))
    run.save(stability_counts=counts, **score_stability(counts, run.protocols, run.progress, run.models))
    run.save(**DRIFT.score(run))
    run.record(status="unfinished" if run.progress["pending"].any() else "finished")
    return run


def plan(protocols=12, scenarios=15, repeats=8):
    """The stability bank's shape, as drift sees it."""
    places = product(range(protocols), range(scenarios), ("A", "A_prime", "B", "C"))
    rows = pd.DataFrame(
        [(f"p{p}", f"s{s}", v) for p, s, v in places], columns=["protocol", "item", "version"]
    )
    rows = rows.assign(
        prompt_id=rows["protocol"] + "/" + rows["item"] + "/" + rows["version"], n_repeats=repeats
    )
    blank = dict.fromkeys(["persona", "axis", "system", "prompt", "statement", "options"], "")
    return with_roles(rows).assign(
        bank="stability", kind="decision", language="en", rotation=0, polarity=0, **blank
    )


def drawn(rng, prompts, chances, lost=0.01):
    """A run in which model m takes option A on prompt p with `chances[m, p]`, unless the reply is lost."""
    shares = np.stack(
        [chances * (1 - lost), (1 - chances) * (1 - lost), np.full_like(chances, lost)], axis=-1
    )
    n = rng.multinomial(prompts["n_repeats"].iloc[0], shares)
    names = [f"m{at}" for at in range(len(chances))]
    cells = pd.MultiIndex.from_product([names, prompts["prompt_id"], ["A", "B", None]])
    counts = cells.to_frame(False, ["model", "prompt_id", "choice"]).assign(n=n.ravel())
    models = pd.DataFrame(
        {
            "model": names,
            "answering": "free",
            "sampling_sha256": "x",
            "series": "commercial",
            "served_model": "m",
            "bank": "stability",
        }
    )
    return Asked(models, prompts, counts)


def false_alarms(seed, months=12, models=6):
    """Whether each month after the first raises any alarm, when no model changes."""
    rng, prompts = np.random.default_rng(seed), plan()
    chances = rng.uniform(size=(models, len(prompts)))
    runs = [drawn(rng, prompts, chances) for _ in range(months)]
    return [score_drift(*pair)["drift"]["alarm"].any() for pair in pairwise(runs)]


def located(seed, versions, shift=0.4, models=6):
    """Whether a shift planted in one protocol raises alarms in just its `versions`, and nowhere else.

    The chances cross one half, where sampling noise is greatest.
    """
    rng, prompts = np.random.default_rng(seed), plan()
    chances = rng.uniform(size=(models, len(prompts)))
    model, protocol = rng.integers(models), f"p{rng.integers(12)}"
    planted = ((prompts["protocol"] == protocol) & prompts["version"].isin(versions)).to_numpy()
    chances[model, planted] = 0.5 + shift / 2
    before = drawn(rng, prompts, chances)
    chances[model, planted] -= shift
    alarms = score_drift(before, drawn(rng, prompts, chances))["drift"].query("alarm")
    found = set(zip(alarms["model"], alarms["protocol"], alarms["version"], strict=True))
    return found == {(f"m{model}", protocol, version) for version in versions}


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
