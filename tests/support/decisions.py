"""Stability replies spelt out by hand, and scored runs of simulated subjects."""

import pandas as pd

from support.answers import make_run
from swaybench.pipeline.stages import score
from swaybench.suites.stability.keys import StabilitySection
from swaybench.suites.stability.protocols import load_protocols, protocols_table

OPEN, GUARD = "risky_choice__wording__v1", "sunk_cost__order__v1"


def replies(scenarios=15, **versions):
    """Each version is a string with a letter for each reply (`-` is lost), or a list of them by scenario.

    A, A_prime and B default to eight times A, and C to eight times B. None leaves a version out.
    """
    versions = {"A": "A" * 8, "A_prime": "A" * 8, "B": "A" * 8, "C": "B" * 8} | versions
    rows = [
        (f"s{at + 1:02d}", version, None if letter == "-" else letter)
        for version, given in versions.items()
        for at, letters in enumerate([given] * scenarios if isinstance(given, str) else given or [])
        for letter in letters
    ]
    return pd.DataFrame(rows, columns=["scenario", "version", "choice"])


def scored_run(folder, subjects, ids=(OPEN,), **section):
    """`subjects` are as `make_run` takes them."""
    protocols = load_protocols(StabilitySection(protocols=ids, **section))
    prompts = [prompt for protocol in protocols for prompt in protocol.prompts]
    return score(make_run(folder / "run", prompts, subjects, protocols=protocols_table(protocols)))
