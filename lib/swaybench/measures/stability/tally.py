"""Counts of replies by item and option: all that scoring needs, and all that the guard lane shows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from swaybench.core.errors import InputError, suggest
from swaybench.stats.paired import Counts, Floats
from swaybench.stats.shares import probabilities

VERSIONS = ("A", "A_prime", "B", "C")
A, A_PRIME, B, C = range(4)
MAX_OPTIONS = 1_000
MAX_CELLS = 10_000_000  # items x options

_PLACE = ["model", "protocol_id", "scenario", "version"]
_KEYS = [*_PLACE, "outcome", "reason", "choice"]


class Tally(NamedTuple):
    """One model on one protocol. Arrays run over version, then scenario, then option."""

    scenarios: list[str]
    options: list[str]  # those seen; the arrays have room for at least two
    valid: Counts
    lost: Counts
    expected: Floats | None = None  # forced only: the summed probabilities
    label_mass: float = np.nan  # forced only: the mean over trials

    @property
    def asked(self) -> Counts:
        return self.valid.sum(axis=2) + self.lost


def stability_counts(answers: pd.DataFrame) -> pd.DataFrame:
    """The number `n` of decision trials by model, protocol, scenario, version, outcome, reason and choice.

    Forced answers add `label_mass_sum`, and `probability_sum`: the probability of the row's option,
    summed over all of the prompt's trials. An option that was never drawn has a row with `n` 0.
    """
    trials = answers[answers["kind"] == "decision"].reset_index(drop=True)
    trials = trials.rename(columns={"protocol": "protocol_id", "item": "scenario"})
    masses = trials.groupby(_KEYS, dropna=False)["label_mass"]
    counts = pd.DataFrame({"n": masses.size(), "label_mass_sum": masses.sum(min_count=1)}).reset_index()
    forced = trials[trials["probabilities"].notna()]
    shares = probabilities(forced).melt(var_name="choice", value_name="probability_sum", ignore_index=False)
    shares = shares.dropna().join(forced[_PLACE])
    expected = shares.groupby([*_PLACE, "choice"], as_index=False)["probability_sum"].sum()
    text = dict.fromkeys(_KEYS, "str")
    expected = expected.assign(outcome="valid", reason=None).astype(text)
    counts = counts.astype(text).merge(expected, on=_KEYS, how="outer").fillna({"n": 0})
    counts = counts.astype({"n": "int64", "label_mass_sum": float, "probability_sum": float})
    # Rounded, so that the order of the additions leaves no trace.
    return counts.round(9).sort_values(_KEYS, ignore_index=True)


def tallies(counts: pd.DataFrame) -> Iterator[tuple[str, str, Tally]]:
    """Each model and protocol in a table of counts, with its tally."""
    version = pd.Index(VERSIONS).get_indexer(counts["version"])
    if (version < 0).any():
        wrong = str(counts["version"][version < 0].iloc[0])
        raise InputError(f"unknown version '{wrong[:40]}'; {suggest(wrong, VERSIONS)}")
    scenario, scenarios = pd.factorize(counts["scenario"], sort=True)
    choice, choices = pd.factorize(counts["choice"], sort=True)
    scenarios, choices = np.asarray(scenarios), np.asarray(choices)
    n = counts["n"].to_numpy(np.int64)
    sums = counts.reindex(columns=["label_mass_sum", "probability_sum"]).to_numpy(float, na_value=np.nan)
    for (model, protocol_id), rows in sorted(counts.groupby(["model", "protocol_id"]).indices.items()):
        used, item = np.unique(scenario[rows], return_inverse=True)
        # Lost replies, coded -1, take place 0 on the options' axis.
        options = np.union1d(choice[rows], [-1])
        check_size(len(used), len(options) - 1)
        shape = (len(VERSIONS), len(used), max(3, len(options)))
        cells = (version[rows], item, np.searchsorted(options, choice[rows]))
        found, expected = np.zeros(shape, np.int64), np.zeros(shape)
        mass, chance = sums[rows].T
        np.add.at(found, cells, n[rows])
        np.add.at(expected, cells, np.nan_to_num(chance))
        weighed = n[rows][~np.isnan(mass)].sum()
        tally = Tally(
            scenarios[used].tolist(),
            choices[options[1:]].tolist(),
            found[..., 1:],
            found[..., 0],
            expected[..., 1:] if expected.any() else None,
            round(float(np.nansum(mass) / weighed), 9) if weighed else np.nan,
        )
        yield model, protocol_id, tally


def check_size(n_items: int, n_options: int) -> None:
    if n_options > MAX_OPTIONS or n_items * n_options > MAX_CELLS:
        raise InputError(
            f"{n_items:,} items x {n_options:,} different choices is past the limit "
            f"({MAX_OPTIONS:,} choices, {MAX_CELLS:,} in all); "
            "`choice` should hold the option picked, not the reply's text"
        )


def checked_replies(replies: object, name: str, columns: Sequence[str]) -> pd.DataFrame:
    """A caller's frame as text, so that 1, 1.0 and "1" are one label. Only `choice` may be missing."""
    if not isinstance(replies, pd.DataFrame):
        raise InputError(f"{name} must be a DataFrame with the columns {', '.join(columns)}")
    headers = list(map(str, replies.columns))
    for column in columns:
        if headers.count(column) != 1:
            fault = "more than one" if column in headers else "no"
            raise InputError(
                f"{name} has {fault} column '{column}'; it needs {', '.join(columns)} "
                f"and has {', '.join(headers[:20]) or 'none'}"
            )
    if replies.empty:
        raise InputError(f"{name} has no rows")
    clean = pd.DataFrame({column: _labels(replies[column], f"{name}['{column}']") for column in columns})
    for column in columns:
        if column != "choice" and len(blank := replies.index[clean[column].isna()]):
            raise InputError(f"{name} has no {column} in row {blank[0]}; only `choice` may be missing")
    return clean


def _labels(cells: pd.Series, where: str) -> pd.Series:
    try:
        codes, distinct = pd.factorize(cells)
    except (TypeError, NotImplementedError):
        raise InputError(f"{where} holds lists or mappings; give one label in each cell") from None
    whole = (
        int(each) if isinstance(each, float) and each.is_integer() else each for each in distinct.tolist()
    )
    texts = np.array([*(str(each).strip() or None for each in whole), None], dtype=object)
    return pd.Series(texts[codes], dtype="str")
