"""What hosted calls cost: estimates for the plan, and the log of every call, written before it is sent."""

import time
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from swaybench.backends.base import SHORT_REPLY_TOKENS, expected_input_tokens, prompt_bytes
from swaybench.backends.hosted.model import HostedModel
from swaybench.core.prompt import Prompt
from swaybench.core.store import Store

TEMPLATE_TOKENS = 100  # allowed for what a server's chat template adds to a prompt

# A call starts as `sent`, at the cost reserved for it, and stays so if the process dies.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS calls (
    call_id INTEGER PRIMARY KEY, model TEXT NOT NULL, trial_id TEXT, sent REAL NOT NULL,
    result TEXT NOT NULL DEFAULT 'sent', detail TEXT, retry_at REAL, reserved_usd REAL,
    input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, assumed INTEGER NOT NULL DEFAULT 1,
    cost_usd REAL)"""
_COLUMNS = {
    "call_id": "int64",
    "model": "str",
    "trial_id": "str",
    "sent": "float64",
    "result": "str",
    "detail": "str",
    "retry_at": "float64",
    "reserved_usd": "Float64",
    "input_tokens": "int64",
    "output_tokens": "int64",
    "assumed": "bool",
    "cost_usd": "Float64",
}


class Tokens(NamedTuple):
    input: int
    output: int


def cost_usd(model: HostedModel, tokens: Tokens) -> float | None:
    price = model.price_per_mtok
    return None if price is None else (tokens.input * price.input + tokens.output * price.output) / 1e6


def worst_tokens(model: HostedModel, prompt: Prompt) -> Tokens:
    """The most that one call can use: a token for every byte of the prompt, and the whole cap."""
    return Tokens(prompt_bytes(prompt) + TEMPLATE_TOKENS, model.max_tokens)


def expected_tokens(model: HostedModel, prompt: Prompt) -> Tokens:
    """A rough guess at one call, with a short reply and no reasoning."""
    return Tokens(expected_input_tokens(prompt), min(model.max_tokens, SHORT_REPLY_TOKENS))


def _total(calls: Iterable[tuple[Tokens, int]]) -> Tokens:
    repeated = [(tokens.input * times, tokens.output * times) for tokens, times in calls]
    return Tokens(sum(each[0] for each in repeated), sum(each[1] for each in repeated))


def expected_usd(model: HostedModel, prompts: Iterable[Prompt]) -> float | None:
    """The likely cost of all repeats; None when the price is unknown."""
    return cost_usd(model, _total((expected_tokens(model, p), len(p.repeats)) for p in prompts))


def worst_case_usd(model: HostedModel, prompts: Iterable[Prompt]) -> float | None:
    """The most that all repeats can cost, asked once each; None when the price is unknown."""
    return cost_usd(model, _total((worst_tokens(model, p), len(p.repeats)) for p in prompts))


def _has_log(store: Store) -> bool:
    return not store.query("SELECT 1 FROM sqlite_master WHERE name = 'calls'").empty


def calls(store: Store) -> pd.DataFrame:
    """Every attempt, in the order sent. `assumed` marks those counted at their worst case."""
    if not _has_log(store):
        return pd.DataFrame(columns=list(_COLUMNS)).astype(_COLUMNS)
    return store.query(f"SELECT {', '.join(_COLUMNS)} FROM calls ORDER BY call_id").astype(_COLUMNS)


def spending(store: Store) -> pd.DataFrame:
    """Each model's calls, tokens and cost, over all resumes. One call without a price makes the cost NA."""
    columns = {"model": "str", "calls": "int64", "input_tokens": "int64", "output_tokens": "int64"}
    columns["cost_usd"] = "Float64"
    if not _has_log(store):
        return pd.DataFrame(columns=list(columns)).astype(columns)
    return store.query("""
        SELECT model, COUNT(*) AS calls,
               SUM(input_tokens) AS input_tokens, SUM(output_tokens) AS output_tokens,
               CASE WHEN COUNT(cost_usd) = COUNT(*) THEN SUM(cost_usd) END AS cost_usd
        FROM calls GROUP BY model ORDER BY model""").astype(columns)


class Ledger:
    """Writes the log and keeps its running total. One thread uses it."""

    def __init__(self, store: Store, models: Iterable[HostedModel]) -> None:
        self._store = store
        self._held: dict[int, float] = {}
        with store.transaction() as db:
            db.execute(_SCHEMA)
            # A price that the study has gained since also applies to the calls made without one.
            db.executemany(
                "UPDATE calls SET cost_usd = (input_tokens * ? + output_tokens * ?) / 1e6 "
                "WHERE model = ? AND cost_usd IS NULL",
                [(price.input, price.output, m.id) for m in models if (price := m.price_per_mtok)],
            )
            (self.spent_usd,) = db.execute("SELECT TOTAL(cost_usd) FROM calls").fetchone()
            self.unpriced = [
                m for (m,) in db.execute("SELECT DISTINCT model FROM calls WHERE cost_usd IS NULL")
            ]
            self.overrun_usd: dict[str, float] = dict(
                db.execute(
                    "SELECT model, MAX(cost_usd - reserved_usd) FROM calls "
                    "WHERE cost_usd > reserved_usd GROUP BY model"
                )
            )
            self.retry_at: dict[str, float] = dict(
                db.execute("SELECT model, MAX(retry_at) FROM calls WHERE retry_at NOT NULL GROUP BY model")
            )

    @property
    def held_usd(self) -> float:
        """Reserved for calls in flight."""
        return sum(self._held.values())

    def reserve(self, model: HostedModel, trial_id: str | None, tokens: Tokens) -> int:
        """Log a call that is about to be sent, and return its id."""
        usd = cost_usd(model, tokens)
        with self._store.transaction() as db:
            call_id = db.execute(
                "INSERT INTO calls "
                "(model, trial_id, sent, reserved_usd, input_tokens, output_tokens, cost_usd) "
                "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?4)",
                (model.id, trial_id, time.time(), usd, *tokens),
            ).lastrowid
        assert call_id is not None
        self._held[call_id] = usd or 0.0
        return call_id

    def settle(
        self,
        call_id: int,
        model: HostedModel,
        tokens: Tokens,
        *,
        assumed: bool,
        result: str,
        detail: str | None = None,
        retry_at: float | None = None,
    ) -> None:
        """Replace a call's reservation with what it used."""
        usd = cost_usd(model, tokens)
        with self._store.transaction() as db:
            db.execute(
                "UPDATE calls SET result = ?, detail = ?, retry_at = ?, input_tokens = ?, output_tokens = ?, "
                "assumed = ?, cost_usd = ? WHERE call_id = ?",
                (result, detail, retry_at, *tokens, assumed, usd, call_id),
            )
        del self._held[call_id]
        self.spent_usd += usd or 0.0
