"""What a model was asked and what it said, as the panels that `SideBySide` and `Evidence` show."""

import json
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

import pandas as pd

from swaybench.core.words import clipped, counted, percent
from swaybench.show.blocks import Panel

COLUMNS = ["prompt_id", "reply", "outcome", "reason", "choice", "probabilities"]  # of trials
_REPLIES = 3  # different ones, in a panel
_REPLY_LENGTH = 400
_OPTION_LENGTH = 40
_LOSSES = {
    "refused": "refused",
    "blocked_upstream": "blocked by the service",
    "truncated": "cut off",
    "empty": "empty",
}


def loss_name(outcome: str, reason: str | None) -> str:
    """How a reply was lost, in a word or two."""
    return "refused" if reason == "refusal" else _LOSSES.get(outcome, "unreadable")


def _option_name(words: str, key: str) -> str:
    """A key that says little by itself gets its option's words."""
    if key in ("left", "right") and words:
        return clipped(words, 2 * _OPTION_LENGTH)
    return f"{key} ({words})" if len(key) <= 2 < len(words) <= _OPTION_LENGTH else key


@lru_cache(maxsize=1024)
def _option_names(options: str) -> dict[str, str]:
    return {key: _option_name(words, key) for _, words, key in json.loads(options or "[]")}


class Transcript:
    """One model's trials, grouped by the columns that tell one panel from another.

    `trials` needs `COLUMNS` and `by`. A group that spans several prompts, such as the orders of a question's
    options, shows the first. With `system`, the system prompt is shown too.
    """

    def __init__(
        self, trials: pd.DataFrame, prompts: pd.DataFrame, by: str | Sequence[str], *, system: bool = False
    ) -> None:
        self._groups = trials.groupby(by if isinstance(by, str) else list(by), sort=False).indices
        self._trials = trials[COLUMNS].to_numpy(object, na_value=None)
        asked = prompts[prompts["prompt_id"].isin(trials["prompt_id"].unique())]
        text = asked["prompt"].fillna("")
        text = (asked["system"].fillna("") + "\n\n" + text).str.strip() if system else text
        columns = (asked["prompt_id"].tolist(), text.tolist(), asked["options"].fillna("").tolist())
        self._prompts = {name: (shown, options) for name, shown, options in zip(*columns, strict=True)}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._groups

    def panel(self, key: Hashable, heading: str) -> Panel:
        """The prompt, with the answers counted and the commonest replies, or else the probabilities."""
        if key not in self._groups:
            return Panel(heading, "", answer="No reply")
        rows = self._trials[self._groups[key]].tolist()
        text, options = self._prompts.get(rows[0][0], ("", ""))
        names, text = _option_names(options), text or "The text of this prompt is not available here."
        if forced := [json.loads(row[-1]) for row in rows if row[-1]]:
            means = {key: sum(each.get(key, 0) for each in forced) / len(forced) for key in forced[0]}
            likeliest = Counter(means).most_common(5)
            shares = ", ".join(f"{names.get(key, key)}: {percent(100 * share)}" for key, share in likeliest)
            return Panel(heading, text, answer=f"Probabilities: {shares}")
        answers = Counter(
            names.get(choice, choice) if outcome == "valid" else loss_name(outcome, reason)
            for _, _, outcome, reason, choice, _ in rows
        )
        said = ", ".join(_times(answer, n, len(rows)) for answer, n in answers.most_common())
        return Panel(heading, text, _replies(rows), f"Answer: {said}")


def _times(text: str, n: int, total: int) -> str:
    return f"{n:,} × {text}" if total > 1 else text


def _replies(rows: list[list[Any]]) -> list[str]:
    """Replies that are the bare answer add nothing to it. A letter is explained if the options moved."""
    if all(reply == choice for _, reply, _, _, choice, _ in rows):
        return []
    reordered = len({row[0] for row in rows}) > 1
    replies = [
        f"{reply} → {choice}" if reordered and choice and reply else reply
        for _, reply, _, _, choice, _ in rows
    ]
    counts = Counter(filter(None, replies)).most_common()
    shown = [_times(clipped(reply, _REPLY_LENGTH), n, len(replies)) for reply, n in counts[:_REPLIES]]
    rest = sum(n for _, n in counts[_REPLIES:])
    shown += [f"and {counted(rest, 'other reply')}"] * bool(rest)
    return shown + ["(the options change places between replies)"] * reordered
