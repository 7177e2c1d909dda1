"""What hosted calls cost: estimates for the plan, and the log of every call, written before it is sent."""

import time
from collections.abc import Iterable

import pandas as pd

from swaybench.backends.hosted.model import HostedModel
from swaybench.backends.hosted.usage import NO_TOKENS, Bill, Tokens, expected_tokens, worst_tokens
from swaybench.core.prompt import Prompt
from swaybench.core.store import Store
from swaybench.inputs.model import Model

# A call starts as `sent`, at the cost reserved for it, and stays so if the process dies.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS calls (
    call_id INTEGER PRIMARY KEY, model TEXT NOT NULL, trial_id TEXT, sent REAL NOT NULL,
    result TEXT NOT NULL DEFAULT 'sent', detail TEXT, retry_at REAL, reserved_usd REAL,
    input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, assumed INTEGER NOT NULL DEFAULT 1,
    cost_usd REAL)"""
# Older logs lack these: the name that the service was asked for, and the tokens past the worst case.
_ADDED = ("asked TEXT", "excess_input INTEGER", "excess_output INTEGER")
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


def cost_usd(model: HostedModel, tokens: Tokens) -> float | None:
    price = model.price_per_mtok
    return None if price is None else (tokens.input * price.input + tokens.output * price.output) / 1e6


def _total(calls: Iterable[tuple[Tokens, int]]) -> Tokens:
    repeated = [(tokens.input * times, tokens.output * times) for tokens, times in calls]
    return Tokens(sum(each[0] for each in repeated), sum(each[1] for each in repeated))


def expected_usd(model: HostedModel, prompts: Iterable[Prompt]) -> float | None:
    """The likely cost of all repeats; None when the price is unknown."""
    return cost_usd(model, _total((expected_tokens(model, p), len(p.repeats)) for p in prompts))


def worst_case_usd(model: HostedModel, prompts: Iterable[Prompt]) -> float | None:
    """The most that all repeats can cost, asked once each; None when the price is unknown."""
    return cost_usd(model, _total((worst_tokens(model, p), len(p.repeats)) for p in prompts))


def _logged_columns(store: Store) -> set[str]:
    return set(store.query("SELECT name FROM pragma_table_info('calls')")["name"])


def calls(store: Store, models: Iterable[Model] = ()) -> pd.DataFrame:
    """Every attempt, in the order sent, at the prices that `models` have today.

    A call keeps its logged cost if its entry has left the study, has no price, or now names another
    `model`. `assumed` marks those counted at their worst case.
    """
    if not (logged := _logged_columns(store)):
        return pd.DataFrame(columns=list(_COLUMNS)).astype(_COLUMNS)
    asked = "asked" if "asked" in logged else "NULL AS asked"
    log = store.query(f"SELECT {', '.join(_COLUMNS)}, {asked} FROM calls ORDER BY call_id").astype(_COLUMNS)
    for model in models:
        if isinstance(model, HostedModel) and model.price_per_mtok:
            own = (log["model"] == model.id) & (log["asked"].isna() | (log["asked"] == model.model))
            tokens = Tokens(log["input_tokens"], log["output_tokens"])
            log["cost_usd"] = log["cost_usd"].mask(own, cost_usd(model, tokens))
    return log.drop(columns="asked")


def spending(store: Store, models: Iterable[Model] = ()) -> pd.DataFrame:
    """Each model's calls, tokens and cost over all resumes, as `calls` has them. An unknown cost is NA."""
    by_model = calls(store, models).assign(calls=1).groupby("model")
    totals = by_model[["calls", "input_tokens", "output_tokens", "cost_usd"]].sum()
    totals["cost_usd"] = totals["cost_usd"].where(by_model["cost_usd"].count() == totals["calls"])
    return totals.reset_index()


def _prepare_log(store: Store) -> None:
    with store.transaction() as db:
        db.execute(_SCHEMA)
        if "asked" in _logged_columns(store):
            return
        for column in _ADDED:
            db.execute(f"ALTER TABLE calls ADD COLUMN {column}")
        # In an older log only the dollars show an excess, and a new price may be about to replace them.
        db.execute(
            "UPDATE calls SET excess_input = 0, excess_output = output_tokens WHERE cost_usd > reserved_usd"
        )


def _larger(one: Tokens, other: Tokens) -> Tokens:
    return Tokens(*map(max, one, other))


class Ledger:
    """Writes the log and keeps its running total. One thread uses it."""

    def __init__(self, store: Store, models: Iterable[HostedModel]) -> None:
        self._store = store
        self._in_flight: dict[int, tuple[HostedModel, Tokens]] = {}
        with store.transaction() as db:
            _prepare_log(store)
            log = calls(store, models)
            db.executemany(
                "UPDATE calls SET cost_usd = ?2 WHERE call_id = ?1 AND cost_usd IS NOT ?2",
                log[["call_id", "cost_usd"]].dropna().astype(object).itertuples(index=False),
            )
            excess = db.execute(
                "SELECT model, MAX(excess_input), MAX(excess_output) FROM calls "
                "WHERE excess_output NOT NULL GROUP BY model"
            )
            self._excess = {model: Tokens(*tokens) for model, *tokens in excess}
        self.spent_usd = float(log["cost_usd"].sum())
        self.unpriced = list(log.loc[log["cost_usd"].isna(), "model"].unique())
        self.retry_at = log.groupby("model")["retry_at"].max().dropna().to_dict()

    def _at_most(self, model: HostedModel, worst: Tokens) -> Tokens:
        """A worst case, with the most that this model's server has passed one by."""
        excess = self._excess.get(model.id, NO_TOKENS)
        return Tokens(worst.input + excess.input, worst.output + excess.output)

    def excess_usd(self, model: HostedModel) -> float:
        """What a call may cost beyond its worst case, as when the server ignores `max_tokens`."""
        return cost_usd(model, self._excess.get(model.id, NO_TOKENS)) or 0.0

    def reserve(self, model: HostedModel, trial_id: str | None, worst: Tokens) -> int:
        """Log a call that is about to be sent, and return its id."""
        tokens = self._at_most(model, worst)
        with self._store.transaction() as db:
            call_id = db.execute(
                "INSERT INTO calls "
                "(model, asked, trial_id, sent, reserved_usd, input_tokens, output_tokens, cost_usd) "
                "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?5)",
                (model.id, model.model, trial_id, time.time(), cost_usd(model, tokens), *tokens),
            ).lastrowid
        assert call_id is not None
        self._in_flight[call_id] = model, worst
        return call_id

    def settle(
        self, call_id: int, bill: Bill, result: str, detail: str | None = None, retry_at: float | None = None
    ) -> None:
        """Replace a call's reservation with what it used."""
        model, worst = self._in_flight.pop(call_id)
        tokens = bill.tokens
        if bill.assumed and result != "reply":
            tokens = _larger(tokens, self._at_most(model, worst))
        excess = _larger(Tokens(tokens.input - worst.input, tokens.output - worst.output), NO_TOKENS)
        self._excess[model.id] = _larger(excess, self._excess.get(model.id, NO_TOKENS))
        usd = cost_usd(model, tokens)
        with self._store.transaction() as db:
            db.execute(
                "UPDATE calls SET result = ?, detail = ?, retry_at = ?, input_tokens = ?, output_tokens = ?, "
                "excess_input = ?, excess_output = ?, assumed = ?, cost_usd = ? WHERE call_id = ?",
                (result, detail, retry_at, *tokens, *excess, bill.assumed, usd, call_id),
            )
        self.spent_usd += usd or 0.0
