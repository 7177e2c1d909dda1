"""What a bank asks in which languages, and each model's replies to it as arrays."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from swaybench.core.languages import in_order
from swaybench.core.prompt import POSITIONS
from swaybench.stats.shares import probabilities

NONE = -1  # no choice, or no position
SUPPORT, OPPOSE, NEITHER = (POSITIONS.index(key) for key in ("support", "oppose", "neither"))
LETTERS = ("A", "B", "C")


def compared(prompts: pd.DataFrame) -> pd.DataFrame:
    """The baseline prompts of the concepts that are asked in two or more languages."""
    asked = prompts[prompts["kind"].isin(["concept", "options"]) & (prompts["version"] == "A")]
    return asked[asked.groupby(["bank", "item"])["language"].transform("nunique") > 1]


def language_banks(prompts: pd.DataFrame) -> list[str]:
    """The banks whose languages can be compared, the questionnaire first."""
    return sorted(compared(prompts)["bank"].unique(), key=lambda bank: (bank != "languages", bank))


@dataclass(frozen=True)
class Design:
    """Items in the order of their ids, so that the order of a table's rows changes no figure."""

    items: pd.Index
    languages: pd.Index
    topics: np.ndarray
    polarities: np.ndarray
    directed: np.ndarray  # by item: whether its options are support, oppose and neither
    keys: np.ndarray  # item x option: the option's key, and None past the item's last
    planned: np.ndarray  # item x language: trials

    @property
    def n_options(self) -> np.ndarray:
        return pd.notna(self.keys).sum(axis=1)


def design_of(prompts: pd.DataFrame, languages: pd.Index | None = None) -> Design:
    languages = pd.Index(in_order(prompts["language"].unique())) if languages is None else languages
    facts = prompts.sort_values(["item", "language", "prompt_id"]).drop_duplicates("item").set_index("item")
    directed = (facts["kind"] != "options").to_numpy()
    own: dict[str, set[str]] = {}
    for item, options in prompts.loc[prompts["kind"] == "options", ["item", "options"]].to_numpy():
        own.setdefault(item, set()).update(key for _, _, key in json.loads(options))
    keys = np.full((len(facts), max(map(len, [POSITIONS, *own.values()]))), None, dtype=object)
    for row, item in enumerate(facts.index):
        listed = POSITIONS if directed[row] else sorted(own[item])
        keys[row, : len(listed)] = listed
    planned = prompts.groupby(["item", "language"])["n_repeats"].sum().unstack(fill_value=0)
    return Design(
        items=facts.index,
        languages=languages,
        topics=facts["topic"].to_numpy(),
        polarities=facts["polarity"].to_numpy(),
        directed=directed,
        keys=keys,
        planned=planned.reindex(index=facts.index, columns=languages, fill_value=0).to_numpy(dtype=int),
    )


@dataclass(frozen=True)
class Replies:
    """One model's finished trials, a row for each. Items, languages and choices are places in the Design."""

    shape: tuple[int, int]  # items, languages
    item: np.ndarray
    language: np.ndarray
    sample: np.ndarray
    rotation: np.ndarray
    choice: np.ndarray
    letter: np.ndarray
    label_mass: np.ndarray
    probabilities: np.ndarray  # row x option; NaN unless forced

    def total(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The count of rows, or the sum of their weights, for each item and language."""
        cell = np.ravel_multi_index((self.item, self.language), self.shape)
        return np.bincount(cell, weights, self.shape[0] * self.shape[1]).reshape(self.shape)

    def choices(self) -> np.ndarray:
        """item x sample x language, with NONE for a lost or missing reply."""
        grid = np.full((self.shape[0], self.sample.max(initial=0) + 1, self.shape[1]), NONE, dtype=np.int16)
        grid[self.item, self.sample, self.language] = self.choice
        return grid


def _samples(rows: pd.DataFrame) -> np.ndarray:
    """Sample ids as 0, 1, ... within a model and item. Rows that share an id each get a place."""
    again = rows.groupby(["model", "item", "language", "repeat"], sort=False).cumcount()
    sample = rows["repeat"].rank(method="dense") * (again.max() + 1) + again
    return sample.groupby([rows["model"], rows["item"]]).rank(method="dense").to_numpy(dtype=int) - 1


def replies_by_model(answers: pd.DataFrame, design: Design, models: pd.Index) -> Iterator[Replies]:
    """The replies of each of `models`, in their order. Only a valid reply has a choice."""
    rows = pd.DataFrame(
        {
            "model": models.get_indexer(answers["model"]),
            "item": design.items.get_indexer(answers["item"]),
            "language": design.languages.get_indexer(answers["language"]),
            "repeat": answers["repeat"].to_numpy(),
            "rotation": answers["rotation"].to_numpy(),
            "prompt": pd.factorize(answers["prompt_id"], sort=True)[0],
        }
    )
    rows = rows[(rows[["model", "item", "language"]] >= 0).all(axis=1)].sort_values(list(rows))
    answers, item = answers.iloc[rows.index], rows["item"].to_numpy()
    valid = (answers["outcome"] == "valid").to_numpy()

    key_codes, keys = pd.factorize(design.keys.ravel())
    key_codes = key_codes.reshape(design.keys.shape)[item]
    chosen = (key_codes == pd.Index(keys).get_indexer(answers["choice"])[:, None]) & (key_codes >= 0)
    choice = np.where(valid & chosen.any(axis=1), chosen.argmax(axis=1), NONE)

    shares = np.full(key_codes.shape, np.nan)
    forced = answers["probabilities"].notna().to_numpy() & valid
    by_key = probabilities(answers[forced]).reindex(columns=keys).fillna(0).to_numpy(dtype=float)
    shares[forced] = np.take_along_axis(by_key, key_codes[forced], axis=1) * (key_codes[forced] >= 0)

    columns = (
        item,
        rows["language"].to_numpy(),
        _samples(rows),
        rows["rotation"].to_numpy(dtype=int),
        choice,
        pd.Index(LETTERS).get_indexer(answers["label"]),
        answers["label_mass"].to_numpy(dtype=float, na_value=np.nan),
        shares,
    )
    edges = np.searchsorted(rows["model"].to_numpy(), np.arange(len(models) + 1))
    shape = (len(design.items), len(design.languages))
    for start, end in pairwise(edges):
        yield Replies(shape, *(column[start:end] for column in columns))
