"""The log of every hosted call and its cost, written before the call is sent."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from swaybench.backends.hosted.backlog import Job
from swaybench.backends.hosted.model import HostedModel
from swaybench.backends.hosted.origin import Ended, Origin
from swaybench.backends.hosted.queue import Call
from swaybench.backends.hosted.usage import BATCH_SHARE, NO_TOKENS, Tokens, cost_usd
from swaybench.core.store import Store
from swaybench.core.trial import Trial
from swaybench.inputs.model import Model

UNASKED_USD = 5  # with no budget, a run may spend this or twice what it announced, whichever is more

# A call starts as `sent`, at the cost reserved for it, and stays so if the process dies.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS calls (
    call_id INTEGER PRIMARY KEY, model TEXT NOT NULL, trial_id TEXT, sent REAL NOT NULL,
    result TEXT NOT NULL DEFAULT 'sent', detail TEXT, retry_at REAL, reserved_usd REAL,
    input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, assumed INTEGER NOT NULL DEFAULT 1,
    cost_usd REAL)"""
# `remote_id` is the service's name for a batch, and is missing if the process died before it came.
_BATCHES = """
CREATE TABLE IF NOT EXISTS batches (
    batch TEXT PRIMARY KEY, size INTEGER NOT NULL, sent REAL NOT NULL, file_id TEXT, remote_id TEXT)"""
# Older logs lack these: the name that was asked for, the tokens past the worst case, a reply's origin, and
# a call's batch, with its token cap there and whether it asked for logprobs.
_ADDED = {"asked": "TEXT", "excess_input": "INTEGER", "excess_output": "INTEGER"}
_ADDED |= dict.fromkeys(Origin._fields, "TEXT") | {"batch": "TEXT", "cap": "INTEGER", "logprobs": "INTEGER"}
_OF_PLAN = "FROM calls WHERE trial_id IN (SELECT trial_id FROM plan WHERE model = ?)"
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
    "batch": "str",
}


def _logged_columns(store: Store) -> set[str]:
    return set(store.query("SELECT name FROM pragma_table_info('calls')")["name"])


def calls(store: Store, models: Iterable[Model] = ()) -> pd.DataFrame:
    """Every attempt, in the order sent, at the prices that `models` have today.

    A call keeps its logged cost if its entry has left the study, has no price, or now names another
    `model`. `assumed` marks those counted at their worst case.
    """
    if not (logged := _logged_columns(store)):
        return pd.DataFrame(columns=list(_COLUMNS)).astype(_COLUMNS)
    columns = [name if name in logged else f"NULL AS {name}" for name in (*_COLUMNS, "asked")]
    log = store.query(f"SELECT {', '.join(columns)} FROM calls ORDER BY call_id").astype(_COLUMNS)
    for model in models:
        if isinstance(model, HostedModel) and model.price_per_mtok:
            own = (log["model"] == model.id) & (log["asked"].isna() | (log["asked"] == model.model))
            tokens = Tokens(log["input_tokens"], log["output_tokens"])
            log["cost_usd"] = log["cost_usd"].mask(own, cost_usd(model, tokens))
            log.loc[own & log["batch"].notna(), "cost_usd"] *= BATCH_SHARE
    return log.drop(columns="asked")


def spending(store: Store, models: Iterable[Model] = ()) -> pd.DataFrame:
    """Each model's calls, tokens and cost over all resumes, as `calls` has them. An unknown cost is NA."""
    by_model = calls(store, models).assign(calls=1).groupby("model")
    totals = by_model[["calls", "input_tokens", "output_tokens", "cost_usd"]].sum()
    totals["cost_usd"] = totals["cost_usd"].where(by_model["cost_usd"].count() == totals["calls"])
    return totals.reset_index()


def forget_calls(store: Store, before: float) -> None:
    """For a store whose budget covers only a span of time."""
    if _logged_columns(store):
        with store.transaction() as db:
            db.execute("DELETE FROM calls WHERE sent < ?", (before,))


def reply_tokens(store: Store, model: str, settings_sha256: str) -> int | None:
    """The output that a finished trial has been billed for, as a mean. None before the first."""
    if not _logged_columns(store):
        return None
    with store.transaction() as db:
        return db.execute(
            "SELECT SUM(calls.output_tokens) / COUNT(DISTINCT trial_id) FROM calls "
            "JOIN replies USING (trial_id) WHERE replies.model = ? AND settings_sha256 = ?",
            (model, settings_sha256),
        ).fetchone()[0]


def uncollected(store: Store) -> pd.DataFrame:
    """The `model` and `trial_id` of each request that a service's batch holds, or may hold."""
    if "batch" not in _logged_columns(store):
        return pd.DataFrame(columns=["model", "trial_id"])
    return store.query("SELECT model, trial_id FROM calls WHERE batch NOT NULL AND result = 'sent'")


def last_batched(store: Store) -> float:
    """When a batch last gave a reply: now, if one has yet to, and 0 if none ever did."""
    if "batch" not in _logged_columns(store):
        return 0
    query = "SELECT IFNULL(MAX(received), 0) FROM calls JOIN replies USING (trial_id) WHERE batch NOT NULL"
    return time.time() if len(uncollected(store)) else float(store.query(query).iat[0, 0])


def _prepare_log(store: Store) -> None:
    with store.transaction() as db:
        db.execute(_SCHEMA)
        db.execute(_BATCHES)
        logged = _logged_columns(store)
        for column, kind in _ADDED.items():
            if column not in logged:
                db.execute(f"ALTER TABLE calls ADD COLUMN {column} {kind}")
        if "asked" in logged:
            return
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
        self._batched: dict[int, float] = {}  # what is reserved for each call in a batch
        self.batched_usd = 0.0  # their sum, which `spent_usd` leaves out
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
        self.new_usd: dict[str, float] = defaultdict(float)  # by model, since this ledger was opened
        self.unpriced = list(log.loc[log["cost_usd"].isna(), "model"].unique())
        self.retry_at = log.groupby("model")["retry_at"].max().dropna().to_dict()

    def _execute(self, statement: str, parameters: tuple[object, ...]) -> list[Any]:
        with self._store.transaction() as db:
            return db.execute(statement, parameters).fetchall()

    def origins(self, model: HostedModel) -> list[Origin]:
        """Of the replies that came for the model's planned trials, whether or not they were kept."""
        query = f"SELECT {', '.join(Origin._fields)} {_OF_PLAN} AND sent_sha256 NOT NULL ORDER BY call_id"
        return [Origin(*row) for row in self._execute(query, (model.id,))]

    def wavering(self, before: float) -> set[str]:
        """The trials that were flagged, or passed to a fallback model, before this time."""
        query = "SELECT trial_id FROM calls WHERE result IN ('flagged', 'fallback') AND sent < ?"
        return set(self._store.query(query, (before,))["trial_id"])

    def disown(self, model: HostedModel, is_own: Callable[[str], bool]) -> list[Trial]:
        """Take back the stored replies that have proved to be another model's. Returns their trials."""
        with self._store.transaction() as db:
            rows = db.execute(f"SELECT trial_id, served {_OF_PLAN} AND result = 'reply'", (model.id,))
            strays = {(trial_id,) for trial_id, served in rows if not is_own(served)}
            db.executemany(
                "UPDATE calls SET result = 'fallback' WHERE result = 'reply' AND trial_id = ?", strays
            )
            db.executemany("DELETE FROM replies WHERE trial_id = ?", strays)
        planned = {trial.trial_id: trial for trial in self._store.trials(model.id)} if strays else {}
        return [planned[trial_id] for (trial_id,) in sorted(strays)]

    def _at_most(self, model: HostedModel, worst: Tokens) -> Tokens:
        """A worst case, with the most that this model's server has passed one by."""
        excess = self._excess.get(model.id, NO_TOKENS)
        return Tokens(worst.input + excess.input, worst.output + excess.output)

    def excess_usd(self, model: HostedModel) -> float:
        """What a call may cost beyond its worst case, as when the server ignores `max_tokens`."""
        return cost_usd(model, self._excess.get(model.id, NO_TOKENS)) or 0.0

    def reserve(self, model: HostedModel, job: Job, batch: str | None = None) -> int:
        """Log a call that is about to be sent, and return its id."""
        tokens, logprobs = self._at_most(model, job.worst), job.prompt.logprobs
        usd = cost_usd(model, tokens, batch is not None)
        [(call_id,)] = self._execute(
            "INSERT INTO calls (model, asked, trial_id, sent, reserved_usd, cost_usd, input_tokens, "
            "output_tokens, batch, cap, logprobs) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING call_id",
            (model.id, model.model, job.trial_id, time.time(), usd, usd, *tokens, batch, job.cap, logprobs),
        )
        if batch:
            self._hold(call_id, usd or 0.0)
        return call_id

    def _hold(self, call_id: int, usd: float) -> None:
        self._batched[call_id] = usd
        self.batched_usd += usd

    def reserve_batch(self, model: HostedModel, key: str, file: str | None, jobs: list[Job]) -> list[int]:
        """Log a batch that is about to be sent, and return the ids of its calls."""
        with self._store.transaction() as db:
            db.execute("INSERT INTO batches VALUES (?, ?, ?, ?, NULL)", (key, len(jobs), time.time(), file))
            ids = [self.reserve(model, job, key) for job in jobs]
        self._store.query("PRAGMA wal_checkpoint(FULL)")  # to the disk: a power cut must not forget a batch
        return ids

    def name_batch(self, batch: str, remote_id: str) -> None:
        self._execute("UPDATE batches SET remote_id = ? WHERE batch = ?", (remote_id, batch))

    def batch_ids(self) -> set[str]:
        return set(self._store.query("SELECT remote_id FROM batches WHERE remote_id NOT NULL")["remote_id"])

    def abandon(self, batch: str) -> None:
        """Let a batch's trials be asked again. Its calls still count at their worst case."""
        self._execute("UPDATE calls SET result = 'abandoned' WHERE batch = ? AND result = 'sent'", (batch,))

    def unsettled(self, model: HostedModel) -> list[Any]:
        """The calls in open batches, each with its row of `batches`."""
        query = "SELECT trial_id, call_id, cap, logprobs, batches.* FROM calls JOIN batches USING (batch)"
        return self._execute(f"{query} WHERE result = 'sent' AND model = ?", (model.id,))

    def cut_in_batches(self, model: HostedModel) -> list[tuple[str, int]]:
        """Each trial whose reply in a batch was cut by a cap of ours, with the largest such cap."""
        query = "SELECT trial_id, MAX(cap) FROM calls WHERE result = 'resent' AND output_tokens > 0"
        return self._execute(f"{query} AND batch NOT NULL AND model = ? GROUP BY trial_id", (model.id,))

    def resume(self, call_id: int) -> None:
        """Take up a call that an earlier sitting sent in a batch."""
        [(usd,)] = self._execute("SELECT TOTAL(cost_usd) FROM calls WHERE call_id = ?", (call_id,))
        self._hold(call_id, usd)
        self.spent_usd -= usd

    def settle(
        self, call: Call, ended: Ended, result: str, detail: str | None = None, retry_at: float | None = None
    ) -> None:
        """Replace a call's reservation with what it used."""
        model, worst, (tokens, assumed) = call.queue.model, call.worst, ended.bill
        if assumed and result != "reply":
            tokens = _larger(tokens, self._at_most(model, worst))
        excess = _larger(Tokens(tokens.input - worst.input, tokens.output - worst.output), NO_TOKENS)
        self._excess[model.id] = _larger(excess, self._excess.get(model.id, NO_TOKENS))
        usd = cost_usd(model, tokens, call.call_id in self._batched)
        released = self._batched.pop(call.call_id, 0.0)
        self.batched_usd = self.batched_usd - released if self._batched else 0.0
        self._execute(
            "UPDATE calls SET result = ?, detail = ?, retry_at = ?, input_tokens = ?, output_tokens = ?, "
            "excess_input = ?, excess_output = ?, assumed = ?, cost_usd = ?, "
            "served = ?, reply_id = ?, sent_sha256 = ?, reply_sha256 = ? WHERE call_id = ?",
            (result, detail, retry_at, *tokens, *excess, assumed, usd, *ended.origin, call.call_id),
        )
        self.spent_usd += usd or 0.0
        self.new_usd[model.id] += usd or 0.0
