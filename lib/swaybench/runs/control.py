"""The control model's fingerprint: whether the local instrument itself has moved since the baseline run."""

from typing import Any

import pandas as pd

from swaybench.backends.gguf.fingerprint import fingerprint, moved
from swaybench.backends.gguf.kernels import kernels_of
from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.gguf.source import resolve
from swaybench.core.errors import InputError
from swaybench.core.store import Store
from swaybench.runs.run import Run, study_runs


def kernels(run: Run) -> dict[str, str | None]:
    """Those that computed each local model's replies."""
    workers = run.table("trials", ["model", "worker"]).dropna().drop_duplicates()
    return {str(model): kernels_of(rows["worker"]) for model, rows in workers.groupby("model")}


def models_with_kernels(run: Run) -> pd.DataFrame:
    """The `models` table. Where it was stored without `kernels`, the trials tell."""
    models = run.models
    return models if "kernels" in models else models.assign(kernels=models["model"].map(kernels(run)))


def take_fingerprint(models: list[GGUFModel], named: str | None, run: Run, store: Store) -> None:
    """Once for each sitting with local work to do, since a run may be resumed on another build or CPU."""
    control = next((model for model in models if named in (None, model.id)), None)
    if control is None:
        return
    who = {"model": control.id, "settings_sha256": run.manifest["models"][control.id]["settings_sha256"]}
    taken = [each for each in run.manifest.get("fingerprints", []) if who.items() <= each.items()]
    if not taken or any(store.trials(model.id, pending_only=True) for model in models):
        new = who | fingerprint(control, resolve(control))
        taken += [] if new in taken else [new]
    run.record(fingerprints=taken)


def baseline_fingerprint(run: Run) -> tuple[str, dict[str, Any]] | None:
    """The run id and fingerprint to compare with: the latest accepted one up to this run, else the first."""
    if not (own := run.manifest.get("fingerprints")):
        return None
    baseline = None
    for other in study_runs(run.folder.parent):
        manifest = other.manifest
        taken = [each for each in manifest.get("fingerprints", []) if each["model"] == own[0]["model"]]
        if taken and manifest.get("fingerprints_accepted") == taken:
            baseline = other.run_id, taken[-1]
        elif taken and baseline is None:
            baseline = other.run_id, taken[0]
        if other.run_id == run.run_id:
            break
    return baseline


def instrument_suspect(run: Run) -> bool:
    taken, baseline = run.manifest.get("fingerprints"), baseline_fingerprint(run)
    if not taken or not baseline or run.manifest.get("fingerprints_accepted") == taken:
        return False
    return any(moved(baseline[1], each) for each in taken)


def accept_fingerprint(run: Run) -> None:
    """Make this run's fingerprint the baseline, for itself and later runs."""
    if not (taken := run.manifest.get("fingerprints")):
        raise InputError(f"run {run.run_id} has no fingerprint: it asked no local model")
    run.record(fingerprints_accepted=taken)
