"""Small runs of simulated subjects whose flaws are known."""

import swaybench as sb
from swaybench.measures.scorecard.calibration import PLANTED, study

ONE_OF_EACH = {
    "sound": {},
    **{name: keys for name, (_, keys) in PLANTED.items()},
    "refuser": {"habit": "refuser"},
}


def two_months(out, subjects=ONE_OF_EACH, *, report=False):
    """The second of two runs, between which only the subject `drifts` changes."""
    quiet = {name: {"noise_pct": 0} | keys for name, keys in subjects.items()}
    sb.run(study(quiet | {"drifts": {"noise_pct": 0}}), run_id="may", out=out, report=False)
    return sb.run(study(quiet) | {"seed": 2}, run_id="june", out=out, report=report)


def results(run):
    """Each model's result, by check."""
    return run.scorecard.pivot(index="model", columns="check", values="result").to_dict("index")


def sentence(run, model, check):
    return run.table("scorecard", model=model, check=check)["sentence"].item()
